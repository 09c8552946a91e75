"""The page of `explain` for a log, or anything long or noisy: what changed, then the evidence."""

from collections.abc import Sequence

from reasoner.clock import Clock
from reasoner.reports.html import history
from reasoner.reports.html.explanations import appendix
from reasoner.reports.html.ranking import doubt
from reasoner.reports.html.view import ROOM, Table, View
from reasoner.reports.spells import Spell, is_likely, spells
from reasoner.reports.spells import story as changes_of
from reasoner.reports.text.changes import (
    noise_hint,
    rivals_of,
    spell_rows,
    unplaced,
    wrong_rows,
)
from reasoner.reports.text.explanations import headline, shown_parts, small_print
from reasoner.reports.words import counted
from reasoner.results.explanations import Explanations

_AT_A_GLANCE = 20  # Spells that leave the picture on the first screen or two.
_LONGEST = 8  # Of more than that, those that are not folded away.
_FOLDED = 500
_WRONG = 5  # Wrong readings, past which their table is folded away.
_FOLDED_WRONG = 100
_DOUBTS = 5


def story(result: Explanations) -> View:
    """Lay out the spells, their picture, the parts in doubt and the wrong readings."""
    changes, rivals = changes_of(result), rivals_of(result)
    found = spells([change for change in changes if change not in rivals], result)
    drawn = [*found, *(Spell(change, None) for change in changes if change in rivals)]
    parts, remarks = shown_parts(result, ROOM), list(small_print(result, ROOM))
    if len(parts) > _DOUBTS:
        rest = counted(len(parts) - _DOUBTS, "more part in doubt is", "more parts in doubt are")
        remarks.insert(0, f"{rest} not shown.")
    return View(
        "What changed, and when",
        f"{headline(result)} {noise_hint(found, result)}".strip(),
        lead=_spell_tables(found, result.clock),
        unplaced=list(unplaced(result, ROOM)),
        picture=history.picture(result, drawn),
        doubts=[doubt(part, result) for part in parts[:_DOUBTS]],
        wrong=_wrong_readings(result),
        tables=appendix(result),
        remarks=remarks,
    )


def _spell_tables(found: Sequence[Spell], clock: Clock) -> list[Table]:
    if len(found) <= _AT_A_GLANCE:
        return [_table(found, clock)] if found else []
    last = clock.moment(clock.last)

    def prominence(i: int) -> tuple[bool, int]:
        """The likely before the possible, and then by how long it surely lasted."""
        begin, end, ongoing = found[i]
        until = end.start if end else last if ongoing else begin.end
        return is_likely(begin), clock.distance(begin.end, until)

    longest = sorted(sorted(range(len(found)), key=prominence, reverse=True)[:_LONGEST])
    rest = len(found) - _FOLDED
    return [
        _table([found[i] for i in longest], clock)._replace(
            title=f"The {_LONGEST} longest of {len(found):,} spells"
        ),
        _table(found[:_FOLDED], clock)._replace(
            title=f"The first {_FOLDED}, in time order" if rest > 0 else "All, in time order",
            note=f"{counted(rest, 'more spell')} left out; --csv has every change." * (rest > 0),
            folded=True,
        ),
    ]


def _table(found: Sequence[Spell], clock: Clock) -> Table:
    headings, *body = spell_rows(found, clock)
    faint = {i for i, spell in enumerate(found) if not is_likely(spell.begin)}
    return Table("", [heading.capitalize() for heading in headings], body, faint=faint)


def _wrong_readings(result: Explanations) -> Table | None:
    if not result.wrong_readings:
        return None
    listed = wrong_rows(result.wrong_readings[:_FOLDED_WRONG])
    rows = [(sure, reading, place) for sure, place, reading in listed]
    rest = len(result.wrong_readings) - len(rows)
    note = f"{rest:,} more left out; --json has them all." * (rest > 0)
    title, headings = "Readings that were likely wrong", ("Sure", "Reading", "Where")
    return Table(title, headings, rows, note, folded=len(rows) > _WRONG)
