"""The processes behind `--jobs`. They start when first needed, and none outlives the command.

Tasks wait in one queue. A thread of this process takes them from the start, and each worker joins
in once it has done its imports. A worker is a fresh interpreter, which reads pickled calls from
its standard input and writes their outcomes to its standard output.
"""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from concurrent.futures import Future
    from queue import SimpleQueue
    from subprocess import Popen

PATIENCE = 0.05
"""Seconds of work on parts after which, by default, the other cores join in."""

_MOST = 8  # By default.

# A worker leaves Ctrl-C to the command, and finds its modules where the command does.
_PROGRAM = """import sys; sys.path[:] = sys.argv[1:]
import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)
from reasoner.cli.workers import _serve; _serve()"""

Call = Callable[[], Any]


def available() -> int:
    """Return how many processes to use by default."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return min(_MOST, cores or 1)


class Workers:
    """A pool of `size` processes, this one included. It costs nothing until a task is submitted."""

    def __init__(self, size: int) -> None:
        self.size = min(size, 4 * (os.cpu_count() or 1))
        self._tasks: SimpleQueue[tuple[Future[Any], Call] | None] | None = None
        self._processes: list[Popen[bytes]] = []
        self._stopped = False
        self._lock = threading.Lock()  # Work abandoned at the deadline may submit during `stop`.

    def submit(self, function: Callable[..., Any], /, *arguments: Any) -> "Future[Any]":
        """Run a function in one of the processes."""
        from concurrent.futures import Future
        from queue import SimpleQueue

        future: Future[Any] = Future()
        with self._lock:
            if self._stopped:
                raise RuntimeError("the workers have been stopped")
            if self._tasks is None:
                self._tasks = SimpleQueue()
                self._start()
            self._tasks.put((future, partial(function, *arguments)))
        return future

    def stop(self) -> None:
        """End the workers, whatever they are doing. A task running in this process is abandoned."""
        with self._lock:
            self._stopped = True
        for process in self._processes:
            process.kill()
        for process in self._processes:
            process.wait()
        if self._tasks is not None:
            for _ in range(self.size):
                self._tasks.put(None)

    def _start(self) -> None:
        from subprocess import DEVNULL, PIPE, Popen

        command = [sys.executable, "-c", _PROGRAM, *sys.path]
        with suppress(OSError):  # If the system allows no more processes, fewer do the work.
            for _ in range(self.size - 1):
                process = Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
                self._processes.append(process)
                threading.Thread(target=self._feed, args=[process], daemon=True).start()
        threading.Thread(target=self._take, args=[lambda call: call()], daemon=True).start()

    def _feed(self, process: "Popen[bytes]") -> None:
        with suppress(OSError), process:  # Closing the pipe to a dead worker can fail.
            if process.stdout and process.stdout.read(1):
                self._take(partial(_ask, process))

    def _take(self, perform: Callable[[Call], Any]) -> None:
        assert self._tasks is not None
        for future, call in iter(self._tasks.get, None):
            if self._stopped:
                future.cancel()
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(perform(call))
                except BaseException as error:
                    future.set_exception(error)


def _ask(process: "Popen[bytes]", call: Call) -> Any:
    """Have a worker make a call.

    A message is pickled twice, so that one which cannot be read leaves the stream in step.
    """
    import pickle
    from concurrent.futures import BrokenExecutor

    assert process.stdin and process.stdout
    request = pickle.dumps(call)
    try:
        pickle.dump(request, process.stdin)
        process.stdin.flush()
        reply = pickle.load(process.stdout)
    except (OSError, EOFError, pickle.UnpicklingError) as error:
        raise BrokenExecutor("a worker has died") from error
    outcome, trace = pickle.loads(reply)
    if trace:
        raise outcome from RuntimeError(f"in a worker:\n{trace}")
    return outcome


def _serve() -> None:
    """Be a worker until standard input closes, as it does however the command ends."""
    import gc
    import pickle
    from importlib import import_module
    from queue import SimpleQueue
    from traceback import format_exc

    gc.disable()
    source, sink = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for standard in (0, 1):  # Nothing that a task prints may get among the messages.
        os.dup2(os.open(os.devnull, os.O_RDWR), standard)
    requests: SimpleQueue[bytes] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                requests.put(pickle.load(source))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    import_module("reasoner.api")
    sink.write(b"!")  # Ready.
    while True:
        sink.flush()
        try:
            reply = pickle.dumps((pickle.loads(requests.get())(), ""))
        except Exception as error:
            reply = pickle.dumps((error, format_exc()))
        pickle.dump(reply, sink)
