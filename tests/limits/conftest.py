import multiprocessing
import os
import signal
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

import pytest

from tests.limits import doors

SECONDS = 90  # Only a guard against hanging.


class Child:
    """A process under a cap on memory, which its workers inherit. One that fails is replaced."""

    def __init__(self):
        self._pool = None

    def call(self, *call):
        if not self._pool:
            self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
            self._pid = self._pool.submit(doors.cap_memory).result()
        try:
            return self._pool.submit(*call).result(SECONDS)
        except TimeoutError:
            os.kill(self._pid, signal.SIGKILL)
            self.close()
            raise
        except BrokenProcessPool:
            self.close()
            raise

    def close(self):
        if self._pool:
            self._pool.shutdown()
            self._pool = None


@pytest.fixture(scope="session")
def child():
    pytest.importorskip("resource")
    started = Child()
    yield started
    started.close()


@pytest.fixture
def through(child, tmp_path):
    """Hand something to one of `doors`, in the child. Its result or its exception comes back."""
    return lambda door, *arguments: child.call(doors.enter, tmp_path, door, *arguments)
