"""Gaps, and the steps expected inside them, against every path; and the fits that rest on those."""

import random
from datetime import datetime, timedelta
from itertools import pairwise, product

import numpy as np
import pytest
from pytest import approx
from scipy.linalg import expm

import reasoner
from reasoner.model.bridges import expected_steps
from reasoner.model.transitions import log_transitions


def random_gaps(rng, longest):
    """Return two chains of three values with some arrows forbidden, and gaps that they allow."""
    rates = rng.uniform(0.01, 0.4, (2, 3, 3)) * (rng.random((2, 3, 3)) < 0.7) * (1 - np.eye(3))
    chains, steps = rng.integers(0, 2, 6), rng.integers(0, longest + 1, 6)
    ways = [np.linalg.matrix_power(rates[c] + np.eye(3), min(n, 2)) for c, n in zip(chains, steps)]
    return rates, chains, steps, rng.random((6, 3, 3)) * (np.array(ways) > 0)


@pytest.mark.parametrize("gaps", [1, 20, 300])
def test_the_tables_of_many_gaps_are_the_exponentials(gaps):
    rng = np.random.default_rng(gaps)
    rates = rng.uniform(1e-6, 1e-4, (2, 3, 3)) * (1 - np.eye(3))
    chains, steps = (
        rng.integers(0, 2, gaps),
        rng.integers(0, 10**5, gaps) >> rng.integers(0, 17, gaps),
    )
    generators = (rates - np.eye(3) * rates.sum(axis=2, keepdims=True))[chains]
    found = np.exp(log_transitions(rates, chains, steps.astype(np.uint64), True))
    assert found == approx(expm(generators * steps[:, None, None]))


def test_on_integer_time_they_are_those_of_all_paths(seeds):
    for seed in seeds[:20]:
        rates, chains, steps, ends = random_gaps(np.random.default_rng(seed), 5)
        expected = np.zeros(rates.shape)
        for chain, length, own in zip(chains, steps, ends):
            matrix = rates[chain] + np.diag(1 - rates[chain].sum(axis=1))
            totals = np.linalg.matrix_power(matrix, length)
            for path in product(range(3), repeat=length + 1):
                weight, both = np.prod([matrix[own] for own in pairwise(path)]), (path[0], path[-1])
                for step in pairwise(path) if weight else ():
                    expected[chain][step] += own[both] * weight / totals[both]
        found = expected_steps(rates, chains, steps.astype(np.uint64), ends, False)
        assert found == approx(expected)


def test_on_a_clock_they_are_van_loans_integrals(seeds):
    for seed in seeds[:20]:
        rates, chains, steps, ends = random_gaps(np.random.default_rng(seed), 30)
        steps[steps == 1], expected = 2, np.zeros(rates.shape)
        for chain, length, own in zip(chains, steps, ends):
            generator = (rates[chain] - np.diag(rates[chain].sum(axis=1))) * length
            odds = np.divide(own, expm(generator), out=np.zeros((3, 3)), where=own > 0)
            block = np.block([[generator.T, odds * length], [0 * odds, generator.T]])
            expected[chain] += expm(block)[:3, 3:] * (rates[chain] + np.eye(3))
        found = expected_steps(rates, chains, steps.astype(np.uint64), ends, True)
        assert found == approx(expected, rel=1e-5, abs=1e-7)


def test_a_vast_gap_is_all_accounted_for():
    rates, ends = np.full((1, 3, 3), 1e-18) * (1 - np.eye(3)), np.eye(3)[None, [1, 2, 0]]
    found = expected_steps(rates, np.array([0]), np.array([10**15], np.uint64), ends, False)[0]
    assert found.trace() == approx(3e15)
    assert found[[0, 1, 2], [1, 2, 0]] == approx(1, rel=0.01)


@pytest.mark.parametrize("on_a_clock", [False, True])
def test_a_cycle_seen_at_odd_times_is_fitted_and_no_short_cut_is_forbidden(on_a_clock):
    rng, rows, value, time, change = random.Random(1), [], 0, 0, 300.0
    for _ in range(1500):
        time += rng.randint(1, 200)
        while change < time:
            value, change = (value + 1) % 4, change + rng.expovariate(1 / 400)
        stamp = datetime(2026, 1, 1) + timedelta(seconds=time) if on_a_clock else time
        rows.append((stamp, "mode", "abcd"[value]))
    assert any(x[2] + y[2] in ("ac", "bd", "ca", "db") for x, y in pairwise(rows))
    for arrow in reasoner.fit(reasoner.Rows(rows)).fluents["mode"].arrows:
        if arrow.was + arrow.became in "abcda":
            assert arrow.rate == approx(1 / 400, rel=0.35)
        else:
            assert 1e-6 < arrow.rate < 3e-4
