"""Measure `watch`: its rows a second and its memory, and the error of its beam.

Speed is that of whole processes on a pipe, start-up included. The error is against the same filter
with room for every state. Exits 1 if a run fails, or the error is over the goal.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from random import Random

from benchmarks.console import common_options, heading, positive, row, workspace
from benchmarks.process import Stopwatch
from benchmarks.workloads import probes
from benchmarks.workloads.instance import log
from reasoner.live.monitor import Monitor

GOAL = 0.02
"""For the worst error in a probability."""

PIPED = """
import sys
from reasoner.cli.main import main
sys.stdin, sys.argv = open(sys.argv[2]), ["reasoner", "watch", sys.argv[1], "-"]
main()
"""


def sensor(size: int, rng: Random) -> tuple[str, str]:
    """Return a scenario and a log, of one variable whose readings are wrong 1 time in 20."""

    def rows() -> Iterator[tuple[int, str, bool]]:
        up, time = True, 0
        for _ in range(size):
            time += (gap := rng.randint(1, 19))
            up ^= rng.random() < gap * 1e-4
            yield time, "up", up ^ (rng.random() < 0.05)

    return "eps(up) = 1e-4; reliability(up) = 0.95", log(rows())


def ring(links: int, rng: Random) -> list[probes.Link]:
    """Return a ring with two chords, whose routes are long enough to tie all its links."""
    nodes = links - 2
    pairs = [(node, (node + 1) % nodes) for node in range(nodes)]
    pairs += [(0, nodes // 2), (nodes // 4, 3 * nodes // 4)]
    return [probes.Link(*pair, rng.uniform(1, 2)) for pair in pairs]


def probed(
    network: list[probes.Link],
    size: int,
    wrong: float,
    rng: Random,
    rates: tuple[float, float] = (probes.FAILURE_RATE, probes.RECOVERY_RATE),
) -> tuple[str, str]:
    """Return a scenario and a log of probes, a share of them wrong. Links fail and recover."""
    down, sent = set[probes.Link](), []
    for probe in probes.simulate(network, size, rng)[0]:
        down ^= {link for link in network if rng.random() < rates[link in down]}
        sent.append(probe._replace(success=down.isdisjoint(probe.route) ^ (rng.random() < wrong)))
    scenario, table = probes.files(sent, *rates).values()
    return scenario + f"reliability(path*) = {1 - wrong}\n" * (wrong > 0), table


def worst_error(scenario: str, table: str) -> tuple[float, float]:
    """Return the beam's largest error after any row, and the share of figures that it has."""
    beam, whole = Monitor(scenario), Monitor(scenario, width=2**20)
    worst, marks = 0.0, []
    for line in table.splitlines():
        list(beam.read([line])), list(whole.read([line]))
        for own, true in zip(beam.probabilities().values(), whole.probabilities().values()):
            worst = max(worst, abs(own.probabilities[True] - true.probabilities[True]))
            marks.append(not own.exact)
    return worst, sum(marks) / len(marks)


def main() -> int:
    """Run each workload, and return the exit code."""
    parser = common_options("benchmarks.watching", __doc__, timeout=600)
    add = parser.add_argument
    add("--network", type=Path, metavar="FILE", help="edges with source, target and km")
    add("--size", type=positive, default=10**6, metavar="N", help="rows of the longest log")
    add(
        "--links", type=positive, nargs="*", default=[14, 16, 18], help="measure the error on these"
    )
    options = parser.parse_args()
    stopwatch, rng, size = (
        Stopwatch(options.timeout, options.repeat),
        Random(options.seed),
        options.size,
    )
    network = (
        probes.read_network(options.network) if options.network else probes.random_network(88, rng)
    )
    workloads = [
        ("One sensor, 5% wrong", sensor(size // 10, rng)),
        ("One sensor, 5% wrong", sensor(size, rng)),
        (f"{len(network)} links", probed(network, size // 50, 0, rng)),
        (f"{len(network)} links, 1% wrong", probed(network, size // 50, 0.01, rng)),
    ]
    sound = True
    heading("Log", "Rows", "Time", "Rows a second", "Memory")
    with workspace(options.keep) as folder:
        folder.mkdir(parents=True, exist_ok=True)
        for i, (name, (scenario, table)) in enumerate(workloads):
            files = folder / f"{i}.scn", folder / f"{i}.csv"
            for path, text in zip(files, (scenario, table)):
                path.write_text(text, "utf-8")
            run, rows = stopwatch.python("-c", PIPED, *files), len(table.splitlines()) - 1
            sound &= run.answered
            row(name, f"{rows:,}", run.time, f"{rows / run.seconds:,.0f}", run.memory)
    print()
    heading("Links", "Share of time down", "Approximate figures", "Worst error")
    for links in options.links:
        for down in (0.01, 0.1, 0.3):
            own = ring(links, rng)
            error, share = worst_error(
                *probed(own, 300, 0.01, rng, (0.02 * down / (1 - down), 0.02))
            )
            sound &= error <= GOAL
            row(links, f"{down:.0%}", f"{share:.0%}", f"{error:.2g}")
    return 0 if sound else 1


if __name__ == "__main__":
    sys.exit(main())
