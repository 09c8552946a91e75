"""Results as the documents that `--json` prints."""

import math
from functools import cache, singledispatch
from operator import or_

from reasoner.clock import UNITS, Moment
from reasoner.reports.words import digits
from reasoner.results.base import Record, Result, Weighed
from reasoner.results.durations import Durations, Probes
from reasoner.results.explanations import (
    Cause,
    Change,
    Check,
    Count,
    Explanation,
    Explanations,
    Part,
    Surprise,
    WrongReadings,
)
from reasoner.results.histories import Answers, Fit, Rates, Timeline
from reasoner.results.interpretations import Contest, Hypothesis, Interpretation, Interpretations

UNANSWERED: dict[str, Record] = {
    "explain": {
        "count": None,
        "proven": False,
        "normalised": "minimal",
        "explanations": [],
        "parts": [],
        "changes": None,
        "wrong_readings": None,
    },
    "count": {"count": None},
    "check": {"explanation": None, "minimal": None, "compact": None},
    "query": {"queries": []},
    "timeline": {"fluents": {}},
    "durations": {"durations": []},
    "next": {"probes": []},
    "fit": {"fluents": {}},
    "interpret": {
        "level": None,
        "count": None,
        "proven": False,
        "hypotheses": [],
        "interpretations": [],
        "parts": [],
        "greedy": None,
        "tree": [],
    },
}
"""What each command's document holds when time runs out before anything is found."""


def document(result: Result) -> Record:
    """Return a result as plain data."""
    body = _body(result)
    if not isinstance(result, Count | Check):  # Those are never approximate.
        body |= {"exact": result.exact, "drift": result.drift}
    return body | (timed_out() if result.timed_out else {})


def timed_out() -> Record:
    """Return the keys that mark a document as cut short."""
    return {"complete": False, "timed_out": True}


@singledispatch
def _body(result: Result) -> Record:
    raise TypeError(type(result))


@_body.register
def _explanations(result: Explanations) -> Record:
    surprise = cache(_surprise)  # The top explanations of a large input share nearly all of theirs.

    def explanation(found: Explanation) -> Record:
        return (
            _weighed(found)
            | {
                "surprises": list(map(surprise, found.surprises)),
                "discarded": [
                    {"file": place.file, "line": place.line} for place in found.discarded
                ],
            }
            | _order(found)
            | ({"abduced": [*found.abduced], "shown": [*found.shown]} if result.extended else {})
            | ({"exact_probability": found.exact_probability} if result.first_order else {})
        )

    def listing(whole: Explanations | Part) -> Record:
        return _count(whole.count) | {
            "proven": whole.proven,
            "normalised": whole.normalised,
            "explanations": list(map(explanation, whole.explanations)),
        }

    body = listing(result) | {
        "parts": [
            listing(part)
            | {
                "overlapping": part.overlapping,
                "route": part.route,
                "representative": part.representative,
            }
            | _marked(part.exact)
            for part in result.parts
        ],
        "changes": None if result.changes is None else list(map(_change, result.changes)),
        "wrong_readings": None if result.wrong_readings is None else _wrong(result.wrong_readings),
        "rivals": [
            {"changes": list(map(_change, changes)), "count": count, "probability": probability}
            | _marked(changes[0].exact)
            for changes, count, probability in result.rivals
        ],
        "round_trips": [
            {
                "variable": name,
                "from": time_value(start),
                "to": time_value(end),
                "probability": probability,
            }
            for start, end, name, probability in result.round_trips
        ],
        "too_wide": list(result.too_wide),
        "reliabilities": [own._asdict() for own in result.reliabilities],
        "suspects": [
            {
                "fluent": s.variable,
                "value": s.value,
                "time": time_value(s.time),
                "probability": s.probability,
            }
            for s in result.suspects
        ],
        "rates": {
            rates.variable: _rates(rates)
            for rates in result.rates
            if rates.source not in ("given", "transient")
        },
    }
    if result.causal:
        body["idle"] = [own._asdict() | {"time": time_value(own.time)} for own in result.idle]
    if result.first_order:
        body["fleeting"] = [own._asdict() for own in result.fleeting]
    if result.working:
        body["steps"] = {
            "relevant_times": {t.variable: list(map(time_value, t.times)) for t in result.tracks},
            "persistence": list(map(surprise, result.working.persistence)),
            "candidates": list(map(explanation, result.working.candidates)),
            "pointwise": list(map(digits, result.working.pointwise)),
        }
    return body


@_body.register
def _counted(result: Count) -> Record:
    return _count(result.count)


@_body.register
def _check(result: Check) -> Record:
    example = result.counterexample
    return result.records()[0] | {
        "counterexample": None if example is None else list(map(_surprise, example))
    }


@_body.register
def _answers(result: Answers) -> Record:
    return {
        "queries": [
            {"formula": answer.formula} | _weighed(answer) | {"verdict": answer.verdict}
            for answer in result.queries
        ]
    }


@_body.register
def _timeline(result: Timeline) -> Record:
    return {
        "fluents": {
            name: [
                {
                    "time": time_value(time),
                    "probability" if isinstance(own, float) else "values": own,
                }
                | _marked(result.is_exact(name, time))
                for time, own in marginals
            ]
            for name, marginals in result.fluents.items()
        }
    }


@_body.register
def _durations(result: Durations) -> Record:
    times = (
        {"start": time_value(own.start), "end": time_value(own.end)} for own in result.durations
    )
    return {
        "unit": "seconds" if result.clock.continuous else "steps",
        "durations": list(map(or_, result.records(), times)),
    }


@_body.register
def _probes(result: Probes) -> Record:
    return {"time": time_value(result.time), "probes": result.records()}


@_body.register
def _fit(result: Fit) -> Record:
    body: Record = {"fluents": {name: _rates(r) for name, r in result.fluents.items()}}
    body["log_likelihood"] = result.log_likelihood
    body["reliabilities"] = [own._asdict() for own in result.reliabilities]
    if result.clock.unit():
        body["step_seconds"] = result.clock.step / UNITS["s"]
    return body


@_body.register
def _interpretations(result: Interpretations) -> Record:
    def interpretation(found: Interpretation) -> Record:
        return (
            _weighed(found)
            | {
                "log_score": _finite(found.log_score),
                "hypotheses": list(found.hypotheses),
            }
            | ({"shown": list(found.shown)} if result.extended else {})
        )

    def part(contest: Contest) -> Record:
        return _count(contest.count) | {
            "hypotheses": list(contest.hypotheses),
            "interpretations": list(map(interpretation, contest.interpretations)),
            "proven": contest.proven,
            "exact": contest.exact,
            "swayed": contest.swayed,
        }

    return (
        {"level": result.level}
        | _count(result.count)
        | {
            "proven": result.proven,
            "hypotheses": list(map(_hypothesis, result.hypotheses)),
            "interpretations": list(map(interpretation, result.interpretations)),
            "parts": list(map(part, result.parts)),
            "greedy": result.greedy and interpretation(result.greedy),
            "tree": [
                branch._asdict()
                | {"hypotheses": list(branch.hypotheses), "unassociated": list(branch.unassociated)}
                for branch in result.tree
            ],
            "impossible": [name for level in result.levels for name in level.impossible],
        }
    )


def _hypothesis(hypothesis: Hypothesis) -> Record:
    return {
        "name": hypothesis.name,
        "origin": hypothesis.origin,
        "support": list(hypothesis.support),
        "probability": hypothesis.score,
        "log10_probability": _finite(hypothesis.log10_score),
        "marginal": hypothesis.marginal,
        "exact": hypothesis.exact,
    }


def _change(change: Change) -> Record:
    return (
        {
            "variable": change.variable,
            "was": change.was,
            "became": change.became,
            "from": time_value(change.start),
            "to": time_value(change.end),
            "probability": change.probability,
            "likeliest": {
                "from": time_value(change.likeliest[0]),
                "to": time_value(change.likeliest[1]),
            },
        }
        | ({"causes": list(map(_cause, change.causes))} if change.causes else {})
        | _marked(change.exact)
    )


def _cause(cause: Cause) -> Record:
    action, time, condition, place, share = cause
    what: Record = (
        {"if": condition} if time is None else {"action": action, "time": time_value(time)}
    )
    return what | {"file": place.file, "line": place.line, "share": share}


def _wrong(readings: WrongReadings) -> list[Record]:
    rows = readings.records()
    for row, time, exact in zip(rows, map(time_value, readings.times), readings.exact):
        row["time"] = time
        if not exact:
            row |= _marked(exact)
    return rows


def _marked(exact: bool) -> Record:
    return {} if exact else {"exact": False}


def _order(found: Explanation) -> Record:
    if not found.order:
        return {}
    places = {surprise: i for i, surprise in enumerate(found.surprises)}
    return {"order": [[places[first], places[second]] for first, second in found.order]}


def _surprise(surprise: Surprise) -> Record:
    return {
        "fluent": surprise.fluent,
        "from": time_value(surprise.start),
        "to": time_value(surprise.end),
        "probability": surprise.probability,
    }


def _rates(rates: Rates) -> Record:
    drawn = rates.source == "transient"
    arrows = [
        {"from": x, "to": y, "rate": rate, "source": source} | ({"if": when} if when else {})
        for x, y, rate, source, when in rates.arrows
        if when or rates.p is None
    ]
    if rates.p is None:
        return {"prior": dict(rates.prior), "arrows": arrows, "source": rates.source}
    return {
        "p": rates.p,
        "eps": None if drawn else rates.eps,
        "eps_not": None if drawn else rates.eps_not,
        "source": rates.source,
    } | ({"arrows": arrows} if arrows else {})


def _weighed(weighed: Weighed) -> Record:
    return {
        "probability": weighed.probability,
        "log10_probability": _finite(weighed.log10_probability),
    } | _marked(weighed.exact)


def _count(count: int | None) -> Record:
    return {"count": None if count is None else digits(count), "complete": count is not None}


def time_value(moment: Moment) -> int | str:
    if not isinstance(moment, int):
        return moment.isoformat()
    return moment if abs(moment) <= 2**53 else str(moment)  # JavaScript would round it.


def _finite(number: float | None) -> float | None:
    return None if number == -math.inf else number
