"""The report of `explain`: what changed, each part's alternatives, then the small print.

A short scenario is shown by its explanations, in the paper's notation. A log, or anything long or
noisy, leads with its likely changes, and has explanations only for the parts that are in doubt.
"""

import math
from collections.abc import Iterator, Sequence

from grammar import Place
from grammar.errors import printable
from reasoner.clock import Clock
from reasoner.reports import words
from reasoner.reports.items import Atom, Item, difference, items_of, needless
from reasoner.reports.spells import tells_a_story
from reasoner.reports.text import changes
from reasoner.reports.text.histories import approximate_remarks, rate_remarks, reliability_remarks
from reasoner.reports.text.layout import Room, left_out, paragraph, table
from reasoner.reports.text.steps import steps
from reasoner.reports.words import counted, percent
from reasoner.results.explanations import Explanation, Explanations, Part, Surprise

_SURE = 0.95  # After likely changes, a part that is this sure of them gets no table.
_LONG = 6  # Items, past which an alternative is shown by how it differs from the first.

Row = tuple[str, ...]


def explanations(result: Explanations, room: Room) -> Iterator[list[str]]:
    """Yield the report's blocks of lines."""
    yield from steps(result, room)
    yield paragraph(headline(result))
    parts = shown_parts(result, room)
    if tells_a_story(result):
        yield from changes.lead(result, room)
        shown, rest = room.cut(parts, 10, "part in doubt", "parts in doubt")
        for number, part in enumerate(shown, 1):
            title = f"In doubt, {number} of {len(parts):,}" if len(parts) > 1 else "In doubt"
            yield _alternatives(title, part, result, room, brief=result.compact and not room.full)
    else:
        for part in result.parts:
            if part.count == 1 and (only := items_of(part.explanations[0])):
                items, rest = room.cut(only, 50, "item")
                yield [
                    "In every explanation:",
                    *table([_cells(item, result, part) for item in items]),
                    *rest,
                ]
        shown, rest = room.cut(parts, 1000, "part")
        for number, part in enumerate(shown, 1):
            title = f"Part {number} of {len(parts):,}" if len(parts) > 1 else "Alternatives"
            yield _alternatives(title, part, result, room, brief=False)
    yield rest
    if not tells_a_story(result):
        yield changes.caused_lines(result, room)
        yield from changes.unplaced(result, room)
    yield suspect_lines(result, room)
    yield [line for remark in small_print(result, room) for line in paragraph(remark)]
    yield from rate_remarks(result.rates, result.clock, room)
    yield reliability_remarks(result.reliabilities, room)


def shown_parts(result: Explanations, room: Room) -> list[Part]:
    """Return the parts that get a table of alternatives."""
    parts = [part for part in result.parts if part.count != 1]
    if not tells_a_story(result):
        return parts
    if room.full or not result.compact:  # The explanations themselves were asked for.
        return parts
    return [part for part in parts if _in_doubt(part, result)]


def _in_doubt(part: Part, result: Explanations) -> bool:
    """Tell whether a part's alternatives add to the likely changes, and are short enough to."""
    best = part.explanations[0]
    changed = {surprise.variable for surprise in best.surprises}
    if (best.probability or 0) >= _SURE:
        return False
    if result.changes is None or not changed.isdisjoint(result.too_wide):
        return True
    adds = best.order or not changed <= {change.variable for change in part.changes}
    unsure = any(change.probability < _SURE for change in part.changes)
    return part.telling and bool(adds or unsure) and len(best.discarded) <= _LONG


def _noun(result: Explanations) -> str:
    return "explanation" if result.compact else "candidate"


def headline(result: Explanations) -> str:
    """Say how much changed, or how many explanations there are."""
    if result.listed and not result.explanations:
        return "Not every part was explained. Those that were follow."
    return changes.headline(result) if tells_a_story(result) else _how_many(result)


def _how_many(result: Explanations) -> str:
    best = result.explanations[0]
    figure = best.log10_probability
    if result.count == 1 and not items_of(best) and not (result.quiet or result.causal):
        if result.round_trips:
            first = result.round_trips[0]
            how = "almost surely" if first.probability > 0.99 else "likely"
            name = words.name(first.variable)
            return f"No observed value differs, but {name} {how} changed and changed back."
        return "No observed value differs, though at these rates changes may well have gone unseen."
    if result.count == 1:
        nothing = "no surprise is needed" if result.causal else "nothing needs to have changed"
        text = f"1 {_noun(result)}" + ("" if items_of(best) else f": {nothing}")
        exact = f"; exactly, {percent(best.log10_exact)}" * result.first_order
        return text + (
            "." if figure is None else f" (probability {percent(figure, best.exact)}{exact})."
        )
    text = (
        f"Many {_noun(result)}s" if result.count is None else counted(result.count, _noun(result))
    )
    if result.count and any(part.representative for part in result.parts):
        text += ", counting each way to time the changes"
    parts = sum(part.count != 1 for part in result.parts)
    if parts > 1:
        text += f": take one alternative from each of {parts:,} independent parts"
    if len(result.parts) > 1 and figure is not None:
        text += f". The likeliest has probability {percent(figure, best.exact)}"
    return text + "."


def _cells(item: Item, result: Explanations, part: Part) -> Row:
    if isinstance(item, Place):
        return (f"{printable(item.file)}:{item.line} was wrong", item.quoted())
    if isinstance(item, Atom):
        return (f"{item.role}: {printable(item.text)}",)
    own = "" if item.probability is None else f"({words.chance(item.probability, part.exact)})"
    clock, sentence = result.clock, words.sentence(item, result.clock)
    # Only where times are short is there room to say it twice.
    if tells_a_story(result) or len(clock.text(clock.moment(clock.last))) > 8:
        return sentence, own
    return words.notation(item, clock), sentence, own


def _alternatives(
    title: str, part: Part, result: Explanations, room: Room, brief: bool
) -> list[str]:
    listed, minimal = part.explanations, part.log10_minimal
    top = listed[0].log10_probability
    if brief and top is not None:
        listed = tuple(e for e in listed if (e.log10_probability or 0) >= top - 2)
    shares = part.normalised == "all" and minimal is not None and minimal < math.log10(0.5)
    first = items_of(listed[0])
    rows: list[Row] = [("", "share", "")] if shares else []
    rows += [("paper", "exact", "")] * result.first_order
    for rank, explanation in enumerate(listed):
        figure = explanation.log10_probability
        odds = words.times(part.log10_odds[rank])
        lead = [odds if figure is None else percent(figure, part.exact)]
        if shares and figure is not None and minimal is not None:
            lead.append(percent(min(0.0, figure - minimal)))
        lead += [percent(explanation.log10_exact)] * result.first_order
        body = _body(items_of(explanation), first if rank else [], result, part, room)
        body += [(line,) for line in order_lines(explanation, result.clock)[: room.most(3)]]
        rows += [(*(lead if i == 0 else [""] * len(lead)), *row) for i, row in enumerate(body)]
    if (
        part.normalised == "all"
        and minimal is not None
        and (rest := needless(minimal))
        and not brief
    ):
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
    items: Sequence[Item], first: Sequence[Item], result: Explanations, part: Part, room: Room
) -> list[Row]:
    if len(first) > _LONG and not room.full and (differs := difference(items, first)):
        marked = [(sign, item) for sign, side in zip("-+", differs) for item in side]
        shown, rest = room.cut(marked, 20, "difference")
        cells = [(sign, _cells(item, result, part)) for sign, item in shown]
        rows = [(f"{sign} {row[0]}", *row[1:]) for sign, row in cells]
        return [("as the first, but",), *rows, *((line.strip(),) for line in rest)]
    listed, rest = room.cut(items, 30, "item")
    rows = [_cells(item, result, part) for item in listed] or [(words.nothing(result.causal),)]
    return [*rows, *((line.strip(),) for line in rest)]


def suspect_lines(result: Explanations, room: Room) -> list[str]:
    """List the rare values that may have been there from the start."""
    shown, rest = room.cut(result.suspects, 20, "suspect")
    rows = [
        (
            "suspect" if probability is None else words.chance(probability, result.exact),
            f"{words.name(name)} was already {words.value(value)} at {result.clock.text(time)}",
        )
        for name, value, time, probability in shown
    ]
    return (
        ["Rare from the start, and so no surprise:", *table(rows, right=1), *rest] if rows else []
    )


def small_print(result: Explanations, room: Room) -> Iterator[str]:
    """Yield what a reader has to know about the figures."""
    story = tells_a_story(result)
    parts = shown_parts(result, room) if story else result.parts
    figures = [part.explanations[0].log10_probability for part in parts]
    surprises: Iterator[Surprise] = (s for p in parts for s in p.explanations[0].surprises)
    if any(surprise.probability is not None for surprise in surprises):
        yield "In parentheses: that change's own probability, whichever explanation is true."
    if any(part.representative for part in parts):
        yield (
            "Inside a long interval only the order of changes is known. Explanations that differ "
            "only in where their windows are cut are shown once, cut where that is likeliest."
        )
    if any(
        p.count != 1 and p.normalised == "all" and (p.log10_minimal or 0) < math.log10(0.5)
        for p in parts
    ):
        yield "Needless changes are likely at these rates; `share` is among the candidates alone."
    searched = [part for part in parts if part.route == "searched"]
    if searched and not result.timed_out:
        yield (
            "A part has too many explanations to go through (--limit). What it lists is "
            + ("minimal" + (", with windows as wide as was verified" if result.compact else ""))
            + (
                "."
                if all(p.proven for p in searched)
                else ", but something unlisted may be likelier."
            )
        )
    if result.too_wide and not result.timed_out:
        names = words.listed(list(map(words.name, result.too_wide)), 4)
        instead = " The best explanation's changes stand in for them." * (story and result.listed)
        reason = "too many values are open at once, and no approximation settles"
        yield f"The likely changes of {names} are out of reach: {reason}.{instead}"
    yield from approximate_remarks(result)
    if None in figures:
        yield (
            "Some probabilities are unknown, since the sum to divide by is out of reach or zero. "
            "The ranking goes by the odds, and `0.5x` is half as likely as the first."
        )
    if any(f is not None and p.normalised != "all" for p, f in zip(parts, figures)):
        if result.extended:
            yield "Probabilities are shares among the candidates that the extension keeps."
        elif result.first_order:
            yield "Probabilities are the paper's first-order figures, shared among the candidates."
        else:
            yield "A part is too wide to sum, so its figures are shares among its candidates."
    if result.fleeting:
        fluents = [
            f"{words.fluent(name, value)} ({changes:.2g})"
            for name, value, changes in sorted(result.fleeting, key=lambda own: -own.changes)
        ]
        yield (
            "The paper's figures assume that each fluent is highly persistent: that its rate times "
            f"the span is far below 1. That is not so for {words.listed(fluents, room.most(4))}."
        )
