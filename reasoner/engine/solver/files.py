"""Parse users' `.lp` files, and trace clingo's messages back to their lines.

clingo is given each file's text, not its path, so that a byte-order mark is no error. It calls
every such text `<string>`, so each is shifted down to line numbers of its own.
"""

import os
import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from pathlib import Path

from clingo import ast
from clingo.ast import ASTType

from grammar.errors import InputError, Place
from reasoner.engine.solver.program import encodings_folder

READY = ("fewest", "latest", "penalty")

_MESSAGE = re.compile(r"<string>:(\d+):(\d+)[-:\d]*: (?:error|info|warning|note): (.*)", re.DOTALL)
_INCLUDE = b"#include"


class Files:
    """The statements of some files or ready extensions, of what they include, and of `-c`."""

    def __init__(
        self, sources: Sequence[str | os.PathLike[str]], constants: Mapping[str, object]
    ) -> None:
        self.statements: list[ast.AST] = []
        self._lines: list[bytes] = []
        self._starts: list[int] = []
        self._names: list[str] = []
        queue: list[tuple[Path, Place | None]] = [
            (Path(encodings_folder(), f"{s}.lp") if s in READY else Path(s), None) for s in sources
        ]
        seen = set()
        for path, place in queue:
            if os.path.realpath(path) not in seen:
                seen.add(os.path.realpath(path))
                included = self._add(str(path), _read(path, place))
                queue += [(path.parent / name, place) for name, place in included]
        for name, value in constants.items():
            self._define(name, value)

    def _define(self, name: str, value: object) -> None:
        written, count = b"\n".join(self._lines), len(self.statements)
        if not re.search(rf"(?<![\w']){re.escape(name)}(?![\w'])", written.decode()):
            hint = "`-c k=2` sets a constant `k` of the files given by `--with`"
            raise InputError(f"no rule has a constant `{name}`", None, hint)
        self._add("<-c>", f"#const {name}={value}. [override]")
        if [own.ast_type for own in self.statements[count + 1 :]] != [ASTType.Definition]:
            raise InputError(f"the value of `{name}` is not one term", None, "write it as in `k=2`")

    def _add(self, name: str, text: str) -> list[tuple[str, Place]]:
        """Add a file's statements, and return the files that it includes."""
        data, first = text.encode(errors="backslashreplace"), len(self._lines)
        self._starts.append(first)
        self._names.append(name)
        self._lines += [*data.split(b"\n"), b""]
        included, blanked = [], bytearray(data)
        if not data.isascii() or _INCLUDE in data or b"\0" in data:
            # clingo reports a stray character byte by byte, which its binding cannot decode, and
            # would look for includes in the wrong folder. So it reads a masked copy first.
            masked = re.sub(rb"[^\x01-\x7f]", b"$", data).replace(_INCLUDE, b"#show   ")
            offsets = [0, *(match.end() for match in re.finditer(b"\n", data))]
            for statement in self._parse(masked, first):
                if statement.ast_type != ASTType.ShowTerm:
                    continue
                start, end = (
                    offsets[own.line - first - 1] + own.column - 1 for own in statement.location
                )
                if data.startswith(_INCLUDE, start):
                    path = re.search('"(.*)"', data[start:end].decode())
                    included.append((path[1] if path else "", self.place(statement)))
                    blanked[start:end] = re.sub(b".", b" ", data[start:end])
        self.statements += self._parse(bytes(blanked), first)
        return included

    def _parse(self, data: bytes, first: int) -> list[ast.AST]:
        statements: list[ast.AST] = []
        messages: list[str] = []
        try:
            ast.parse_string(
                "\n" * first + data.decode(),
                statements.append,
                logger=lambda _, m: messages.append(m),
            )
        except RuntimeError as failure:
            raise self.error([*messages, str(failure)]) from None
        return statements

    def written(self, node: ast.AST) -> str:
        """Return the first line of a node as it was written."""
        begin, end = node.location
        last = end.column - 1 if end.line == begin.line else None
        data: bytes = self._lines[begin.line - 1][begin.column - 1 : last]
        return data.decode(errors="ignore")

    def lines_with(self, pattern: bytes) -> list[int]:
        """Return the lines, as clingo numbers them, that match a pattern."""
        return [i for i, line in enumerate(self._lines, 1) if re.search(pattern, line)]

    def place(self, node: ast.AST) -> Place:
        """Return where a node was written."""
        return self._located(node.location.begin.line, node.location.begin.column)

    def _located(self, line: int, column: int) -> Place:
        i, data = bisect_right(self._starts, line - 1) - 1, self._lines[line - 1]
        offset = len(data[: column - 1].decode(errors="ignore"))
        return Place(self._names[i], line - self._starts[i], 1, data.decode(), offset)

    def error(self, messages: Sequence[str]) -> InputError:
        """Turn the first of clingo's errors, or else its last message, into one of ours."""
        message = next((m for m in messages if ": error: " in m), messages[-1])
        match = _MESSAGE.match(message)
        if not match:
            return InputError(" ".join(message.split()))
        text, *notes = re.split(r"\n.*?: note: ", match[3])
        place = self._located(int(match[1]), int(match[2]))
        hint, stray = "this is clingo's message about the rule", place.text[place.offset :][:1]
        if text.startswith("unsafe"):
            text = ", ".join(note.strip() for note in notes)
            hint = "bind each variable by a positive atom, such as `point(V, T)`"
        elif text.startswith("lexer error") and not "\x01" <= stray <= "\x7f" and stray:
            text, hint = f"unexpected `{stray}`", "outside strings and comments, ASP is plain ASCII"
        return InputError(" ".join(text.split()), place, hint)


def _read(path: Path, place: Place | None) -> str:
    try:
        return path.read_text("utf-8-sig")
    except (OSError, ValueError) as failure:
        reason = getattr(failure, "strerror", None) or "it is not UTF-8 text"
        hint = f"give the path of an .lp file, or one of: {', '.join(READY)}"
        hint = "the path is from the folder of this file" if place else hint
        raise InputError(f"cannot read `{path}`: {reason}", place, hint) from None
