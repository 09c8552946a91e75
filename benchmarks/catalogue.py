"""The workloads: how each is generated, what we are asked, and whom we race."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from benchmarks import agreement
from benchmarks.peers.exchange import Answer
from benchmarks.workloads import diagnosis, histories, hypotheses, probes, sensors, tracks
from benchmarks.workloads.instance import Generator, Instance
from benchmarks.workloads.scenario import generator

DIAGNOSIS = "diagnosis"


class Question(NamedTuple):
    """Our command line, and how to read its JSON."""

    command: tuple[str, ...]
    read: Callable[[Any, Any], Answer]


TOP_TEN = Question(("explain", "--candidates"), agreement.read_explanations)
BEST = Question(("explain", "--candidates", "--top", "1"), agreement.read_explanations)
TIMELINE = Question(("timeline",), agreement.read_timeline)
INTERPRET = Question(("interpret",), agreement.read_interpretations)
OPTIONAL = Question(("interpret", "--optional"), agreement.read_interpretations)
BEST_TRACKS = Question(
    ("interpret", "--optional", "--ranking-only", "--top", "1"), agreement.read_ranking
)
CHANGES = Question(("explain", "--top", "0"), agreement.read_changes)
FIT = Question(("fit",), agreement.read_fit)
COUNT = Question(("count",), agreement.read_count)

Peers = Mapping[str, tuple[str, ...]]
"""Each peer's module in `benchmarks.peers`, and its arguments."""

PYSAT: Peers = {"LBX": ("mcs", "lbx"), "MCSls": ("mcs", "mcsls")}
ENUMERATORS: Peers = {
    "clingo": ("domrec",),
    "clingo-frumpy": ("domrec", "--configuration=frumpy"),
    **PYSAT,
}
OPTIMISERS: Peers = {
    "toulbar2": ("toulbar2",),
    "RC2": ("rc2", "plain"),
    "RC2-stratified": ("rc2", "stratified"),
    "CP-SAT": ("cpsat", "history", "portfolio"),
    "CP-SAT-LP": ("cpsat", "history", "lp"),
}
INFERENCE: Peers = {"pyAgrum": ("agrum",), "ProbLog": ("problog",)}
IGRAPH: Peers = {"igraph": ("cliques", "igraph")}
GRAPHS: Peers = {**IGRAPH, "networkx": ("cliques", "networkx")}
CP_SAT: Peers = {
    "CP-SAT": ("cpsat", "interpretation", "portfolio"),
    "CP-SAT-LP": ("cpsat", "interpretation", "lp"),
    "CP-SAT-bare": ("cpsat", "interpretation", "bare"),
}
PACKERS: Peers = {
    "HiGHS": ("highs", "on"),
    "HiGHS-bare": ("highs", "off"),
    "CP-SAT-bare": CP_SAT["CP-SAT-bare"],
}
SMOOTHER: Peers = {"hmmlearn": ("hmm", "smooth")}
FITTER: Peers = {"hmmlearn": ("hmm", "fit")}
PYEHM: Peers = {"EHM": ("ehm", "EHM"), "EHM2": ("ehm", "EHM2")}


class Workload(NamedTuple):
    """One row of the table."""

    name: str
    generate: Generator
    size: int
    question: Question
    peers: Peers
    goal: int | None = None
    """How many times faster than the fastest peer we mean to be."""
    seed: int = 0
    """Counts vary widely with the seed; this one gives as many answers as the row calls for."""


GENERATED = (
    Workload("sensor", partial(sensors.labelled_log, 2), 10**6, CHANGES, SMOOTHER, goal=2),
    Workload("eight-values", partial(sensors.labelled_log, 8), 10**6, CHANGES, SMOOTHER, goal=2),
    Workload("fit", partial(sensors.labelled_log, 2, known=False), 200_000, FIT, FITTER, goal=2),
    Workload("hitting", generator(histories.hitting), 40, TOP_TEN, ENUMERATORS, goal=10, seed=6),
    Workload("mixed", generator(histories.mixed), 16, TOP_TEN, ENUMERATORS, goal=8, seed=3),
    Workload("machines", generator(histories.machines), 4000, BEST, OPTIMISERS, goal=10),
    Workload("probes", probes.backbone, 50_000, BEST, OPTIMISERS, goal=5),
    Workload("chain", generator(histories.chain), 2000, BEST, OPTIMISERS, goal=10),
    Workload("marginals", generator(histories.chain), 1000, TIMELINE, INFERENCE, goal=15),
    Workload("line", hypotheses.line, 64, INTERPRET, IGRAPH, goal=10, seed=6),
    Workload("long-line", hypotheses.line, 20_000, INTERPRET, CP_SAT, goal=5),
    Workload("dense", hypotheses.dense, 190, INTERPRET, GRAPHS, goal=2),
    Workload("assignment", hypotheses.assignment, 14, OPTIONAL, PYEHM, goal=2),
    Workload("tracks", tracks.overlapping, 6000, BEST_TRACKS, PACKERS, goal=2),
    Workload("many-tracks", tracks.overlapping, 50_000, BEST_TRACKS, PACKERS),
)


def circuits(data: Path) -> list[Workload]:
    """Return a workload for each file in the `diagnosis` folder of `data`."""
    return [
        Workload(
            f"{DIAGNOSIS}/{path.name.split('.')[0]}",
            partial(_circuit, path),
            1,
            COUNT,
            PYSAT,
            goal=2 if path.name.startswith("c880") else None,
        )
        for path in sorted((data / DIAGNOSIS).glob("*.wcnf.gz"))
    ]


def _circuit(path: Path, _size: int, _rng: Random) -> Instance:
    return diagnosis.read(path).instance()
