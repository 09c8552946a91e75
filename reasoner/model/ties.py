"""Variables that depend on each other, through `caused` rules and rates with an `if`.

Such variables are *tied*. They make one *system*, which moves as a joint chain and shares its
relevant times. A `Coupling` is what the statements say in each of its states.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from grammar import InputError, Place, show_name
from grammar.syntax import Caused, Formula
from grammar.words import locate
from reasoner.arrays import Bools, Ints, components, groups
from reasoner.errors import LimitError
from reasoner.model.chains import Chain
from reasoner.model.definitions import show_cycle
from reasoner.model.formulas import Formulas, Numbered
from reasoner.model.groups import MAX_JOINT, UNSET, Coupling, Group, rates_out
from reasoner.model.parameters import Conditional, conditionals
from reasoner.model.rates import RateTable


class Rule(NamedTuple):
    """A variable has a value wherever a condition holds."""

    variable: int
    value: int
    condition: Numbered
    statement: Caused


class Ties:
    """The rules and the conditional rates of an input, and the systems that they make."""

    def __init__(
        self,
        statements: Iterable[Caused],
        rates: RateTable,
        persistent: Collection[str],
        formulas: Formulas,
    ) -> None:
        """`persistent` has all the input's names but the transients."""
        self._formulas, self._symbols, self._persistent = formulas, formulas.symbols, persistent
        self.rules: dict[int, list[Rule]] = defaultdict(list)
        """By variable. A variable comes after those that its rules read."""
        self._conditional = conditional = dict(self._conditional_rates(rates))
        self._conditions: dict[int, list[Numbered]] = {}
        self._reads: dict[int, dict[int, Place]] = defaultdict(dict)
        for statement in statements:
            for name, value in statement.effects:
                variable, number = self._symbols.effect(name, value, statement.place)
                self._require_persistent([variable], statement.place, "a `caused` rule")
                condition = self._read(variable, statement.condition, statement.place, "rule")
                self.rules[variable].append(Rule(variable, number, condition, statement))
        self.rules = {v: self.rules[v] for v in self._in_order() if v in self.rules}
        for variable, listed in conditional.items():
            self._conditions[variable] = [
                self._read(variable, own.condition, own.statement.place, "rate") for own in listed
            ]
        self.systems = list(self._systems())
        self._system_of = {variable: system for system in self.systems for variable in system}
        for system in self.systems:
            self._check(system)

    def _conditional_rates(self, rates: RateTable) -> Iterator[tuple[int, Sequence[Conditional]]]:
        symbols = self._symbols
        for variable in range(symbols.variables * any(own.condition for own in rates.statements)):
            own = conditionals(symbols.values[variable], rates.conditional(variable))
            if own and symbols.names[variable] in self._persistent:
                yield variable, own

    def _read(self, variable: int, formula: Formula, place: Place, what: str) -> Numbered:
        condition = self._formulas.number(formula, place)
        read = self._formulas.variables(condition.atoms)
        self._require_persistent(read, place, f"a {what}'s condition")
        self._reads[variable].update(dict.fromkeys(read, place))
        return condition

    def _require_persistent(self, variables: Iterable[int], place: Place, where: str) -> None:
        for name in map(self._symbols.names.__getitem__, variables):
            if name not in self._persistent:
                raise InputError(
                    f"`{show_name(name)}` is transient, so it cannot be in {where}",
                    locate(place, name),
                    "give it rates instead; an action's law may use a transient",
                )

    def _in_order(self) -> list[int]:
        try:
            return list(TopologicalSorter(self._reads).static_order())
        except CycleError as error:
            cycle = error.args[1][::-1]
            names = [self._symbols.names[variable] for variable in cycle]
            first, *others = dict.fromkeys(self._reads[v][read] for v, read in pairwise(cycle))
            through = "".join(f"; `{own.quoted()}` at {own}" for own in others[:4])
            raise InputError(
                f"`{show_name(names[0])}` is caused by itself: {show_cycle(names)}{through}",
                locate(first, names[1]),
                "keep the direction that is the cause, and drop the other",
            ) from None

    def _systems(self) -> Iterable[tuple[int, ...]]:
        edges = [(v, other) for v, read in self._reads.items() for other in (v, *read)]
        if not edges:
            return []
        tied = np.unique(edges)
        labels = components(self._symbols.variables, *np.array(edges).T)
        return [tuple(tied[rows].tolist()) for _, rows in groups(labels[tied])]

    def closure(self, variables: Iterable[int]) -> list[int]:
        """Return these variables, and all that are tied to them."""
        return sorted({own for v in variables for own in self._system_of.get(v, (v,))})

    def is_tied(self, variable: int) -> bool:
        """Tell whether a variable is in a system."""
        return variable in self._system_of

    def settle(self, values: Mapping[int, Ints]) -> tuple[dict[int, Ints], Bools]:
        """Apply the rules to some states of whole systems, and mark those that they leave alone."""
        settled = dict(values)
        for variable in filter(values.__contains__, self.rules):
            ruled = self._ruled(variable, settled)
            settled[variable] = np.where(ruled == UNSET, values[variable], ruled)
        return settled, np.all([settled[v] == values[v] for v in values], axis=0)

    def _ruled(self, variable: int, values: Mapping[int, Ints]) -> Ints:
        ruled = np.full(len(values[variable]), UNSET)
        for rule in self.rules.get(variable, ()):
            ruled[self._formulas.truth(rule.condition, values)] = rule.value
        return ruled

    def coupling(self, variables: Sequence[int]) -> Coupling | None:
        """Return what ties these variables, among which are whole systems, if anything does."""
        if not any(map(self.is_tied, variables)):
            return None
        values = self._formulas.states(variables)
        sizes = [len(self._symbols.values[variable]) for variable in variables]
        settled = np.ravel_multi_index(tuple(self.settle(values)[0].values()), sizes)
        return Coupling(
            tuple(tuple(self._ruled(variable, values).tolist()) for variable in variables),
            tuple(np.asarray(settled).tolist()),
            tuple(
                tuple(
                    self._formulas.truth(condition, values).tobytes()
                    for condition in self._conditions.get(variable, ())
                )
                for variable in variables
            ),
        )

    def places(self, variables: Iterable[int]) -> list[Place]:
        """Return where the rules for these variables stand."""
        return [rule.statement.place for v in variables for rule in self.rules.get(v, ())]

    def check_rates(self, chains: Mapping[int, Chain], continuous: bool) -> None:
        """Refuse conditional rates that make a value's probabilities add up to over 1."""
        for system in self.systems if not continuous else ():
            if system[0] not in chains or self._conditional.keys().isdisjoint(system):
                continue
            sizes = [len(chains[variable].prior) for variable in system]
            group = Group.of(
                sizes, np.ones(math.prod(sizes), np.bool_), False, self.coupling(system)
            )
            for variable, rates in zip(system, rates_out(group, [chains[v] for v in system])):
                if (total := rates.sum(axis=1).max()) > 1 + 1e-12:
                    raise InputError(
                        f"under their conditions, the rates out of a value of "
                        f"`{show_name(self._symbols.names[variable])}` add up to {total:g}",
                        max(own.statement.place for own in self._conditional[variable]),
                        "on integer time they are probabilities for a step, and at most 1 together",
                    )

    def _check(self, system: tuple[int, ...]) -> None:
        symbols, truth = self._symbols, self._formulas.truth
        if (joint := math.prod(len(symbols.values[v]) for v in system)) > MAX_JOINT:
            names = ", ".join(f"`{show_name(symbols.names[v])}`" for v in system[:3])
            more = f" and {len(system) - 3:,} more" * (len(system) > 3)
            raise LimitError(
                f"rules and rates with an `if` tie {names}{more}, which have "
                f"{f'{joint:,}' if joint < 10**12 else 'over 10^12'} joint values, "
                f"and the limit is {MAX_JOINT:,}",
                max(place for v in system for place in self._reads.get(v, {}).values()),
                "tie fewer; what has no state of its own can be a `define`, as in "
                "`define lit = power & bulb`",
            )
        values, _ = self.settle(self._formulas.states(system))
        for variable in system:
            name = show_name(symbols.names[variable])
            for one, other in combinations(self.rules.get(variable, ()), 2):
                together = truth(one.condition, values) & truth(other.condition, values)
                if one.value != other.value and together.any():
                    places = one.statement.place, other.statement.place
                    raise disagreement("rule", f"give `{name}` different values", *places)
            rates = zip(self._conditional.get(variable, ()), self._conditions.get(variable, ()))
            for (first, when), (second, unless) in combinations(rates, 2):
                if first.rivals(second) and (truth(when, values) & truth(unless, values)).any():
                    places = first.statement.place, second.statement.place
                    raise disagreement("rate", f"give `{name}` different rates", *places)


def disagreement(what: str, problem: str, one: Place, other: Place) -> InputError:
    """Return the error for two statements that can apply together and disagree."""
    one, other = sorted([one, other])
    return InputError(
        f"this {what} and `{one.quoted()}` at {one} can apply together, and {problem}",
        other,
        "make their conditions exclude each other, as in `if a` and `if b & ~a`",
    )
