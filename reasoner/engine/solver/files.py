"""Parse users' `.lp` files, and trace clingo's messages back to their lines.

clingo is given each file's text, not its path, so that a byte-order mark is no error. It calls
every such text `<string>`, so each is shifted down to line numbers of its own.
"""

import os
import re
from bisect import bisect_right
from collections.abc import Sequence
from pathlib import Path

from clingo import ast

from grammar.errors import InputError, Place
from reasoner.engine.solver.program import encodings_folder

READY = ("fewest", "latest", "penalty")

_MESSAGE = re.compile(r"<string>:(\d+):(\d+)[-:\d]*: (?:error|info|warning|note): (.*)", re.DOTALL)
_PIECE = re.compile(
    r'#include\s*"(?P<included>[^"\n]*)"\s*\.'
    r'|"(?:[^"\\\n]|\\["\\n])*"|%\*(?s:.*?)\*%|%.*'
    r"|(?P<foreign>[^\x01-\x7f])"
)


class Files:
    """The statements of some files or ready extensions, and of the files that they include."""

    def __init__(self, sources: Sequence[str | os.PathLike[str]]) -> None:
        self.statements: list[ast.AST] = []
        self._lines: list[str] = []
        self._starts: list[int] = []
        self._names: list[str] = []
        queue = [Path(encodings_folder(), f"{s}.lp") if s in READY else Path(s) for s in sources]
        seen = set()
        for path in queue:
            if os.path.realpath(path) not in seen:
                seen.add(os.path.realpath(path))
                queue += self._parse(path)

    def _parse(self, path: Path) -> list[Path]:
        """Add a file's statements, and return the files that it includes."""
        try:
            text = path.read_text("utf-8-sig")
        except (OSError, ValueError) as failure:
            reason = getattr(failure, "strerror", None) or "it is not UTF-8 text"
            hint = f"give the path of an .lp file, or one of: {', '.join(READY)}"
            raise InputError(f"cannot read `{path}`: {reason}", None, hint) from None
        included = []

        def screen(piece: re.Match[str]) -> str:
            # clingo would report such a character byte by byte, which its binding cannot decode.
            if piece["foreign"]:
                place = Place(str(path), 1, 1, text, piece.start())
                hint = "outside strings and comments, ASP is plain ASCII"
                raise InputError(f"unexpected `{piece[0]}`", place, hint)
            if piece["included"] is None:
                return piece[0]
            included.append(path.parent / piece["included"])
            return re.sub(".", " ", piece[0])

        shifted = "\n" * len(self._lines) + _PIECE.sub(screen, text)
        self._starts.append(len(self._lines))
        self._names.append(str(path))
        self._lines += [*text.split("\n"), ""]
        messages: list[str] = []
        try:
            ast.parse_string(
                shifted, self.statements.append, logger=lambda _, m: messages.append(m)
            )
        except RuntimeError as failure:
            raise self.error([*messages, str(failure)]) from None
        return included

    def place(self, node: ast.AST) -> Place:
        """Return where a node was written."""
        return self._located(node.location.begin.line, node.location.begin.column)

    def _located(self, line: int, column: int) -> Place:
        i, text = bisect_right(self._starts, line - 1) - 1, self._lines[line - 1]
        offset = len(text.encode()[: column - 1].decode(errors="ignore"))
        return Place(self._names[i], line - self._starts[i], 1, text, offset)

    def error(self, messages: Sequence[str]) -> InputError:
        """Turn the first of clingo's errors, or else its last message, into one of ours."""
        message = next((m for m in messages if ": error: " in m), messages[-1])
        match = _MESSAGE.match(message)
        if not match:
            return InputError(" ".join(message.split()))
        text, *notes = re.split(r"\n.*?: note: ", match[3])
        hint = "this is clingo's message about the rule"
        if text.startswith("unsafe"):
            text = ", ".join(note.strip() for note in notes)
            hint = "bind each variable by a positive atom, such as `point(V, T)`"
        return InputError(" ".join(text.split()), self._located(int(match[1]), int(match[2])), hint)
