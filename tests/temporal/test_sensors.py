"""Variables that are set apart as hidden Markov models, against the same in the general model."""

import math
import random
from datetime import datetime, timedelta
from itertools import product

import numpy as np
import pytest
from pytest import approx

import reasoner
from reasoner.arrays import distinct
from reasoner.engine import hmm, sums
from reasoner.model.model import Evidence
from reasoner.temporal import fit, sensors
from reasoner.temporal.ascent import Summit


def random_input(rng):
    """Return a scenario, and the rows of a few sensors, some of which other statements mention."""
    dated, rows = rng.random() < 0.3, []
    unit = "/s" * dated
    text = [f"eps(*) = {rng.choice([0.0007, 0.004, 0.02])}{unit}"]
    text.append(f"reliability(*) = {rng.choice([0.6, 0.9, 0.999])}")

    def stamp(time):
        return (datetime(2026, 1, 1) + timedelta(seconds=time)).isoformat() if dated else time

    for name in "abc"[: rng.randint(1, 3)]:
        values = rng.choice([[False, True], [False, True], ["x", "y", "z"]])
        if values[0]:
            text.append(f"variable {name} in {{x, y, z}}")
        state, time, strides = values[0], 0, rng.choice([[1], [0, 1, 1, 2, 7], [1, 1, 1, 40]])
        for _ in range(rng.randint(1, 150)):
            state = rng.choice(values) if rng.random() < 0.05 else state
            rows.append((stamp(time), name, rng.choice(values) if rng.random() < 0.2 else state))
            time += rng.choice(strides)
        for at in rng.sample(range(time + 1), min(time, rng.choice([0, 0, 1, 4]))):
            atom = f"{name} {rng.choice(['=', '!='])} y" if values[0] else "~" * (at % 2) + name
            text.append(f"[{stamp(at)}] {atom}{rng.choice(['', ' @ 0.7'])}")
    text += [f"[{stamp(0)}] p; [{stamp(9)}] ~p | q"] * (rng.random() < 0.3)
    return "; ".join(text), reasoner.Rows(rows)


def findings(*inputs):
    result = reasoner.explain(*inputs, top=0)
    listed = [*result.changes, *result.wrong_readings, *result.round_trips]
    chances = [own.probability for own in listed]
    for rows in reasoner.timeline(*inputs).fluents.values():
        chances += [p for _, own in rows for p in (own.values() if type(own) is dict else [own])]
    return result.quiet, [own._replace(probability=0) for own in listed], chances


def test_sensors_set_apart_give_what_the_general_model_does(seeds, monkeypatch):
    monkeypatch.setattr(hmm, "_MEMORY", 2)
    for seed in seeds:
        inputs = random_input(random.Random(seed))
        monkeypatch.setattr(sensors, "LONG", 10**9)
        *expected, chances = findings(*inputs)
        monkeypatch.setattr(sensors, "LONG", 1)
        assert findings(*inputs) == (*expected, approx(chances, abs=1e-9)), seed


def test_sensors_set_apart_fit_as_the_general_model_does(seeds, monkeypatch):
    for seed in seeds[: len(seeds) // 8]:
        text, rows = random_input(random.Random(seed))
        monkeypatch.setattr(sensors, "LONG", 10**9)
        monkeypatch.setattr(sums, "LONG", 10**9)
        expected = reasoner.fit(text, rows).log_likelihood
        monkeypatch.setattr(sensors, "LONG", 1)
        assert reasoner.fit(text, rows).log_likelihood == approx(expected, abs=1e-3), seed


@pytest.mark.parametrize("long", [1, 10**9], ids=["apart", "in parts"])
def test_a_fit_climbs_the_slope_of_the_likelihood(seeds, monkeypatch, long):
    slopes = []

    def measure(objective, position):
        way = np.random.default_rng(0).normal(size=len(position))
        value, gradient, _ = objective(position)
        rise = objective(position + 1e-5 * way)[0] - objective(position - 1e-5 * way)[0]
        slopes.append((gradient @ way, rise / 2e-5))
        return Summit(position, value, True)

    monkeypatch.setattr(sensors, "LONG", long)
    monkeypatch.setattr(fit, "climb", measure)
    for seed in seeds[: len(seeds) // 2]:
        reasoner.fit(*random_input(random.Random(seed)))
        assert slopes[-1][0] == approx(slopes[-1][1], rel=1e-5, abs=1e-5), seed


@pytest.mark.parametrize("rate", [0.3, 1e-9])  # The first forgets within a block, the second not.
def test_a_long_smoother_equals_the_plain_recursion(rate):
    rng, count = np.random.default_rng(0), 20_001
    links, reports = rng.choice([0, 4], count, p=[0.999, 0.001]), rng.choice([8, 10], count)
    weights = np.array([1 - rate, rate, rate, 1 - rate, 0.5, 1e-3, 1e-3, 2, 0.6, 0.4, 0.4, 0.6])
    steps = weights[links[:, None] + np.arange(4)].reshape(-1, 2, 2)
    steps *= weights[reports[:, None] + np.arange(2)][:, None]
    above, below, log_total = [np.array([1.0, 0])], [np.ones(2)], 0
    for step, back in zip(steps, steps[::-1]):
        log_total += math.log(total := (above[-1] @ step).sum())
        above.append(above[-1] @ step / total)
        below.append(back @ below[-1] / below[-1].sum())
    pairs = np.array(above[:-1])[..., None] * steps * np.array(below[-2::-1])[:, None]
    pairs /= pairs.sum(axis=(1, 2), keepdims=True)

    chain = hmm.Hmm(2, links, Evidence(np.arange(count), reports), np.full(count, 0b11))
    smoother, (marginals, lost) = hmm.Smoother(chain, np.log(weights)), np.empty((2, count, 2))
    smoother.fill(marginals, lost)
    assert smoother.log_total == approx(log_total, rel=1e-12)
    assert np.allclose(marginals, pairs.sum(axis=1), rtol=1e-9, atol=0)
    assert np.allclose(lost, pairs[:, [0, 1], [1, 0]], rtol=1e-9, atol=0)
    reads = [pairs[links == 0].sum(axis=0).ravel(), pairs[links == 4].sum(axis=0).ravel()]
    reads += [marginals[reports == own].sum(axis=0) for own in (8, 10)]
    assert smoother.expected_reads() == approx(np.concatenate(reads))


def test_the_first_few_wrong_readings_are_those_of_the_whole_list():
    rows = [(t, name, t % 7 != 3) for t in range(60) for name in "cba"]
    wrong = reasoner.explain("eps(*) = 0.001; reliability(*) = 0.9", reasoner.Rows(rows), top=0)
    expected = [(t, name) for t in range(3, 60, 7) for name in "cba"]
    assert [(own.time, own.name) for own in wrong.wrong_readings[1:5]] == expected[1:5]
    assert [(own.time, own.name) for own in wrong.wrong_readings] == expected
    assert wrong.wrong_readings == tuple(wrong.wrong_readings)


def test_distinct_rows_of_any_range_and_order():
    rng = np.random.default_rng(0)
    for widths, ordered in product(
        [(1, 1), (3, 50), (1, 10**9), (10**17, 2), (2**62,) * 2], (0, 1)
    ):
        rows = [tuple(rng.integers(-5, width - 5) for width in widths) for _ in range(2500)]
        rows = sorted(rows) if ordered else rows
        first, kinds = distinct(*np.array(rows).T)
        places = {row: i for i, row in reversed(list(enumerate(rows)))}
        assert first.tolist() == [places[row] for row in sorted(places)]
        assert [rows[i] for i in first[kinds]] == rows
