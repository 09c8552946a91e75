"""Each route through a set packing, against all its subsets, and against Murty's method."""

import heapq
import itertools
import math
import random

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import linear_sum_assignment

import reasoner
from benchmarks.workloads import hypotheses, tracks
from reasoner import Hypotheses, LimitError, Text
from reasoner.hierarchy import selection
from reasoner.hierarchy.packing import diagram, enumeration, optimiser, order, sampling, steps
from reasoner.hierarchy.packing.problem import Packing
from reasoner.hierarchy.theory import certified


def random_rows(seed):
    rng = random.Random(seed)
    supports, spread = [f"d{i}" for i in range(rng.randint(2, 10))], rng.choice([0.3, 3, 300])
    return [
        {
            "hypothesis": f"h{i}",
            "supports": rng.sample(supports, rng.randint(1, min(3, len(supports)))),
            "logweight": rng.uniform(-spread / 2, spread),
        }
        for i in range(rng.randint(1, 11))
    ]


def by_definition(rows, optional):
    """Return each interpretation's log score, best first."""
    named = {row["hypothesis"]: row for row in rows}
    sets = [frozenset()]
    for name, row in named.items():
        rivals = {other for other in named if set(named[other]["supports"]) & set(row["supports"])}
        sets += [own | {name} for own in sets if own.isdisjoint(rivals)]
    kept = [own for own in sets if optional or not any(own < other for other in sets)]
    scores = {own: math.fsum(named[name]["logweight"] for name in own) for own in kept}
    return dict(sorted(scores.items(), key=lambda item: -item[1]))


def shares(scores, rows):
    total = np.logaddexp.reduce(list(scores.values()))
    return {
        name: sum(math.exp(score - total) for own, score in scores.items() if name in own)
        for name in (row["hypothesis"] for row in rows)
    }


def marginals(result):
    return {hypothesis.name: hypothesis.marginal for hypothesis in result.hypotheses}


@pytest.fixture(params=["natural order", "Sloan's order", "enumeration", "pieces", "HiGHS"])
def route(request, monkeypatch):
    """Force one route, and return the options that go with it."""
    if request.param == "Sloan's order":
        monkeypatch.setattr(order, "_FEW_OPEN", -1)
        monkeypatch.setattr(steps, "_WORTH_MOVING", 1)
    if request.param == "enumeration":
        monkeypatch.setattr(selection, "compile_packing", lambda *_: None)
        monkeypatch.setattr(enumeration, "_BATCH", 2)
    if request.param == "HiGHS":
        monkeypatch.setattr(optimiser, "compile_packing", lambda *_: None)
    return {"exact": False, "ranking_only": True} if request.param in ("pieces", "HiGHS") else {}


@pytest.mark.parametrize("optional", [False, True])
def test_every_route_follows_the_definition(seeds, route, optional):
    for seed in seeds[:25] if route else seeds:
        rows = random_rows(seed)
        expected = by_definition(rows, optional)
        result = reasoner.interpret(Hypotheses(rows), top=4, optional=optional, **route)
        listed = result.interpretations
        assert [frozenset(own.hypotheses) for own in listed] == list(expected)[:4], seed
        assert [own.log_score for own in listed] == approx(list(expected.values())[:4])
        assert result.proven and result.exact
        if not route:
            assert result.count == len(expected), seed
            assert marginals(result) == approx(shares(expected, rows)), seed
            assert math.prod(part.count for part in result.parts) == result.count


def test_a_zero_score_ranks_last_on_every_route(route):
    text = "evidence a = 0; evidence b, c = 0.5; evidence d = 0.2; conflict a, b; conflict b, c, d"
    result = reasoner.interpret(text, **route)
    assert result.interpretations[0].hypotheses == ("b",)
    assert [own.log_score for own in result.interpretations[1:]] == [-math.inf] * 2
    if not route:
        assert marginals(result) == approx({"a": 0, "b": 1, "c": 0, "d": 0})


def murty(costs, top):
    """Return the least costs of assigning each row its own column, by Murty's partitioning."""
    heap, found, tick = [], [], itertools.count()

    def offer(matrix):
        rows, columns = linear_sum_assignment(matrix)
        if (cost := matrix[rows, columns].sum()) < 1e8:
            heapq.heappush(heap, (cost, next(tick), matrix, columns))

    offer(costs)
    while heap and len(found) < top:
        cost, _, matrix, columns = heapq.heappop(heap)
        found.append(cost)
        for row, column in enumerate(columns):
            without = matrix.copy()
            without[row, column] = 1e9
            offer(without)
            matrix = matrix.copy()
            matrix[row, np.arange(matrix.shape[1]) != column] = 1e9
    return found


@pytest.mark.parametrize(("size", "more"), [(4, 0), (7, 2), (9, 0), (25, 5), (40, 0)])
@pytest.mark.parametrize("optional", [False, True])
def test_the_top_ten_assignments_are_murtys(size, more, optional):
    scores = np.random.default_rng(size).normal(1, 2, (size, size + more))
    rows = [
        {"hypothesis": f"t{t}d{d}", "supports": f"t{t} d{d}", "logweight": score}
        for (t, d), score in np.ndenumerate(scores)
    ]
    misses = np.where(np.eye(size), 0, 1e9)
    costs = np.hstack([-scores, misses]) if optional else -scores
    result = reasoner.interpret(Hypotheses(rows), optional=optional, ranking_only=True, limit=10**5)
    assert [-own.log_score for own in result.interpretations] == approx(murty(costs, 10))
    assert result.proven


def test_full_assignments_are_counted_whichever_side_is_longer():
    for tracks_, detections in (11, 11), (30, 7), (7, 30):
        pairs = itertools.product(range(tracks_), range(detections))
        result = reasoner.interpret(Hypotheses([(f"t{t}d{d}", f"t{t} d{d}", 2) for t, d in pairs]))
        few, many = sorted((tracks_, detections))
        assert result.count == math.perm(many, few)
        assert list(marginals(result).values()) == approx([1 / many] * few * many)


def test_a_dense_graph_is_enumerated_as_the_diagram_sums_it():
    rng = random.Random(0)
    pairs = [pair for pair in itertools.combinations(range(70), 2) if rng.random() < 0.7]
    packing, scores = Packing.of(pairs, 70, True), np.random.default_rng(0).normal(size=70)
    visited = enumeration.enumerate_sets(packing, scores, 1, 10**6)
    summed = diagram.compile_packing(packing, 10**7)
    assert visited.number == summed.count
    assert visited.marginals == approx(diagram.Distribution(summed, scores).shares())


@pytest.mark.parametrize("optional", [False, True])
def test_runners_up_from_near_the_best_are_those_of_the_diagram(seeds, monkeypatch, optional):
    monkeypatch.setattr(optimiser, "_EDGES", 600)  # A whole piece is too wide, and a share is not.
    monkeypatch.setattr(optimiser, "_EDGES_EACH", 0)
    for seed in seeds[: len(seeds) // 8]:
        text = hypotheses.sparse(30, random.Random(seed)).files["input.scn"]
        exact, optimised = (
            reasoner.interpret(text, top=6, optional=optional, ranking_only=True, exact=exact)
            for exact in (True, False)
        )
        assert optimised.proven and optimised.interpretations == exact.interpretations, seed


def test_clingo_rejects_what_is_no_interpretation():
    proposed = [np.array(own) for own in ([0, 1], [0], [0, 2], [1])]
    for maximal, kept in (True, [[0, 2], [1]]), (False, [[0], [0, 2], [1]]):
        packing = Packing.of([[0, 1], [1, 2]], 3, maximal)
        assert [own.tolist() for own in certified(packing, proposed)] == kept


@pytest.mark.parametrize("optional", [False, True])
def test_sampled_marginals_are_close_labelled_and_repeatable(monkeypatch, optional):
    monkeypatch.setattr(sampling, "_EDGES", 300)  # So that no block is the whole.
    text = hypotheses.sparse(30, random.Random(1), degree=4).files["input.scn"]
    exact = reasoner.interpret(text, optional=optional, exact=True)
    sampled = reasoner.interpret(text, optional=optional, exact=False)
    assert marginals(sampled) == approx(marginals(exact), abs=0.05)
    assert marginals(sampled) != approx(marginals(exact), abs=1e-6)
    assert sampled.interpretations[0].hypotheses == exact.interpretations[0].hypotheses
    document = sampled.to_json()
    assert document["exact"] is False and not any(own["exact"] for own in document["hypotheses"])
    assert sampled.settled and "≈" in sampled.to_text() and "≈" in sampled.to_html()
    assert exact.to_json()["exact"] is True and "≈" not in exact.to_text()
    assert reasoner.interpret(text, optional=optional, exact=False).to_json() == document


def test_exact_refuses_what_would_be_approximated():
    text = hypotheses.sparse(80, random.Random(0)).files["input.scn"]
    with pytest.raises(LimitError, match="too entangled to sum exactly"):
        reasoner.interpret(text, exact=True, limit=100)
    with pytest.raises(LimitError, match="more interpretations than the work budget"):
        reasoner.interpret(text, top=None, limit=100)


def test_a_search_past_its_budget_is_not_called_proven():
    text = hypotheses.sparse(150, random.Random(0), degree=12).files["input.scn"]
    result = reasoner.interpret(text, top=1, limit=1, optional=True, ranking_only=True)
    assert not result.proven and "a better set may exist" in result.to_text()


def test_three_thousand_on_one_support_are_one_group():
    rows = [(f"h{i}", "d", 1 + i) for i in range(3000)]
    result = reasoner.interpret(Hypotheses(rows))
    assert (result.count, result.interpretations[0].hypotheses) == (3000, ("h2999",))
    assert len(reasoner.facts(Hypotheses(rows)).splitlines()) < 13_000
    assert "all rest on d" in result.to_text(full=True) and result.to_html()


def test_most_simulated_targets_are_recovered():
    scans, truth = tracks.simulate(20, random.Random(0))
    table = Text(tracks.table(list(tracks.candidates(scans))).files["tracks.csv"], log=True)
    result = reasoner.interpret(table, optional=True, ranking_only=True, top=1)
    supports = {own.name: set(own.support) for own in result.hypotheses}
    best = [supports[name] for name in result.interpretations[0].hypotheses]
    assert sum(any(len(own & set(real)) >= 4 for own in best) for real in truth) >= 15
