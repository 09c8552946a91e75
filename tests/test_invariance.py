"""What must not change an answer: names, order, executors, threads, hash seeds, earlier calls."""

import gc
import os
import random
import re
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest
from brute_force import random_world
from pytest import approx

import reasoner
from benchmarks.workloads import histories

MACHINES = histories.machines(40, random.Random(0)).text()
STREETS = "\n".join(
    f"hypothesis H{i} weight {1 + i % 7}" + f"; conflict H{i}, H{i - 1}" * (i * i % 11 > 1)
    for i in range(60)
)


def texts(seeds):
    worlds = (random_world(seed, extras=True) for seed in seeds[:40])
    return [world.text() for world in worlds if world.weights.any()]


def summary(text, rename=str):
    return {
        (
            frozenset((rename(s.fluent), s.start, s.end) for s in e.surprises),
            frozenset(rename(p.text) for p in e.discarded),
        ): e.probability
        for e in reasoner.explain(text, top=None).explanations
    }


def test_reordering_and_renaming(seeds):
    def mirror(text):
        return re.sub(r"\b[a-g]\b", lambda name: "gfedcba"["abcdefg".index(name[0])], text)

    for text in texts(seeds):
        lines = text.splitlines()
        random.Random(0).shuffle(lines)
        expected = summary(text)
        assert list(summary("\n".join(lines)).items()) == list(expected.items()), text
        assert summary(mirror(text), mirror) == approx(expected), text


def answers(**options):
    return [
        reasoner.explain(MACHINES, **options).to_json(),
        reasoner.count(MACHINES, **options).to_json(),
        reasoner.timeline(MACHINES, **options).to_json(),
        reasoner.interpret(STREETS, **options).to_json(),
    ]


def test_an_executor():
    with ThreadPoolExecutor(3) as executor:
        assert answers(executor=executor) == answers()


def test_a_dask_cluster():
    distributed = pytest.importorskip("distributed", reason="Dask is in the `dask` extra")
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with (
        distributed.LocalCluster(2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        assert answers(executor=client.get_executor()) == answers()
        with pytest.raises(reasoner.Contradiction):
            reasoner.count(MACHINES, "[0] x ^ y; [0] x <-> y", executor=client.get_executor())


@pytest.mark.parametrize(
    ("command", "text"),
    [
        ("explain", MACHINES + histories.chain(200, random.Random(0)).text().split("\n", 1)[1]),
        ("interpret", STREETS),
    ],
    ids=["explain", "interpret"],
)
def test_jobs_and_hash_seeds(command, text):
    def output(seed, jobs):
        arguments = [sys.executable, "-m", "reasoner", command, "-", "--json", "--jobs", jobs]
        environment = os.environ | {"PYTHONHASHSEED": seed}
        return subprocess.run(
            arguments, input=text, env=environment, capture_output=True, text=True, check=True
        ).stdout

    assert output("1", "1") == output("2", "3")


def test_calls_from_several_threads(seeds):
    inputs = texts(seeds)
    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(summary, inputs)) == list(map(summary, inputs))


def test_fresh_names_leave_nothing_behind():
    def ask(numbers):
        for i in numbers:
            reasoner.explain(f"[{i}] a{i} & b{i}; [{i + 5}] ~a{i} | ~b{i}")
            reasoner.interpret(
                f"hypothesis G{i} weight 1; hypothesis H{i} weight 2; conflict G{i}, H{i}"
            )
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    ask(range(20))
    tracemalloc.start()
    try:
        before = ask(range(20, 40))
        assert ask(range(40, 140)) - before < 50_000
    finally:
        tracemalloc.stop()


def test_a_timeout_in_the_api():
    with pytest.raises(reasoner.Timeout):
        reasoner.explain(MACHINES, timeout=0)
