"""All the numbers that weigh a scenario's histories, and where each of them comes from."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from reasoner.clock import Clock
from reasoner.model.chains import Chain
from reasoner.model.noise import Sensor
from reasoner.model.parameters import Given, Pair, conditionals
from reasoner.model.rates import RateTable
from reasoner.model.rows import LogRows
from reasoner.model.symbols import Symbols
from reasoner.results.histories import Rates, Source


class Parameters(NamedTuple):
    """A chain for each variable that is in use, and the sensors."""

    chains: Mapping[int, Chain]
    sensors: Sequence[Sensor]


class Dynamics:
    """What is given and what has been learnt about each variable's chain."""

    def __init__(
        self,
        variables: Sequence[int],
        transients: Collection[str],
        symbols: Symbols,
        rates: RateTable,
        rows: LogRows,
        clock: Clock,
        fixed: Mapping[int, Chain],
    ) -> None:
        """The `fixed` chains are of hidden variables that no statement describes."""
        self._symbols, self._clock, self._fixed = symbols, clock, fixed
        self.sensors = rows.sensors
        self.hidden = {symbols.index[name] for name in rows.hidden.values()} | set(fixed)
        """The variables that stand for glitches, and for what actions do."""
        self.given: dict[int, Given] = {}
        self.learnt: dict[int, dict[Pair, float]] = {}
        self.sources: dict[int, dict[Pair, Source]] = {}
        """How each of those rates was learnt."""
        alike: dict[object, Given] = {}  # Most variables have nothing but `*` to go by.
        for variable in variables:
            name = symbols.names[variable]
            kind = symbols.values[variable], name in transients
            key = name if rates.has_own(name) else kind
            if key not in alike:
                conditional = () if kind[1] else conditionals(kind[0], rates.conditional(variable))
                alike[key] = Given.of(*kind, rates.tiers(variable))._replace(
                    conditional=conditional
                )
            self.given[variable] = given = alike[key]
            tally = rows.tally(name) if given.open_arrows() else None
            # Having been seen healthy must not make a variable the likelier culprit.
            if tally and (tally.taken.any() or rows.are_noisy(name)):
                estimates = tally.rates(rows.span(name), clock.continuous)
                self.learn(
                    variable, {a: estimates.item(a) for a in given.open_arrows()}, "estimated"
                )

    def learn(self, variable: int, rates: Mapping[Pair, float], source: Source) -> None:
        """Take these rates for arrows that no statement gives a number."""
        self.learnt.setdefault(variable, {}).update(rates)
        self.sources.setdefault(variable, {}).update(dict.fromkeys(rates, source))

    def is_unrated(self, variable: int) -> bool:
        """Tell whether all of a variable's rates are assumed."""
        given = self.given[variable]
        moves = len(given.values) > 1 and not given.transient
        return moves and not (given.arrows or given.conditional or variable in self.learnt)

    def parameters(self, span: int) -> Parameters:
        """Return the numbers, with rates assumed for this span where nothing else gives them."""
        chains = dict(self._fixed)
        alike: dict[int, Chain] = {}
        for variable, given in self.given.items():
            if variable in self.learnt or id(given) not in alike:
                chain = given.chain(span, self.learnt.get(variable, {}))
                chain = chain._replace(hidden=True) if variable in self.hidden else chain
                given.check(self._symbols.names[variable], chain, self._clock.continuous)
                chains[variable] = (
                    chain if variable in self.learnt else alike.setdefault(id(given), chain)
                )
            else:
                chains[variable] = alike[id(given)]
        return Parameters(chains, self.sensors)

    def report(self, parameters: Parameters) -> tuple[Rates, ...]:
        """Return the chains as results show them."""
        names, reports = self._symbols.names, []
        alike: dict[int, Rates] = {}
        for variable, chain in parameters.chains.items():
            if chain.hidden:
                continue
            if id(chain) not in alike:
                sources = self.sources.get(variable, {})
                alike[id(chain)] = self.given[variable].report("", chain, sources)
            reports.append(Rates(names[variable], *alike[id(chain)][1:]))
        return tuple(reports)
