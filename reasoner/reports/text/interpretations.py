"""The report of `interpret`: what is in doubt, the ranking, the hypotheses, and the best tree."""

import math
from collections.abc import Iterator

from grammar.errors import printable
from reasoner.reports import words
from reasoner.reports.doubts import (
    MANY,
    SURE,
    TABLED,
    against,
    doubts,
    lead_with_doubts,
    marginal,
    names,
)
from reasoner.reports.text.layout import Room, paragraph, table, titled
from reasoner.reports.words import counted, percent
from reasoner.results.interpretations import (
    Branch,
    Exclusion,
    Hypothesis,
    Interpretation,
    Interpretations,
)


def headline(result: Interpretations) -> str:
    """Say how many hypotheses and interpretations there are."""
    size = counted(len(result.hypotheses), "hypothesis", "hypotheses")
    if result.count is not None:
        size += f", {counted(result.count, 'interpretation')}"
    elif not result.ranking_only:
        size += ", an unknown number of interpretations"
    return f"Level {result.level}: {size}."


def interpretations(result: Interpretations, room: Room) -> Iterator[list[str]]:
    """Yield the report's blocks of lines."""
    yield [headline(result)]
    large = lead_with_doubts(result)
    if large:
        groups, others = doubts(result, room)
        for title, rows, note in groups:
            cells = [(row.figure, row.names, row.aside) for row in rows]
            yield [title, *table(cells, right=1), *(f"  {line}" for line in paragraph(note))]
        yield paragraph(others)
    lead = paragraph(f"{best_line(result)} Relative to it:") if large else []
    yield lead + _ranking(result, room)
    yield paragraph(maximality(result, room))
    brief = large and not room.full
    yield _hypotheses(result, room, brief)
    yield [] if brief else _conflicts(result, room)
    if result.interpretations and result.level:
        yield [] if brief and result.level == 1 else _tree(result, room)
        yield [line for branch in result.tree for line in branch_lines(branch, room)]
    yield [line for remark in small_print(result, room) for line in paragraph(remark)]


def best_line(result: Interpretations) -> str:
    """Introduce the ranking of a large level."""
    best = result.interpretations[0]
    size, members = counted(len(best.hypotheses), "hypothesis", "hypotheses"), set(best.hypotheses)
    shares = [h.marginal for h in result.hypotheses if h.name in members]
    sure = sum(share is not None and share >= SURE for share in shares)
    told = f", {'about ' * (not result.exact)}{sure:,} of them at least {SURE:.0%} sure,"
    return (
        f"The best interpretation{' found' * (not result.proven)} has {size}"
        f"{told * (None not in shares)} and a log score of {best.log_score:,.4f}."
    )


def ranked(result: Interpretations, most: int | None) -> Iterator[tuple[Interpretation, str, str]]:
    """Yield the first interpretations and then the greedy one, each with its figure and marks."""
    listed, greedy = list(result.interpretations[:most]), result.greedy
    if greedy and all(greedy.hypotheses != found.hypotheses for found in listed):
        listed.append(greedy)
    relative = lead_with_doubts(result)
    for found in listed:
        marks = ["best" if result.proven else "best found"] * (found is listed[0])
        if greedy and greedy.hypotheses == found.hypotheses:
            marks.append("strongest first")
        figure = found.log10_probability
        told = against(found, listed[0]) if relative or figure is None else percent(figure)
        yield found, told, ", ".join(marks)


def differences(found: Interpretation, best: Interpretation) -> list[tuple[str, list[str]]]:
    """Return what a set is `with` and `without` beside the best one, leaving out an empty side."""
    own, theirs = set(found.hypotheses), set(best.hypotheses)
    sides = ("with", own - theirs), ("without", theirs - own)
    return [(word, sorted(side)) for word, side in sides if side]


def _ranking(result: Interpretations, room: Room) -> list[str]:
    def members(found: Interpretation) -> str:
        best = result.interpretations[0]
        if len(best.hypotheses) <= MANY or room.full or not (differs := differences(found, best)):
            return names(found.hypotheses, room) or "none of them"
        sides = [f"{word} {names(side, room, 6)}" for word, side in differs]
        return "as the first, but " + " and ".join(sides)

    rows: list[tuple[str, ...]] = []
    for found, figure, marks in ranked(result, None):
        rows.append((figure, members(found), "<- " * bool(marks) + marks))
        rows += [("", f"shown: {names(found.shown, room)}")] * bool(found.shown)
    return table(rows, right=1)


def score(hypothesis: Hypothesis) -> str:
    """Write a score, which may be beyond any float."""
    figure = hypothesis.log10_score
    return (
        f"{10**figure:.3g}"
        if abs(figure) < 300 or figure == -math.inf
        else words.scientific(figure)
    )


def _hypotheses(result: Interpretations, room: Room, only_best: bool) -> list[str]:
    origins = {h.name: h.origin for h in result.levels[result.level - 1].hypotheses}
    listed, title = list(result.hypotheses), []
    if only_best:
        best = set(result.interpretations[0].hypotheses)
        listed = [hypothesis for hypothesis in listed if hypothesis.name in best]
        title = ["Its hypotheses; --full adds the others, and the conflicts:"]
    listed.sort(key=lambda hypothesis: -round(hypothesis.log10_score, 11))
    shown, rest = room.cut(listed, TABLED, "hypothesis", "hypotheses")

    def source(hypothesis: Hypothesis) -> str:
        dropped = hypothesis.dropped
        changes = [f"without the contested {names(dropped, room)}"] if dropped else []
        changes += [f"with {s} for {origins[s]}" for s in hypothesis.support if origins[s] != s]
        return printable(f"{hypothesis.origin} {' and '.join(changes)}") if changes else ""

    rows = [
        ("score", "marginal", "hypothesis", "support", "alternative of" * any(map(source, shown)))
    ]
    rows += [
        (score(h), marginal(h), printable(h.name), names(h.support, room, 6), source(h))
        for h in shown
    ]
    if result.ranking_only:
        return [*title, *table([(row[0], *row[2:]) for row in rows], right=1), *rest] * bool(shown)
    return [*title, *table(rows, right=2), *rest] * bool(shown)


def _reason(exclusion: Exclusion, room: Room) -> str:
    hypotheses, cause, over = exclusion
    if cause == "shared":
        return f"{'both' if len(hypotheses) == 2 else 'all'} rest on {names(over, room, 6)}"
    if cause == "propagated":
        *first, last = dict.fromkeys(over)
        return f"their supports {names(first, room, 5)} and {printable(last)} conflict"
    return "declared to conflict" if cause == "declared" else "variants of one hypothesis"


def _conflicts(result: Interpretations, room: Room) -> list[str]:
    distinct: dict[tuple[str, ...], Exclusion] = {}
    for own in result.levels[-1].exclusions:
        first = distinct.setdefault(own.hypotheses, own)
        if first is not own and first.cause == own.cause == "shared":
            distinct[own.hypotheses] = first._replace(over=first.over + own.over)
    ordered = sorted(distinct.values(), key=lambda own: (own.cause == "origin", own.hypotheses))
    shown, rest = room.cut(ordered, 20, "conflict")
    rows = []
    for own in shown:
        first_few = own.hypotheses[: room.most(6)]
        more = len(own.hypotheses) - len(first_few)
        told = " x ".join([*first_few, *[f"{more:,} more"] * bool(more)])
        rows.append((printable(told), _reason(own, room)))
    return titled("Conflicts:", rows, rest, right=0)


def _tree(result: Interpretations, room: Room) -> list[str]:
    named = {h.name: h for level in result.levels for h in level.hypotheses}
    stack = [(name, "", "") for name in reversed(result.interpretations[0].hypotheses)]
    lines = []
    while stack:
        name, twig, indent = stack.pop()
        lines.append(f"  {twig}{printable(name)} ({score(named[name])})")
        for i, support in enumerate(reversed(named[name].support)):
            twig, below = ("├─ ", "│  ") if i else ("└─ ", "   ")
            stack.append((support, indent + twig, indent + below))
    shown, rest = room.cut(lines, 80, "line")
    return ["Best hypothesis tree:", *shown, *rest] if lines else []


def branch_lines(branch: Branch, room: Room) -> list[str]:
    """Say how the best tree fares on one lower level."""
    verb = {True: "lies inside", False: "does not lie inside", None: "may or may not lie inside"}
    lines = [
        f"Level {branch.level}: the selection {verb[branch.agrees]} "
        "a best interpretation of its own level."
    ]
    if branch.bound is not None:
        lines.append(
            f"  The paper's bound on the chance of missing the best is {branch.bound:.3g}."
        )
    if branch.unassociated:
        lines.append(f"  Unassociated: {names(branch.unassociated, room)}")
    return lines


def maximality(result: Interpretations, room: Room) -> str:
    """Say so if the best set would score more without some of its members."""
    if result.optional or result.levels[-1].probabilities or not result.interpretations:
        return ""
    best = set(result.interpretations[0].hypotheses)
    weak = [h.name for h in result.hypotheses if h.log10_score < 0 and h.name in best]
    if not (weak and result.level):
        return ""
    reason = "since" if result.extended else "only because"  # Its rules may ask for them too.
    return (
        f"Despite a weight below 1, the best set holds {names(weak, room, 6)}, {reason} sets must "
        "be maximal: nothing that fits may be left out. If weights are odds, give --optional."
    )


def small_print(result: Interpretations, room: Room) -> Iterator[str]:
    """Yield what a reader has to know about the figures."""
    impossible = [name for level in result.levels for name in level.impossible]
    if impossible:
        yield f"Impossible, since their supports cannot hold together: {names(impossible, room)}."
    if result.claims:
        yield "Hypotheses also exclude each other where their claims cannot all hold."
    if result.uneven and result.levels[-1].probabilities:
        yield "Interpretations differ in size, and a product of probabilities favours the shorter."
    if swayed := [part for part in result.parts if part.swayed]:
        winners = [name for part in swayed for name in part.interpretations[0].hypotheses]
        yield (
            "A level is normalised as a whole, so unrelated hypotheses sway which set wins in "
            f"{counted(len(swayed), 'group')} here. On their own, "
            f"something else would beat {names(winners, room, 6) or 'the empty set'}. Weights are "
            "not normalised."
        )
    if result.count is None and not (result.timed_out or result.ranking_only):
        yield (
            "A group is not summed exactly, as it is past the work budget (--limit) or "
            "--approximate is given. So there is no count and no sum to divide by, and the ranking "
            "goes by the product of scores."
        )
    if result.drift is not None:
        unsettled = ", so they have not settled; a higher --limit samples on" * (not result.settled)
        yield (
            "Marginals marked ≈ are estimated by sampling. The last doubling of the sample moved "
            f"them by at most {100 * result.drift:.1f} percentage points{unsettled}."
        )
    if result.interpretations and not (result.proven or result.timed_out):
        yield "The search ran past the work budget (--limit), so a better set may exist."
