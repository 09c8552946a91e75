"""The tables of one part's explanations, and what the page says of those in the same words."""

import math
from collections.abc import Callable, Sequence
from functools import partial

from grammar import Place
from grammar.errors import printable
from reasoner.clock import Clock
from reasoner.reports import words
from reasoner.reports.items import Atom, Item, difference, items_of, needless
from reasoner.reports.text.layout import Room, left_out, table
from reasoner.reports.words import percent
from reasoner.results.explanations import Explanation, Explanations, Part

LONG = 6
"""Items, past which an alternative is shown by how it differs from the first."""

Row = tuple[str, ...]


def item_row(item: Item, part: Part, clock: Clock, story: bool) -> Row:
    """Return the cells of an item. After a `story` of spells, they leave out the notation."""
    if isinstance(item, Place):
        return (f"{words.where(item)} was wrong", item.quoted())
    if isinstance(item, Atom):
        return (f"{item.role}: {printable(item.text)}",)
    own = "" if item.probability is None else f"({words.chance(item.probability, part.exact)})"
    sentence = words.sentence(item, clock)
    # Only where times are short is there room to say it twice.
    if story or len(clock.text(clock.moment(clock.last))) > 8:
        return sentence, own
    return words.notation(item, clock), sentence, own


def alternatives(
    title: str, part: Part, result: Explanations, room: Room, story: bool
) -> list[str]:
    """Rank a part's explanations. After a `story` of spells, the unlikely ones are left out."""
    brief = story and result.compact and not room.full
    row_of = partial(item_row, part=part, clock=result.clock, story=story)
    listed, minimal = part.explanations, log10_minimal(part)
    top = listed[0].log10_probability
    if brief and top is not None:
        listed = tuple(e for e in listed if (e.log10_probability or 0) >= top - 2)
    shares = has_shares(minimal)
    first = items_of(listed[0])
    rows: list[Row] = [("", "share", "")] if shares else []
    rows += [("paper", "exact", "")] * result.first_order
    for rank, explanation in enumerate(listed):
        figure = explanation.log10_probability
        odds = words.times(part.log10_odds[rank])
        lead = [odds if figure is None else percent(figure, part.exact)]
        if shares and figure is not None:
            lead.append(share(figure, minimal))
        lead += [percent(explanation.log10_exact)] * result.first_order
        body = _body(items_of(explanation), first if rank else [], row_of, room)
        body = body or [(words.nothing(result.causal),)]
        body += [(line,) for line in order_lines(explanation, result.clock)[: room.most(3)]]
        rows += [(*(lead if i == 0 else [""] * len(lead)), *row) for i, row in enumerate(body)]
    if not brief and (rest := needless(minimal)):
        rows.append(
            (words.chance(rest, part.exact), *[""] * shares, "histories with needless changes")
        )

    names = dict.fromkeys(s.variable for explanation in listed for s in explanation.surprises)
    if title != "Alternatives" and names:
        title += f" ({words.listed(list(map(words.name, names)), 4)})"
    if part.representative:
        title += ", each at its likeliest times"
    elif part.count is None:
        title += f", the {'likeliest' if part.proven else 'best found'} of many"
    elif part.count > len(part.explanations) and not brief:
        title += f", the {len(part.explanations):,} likeliest of {part.count:,}"
    lines = [f"{title}:", *table(rows, right=1 + shares + result.first_order)]
    if hidden := len(part.explanations) - len(listed):
        lines.append(left_out(hidden, "unlikely alternative"))
    return [*lines, f"  {remark}"] if (remark := overlap(listed)) else lines


def log10_minimal(part: Part) -> float:
    """Return how likely its candidates are together, which is 1 if its figures are among them."""
    return (part.log10_minimal or 0) if part.normalised == "all" else 0


def has_shares(minimal: float) -> bool:
    """Tell whether needless changes are so likely that each figure also gets its `share`."""
    return minimal < math.log10(0.5)


def share(figure: float, minimal: float) -> str:
    """Write an explanation's probability among the candidates alone, from both logarithms."""
    return percent(min(0.0, figure - minimal))


def overlap(listed: Sequence[Explanation]) -> str:
    """Say why the probabilities add up to over 100%, if they do."""
    total = sum(explanation.probability or 0 for explanation in listed)
    reason = "their windows overlap: one history can fit several"
    return f"These add up to {total:.0%} because {reason}." if total > 1.005 else ""


def order_lines(explanation: Explanation, clock: Clock) -> list[str]:
    """Say which came first of each two changes whose windows are cut to keep them in order."""
    lines, pairs = [], set(explanation.order)
    for first, second in explanation.order:
        what = [f"{words.name(own.variable)} {words.change(own.was)}" for own in (first, second)]
        if (second, first) in pairs:
            lines += [f"{what[0]} in the same step as {what[1]}"] * (first < second)
        elif (
            0 <= clock.distance(second.start, first.end) <= 1 and first.variable != second.variable
        ):
            lines.append(f"first {what[0]}, then {what[1]}")
    return lines


def _body(
    items: Sequence[Item], first: Sequence[Item], row_of: Callable[[Item], Row], room: Room
) -> list[Row]:
    if len(first) > LONG and not room.full and (differs := difference(items, first)):
        marked = [(sign, item) for sign, side in zip("-+", differs) for item in side]
        shown, rest = room.cut(marked, 20, "difference")
        cells = [(sign, row_of(item)) for sign, item in shown]
        rows = [("as the first, but",), *((f"{sign} {row[0]}", *row[1:]) for sign, row in cells)]
    else:
        listed, rest = room.cut(items, 30, "item")
        rows = list(map(row_of, listed))
    return [*rows, *((line.strip(),) for line in rest)]
