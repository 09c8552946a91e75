"""Targets in clutter, and the candidate tracks that a multiple-hypothesis tracker would score.

Targets move across a square at nearly constant velocity, are seen on most scans, and are mixed with
false alarms. Every detection may start a track, which a Kalman filter extends by each detection in
its gate or by a miss. A track's weight is its likelihood ratio against all of it being clutter.
Like a tracker's pruning, only the best few from each first detection are kept.

`python -m benchmarks.workloads.tracks TARGETS SEED` prints such a table.
"""

import math
import sys
from collections import defaultdict
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from benchmarks.workloads.instance import Instance, text

SCANS = 6
DETECTED = 0.9
AREA = 250.0  # For each target, in squares of the sensor's standard error. Gates often overlap.
CLUTTER = 0.5  # False alarms on a scan, for each target.
SPEED, STEERING = 2.0, 0.3  # Standard deviations of a velocity, and of its change in one scan.
GATE = 11.8  # Squared standard errors, within which lie 99.7% of true detections.
MISSES = 2
KEPT = 8
WEAKEST = -2.0  # The log-weight below which a finished track is dropped.
_EACH = 19  # Candidates that one target gives rise to.

Scan = dict[str, complex]
"""Where each detection is."""


class Track(NamedTuple):
    """Some detections, their log-likelihood ratio, and the filter's state after them."""

    detections: tuple[str, ...]
    score: float
    position: complex
    velocity: complex = 0j
    covariance: tuple[float, float, float] = (1.0, 0.0, SPEED**2)
    """On each axis: of position, of position with velocity, and of velocity."""

    def extended(self, scan: "_Grid") -> Iterator["Track"]:
        """Yield it one scan later: missed, and with each detection in its gate."""
        pp, pv, vv = self.covariance
        pp, pv, vv = pp + 2 * pv + vv, pv + vv, vv + STEERING**2
        ahead, spread = self.position + self.velocity, pp + 1
        missed = self.score + math.log(1 - DETECTED)
        yield Track(self.detections, missed, ahead, self.velocity, (pp, pv, vv))
        gain = math.log(DETECTED / (2 * math.pi * spread) / (CLUTTER / AREA))
        for name, error in scan.near(ahead, math.sqrt(GATE * spread)):
            yield Track(
                (*self.detections, name),
                self.score + gain - abs(error) ** 2 / spread / 2,
                ahead + pp / spread * error,
                self.velocity + pv / spread * error,
                (pp / spread, pv / spread, vv - pv * pv / spread),
            )


class _Grid:
    _CELL = 25  # Wider than any gate.

    def __init__(self, scan: Scan) -> None:
        self._cells = defaultdict(list)
        for name, at in scan.items():
            self._cells[at.real // self._CELL, at.imag // self._CELL].append((name, at))

    def near(self, at: complex, radius: float) -> Iterator[tuple[str, complex]]:
        x, y = at.real // self._CELL, at.imag // self._CELL
        for cell in ((x + i, y + j) for i in (-1, 0, 1) for j in (-1, 0, 1)):
            yield from ((n, p - at) for n, p in self._cells.get(cell, ()) if abs(p - at) <= radius)


def simulate(targets: int, rng: Random) -> tuple[list[Scan], list[tuple[str, ...]]]:
    """Return the scans, and the detections that each target really caused."""
    side = math.sqrt(AREA * targets)

    def anywhere() -> complex:
        return complex(rng.uniform(0, side), rng.uniform(0, side))

    def noise(deviation: float) -> complex:
        return complex(rng.gauss(0, deviation), rng.gauss(0, deviation))

    states = [(anywhere(), noise(SPEED)) for _ in range(targets)]
    scans, truth = [], [list[str]() for _ in states]
    for time in range(SCANS):
        seen = [
            (at + noise(1), own) for (at, _), own in zip(states, truth) if rng.random() < DETECTED
        ]
        seen += [(anywhere(), []) for _ in range(round(CLUTTER * targets))]
        rng.shuffle(seen)
        scans.append({f"s{time}d{i}": at for i, (at, _) in enumerate(seen)})
        for name, (_, own) in zip(scans[-1], seen):
            own.append(name)
        states = [(at + velocity, velocity + noise(STEERING)) for at, velocity in states]
    return scans, list(map(tuple, truth))


def candidates(scans: list[Scan]) -> Iterator[Track]:
    """Yield the tracks that survive pruning."""
    grids = list(map(_Grid, scans))
    for first, scan in enumerate(scans[: MISSES + 1]):
        birth = math.log(DETECTED / CLUTTER) + first * math.log(1 - DETECTED)
        for name, at in scan.items():
            tracks = [Track((name,), birth, at)]
            for time in range(first + 1, SCANS):
                longer = (new for track in tracks for new in track.extended(grids[time]))
                alive = [track for track in longer if time + 1 - len(track.detections) <= MISSES]
                tracks = sorted(alive, key=lambda track: -track.score)[: 4 * KEPT]
            yield from (track for track in tracks[:KEPT] if track.score >= WEAKEST)


def table(tracks: list[Track]) -> Instance:
    """Return the tracks as our table, and as the peers' groups."""
    scores, groups = [round(track.score, 4) for track in tracks], defaultdict(list)
    rows = ["hypothesis,supports,logweight"]
    for number, (track, score) in enumerate(zip(tracks, scores)):
        rows.append(f"H{number},{' '.join(track.detections)},{score}")
        for detection in track.detections:
            groups[detection].append(number)
    problem = {"weights": list(map(math.exp, scores)), "groups": list(groups.values())}
    return Instance({"tracks.csv": text(rows)}, problem | {"optional": True})


def overlapping(size: int, rng: Random) -> Instance:
    """Return about `size` candidate tracks."""
    return table(list(candidates(simulate(max(1, size // _EACH), rng)[0])))


if __name__ == "__main__":
    simulated = simulate(int(sys.argv[1]), Random(int(sys.argv[2])))[0]
    print(table(list(candidates(simulated))).files["tracks.csv"], end="")
