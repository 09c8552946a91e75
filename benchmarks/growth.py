"""Time each command at one size and at ten times that, by command line and through the API.

Every input has a bounded width. The last tables give the cost of an extension, and compare start-up
with the bare imports. Exits 1 if a run gives no answer.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

from benchmarks.console import common_options, heading, row, workspace
from benchmarks.process import Run, Stopwatch
from benchmarks.workloads import histories, hypotheses, probes, sensors
from benchmarks.workloads.instance import Generator, Instance, text
from benchmarks.workloads.scenario import generator

FACTOR = 10
GROWTH_GOAL = 12
MEMORY_GOAL = 2e9
STARTUP_GOAL = 1.5
EXTENSION_GOAL = 2
EXTENSION, STARTUP = "extension", "startup"
IMPORTS = "import clingo, pyparsing, numpy"
TWO_CATS = text(["[0] a", "[15] b", "[20] ~a | ~b"])


class Case(NamedTuple):
    """A command, and an input whose larger size is `size`."""

    name: str
    command: str
    generate: Generator
    size: int
    formula: str | None = None
    surprises: str | None = None

    def routes(self) -> Iterator[tuple[str, list[str]]]:
        """Yield Python's arguments, up to the files, for each way of asking."""
        options: list[str] = []
        keywords: dict[str, object] = {}
        if self.formula:
            options, keywords = ["-q", self.formula], {"formulas": [self.formula]}
        if self.surprises:
            options, keywords = ["-s", self.surprises], {"surprises": self.surprises}
        yield "command line", ["-m", "reasoner", self.command, *options]
        yield "API", ["-m", "benchmarks.call", self.command, json.dumps(keywords)]


def _cats_among_machines(size: int, rng: Random) -> Instance:
    """Return an input that one surprise explains at every size."""
    steady = histories.machines(size, rng, hidden_rate=0)
    return Instance({"input.scn": steady.text() + TWO_CATS})


def _chain_without_rates(size: int, rng: Random) -> Instance:
    return Instance({"input.scn": text(histories.chain(size, rng).statements())})


CHAIN = generator(histories.chain)
MACHINES = generator(histories.machines)
CASES = (
    Case("explain", "explain", CHAIN, 20_000),
    Case("explain-parts", "explain", MACHINES, 10_000),
    Case("count", "count", MACHINES, 10_000),
    Case("check", "check", _cats_among_machines, 10_000, surprises="<a,0,20>"),
    Case("query", "query", CHAIN, 20_000, formula="[100] f1 & [200] ~f2"),
    Case("timeline", "timeline", CHAIN, 20_000),
    Case("durations", "durations", CHAIN, 20_000),
    Case("next", "next", CHAIN, 20_000),
    Case("fit", "fit", _chain_without_rates, 10_000),
    Case("interpret", "interpret", hypotheses.line, 20_000),
    Case("facts", "facts", CHAIN, 50_000),
    Case("sensor-log", "explain", sensors.reliable_log, 1_000_000),
    Case("probe-log", "explain", probes.backbone_log, 1_000_000),
    Case("noisy-log", "explain", sensors.noisy_log, 1_000_000),
    Case("modes", "explain", sensors.mode_samples, 100_000),
    Case("modes-fit", "fit", sensors.mode_samples, 100_000),
    Case("events-durations", "durations", sensors.mode_events, 1_000_000),
    Case("disjunctions", "explain", CHAIN, 2000),
    Case("readings", "explain", sensors.noisy_statements, 2000),
    Case("probes", "explain", probes.backbone_log, 20_000),
    Case("hypotheses", "interpret", hypotheses.line, 2000),
    Case("ambiguities", "explain", lambda n, _: histories.ambiguities(n).instance(), 10_000),
    Case("figure-one", "interpret", lambda n, _: hypotheses.figure_one(n), 5000),
)


def main() -> int:
    """Run the chosen cases, and return the exit code."""
    names = [case.name for case in CASES] + [EXTENSION, STARTUP]
    parser = common_options("benchmarks.growth", __doc__, timeout=300)
    parser.add_argument(
        "--only", nargs="+", choices=names, default=names, metavar="NAME", help="of %(choices)s"
    )
    options = parser.parse_args()
    stopwatch = Stopwatch(options.timeout, options.repeat)
    cases = [case for case in CASES if case.name in options.only]
    runs = []
    with workspace(options.keep) as folder:
        if cases:
            heading("Case", "Through", "Sizes", "Times", "Ratio", "Memory", "Ratio", "Goal")
            for case in cases:
                runs += _grow(case, options.seed, folder, stopwatch)
            print()
        if EXTENSION in options.only:
            runs += _extend(options.seed, folder, stopwatch)
            print()
        if STARTUP in options.only:
            runs += _start(folder, stopwatch)
    return 0 if all(run.answered for run in runs) else 1


def _grow(case: Case, seed: int, folder: Path, stopwatch: Stopwatch) -> list[Run]:
    sizes = case.size // FACTOR, case.size
    inputs = [case.generate(n, Random(seed)).write(folder / case.name / str(n)) for n in sizes]
    runs = []
    for route, arguments in case.routes():
        small, large = (stopwatch.python(*arguments, *files) for files in inputs)
        answered = small.answered and large.answered
        met = (
            answered
            and large.seconds <= GROWTH_GOAL * small.seconds
            and large.peak_bytes <= min(GROWTH_GOAL * small.peak_bytes, MEMORY_GOAL)
        )
        row(
            case.name,
            route,
            " → ".join(f"{size:,}" for size in sizes),
            f"{small.time} → {large.time}",
            large.ratio(small),
            f"{small.memory} → {large.memory}",
            f"{large.peak_bytes / small.peak_bytes:.1f}x" if answered else "-",
            "met" if met else "missed",
        )
        runs += [small, large]
    return runs


def _extend(seed: int, folder: Path, stopwatch: Stopwatch) -> list[Run]:
    files = MACHINES(1000, Random(seed)).write(folder / EXTENSION)
    plain = stopwatch.reasoner("explain", *files)
    fewest = stopwatch.reasoner("explain", "--with", "fewest", *files)
    met = plain.answered and fewest.answered and fewest.seconds <= EXTENSION_GOAL * plain.seconds
    heading("1,000 machines", "`--with fewest`", "Ratio", "Goal")
    row(plain.time, fewest.time, fewest.ratio(plain), "met" if met else "missed")
    return [plain, fewest]


def _start(folder: Path, stopwatch: Stopwatch) -> list[Run]:
    # Runs this short are cheap to repeat, and noisy.
    stopwatch = stopwatch._replace(repeat=max(stopwatch.repeat, 7))
    files = Instance({"cats.scn": TWO_CATS}).write(folder / STARTUP)
    ours, imports = stopwatch.reasoner("explain", *files), stopwatch.python("-c", IMPORTS)
    met = ours.answered and imports.answered and ours.seconds <= STARTUP_GOAL * imports.seconds
    heading("A paper example", f"`{IMPORTS}`", "Ratio", "Goal")
    row(ours.time, imports.time, ours.ratio(imports), "met" if met else "missed")
    return [ours, imports]


if __name__ == "__main__":
    sys.exit(main())
