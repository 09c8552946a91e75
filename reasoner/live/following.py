"""The whole lines of a pipe, or of a file that grows and is rotated, as they arrive."""

import os
import re
import stat
import threading
import time
from collections.abc import Callable, Iterator
from queue import Empty, Queue
from typing import IO, Any, NamedTuple

from grammar import InputError, Place
from reasoner.errors import LimitError
from reasoner.inputs import decode_log
from reasoner.run import checkpoint

_CHUNK = 2**16  # Bytes: some thousand rows, over which the reader's fixed costs vanish.
_PAUSE = 0.05  # Seconds between looks at a file that has nothing new.
_LONGEST = 2**24  # Bytes in a line.
_OVERLAP = 256  # Bytes that are read again, to see whether the file is still the one that had them.
_NOT_PLAIN = (b"\x1f\x8b", b"PAR1", b"\xff\xfe", b"\xfe\xff")

LINE_BREAK = re.compile(r"\r\n?|\n")


class Lines(NamedTuple):
    """Some lines, the number of the first in its file, and anything to tell the user."""

    lines: list[str]
    first: int
    notice: str = ""


class _Splitter:
    """Keeps back a line that is half written."""

    def __init__(self, name: str) -> None:
        self._name, self.rest, self.line = name, b"", 1

    def add(self, data: bytes) -> Lines:
        if self.line == 1 and (self.rest + data).startswith(_NOT_PLAIN):
            message = "only plain text can be watched, and not gzip, Parquet or UTF-16"
            raise InputError(message, Place(self._name, 1), "pipe it in as UTF-8, as `zcat` does")
        # A writer that does not append leaves a run of zeros once its file has been truncated.
        whole, end, self.rest = (self.rest + data.replace(b"\0", b"")).rpartition(b"\n")
        if len(self.rest) > _LONGEST:
            message = f"this line is over {_LONGEST >> 20} MiB"
            raise LimitError(message, Place(self._name, self.line), "end each row with a newline")
        lines = Lines(LINE_BREAK.split(decode_log(whole + end, self._name))[:-1], self.line)
        self.line += len(lines.lines)
        return lines

    def end(self) -> Lines:
        return self.add(b"\n" if self.rest else b"")


def _unreadable(name: str, error: OSError) -> InputError:
    return InputError(f"cannot read `{name}`: {error.strerror}", None, "check the path")


def follow(path: str) -> Iterator[Lines | None]:
    """Yield a file's lines for ever, or a pipe's until it ends, and `None` after each pause."""
    try:
        if stat.S_ISREG(os.stat(path).st_mode):
            while True:
                with open(path, "rb", buffering=0) as file:
                    yield from _until_rotated(file, path)
        yield from drain(lambda: open(path, "rb"), path)  # noqa: SIM115
    except OSError as error:
        raise _unreadable(path, error) from None


def _until_rotated(file: IO[bytes], path: str) -> Iterator[Lines | None]:
    splitter, offset, last = _Splitter(path), 0, b""
    while True:
        checkpoint()
        replaced = _is_replaced(file, path)  # Asked first, so that the old file is read to its end.
        file.seek(offset - len(last))
        data = file.read(len(last) + _CHUNK)
        if not data.startswith(last):
            lost = f"{path}:{splitter.line}: the file was truncated in mid-line, which is left out"
            yield Lines([], 1, lost if splitter.rest.strip() else "")
            return
        if fresh := data[len(last) :]:
            offset, last = offset + len(fresh), data[-_OVERLAP:]
            yield splitter.add(fresh)
        elif replaced:
            yield splitter.end()
            return
        else:
            time.sleep(_PAUSE)
            yield None


def _is_replaced(file: IO[bytes], path: str) -> bool:
    """Tell whether the writer has gone on to a new file. Until then it may add to the old one."""
    try:
        new = os.stat(path)
    except FileNotFoundError:
        return False
    return new.st_size > 0 and not os.path.samestat(new, os.fstat(file.fileno()))


def drain(opened: Callable[[], Any], name: str) -> Iterator[Lines | None]:
    """Yield a stream's lines as `follow` does. A thread reads it, so that the deadline holds."""
    chunks: Queue[bytes | OSError] = Queue(256)

    def receive() -> None:
        try:
            stream = opened()
            while data := stream.read1(_CHUNK):
                chunks.put(data)
            chunks.put(b"")
        except OSError as error:
            chunks.put(error)

    threading.Thread(target=receive, daemon=True).start()
    splitter, waiting = _Splitter(name), b""
    while True:
        checkpoint()
        try:
            chunk = chunks.get(timeout=_PAUSE)
        except Empty:
            yield None
            continue
        if isinstance(chunk, OSError):
            raise _unreadable(name, chunk)
        waiting += chunk
        # A writer may flush each row. Those that came while the last were weighed go together.
        if not chunk or chunks.empty() or len(waiting) >= _CHUNK:
            yield splitter.add(waiting)
            waiting = b""
        if not chunk:
            yield splitter.end()
            return
