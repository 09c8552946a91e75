"""Keep a user's integers from wrapping, which clingo's do at 32 bits without a word."""

import operator
from collections.abc import Iterator

import clingo
from clingo import ast
from clingo.ast import ASTType, BinaryOperator

from grammar.errors import InputError, Place
from reasoner.engine.rules import Rules
from reasoner.engine.solver import trees
from reasoner.engine.solver.files import Files
from reasoner.errors import LimitError

LARGEST = 2**31 - 1
OVERFLOW = "overflow?"
"""A predicate that no user can write. It has the number of each `#sum` that may be too large."""

_OPERATORS = {
    BinaryOperator.Plus: ("+", operator.add),
    BinaryOperator.Minus: ("-", operator.sub),
    BinaryOperator.Multiplication: ("*", operator.mul),
    BinaryOperator.Power: ("**", lambda x, y: 0 if y < 0 else x ** min(y, 64 + y % 2)),
}
_SUMS = (ast.AggregateFunction.Sum, ast.AggregateFunction.SumPlus)


def too_large(what: str, place: Place | None) -> InputError:
    """Return the error for an integer that clingo cannot hold."""
    return LimitError(
        f"{what} leaves clingo's integers, which end at {LARGEST}",
        place,
        "use smaller numbers; for times, subtract first, as in `T + (U - T) / 2`",
    )


class Integers(ast.Transformer):
    """Rewrites arithmetic as calls of `checked`, and is the context that clingo finds it in."""

    def __init__(self, files: Files) -> None:
        self._files, self._bound = files, set[str]()
        self._sites: list[tuple[ast.AST, int]] = []
        self._summing: Place | None = None
        self.notices: dict[str, None] = {}
        suspects = set(files.lines_with(rb"\d{10}|0[xob]\w{8}"))
        for statement in files.statements if suspects else ():
            begin, end = statement.location
            if not suspects.isdisjoint(range(begin.line, end.line + 1)):
                self._check_literals(statement)

    def _check_literals(self, statement: ast.AST) -> None:
        for node in trees.walk(statement):
            if (
                node.ast_type == ASTType.SymbolicTerm
                and node.symbol.type == clingo.SymbolType.Number
            ):
                text = self._files.written(node)
                # What clingo supplies by itself, such as a priority of 0, is written nowhere.
                if text[:1].isdigit() and text.isalnum() and int(text, 0) > LARGEST:
                    raise too_large(text, self._files.place(node))

    def guarded(self, statement: ast.AST) -> Iterator[ast.AST]:
        """Yield a statement with its arithmetic checked, and a marker for each of its sums."""
        self._bound = _bound(statement)
        yield (statement := self(statement))
        location, body = statement.location, getattr(statement, "body", ())
        if "#sum" in str(statement):
            self._summing = self._summing or self._files.place(statement)
        for literal in body:
            own = literal.atom if literal.ast_type == ASTType.Literal else literal
            if own.ast_type == ASTType.BodyAggregate and own.function in _SUMS:
                # clingo clamps the range of a sum to its integers, so stay just inside them.
                limits = (trees.number(location, n) for n in (1 - LARGEST, LARGEST - 1))
                left, right = (ast.Guard(ast.ComparisonOperator.LessEqual, n) for n in limits)
                within = own.update(left_guard=left, right_guard=right)
                outside = literal.update(sign=ast.Sign.Negation, atom=within)
                self._sites.append((literal, 0))
                site = trees.number(location, len(self._sites) - 1)
                yield trees.marker(location, OVERFLOW, [site], [*trees.positive(body), outside])

    def visit_BinaryOperation(self, node: ast.AST) -> ast.AST:
        """Leave alone what clingo has to solve for a variable, as in `point(V, T + 1)`."""
        if node.operator_type not in _OPERATORS or not trees.variables(node) <= self._bound:
            return node.update(**self.visit_children(node))
        self._sites.append((node, node.operator_type))
        site = trees.number(node.location, len(self._sites) - 1)
        return ast.Function(
            node.location, "checked", [site, self(node.left), self(node.right)], True
        )

    def checked(
        self, site: clingo.Symbol, x: clingo.Symbol, y: clingo.Symbol
    ) -> list[clingo.Symbol]:
        """Do one operation."""
        node, kind = self._sites[site.number]
        sign, apply = _OPERATORS[BinaryOperator(kind)]
        try:
            result = apply(x.number, y.number)
        except RuntimeError:  # An operand is no number.
            self.notices[f"{self._files.place(node)}: operation undefined: {node}"] = None
            return []
        if not -LARGEST - 1 <= result <= LARGEST:
            raise too_large(f"{x} {sign} {y}", self._files.place(node))
        return [clingo.Number(result)]

    def require_small(self, rules: Rules) -> None:
        """Refuse a ground sum that the solver could not add up, even if its terms cancel."""
        if any(sum(map(abs, rule.weights)) > LARGEST for rule in rules.rules):
            raise too_large("the size of a sum's terms", self._summing)

    def overflow(self, site: int) -> InputError:
        """Return the error for a marker of `OVERFLOW`."""
        return too_large("this sum", self._files.place(self._sites[site][0]))


def _bound(statement: ast.AST) -> set[str]:
    """Return the variables that have values before any arithmetic is undone."""
    heads = {own.location for own in trees.derived(statement)}
    nodes = list(trees.walk(statement))
    literals = [
        own
        for own in nodes
        if own.ast_type == ASTType.Literal
        and own.sign == ast.Sign.NoSign
        and not any(atom.location in heads for atom in trees.atoms(own))
    ]
    bound = {
        name
        for own in literals
        if own.atom.ast_type == ASTType.SymbolicAtom
        for name in _plain(own)
    }
    equations = []
    for own in literals:
        if own.atom.ast_type == ASTType.Comparison:
            equal = [g for g in own.atom.guards if g.comparison == ast.ComparisonOperator.Equal]
            equations += [
                pair for g in equal for pair in ((own.atom.term, g.term), (g.term, own.atom.term))
            ]
        for guard in (getattr(own.atom, side, None) for side in ("left_guard", "right_guard")):
            if guard and guard.comparison == ast.ComparisonOperator.Equal:
                bound |= _plain(guard.term)
    for _ in equations:
        bound.update(*(_plain(one) for one, other in equations if trees.variables(other) <= bound))
    return bound


def _plain(node: ast.AST) -> set[str]:
    """Return the variables that occur outside all arithmetic."""
    if node.ast_type == ASTType.Variable:
        return {node.name} - {"_"}
    if node.ast_type == ASTType.Literal:
        return _plain(node.atom.symbol)
    return set().union(*map(_plain, node.arguments if node.ast_type == ASTType.Function else ()))
