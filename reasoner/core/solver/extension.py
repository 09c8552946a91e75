"""A user's rules, checked against the vocabulary and added to the shipped encodings.

>>> Extension(["fewest"], {"surprise": ("variable", "value", "time", "time")}, {}).optimises
True
"""

import difflib
import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

import clingo
from clingo import ast
from clingo.ast import ASTType

from grammar.errors import InputError, Place
from reasoner.core.solver.program import encodings_folder, quote

READY = ("fewest", "latest", "penalty")

Vocabulary = Mapping[str, tuple[str, ...]]
"""For each predicate that rules may read, what each of its arguments is."""

# These would change what the search returns, and none of them has any bearing on the answers.
_IGNORED = (
    ASTType.ShowSignature,
    ASTType.ShowTerm,
    ASTType.Heuristic,
    ASTType.ProjectAtom,
    ASTType.ProjectSignature,
    ASTType.Comment,
)
_MESSAGE = re.compile(r"(.*?):(\d+):(\d+)[-:\d]*: (?:error|info|warning|note): (.*)", re.DOTALL)


class Extension:
    """Some `.lp` files, or names of ready extensions.

    `names` lists, for each sort of argument that is a name, the ones that the input has.
    """

    def __init__(
        self,
        sources: Sequence[str | os.PathLike[str]],
        vocabulary: Vocabulary,
        names: Mapping[str, Collection[str]],
    ) -> None:
        self._vocabulary, self._names = vocabulary, names
        self._statements = [
            statement
            for source in sources
            for statement in _parse(source)
            if statement.ast_type not in _IGNORED
        ]
        self.optimises = any(s.ast_type == ASTType.Minimize for s in self._statements)
        self.notices: dict[str, None] = {}
        self._reads: set[tuple[str, str | None]] = set()
        self._constants = {
            s.name: s.value for s in self._statements if s.ast_type == ASTType.Definition
        }
        for statement in self._statements:
            self._check(statement)

    def reads(self, predicate: str, name: str) -> bool:
        """Tell whether some rule may read this predicate with this first argument."""
        return not self._reads.isdisjoint([(predicate, name), (predicate, None)])

    def ground(self, control: clingo.Control, messages: list[str]) -> None:
        """Ground `control` with these rules. Its logger appends to `messages`."""
        try:
            with ast.ProgramBuilder(control) as builder:
                for statement in self._statements:
                    builder.add(statement)
            control.ground([("base", [])])
        except RuntimeError as failure:
            raise _error([*messages, str(failure)]) from None
        for message in messages:
            error = _error([message])
            if error.place and "does not occur in any rule head" in message:
                known = ", ".join(f"{p}/{len(sorts)}" for p, sorts in self._vocabulary.items())
                raise InputError(error.message, error.place, f"define it, or use one of {known}")
            if error.place:
                self.notices[f"{error.place}: {error.message}"] = None

    def _check(self, statement: ast.AST) -> None:
        if statement.ast_type == ASTType.Script:
            raise InputError("an extension cannot run scripts", _place(statement), "use rules")
        if statement.ast_type == ASTType.Program and statement.name != "base":
            raise InputError("only `#program base` is grounded", _place(statement), "remove it")
        for plain in statement.unpool():
            for atom in _defined(plain):
                if len(self._vocabulary.get(atom.name, "")) == len(atom.arguments) > 0:
                    hint = "rule out what you do not want with a constraint, `:- ...`"
                    raise InputError(f"`{atom.name}` may be read, not defined", _place(atom), hint)
            for atom in _atoms(plain):
                self._check_atom(atom)

    def _check_atom(self, atom: ast.AST) -> None:
        if atom.name.startswith("_"):
            hint = "choose a name that starts with a letter"
            raise InputError("names that start with `_` are internal", _place(atom), hint)
        sorts = self._vocabulary.get(atom.name, ())
        if not sorts or len(sorts) != len(atom.arguments):
            return
        names = [self._name(term, sort) for term, sort in zip(atom.arguments, sorts)]
        self._reads.add((atom.name, names[0]))

    def _name(self, term: ast.AST, sort: str) -> str | None:
        """Check one argument, and return the name that it spells out, if any."""
        if term.ast_type == ASTType.Variable:
            return None
        written = self._constants.get(str(term), term)
        symbol = written.symbol if written.ast_type == ASTType.SymbolicTerm else None
        if sort == "value" and str(written) not in ("true", "false"):
            raise InputError(f"`{term}` is not a value", _place(term), "write `true` or `false`")
        if sort not in self._names:
            if sort != "value" and symbol is not None and symbol.type != clingo.SymbolType.Number:
                hint = "write a number; on a clock, find it with `stamp(T, Text)`"
                raise InputError(f"`{term}` is not a {sort}", _place(term), hint)
            return None
        if symbol is None or symbol.type != clingo.SymbolType.String:
            hint = f"write `{quote(str(term))}`"
            raise InputError(f"a {sort} is named by a string", _place(term), hint)
        name = str(symbol.string)
        if name not in self._names[sort]:
            close = difflib.get_close_matches(name, self._names[sort], 1, 0)
            raise InputError(
                f"the input has no {sort} `{name}`",
                _place(term),
                f"did you mean `{quote(close[0])}`?" if close else "remove this rule",
            )
        return name


def _parse(source: str | os.PathLike[str]) -> list[ast.AST]:
    if source in READY:
        source = Path(encodings_folder(), f"{source}.lp")
    statements: list[ast.AST] = []
    messages: list[str] = []
    try:
        text = Path(source).read_text("utf-8-sig")
    except (OSError, ValueError) as failure:
        reason = getattr(failure, "strerror", None) or "it is not UTF-8 text"
        hint = f"give the path of an .lp file, or one of: {', '.join(READY)}"
        raise InputError(f"cannot read `{source}`: {reason}", None, hint) from None
    _check_characters(text, os.fspath(source))
    try:
        ast.parse_files(
            [os.fspath(source)], statements.append, logger=lambda _, m: messages.append(m)
        )
    except RuntimeError as failure:
        raise _error([*messages, str(failure)]) from None
    return statements


def _check_characters(text: str, file: str) -> None:
    """Refuse what clingo's lexer would report byte by byte, which its Python binding cannot decode."""
    for match in re.finditer(r'"(?:[^"\\\n]|\\.)*"|%\*(?s:.*?)\*%|%.*|([^\x01-\x7f])', text):
        if match[1]:
            place = Place(file, 1, 1, text, match.start())
            hint = "outside strings and comments, ASP is plain ASCII"
            raise InputError(f"unexpected `{match[1]}`", place, hint)


def _atoms(node: ast.AST) -> Iterator[ast.AST]:
    """Yield the function term of each atom under a node."""
    stack = [node]
    while stack:
        node = stack.pop()
        if node.ast_type == ASTType.SymbolicAtom:
            if node.symbol.ast_type == ASTType.Function:
                yield node.symbol
            continue
        for key in reversed(node.child_keys):
            child = getattr(node, key)
            if child is not None:
                stack += [child] if isinstance(child, ast.AST) else list(child)[::-1]


def _defined(statement: ast.AST) -> Iterator[ast.AST]:
    """Yield the atoms that a statement may derive."""
    if statement.ast_type == ASTType.External:
        yield from _atoms(statement.atom)
    elif statement.ast_type == ASTType.Rule:
        for element in getattr(statement.head, "elements", [statement.head]):
            if element.ast_type == ASTType.HeadAggregateElement:
                element = element.condition
            if element.ast_type == ASTType.ConditionalLiteral:
                element = element.literal
            if element.ast_type == ASTType.Literal and element.sign == ast.Sign.NoSign:
                yield from _atoms(element)


def _place(node: ast.AST) -> Place:
    begin = node.location.begin
    return _located(begin.filename, begin.line, begin.column)


def _located(file: str, line: int, column: int) -> Place:
    lines = Path(file).read_bytes().split(b"\n") if os.path.isfile(file) else []
    source = lines[line - 1].rstrip() if line <= len(lines) else b""
    offset = len(source[: column - 1].decode(errors="ignore"))
    return Place(file, line, 1, source.decode(errors="replace"), offset)


def _error(messages: Sequence[str]) -> InputError:
    """Turn the first of clingo's errors into one of ours."""
    message = next((m for m in messages if ": error: " in m), messages[-1])
    match = _MESSAGE.match(message)
    if not match or match[1].startswith("<"):
        return InputError(" ".join(message.split()))
    text, *notes = re.split(r"\n.*?: note: ", match[4])
    if text.startswith("unsafe"):
        text = ", ".join(note.strip() for note in notes)
        hint = "bind each variable by a positive atom, such as `point(V, T)`"
    else:
        hint = "this is clingo's message about the rule"
    place = _located(match[1], int(match[2]), int(match[3]))
    return InputError(" ".join(text.split()), place, hint)
