"""The report of `interpret`: the ranking, the hypotheses and their conflicts, and the best tree."""

import math
from collections.abc import Iterator, Sequence

from grammar.errors import printable
from reasoner.reports import words
from reasoner.reports.text.layout import Room, paragraph, table
from reasoner.reports.words import counted, percent
from reasoner.results.interpretations import (
    Branch,
    Conflict,
    Hypothesis,
    Interpretation,
    Interpretations,
)


def headline(result: Interpretations) -> str:
    """Say how many hypotheses and interpretations there are."""
    size = counted(len(result.hypotheses), "hypothesis", "hypotheses")
    count = (
        "an unknown number of interpretations"
        if result.count is None
        else counted(result.count, "interpretation")
    )
    return f"Level {result.level}: {size}, {count}."


def interpretations(result: Interpretations, room: Room) -> Iterator[list[str]]:
    """Yield the report's blocks of lines."""
    yield [headline(result)]
    yield _ranking(result, room)
    yield _hypotheses(result, room)
    yield _conflicts(result, room)
    if result.interpretations and result.level:
        yield _tree(result, room)
        yield [line for branch in result.tree for line in branch_lines(branch, room)]
    yield [line for remark in small_print(result, room) for line in paragraph(remark)]


def _names(names: Sequence[str], room: Room, most: int = 12) -> str:
    return printable(words.listed(names, room.most(most)))


def _ranking(result: Interpretations, room: Room) -> list[str]:
    listed, greedy = list(result.interpretations), result.greedy
    if greedy and all(greedy.hypotheses != found.hypotheses for found in listed):
        listed.append(greedy)

    def members(found: Interpretation) -> str:
        own, best = found.hypotheses, listed[0].hypotheses
        if len(best) <= 12 or own == best or room.full:
            return _names(own, room) or "none of them"
        gained, lost = sorted(set(own).difference(best)), sorted(set(best).difference(own))
        sides = [
            f"{word} {_names(names, room, 6)}"
            for word, names in (("with", gained), ("without", lost))
            if names
        ]
        return "as the first, but " + " and ".join(sides)

    rows = []
    for rank, found in enumerate(listed):
        marks = ["best" if result.proven else "best found"] * (rank == 0)
        marks += ["strongest first"] * (
            greedy is not None and greedy.hypotheses == found.hypotheses
        )
        figure = found.log10_probability
        place = f"#{rank + 1}" if rank < len(result.interpretations) else ""
        rows.append(
            (
                place if figure is None else percent(figure),
                members(found),
                "<- " * bool(marks) + ", ".join(marks),
            )
        )
    return table(rows, right=1)


def score(hypothesis: Hypothesis) -> str:
    """Write a score, which may be beyond any float."""
    figure = hypothesis.log10_score
    return (
        f"{10**figure:.3g}"
        if abs(figure) < 300 or figure == -math.inf
        else words.scientific(figure)
    )


def _hypotheses(result: Interpretations, room: Room) -> list[str]:
    origins = {h.name: h.origin for h in result.levels[result.level - 1].hypotheses}
    ranked = sorted(result.hypotheses, key=lambda h: -round(h.log10_score, 11))
    shown, rest = room.cut(ranked, 40, "hypothesis", "hypotheses")

    def source(hypothesis: Hypothesis) -> str:
        changes = [f"without the contested {_names(hypothesis.dropped, room)}"] * bool(
            hypothesis.dropped
        )
        changes += [f"with {s} for {origins[s]}" for s in hypothesis.support if origins[s] != s]
        return printable(f"{hypothesis.origin} {' and '.join(changes)}") if changes else ""

    rows = [
        ("score", "marginal", "hypothesis", "support", "alternative of" * any(map(source, shown)))
    ]
    rows += [
        (
            score(h),
            words.chance(h.marginal),
            printable(h.name),
            _names(h.support, room, 6),
            source(h),
        )
        for h in shown
    ]
    return [*table(rows, right=2), *rest] if shown else []


def _reason(conflict: Conflict, room: Room) -> str:
    if conflict.cause == "shared":
        return f"both rest on {_names(conflict.over, room, 6)}"
    if conflict.cause == "propagated":
        return printable("their supports {} and {} conflict".format(*conflict.over))
    return "declared to conflict" if conflict.cause == "declared" else "variants of one hypothesis"


def _conflicts(result: Interpretations, room: Room) -> list[str]:
    ordered = sorted(result.levels[-1].conflicts, key=lambda conflict: conflict.cause == "origin")
    shown, rest = room.cut(ordered, 20, "conflict")
    rows = [(printable(f"{c.first} x {c.second}"), _reason(c, room)) for c in shown]
    return ["Conflicts:", *table(rows), *rest] if rows else []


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
        lines.append(f"  Unassociated: {_names(branch.unassociated, room)}")
    return lines


def small_print(result: Interpretations, room: Room) -> Iterator[str]:
    """Yield what a reader has to know about the figures."""
    impossible = [name for level in result.levels for name in level.impossible]
    if impossible:
        yield f"Impossible, since their supports cannot hold together: {_names(impossible, room)}."
    if result.claims:
        yield "Hypotheses also exclude each other where their claims cannot all hold."
    if result.uneven and result.levels[-1].probabilities:
        yield "Interpretations differ in size, and a product of probabilities favours the shorter."
    if result.count is None and not result.timed_out:
        yield (
            "A part is past the work budget (--limit), so there is no count and no sum to divide "
            "by. The ranking goes by the product of scores"
            + ("." if result.proven else ", and something unlisted may be likelier.")
        )
