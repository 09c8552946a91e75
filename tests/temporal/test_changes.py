"""Likely changes and wrong readings, against all of a scenario's histories written out."""

import csv
import io
import json
import random
from collections import Counter
from functools import cache
from itertools import combinations, pairwise, product

import numpy as np
import pytest
from brute_force import World, domain, equals, show
from causal_world import drawn
from pytest import approx

import reasoner
from benchmarks.workloads import probes
from benchmarks.workloads.instance import Instance
from reasoner import Rows
from reasoner.temporal import explain as explaining

LISTED = 0.1
"""Every change this likely is listed."""
ROUNDING = 1e-9

KINDS = {
    "plain": {},
    "edges": {"edges": True},
    "extras": {"extras": True},
    "many": {"many": True},
    "everything": {"many": True, "edges": True, "extras": True},
    "causes": {"causal": True},
    "causes and all": {"causal": True, "edges": True, "extras": True},
}


def chance(world, name, was, start, end):
    return world.probability(world.leaves(name, was, start, end))


def stretches(world, name, start=0, end=np.inf):
    return list(pairwise(t for t in world.times[name] if start <= t <= end))


def persistent(world):
    return [name for name in world.times if not world.transient(name)]


def windows(result, name, was):
    return [(c.start, c.end) for c in result.changes if (c.variable, c.was) == (name, was)]


def is_covered(result, name, was, t, u):
    return any(start <= t and u <= end for start, end in windows(result, name, was))


def probabilities_are_exact(world, result):
    for c in result.changes:
        assert c.probability > 0
        assert c.probability == approx(chance(world, c.variable, c.was, c.start, c.end), rel=1e-7)


def windows_are_in_order_and_apart(world, result):
    assert [c.start for c in result.changes] == sorted(c.start for c in result.changes)
    for c in result.changes:
        assert c.variable in persistent(world)
        assert c.start < c.end and {c.start, c.end} <= set(world.times[c.variable])
        own = windows(result, c.variable, c.was)
        assert all(end <= start for (_, end), (start, _) in pairwise(own))


def likely_stretches_are_listed(world, result):
    for name in persistent(world):
        for was, (t, u) in product(domain(name), stretches(world, name)):
            if chance(world, name, was, t, u) > LISTED + ROUNDING:
                assert is_covered(result, name, was, t, u), (name, was, t, u)


def unlikely_changes_are_rivals(world, result):
    rivals = {change for own in result.rivals for change in own.changes}
    assert rivals <= set(result.changes)
    assert {c for c in result.changes if c.probability < LISTED - ROUNDING} <= rivals


def windows_are_no_wider_than_needed(world, result):
    """An end stretch, with all that lies beyond it, holds over a thousandth of the chance."""
    for c in result.changes:
        every = {s: chance(world, c.variable, c.was, *s) for s in stretches(world, c.variable)}
        first, *_ = inside = stretches(world, c.variable, c.start, c.end)
        assert sum(p for s, p in every.items() if s <= first) > c.probability / 1000, c
        assert sum(p for s, p in every.items() if s >= inside[-1]) > c.probability / 1000, c


def windows_hold_nearly_all(world, result):
    """Taking in a neighbouring stretch that no other window has would add under a tenth."""
    for c in result.changes:
        for t, u in stretches(world, c.variable):
            if (u == c.start or t == c.end) and not is_covered(result, c.variable, c.was, t, u):
                wider = chance(world, c.variable, c.was, min(t, c.start), max(u, c.end))
                assert wider < c.probability * 1.1, (c, t, u)


def the_likeliest_stretch_is_named(world, result):
    for c in result.changes:
        inside = stretches(world, c.variable, c.start, c.end)
        chances = {stretch: chance(world, c.variable, c.was, *stretch) for stretch in inside}
        assert c.likeliest in chances
        assert chances[c.likeliest] == approx(max(chances.values()), rel=1e-7), c


def the_likeliest_next_value_is_named(world, result):
    """The next value may be judged at the window's end, at its likeliest stretch, or at each."""
    for c in result.changes:

        def going_to(value, spans, c=c):
            has = world.has
            return sum(
                world.probability(has(c.variable, c.was, t) & has(c.variable, value, u))
                for t, u in spans
            )

        others = [value for value in domain(c.variable) if value != c.was]
        inside = stretches(world, c.variable, c.start, c.end)
        assert c.became in others
        assert any(
            going_to(c.became, spans) >= max(going_to(x, spans) for x in others) - ROUNDING
            for spans in ([(c.start, c.end)], [c.likeliest], inside)
        ), c


def wrong_readings_are_those_over_a_half(world, result):
    wrong = {e: world.probability(m) for e, m in world.elements().items() if isinstance(e, int)}
    listed = {reading.place.line: reading.probability for reading in result.wrong_readings}
    assert len(listed) == len(result.wrong_readings)
    assert {line for line, p in wrong.items() if p > 0.5 + ROUNDING} <= listed.keys()
    assert listed.keys() <= {line for line, p in wrong.items() if p > 0.5 - ROUNDING}
    assert listed == approx({line: wrong[line] for line in listed}, rel=1e-7)


def round_trip(world, name, start, end):
    own = world.codes[name][start : end + 1]
    return world.probability((own[0] == own[-1]) & (own != own[0]).any(axis=0))


def round_trips_are_exact(world, result):
    for start, end, name, probability in result.round_trips:
        assert name in persistent(world) and {start, end} <= set(world.times[name])
        assert probability == approx(round_trip(world, name, start, end), rel=1e-7)
        assert probability > 0.5 - ROUNDING


def likely_round_trips_are_named(world, result):
    for name in persistent(world):
        for t, u in stretches(world, name):
            if round_trip(world, name, t, u) > 0.5 + ROUNDING:
                own = [trip for trip in result.round_trips if trip.variable == name]
                assert any(trip.start <= t and u <= trip.end for trip in own), (name, t, u)


def causes_have_their_shares(world, result):
    """An action's laws, and rules with one condition, are taken together."""
    for c in result.changes if result.causal else ():
        lost, caused = 0, Counter()
        for t, u in stretches(world, c.variable, c.start, c.end):
            leaves = world.leaves(c.variable, c.was, t, u)
            lost += world.probability(leaves)
            for cause, where in world.causes(c.variable, t, u).items():
                action = cause if cause in ("go", "try") else None
                caused[action] += world.probability(leaves & where)
        for action in {*caused, *(cause.action for cause in c.causes)}:
            share = sum(cause.share for cause in c.causes if cause.action == action)
            assert share - ROUNDING < caused[action] / lost < share + 2 * LISTED, c
            if len(c.causes) == 1 and share and (len(world.laws), len(world.rules)) <= (1, 1):
                assert share == approx(caused[action] / lost), c


PROPERTIES = [
    causes_have_their_shares,
    probabilities_are_exact,
    windows_are_in_order_and_apart,
    likely_stretches_are_listed,
    unlikely_changes_are_rivals,
    windows_are_no_wider_than_needed,
    windows_hold_nearly_all,
    the_likeliest_stretch_is_named,
    the_likeliest_next_value_is_named,
    wrong_readings_are_those_over_a_half,
    round_trips_are_exact,
    likely_round_trips_are_named,
]


def assert_all(properties, world, result, text):
    for check in properties:
        try:
            check(world, result)
        except AssertionError as error:
            raise AssertionError(f"{check.__name__}: {error}\n{text}\n{result.changes}") from error


def one_sensor(seed):
    """Draw unreliable readings of one variable, whose windows span several stretches."""
    rng = random.Random(seed)
    rates = [rng.choice([0.002, 0.02, 0.1]) for _ in range(2)]
    world = World(["a"], 12, {"a": (0.5, *rates)})
    changes = rng.sample(range(1, 13), rng.randint(1, 3))
    for t in sorted(rng.sample(range(13), rng.randint(4, 13))):
        value = (sum(t >= moment for moment in changes) + (rng.random() < 0.1)) % 2 == 0
        reliability = rng.choice([0.5, 0.6, 0.8, 0.9, 0.99, 1])
        world.observations.append((("at", t, t, equals("a", value)), reliability))
    return world


def worlds(seeds, kind):
    found = (one_sensor(s) if kind == "sensor" else drawn(s, **KINDS[kind]) for s in seeds)
    return (world for world in found if world.weights.any())


@cache
def explained(text):
    return reasoner.explain(text)


EVERY_KIND = pytest.mark.parametrize("kind", [*KINDS, "sensor"])


@EVERY_KIND
def test_changes_against_brute_force(seeds, kind):
    for world in worlds(seeds, kind):
        assert_all(PROPERTIES, world, explained(world.text()), world.text())


@pytest.mark.parametrize("kind", ["plain", "many", "sensor"])
def test_a_likely_net_change_is_never_passed_over(seeds, kind):
    """However it is spread, a change that is likelier than not meets a window of its own."""
    for world in worlds(seeds, kind):
        result = explained(world.text())
        for name in persistent(world):
            for was, (t, u) in product(domain(name), combinations(world.times[name], 2)):
                if chance(world, name, was, t, u) > 0.5:
                    own = windows(result, name, was)
                    assert any(start < u and t < end for start, end in own), world.text()


@pytest.mark.parametrize("kind", ["extras", "everything"])
def test_top_0_lists_nothing_and_gives_the_same_changes(seeds, kind):
    def figures(findings):
        return [(own._replace(probability=0), approx(own.probability)) for own in findings]

    for world in worlds(seeds, kind):
        whole, short = explained(world.text()), reasoner.explain(world.text(), top=0)
        assert short.explanations == ()
        for key in ("changes", "wrong_readings", "round_trips"):
            found = [(own._replace(probability=0), own.probability) for own in getattr(short, key)]
            assert found == figures(getattr(whole, key)), world.text()


@pytest.mark.parametrize("kind", ["plain", "everything"])
def test_a_query_gives_the_same_probability(seeds, kind):
    for world in worlds(seeds[::3], kind):
        for start, end, name, was, _, probability, *_ in explained(world.text()).changes[:2]:
            fluent = show(equals(name, was))
            asked = f"([{start}] {fluent}) & ~([{end}] {fluent})"
            (answer,) = reasoner.query(world.text(), formulas=asked).queries
            assert probability == approx(answer.probability, rel=1e-7), world.text()


@pytest.mark.parametrize("option", [["--first-order"], ["--with", "fewest"]])
def test_there_are_none_without_the_posterior(cli, option):
    text = "eps(*) = 0.01; [0] a; [5] ~a; [6] a @ 0.6"
    document = json.loads(cli("explain", "-e", text, "--json", *option).out)
    assert (document["changes"], document["wrong_readings"]) == (None, None)
    own = {"extensions": "fewest"} if "fewest" in option else {"first_order": True}
    result = reasoner.explain(text, **own)
    assert (result.changes, result.wrong_readings) == (None, None)


def test_a_transient_has_no_changes():
    assert reasoner.explain("transient a; [0] a; [1] ~a; [2] a").changes == ()


def test_a_change_and_its_return_between_two_observations():
    result = reasoner.explain("eps(*) = 0.3; [0] a; [20] a")
    assert result.changes == ()
    assert result.round_trips == ((0, 20, "a", approx(1 - 0.7**20 / (0.5 + 0.4**20 / 2))),)


def test_a_change_and_its_return_on_a_clock():
    (trip,) = reasoner.explain("eps(*) = 1/h; [08:00] a; [11:00] a").round_trips
    assert trip.probability == approx(1 - np.exp(-3) / (0.5 + np.exp(-6) / 2))


@pytest.mark.parametrize(
    ("eps", "eps_not", "gap"), [(0.9, 0.02, 2), (1, 0.02, 2), (0.3, 0.001, 30), (0.05, 1e-5, 500)]
)
def test_a_value_that_cannot_have_lasted_left_and_came_back(eps, eps_not, gap):
    same = np.linalg.matrix_power([[1 - eps, eps], [eps_not, 1 - eps_not]], gap)[0, 0]
    result = reasoner.explain(f"eps(a) = {eps}; eps(~a) = {eps_not}; [0] a; [{gap}] a")
    assert result.round_trips == ((0, gap, "a", approx(1 - (1 - eps) ** gap / same)),)
    assert "nothing" not in str(result).lower()


def test_a_net_change_or_a_round_trip_is_not_nothing():
    """One has 42% and the other 9%."""
    assert "nothing" not in str(reasoner.explain("eps(*) = 0.3; [0] a; [2] a | ~a")).lower()


def test_a_tenth_split_over_two_stretches_is_listed():
    world = World(["a"], 9, {"a": (0.5, 0.1, 0.1)})
    world.observations = [(("at", t, t, equals("a", t == 8)), 0.7) for t in (4, 8, 9)]
    assert chance(world, "a", True, 4, 9) > 0.12
    assert windows(reasoner.explain(world.text()), "a", True) == [(4, 9)]


def one_of(count):
    links = " & ".join(f"link{i}" for i in range(count))
    return f"eps(*) = 0.0001; define path = {links}; [0] path; [10] ~path"


def test_rivals_of_a_tenth_or_more_stand_side_by_side():
    changes = reasoner.explain(one_of(5)).changes
    assert sorted(c.variable for c in changes) == [f"link{i}" for i in range(5)]
    assert [c.probability for c in changes] == approx([1 / 5] * 5, rel=0.01)


@pytest.mark.parametrize("top", [0, 10])
def test_one_of_25_links_failed(top):
    result = reasoner.explain(one_of(25), "eps(link7) = 0.0002", top=top)
    fails = [(1 - (1 - 2 * rate) ** 10) / 2 for rate in [0.0002] + [0.0001] * 24]
    some = 1 - np.prod(1 - np.array(fails))
    (rivals,) = result.rivals
    assert (rivals.count, rivals.probability) == (25, approx(1))
    assert set(rivals.changes) == set(result.changes)
    found = {c.variable: c.probability for c in result.changes}
    assert found.pop("link7") == approx(fails[0] / some, rel=1e-3)
    assert found and list(found.values()) == approx([fails[1] / some] * len(found), rel=1e-3)
    assert "nothing" not in str(result).lower()


@pytest.mark.parametrize("between", ["[{t}] a @ 0.5", "[{t}] a | b"])
def test_a_change_spread_over_1000_stretches_is_one_window(between):
    text = "\n".join(between.format(t=t) for t in range(1, 1000))
    result = reasoner.explain("eps(*) = 1e-7; [0] a; [1000] ~a; [0, 1000] b", text, top=0)
    (change,) = result.changes
    assert (change.variable, change.was, change.became) == ("a", True, False)
    assert change.probability == approx((change.end - change.start) / 1000, rel=1e-3)
    assert 0.98 <= change.probability <= 0.999


def test_a_thin_change_of_a_fifth_is_listed():
    idle = "\n".join(f"[{t}] a @ 0.5; [{t}] b @ 0.5" for t in range(1, 200))
    text = "eps(a) = 4e-7; eps(b) = 1e-7; [0] a & b; [200] ~a | ~b"
    changes = reasoner.explain(text, idle, top=0).changes
    assert {c.variable: c.probability for c in changes} == approx({"a": 0.8, "b": 0.2}, rel=0.02)
    assert len(changes) == 2


NOISY = "eps(*) = 0.001; reliability(link) = 0.99; [0] b; [2] b; [1] ~b @ 0.6"
READINGS = "time,name,value\n" + "".join(
    f"{t},link,{x}\n" for t, x in enumerate("1110111111000000")
)


def test_json(cli, tmp_path):
    log = tmp_path / "link.csv"
    log.write_text(READINGS)
    document = json.loads(cli("explain", log, "-e", NOISY, "--json").out)
    (change,) = document["changes"]
    assert change.keys() == {"variable", "was", "became", "from", "to", "probability", "likeliest"}
    assert (change["variable"], change["likeliest"]) == ("link", {"from": 9, "to": 10})
    assert change["was"] is True and change["became"] is False
    assert change["from"] <= 9 and change["to"] >= 10 and change["probability"] > 0.97
    statement, row = document["wrong_readings"]
    sure = approx(1, abs=1e-3)
    assert row == {"file": str(log), "line": 5, "name": "link", "time": 3, "probability": sure}
    assert statement.keys() == row.keys()
    assert [statement[key] for key in ("line", "name", "time", "probability")] == [1, "b", 1, sure]


def test_json_of_several_values_on_a_clock(cli):
    text = "variable mode in {idle, heat, cool}; [09:00] mode = idle; [09:30] mode = cool"
    window = {"from": "09:00:00", "to": "09:30:00"}
    change = {"variable": "mode", "was": "idle", "became": "cool", "probability": approx(1)}
    document = json.loads(cli("explain", "-e", text, "--json", "--top", 0).out)
    assert document["changes"] == [change | window | {"likeliest": window}]
    assert (document["wrong_readings"], document["explanations"]) == ([], [])


def test_csv(cli):
    header, *rows = csv.reader(io.StringIO(cli("explain", "-e", "[0] a; [4] ~a", "--csv").out))
    assert header[:6] == ["variable", "was", "became", "from", "to", "probability"]
    assert [(*row[:5], float(row[5]), *row[6:8]) for row in rows] == [
        ("a", "true", "false", "0", "4", approx(1), "0", "4")
    ]
    assert cli("explain", "-e", "[0] a", "--csv").out == ",".join(header) + "\n"


@pytest.mark.parametrize("word", ["=1+1", "@x", "-x", "+x", "-1+1", '=a,"b"'])
def test_no_cell_of_the_csv_is_a_spreadsheet_formula(cli, tmp_path, word):
    log = tmp_path / "log.csv"
    with log.open("w", newline="") as file:
        rows = [(0, word, "on"), (1, "mode", word), (5, word, "off"), (6, "mode", "idle")]
        csv.writer(file).writerows([("time", "name", "value"), *rows])
    _, *rows = csv.reader(io.StringIO(cli("explain", log, "--csv").out))
    assert [row[:3] for row in rows] == [
        [f"'{word}", "true", "false"],
        ["mode", f"'{word}", "idle"],
    ]


def test_records():
    rows = Rows([(0, "a", True), (3, "a", False), (8, "a", True)])
    expected = [
        {"variable": "a", "was": was, "became": not was, "from": t, "to": u}
        | {"probability": approx(1), "likeliest_from": t, "likeliest_to": u, "cause": None}
        for was, t, u in [(True, 0, 3), (False, 3, 8)]
    ]
    assert reasoner.explain(rows).records("changes") == expected
    assert reasoner.explain(rows, top=0).records() == expected


def test_records_of_wrong_readings():
    result = reasoner.explain(NOISY, reasoner.Text(READINGS, "link.csv", log=True))
    assert result.records("wrong_readings") == result.to_json()["wrong_readings"] != []


@pytest.mark.parametrize("wrong", [0, 0.01])
def test_a_brief_result_has_the_same_report(wrong, tmp_path, monkeypatch):
    rng = random.Random(3)
    monkeypatch.setattr(probes, "FAILURE_RATE", 3e-4)
    monkeypatch.setattr(probes, "RECOVERY_RATE", 0.03)
    found, _ = probes.simulate(probes.random_network(12, rng), 3000, rng)
    files = probes.noisy_files(found, wrong, rng) if wrong else probes.files(found)
    rows = [(t, "door", t % 100 > 2 and t % 77 > 0) for t in range(2000)]
    inputs = [*Instance(files).write(tmp_path), "reliability(door) = 0.9", reasoner.Rows(rows)]
    whole = reasoner.explain(*inputs, brief=True)
    monkeypatch.setattr(explaining, "_LONG_LOG", 1000)
    brief = reasoner.explain(*inputs, brief=True)
    assert (whole.brief, brief.brief, brief.explanations) == (False, True, ())
    assert len(brief.parts) < len(whole.parts)
    assert brief.to_text() == whole.to_text()
