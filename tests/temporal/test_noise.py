"""Unequal reliabilities, glitches, `?` and estimated rates, against their definitions."""

import json
import math
import random
from dataclasses import dataclass, field
from itertools import groupby, pairwise, permutations, product

import numpy as np
import pytest
from brute_force import (
    DOMAINS,
    World,
    domain,
    equals,
    key,
    random_arrows,
    random_formula,
    random_prior,
    random_timed,
    show,
)
from joint_chain import JointChain
from pytest import approx
from scipy.linalg import expm
from scipy.optimize import minimize
from scipy.special import expit, logit
from test_changes import PROPERTIES, ROUNDING, assert_all

import reasoner
from reasoner import LogOptions, Rows, Text

SAMPLES = LogOptions(reading="samples")
FIRST_LINE = 2
"""Of a log's rows, below its header."""


def table(rows, header="time,name,value"):
    return Text("\n".join([header, *(",".join(map(str, row)) for row in rows)]), "log.csv", True)


def chance(formula, *inputs, **options):
    (answer,) = reasoner.query(*inputs, formulas=formula, **options).queries
    return answer.probability


def chains(result):
    return {rates.variable: rates for rates in result.rates}


def arrows(rates):
    return {(arrow.was, arrow.became): arrow.rate for arrow in rates.arrows}


@dataclass
class LoggedWorld(World):
    """A world whose observations are all rows of one log, under the statements in `noise`."""

    noise: list = field(default_factory=list)

    def model(self):
        return "\n".join(self.text().splitlines()[len(self.observations) :] + self.noise)

    def elements(self, extra=()):
        return super().elements(extra) | dict(enumerate(self.discards(), FIRST_LINE))

    def discards(self):
        return [~self.holds(formula) for formula, _ in self.observations]


@dataclass
class SampledWorld(LoggedWorld):
    rows: list = field(default_factory=list)
    sensors: dict = field(default_factory=dict)
    """For each name and true value, the probability of a right reading."""

    def log(self):
        return table(self.rows)

    def evidence(self):
        weight = np.ones(self.size)
        for t, name, shown in self.rows:
            for truth, right in self.sensors[name].items():
                likelihood = right if truth == shown else (1 - right) / (len(domain(name)) - 1)
                weight[self.holds(equals(name, truth), t)] *= likelihood
        return weight


@dataclass
class GlitchingWorld(LoggedWorld):
    """One Boolean, logged at every step. Its history and the log fix the hidden chain's."""

    rows: list = field(default_factory=list)
    on: float = 0.01
    lasting: float = 2

    def log(self):
        return table(self.rows, "start,end,name,value")

    def evidence(self):
        off = 1 / self.lasting
        prior = np.array([off, self.on]) / (off + self.on)
        step = np.array([[1 - self.on, self.on], [off, 1 - off]])
        shown = np.array([value for start, end, _, value in self.rows for _ in range(start, end)])
        hidden = (self.models["door"] != shown[:, None]).astype(np.int8)
        return prior[hidden[0]] * step[hidden[:-1], hidden[1:]].prod(axis=0)


def random_chain(rng, name):
    if name in DOMAINS:
        return random_prior(rng, name), random_arrows(rng, name, [0.001, 0.02, 0.1, 0.3])
    return rng.choice([0.1, 0.5, 0.8]), *rng.choices([0.001, 0.02, 0.1, 0.3], k=2)


def random_sensor(rng, name):
    """Draw a name's figures, and the statements which give them."""
    usual = rng.choice([0.7, 0.8, 0.9, 0.99])
    sensor, lines = dict.fromkeys(domain(name), usual), [f"reliability({name}) = {usual}"]
    for truth in domain(name) if name in DOMAINS else [False]:
        if rng.random() < 0.6:
            sensor[truth] = rng.choice([0.3, 0.4, 0.6, 0.95, 1, 1])
            lines.append(f"reliability({show(equals(name, truth))}) = {sensor[truth]}")
    return sensor, rng.sample(lines, len(lines))


SHAPES = {
    "boolean": [(["a"], 9), (["a", "b"], 4)],
    "defined": [(["a", "b"], 4), (["a", "b", "c"], 3)],
    "many": [(["mode"], 6), (["level"], 4), (["mode", "a"], 3)],
}


def random_samples(seed, kind):
    rng = random.Random(seed)
    names, horizon = rng.choice(SHAPES[kind])
    world = SampledWorld(names, horizon, {name: random_chain(rng, name) for name in names})
    if kind == "defined" or (len(names) > 1 and rng.random() < 0.5):
        world.definitions["probe"] = (rng.choice("&|^"), *random_operands(rng, names))
    logged = [*world.definitions, *names]
    for name in logged:
        times = rng.choices(range(horizon + 1), k=rng.randint(1, 7 // len(logged) + 1))
        world.rows += [(t, name, rng.choice(domain(name))) for t in times]
        world.sensors[name], lines = random_sensor(rng, name)
        world.noise += lines
    world.rows.sort(key=lambda row: row[0])
    world.observations = [(("at", t, t, equals(name, x)), 1) for t, name, x in world.rows]
    return world


def random_operands(rng, names):
    return [random_formula(rng, [name], 0) for name in rng.sample(names, 2)]


def random_rows(rng, lengths):
    ends, first = np.cumsum([0, *lengths]).tolist(), rng.random() < 0.5
    return [(t, u, "door", first == (i % 2 == 0)) for i, (t, u) in enumerate(pairwise(ends))]


def random_glitches(seed, kind):
    rng = random.Random(seed)
    lengths = [rng.randint(1, 3) for _ in range(rng.randint(2, 4))]
    if kind == "long":
        lengths = rng.choice([[14, 1], [1, 14], [1, 14, 1], [2, 14], [15]])
    world = GlitchingWorld(["door"], sum(lengths) - 1, {"door": random_chain(rng, "door")})
    world.rows = random_rows(rng, lengths)
    world.on, world.lasting = rng.choice([0.001, 0.02, 0.2]), rng.choice([1, 2, 2.5, 5])
    world.noise = [f"glitch(door) = {world.on} lasting {world.lasting}"]
    world.observations = [(("at", t, u - 1, equals("door", x)), 1) for t, u, _, x in world.rows]
    return world


def worlds(seeds, kind):
    draw = random_samples if kind in SHAPES else random_glitches
    for seed in seeds[:: 8 if kind == "long" else 2]:
        if (world := draw(seed, kind)).weights.any():
            inputs = world.model(), world.log()
            yield world, inputs, f"{inputs[0]}\n{inputs[1].text}"


KINDS = pytest.mark.parametrize("kind", [*SHAPES, "short", "long"])
"""Three kinds of samples, and glitches in short and in long rows."""


@KINDS
def test_candidates_and_their_probabilities(seeds, kind):
    for world, inputs, text in worlds(seeds, kind):
        expected = {c: world.probability(where) for c, where in world.candidates().items()}
        result = reasoner.explain(*inputs, top=None, candidates=True)
        found = {key(e): e.probability for e in result.explanations}
        assert found == approx(expected, rel=1e-7), text
        assert result.count == reasoner.count(*inputs).count == len(expected), text


@pytest.mark.parametrize("kind", [*SHAPES, "short"])
def test_compact_explanations(seeds, kind):
    for world, inputs, text in worlds(seeds[::2], kind):
        own = {c: world.probability(where) for c, where in world.candidates().items()}
        expected = {box: sum(map(own.get, picks)) for box, picks in world.compact(own).items()}
        found = {key(e): e.probability for e in reasoner.explain(*inputs, top=None).explanations}
        assert found == approx(expected, rel=1e-7), text


@KINDS
def test_changes_and_wrong_readings(seeds, kind):
    for world, inputs, text in worlds(seeds, kind):
        assert_all(PROPERTIES, world, reasoner.explain(*inputs), text)


@KINDS
def test_queries(seeds, kind):
    for world, inputs, text in worlds(seeds, kind):
        rng, names = random.Random(text), [*world.names, *world.definitions]
        asked = [random_timed(rng, names, world.horizon) for _ in range(3)]
        answers = reasoner.query(*inputs, formulas=list(map(show, asked))).queries
        expected = [world.probability(world.holds(formula)) for formula in asked]
        assert [a.probability for a in answers] == approx(expected, rel=1e-7), (text, asked)


@KINDS
def test_timelines(seeds, kind):
    for world, inputs, text in worlds(seeds, kind):
        fluents = reasoner.timeline(*inputs).fluents
        assert fluents.keys() == world.times.keys(), text
        for name, marginals in fluents.items():
            times = {time for time, _ in marginals}
            assert set(world.relevant(ends_only=True)[name]) <= times <= set(world.times[name])
            for t, found in marginals:
                shares = {x: world.probability(world.has(name, x, t)) for x in domain(name)}
                assert found == approx(shares if name in DOMAINS else shares[True], rel=1e-7), text


@KINDS
def test_the_log_likelihood_of_given_rates(seeds, kind):
    for world, inputs, text in worlds(seeds[::2], kind):
        expected = math.log(world.weights.sum())
        assert reasoner.fit(*inputs).log_likelihood == approx(expected, abs=1e-7), text


@pytest.mark.parametrize(
    ("statements", "when_true", "when_false"),
    [
        ("reliability(*) = 0.9", 0.9, 0.9),
        ("reliability(~*) = 0.8", 1, 0.8),
        ("reliability(*) = 0.9; reliability(~*) = 0.8", 0.9, 0.8),
        ("reliability(up) = 0.7; reliability(*) = 0.9; reliability(~*) = 0.8", 0.7, 0.7),
        ("reliability(~up) = 0.6; reliability(*) = 0.9; reliability(~*) = 0.8", 0.9, 0.6),
        ("reliability(~up) = 0.4; reliability(up) = 0.7", 0.7, 0.4),
        ("reliability(~up) = 1; reliability(up) = 0.2", 0.2, 1),
        ("reliability(u*) = 0.7; reliability(~*) = 0.8", 0.7, 0.7),
        ("reliability(up) = 0.7; reliability(~u*) = 0.8", 0.7, 0.7),
        ("reliability(up) = 1; reliability(*) = 0.9", 1, 1),
    ],
)
def test_which_reliability_applies(statements, when_true, when_false):
    model = f"p(up) = 0.5; eps(up) = 0.1; {statements}"
    found = [chance("[0] up", model, Rows([(0, "up", shown)])) for shown in (True, False)]
    odds = [(when_true, 1 - when_false), (1 - when_true, when_false)]
    assert found == approx([true / (true + false) for true, false in odds])


def test_reliability_for_all_names_leaves_intervals_certain():
    intervals = Text("start,end,name,value\n0,5,door,on\n", "door.csv", log=True)
    inputs = "eps(*) = 0.1; reliability(*) = 0.9", intervals, Rows([(0, "up", True)])
    assert [chance(f"[0] {name}", *inputs) for name in ("door", "up")] == approx([1, 0.9])


def over_a_half(chances):
    """Leave out ties too, which rounding may put on either side."""
    return {line: p for line, p in chances.items() if p > 0.5 + ROUNDING}


def stamp(second):
    return f"{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}"


def seconds(moment):
    return moment.hour * 3600 + moment.minute * 60 + moment.second


@pytest.mark.parametrize("clock", [False, True], ids=["steps", "clock"])
@pytest.mark.parametrize("shape", ["intervals", "events"])
def test_glitches_in_rows_of_any_length(seeds, clock, shape):
    """The hidden chain is one more variable, and a row says that exactly one of the two is on."""
    write, read, per, unit = (stamp, seconds, "/s", "s") if clock else (str, int, "", "")
    for rng in (random.Random(f"{seed} {clock} {shape}") for seed in seeds[::8]):
        rows = random_rows(rng, rng.choices([1, 2, 5, 13, 40, 300, 2000], k=rng.randint(2, 4)))
        eps, eps_not, on = rng.choices([1e-4, 1e-3, 0.01], k=3)
        lasting, horizon = rng.choice([1, 2, 10]), rows[-1][1] - 1
        hidden = on / (on + 1 / lasting), 1 / lasting, on
        world = World(["door", "glitch"], horizon, {"door": (0.5, eps, eps_not), "glitch": hidden})
        for t, u, _, shown in rows:
            world.observations.append((("at", t, u - 1, ("^", equals("door", shown), "glitch")), 1))
        chain = JointChain(world, clock)
        model = f"""p(door) = 0.5; eps(door) = {eps}{per}; eps(~door) = {eps_not}{per}
            glitch(door) = {on}{per} lasting {lasting}{unit}"""
        if shape == "events":
            events = [(write(t), "door", shown) for t, _, _, shown in rows]
            log = table([*events, (write(horizon + 1), "door", "unknown")])
        else:
            log = table([(write(t), write(u), *r) for t, u, *r in rows], "start,end,name,value")
        options = {"logs": LogOptions(reading="events")}
        text = f"{model}\n{log.text}"

        t, u = sorted(rng.choices(range(horizon + 1), k=2))
        asked = [("at", t, t, "door"), ("at", t, u, "door"), ("at", u + 3, u + 3, "door")]
        formulas = [show(formula, write) for formula in asked]
        found = [
            a.probability for a in reasoner.query(model, log, formulas=formulas, **options).queries
        ]
        assert found == approx(list(map(chain.probability, asked)), rel=1e-6), (text, formulas)

        result = reasoner.explain(model, log, top=0, **options)
        wrong = {
            line: chain.probability(("~", ("at", t, u - 1, ("~", "glitch"))))
            for line, (t, u, *_) in enumerate(rows, FIRST_LINE)
        }
        listed = {w.place.line: w.probability for w in result.wrong_readings}
        assert listed == approx(over_a_half(wrong), rel=1e-6), text
        for change in result.changes:
            t, u, was = read(change.start), read(change.end), equals("door", change.was)
            expected = chain.probability(("&", ("at", t, t, was), ("~", ("at", u, u, was))))
            assert (change.variable, change.probability) == ("door", approx(expected, rel=1e-6)), (
                text
            )
        for (t, u, _, was), (_, v, *_) in pairwise(rows):
            first, last, fluent = (t + u) // 2, (u + v) // 2, equals("door", was)
            gone = ("&", ("at", first, first, fluent), ("~", ("at", last, last, fluent)))
            if chain.probability(gone) > 0.5:
                own = [c for c in result.changes if c.was == was]
                assert any(read(c.start) < last and first < read(c.end) for c in own), text


def test_samples_on_a_clock(seeds):
    for rng in map(random.Random, seeds[::2]):
        name = rng.choice(["a", "mode"])
        world = World([name], 0, {name: random_chain(rng, name)}, observations=[(name, 1)])
        sensor, noise = random_sensor(rng, name)
        times = [0, *sorted(rng.sample(range(1, 200), 5))]
        rows = [(t, rng.choice(domain(name))) for t in times]
        generator = world.arrows(name) - np.diag(world.arrows(name).sum(axis=1))
        right = np.array([sensor[x] for x in domain(name)])
        histories = np.array(list(product(range(len(right)), repeat=len(times)))).T
        weights = world.prior(name)[histories[0]]
        for (t, u), (x, y) in zip(pairwise(times), pairwise(histories)):
            weights = weights * expm(generator * (u - t) / 60)[x, y]
        agree = [x == domain(name).index(shown) for x, (_, shown) in zip(histories, rows)]
        for x, own in zip(histories, agree):
            weights = weights * np.where(own, right[x], (1 - right[x]) / (len(right) - 1))
        weights /= weights.sum()

        declared = [f"variable mode in {{{', '.join(DOMAINS['mode'])}}}"] * (name == "mode")
        model = "\n".join([*declared, *world.rate_statements(name, "/min"), *noise])
        result = reasoner.explain(model, table([(stamp(t), name, shown) for t, shown in rows]))
        wrong = {line: weights[~own].sum() for line, own in enumerate(agree, FIRST_LINE)}
        listed = {w.place.line: w.probability for w in result.wrong_readings}
        assert over_a_half(listed) == approx(over_a_half(wrong)), (model, rows)
        for c in result.changes:
            x, y = (histories[times.index(seconds(t))] for t in (c.start, c.end))
            was = domain(name).index(c.was)
            assert c.probability == approx(weights[(x == was) & (y != was)].sum()), (model, rows)


SAMPLED = table([(0, "door", "on"), (5, "door", "off")])
INTERVALS = table([(0, 4, "door", "on"), (4, 9, "door", "off")], "start,end,name,value")
CLOCKED = table([("08:00", "09:00", "door", "on")], "start,end,name,value")
NOT_SAMPLES = "`reliability` is for samples, but `{}` is logged as events or intervals"
MISTAKES = [
    (
        SAMPLED,
        "reliability(door) = 0.4",
        "rows on `door` would be wrong more often than right",
        "the reliabilities for its two values must add up to 1 or more",
    ),
    (
        SAMPLED,
        "reliability(door) = 0.6\nreliability(~door) = 0.3",
        "rows on `door` would be wrong more often than right",
        "the reliabilities for its two values must add up to 1 or more",
    ),
    (
        SAMPLED,
        "reliability(door) = 1.2",
        "`1.2` cannot be a reliability",
        "give a number from 0 to 1",
    ),
    (
        INTERVALS,
        "reliability(door) = 0.9",
        NOT_SAMPLES.format("door"),
        "write `glitch(door) = 0.01 lasting 2`, or read the log with `--samples`",
    ),
    (
        CLOCKED,
        "reliability(*) = ?",
        NOT_SAMPLES.format("door"),
        "write `glitch(*) = 2/h lasting 200ms`, or read the log with `--samples`",
    ),
    (
        SAMPLED,
        "glitch(door) = 0.01 lasting 2",
        "no Boolean logged as events or intervals fits `door`",
        "for samples, write `reliability(door) = 0.99`; or read the log with `--events`",
    ),
    (
        table([(0, 4, "mode", "idle"), (4, 9, "mode", "heat")], "start,end,name,value"),
        "glitch(mode) = 0.01 lasting 2",
        "no Boolean logged as events or intervals fits `mode`",
        "it is for a Boolean in a log of events or intervals",
    ),
    (
        INTERVALS,
        "glitch(dor) = 0.01 lasting 2",
        "no Boolean logged as events or intervals fits `dor`",
        "did you mean `door`?",
    ),
    (
        INTERVALS,
        "glitch(door) = 0.01 lasting 0.5",
        "on integer time, a glitch lasts a number of steps from 1 up",
        "write it as in `glitch(door) = 0.01 lasting 2`",
    ),
    (
        CLOCKED,
        "glitch(door) = 2/h lasting 2",
        "on a clock, a glitch's length needs its unit",
        "write it as in `glitch(door) = 2/h lasting 200ms`",
    ),
    (
        CLOCKED,
        "glitch(door) = 0.01 lasting 2s",
        "on a clock, a rate needs its unit",
        "write it as in `0.01/min`; the units are ms, s, min, h and day",
    ),
    (
        CLOCKED,
        "glitch(door) = 2/h lasting 0s",
        "`0s` cannot be a duration",
        "give a length above 0, as in `lasting 200ms`, or `lasting 2` on integer time",
    ),
    (
        INTERVALS,
        "glitch(d*) = 0.01 lasting 2\nglitch(do*) = 0.02 lasting 2",
        "this gives `door` other glitches than `glitch(d*) = 0.01 lasting 2` at <text>:1:1",
        "keep one of the two",
    ),
    (
        CLOCKED,
        "glitch(door) = ? lasting 2s",
        "expected a number after `=`",
        "only `eps` and `reliability` can be estimated; "
        "write it as in `glitch(door) = 2/h lasting 200ms`",
    ),
]


@pytest.mark.parametrize(("log", "text", "message", "hint"), MISTAKES, ids=[m[1] for m in MISTAKES])
def test_mistakes(log, text, message, hint):
    with pytest.raises(reasoner.InputError) as caught:
        reasoner.explain(text, log)
    error = caught.value
    assert (error.message, error.hint) == (message, hint)
    assert error.place.text == text.splitlines()[-1]


@pytest.mark.parametrize(
    ("log", "statement"), [(SAMPLED, "reliability(door) = 0.99"), (INTERVALS, "glitch(door) = ")]
)
def test_a_clash_among_rows_suggests_noise(log, statement):
    with pytest.raises(reasoner.Contradiction) as caught:
        reasoner.explain("eps(door) = 0", log)
    assert statement in str(caught.value)


def simulate(rng, values, rates, sensor, size, every=1):
    """Return a chain's history, and a reading at each `every` steps."""
    truth = [values[0]]
    while len(truth) < size * every:
        leaving = [rates.get((truth[-1], value), 0) for value in values]
        truth += rng.choices([*values, truth[-1]], [*leaving, 1 - sum(leaving)])

    def reading(x):
        return x if rng.random() < sensor.get(x, 1) else rng.choice([y for y in values if y != x])

    return truth, [(t, reading(truth[t])) for t in range(0, len(truth), every)]


def boolean(eps, eps_not):
    return {(True, False): eps, (False, True): eps_not}


BOOLEAN = (True, False)


def log_likelihood(values, rates, sensor, readings):
    """The forward algorithm, for a stationary chain."""
    step = np.array([[rates.get((x, y), 0) for y in values] for x in values], float)
    step += np.diag(1 - step.sum(axis=1))
    size = len(values)
    forward = np.linalg.solve((step - np.eye(size) + 1).T, np.ones(size))
    right = np.array([sensor.get(x, 1) for x in values], float)
    wrong = (1 - right) / (size - 1)
    shows = {x: np.where(np.arange(size) == i, right, wrong) for i, x in enumerate(values)}
    gaps = np.diff([t for t, _ in readings], prepend=readings[0][0]).tolist()
    moves = {gap: np.linalg.matrix_power(step, gap) for gap in set(gaps)}
    total = 0
    for gap, (_, shown) in zip(gaps, readings):
        forward = forward @ moves[gap] * shows[shown]
        total += math.log(scale := forward.sum())
        forward /= scale
    return total


def maximum(function, start):
    """Return the best probabilities near `start`, and the function's value there."""
    best = minimize(lambda x: -function(*expit(x)), logit(start), method="L-BFGS-B", tol=1e-11)
    return expit(best.x).tolist(), -best.fun


def named(name, readings):
    return Rows([{"time": t, "name": name, "value": value} for t, value in readings], name)


def figures(result):
    return {(own.name, own.truth): own.probability for own in result.reliabilities}


def lamp(seed, right=0.9, right_not=0.8):
    sensor = {True: right, False: right_not}
    return simulate(random.Random(seed), BOOLEAN, boolean(0.04, 0.06), sensor, 300)[1]


UNKNOWNS = {
    "eps(lit) = ?; reliability(lit) = 0.85": (
        [0.04, 0.06],
        lambda eps, eps_not: (eps, eps_not, 0.85, 0.85),
    ),
    "eps(lit) = ?; eps(~lit) = 0.05; reliability(lit) = 0.85": (
        [0.04],
        lambda eps: (eps, 0.05, 0.85, 0.85),
    ),
    "eps(lit) = 0.04; eps(~lit) = 0.06; reliability(lit) = 0.9; reliability(~lit) = ?": (
        [0.8],
        lambda right_not: (0.04, 0.06, 0.9, right_not),
    ),
    "eps(lit) = 0.04; eps(~lit) = 0.06; reliability(lit) = ?": (
        [0.85],
        lambda right: (0.04, 0.06, right, right),
    ),
    "eps(lit) = ?; reliability(lit) = ?; reliability(~lit) = ?": (
        [0.04, 0.06, 0.9, 0.8],
        lambda *all_four: all_four,
    ),
}
"""For each model, the truth of its unknowns, and its two rates and two reliabilities by them."""


@pytest.mark.parametrize("model", UNKNOWNS)
def test_a_question_mark_is_the_maximum_of_the_likelihood(seeds, model):
    start, complete = UNKNOWNS[model]
    for readings in map(lamp, seeds[::25]):

        def likelihood(*unknowns, readings=readings):
            eps, eps_not, *sensor = complete(*unknowns)
            return log_likelihood(
                BOOLEAN, boolean(eps, eps_not), dict(zip(BOOLEAN, sensor)), readings
            )

        best, height = maximum(likelihood, start)
        log = named("lit", readings)
        fitted = reasoner.fit(model, log)
        assert fitted.log_likelihood == approx(height, abs=1e-3)
        eps, eps_not, right, right_not = complete(*best)
        given = f"""eps(lit) = {eps}; eps(~lit) = {eps_not}
            reliability(lit) = {right}; reliability(~lit) = {right_not}"""
        expected = [m.probability for m in reasoner.timeline(given, log).fluents["lit"]]
        for inputs in ([model], [model, str(fitted)]):
            found = [m.probability for m in reasoner.timeline(*inputs, log).fluents["lit"]]
            assert found == approx(expected, abs=5e-3)
        assert chance("[150] lit", model, log) == approx(expected[150], abs=5e-3)
        rates = chains(reasoner.explain(model, log, top=0))["lit"]
        assert (rates.eps, rates.eps_not) == approx((eps, eps_not), rel=0.01)


def test_names_under_a_pattern_share_their_rates_and_under_the_star_do_not():
    rng = random.Random(0)
    logs = {
        name: simulate(rng, BOOLEAN, boolean(eps, 0.1), {}, 200, every=2)[1]
        for name, eps in [("link_a", 0.02), ("link_b", 0.1)]
    }

    def best(*names):
        def likelihood(*rates):
            return sum(log_likelihood(BOOLEAN, boolean(*rates), {}, logs[name]) for name in names)

        return approx(maximum(likelihood, [0.05, 0.1])[0], rel=5e-3)

    inputs = [named(name, readings) for name, readings in logs.items()]
    for subject, expected in [("link_*", [best(*logs)] * 2), ("*", list(map(best, logs)))]:
        model = f"eps({subject}) = ?"
        for found in (
            reasoner.fit(model, *inputs).fluents,
            chains(reasoner.explain(model, *inputs)),
        ):
            assert [[found[name].eps, found[name].eps_not] for name in logs] == expected


def test_names_under_a_pattern_share_their_reliability_and_under_the_star_do_not():
    logs = {"lamp_a": lamp(0, 0.95, 0.95), "lamp_b": lamp(1, 0.8, 0.8)}

    def best(*names):
        def likelihood(right):
            chain = BOOLEAN, boolean(0.04, 0.06), dict.fromkeys(BOOLEAN, right)
            return sum(log_likelihood(*chain, logs[name]) for name in names)

        return approx(maximum(likelihood, [0.9])[0][0], rel=1e-3)

    inputs = ["eps(*) = 0.04; eps(~*) = 0.06", *(named(*log) for log in logs.items())]
    for subject, expected in [("lamp_*", [best(*logs)] * 2), ("*", list(map(best, logs)))]:
        found = figures(reasoner.explain(f"reliability({subject}) = ?", *inputs, top=0))
        assert [found[name, None] for name in logs] == expected


@pytest.mark.parametrize("unknown", ["lit", "li*", "*"])
def test_a_number_overrides_a_question_mark(unknown):
    given, log = "eps(lit) = 0.2; eps(~lit) = 0.3; reliability(lit) = 0.7", named("lit", lamp(0))
    asked = f"eps({unknown}) = ?; reliability({unknown}) = ?"
    for inputs in permutations([given, asked]):
        assert chance("[9] lit", *inputs, log) == approx(chance("[9] lit", given, log))


def test_an_unseen_change_gets_half_a_change():
    log = named("a", [(t, True) for t in range(101)])
    assert chains(reasoner.explain("eps(a) = ?", log))["a"].eps == approx(0.5 / 100, rel=0.02)


@pytest.mark.parametrize(
    "model",
    [
        "eps(a) = 0.1; reliability(a) = ?",
        "eps(a) = ?; reliability(a) = ?",
        "eps(a) = 0.1; reliability(a) = ?; reliability(~a) = ?",
        "eps(a) = 0.1; reliability(a) = 0.7; reliability(~a) = ?",
        "eps(*) = ?; reliability(*) = ?; reliability(~*) = ?",
    ],
)
def test_what_fit_prints_can_be_given_back(seeds, model):
    for rng in map(random.Random, seeds[::4]):
        times = sorted(rng.sample(range(12), rng.randint(3, 8)))
        readings = [(t, rng.random() < 0.6) for t in times]
        fitted = reasoner.fit(model, log := named("a", readings))
        try:
            again = reasoner.fit(model, str(fitted), log)
        except reasoner.InputError as error:
            pytest.fail(f"{readings}\n{fitted}\n{error}")
        assert again.log_likelihood <= fitted.log_likelihood + 1e-3, readings
        if "never seen" not in str(fitted):
            assert again.log_likelihood == approx(fitted.log_likelihood, abs=1e-3), readings


def test_a_fitted_sensor_is_not_wrong_more_often_than_right():
    log = named("a", [(0, True), (1, True), (5, False)])
    assert figures(reasoner.fit("eps(a) = 0.1; reliability(a) = ?", log))["a", None] >= 0.5


def test_fit_prints_its_log_likelihood(cli):
    text = "p(a) = 0.5; eps(a) = 0.1; eps(~a) = 0.2; [0] a; [1] a; [2] ~a"
    expected = math.log(0.5 * 0.9 * 0.1)
    assert json.loads(cli("fit", "-e", text, "--json").out)["log_likelihood"] == approx(expected)
    assert f"The log-likelihood is {expected:.6g}." in cli("fit", "-e", text).out


@pytest.mark.parametrize("every", [2, 10])
def test_sparse_polls_are_not_mirrored(seeds, every):
    """At even gaps, the rates that sum to 2 minus the true sum fit exactly as well."""
    truth = 0.12 / every, 0.16 / every
    for rng in map(random.Random, seeds[::10]):
        _, polls = simulate(rng, BOOLEAN, boolean(*truth), {}, 150, every)
        best, height = maximum(
            lambda *x, p=polls: log_likelihood(BOOLEAN, boolean(*x), {}, p), truth
        )
        fitted = reasoner.fit(named("a", polls))
        assert [fitted.fluents["a"].eps, fitted.fluents["a"].eps_not] == approx(best, rel=0.01)
        assert fitted.log_likelihood == approx(height, abs=1e-3)


def test_data_may_demand_rates_that_sum_past_1():
    _, readings = simulate(random.Random(0), BOOLEAN, boolean(0.9, 0.8), {}, 500)
    rates = reasoner.fit(named("a", readings)).fluents["a"]
    assert (rates.eps, rates.eps_not) == approx((0.9, 0.8), abs=0.06)


MODES = DOMAINS["mode"]
MODE_RATES = dict(zip(permutations(MODES, 2), [0.05, 0.03, 0.04, 0.08, 0.06, 0.04]))


@pytest.mark.parametrize(("model", "right"), [("", 1), ("reliability(mode) = 0.9", 0.9)])
def test_fit_with_several_values(model, right):
    sensor = dict.fromkeys(MODES, right)
    _, readings = simulate(random.Random(0), MODES, MODE_RATES, sensor, 400)

    def likelihood(*rates):
        return log_likelihood(MODES, dict(zip(MODE_RATES, np.divide(rates, 2))), sensor, readings)

    best, height = maximum(likelihood, [2 * rate for rate in MODE_RATES.values()])
    expected = approx(dict(zip(MODE_RATES, np.divide(best, 2))), rel=0.02)
    log = named("mode", readings)
    fitted = reasoner.fit(model, log)
    assert (arrows(fitted.fluents["mode"]), fitted.log_likelihood) == (expected, approx(height))
    assert arrows(chains(reasoner.explain(model, "eps(mode) = ?", log, top=0))["mode"]) == expected
    assert arrows(chains(reasoner.explain(model, str(fitted), log, top=0))["mode"]) == expected


def by_the_formula(values, history):
    """Return (times taken) / (time spent in the source), at least 1 / (2·T·(k − 1))."""
    steps = list(pairwise(history))
    floor = 1 / (2 * len(steps) * (len(values) - 1))
    return {
        (x, y): max(floor, steps.count((x, y)) / max(1, history[:-1].count(x)))
        for x, y in permutations(values, 2)
    }


@pytest.mark.parametrize("values", [BOOLEAN, MODES], ids=["boolean", "many"])
@pytest.mark.parametrize("reading", ["samples", "events"])
def test_estimated_rates(seeds, values, reading):
    for rng in map(random.Random, seeds[::2]):
        spells = [*rng.sample(values, len(values)), *rng.choices(values, k=rng.randint(0, 4))]
        history = [value for value in spells for _ in range(rng.randint(4, 9))]
        rows = list(enumerate(history))
        if reading == "events":
            rows = [next(spell) for _, spell in groupby(rows, lambda row: row[1])] + rows[-1:]
        result = reasoner.explain(named("x", rows), logs=LogOptions(reading=reading))
        (rates,) = result.rates
        assert rates.source == "estimated"
        assert arrows(rates) == approx(by_the_formula(values, history)), rows


def test_estimated_rates_from_sparse_rows():
    log = named("a", [(0, True), (10, True), (20, False), (24, True)])
    assert arrows(reasoner.explain(log).rates[0]) == approx(boolean(1 / 20, 1 / 4))


def test_the_least_rate_goes_by_the_span_of_the_logs_that_hold_the_name():
    log = Rows([(0, "a", True), (10, "a", False), (100, "b", True)])
    rates = chains(reasoner.explain(log, named("c", [(5000, True)]), "[9000] d"))["a"]
    assert arrows(rates) == approx(boolean(1 / 10, 1 / 200))


def test_rates_are_assumed_where_rows_show_no_change():
    (rates,) = reasoner.explain(named("a", [(0, True), (50, True), (100, True)])).rates
    assert (rates.source, arrows(rates)) == ("assumed", approx(boolean(1e-5, 1e-5)))


@pytest.mark.parametrize("values", [BOOLEAN, MODES], ids=["boolean", "many"])
def test_on_integer_time_the_rates_of_a_value_sum_to_a_half_at_most(values):
    log = named("x", [(t, values[t % len(values)]) for t in range(13)])
    rates = arrows(reasoner.explain(log, logs=SAMPLES).rates[0])
    assert [sum(rates.get((x, y), 0) for y in values) for x in values] == approx(
        [0.5] * len(values)
    )


def test_on_a_clock_rates_have_no_cap():
    log = table([(stamp(t), "a", t % 2) for t in range(13)])
    assert arrows(reasoner.explain(log, logs=SAMPLES).rates[0]) == approx(boolean(1, 1))


@pytest.mark.parametrize("values", [BOOLEAN, MODES], ids=["boolean", "many"])
def test_rates_estimated_from_noisy_samples_are_near_the_truth(values):
    rates = dict.fromkeys(permutations(values, 2), 0.01)
    truth, readings = simulate(random.Random(0), values, rates, dict.fromkeys(values, 0.9), 4000)
    (found,) = reasoner.explain("reliability(*) = 0.9", named("x", readings), top=0).rates
    assert found.source == "estimated"
    assert arrows(found) == approx(by_the_formula(values, truth), rel=0.3)


def test_rates_estimated_from_noisy_samples_are_their_own_expected_counts(seeds):
    """Under the estimate, the formula on the expected counts and times gives the estimate."""
    for rng in map(random.Random, seeds[::5]):
        first, second = rng.randint(3, 5), rng.randint(3, 5)
        shown = [True] * first + [False] * second + [True] * (13 - first - second)
        log = named("a", list(enumerate(shown)))
        (rates,) = reasoner.explain("reliability(a) = 0.95", log).rates
        world = World(["a"], 12, {"a": (rates.p, rates.eps, rates.eps_not)})
        world.observations = [(("at", t, t, equals("a", x)), 0.95) for t, x in enumerate(shown)]
        for (was, _), rate in arrows(rates).items():
            taken = sum(world.probability(world.leaves("a", was, t, t + 1)) for t in range(12))
            spent = sum(world.probability(world.has("a", was, t)) for t in range(12))
            assert rate == approx(min(0.5, max(1 / 24, taken / spent)), rel=0.05), shown


def test_rates_estimated_under_glitches_are_near_the_truth():
    rng = random.Random(0)
    truth, _ = simulate(rng, BOOLEAN, boolean(0.002, 0.001), {}, 8000)
    clear, _ = simulate(rng, BOOLEAN, boolean(0.005, 0.5), {}, 8000)
    shown = list(enumerate(x == y for x, y in zip(truth, clear)))
    events = [next(spell) for _, spell in groupby(shown, lambda row: row[1])] + shown[-1:]
    model, logs = "glitch(a) = 0.005 lasting 2", LogOptions(reading="events")
    (rates,) = reasoner.explain(model, named("a", events), logs=logs, top=0).rates
    assert arrows(rates) == approx(by_the_formula(BOOLEAN, truth), rel=0.2)


def test_a_glitch_on_a_definition_may_need_two_changes_in_one_step():
    model = """define some = ~a | ~b; define every = a & b; eps(a) = 0.1/min; eps(b) = 0.1/min
    [09:00, 09:01] b -> ~a; glitch(some) = 0.02/min lasting 2min"""
    rows = reasoner.Rows([("09:01", "some", True), ("09:02", "every", True)])
    result = reasoner.explain(model, rows, logs=LogOptions(reading="events"))
    assert {(own.variable, own.became) for own in result.changes} == {("a", True), ("b", True)}
    assert any("held at the steps" in notice for notice in result.notices)


def test_rates_that_tend_to_zero_do_not_stall_the_fit_of_the_others():
    rng, state, rows = random.Random(1), 0, []

    def perhaps_another(value, chance):
        return (value + rng.randrange(1, 4)) % 4 if rng.random() < chance else value

    for time in range(3000):
        rows.append((time, "mode", f"v{perhaps_another(state, 0.1)}"))
        state = perhaps_another(state, 0.002)
    fitted = reasoner.fit("reliability(*) = ?", reasoner.Rows(rows))
    assert not [notice for notice in fitted.notices if "settled" in notice]
    assert fitted.reliabilities[0].probability == approx(0.9, abs=0.02)
