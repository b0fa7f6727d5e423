import os
import re
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest
from fastapi.testclient import TestClient

from pivotmark import Verifier
from pivotmark.web.app import create_app
from pivotmark.web.settings import Settings


@pytest.fixture
def verifier(key):
    return Verifier(key)


@pytest.fixture
def client_of(verifier):
    """Makes clients of the application itself, with no socket, under the given settings."""
    with ExitStack() as stack:

        def make(**settings):
            app = create_app(verifier, Settings(**settings))
            return stack.enter_context(TestClient(app, base_url="http://localhost"))

        yield make


@pytest.fixture
def client(client_of):
    return client_of()


@pytest.fixture(scope="session")
def serving(key_path):
    """Runs the real command on a free loopback port; gives its address and its process."""

    @contextmanager
    def start(*options, **variables):
        command = [sys.executable, "-m", "pivotmark", "serve", "--key", key_path, "--port", "0"]
        with subprocess.Popen(
            [*command, *options],
            env=os.environ | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as process:
            try:
                greeting = process.stdout.readline()
                address = re.search(r"http://127\.0\.0\.1:\d+", greeting)
                assert address, greeting + process.stdout.read()
                yield address[0], process
            finally:
                process.terminate()

    return start
