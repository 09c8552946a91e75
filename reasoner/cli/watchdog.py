"""Do the work in a thread, so that the deadline and Ctrl-C hold even while clingo is grounding."""

import contextvars
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

from reasoner.core.run import Run
from reasoner.errors import Timeout

if TYPE_CHECKING:
    from concurrent.futures import Executor

_GRACE = 0.45  # Seconds past the deadline in which the work may still hand in what it has.
_QUIET = 1.0  # Seconds before progress shows.

Answer = TypeVar("Answer")


def supervise(work: Callable[[], Answer], run: Run) -> Answer:
    """Return what `work` does, showing progress on a terminal; or raise `Timeout` and abandon it."""
    answers: list[Answer] = []
    failures: list[BaseException] = []
    done = threading.Event()

    def attempt() -> None:
        try:
            answers.append(work())
        except BaseException as failure:
            failures.append(failure)
        done.set()

    threading.Thread(target=contextvars.copy_context().run, args=[attempt], daemon=True).start()
    started, shown = time.time(), False
    try:
        while not done.wait(0.05):
            if time.time() > run.deadline + _GRACE:
                raise Timeout
            if (elapsed := time.time() - started) > _QUIET and sys.stderr.isatty():
                print(
                    f"\r{run.status} ({elapsed:.0f} s)\x1b[K", end="", file=sys.stderr, flush=True
                )
                shown = True
    finally:
        if shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
    if failures:
        raise failures[0]
    return answers[0]


@contextmanager
def workers(jobs: int | None) -> Iterator["Executor | None"]:
    """Provide a pool of processes, none of which outlives the block."""
    if not jobs or jobs == 1:
        yield None
        return
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    # Forking spares each worker the imports, and is safe here, before any thread has started.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else None)
    size = min(jobs, 4 * multiprocessing.cpu_count())
    pool = ProcessPoolExecutor(size, context, signal.signal, (signal.SIGINT, signal.SIG_IGN))
    try:
        pool.submit(int).result()
        yield pool
    finally:
        for child in multiprocessing.active_children():
            child.kill()
            child.join()
        pool.shutdown(wait=False)
