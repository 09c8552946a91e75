"""Pass atoms into clingo's grounder, and record the ground program that comes out."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import count
from typing import NamedTuple

import clingo

from reasoner.engine.rules import Cost, Edge, Rule, Rules
from reasoner.engine.solver.program import asp_text


class Other(NamedTuple):
    """A term that is no string, number or truth value."""

    text: str


Term = str | int | bool | Other


def term_of(symbol: clingo.Symbol) -> Term:
    """Return a symbol as Python has it."""
    if symbol.type == clingo.SymbolType.String:
        return symbol.string
    if symbol.type == clingo.SymbolType.Number:
        return symbol.number
    return {"true": True, "false": False}.get(str(symbol), Other(str(symbol)))


class Supply:
    """Gives the vocabulary's atoms to the grounder."""

    def __init__(self, backend: clingo.Backend) -> None:
        self._backend, self._symbol = backend, lru_cache(None, typed=True)(_symbol)

    def atom(self, *bodies: Sequence[int]) -> int:
        """Return a new atom with no name, which holds where one of these bodies does."""
        atom = self._backend.add_atom()
        for body in bodies:
            self._backend.add_rule([atom], body)
        return atom

    def at_least(self, bound: int, literals: Sequence[int]) -> int:
        """Return a new atom that holds where so many literals do."""
        atom = self._backend.add_atom()
        self._backend.add_weight_rule([atom], bound, [(literal, 1) for literal in literals])
        return atom

    def give(self, name: str, terms: Sequence[str | int | bool], body: Sequence[int] = ()) -> None:
        """Make an atom of the vocabulary hold where a body does."""
        symbol = clingo.Function(name, [self._symbol(term) for term in terms])
        self._backend.add_rule([self._backend.add_atom(symbol)], body)


def _symbol(term: str | int | bool) -> clingo.Symbol:
    if isinstance(term, bool):
        return clingo.Function(str(term).lower())
    return clingo.Number(term) if isinstance(term, int) else clingo.String(asp_text(term))


class Recorder:
    """An observer of clingo's grounder."""

    def __init__(self) -> None:
        self._rules: list[Rule] = []
        self._costs: list[Cost] = []
        self._edges: list[Edge] = []
        self._externals: dict[int, bool] = {}
        self._shown: dict[str, list[tuple[int, ...]]] = defaultdict(list)
        # Atoms of our own are numbered from far above clingo's.
        self._fresh = count(2**32).__next__
        self._vertices: dict[int, int] = defaultdict(self._fresh)

    def rule(self, choice: bool, head: Sequence[int], body: Sequence[int]) -> None:
        """Note a rule."""
        self._rules.append(Rule(tuple(head), tuple(body), choice))

    def weight_rule(
        self, choice: bool, head: Sequence[int], bound: int, body: Sequence[tuple[int, int]]
    ) -> None:
        """Note a rule with an aggregate."""
        literals, weights = tuple(own for own, _ in body), tuple(own for _, own in body)
        self._rules.append(Rule(tuple(head), literals, choice, weights, bound))

    def minimize(self, priority: int, literals: Sequence[tuple[int, int]]) -> None:
        """Note costs."""
        self._costs += (Cost(literal, weight, priority) for literal, weight in literals if weight)

    def acyc_edge(self, one: int, other: int, condition: Sequence[int]) -> None:
        """Note an `#edge`."""
        self._edges.append(Edge((self._vertices[one], self._vertices[other]), tuple(condition)))

    def external(self, atom: int, value: clingo.TruthValue) -> None:
        """Note an `#external` that may be true."""
        if value in (clingo.TruthValue.True_, clingo.TruthValue.Free):
            self._externals[atom] = value == clingo.TruthValue.Free

    def output_atom(self, symbol: clingo.Symbol, atom: int) -> None:
        """Note a shown atom, which is 0 for a fact."""
        self.output_term(symbol, [atom] if atom else [])

    def output_term(self, symbol: clingo.Symbol, condition: Sequence[int]) -> None:
        """Note a shown term."""
        self._shown[str(symbol)].append(tuple(condition))

    def program(self) -> tuple[Rules, list[str]]:
        """Return what was recorded, and the text of each shown atom."""
        rules, shown, texts = self._rules, [], []
        heads = {atom for rule in rules for atom in rule.head}
        rules += (Rule((a,), (), free) for a, free in self._externals.items() if a not in heads)
        for text, conditions in self._shown.items():
            shown.append(self._fresh())
            rules += (Rule((shown[-1],), body) for body in conditions)
            texts.append(text)
        return Rules(tuple(rules), tuple(self._costs), tuple(self._edges), tuple(shown)), texts
