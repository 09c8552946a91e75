"""The hierarchy as declared: its names, their levels and their conflicts, checked.

>>> from grammar import parse
>>> Declarations(parse("hypothesis H from a, b; evidence a, b = 0.5")).levels
[['a', 'b'], ['H']]
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from graphlib import CycleError, TopologicalSorter

from grammar import InputError, show_name
from grammar.syntax import Conflict, Evidence, Hypothesis, Statement
from grammar.words import locate
from reasoner.model.definitions import show_cycle
from reasoner.model.symbols import suggest


class Declarations:
    """Evidence is kept as a hypothesis of level 0, whose weight is its probability."""

    def __init__(self, statements: Iterable[Statement]) -> None:
        self.named: dict[str, Hypothesis] = {}
        self.conflicts: list[Conflict] = []
        self._level: dict[str, int] = {}
        for statement in statements:
            if isinstance(statement, Hypothesis):
                self._declare(statement)
            elif isinstance(statement, Conflict):
                self.conflicts.append(statement)
            elif isinstance(statement, Evidence):
                names, p, place = statement
                log_p = None if p is None else math.log(p) if p else -math.inf
                for name in names:
                    self._declare(Hypothesis(name, (), None, log_p, None, place))
                    self._level[name] = 0
        if not self.named:
            raise InputError(
                "the input has no hypothesis or evidence",
                None,
                "declare some, as in `evidence e = 0.7; hypothesis H from e`, "
                "or use `reasoner explain` for observations",
            )
        self._check_names()
        self._find_levels()
        by_level = defaultdict(list)
        for name in sorted(self.named):
            by_level[self._level[name]].append(name)
        self.levels: list[list[str]] = [by_level[n] for n in range(max(by_level) + 1)]
        """The names on each level, sorted."""
        for conflict in self.conflicts:
            self._require_one_level(conflict.names, conflict, "a conflict")
        for level in self.levels[1:]:
            self._check_scores([self.named[name] for name in level])

    def are_odds(self, level: int) -> bool:
        """Tell whether a level has a `probability`, so that any of it may be left out."""
        return any(self.named[name].odds for name in self.levels[level])

    def unused(self, top: int) -> Iterator[str]:
        """Yield a notice for each kind of number that plays no part in ranking a level."""
        levels = [[self.named[name] for name in names] for names in self.levels[: top + 1]]
        weighted = (n for n in range(top, 0, -1) if levels[n][0].log_weight is not None)
        last = next(weighted, 0)
        for level, hypotheses in enumerate(levels[: last + 1]):
            scores = (
                f"level {level}'s weights play" if level else "the evidence's probabilities play"
            )
            for what, given in (
                (scores, [h for h in hypotheses if h.log_weight is not None and level < last]),
                ("`needs` plays", [h for h in hypotheses if h.needs]),
            ):
                if given:
                    yield (
                        f"{given[0].place}: {what} no part in the ranking, "
                        f"since level {last} has weights of its own"
                    )

    def _declare(self, hypothesis: Hypothesis) -> None:
        earlier = self.named.setdefault(hypothesis.name, hypothesis)
        if earlier is not hypothesis:
            raise _error(
                hypothesis, f"is already declared at {earlier.place}", "rename one of them"
            )

    def _check_names(self) -> None:
        uses = [(h.supports, h.place) for h in self.named.values()]
        uses += self.conflicts
        if self.named.keys() >= set().union(*[names for names, _ in uses]):
            return
        for names, place in uses:
            for name in names:
                if name not in self.named:
                    hint = suggest(
                        name, self.named, f"declare it, as in `evidence {show_name(name)} = 0.5`"
                    )
                    raise InputError(
                        f"`{show_name(name)}` is not declared", locate(place, name), hint
                    )

    def _find_levels(self) -> None:
        order, graph, evidence = [], {}, set(self._level)
        for name, hypothesis in self.named.items():
            # Most rest on evidence alone, and sorting those would take longer than all the rest.
            if not evidence.issuperset(hypothesis.supports):
                graph[name] = hypothesis.supports
            elif name not in evidence:
                order.append(name)
        try:
            order += [name for name in TopologicalSorter(graph).static_order() if name in graph]
        except CycleError as error:
            cycle = error.args[1][::-1]
            raise _error(
                self.named[cycle[0]],
                f"rests on itself, in a cycle: {show_cycle(cycle)}",
                "supports stand one level below what they support",
            ) from None
        for hypothesis in map(self.named.__getitem__, order):
            name, supports, needs, log_weight = hypothesis[:4]
            if not supports and log_weight is None:
                raise _error(hypothesis, "has no support and no weight", "add `from` or `weight`")
            if needs is not None and needs < len(supports):
                problem = f"`needs` {needs}, which is fewer than its {len(supports)} supports"
                raise _error(hypothesis, problem, "`needs` counts all components, seen or not")
            self._level[name] = 1
            if name in graph:
                what = "a hypothesis's supports"
                self._level[name] += self._require_one_level(supports, hypothesis, what)

    def _require_one_level(
        self, names: tuple[str, ...], statement: Hypothesis | Conflict, what: str
    ) -> int:
        level = self._level[names[0]] if names else 0
        for name in names:
            if self._level[name] != level:
                raise InputError(
                    f"`{show_name(name)}` is on level {self._level[name]}, "
                    f"but `{show_name(names[0])}` is on level {level}",
                    locate(statement.place, name),
                    f"{what} must keep to one level; a hypothesis with one support lifts it by one",
                )
        return level

    def _check_scores(self, hypotheses: list[Hypothesis]) -> None:
        weighted = [h for h in hypotheses if h.log_weight is not None]
        supported: dict[frozenset[str], Hypothesis] = {}
        for hypothesis in hypotheses:
            if hypothesis.log_weight is not None:
                continue
            if weighted:
                problem = f"has no weight, but `{show_name(weighted[0].name)}` on its level has one"
                raise _error(
                    hypothesis, problem, "give all hypotheses of a level a weight, or none"
                )
            twin = supported.setdefault(frozenset(hypothesis.supports), hypothesis)
            if twin is not hypothesis:
                problem = f"has the same support as `{show_name(twin.name)}` at {twin.place}"
                raise _error(hypothesis, problem, "tell them apart with a `weight` each")
        for hypothesis in () if weighted else hypotheses:
            for support in map(self.named.__getitem__, hypothesis.supports):
                if self._level[support.name] == 0 and support.log_weight is None:
                    raise _error(
                        support,
                        f"has no probability, but `{show_name(hypothesis.name)}` is scored from it",
                        f"write `evidence {show_name(support.name)} = 0.5`, or use weights",
                    )


def _error(hypothesis: Hypothesis, problem: str, hint: str) -> InputError:
    name = hypothesis.name
    return InputError(f"`{show_name(name)}` {problem}", locate(hypothesis.place, name), hint)
