"""Hold `interpret`'s marginals against exact ones, and against the truth of simulated tracks.

The first table forces `--approximate` on groups that are just small enough to sum. The second sorts
the tracks of the best interpretation by their marginal, and counts those that are really a target.
"""

import time
from collections.abc import Iterator
from itertools import pairwise
from random import Random

import numpy as np

import reasoner
from benchmarks.console import heading, row
from benchmarks.workloads import hypotheses, tracks
from benchmarks.workloads.instance import Generator, Instance

SEEDS = range(2)
GROUPS: dict[str, tuple[Generator, int, bool]] = {
    "Simulated tracks, about 1,000": (tracks.overlapping, 1000, True),
    "14 tracks by 14 detections, optional": (hypotheses.assignment, 14, True),
    "The same, all assigned": (hypotheses.assignment, 14, False),
    "Sparse graph of 70, optional": (hypotheses.sparse, 70, True),
    "Sparse graph of 60, maximal": (hypotheses.sparse, 60, False),
}
TARGETS = 330
BANDS = (0, 0.5, 0.8, 0.95, 1.01)


def errors() -> Iterator[tuple[str, ...]]:
    """Yield, for each kind of group, the errors of the approximate marginals over all seeds."""
    for name, (generate, size, optional) in GROUPS.items():
        gaps, drifts, seconds = [], [], 0.0
        for seed in SEEDS:
            source = _source(generate(size, Random(seed)))
            exact = reasoner.interpret(source, top=1, optional=optional, exact=True, limit=10**7)
            started = time.perf_counter()
            sampled = reasoner.interpret(source, top=1, optional=optional, exact=False)
            seconds += (time.perf_counter() - started) / len(SEEDS)
            drifts.append(sampled.drift or 0)
            gaps += [
                abs((one.marginal or 0) - (other.marginal or 0))
                for one, other in zip(exact.hypotheses, sampled.hypotheses)
            ]
        yield (
            name,
            f"{np.mean(gaps):.4f}",
            f"{max(gaps):.3f}",
            f"{max(drifts):.3f}",
            f"{seconds:.1f} s",
        )


def calibration() -> Iterator[tuple[str, ...]]:
    """Yield, for each band of marginals, how many of the best tracks are exactly a target's."""
    scans, truth = tracks.simulate(TARGETS, Random(0))
    table = _source(tracks.table(list(tracks.candidates(scans))))
    result, real = reasoner.interpret(table, top=1, optional=True), set(map(frozenset, truth))
    best = set(result.interpretations[0].hypotheses)
    found = [
        (h.marginal or 0, frozenset(h.support) in real) for h in result.hypotheses if h.name in best
    ]
    for low, high in pairwise(BANDS):
        shares, right = zip(*[own for own in found if low <= own[0] < high])
        yield (
            f"{low:.0%} to {min(high, 1):.0%}",
            str(len(shares)),
            f"{np.mean(shares):.0%}",
            f"{np.mean(right):.0%}",
        )


def _source(instance: Instance) -> reasoner.Text:
    ((name, text),) = instance.files.items()
    return reasoner.Text(text, name, log=name.endswith(".csv"))


if __name__ == "__main__":
    heading("Group", "Mean error", "Worst error", "Last move", "Time")
    for cells in errors():
        row(*cells)
    print()
    heading("Marginal", "Tracks", "Mean marginal", "Exactly a target's detections")
    for cells in calibration():
        row(*cells)
