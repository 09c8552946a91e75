"""Links that fail and recover, seen only through probes along shortest paths."""

import csv
import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

from benchmarks.workloads.instance import Instance, log, text
from benchmarks.workloads.scenario import Observation, Scenario

LINKS = 120
FAILURE_RATE = 2e-5
RECOVERY_RATE = 2e-3
SYMMETRIC_RATE = 1e-4


class Link(NamedTuple):
    """An undirected edge between two numbered nodes."""

    source: int
    target: int
    length: float

    @property
    def name(self) -> str:
        """The fluent that says that the link is up."""
        return f"l{self.source}_{self.target}"


class Outage(NamedTuple):
    """A link is down from `start` up to, but not at, `end`."""

    link: Link
    start: int
    end: int


class Probe(NamedTuple):
    """A test of one route, which succeeds when all its links are up."""

    time: int
    name: str
    route: tuple[Link, ...]
    success: bool


def random_network(links: int, rng: Random) -> list[Link]:
    """Return a ring with as many random chords as it has nodes."""
    nodes = links // 2
    pairs = {(node, node + 1) for node in range(nodes - 1)} | {(0, nodes - 1)}
    while len(pairs) < links:
        source, target = sorted(rng.sample(range(nodes), 2))
        pairs.add((source, target))
    return [Link(*pair, rng.uniform(1, 2)) for pair in sorted(pairs)]


def read_network(path: Path) -> list[Link]:
    """Read a CSV file with the columns `source`, `target` and `km`."""
    rows = csv.DictReader(path.read_text(encoding="utf-8").splitlines())
    return [Link(int(row["source"]), int(row["target"]), float(row["km"])) for row in rows]


def simulate(network: Sequence[Link], size: int, rng: Random) -> tuple[list[Probe], list[Outage]]:
    """Return `size` probes between random nodes, one a step, and the outages behind them."""
    outages = {link: list(_outages(link, size, rng)) for link in network}
    down: dict[Link, set[int]] = {
        link: {time for outage in outages[link] for time in range(outage.start, outage.end)}
        for link in network
    }
    probes = [
        Probe(time, name, route, not any(time in down[link] for link in route))
        for time, (name, route) in enumerate(rng.choices(list(_routes(network)), k=size), 1)
    ]
    return probes, [outage for link in network for outage in outages[link]]


def files(
    probes: Sequence[Probe], failure: float = FAILURE_RATE, recovery: float = RECOVERY_RATE
) -> dict[str, str]:
    """Return a model with these rates, in which all links are up at 0, and the log of probes."""
    routes = {probe.name: probe.route for probe in probes}
    model = [
        f"eps(*) = {failure}",
        f"eps(~*) = {recovery}",
        *(f"[0] {link.name}" for link in _probed(probes)),
        *(
            f"define {name} = {' & '.join(link.name for link in route)}"
            for name, route in sorted(routes.items())
        ),
    ]
    rows = ((probe.time, probe.name, probe.success) for probe in probes)
    return {"network.scn": text(model), "probes.csv": log(rows)}


def noisy_files(probes: Sequence[Probe], wrong: float, rng: Random) -> dict[str, str]:
    """Return the same with a share of the probes `wrong`, and a model that says so."""
    found = files([own._replace(success=own.success != (rng.random() < wrong)) for own in probes])
    return found | {"network.scn": found["network.scn"] + f"reliability(path*) = {1 - wrong}\n"}


def backbone_log(size: int, rng: Random) -> Instance:
    """Return `size` probes over a random network, under a model with the true rates."""
    probes, _ = simulate(random_network(LINKS, rng), size, rng)
    return Instance(files(probes))


def backbone(size: int, rng: Random) -> Instance:
    """Return `size` probes under symmetric rates, so that the likeliest history is minimal."""
    probes, _ = simulate(random_network(LINKS, rng), size, rng)
    numbers = {link: number for number, link in enumerate(_probed(probes), 1)}
    observations: list[Observation] = [(0, [[number] for number in numbers.values()])]
    for probe in probes:
        route = [numbers[link] for link in probe.route]
        clauses = [[up] for up in route] if probe.success else [[-up for up in route]]
        observations.append((probe.time, clauses))
    names = [link.name for link in numbers]
    scenario = Scenario(names, [SYMMETRIC_RATE] * len(names), observations)
    logged = files(probes, SYMMETRIC_RATE, SYMMETRIC_RATE)
    return Instance(logged, scenario._asdict(), lambda: scenario.instance().files)


def _probed(probes: Sequence[Probe]) -> list[Link]:
    return sorted({link for probe in probes for link in probe.route})


def _outages(link: Link, horizon: int, rng: Random) -> Iterator[Outage]:
    end = 0
    while (start := end + 1 + int(rng.expovariate(FAILURE_RATE))) <= horizon:
        end = start + 1 + int(rng.expovariate(RECOVERY_RATE))
        yield Outage(link, start, end)


def _routes(network: Sequence[Link]) -> Iterator[tuple[str, tuple[Link, ...]]]:
    """Name a shortest path between each two nodes, by Dijkstra's algorithm."""
    neighbours = defaultdict(list)
    for link in network:
        neighbours[link.source].append((link.target, link))
        neighbours[link.target].append((link.source, link))
    for origin in sorted(neighbours):
        reached = set()
        queue: list[tuple[float, int, tuple[Link, ...]]] = [(0.0, origin, ())]
        while queue:
            distance, node, route = heapq.heappop(queue)
            if node in reached:
                continue
            reached.add(node)
            if node > origin:
                yield f"path{origin}_{node}", route
            for neighbour, link in neighbours[node]:
                heapq.heappush(queue, (distance + link.length, neighbour, (*route, link)))
