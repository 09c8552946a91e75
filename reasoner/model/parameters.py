"""Give every variable its chain: from statements, else from a log's rows, else by assumption."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from grammar import InputError, show_name, show_value
from grammar.printer import show_formula
from grammar.syntax import Formula, Rate
from reasoner.arrays import Floats
from reasoner.model.chains import ASSUMED, Chain, boolean, many_valued, share_out
from reasoner.model.rates import Key, Statements, first
from reasoner.results.histories import Arrow, Rates, Source, Value
from reasoner.series import Series

Pair = tuple[int, int]
"""An arrow, from a value to a value."""
CONDITIONAL = -1
"""Where rates go by arrow, this and its index stand for a variable's conditional rate."""


class Stated(NamedTuple):
    """The statement that settles an arrow, and the rate, unless that is a `?`."""

    statement: Rate
    rate: float | None
    implied: bool = False
    """It is 0 only because other arrows are listed."""


class Conditional(NamedTuple):
    """An arrow's rate while a condition holds, unless that is a `?`."""

    arrow: Pair
    rate: float | None
    condition: Formula
    statement: Rate
    tier: int

    def rivals(self, other: "Conditional") -> bool:
        """Tell whether the two disagree wherever both apply."""
        if (self.arrow, self.tier) != (other.arrow, other.tier):
            return False
        unknown = self.rate is None or other.rate is None
        return unknown or not math.isclose(self.rate or 0, other.rate or 0, rel_tol=1e-12)


def conditionals(
    values: tuple[Value, ...], statements: Iterable[tuple[int, Key, Rate]]
) -> tuple[Conditional, ...]:
    """Give each arrow its conditional rates. A number overrides a `?` under the same condition."""
    found, size = [], len(values)
    for tier, (_, source, target), statement in statements:
        assert statement.condition
        source = 1 if source is None and values[0] is False else source
        share = 1 if target is not None else max(1, size - 1)
        rate = statement.number and statement.number / share
        found += [
            Conditional((x, y), rate, statement.condition, statement, tier)
            for x, y in pairs(size)
            if source in (None, x) and target in (None, y)
        ]
    given = {(own.arrow, own.condition) for own in found if own.rate is not None}
    return tuple(own for own in found if own.rate is not None or own[:3:2] not in given)


class Given(NamedTuple):
    """What the statements say of one variable's chain."""

    values: tuple[Value, ...]
    transient: bool
    priors: dict[int, Rate]
    arrows: dict[Pair, Stated]
    conditional: tuple[Conditional, ...] = ()

    @classmethod
    def of(cls, values: tuple[Value, ...], transient: bool, tiers: list[Statements]) -> "Given":
        """Gather the statements that apply."""
        if values[0] is False:
            p = first(tiers, Key("p"))
            found = {(1, 0): first(tiers, Key("eps")), (0, 1): first(tiers, Key("eps", 0))}
            arrows = {arrow: Stated(rate, rate.number) for arrow, rate in found.items() if rate}
            return cls(values, transient, {1: p} if p else {}, {} if transient else arrows)
        priors = {x: rate for x in range(len(values)) if (rate := first(tiers, Key("p", x)))}
        settled = {arrow: _arrow(arrow, len(values), tiers) for arrow in pairs(len(values))}
        arrows = {arrow: own for arrow, own in settled.items() if own and not transient}
        return cls(values, transient, priors, arrows)

    def statements(self) -> list[Rate]:
        """Return all that have a say."""
        rates = [*self.priors.values(), *(own.statement for own in self.arrows.values())]
        return list(dict.fromkeys(rates + [own.statement for own in self.conditional]))

    def chain(self, span: int, estimates: Mapping[Pair, float]) -> Chain:
        """Return the chain, with estimates or else assumptions for what is not given."""
        if self.transient:
            return self.drawn({})
        size = len(self.values)
        prior = [rate.number if (rate := self.priors.get(x)) else None for x in range(size)]
        rates = dict(estimates) | {
            arrow: rate for arrow, (_, rate, _) in self.arrows.items() if rate is not None
        }
        assumed = ASSUMED / span / max(1, size - 1)
        if self.values[0] is False:
            chain = boolean(prior[1], rates.get((1, 0)), rates.get((0, 1)), span)
        else:
            rows = [
                [rates.get((x, y), assumed) * (x != y) for y in range(size)] for x in range(size)
            ]
            chain = many_valued(prior, rows)
        conditional = (
            (*own.arrow, rates.get((CONDITIONAL, i), assumed) if own.rate is None else own.rate)
            for i, own in enumerate(self.conditional)
        )
        return chain._replace(conditional=tuple(conditional))

    def drawn(self, fitted: Mapping[int, float]) -> Chain:
        """Return a transient's chain, with these probabilities in place of any that are given."""
        given = {x: rate.number for x, rate in self.priors.items()} | dict(fitted)
        return Chain.drawn(share_out([given.get(x) for x in range(len(self.values))]))

    def open_arrows(self) -> list[Pair]:
        """Return the arrows that a log's rows may supply. A Boolean's go together."""
        if self.transient or (self.values[0] is False and self.arrows):
            return []
        return [arrow for arrow in pairs(len(self.values)) if arrow not in self.arrows]

    def check(self, name: str, chain: Chain, continuous: bool) -> None:
        """Refuse probabilities that add up to too much."""
        shown = show_name(name)
        total = math.fsum(rate.number or 0 for rate in self.priors.values())
        if total > 1 + 1e-9 or (len(self.priors) == len(self.values) and total < 1 - 1e-5):
            raise InputError(
                f"the probabilities of the values of `{shown}` add up to {total:g}",
                max(rate.place for rate in self.priors.values()),
                "they must add up to 1; the values with none share what is left",
            )
        for x, row in enumerate(() if continuous else chain.rates):
            if sum(row) <= 1 + 1e-12:
                continue
            place = max(rate.place for rate, *_ in self.arrows.values())
            if self.values[0] is not False:
                raise InputError(
                    f"the rates out of `{shown} = {show_value(str(self.values[x]))}` add up to "
                    f"{sum(row):g}",
                    max(rate.place for arrow, (rate, *_) in self.arrows.items() if arrow[0] == x),
                    "on integer time they are probabilities for one step, and at most 1 together",
                )
            missing = f"eps({'~' * (not x)}{shown})"
            raise InputError(
                f"no stationary chain has this rate and p({shown}) = {chain.prior[1]:g}: "
                f"{missing} would be {sum(row):.3g}",
                place,
                f"give `{missing}` too",
            )

    def report(self, name: str, chain: Chain, sources: Mapping[Pair, Source]) -> Rates:
        """Return the chain as results show it. `sources` has the arrows that were learnt."""
        values, arrows = self.values, []
        balanced = (
            values[0] is False
            and all(chain.prior)
            and any(rate for _, rate, _ in self.arrows.values())
        )
        for x, y in () if self.transient else pairs(len(values)):
            source: Source = "completed" if balanced else "assumed"
            if (x, y) in self.arrows:
                source = "completed" if self.arrows[x, y].implied else "given"
            arrows.append(
                Arrow(values[x], values[y], chain.rates[x][y], sources.get((x, y), source))
            )
        for i, (own, (x, y, rate)) in enumerate(zip(self.conditional, chain.conditional)):
            source = sources.get((CONDITIONAL, i), "assumed" if own.rate is None else "given")
            arrows.append(Arrow(values[x], values[y], rate, source, show_formula(own.condition)))
        return Rates.of(name, dict(zip(values, chain.prior)), arrows, self.transient)


def pairs(size: int) -> list[Pair]:
    """Return all arrows between so many values. A Boolean's start with true to false."""
    if size == 2:
        return [(1, 0), (0, 1)]
    return [(x, y) for x in range(size) for y in range(size) if x != y]


def _arrow(arrow: Pair, size: int, tiers: list[Statements]) -> Stated | None:
    for tier in tiers:
        if rate := tier.get(Key("eps", *arrow)):
            return Stated(rate, rate.number)
        if rate := first([tier], Key("eps", arrow[0]), Key("eps")):
            return Stated(rate, rate.number and rate.number / (size - 1))
        # Whoever lists arrows one by one means that there are no others.
        if rate := next((rate for key, rate in tier.items() if key.target is not None), None):
            return Stated(rate, 0.0, implied=True)
    return None


class Tally(NamedTuple):
    """How often each arrow was taken, and the steps spent in each value."""

    taken: Floats
    spent: Floats

    @classmethod
    def of(cls, rows: Sequence[Series], size: int) -> "Tally":
        """Count a variable's rows, whose times are steps and whose values are its own."""
        starts, ends, values = (np.concatenate(column) for column in zip(*(s[2:5] for s in rows)))
        order = np.lexsort((values, ends, starts)) if len(rows) > 1 else slice(None)
        starts, values = starts[order], values[order].astype(np.int64)
        spent = np.bincount(values, np.diff(starts, append=ends[order][-1]), size)
        taken = np.bincount(values[:-1] * size + values[1:], minlength=size * size)
        return cls(taken.reshape(size, size) * (1 - np.eye(size)), spent.astype(np.float64))

    def rates(self, span: int, continuous: bool) -> Floats:
        """Estimate each arrow. One that was never taken gets half a change over the whole span."""
        size = len(self.spent)
        rates = self.taken / np.maximum(self.spent, 1)[:, None]
        rates = np.maximum(rates, 1 / (2 * span * max(1, size - 1))) * (1 - np.eye(size))
        if not continuous:
            rates /= np.maximum(1, 2 * rates.sum(axis=1, keepdims=True))
        return rates
