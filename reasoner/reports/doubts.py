"""What is in doubt on a large level, for the text report and the page alike.

Among hundreds of hypotheses no single interpretation is likely, however clear most of them are. So
each contested group is told on its own: by its likeliest sets if a few hold most of its
probability, and otherwise by the least sure members of its best set, each with its rivals.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from grammar.errors import printable
from reasoner.reports import words
from reasoner.reports.text.layout import Room
from reasoner.results.interpretations import (
    Contest,
    Hypothesis,
    Interpretation,
    Interpretations,
    Level,
)

MANY = 12
"""Names that still fit on a line or two."""

TABLED = 40
"""Hypotheses that a table lists."""
SURE = 0.95
"""The probability below which something counts as in doubt."""

_NEGLIGIBLE = 0.02  # A rival with less, or a set with less relative to the best, is not named.
_GROUPS, _SETS, _MEMBERS, _RIVALS = 5, 5, 6, 3  # So many fill a screen.


class Row(NamedTuple):
    """A figure, the hypotheses that it is about, and what else there is to say."""

    figure: str
    probability: float | None
    names: str
    aside: str = ""


class Doubt(NamedTuple):
    """One contested group."""

    title: str
    rows: Sequence[Row]
    note: str
    """Says what the rows leave out."""


def lead_with_doubts(result: Interpretations) -> bool:
    """Tell whether the ranking of whole interpretations would say too little on its own."""
    if not result.interpretations:
        return False
    best = result.interpretations[0]
    if len(best.hypotheses) > MANY or len(result.hypotheses) > TABLED or not result.exact:
        return True
    # One group's ranking is the whole's, so there only a very flat one needs another view.
    least = 0.5 if len(result.parts) > 1 else 0.05
    return best.probability is not None and best.probability < least


def doubts(result: Interpretations, room: Room) -> tuple[list[Doubt], str]:
    """Return the groups most in doubt, and a sentence on the others."""
    named = {hypothesis.name: hypothesis for hypothesis in result.hypotheses}
    unsure = [part for part in result.parts if part.confidence < SURE or not part.exact]
    shown = unsure[: room.most(_GROUPS)]
    found = [
        _by_members(part, named, result.levels[-1], room)
        if named[part.hypotheses[0]].marginal is not None and not _few_sets_suffice(part)
        else _by_sets(part, room)
        for part in shown
    ]
    hidden = len(unsure) - len(shown)
    sure = sum((part.interpretations[0].probability or 0) >= SURE for part in result.parts)
    said = []
    if hidden:
        more = words.counted(hidden, "more group in doubt is", "more groups in doubt are")
        said.append(f"{more} left out; --full prints everything.")
    if sure:
        groups = words.counted(sure, f"{'other ' * bool(unsure)}contested group")
        said.append(f"In {groups}, the best set is at least {SURE:.0%} sure.")
    return found, " ".join(said)


def marginal(hypothesis: Hypothesis) -> str:
    """Write a marginal, and an approximate one with no more digits than it deserves."""
    return words.chance(hypothesis.marginal, hypothesis.exact)


def against(found: Interpretation, best: Interpretation) -> str:
    """Write how likely a set is beside the best one, as in `0.25x`."""
    same = found.log_score == best.log_score
    return words.times(0.0 if same else (found.log_score - best.log_score) / math.log(10))


def names(listed: Sequence[str], room: Room, most: int = MANY) -> str:
    """Join some of a user's names, safely for a terminal."""
    return printable(words.listed(listed, room.most(most)))


def _few_sets_suffice(part: Contest) -> bool:
    return sum(own.probability or 0 for own in part.interpretations[:_SETS]) >= 0.5 and (
        len(part.interpretations) > 1
    )


def _title(part: Contest) -> str:
    return f"In a group of {words.counted(len(part.hypotheses), 'hypothesis', 'hypotheses')}"


def _by_sets(part: Contest, room: Room) -> Doubt:
    best = part.interpretations[0]
    least = best.log_score + math.log(_NEGLIGIBLE)
    shown = [own for own in part.interpretations if room.full or own.log_score >= least]
    shown = shown[: room.most(_SETS)]
    common = set(best.hypotheses).intersection(*(own.hypotheses for own in shown))
    common = common if len(shown) > 1 else set()
    rows = [
        Row(
            against(own, best) if own.probability is None else words.percent(own.log10_probability),
            own.probability,
            names([name for name in own.hypotheses if name not in common], room)
            or ("nothing more" if common else "none of them"),
        )
        for own in shown
    ]
    rest = 1 - sum(own.probability or 0 for own in shown)
    note = ""
    if best.probability is None:
        note = "Other sets are left out." * (part.count != len(shown))
    elif part.count and part.count > len(shown):
        others = words.counted(part.count - len(shown), "other set")
        note = f"{words.chance(rest) if rest > 1e-6 else 'Next to nothing'} is left for {others}."
    beside = names([name for name in best.hypotheses if name in common], room, 4)
    return Doubt(f"{_title(part)}{f', beside {beside}' * bool(common)}:", rows, note)


def _by_members(part: Contest, named: Mapping[str, Hypothesis], level: Level, room: Room) -> Doubt:
    def share(name: str) -> float:
        return named[name].marginal or 0.0

    best = set(part.interpretations[0].hypotheses)
    unsure = sorted(
        (name for name in part.hypotheses if name in best and share(name) < SURE), key=share
    )
    rows = []
    for name in unsure[: room.most(_MEMBERS)]:
        rivals = sorted(
            (r for r in level.rivals(name) if share(r) >= _NEGLIGIBLE), key=share, reverse=True
        )
        told = names([f"{rival} {marginal(named[rival])}" for rival in rivals], room, _RIVALS)
        aside = f"against {told}" if told else "with no one strong rival"
        rows.append(Row(marginal(named[name]), share(name), printable(name), aside))
    # What the best set leaves out with no rival to show for it would otherwise never be named.
    lone = [
        f"{name} {marginal(named[name])}"
        for name in sorted(part.hypotheses, key=share, reverse=True)
        if name not in best and share(name) > 1 - SURE and best.isdisjoint(level.rivals(name))
    ]
    title = f"{_title(part)}, the best set has {len(best):,}, "
    title += f"and {len(unsure):,} under {SURE:.0%} sure"
    notes = [f"{len(unsure) - len(rows):,} more are left out; --full prints everything."]
    notes *= len(unsure) > len(rows)
    notes += [f"Unopposed, but not in the best set: {names(lone, room, 6)}."] * bool(lone)
    return Doubt(title + (":" if rows else "."), rows, " ".join(notes))
