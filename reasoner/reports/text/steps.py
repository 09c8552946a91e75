"""The paper's own working, and the answers to its questions about a set of surprises."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from reasoner.clock import Clock
from reasoner.reports import words
from reasoner.reports.text.layout import Room, paragraph, table
from reasoner.results.explanations import Check, Explanations, Surprise, Track


def steps(result: Explanations, room: Room) -> Iterator[list[str]]:
    """Yield relevant times, PERS, MaxCons and what each answer covers, if they were asked for."""
    working, clock = result.working, result.clock
    if working is None:
        return
    tracks, rest = room.cut(result.tracks, 100, "variable")
    rows: list[tuple[str, ...]]
    rows = [(f"RT({words.name(t.variable)})", f"= {{{_times(t, clock, room)}}}") for t in tracks]
    yield ["Relevant times (Definition 10):", *table(rows), *rest]

    axioms, rest = room.cut(working.persistence, 200, "axiom")
    links = groupby(axioms, lambda axiom: axiom[:3])
    rows = [tuple(_axiom(axiom, clock) for axiom in own) for _, own in links]
    if any(any(track.held) for track in result.tracks):
        rest.append("  and those inside held intervals, which no model breaks")
    if any(track.covered != track.held for track in result.tracks):
        rest.append("  and one for each step of the long intervals")
    yield ["PERS, the persistence axioms (Definition 11):", *(table(rows) or ["  none"]), *rest]

    rows = [
        (
            "PERS \\ {"
            + words.listed([_axiom(s, clock) for s in candidate.surprises], room.most(8))
            + "}",
            f"candidate {_set(candidate.surprises, clock, room)}",
        )
        for candidate in working.candidates
    ]
    which = "" if working.candidate_count == len(rows) else f", the {len(rows):,} likeliest"
    yield [f"MaxCons, its maximal consistent subsets (Definition 12){which}:", *table(rows)]

    rows = [
        (
            _set(explanation.surprises, clock, room),
            f"covers {words.counted(count, 'pointwise explanation')}",
        )
        for explanation, count in zip(result.explanations, working.pointwise)
    ]
    yield [
        "Compact minimal explanations (Definition 9):" if result.compact else "Candidates:",
        *table(rows),
    ]


def check(result: Check, room: Room) -> Iterator[list[str]]:
    """Yield the three answers, and the counterexample."""
    answers = result.records()[0].items()
    yield [f"{question + ':':<13}{'yes' if answer else 'no'}" for question, answer in answers]
    if result.counterexample is None:
        return
    shown = _set(result.counterexample, result.clock, room)
    if not result.explanation:
        reason = f"It covers {shown}, and no history of the scenario makes do with those changes."
    elif result.needless:
        spare = words.notation(result.needless, result.clock)
        reason = f"It covers {shown}, which explains the scenario without {spare}."
    else:
        reason = f"{shown} is a minimal explanation too, and covers more."
    yield paragraph(reason)


def _set(surprises: Sequence[Surprise], clock: Clock, room: Room) -> str:
    return "{" + words.listed([words.notation(s, clock) for s in surprises], room.most(8)) + "}"


def _axiom(surprise: Surprise, clock: Clock) -> str:
    fluent = words.fluent(surprise.variable, surprise.was)
    return f"[{clock.text(surprise.start)}] {fluent} -> [{clock.text(surprise.end)}] {fluent}"


def _times(track: Track, clock: Clock, room: Room) -> str:
    pieces: list[str] = []
    for time, after_held, held in zip(track.times, (False, *track.covered), track.covered):
        if not after_held:
            pieces.append(clock.text(time))
        elif not held:
            pieces[-1] += f" .. {clock.text(time)}"
    return words.listed(pieces, room.most(20))
