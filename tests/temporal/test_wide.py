"""Wide parts: dense sums against brute force, and approximations against exact sums."""

import json
import math
import random
from itertools import chain

import pytest
from brute_force import random_timed, show
from causal_world import drawn
from pytest import approx

import reasoner
from reasoner import LimitError
from reasoner.engine import dense, parts, sums
from reasoner.engine.sums import Sums

KINDS = pytest.mark.parametrize(
    "kind", [{"extras": True}, {"many": True, "edges": True}, {"causal": True}], ids=str
)


@pytest.fixture
def densely(monkeypatch):
    """Have no diagram, small blocks, and messages that must be worked out again."""
    monkeypatch.setattr(Sums, "_sparse", None)
    monkeypatch.setattr(dense, "_FUSED", 8)
    monkeypatch.setattr(dense, "_STORED", 1)


@pytest.fixture
def too_wide(monkeypatch):
    for name in ("_sparse", "_blocks", "diagram"):
        monkeypatch.setattr(Sums, name, None)


def worlds(seeds, kind):
    found = [drawn(seed, **kind) for seed in seeds]
    return [world for world in found if world.times and world.weights.any()]


def figures(timeline):
    return {
        (row["variable"], row["time"], row.get("value", True)): row["probability"]
        for row in timeline.records()
    }


def worst(*inputs):
    exact, rough = (reasoner.timeline(*inputs, exact=own) for own in (True, False))
    assert exact.exact and not rough.exact and rough.drift <= 0.02
    found = figures(rough)
    return max(abs(found[key] - p) for key, p in figures(exact).items())


@KINDS
def test_dense_sums(seeds, densely, kind):
    for seed, world in enumerate(worlds(seeds, kind)):
        text = world.text()
        for (name, t, value), p in figures(reasoner.timeline(text, exact=True)).items():
            assert p == approx(world.probability(world.has(name, value, t)), abs=1e-12), text
        for change in reasoner.explain(text, top=0, exact=True).changes:
            leaves = world.leaves(change.variable, change.was, change.start, change.end)
            assert change.probability == approx(world.probability(leaves)), text
        query = random_timed(random.Random(seed), list(world.times), world.horizon)
        (answer,) = reasoner.query(text, formulas=show(query), exact=True).queries
        assert answer.probability == approx(world.probability(world.holds(query)), abs=1e-12)


@pytest.mark.parametrize("size", [2, 3])
def test_a_chain_in_blocks_equals_its_diagram(seeds, size, monkeypatch):
    def answers(text, rows):
        changes = reasoner.explain(text, rows, top=0)
        figures = [own.probability for own in (*changes.changes, *changes.wrong_readings)]
        figures += [own.probability for own in changes.round_trips]
        figures += [row["probability"] for row in reasoner.timeline(text, rows).records()]
        found = reasoner.durations(text, rows).durations
        ranges = [end / rows.rows[-1][0] for own in found for end in (own.low, own.high)]
        return figures + [own.expected for own in found], ranges

    for seed in seeds[: len(seeds) // 5]:
        rng, values = random.Random(seed), ["x", "y", "z"][:size]
        text = f"variable s in {{{', '.join(values)}}}; reliability(s) = 0.8; "
        text += rng.choice(["eps(s) = 0.01", "eps(s) = 0.2", "eps(s) = 0.02; eps(s: x -> y) = 0"])
        text += rng.choice(["", "; [0] s = x", "; [0] s = x; [70] s != y; [500] s = x"])
        times = sorted(rng.sample(range(1, 400), 150))
        rows = [(t, "s", values[t // 90 % size] if rng.random() < 0.8 else "x") for t in times]
        monkeypatch.setattr(sums, "LONG", 10**9)
        figures, ranges = answers(text, reasoner.Rows(rows))
        monkeypatch.setattr(sums, "LONG", 2)
        monkeypatch.setattr(parts, "_LARGE", 2)
        assert answers(text, reasoner.Rows(rows)) == (approx(figures), approx(ranges, abs=0.03))


def test_evidence_that_outweighs_any_float():
    rows = [(t, "a", 1000 <= t < 4000) for t in range(5000)]
    text = "eps(*) = 0; eps(~*) = 0; reliability(a) = 0.9"
    assert reasoner.timeline(text, reasoner.Rows(rows)).fluents["a"][0].probability == approx(1)


def test_an_approximation_keeps_changes_that_matter_only_together():
    text = """[0] a & b & c; [3] a ^ b; [3] ~c -> ~a; [2] c ^ ~g; define g = ~(c | b) | (c ^ ~a)
    [2] ~a | ~c @ 0.5; [2] c ^ ~b @ 0.5; p(*) = 0.1; transient c
    eps(a) = 0.9; eps(~a) = 0.001; eps(b) = 0.9; eps(~b) = 0.02"""
    exact, rough = (figures(reasoner.timeline(text, exact=own)) for own in (True, False))
    assert rough == approx(exact, abs=0.02)


@KINDS
def test_small_scenarios_approximately(seeds, kind):
    for seed, world in enumerate(worlds(seeds, kind)):
        text = world.text()
        for (name, t, value), p in figures(reasoner.timeline(text, exact=False)).items():
            assert p == approx(world.probability(world.has(name, value, t)), abs=0.02), text
        query = random_timed(random.Random(seed), list(world.times), world.horizon)
        (exact,), (rough,) = (
            reasoner.query(text, formulas=show(query), exact=own).queries for own in (True, False)
        )
        assert rough.probability == approx(exact.probability, abs=0.02), (text, query)
        if "certain" in (exact.verdict, rough.verdict) and None not in (
            exact.verdict,
            rough.verdict,
        ):
            assert exact.verdict == rough.verdict


def network(rng, probes=400):
    """Probes over 12 to 18 links, some of which are always probed together, or are redundant."""
    links = [f"l{i}" for i in range(rng.randint(12, 18))]
    units = [links[:2], links[2:4], *([link] for link in links[4:])]
    routes = [[*chain(*rng.sample(units, rng.randint(1, 4)))] for _ in range(25)]
    spare = {i: rng.choice(links) for i in range(3)}
    fall, rise = rng.choice([(2e-4, 0.02), (1e-3, 0.05), (3e-4, 3e-4)])
    lines = [f"eps(*) = {fall}; eps(~*) = {rise}; reliability(r*) = 0.97"]
    lines += [f"[0] {' & '.join(links)}"] * (fall == rise or rng.random() < 0.5)
    for i, route in enumerate(routes):
        lines.append(
            f"define r{i} = {' & '.join(route)}" + (f" | {spare[i]}" if i in spare else "")
        )
    up, rows = dict.fromkeys(links, True), []
    for t in range(1, probes):
        up = {link: now != (rng.random() < (fall if now else rise)) for link, now in up.items()}
        i = rng.randrange(len(routes))
        works = all(map(up.get, routes[i])) or (i in spare and up[spare[i]])
        rows.append((t, f"r{i}", works != (rng.random() < 0.03)))
    return "\n".join(lines), reasoner.Rows(rows)


def entangled(rng, size, steps, eps):
    names = [f"v{i}" for i in range(size)]
    lines = [f"eps(*) = {eps}", f"[0] {' & '.join(names)}"]
    for t in range(1, steps + 1):
        literals = ["~" * (rng.random() < 0.5) + name for name in rng.sample(names, 3)]
        joined = rng.choice(["{} | {} | {}"] * 4 + ["{} <-> {}", "{} ^ {} ^ {}"]).format(*literals)
        lines.append(f"[{t}] {joined}" + " @ 0.9" * (rng.random() < 0.2))
    return "\n".join(lines)


def test_networks_are_within_two_points(seeds):
    for seed in seeds[: len(seeds) // 8]:
        assert worst(*network(random.Random(seed))) < 0.02, seed


def test_entangled_scenarios_are_within_two_points(seeds):
    for seed in seeds[: len(seeds) // 5]:
        rng = random.Random(seed)
        text = entangled(rng, rng.randint(8, 13), 40, rng.choice([1e-4, 1e-3, 0.01]))
        assert worst(text) < 0.02, seed


def test_two_changes_that_explain_nothing_alone():
    rows = [(t, "site", not 200 <= t < 260) for t in range(400)]
    text = "define site = a | b; eps(*) = 1e-4; eps(~*) = 0.01; [0] a & b"
    assert worst(text + "; reliability(site) = 0.95", reasoner.Rows(rows)) < 0.02
    assert worst(text, reasoner.Rows(rows)) < 0.02


def test_twenty_entangled_variables_are_exact():
    text = entangled(random.Random(0), 20, 100, 0.01)
    both = reasoner.query(text, formulas=["[50] v0 & v1", "[50] v0 & ~v1", "[50] v0"], limit=1)
    halves, whole = both.queries[:2], both.queries[2]
    assert both.exact and sum(own.probability for own in halves) == approx(whole.probability)
    assert 0.01 < whole.probability < 0.99


def test_every_command_says_so_and_repeats_itself(too_wide, cli):
    text = "eps(*) = 0.01; [0] a & b; [5] ~a | ~b; [7] a @ 0.6; [8] ~a @ 0.9; [9] ~a @ 0.9"
    for command, *options in (
        ["explain", "--top", "0"],
        ["query", "-q", "[5] a"],
        ["timeline"],
        ["durations"],
        ["next"],
        ["fit"],
    ):
        ran = cli(command, "-e", text, *options)
        assert "≈" in ran.out and "last tightening" in " ".join(ran.out.split()), command
        assert cli(command, "-e", text, *options) == ran
        document = cli(command, "-e", text, *options, "--json").out
        assert json.loads(document)["exact"] is False
        assert document.count('"exact": false') > (command != "fit"), command
        refused = cli(command, "-e", text, *options, "--exact")
        assert refused.status == 2 and "too wide for exact probabilities" in refused.err


def test_forced_figures_stay_exact(too_wide):
    text = "eps(*) = 0.01; [0] a & b & c; [5] ~a | ~b; [5] ~c"
    result = reasoner.explain(text)
    assert {c.variable: c.exact for c in result.changes} == {"a": False, "b": False, "c": True}
    assert (result.count, result.proven) == (2, True)
    certain, impossible = reasoner.query(text, formulas=["[5] ~a | ~b", "[5] a & b"]).queries
    assert (certain.verdict, impossible.verdict) == ("certain", "impossible")
    assert certain.exact and impossible.exact


def test_what_does_not_settle_is_refused(too_wide, monkeypatch):
    monkeypatch.setattr("reasoner.engine.approximation.BUDGET", 10**6)
    text = entangled(random.Random(0), 20, 100, 0.02)
    with pytest.raises(LimitError, match="approximate ones do not settle"):
        reasoner.timeline(text)
    assert reasoner.explain(text, top=0).too_wide


def test_a_contradiction_is_no_failure_to_settle(too_wide):
    with pytest.raises(reasoner.Contradiction):
        reasoner.timeline("[1] a ^ b; [1] b ^ c; [1] a ^ c; [2] a | b")


def test_explanations_of_a_wide_history_are_minimal_and_weighed(too_wide, monkeypatch):
    text = "eps(*) = 0.001; [0] a & b & c;" + ";".join(
        f"[{t}] " + ("a & b | c" if t < 30 else "~a | ~b") for t in range(1, 60)
    )
    rough = reasoner.explain(text, limit=100, top=2)
    monkeypatch.undo()
    exact = reasoner.explain(text, top=2)
    assert not rough.exact and rough.count is None and not rough.proven
    for one, other in zip(*(sorted(own.explanations, key=repr) for own in (rough, exact))):
        assert [s[:4] for s in one.surprises] == [s[:4] for s in other.surprises]
        assert one.probability == approx(other.probability, abs=0.02)


def test_rates_are_fitted_approximately():
    text, rows = network(random.Random(1), 300)
    text = "eps(*) = ?; eps(~*) = ?" + text[text.index("; reliability") :]
    exact, rough = (reasoner.fit(text, rows, exact=own) for own in (True, False))
    assert rough.log_likelihood == approx(exact.log_likelihood, abs=0.5)
    assert math.log(rough.fluents["l0"].eps / exact.fluents["l0"].eps) == approx(0, abs=0.3)


def test_a_search_copes_with_a_screen_that_leaves_nothing_open(densely, monkeypatch):
    """One failure accounts for every probe, and each other explanation needs several."""
    monkeypatch.setattr(Sums, "diagram", None)
    others = [f"b{i}" for i in range(6)]
    probes = [f"[{t}] ~a | ~{name}" for t, name in enumerate(others * 2, 1)]
    scenario = "\n".join(["eps(*) = 1e-6", "[0] a & " + " & ".join(others), *probes])
    scenario += "\n[1] ~a | ~b1"
    best = reasoner.explain(scenario, limit=1).explanations[0]
    assert [(own.variable, own.start, own.end) for own in best.surprises] == [("a", 0, 1)]
