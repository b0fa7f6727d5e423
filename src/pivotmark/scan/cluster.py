"""Checking parts on Ray Data."""

import logging
import os
import pickle
import secrets
import socket
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

from pivotmark.errors import PivotmarkError
from pivotmark.scan.checker import Checker
from pivotmark.scan.parts import Checked, Job, Pending, read_parts

LOCAL = "local"
_MOST_READ_TASKS = 10_000
_CORES_PER_READER = 4

Batch = dict[str, Any]  # one column of pickles, so that no log or plan of Ray's can show a value


def check_on_ray(
    ray: Any, job: Job, pending: Sequence[Pending], workers: int | None
) -> Generator[Checked, None, None]:
    """Each part as it finishes. Plain tasks, unlike actors, move on when their node dies."""
    context = ray.data.DataContext.get_current()
    context.target_max_block_size = job.part_bytes // 2  # a part is passed on at once
    context.enable_progress_bars = context.print_on_execution_start = False
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    cores = workers or int(ray.cluster_resources().get("CPU", 1))
    readers = ray.data.TaskPoolStrategy(size=1 + cores // _CORES_PER_READER)
    checkers = ray.data.TaskPoolStrategy(size=workers)
    bundles = [{"item": pickle.dumps(each)} for each in pending]
    shared = {"batch_size": None, "fn_args": (_Sealed(job),)}
    checked = (
        ray.data.from_items(bundles, override_num_blocks=min(len(bundles), _MOST_READ_TASKS))
        .map_batches(_read, num_cpus=0, compute=readers, **shared)
        .map_batches(_check, num_cpus=1, compute=checkers, **shared)
    )
    for batch in checked.iter_batches(batch_size=None, prefetch_batches=0):
        for item in _items(batch):
            if isinstance(item, PivotmarkError):
                raise item
            yield item


@contextmanager
def loopback_only() -> Iterator[None]:
    """Clusters started inside listen on 127.0.0.1, need a token and call nobody."""
    os.environ.update(  # Ray reads these when it is imported
        RAY_USAGE_STATS_ENABLED="0",
        RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
        RAY_AUTH_MODE="token",
        RAY_AUTH_TOKEN=secrets.token_hex(32),
    )
    # With the dashboard and usage statistics both off, this server still starts, and still
    # asks three clouds' metadata addresses where it is running. Ray has no switch for that.
    with mock.patch("ray._private.node.Node.start_api_server"):
        yield


@contextmanager
def connected(address: str, workers: int | None) -> Iterator[Any]:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    quiet: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
    if address == LOCAL:
        with loopback_only():
            import ray

            ray.init(LOCAL, num_cpus=workers, include_dashboard=False, **quiet)
    else:
        _require_listening(address)
        import ray

        try:
            ray.init(address, **quiet)
        except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            raise PivotmarkError(f"cannot join Ray at {address}: {_last_line(error)}") from None
    try:
        yield ray
    except ray.exceptions.RayError as error:
        raise PivotmarkError(
            f"Ray failed, and the finished parts are kept for a rerun: {_last_line(error)}"
        ) from None
    finally:
        ray.shutdown()


def _require_listening(address: str) -> None:
    """Ray itself would try a wrong address for many minutes."""
    if address == "auto":
        return
    try:
        place = urlsplit(f"//{address}")
        if not place.hostname or not place.port:
            raise ValueError
        socket.create_connection((place.hostname, place.port), timeout=10).close()
    except ValueError:
        raise PivotmarkError("--ray takes local, auto, or the head node's HOST:PORT") from None
    except OSError as error:
        raise PivotmarkError(f"cannot join Ray at {address}: {error.strerror or error}") from None


class _Sealed:
    """The job's pickle, behind a repr that shows nothing."""

    def __init__(self, job: Job) -> None:
        self.job = pickle.dumps(job)


@lru_cache(maxsize=1)
def _checker(job: bytes) -> Checker:
    return Checker(pickle.loads(job))


def _read(batch: Batch, sealed: _Sealed) -> Iterator[Batch]:
    try:
        for pending in _items(batch):
            # Ray would gather many small parts into one task.
            yield from map(_batch, read_parts(pickle.loads(sealed.job), pending, held=True))
    except PivotmarkError as error:
        yield _batch(error)


def _check(batch: Batch, sealed: _Sealed) -> Iterator[Batch]:
    try:
        for item in _items(batch):
            yield _batch(item if isinstance(item, PivotmarkError) else _checker(sealed.job)(item))
    except PivotmarkError as error:
        yield _batch(error)


def _items(batch: Batch) -> Iterator[Any]:
    return map(pickle.loads, batch.get("item", ()))


def _batch(item: object) -> Any:
    import pyarrow as pa

    return pa.table({"item": pa.array([pickle.dumps(item)], pa.large_binary())})


def _last_line(error: Exception) -> str:
    return str(error).strip().rpartition("\n")[2]
