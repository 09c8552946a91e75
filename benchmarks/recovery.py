"""Flip a tenth of a sensor's readings, give no rates, and count the true changes that are found.

A listed change finds a true one when it leaves the same value and its window holds the moment, and
is then real. The goals are to find 90% of the true changes, and for 92% of those put over 90% to
be real. Exits 1 if a run gives no answer.
"""

import json
import sys
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from benchmarks.console import common_options, heading, positive, row, workspace
from benchmarks.process import Run, Stopwatch
from benchmarks.workloads.instance import Instance, text
from benchmarks.workloads.sensors import RATE, RELIABILITY

SURE = 0.9

Value = bool | str
SENSORS: dict[str, Sequence[Value]] = {
    "Two values": (True, False),
    "Three values": ("idle", "heat", "cool"),
}


class Score(NamedTuple):
    """How many changes happened and were found, and how many were listed as sure and were real."""

    happened: int
    found: int
    sure: int
    real: int

    def cells(self) -> list[str]:
        """Return the two shares, for a table."""
        pairs = (self.found, self.happened), (self.real, self.sure)
        return [
            f"{hits} of {total} ({hits / total:.1%})" if total else "-" for hits, total in pairs
        ]


def simulate(
    values: Sequence[Value], size: int, rate: float, rng: Random
) -> tuple[list[Value], Instance]:
    """Return the true value at each step, and a log of its noisy readings."""

    def perhaps_another(value: Value, chance: float) -> Value:
        return rng.choice([x for x in values if x != value]) if rng.random() < chance else value

    truth = [values[0]]
    while len(truth) < size:
        truth.append(perhaps_another(truth[-1], rate))
    rows = [f"{t},sensor,{perhaps_another(x, 1 - RELIABILITY)}" for t, x in enumerate(truth)]
    files = {
        "model.scn": text([f"reliability(*) = {RELIABILITY}"]),
        "sensor.csv": text(["time,name,value", *rows]),
    }
    return truth, Instance(files)


def score(truth: Sequence[Value], listed: Sequence[Any]) -> Score:
    """Hold the listed changes, as JSON, against the true history."""

    def finds(change: Any, was: Value, moment: int) -> bool:
        return bool(change["was"] == was and change["from"] < moment <= change["to"])

    happened = [(x, t) for t, (x, y) in enumerate(pairwise(truth), 1) if x != y]
    sure = [change for change in listed if change["probability"] > SURE]
    return Score(
        happened=len(happened),
        found=sum(any(finds(change, *true) for change in listed) for true in happened),
        sure=len(sure),
        real=sum(any(finds(change, *true) for true in happened) for change in sure),
    )


def trials(
    sensor: str, size: int, rate: float, seeds: range, folder: Path, stopwatch: Stopwatch
) -> list[Run]:
    """Print a row for each seed, and one for them all."""
    runs, scores = [], []
    for seed in seeds:
        truth, instance = simulate(SENSORS[sensor], size, rate, Random(seed))
        files = instance.write(folder / f"values{len(SENSORS[sensor])}_seed{seed}")
        run = stopwatch.reasoner("explain", "--json", *files)
        scores.append(score(truth, json.loads(run.output)["changes"] if run.answered else []))
        row(sensor, seed, *scores[-1].cells(), run.time, run.memory)
        runs.append(run)
    row(sensor, "all", *Score(*map(sum, zip(*scores))).cells(), "", "")
    return runs


def main() -> int:
    """Run the trials on each sensor, and return the exit code."""
    parser = common_options("benchmarks.recovery", __doc__, timeout=60)
    add = parser.add_argument
    add("--trials", type=positive, default=5, metavar="N", help="logs of each sensor")
    add("--readings", type=positive, default=20_000, metavar="N", help="rows in each log")
    add("--rate", type=float, default=RATE, metavar="P", help="true changes for each step")
    options = parser.parse_args()
    stopwatch = Stopwatch(options.timeout, options.repeat)
    seeds = range(options.seed, options.seed + options.trials)
    heading(
        "Sensor", "Seed", "True changes found", f"Real, of those over {SURE:.0%}", "Time", "Memory"
    )
    runs = []
    with workspace(options.keep) as folder:
        for sensor in SENSORS:
            runs += trials(sensor, options.readings, options.rate, seeds, folder, stopwatch)
    return 0 if all(run.answered for run in runs) else 1


if __name__ == "__main__":
    sys.exit(main())
