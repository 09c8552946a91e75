"""Time `explain --json` on noisy probes over a ring of links, from 10 to 5,000 rows.

Time should rise smoothly with size, and the goal is 3 s for every run. Each column is one ring,
with a seed of its own. A second table has small inputs that are long in time, or in their one
clash. Exits 1 if a run gives no answer.
"""

import sys
from random import Random

from benchmarks.console import common_options, heading, positive, row, workspace
from benchmarks.process import Stopwatch
from benchmarks.workloads.rings import noisy_ring

SIZES = (10, 14, 20, 35, 60, 100, 150, 250, 400, 700, 1_200, 2_000, 3_000, 5_000)
LINKS = (4, 5, 6)
GOAL_SECONDS = 3
LONG = {
    "A surprise over 8 hours of seconds": "<pump, 09:00:00, 17:00:00>",
    "A surprise over 10^9 steps": "[0] f & ~[0, 1000000000] f",
    "A handover within 10^9 steps": "[0] a & ~b; [0, 1000000000] a | b; [1000000000] ~a",
    "A clash of 3,000 statements": "\n".join(
        ["[0] x0", *(f"[0] x{i} -> x{i + 1}" for i in range(2998)), "[0] ~x2998"]
    ),
}


def main() -> int:
    """Print a row for each size, and return the exit code."""
    parser = common_options("benchmarks.cliffs", __doc__, timeout=30)
    add = parser.add_argument
    add("--sizes", type=positive, nargs="+", default=SIZES, metavar="N", help="rows in the logs")
    add("--links", type=positive, nargs="+", default=LINKS, metavar="N", help="links in the rings")
    options = parser.parse_args()
    stopwatch = Stopwatch(options.timeout, options.repeat)
    rings = list(enumerate(options.links, options.seed))
    titles = [f"{links} links, seed {seed}" for seed, links in rings]
    heading("Rows", *titles, "Most memory", f"Within {GOAL_SECONDS} s")
    answered = True
    with workspace(options.keep) as folder:
        for size in options.sizes:
            runs = []
            for seed, links in rings:
                instance = noisy_ring(links, size, Random(seed))
                files = instance.write(folder / f"rows{size}_seed{seed}")
                runs.append(stopwatch.reasoner("explain", "--json", *files))
            quick = all(run.answered and run.seconds <= GOAL_SECONDS for run in runs)
            largest = max(runs, key=lambda run: run.peak_bytes)
            row(f"{size:,}", *(run.time for run in runs), largest.memory, "yes" if quick else "no")
            answered &= all(run.answered for run in runs)
        print()
        heading("Input", "Time", "Memory")
        for i, (title, text) in enumerate(LONG.items()):
            (file := folder / f"long{i}.scn").write_text(text)
            run = stopwatch.reasoner("explain", "--json", file)
            row(title, f"{run.seconds:.2f} s", run.memory)
    return 0 if answered else 1


if __name__ == "__main__":
    sys.exit(main())
