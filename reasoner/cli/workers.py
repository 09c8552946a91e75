"""The processes behind `--jobs`. They start when first needed, and none outlives the command."""

import os
import signal
import sys
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from concurrent.futures import Future, ProcessPoolExecutor

PATIENCE = 0.3
"""Seconds of work on parts after which, by default, the other cores join in."""

_MOST = 8  # By default.


def available() -> int:
    """Return how many processes to use by default."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return min(_MOST, cores or 1)


class Workers:
    """A process pool that costs nothing, not even its imports, until a task is submitted."""

    def __init__(self, size: int) -> None:
        self.size = min(size, 4 * (os.cpu_count() or 1))
        self._pool: ProcessPoolExecutor | None = None

    def submit(self, function: Callable[..., Any], /, *arguments: Any) -> "Future[Any]":
        """Run a function in one of the processes."""
        if self._pool is None:
            from concurrent.futures import ProcessPoolExecutor
            from multiprocessing import get_context

            # Forking spares each worker the imports. The only other thread is the idle watchdog.
            context = get_context("fork" if sys.platform == "linux" else None)
            self._pool = ProcessPoolExecutor(self.size, context, _serve)
        return self._pool.submit(function, *arguments)

    def stop(self) -> None:
        """End the processes, whatever they are doing."""
        if self._pool is not None:
            from multiprocessing import active_children

            threading.excepthook = lambda _: None  # The pool's own thread would report their end.
            for child in active_children():
                child.kill()
                child.join()


def _serve() -> None:
    """Leave Ctrl-C to the parent, and end if it is killed."""
    from multiprocessing import parent_process

    def follow() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=follow, daemon=True).start()
