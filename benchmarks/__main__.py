"""Race reasoner against other solvers, as whole processes, and print a Markdown table.

The ratio is the fastest peer's time over ours. Exits 1 if we fail or any answers differ.
"""

import json
import sys
from argparse import Namespace
from pathlib import Path
from random import Random

from benchmarks.catalogue import DIAGNOSIS, GENERATED, Workload, circuits
from benchmarks.console import common_options, heading, positive, row, workspace
from benchmarks.process import Stopwatch
from benchmarks.race import COLUMNS, race
from benchmarks.workloads.instance import Instance


def main() -> int:
    """Run the chosen workloads, and return the exit code."""
    options = _options()
    if hasattr(sys, "set_int_max_str_digits"):
        sys.set_int_max_str_digits(0)
    workloads = _chosen(options)
    if options.write_only:
        for workload in workloads:
            files, problem = _write(workload, options, options.keep)
            print(*files, problem)
        return 0
    stopwatch = Stopwatch(options.timeout, options.repeat)
    sound = True
    heading(*COLUMNS)
    with workspace(options.keep) as folder:
        for workload in workloads:
            result = race(workload, *_write(workload, options, folder), stopwatch)
            row(*result.cells())
            sound &= result.sound
    return 0 if sound else 1


def _options() -> Namespace:
    names = [workload.name for workload in GENERATED] + [DIAGNOSIS]
    peers = sorted({peer for workload in GENERATED for peer in workload.peers})
    parser = common_options("benchmarks", __doc__, timeout=120)
    add = parser.add_argument
    add("--only", nargs="+", choices=names, default=names, metavar="NAME", help="of %(choices)s")
    add("--peers", nargs="*", choices=peers, default=peers, metavar="PEER", help="of %(choices)s")
    add("--size", type=positive, metavar="N", help="instead of each workload's own")
    add("--data", type=Path, metavar="FOLDER", help=f"holds {DIAGNOSIS}/*.wcnf.gz")
    add("--other-form", action="store_true", help="give us logs for statements, and the reverse")
    add("--write-only", action="store_true", help="fill the --keep folder, and run nothing")
    options = parser.parse_args()
    if options.write_only and not options.keep:
        parser.error("--write-only needs --keep")
    return options


def _chosen(options: Namespace) -> list[Workload]:
    workloads = [workload for workload in GENERATED if workload.name in options.only]
    if DIAGNOSIS in options.only:
        found = circuits(options.data) if options.data else []
        if not found:
            print(f"{DIAGNOSIS} is skipped: it needs --data with {DIAGNOSIS}/", file=sys.stderr)
        workloads += found
    return [
        workload._replace(peers={n: p for n, p in workload.peers.items() if n in options.peers})
        for workload in workloads
    ]


def _write(workload: Workload, options: Namespace, folder: Path) -> tuple[list[Path], Path]:
    """Generate a workload, and return our files and the peers' file."""
    rng = Random(workload.seed + options.seed)
    instance = workload.generate(options.size or workload.size, rng)
    files = instance.write(folder / workload.name)
    if options.other_form and instance.other_form:
        files = Instance(instance.other_form()).write(folder / workload.name)
    problem = folder / workload.name / "problem.json"
    problem.write_text(json.dumps(instance.problem), encoding="utf-8")
    return files, problem


if __name__ == "__main__":
    sys.exit(main())
