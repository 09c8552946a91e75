"""Put our JSON reports into the peers' form, and compare answers.

Costs are recomputed from the surprises or hypotheses that a report lists, so a wrong answer
cannot pass on the strength of its own figures.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

from benchmarks.peers.exchange import Answer
from benchmarks.peers.trellis import Trellis, unroll

COST_TOLERANCE = 1e-4
"""Some peers optimise rounded costs, and so may miss a near tie."""
PROBABILITY_TOLERANCE = 1e-6
ESTIMATE_TOLERANCE = 0.03
"""A share. A likeliest history has not quite the changes that are each more likely than not."""


class WrongAnswer(Exception):
    """A report is at odds with the problem, or with itself."""


def read_count(report: Any, _: Any) -> Answer:
    """Read the count, where it is known."""
    return {} if report["count"] is None else {"count": int(report["count"])}


def read_explanations(report: Any, scenario: Any) -> Answer:
    """Read the output of `explain --candidates`."""
    trellis = unroll(scenario)
    listed = report["explanations"]
    costs = [trellis.cost(_replay(each["surprises"], scenario, trellis)) for each in listed]
    _check_proportional(listed, costs)
    return {**read_count(report, scenario), "costs": costs}


def read_timeline(report: Any, scenario: Any) -> Answer:
    """Read the output of `timeline`."""
    marginals = {
        (name, entry["time"]): entry["probability"]
        for name, entries in report["fluents"].items()
        for entry in entries
    }
    points = [(scenario["names"][fluent - 1], time) for fluent, time in unroll(scenario).points]
    if marginals.keys() != set(points):
        raise WrongAnswer("the times are not the relevant ones")
    return {"marginals": [marginals[point] for point in points]}


def read_changes(report: Any, _: Any) -> Answer:
    """Read the output of `explain --top 0`."""
    return {"estimate": sum(change["probability"] > 0.5 for change in report["changes"])}


def read_fit(report: Any, _: Any) -> Answer:
    """Read the one reliability in the output of `fit`."""
    return {"estimate": report["reliabilities"][0]["probability"]}


def read_ranking(report: Any, graph: Any) -> Answer:
    """Read the output of `interpret --ranking-only`."""
    listed = [{int(name[1:]) for name in own["hypotheses"]} for own in report["interpretations"]]
    if not (listed and report["proven"]):
        raise WrongAnswer("the best set is not proven")
    if any(len(listed[0].intersection(group)) > 1 for group in graph.get("groups", ())):
        raise WrongAnswer("the best set has a conflict")
    return {"costs": [-math.fsum(math.log(graph["weights"][i]) for i in own) for own in listed]}


def read_interpretations(report: Any, graph: Any) -> Answer:
    """Read the output of `interpret`."""
    listed, costs = report["interpretations"], read_ranking(report, graph)["costs"]
    _check_proportional(listed, costs)
    marginals = {entry["name"]: entry["marginal"] for entry in report["hypotheses"]}
    if report["count"] is None or None in marginals.values():
        raise WrongAnswer("the count or a marginal is missing")
    return {
        "count": int(report["count"]),
        "costs": costs,
        "probabilities": [each["probability"] for each in listed],
        "marginals": [marginals[f"H{number}"] for number in range(len(graph["weights"]))],
    }


def disagreements(answers: Mapping[str, Answer]) -> Iterator[str]:
    """Say where any two solvers differ."""
    for (one, first), (other, second) in combinations(answers.items(), 2):
        for what in _differences(first, second):
            yield f"{one} and {other} differ in {what}"


def _differences(first: Answer, second: Answer) -> Iterator[str]:
    # A peer that counts also lists the top ten; the others find the best answer only.
    counted = "count" in first and "count" in second
    if counted and first["count"] != second["count"]:
        yield f"count ({first['count']}, {second['count']})"
    if "costs" in first and "costs" in second:
        top = None if counted else 1
        if not _close(first["costs"][:top], second["costs"][:top], COST_TOLERANCE):
            yield "weights"
    if "estimate" in first and "estimate" in second:
        one, other = first["estimate"], second["estimate"]
        if not math.isclose(one, other, rel_tol=ESTIMATE_TOLERANCE):
            yield f"estimate ({one}, {other})"
    for key in "probabilities", "marginals":
        both = key in first and key in second
        if both and not _close(first[key], second[key], PROBABILITY_TOLERANCE):
            yield key


def _close(first: Sequence[float], second: Sequence[float], tolerance: float) -> bool:
    return len(first) == len(second) and all(abs(a - b) <= tolerance for a, b in zip(first, second))


def _check_proportional(listed: Sequence[Any], costs: Sequence[float]) -> None:
    """Check that the probabilities are the weights divided by one total."""
    if not listed or any(each["log10_probability"] is None for each in listed):
        raise WrongAnswer("a probability is missing")
    totals = [each["log10_probability"] * math.log(10) + cost for each, cost in zip(listed, costs)]
    if max(totals) - min(totals) > PROBABILITY_TOLERANCE:
        raise WrongAnswer("the probabilities are out of proportion to the weights")


def _replay(surprises: Sequence[Any], scenario: Any, trellis: Trellis) -> set[int]:
    """Return the points that hold under `surprises`. Each fluent's first value must be observed."""
    fluents = {name: number for number, name in enumerate(scenario["names"], 1)}
    changes = {}
    for surprise in surprises:
        name = surprise["fluent"].removeprefix("~")
        ends = [trellis.points.get((fluents[name], surprise[end])) for end in ("from", "to")]
        changes[tuple(ends)] = name == surprise["fluent"]
    true = {clause[0] for clause in trellis.clauses if len(clause) == 1 and clause[0] > 0}
    for before, after, _ in trellis.steps:
        was = before in true
        changed = changes.get((before, after)) == was
        if changed:
            del changes[before, after]
        (true.add if was != changed else true.discard)(after)
    if changes:
        raise WrongAnswer("a surprise is no change between consecutive relevant times")
    if not all(any((abs(n) in true) == (n > 0) for n in clause) for clause in trellis.clauses):
        raise WrongAnswer("a candidate does not explain the observations")
    return true
