"""Actions, `caused` rules and rates with an `if`. The brute-force tests cover integer time."""

import math
import random
import subprocess
import sys

import numpy as np
import pytest
from brute_force import domain, equals, key, random_formula, show
from causal_world import random_causal_world
from joint_chain import exponential
from pytest import approx

import reasoner
from reasoner import Rows
from reasoner.model.segments import WRITTEN


def chance(*inputs, formula):
    return reasoner.query(*inputs, formulas=formula).queries[0].probability


def told(result):
    return [[(s.fluent, s.start, s.end) for s in e.surprises] for e in result.explanations]


YALE = "[0] alive & ~loaded; [0] do load; [3] do shoot"
OVERHEAT = """p(hot) = 0.1; eps(hot) = 0.05; eps(~hot) = 0.01; eps(pump) = 0.001; eps(~pump) = 0.01
eps(pump) = 0.1 if hot; [0] pump; [5] ~pump"""


@pytest.mark.parametrize(
    ("file", "text", "formula", "expected"),
    [
        ("gun.scn", YALE, "[4] alive", 0.00199891),
        ("gun.scn", f"{YALE}; [2] do spin", "[4] alive", 0.499980),
        ("gun.scn", "[0] alive; [0] do shoot; [3] ~alive", "[0] loaded", 0.999970),
        ("gun.scn", OVERHEAT, "[0] hot", 0.754949),
    ],
)
def test_the_standard_problems(examples, file, text, formula, expected):
    assert chance(examples / file, text, formula=formula) == approx(expected, rel=2e-6)


def test_an_effect_is_no_surprise_and_names_its_cause(examples):
    result = reasoner.explain(examples / "gun.scn", YALE)
    assert told(result) == [[]]
    assert [(c.variable, c.end, c.blamed, c.causes[0].time) for c in result.changes] == [
        ("loaded", 1, "load", 0),
        ("alive", 4, "shoot", 3),
        ("loaded", 4, "shoot", 3),
    ]
    assert "no surprise is needed" in result.to_text()
    assert "through shoot at 3" in result.to_html()


def test_a_rule_passes_the_blame_on(examples):
    result = reasoner.explain(examples / "walking.scn")
    assert told(result) == [[("alive", 0, 6)]]
    assert [change.get("causes") for change in result.to_json()["changes"]] == [
        None,
        [{"if": "~alive", "file": str(examples / "walking.scn"), "line": 2, "share": approx(1)}],
    ]


def test_an_action_that_likely_did_nothing_is_named():
    text = "action go causes a with 0.5; eps(*) = 0.1; eps(~*) = 0.1; [0] ~a; [0] do go; [2] ~a"
    failed, undone = 0.5 * (0.9**2 + 0.1**2), 0.5 * 0.1
    assert reasoner.explain(text).idle == ((0, "go", approx(failed / (failed + undone))),)


def test_a_cause_that_came_and_went_is_named():
    text = "caused ~up if ~power; eps(up) = 0; eps(~up) = 0; eps(power) = 1e-4; eps(~power) = 0.1"
    result = reasoner.explain(text, "[0] up & power; [100] ~up & power")
    assert result.round_trips == ((0, 100, "power", approx(1)),)


def test_a_gap_may_have_any_length(examples):
    text = "p(*) = 0.5; eps(hot) = 0.1; eps(~hot) = 0.1; eps(pump) = 0; eps(~pump) = 0"
    text += "; eps(pump) = 2e-15 if hot; [0] pump"
    assert chance(text, formula=f"[{10**15}] pump") == approx(math.exp(-1))


class OnAClock:
    """A world whose rates are intensities, with effects that apply right after their time."""

    def __init__(self, world):
        self.world, states = world, world.states
        self.generator = np.zeros((len(states),) * 2)
        for i, state in enumerate(states):
            for name in world.names:
                for value, rate in zip(domain(name), world.rates(name, state)):
                    self.generator[i, states.index(world.settled(state | {name: value}))] += rate
        np.fill_diagonal(self.generator, 0)
        np.fill_diagonal(self.generator, -self.generator.sum(axis=1))

    def acting(self, t):
        world, laws = self.world, [law for time, law in self.world.draws if time == t]
        chances = [
            [*(p for _, p in law[1]), round(1 - sum(p for _, p in law[1]), 9)] for law in laws
        ]
        matrix = np.zeros_like(self.generator)
        for *outcomes, i in np.ndindex(*map(len, chances), len(world.states)):
            state = world.settled(world.states[i] | world.effects(laws, outcomes, world.states[i]))
            matrix[i, world.states.index(state)] += math.prod(
                map(list.__getitem__, chances, outcomes)
            )
        return matrix

    def weight(self, claims):
        world = self.world

        def kept(t, u):
            formulas = [f for _, start, end, f in claims if start <= t and u <= end]
            return np.array([all(world.true(f, s) for f in formulas) for s in world.states])

        vector = world.spread({name: world.prior(name) for name in world.names}, {}) * kept(0, 0)
        for t in range(world.horizon):
            inside = kept(t, t + 1)
            moves = exponential(self.generator * np.outer(inside, inside))
            vector = (vector @ self.acting(t) * inside) @ moves * kept(t + 1, t + 1)
        return vector.sum()


@pytest.mark.parametrize("seconds", ["", ":00"], ids=["minutes", "seconds"])
def test_a_clock_equals_the_matrix_exponential(seeds, seconds):
    def stamp(t):
        return f"09:{t:02}{seconds}"

    compared = 0
    for seed in seeds:
        world, rng = random_causal_world(seed, edges=seed % 2), random.Random(seed)
        first = ("at", 0, 0, ("|", "true", equals(world.names[0], domain(world.names[0])[0])))
        claims = []
        for _ in range(3):
            t = rng.randrange(world.horizon)
            end = rng.choice([t + 1, rng.randint(t + 1, world.horizon)])
            claims.append(("at", rng.choice([t, end]), end, random_formula(rng, world.names, 1)))
        *observed, asked = claims
        everything = [("at", 0, 0, ("|", "true", equals(n, domain(n)[0]))) for n in world.names]
        world.observations = [(own, 1) for own in [first, *everything, *observed]]
        clock, text = OnAClock(world), world.text(stamp, "/min")
        if total := clock.weight(observed):
            compared += 1
            figure = chance(text, formula=show(asked, stamp))
            assert figure == approx(clock.weight(claims) / total, abs=1e-9), (text, asked)
    assert compared > len(seeds) / 3


def test_on_a_clock_an_effect_may_be_lost_within_its_step():
    result = reasoner.explain("action load causes loaded; [09:00] do load; [09:05] ~loaded")
    ((surprise,),) = (e.surprises for e in result.explanations)
    assert (surprise.fluent, str(surprise.start), str(surprise.end)) == (
        "loaded",
        "09:00:00",
        "09:05:00",
    )
    assert result.explanations[0].probability > 0.99


@pytest.mark.parametrize(
    "text",
    [
        "caused ~c if ~a; [0] a & ~b & c; [0, 30] a | b; [30] ~a",
        "eps(a) = 0.01 if c; [0] a & ~b & c; [0, 30] a | b; [30] ~a",
        "action go causes ~a with 0.5; [14] do go; [0] a & ~b; [0, 30] a | b; [30] ~a & b",
        "caused ~c if ~a; [0] c & ~[0, 30] c",
    ],
)
def test_a_long_interval_equals_its_steps_written_out(monkeypatch, text):
    text += "; eps(*) = 0.001"
    best = reasoner.explain(text).explanations[0]
    monkeypatch.setattr("reasoner.temporal.candidates.SHORTENED", WRITTEN)
    written = {key(e): e.probability for e in reasoner.explain(text, top=None).explanations}
    assert best.probability == approx(written[key(best)])
    assert best.probability > 0.95 * max(written.values())


def test_the_facts_give_plain_clingo_the_same_candidates(seeds, tmp_path):
    worlds = (random_causal_world(seed, extras=True) for seed in seeds[:8])
    for world in (own for own in worlds if own.weights.any()):
        text = reasoner.facts(world.text())
        (tmp_path / "facts.lp").write_text(text)
        folder, command = (line[2:] for line in text.splitlines()[1:3])
        command = f"{folder}; {command.replace('python', sys.executable)}"
        run = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True)
        assert run.stdout.count("Answer:") == len(world.candidates()), world.text()


RESTARTS = [(t, "up", t % 100 >= 20 or t < 100) for t in range(0, 1000, 10)]
RESTARTS += [(t, "restart", True) for t in range(115, 1000, 100)] + [(5, "restart", False)]


def test_a_log_does_an_action_and_its_changes_do_not_count_towards_the_rates():
    result = reasoner.explain(Rows(sorted(RESTARTS)), "action restart causes up")
    assert [c.blamed for c in result.changes] == [None, "restart"] * 9
    (rates,) = result.rates
    assert rates.eps == approx(9 / 820, rel=0.05)
    assert rates.eps_not < 0.005  # Nine recoveries in 180 steps would be 0.05.
    assert "18 changes in up, of which 9 were caused." in result.to_text()
    assert result.to_csv().splitlines()[2].endswith(",restart")


def test_an_action_among_events_does_not_make_them_samples():
    rows = [(10 * t, "up", t % 2 == 0) for t in range(40)]
    rows += [(20 * t - 1, "restart", True) for t in range(1, 20)]
    result = reasoner.explain(Rows(sorted(rows)), "action restart causes up")
    assert "read as events" in result.logs[0]
    assert sum(change.blamed == "restart" for change in result.changes) == 19


def test_a_conditional_rate_is_fitted_and_can_be_given_back():
    rng, hot, pump, rows = random.Random(1), False, True, []
    for t in range(6000):
        rows += [(t, "hot", hot), (t, "pump", pump)]
        pump ^= rng.random() < (0.2 if not pump else 0.1 if hot else 0.005)
        hot ^= rng.random() < 0.02
    text = "eps(pump) = ? if hot"
    fit = reasoner.fit(Rows(rows), text)
    rates = {arrow.key: arrow.rate for arrow in fit.fluents["pump"].arrows}
    assert rates == approx({"eps": 0.005, "eps_not": 0.2, "eps if hot": 0.1}, rel=0.3)
    again = reasoner.fit(Rows(rows), text, fit.to_text())
    assert again.log_likelihood == approx(fit.log_likelihood)


@pytest.mark.parametrize(
    ("text", "message", "hint"),
    [
        (
            "caused a if b\ncaused b if c\ncaused ~c if a",
            "`a` is caused by itself: a -> b -> c -> a; `caused b if c` at <text>:2:1; "
            "`caused ~c if a` at <text>:3:1",
            "keep the direction",
        ),
        (
            "caused a if b\ncaused ~a if c",
            "this rule and `caused a if b` at <text>:1:1 can apply together, "
            "and give `a` different values",
            "exclude each other",
        ),
        (
            "action x causes a if b\naction y causes ~a\n[4] do x, y",
            "this law and `action x causes a if b` at <text>:1:1 can apply together, "
            "and give `a` different values at 4",
            "exclude each other",
        ),
        (
            "eps(a) = 0.1 if b\neps(a) = 0.2 if c",
            "this rate and `eps(a) = 0.1 if b` at <text>:1:1 can apply together, "
            "and give `a` different rates",
            "exclude each other",
        ),
        (
            "transient b; caused a if b",
            "`b` is transient, so it cannot be in a rule's condition",
            "give it rates",
        ),
        (
            "transient a; caused a if b",
            "`a` is transient, so it cannot be in a `caused` rule",
            "give it rates",
        ),
        (
            "transient b; define d = ~b; eps(a) = 0.1 if d",
            "`b` is transient, so it cannot be in a rate's condition",
            "give it rates",
        ),
        ("action x causes a, b", "this is one of several outcomes, but has no `with`", "`&`"),
        (
            "action x causes a with 0.7, ~a with 0.6",
            "the outcomes' probabilities add up to 1.3",
            "1 at most",
        ),
        ("action x causes a & ~a", "`a` is set twice", "once"),
        ("action shoot causes a; [1] do shot", "the action `shot` has no law", "`shoot`?"),
        ("action x causes a; [1, 4] do x", "an action is done at one time", "one `do` for each"),
        ("action x causes a; [1] x", "`x` is an action, so it cannot be a variable too", "do x"),
        ("define d = a; caused d if b", "`d` is defined, so nothing can cause it", "set the"),
        (
            "caused a if [3] b",
            "a condition is about whatever time it is, so it takes no stamp",
            "remove it",
        ),
        (
            "variable m in {x, y, z}; eps(m: x -> y) = 0.6; eps(m: x -> z) = 0.6 if a",
            "under their conditions, the rates out of a value of `m` add up to 1.2",
            "at most 1",
        ),
        (
            f"caused a if {' & '.join(f'v{i}' for i in range(10))}",
            "rules and rates with an `if` tie `a`, `v0`, `v1` and 8 more, which have 2,048 joint "
            "values, and the limit is 1,024",
            "`define`",
        ),
    ],
)
def test_mistakes(text, message, hint):
    with pytest.raises(reasoner.InputError) as caught:
        reasoner.explain(f"{text}\n[0] a")
    assert caught.value.message == message
    assert hint in caught.value.hint and caught.value.place


@pytest.mark.parametrize(
    "text",
    [
        "caused a if b; caused ~a if c; caused ~c if b",
        "action x causes a if b; action x causes ~a if ~b; [4] do x",
        "action x causes a; action y causes ~a; [4] do x; [5] do y",
        "eps(a) = 0.1 if b; eps(a) = 0.1 if c; eps(~a) = 0.2 if c; eps(*) = 0.3 if b",
        "[0] do & action & caused & if & with & causes; variable in in {x, y}; [1] do | in = x",
    ],
)
def test_what_cannot_disagree_is_accepted(text):
    assert reasoner.count(text, "[0] a").count == 1


def test_a_misspelt_name_in_a_law_gets_a_notice():
    result = reasoner.explain("action load causes lodaed; [0] do load; [0] ~loaded")
    assert result.notices == (
        "<text>:1:20: only this statement mentions `lodaed`; did you mean `loaded`?",
    )


def test_a_contradiction_quotes_the_action_with_its_law():
    with pytest.raises(reasoner.Contradiction) as caught:
        reasoner.explain("action x causes a; action y causes b; [0] do y; [2] do x; [3] ~a")
    quoted = [place.text for place in caught.value.statements]
    assert quoted == ["action x causes a", "[2] do x", "[3] ~a"]


def test_a_contradiction_on_a_clock_quotes_what_is_held():
    lines = ["eps(a) = 0", "eps(a) = 1/h if b", "[09:00, 17:00] ~b", "[09:00] a", "[17:00] ~a"]
    with pytest.raises(reasoner.Contradiction) as caught:
        reasoner.explain("\n".join([*lines, "[12:00] c"]))
    assert [place.text for place in caught.value.statements] == lines[:1] + lines[2:]
