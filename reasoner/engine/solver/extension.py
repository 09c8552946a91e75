"""A user's rules, checked against the vocabulary and added to the shipped encodings.

>>> Extension(["fewest"], {("surprise", 4): ("variable", "value", "time", "time")}, {}).optimises
True
"""

import difflib
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache

import clingo
from clingo import ast
from clingo.ast import ASTType

from grammar.errors import InputError
from reasoner.engine.solver.files import Files
from reasoner.engine.solver.program import encoding, quote

Signature = tuple[str, int]
Vocabulary = Mapping[Signature, tuple[str, ...]]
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
# Vocabulary that an extension may also define for itself, as those of format 1 were free to.
_YIELDING = {("holds", 3)}


class Extension:
    """Some `.lp` files, or names of ready extensions.

    `names` lists, for each sort of argument that is a name, the ones that the input has, and
    `domains` each variable's values as ASP terms.
    """

    def __init__(
        self,
        sources: Sequence[str | os.PathLike[str]],
        vocabulary: Vocabulary,
        names: Mapping[str, Collection[str]],
        domains: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        self._vocabulary, self._names, self._domains = vocabulary, names, domains or {}
        self._files = Files(sources)
        self._statements = [s for s in self._files.statements if s.ast_type not in _IGNORED]
        self.optimises = any(s.ast_type == ASTType.Minimize for s in self._statements)
        self.notices: dict[str, None] = {}
        self._reads: set[tuple[str, str | None]] = set()
        self._defined = {
            _signature(atom)
            for statement in self._statements
            for plain in statement.unpool()
            for atom in _defined(plain)
        }
        self._constants = {
            s.name: s.value for s in self._statements if s.ast_type == ASTType.Definition
        }
        for statement in self._statements:
            self._check(statement)

    def reads(self, predicate: str, name: str) -> bool:
        """Tell whether some rule may read this predicate with this first argument."""
        return not self._reads.isdisjoint([(predicate, name), (predicate, None)])

    def ground(
        self, control: clingo.Control, messages: list[str], encodings: Sequence[str]
    ) -> None:
        """Ground `control`, which has these encodings and whose logger appends to `messages`."""
        ours = self._defined.intersection(s for name in encodings for s in _signatures(name))
        apart = _Apart(ours)
        try:
            with ast.ProgramBuilder(control) as builder:
                for statement in self._statements:
                    for plain in statement.unpool() if ours else [statement]:
                        builder.add(apart(plain) if ours else plain)
            control.ground([("base", [])])
        except RuntimeError as failure:
            raise self._files.error([*messages, str(failure)]) from None
        for message in messages:
            error = self._files.error([message])
            if error.place and "does not occur in any rule head" in message:
                known = ", ".join(f"{name}/{arity}" for name, arity in self._vocabulary)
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
                if _signature(atom) in self._vocabulary and _signature(atom) not in _YIELDING:
                    hint = "rule out what you do not want with a constraint, `:- ...`"
                    raise InputError(
                        f"`{atom.name}` may be read, not defined", self._files.place(atom), hint
                    )
            for atom in _atoms(plain):
                self._check_atom(atom)

    def _check_atom(self, atom: ast.AST) -> None:
        sorts = self._vocabulary.get(_signature(atom))
        if not sorts or _signature(atom) in self._defined:
            return
        names = [self._name(term, sort) for term, sort in zip(atom.arguments, sorts)]
        self._reads.add((atom.name, names[0]))
        for term, sort in zip(atom.arguments, sorts):
            if sort == "value" and term.ast_type != ASTType.Variable:
                self._check_value(term, names[0])
        if _signature(atom) == ("holds", 2) and "true" not in self._values(names[0]):
            hint = f"say which value, as in `holds({quote(str(names[0]))}, T, X)`"
            raise InputError(f"`{names[0]}` is not Boolean", self._files.place(atom), hint)

    def _values(self, variable: str | None) -> Sequence[str]:
        """Return the values of a variable, or of any, as ASP terms."""
        if variable is not None:
            return self._domains[variable]
        return list(
            {value: None for own in [("true", "false"), *self._domains.values()] for value in own}
        )

    def _check_value(self, term: ast.AST, variable: str | None) -> None:
        values = self._values(variable)
        if str(self._constants.get(str(term), term)) not in values:
            hint = "write " + " or ".join(f"`{value}`" for value in values[:8])
            of = "" if variable is None else f" of `{variable}`"
            raise InputError(f"`{term}` is not a value{of}", self._files.place(term), hint)

    def _name(self, term: ast.AST, sort: str) -> str | None:
        """Check one argument, and return the name that it spells out, if any."""
        if term.ast_type == ASTType.Variable:
            return None
        written = self._constants.get(str(term), term)
        symbol = written.symbol if written.ast_type == ASTType.SymbolicTerm else None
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


class _Apart(ast.Transformer):
    """Renames a user's own predicates where the shipped encodings use the same names."""

    def __init__(self, signatures: Collection[Signature]) -> None:
        self._signatures = signatures

    def visit_SymbolicAtom(self, atom: ast.AST) -> ast.AST:
        term = atom.symbol
        if term.ast_type == ASTType.Function and _signature(term) in self._signatures:
            return atom.update(symbol=term.update(name=f"{term.name}'"))
        return atom


@cache
def _signatures(name: str) -> set[Signature]:
    """Return the predicates of a shipped encoding."""
    statements: list[ast.AST] = []
    ast.parse_string(encoding(name), statements.append)
    return {_signature(atom) for statement in statements for atom in _atoms(statement)}


def _signature(atom: ast.AST) -> Signature:
    return atom.name, len(atom.arguments)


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
