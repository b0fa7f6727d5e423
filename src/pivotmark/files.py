"""Writing a file whole or not at all."""

import contextlib
import os
import stat
from collections.abc import Iterator
from pathlib import Path

from pivotmark.errors import PivotmarkError

_UNFINISHED = ".unfinished-"


@contextlib.contextmanager
def written_whole(
    path: Path,
    *,
    private: bool = False,
    replace: bool = True,
    suffix: str | None = None,
    wait: bool = True,
) -> Iterator[Path]:
    """Gives a hidden file to fill, which takes the place of `path` if the block ends well.

    A `private` file is its owner's alone from the first byte. Without `replace`, anything at
    `path` is a FileExistsError. A file that is replaced hands on its owner and permissions.
    The hidden file has the `suffix` of `path` by default, for libraries that go by it.
    Without `wait` for the disk, many small files are quick, and a power cut may empty the latest.
    """
    if replace and path.exists() and not path.is_file():
        yield path  # a device or a pipe holds nothing that could be lost
        return
    target = Path(os.path.realpath(path)) if replace else path
    suffix = path.suffix if suffix is None else suffix
    draft = target.with_name(f"{_UNFINISHED}{os.urandom(6).hex()}{suffix}")
    draft.touch(0o600 if private else 0o666, exist_ok=False)
    try:
        if replace:
            _inherit(draft, target)
        yield draft
        if wait:
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
        if not replace:
            target.touch(0o600, exist_ok=False)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, content: str | bytes, what: str) -> None:
    """Write bytes, or text as UTF-8. A failure names `what`, and leaves `path` as it was."""
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    with writing(f"the {what} {path}"), written_whole(path) as draft:
        draft.write_bytes(data)


@contextlib.contextmanager
def writing(what: str) -> Iterator[None]:
    """Turns the system's refusal into an error that names `what` was being written."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise PivotmarkError(f"cannot write {what}: {error.strerror or error}") from None


def is_unfinished(path: Path) -> bool:
    """Whether this is a file that `written_whole` is filling, or was when it was killed."""
    return path.name.startswith(_UNFINISHED)


def _inherit(draft: Path, earlier: Path) -> None:
    with contextlib.suppress(OSError):
        status = earlier.stat()
        draft.chmod(stat.S_IMODE(status.st_mode) | stat.S_IRUSR | stat.S_IWUSR)
        if hasattr(os, "chown"):
            os.chown(draft, status.st_uid, status.st_gid)
