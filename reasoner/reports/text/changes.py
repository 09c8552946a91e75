"""What changed, when, for how long and how surely: the lead of a long or noisy input's report."""

from collections import Counter
from collections.abc import Iterator, Sequence

from reasoner.clock import Clock
from reasoner.reports import words
from reasoner.reports.spells import Spell, is_likely, spells, story
from reasoner.reports.text.layout import Room, paragraph, table, titled
from reasoner.reports.words import counted
from reasoner.results.explanations import Change, Explanations, Surprise, WrongReading

_MANY = 30  # Changes, past which they are first counted by variable.
_LONE = 10  # Spells of one row each, from which they may be noise.
_ONGOING = "to the end"


def rivals_of(result: Explanations) -> set[Change]:
    """Return the changes that are told as rivals, and so not as spells."""
    return {change for own in result.rivals for change in own.changes}


def headline(result: Explanations) -> str:
    """Say how much changed, and how many readings were wrong."""
    changes, rivals, wrong = story(result), rivals_of(result), result.wrong_readings or ()
    likely = list(filter(is_likely, changes))
    possible = [own for own in changes if not is_likely(own) and own not in rivals]
    if likely:
        text = f"{counted(len(likely), 'change')} in {_subject(likely)}"
        text = f"The likeliest explanation has {text}" if result.changes is None else text
        if caused := sum(isinstance(own, Change) and own.blamed is not None for own in likely):
            text += f", of which {caused:,} {'was' if caused == 1 else 'were'} caused"
        if possible:
            text += f", and {counted(len(possible), 'possible change')} in {_subject(possible)}"
    elif possible:
        text = counted(len(possible), "change is", "changes are")
        text += " possible, none likelier than not"
        if sum(change.probability or 0 for change in changes) > 0.9:
            text = f"Something likely changed: {text}"
    elif rivals or result.round_trips:
        text = "Something changed"
    elif result.too_wide:
        text = "The likely changes are out of reach"
    elif result.quiet:
        text = "Most likely, nothing changed"
    else:
        text = "No one change is likely, though at these rates some may well have gone unseen"
    if result.round_trips and (likely or possible):
        names = list(dict.fromkeys(words.name(own.variable) for own in result.round_trips))
        text += f". Also, {words.listed(names, 3)} likely changed and changed back"
    if wrong:
        text += f". {counted(len(wrong), 'reading was', 'readings were')} likely wrong"
    return text + "."


def _subject(changes: Sequence[Change | Surprise]) -> str:
    count = len({change.variable for change in changes})
    return words.name(changes[0].variable) if count == 1 else counted(count, "variable")


def lead(result: Explanations, room: Room) -> Iterator[list[str]]:
    """Yield the changes as spells, and then what else the posterior shows."""
    rivals = rivals_of(result)
    changes = [change for change in story(result) if change not in rivals]
    counts = Counter(c.variable for c in changes if is_likely(c))
    if len(changes) > _MANY and len(counts) > 1 and max(counts.values()) > 2:
        shown, rest = room.cut(counts.most_common(), 10, "variable")
        yield [
            *table([(counted(n, "change"), words.name(name)) for name, n in shown], right=1),
            *rest,
        ]
    found = spells(changes, result)
    yield paragraph(noise_hint(found, result))
    listed, rest = room.cut(found, 200, "spell")
    if listed:
        yield [*table(spell_rows(listed, result.clock), right=1), *rest]
    yield from unplaced(result, room)
    wrong, rest = room.cut(result.wrong_readings or (), 10, "wrong reading")
    yield titled("Readings that were likely wrong:", wrong_rows(wrong), rest)


def wrong_rows(readings: Sequence[WrongReading]) -> list[tuple[str, str, str]]:
    """Return how surely each was wrong, where it is, and what it says."""
    return [
        (words.chance(p, exact), words.where(place), place.quoted())
        for _, place, _, p, exact in readings
    ]


def noise_hint(found: Sequence[Spell], result: Explanations) -> str:
    """Say so if a log that is taken as certain has the marks of a noisy one."""
    lone = sum(end is not None and begin.end == end.start for begin, end, _ in found)
    if not result.logs or lone < max(_LONE, len(found) / 4) or result.readings:
        return ""
    return (
        f"{lone:,} of the {len(found):,} spells rest on a single row. Rows are taken as certain; "
        "if they can be wrong, add `reliability(*) = ?`, or for events a `glitch`."
    )


def spell_rows(listed: Sequence[Spell], clock: Clock) -> list[list[str]]:
    """Return the headings and a row for each spell, without the columns that none of them fills."""
    rows = [_row(spell, clock) for spell in listed]
    used = [i for i, column in enumerate(zip(*rows)) if set(column) - {"", _ONGOING} or not i]
    headings = ("sure", "what", "began", "ended", "lasted")
    return [[row[i] for i in used] for row in (headings, *rows)]


def _row(spell: Spell, clock: Clock) -> tuple[str, ...]:
    begin, end, ongoing = spell
    name, length = words.name(begin.variable), spell.length(clock)
    sure = words.sure(begin)
    lasted = words.lasting(*length, clock, spell.likeliest_length(clock)) if length else ""
    began = words.between(begin.start, begin.end, clock) + words.because(begin)
    if ongoing and is_likely(begin):
        lasted = _ONGOING
    if isinstance(begin.was, str):
        what = f"{name} left {words.value(begin.was)}"
        if spell.value is not None:
            what = f"{name} {words.value(begin.was)} -> {words.value(spell.value)}"
        # What ends it begins the next spell, and is printed there.
        return sure, what, began, "", lasted
    ended = ""
    if end:
        ended = words.between(end.start, end.end, clock, begin.end)
        if end.probability is not None and abs(end.probability - (begin.probability or 0)) > 0.05:
            ended += f" ({words.sure(end)})"
        ended += words.because(end)
    return sure, f"{name} {words.change(begin.was)}", began, ended, lasted


def caused_lines(result: Explanations, room: Room) -> list[str]:
    """List the changes that an action or a rule likely accounts for."""
    found = [(own, cause) for own in result.changes or () for cause in own.causes]
    clock, (shown, rest) = result.clock, room.cut(found, 50, "caused change")
    rows = [
        (
            words.chance(own.probability * cause.share, own.exact),
            words.sentence(Surprise(*own[:4]), clock, own.became),
            words.cause(cause) + ("" if cause.time is None else f" at {clock.text(cause.time)}"),
            words.where(cause.place),
        )
        for own, cause in shown
    ]
    return titled("Caused, and so no surprise:", rows, rest)


def unplaced(result: Explanations, room: Room) -> Iterator[list[str]]:
    """Yield what no likely change shows: rivals, round trips, and actions that did nothing."""
    clock = result.clock
    groups, others = room.cut(result.rivals, 20, "such group")
    for changes, count, probability in groups:
        shown, rest = room.cut(changes, 10, "rival")
        title = f"One of {count:,} changes happened ({words.chance(probability, changes[0].exact)})"
        title += ", though none of them is likely"
        title += f". The {len(changes)} likeliest:" if count > len(changes) else ":"
        rows = [(words.sure(own), words.sentence(Surprise(*own[:4]), clock)) for own in shown]
        yield [*paragraph(title), *table(rows, right=1), *rest]
    yield others
    trips, rest = room.cut(result.round_trips, 10, "such gap")
    rows = [
        (
            words.chance(p, result.exact),
            f"{words.name(name)} changed and changed back "
            f"between {clock.text(start)} and {clock.text(end)}",
        )
        for start, end, name, p in trips
    ]
    yield titled("At no one likely time:", rows, rest)
    idle, rest = room.cut(result.idle, 10, "such action")
    rows = [
        (words.chance(p, result.exact), f"{words.name(name)} at {clock.text(t)}")
        for t, name, p in idle
    ]
    yield titled("Actions that likely did nothing:", rows, rest)
