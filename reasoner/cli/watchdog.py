"""Do the work in a thread, so that the deadline and Ctrl-C hold even while clingo is grounding."""

import contextvars
import sys
import threading
import time
from collections.abc import Callable
from typing import TypeVar

from grammar.errors import printable
from reasoner.cli.streams import say
from reasoner.errors import Timeout
from reasoner.run import Run

_GRACE = 0.35  # Seconds past the deadline in which the work may still hand in what it has.
_QUIET = 1.0  # Seconds before progress shows.

Answer = TypeVar("Answer")


def supervise(work: Callable[[], Answer], run: Run) -> Answer:
    """Return what `work` does, showing progress; or abandon it and raise `Timeout`."""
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
            if (elapsed := time.time() - started) > _QUIET and sys.stderr and sys.stderr.isatty():
                say(f"\r{printable(run.status)} ({elapsed:.0f} s)\x1b[K", end="")
                shown = True
    finally:
        if shown:
            say("\r\x1b[K", end="")
    if failures:
        raise failures[0]
    return answers[0]
