"""The report of `explain`: what surely changed, each part's alternatives, then the small print."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from grammar import Place
from grammar.errors import printable
from reasoner.clock import Clock
from reasoner.reports import words
from reasoner.reports.items import Item, difference, items_of, needless
from reasoner.reports.text.histories import rate_remarks
from reasoner.reports.text.layout import Room, left_out, paragraph, table
from reasoner.reports.text.steps import steps
from reasoner.reports.words import counted, percent
from reasoner.results.explanations import Explanation, Explanations, Part, Surprise

_MANY = 30  # Changes, past which the report leads with a summary.
_SURE = 0.95  # In such a report, a part whose best alternative is this likely gets no table.
_LONG = 6  # Items, past which an alternative is shown by how it differs from the first.

Row = tuple[str, ...]


def explanations(result: Explanations, room: Room) -> Iterator[list[str]]:
    """Yield the report's blocks of lines."""
    yield from steps(result, room)
    yield paragraph(headline(result))
    best = result.explanations[0] if result.explanations else None
    crowded = best is not None and len(best.surprises) > _MANY
    if best and crowded:
        yield from _summary(result, best, room)
    open_parts = [part for part in result.parts if part.count != 1]
    for part in result.parts:
        if part.count == 1 and items_of(part.explanations[0]):
            yield _settled(part.explanations[0], result.clock, room, changes=not crowded)
    numbered = list(enumerate(open_parts, 1))
    if crowded and not room.full:
        numbered = [
            (n, part) for n, part in numbered if (part.explanations[0].probability or 0) < _SURE
        ]
    shown, rest = room.cut(numbered, 1000, "part")
    if sure := len(open_parts) - len(numbered):
        rest.append(
            left_out(
                sure,
                f"part with one alternative over {_SURE:.0%}",
                f"parts with one alternative over {_SURE:.0%}",
            )
        )
    for number, part in shown:
        title = f"Part {number} of {len(open_parts):,}" if len(open_parts) > 1 else "Alternatives"
        yield _alternatives(title, part, result, room, brief=crowded and len(open_parts) > 1)
    yield rest
    yield suspect_lines(result, room)
    yield [line for remark in small_print(result) for line in paragraph(remark)]
    yield from rate_remarks(result.rates, result.clock, room)


def _noun(result: Explanations) -> str:
    return "explanation" if result.compact else "candidate"


def headline(result: Explanations) -> str:
    """Say how many explanations there are."""
    if not result.explanations:
        return "Not every part was explained. Those that were follow."
    best = result.explanations[0]
    figure = best.log10_probability
    if result.count == 1:
        text = f"1 {_noun(result)}" + ("" if items_of(best) else ": nothing needs to have changed")
        return text + ("." if figure is None else f" (probability {percent(figure)}).")
    text = (
        f"An unknown number of {_noun(result)}s"
        if result.count is None
        else counted(result.count, _noun(result))
    )
    parts = sum(part.count != 1 for part in result.parts)
    if parts > 1:
        text += f": take one alternative from each of {parts:,} independent parts"
    if len(result.parts) > 1 and figure is not None:
        text += f". The likeliest has probability {percent(figure)}"
    return text + "."


def _cells(item: Item, clock: Clock) -> Row:
    if isinstance(item, Place):
        return (f"{printable(item.file)}:{item.line}", f"taken as false: {item.quoted()}")
    own = "" if item.probability is None else f"({words.chance(item.probability)})"
    return words.notation(item, clock), words.sentence(item, clock), own


def _settled(only: Explanation, clock: Clock, room: Room, changes: bool) -> list[str]:
    items, rest = room.cut(items_of(only) if changes else only.discarded, 50, "item")
    lines = table([_cells(item, clock) for item in items])
    return ["In every explanation:", *lines, *rest] if lines else []


def _alternatives(
    title: str, part: Part, result: Explanations, room: Room, brief: bool
) -> list[str]:
    listed, minimal = part.explanations, part.log10_minimal
    top = listed[0].log10_probability
    if brief and not room.full and top is not None:
        listed = tuple(e for e in listed if (e.log10_probability or 0) >= top - 2)
    shares = part.normalised == "all" and minimal is not None and minimal < math.log10(0.5)
    first = items_of(listed[0])
    rows: list[Row] = [("", "share", "")] if shares else []
    for rank, explanation in enumerate(listed):
        figure = explanation.log10_probability
        lead = [words.times(part.log10_odds[rank]) if figure is None else percent(figure)]
        if shares and figure is not None and minimal is not None:
            lead.append(percent(min(0.0, figure - minimal)))
        body = _body(items_of(explanation), first if rank else [], result.clock, room)
        rows += [(*(lead if i == 0 else [""] * len(lead)), *row) for i, row in enumerate(body)]
    if part.normalised == "all" and minimal is not None and (rest := needless(minimal)):
        rows.append((words.chance(rest), *[""] * shares, "histories with needless changes"))

    names = dict.fromkeys(s.variable for explanation in listed for s in explanation.surprises)
    if title != "Alternatives" and names:
        title += f" ({words.listed(list(map(words.name, names)), 4)})"
    if part.count is None:
        title += f", the {'likeliest' if part.proven else 'best found'} of many"
    elif part.count > len(part.explanations):
        title += f", the {len(part.explanations):,} likeliest of {part.count:,}"
    lines = [f"{title}:", *table(rows, right=1 + shares)]
    if hidden := len(part.explanations) - len(listed):
        lines.append(left_out(hidden, "unlikely alternative"))
    return lines


def _body(items: Sequence[Item], first: Sequence[Item], clock: Clock, room: Room) -> list[Row]:
    if len(first) > _LONG and not room.full and (differs := difference(items, first)):
        marked = [(sign, item) for sign, side in zip("-+", differs) for item in side]
        shown, rest = room.cut(marked, 20, "difference")
        cells = [(sign, _cells(item, clock)) for sign, item in shown]
        rows = [(f"{sign} {row[0]}", *row[1:]) for sign, row in cells]
        return [("as the first, but",), *rows, *((line.strip(),) for line in rest)]
    listed, rest = room.cut(items, _MANY, "item")
    rows = [_cells(item, clock) for item in listed] or [("nothing changed",)]
    return [*rows, *((line.strip(),) for line in rest)]


def _summary(result: Explanations, best: Explanation, room: Room) -> Iterator[list[str]]:
    """Sum up a long explanation, and pair its changes into spells of the rarer value."""
    clock = result.clock
    changes = Counter(surprise.variable for surprise in best.surprises)
    variables, rest = room.cut(changes.most_common(), 10, "variable")
    rows = [(counted(count, "change"), words.name(name)) for name, count in variables]
    total = counted(len(best.surprises), "change")
    subject = "It" if result.count == 1 else "The likeliest"
    head = f"{subject} has {total} in {counted(len(changes), 'variable')}:"
    yield [head, *table(rows, right=1), *rest]

    usual = {rates.variable: rates.p is not None and rates.p >= 0.5 for rates in result.rates}
    spells: list[list[Surprise]] = []
    under_way: dict[str, list[Surprise]] = {}
    for surprise in best.surprises:
        if surprise.variable in under_way:
            under_way.pop(surprise.variable).append(surprise)
        else:
            spells.append([surprise])
            if surprise.was == usual[surprise.variable]:
                under_way[surprise.variable] = spells[-1]

    def own(surprise: Surprise) -> str:
        return (
            "" if surprise.probability in (None, 1) else f" ({words.chance(surprise.probability)})"
        )

    shown, rest = room.cut(spells, 200, "spell")
    lines = [
        (
            words.sentence(begin, clock) + own(begin),
            "".join(
                f"{words.value(begin.was)} again {words.window(e, clock)}{own(e)}" for e in end
            ),
        )
        for begin, *end in shown
    ]
    yield ["Its outages and other spells, in time order:", *table(lines), *rest]


def suspect_lines(result: Explanations, room: Room) -> list[str]:
    """List the rare values that may have been there from the start."""
    shown, rest = room.cut(result.suspects, 20, "suspect")
    rows = [
        (
            "suspect" if probability is None else words.chance(probability),
            f"{words.name(name)} was already {words.value(value)} at {result.clock.text(time)}",
        )
        for name, value, time, probability in shown
    ]
    return (
        ["Rare from the start, and so no surprise:", *table(rows, right=1), *rest] if rows else []
    )


def small_print(result: Explanations) -> Iterator[str]:
    """Yield what a reader has to know about the figures."""
    parts, figures = result.parts, [p.explanations[0].log10_probability for p in result.parts]
    if any(s.probability is not None for p in parts for s in p.explanations[0].surprises):
        yield "In parentheses: that change's own probability, whichever explanation is true."
    if any(part.overlapping for part in parts):
        yield "Some explanations overlap, so their probabilities can add up to more than 100%."
    if any(
        p.count != 1 and p.normalised == "all" and (p.log10_minimal or 0) < math.log10(0.5)
        for p in parts
    ):
        yield "Needless changes are likely at these rates; `share` is among the candidates alone."
    if any(part.count is None for part in parts) and not result.timed_out:
        yield (
            "A part is past the work budget (--limit), so it is not counted. What it lists is "
            + ("minimal" + (", with windows as wide as was verified" if result.compact else ""))
            + ("." if result.proven else ", but something unlisted may be likelier.")
        )
    if None in figures:
        yield (
            "Some probabilities are unknown, since the sum to divide by is out of reach or zero. "
            "The ranking goes by the odds, and `0.5x` is half as likely as the first."
        )
    if result.normalised != "all" and any(
        f is not None and p.normalised != "all" for p, f in zip(parts, figures)
    ):
        if result.extended:
            yield "Probabilities are shares among the candidates that the extension keeps."
        elif result.first_order:
            yield "Probabilities are the paper's first-order figures, shared among the candidates."
        else:
            yield "A part is too wide to sum, so its figures are shares among its candidates."
