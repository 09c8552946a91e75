"""A user's rules, checked against the vocabulary and added to the shipped encodings.

>>> Extension(["fewest"], {"surprise": ("variable", "value", "time", "time")}, {}).optimises
True
"""

import difflib
import os
from collections.abc import Collection, Iterator, Mapping, Sequence

import clingo
from clingo import ast
from clingo.ast import ASTType

from grammar.errors import InputError
from reasoner.core.solver.files import Files
from reasoner.core.solver.program import quote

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
        self._files = Files(sources)
        self._statements = [s for s in self._files.statements if s.ast_type not in _IGNORED]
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
            raise self._files.error([*messages, str(failure)]) from None
        for message in messages:
            error = self._files.error([message])
            if error.place and "does not occur in any rule head" in message:
                known = ", ".join(f"{p}/{len(sorts)}" for p, sorts in self._vocabulary.items())
                raise InputError(error.message, error.place, f"define it, or use one of {known}")
            if error.place:
                self.notices[f"{error.place}: {error.message}"] = None

    def _check(self, statement: ast.AST) -> None:
        if statement.ast_type == ASTType.Script:
            raise InputError(
                "an extension cannot run scripts", self._files.place(statement), "use rules"
            )
        if statement.ast_type == ASTType.Program and statement.name != "base":
            raise InputError(
                "only `#program base` is grounded", self._files.place(statement), "remove it"
            )
        for plain in statement.unpool():
            for atom in _defined(plain):
                if len(self._vocabulary.get(atom.name, "")) == len(atom.arguments) > 0:
                    hint = "rule out what you do not want with a constraint, `:- ...`"
                    raise InputError(
                        f"`{atom.name}` may be read, not defined", self._files.place(atom), hint
                    )
            for atom in _atoms(plain):
                self._check_atom(atom)

    def _check_atom(self, atom: ast.AST) -> None:
        if atom.name.startswith("_"):
            hint = "choose a name that starts with a letter"
            raise InputError(
                "names that start with `_` are internal", self._files.place(atom), hint
            )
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
            raise InputError(
                f"`{term}` is not a value", self._files.place(term), "write `true` or `false`"
            )
        if sort not in self._names:
            if (
                sort in ("time", "line")
                and symbol is not None
                and symbol.type != clingo.SymbolType.Number
            ):
                hint = "write a number; on a clock, find it with `stamp(T, Text)`"
                raise InputError(f"`{term}` is not a {sort}", self._files.place(term), hint)
            return None
        if symbol is None or symbol.type != clingo.SymbolType.String:
            hint = f"write `{quote(str(term))}`"
            raise InputError(f"a {sort} is named by a string", self._files.place(term), hint)
        name = str(symbol.string)
        if name not in self._names[sort]:
            close = difflib.get_close_matches(name, self._names[sort], 1, 0)
            raise InputError(
                f"the input has no {sort} `{name}`",
                self._files.place(term),
                f"did you mean `{quote(close[0])}`?" if close else "remove this rule",
            )
        return name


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
