"""Real llama-servers and proxies on free loopback ports, for tests and benchmarks."""

import runpy
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import platformdirs

ROOT = Path(__file__).parents[1]
HAS_LLAMA_SERVER = bool(shutil.which("llama-server"))


def smollm_gguf():
    """SmolLM2-135M-Instruct, written once into the user's cache."""
    from filelock import FileLock

    path = platformdirs.user_cache_path("pivotmark-tests", ensure_exists=True) / "smollm2.gguf"
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            draft = path.with_suffix(".part")
            runpy.run_path(str(ROOT / "examples/make_gguf.py"))["write_gguf"](draft)
            draft.rename(path)
    return path


@contextmanager
def llama_server(*options, model=None):
    """Gives its URL and its process."""
    with socket.create_server(("127.0.0.1", 0)) as reserved:
        port = reserved.getsockname()[1]
    command = ["llama-server", "-m", model or smollm_gguf(), "--port", port, "-t", 1, *options]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(list(map(str, command)), **quiet) as process:
        try:
            url = f"http://127.0.0.1:{port}"
            while not _is_healthy(url):
                assert process.poll() is None, "llama-server did not start"
                time.sleep(0.05)
            yield url, process
        finally:
            process.kill()


def _is_healthy(url):
    try:
        return httpx.get(f"{url}/health", verify=False).is_success
    except httpx.TransportError:
        return False


@contextmanager
def proxy(upstream, key_paths, *, timeout=60, **policy):
    """A proxy in a thread of this process. Gives its URL and its keys."""
    import asyncio

    import uvicorn

    from pivotmark.generate.upstream.server import Upstream
    from pivotmark.keys.current import CurrentKeys
    from pivotmark.proxy.app import create_app
    from pivotmark.proxy.completions import Completions, Policy
    from pivotmark.proxy.marking_key import NewestKey
    from pivotmark.web.server import listen, url_of
    from pivotmark.web.settings import Settings

    behind, keys = Upstream(upstream, timeout), CurrentKeys(key_paths, NewestKey())
    asyncio.run(behind.probe())
    app = create_app(Completions(behind, keys, Policy(**policy)), Settings(public=True))
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
    with listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield url_of(listener), keys
        finally:
            server.should_exit = True
            thread.join()
