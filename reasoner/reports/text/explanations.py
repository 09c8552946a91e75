"""The report of `explain`: what changed, each part's alternatives, then the small print.

A short scenario is shown by its explanations, in the paper's notation. A log, or anything long or
noisy, leads with its likely changes, and has explanations only for the parts that are in doubt.
"""

from collections.abc import Iterator

from reasoner.reports import words
from reasoner.reports.items import items_of
from reasoner.reports.spells import tells_a_story
from reasoner.reports.text import changes
from reasoner.reports.text.alternatives import (
    LONG,
    alternatives,
    has_shares,
    item_row,
    log10_minimal,
)
from reasoner.reports.text.layout import Room, paragraph, titled
from reasoner.reports.text.remarks import approximate_remarks, rate_remarks, reliability_remarks
from reasoner.reports.text.steps import steps
from reasoner.reports.words import counted, percent
from reasoner.results.explanations import SURE, Explanations, Part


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
            yield alternatives(title, part, result, room, story=True)
        yield rest
    else:
        for part in result.parts:
            if part.count == 1:
                items, rest = room.cut(items_of(part.explanations[0]), 50, "item")
                rows = [item_row(item, part, result.clock, story=False) for item in items]
                yield titled("In every explanation:", rows, rest, right=0)
        shown, rest = room.cut(parts, 1000, "part")
        for number, part in enumerate(shown, 1):
            title = f"Part {number} of {len(parts):,}" if len(parts) > 1 else "Alternatives"
            yield alternatives(title, part, result, room, story=False)
        yield rest
        yield changes.caused_lines(result, room)
        yield from changes.unplaced(result, room)
    yield suspect_lines(result, room)
    yield [line for remark in small_print(result, room) for line in paragraph(remark)]
    yield from rate_remarks(result.rates, result.clock, room)
    yield reliability_remarks(result.reliabilities, room)


def shown_parts(result: Explanations, room: Room) -> list[Part]:
    """Return the parts that get a table of alternatives."""
    parts = [part for part in result.parts if part.count != 1]
    # In full or as candidates, the explanations themselves were asked for.
    if room.full or not result.compact or not tells_a_story(result):
        return parts
    return [part for part in parts if _in_doubt(part, result)]


def _in_doubt(part: Part, result: Explanations) -> bool:
    """Tell whether a part's alternatives add to the likely changes, and are short enough to."""
    best = part.explanations[0]
    changed = {surprise.variable for surprise in best.surprises}
    if (best.probability or 0) >= SURE:
        return False
    if result.changes is None or not changed.isdisjoint(result.too_wide):
        return True
    adds = best.order or not changed <= {change.variable for change in part.changes}
    unsure = any(change.probability < SURE for change in part.changes)
    return part.telling and bool(adds or unsure) and len(best.discarded) <= LONG


def _noun(result: Explanations) -> str:
    return "explanation" if result.compact else "candidate"


def headline(result: Explanations) -> str:
    """Say how much changed, or how many explanations there are."""
    if result.listed and not result.explanations and (result.timed_out or not result.brief):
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
    return titled("Rare from the start, and so no surprise:", rows, rest)


def small_print(result: Explanations, room: Room) -> Iterator[str]:
    """Yield what a reader has to know about the figures."""
    story = tells_a_story(result)
    parts = shown_parts(result, room) if story else result.parts
    figures = [part.explanations[0].log10_probability for part in parts]
    surprises = (s for p in parts for s in p.explanations[0].surprises)
    if any(surprise.probability is not None for surprise in surprises):
        yield "In parentheses: that change's own probability, whichever explanation is true."
    if any(part.representative for part in parts):
        yield (
            "Inside a long interval only the order of changes is known. Explanations that differ "
            "only in where their windows are cut are shown once, cut where that is likeliest."
        )
    if any(part.count != 1 and has_shares(log10_minimal(part)) for part in parts):
        yield "Needless changes are likely at these rates; `share` is among the candidates alone."
    searched = [part for part in parts if part.route == "searched"]
    if searched and not result.timed_out:
        windows = ", with windows as wide as was verified" * result.compact
        doubt = ", but something unlisted may be likelier" * (not all(p.proven for p in searched))
        yield (
            "A part has too many explanations to go through (--limit). "
            f"What it lists is minimal{windows}{doubt}."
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
