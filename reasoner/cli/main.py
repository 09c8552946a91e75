"""The `reasoner` program: results to standard output, the rest to standard error, and a status."""

import ctypes
import errno
import gc
import io
import os
import signal
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from enum import IntEnum
from pathlib import Path
from typing import NoReturn

from reasoner.cli import arguments
from reasoner.cli.streams import say

_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -2, -3, -8  # As in malloc.h.


class Status(IntEnum):
    """The exit codes."""

    ANSWERED = 0
    CONTRADICTION = 1
    BAD_INPUT = 2
    TIMED_OUT = 3
    INTERNAL_ERROR = 70  # EX_SOFTWARE. Python's own status for one would be a contradiction's.
    INTERRUPTED = 130


def run(argv: Sequence[str]) -> Status:
    """Run one command line."""
    started = time.time()
    options = arguments.parse(argv)

    # Imported here so that `--help` is instant, and Ctrl-C is handled while they load.
    from concurrent.futures import BrokenExecutor

    from grammar.errors import printable
    from reasoner.cli import commands, watchdog, workers
    from reasoner.errors import Contradiction, InputError, Timeout
    from reasoner.run import running

    timeout = options.timeout and options.timeout - (time.time() - started)
    jobs = getattr(options, "jobs", None)
    pool = workers.Workers(jobs or workers.available())
    try:
        if options.command == "watch":
            from reasoner.cli.watch import watch

            with running(timeout):
                watch(options)
            return Status.ANSWERED
        with running(timeout, pool if pool.size > 1 else None) as state:
            state.patience = 0 if jobs else workers.PATIENCE
            try:
                output = watchdog.supervise(lambda: commands.answer(options), state)
            except Timeout:
                output = commands.unanswered(options)
            finally:
                pool.stop()
        if output.page is not None:
            commands.save(output.page, Path(options.html))
    except Timeout:
        return Status.TIMED_OUT
    except (Contradiction, InputError) as error:
        say(f"error: {error}")
        return Status.BAD_INPUT if isinstance(error, InputError) else Status.CONTRADICTION
    except (MemoryError, BrokenExecutor):  # The system kills a worker that runs out.
        say("error: out of memory\n  = help: lower `--limit`, or explain less at a time")
        return Status.BAD_INPUT
    for notice in output.notices:
        say(f"notice: {printable(notice)}")
    print(output.text)
    return Status.TIMED_OUT if output.timed_out else Status.ANSWERED


def main() -> NoReturn:
    """Run the program, and leave without waiting for abandoned work or for memory to be freed."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Starting more costs more than they give.
    gc.disable()
    _keep_freed_memory()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    _fill_closed_descriptors()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    status: int = Status.ANSWERED
    try:
        if sys.stdout is None:
            raise OSError(errno.EBADF, "standard output is closed")
        try:
            status = run(sys.argv[1:])
        except SystemExit as usage:
            status = Status.BAD_INPUT if usage.code else Status.ANSWERED
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = Status.INTERRUPTED
    except BrokenPipeError:
        pass
    except OSError as error:
        say(f"error: {error.strerror}")
        status = Status.BAD_INPUT
    except BaseException:  # A panic in polars is no `Exception`.
        status = Status.INTERNAL_ERROR
        from traceback import format_exc

        say(f"{format_exc()}error: this is a fault in reasoner, and not in the input")
    finally:
        os._exit(status)


def _keep_freed_memory() -> None:
    """Have glibc reuse the memory of large arrays, where it would fault in new pages for each."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MMAP_THRESHOLD, 2**25)
        mallopt(_M_TRIM_THRESHOLD, 2**28)
        mallopt(_M_TOP_PAD, 2**24)
        mallopt(_M_ARENA_MAX, 1)  # A thread's own arena leaves gaps between large arrays.


def _fill_closed_descriptors() -> None:
    """Keep a file that is opened later from standing in for a closed standard stream."""
    with suppress(OSError):
        while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
            pass
        os.close(spare)
