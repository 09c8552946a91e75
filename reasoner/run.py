"""The run in progress: its deadline, what it is doing, and the executor that takes its parts."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from reasoner.errors import Timeout

if TYPE_CHECKING:
    from concurrent.futures import Future

_BATCHES = 32  # At least, so that the cores finish together.
_BATCH = 2**14  # At most, in size.
_GRACE = 0.25  # Seconds past the deadline in which a batch may still hand in what it has.

Task = TypeVar("Task")
Answer = TypeVar("Answer")


class Executor(Protocol):
    """All that is asked of a `concurrent.futures.Executor`."""

    def submit(self, function: Callable[..., Any], /, *arguments: Any) -> "Future[Any]":
        """Start a call."""


@dataclass
class Run:
    """Shared by everything that works on one question, and by whoever watches it."""

    deadline: float = math.inf
    executor: Executor | None = None
    patience: float = 0
    """Seconds to work on tasks in this process, before the rest go to the executor."""
    status: str = "starting"


_current: ContextVar[Run] = ContextVar("run")


@contextmanager
def running(timeout: float | None = None, executor: Executor | None = None) -> Iterator[Run]:
    """Start a run, or go on with the enclosing one under these further terms."""
    run = _current.get(None) or Run()
    before = run.deadline, run.executor
    if timeout is not None:
        run.deadline = min(run.deadline, time.time() + timeout)
    run.executor = executor or run.executor
    token = _current.set(run)
    try:
        yield run
    finally:
        _current.reset(token)
        run.deadline, run.executor = before


def expired() -> bool:
    """Tell whether the deadline has passed."""
    run = _current.get(None)
    return run is not None and time.time() > run.deadline


def checkpoint(status: str | None = None) -> None:
    """Raise `Timeout` past the deadline; otherwise note what is being done."""
    if expired():
        raise Timeout
    if status and (run := _current.get(None)):
        run.status = status


def solve_in_batches(
    solve: Callable[[Sequence[Task]], Iterator[Answer]], tasks: Sequence[Task], sizes: Sequence[int]
) -> list[Answer | None]:
    """Solve every task, on the run's executor if it has one. The largest are to come first.

    `solve` yields the answers of a batch. The batches depend on nothing but the tasks' `sizes`, so
    neither do the answers. The tasks that the deadline cuts off get `None`.
    """
    run, ends = _current.get(None) or Run(), list(accumulate(sizes, initial=0))
    most = min(_BATCH, max(1, ends[-1] // _BATCHES))
    starts = [i for i in range(len(tasks)) if not i or ends[i] // most > ends[i - 1] // most]
    batches = deque(tasks[i:j] for i, j in pairwise([*starts, len(tasks)]))
    answers: list[Answer | None] = []

    def progress() -> None:
        run.status = f"solving part {len(answers) + 1:,} of {len(tasks):,}"

    while batches and (run.executor is None or run.patience > 0 or len(starts) == 1):
        progress()
        started = time.time()
        answers += _solve_batch(solve, batches.popleft(), run.deadline)
        run.patience -= time.time() - started
    if run.executor is None:
        return answers
    futures = [run.executor.submit(_solve_batch, solve, batch, run.deadline) for batch in batches]
    try:
        for batch, future in zip(batches, futures):
            progress()
            answers += _awaited(future, run.deadline + _GRACE) or [None] * len(batch)
    finally:
        for future in futures:
            future.cancel()
    return answers


def _awaited(future: "Future[Answer]", deadline: float) -> Answer | None:
    """Return a batch's answers, unless the executor has not delivered them by the deadline."""
    from concurrent.futures import TimeoutError as Overdue

    # A lock cannot wait for longer than this, which on Windows is 49 days.
    wait = min(max(0, deadline - time.time()), threading.TIMEOUT_MAX)
    try:
        return future.result(None if deadline == math.inf else wait)
    except (Overdue, TimeoutError):
        if time.time() < deadline and future.done():
            raise  # It is the task's own error.
        return None


def _solve_batch(
    solve: Callable[[Sequence[Task]], Iterator[Answer]], tasks: Sequence[Task], deadline: float
) -> list[Answer | None]:
    answers: list[Answer | None] = []
    with running(deadline - time.time()), suppress(Timeout):
        checkpoint()
        for answer in solve(tasks):
            answers.append(answer)
            checkpoint()
    return answers + [None] * (len(tasks) - len(answers))
