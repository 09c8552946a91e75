"""A scenario: the statements and logs of an input, checked, and put on one time scale.

>>> from grammar import parse
>>> Scenario(list(parse("[0] a; [20] ~a"))).chains["a"]
Chain(p=0.5, q=0.5, eps=5e-05, eps_not=5e-05, source='assumed')
"""

import difflib
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from grammar import InputError, Place, show_name
from grammar.syntax import (
    Definition,
    Formula,
    Hypothesis,
    Observation,
    Rate,
    Shape,
    Statement,
    Timed,
    Transient,
)
from grammar.words import locate
from reasoner.clock import Clock, Stamps
from reasoner.core.run import checkpoint
from reasoner.results.histories import Rates
from reasoner.series import Log, Series
from reasoner.temporal.chains import Chain
from reasoner.temporal.definitions import Definitions
from reasoner.temporal.rates import RateTable


class Assertion(NamedTuple):
    """A timed formula whose times are steps."""

    shape: Shape
    atoms: Sequence[tuple[int, int, Formula]]
    reliability: float
    place: Place

    def names(self) -> list[str]:
        """Return the names that it mentions."""
        return [name for _, _, formula in self.atoms for name in formula.names]


class Scenario:
    """Observations, and a chain for each variable.

    `queries` may have rates of their own but have no say in the time scale. The claims of
    hypotheses have a say only if `claims` is true.
    """

    def __init__(
        self,
        statements: Sequence[Statement],
        logs: Sequence[Log] = (),
        queries: Sequence[Observation] = (),
        claims: bool = False,
    ) -> None:
        checkpoint("checking the input")
        by_type: dict[type, list[Any]] = defaultdict(list)
        for statement in statements:
            by_type[type(statement)].append(statement)
        observed: list[Observation] = by_type[Observation]
        claimed = [Observation(h.claims, 1, h.place) for h in by_type[Hypothesis] if h.claims]
        self.notices = [notice for log in logs for notice in log.notices]
        self.clock = Clock.of(_stamps(observed + claimed * claims) + [log.stamps for log in logs])
        self._notice_midnight(observed)
        self.definitions = Definitions(by_type[Definition])
        self.rates = RateTable(by_type[Rate], self.clock)

        # In a fixed order, so that the order of statements cannot sway a bounded search.
        self.observations = sorted(
            (self.assertion(o.formula, o.place, o.reliability) for o in observed),
            key=lambda observation: observation.place.text,
        )
        self.series = sorted(
            (self._in_steps(series) for log in logs for series in log.series(self.clock.step)),
            key=lambda series: series.name,
        )
        self.queries = [self.assertion(query.formula, query.place) for query in queries]

        used = {series.name for series in self.series}
        for formula in (o.formula for o in observed + claimed * claims):
            for atom in formula.atoms:
                used.update(atom.formula.names)
        asked = {name for query in self.queries for name in query.names()}
        transients = self._transients(by_type[Transient])
        known = used | transients | self.definitions.reach(self.definitions)
        known.update(
            name for c in claimed for atom in c.formula.atoms for name in atom.formula.names
        )
        self._check_rates(known | asked, transients)
        self._check_queries(known | {name for _, name in self.rates.statements if name})

        rows = defaultdict(list)
        for series in self.series:
            rows[series.name].append(series)
        checkpoint()
        self.chains: dict[str, Chain] = {
            name: self.rates.transient(name)
            if name in transients
            else self.rates.chain(name, rows.get(name, ()))
            for name in sorted(self.definitions.reach(used | asked).difference(self.definitions))
        }

    def assertion(self, formula: Timed, place: Place, reliability: float = 1) -> Assertion:
        """Put a formula on the time scale."""
        atoms: Sequence[Any] = formula.atoms
        if self.clock.kind != "integer" or not _on_integers(formula):
            steps = self.clock.steps
            atoms = [(steps(start, place), steps(end, place), inner) for start, end, inner in atoms]
        return Assertion(formula.shape, atoms, reliability, place)

    def reliability(self, series: Series) -> float:
        """Return the reliability of a name's rows."""
        return self.rates.value("reliability", series.name) or 1.0

    def require_rates(self) -> None:
        """Refuse to weigh noise against change by assumed rates, which would call it all noise."""
        doubtful = [(o.names(), o.place) for o in self.observations if o.reliability < 1] + [
            ([series.name], rate.place)
            for series in self.series
            if (rate := self.rates.given("reliability", series.name)) and rate.value < 1
        ]
        unrated = {
            name
            for name in self.definitions.reach(name for names, _ in doubtful for name in names)
            if name in self.chains
            and self.chains[name].source == "assumed"
            and not (self.rates.given("eps", name) or self.rates.given("eps_not", name))
        }
        for names, place in doubtful if unrated else ():
            if name := min(unrated & self.definitions.reach(names), default=None):
                unit = f"/{self.clock.unit()}" if self.clock.unit() else ""
                raise InputError(
                    f"`{show_name(name)}` is under an unreliable observation, so it needs a rate",
                    locate(place, name),
                    f"give one, as in `eps({show_name(name)}) = 0.001{unit}`, "
                    "or learn the rates with `reasoner fit`",
                )

    def reported_rates(self) -> tuple[Rates, ...]:
        """Return the chains as results show them."""
        return tuple(Rates(n, c.p, c.eps, c.eps_not, c.source) for n, c in self.chains.items())

    def _in_steps(self, series: Series) -> Series:
        origin, step = self.clock.origin, self.clock.step
        if (origin, step) == (0, 1):
            return series
        starts = [(raw - origin) // step for raw in series.starts]
        same = series.ends is series.starts
        ends = starts if same else [(raw - origin) // step for raw in series.ends]
        return series._replace(starts=starts, ends=ends)

    def _notice_midnight(self, observed: Iterable[Observation]) -> None:
        latest: dict[str, int] = {}
        for formula, _, place in observed if self.clock.kind == "time of day" else ():
            if formula.atoms:
                time = max(self.clock.steps(atom.start, place) for atom in formula.atoms)
                if time < latest.get(place.file, time):
                    self.notices.append(
                        f"{place}: times of day run backwards here, and are all taken to be on "
                        "one day; if they cross midnight, write the dates"
                    )
                    return
                latest[place.file] = time

    def _transients(self, statements: Iterable[Transient]) -> set[str]:
        for names, place in statements:
            for name in filter(self.definitions.__contains__, names):
                message = f"`{show_name(name)}` is defined, so it cannot be transient"
                raise InputError(message, locate(place, name), "list the variables that it uses")
        return {name for names, _ in statements for name in names}

    def _check_rates(self, known: Collection[str], transients: Collection[str]) -> None:
        for parameter, name, _, _, place in self.rates.statements.values():
            if name is None:
                continue
            if name not in known:
                problem = "no observation or query uses `{}`"
                hint = suggest(name, known, "remove this statement")
            elif name in self.definitions and parameter != "reliability":
                problem = "`{}` is defined, so it has no prior or rate of its own"
                hint = "give them to the variables that it uses"
            elif name in transients and parameter in ("eps", "eps_not"):
                problem = "`{}` is transient, so it has no rates"
                hint = f"give `p({show_name(name)})` instead"
            else:
                continue
            raise InputError(problem.format(show_name(name)), locate(place, name), hint)

    def _check_queries(self, known: Collection[str]) -> None:
        for query in self.queries:
            require_known(query.names(), known, query.place)


def require_known(names: Iterable[str], known: Collection[str], place: Place) -> None:
    """Refuse a question about a name that the input does not have."""
    for name in names:
        if name not in known:
            raise InputError(
                f"the input never mentions `{show_name(name)}`",
                locate(place, name),
                suggest(name, known, "ask about a name that it has"),
            )


def suggest(name: str, known: Collection[str], otherwise: str) -> str:
    """Return a hint that names the closest known name, if one is close."""
    folded = {other.casefold(): other for other in sorted(known)[:50_000]}
    close = difflib.get_close_matches(name.casefold()[:200], folded, 1)
    return f"did you mean `{show_name(folded[close[0]])}`?" if close else otherwise


def _on_integers(formula: Timed) -> bool:
    return all(isinstance(start, int) and isinstance(end, int) for start, end, _ in formula.atoms)


def _stamps(observations: Iterable[Observation]) -> list[Stamps]:
    places = {}
    for formula, _, place in observations:
        for start, end, _ in formula.atoms:
            if start not in places:
                places[start] = place
            if end not in places:
                places[end] = place
    return [Stamps.of(time, place) for time, place in places.items()]
