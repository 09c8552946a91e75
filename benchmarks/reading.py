"""Time the reading of logs into arrays, as whole processes with their imports.

Exits 1 if a run fails, or finds another number of rows than the log has.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.console import common_options, heading, positive, row, workspace
from benchmarks.process import Stopwatch

GOAL = 0.6
"""Seconds for a million rows of CSV."""

OURS = """
import pathlib, sys
from reasoner.inputs import read
_, (log,) = read([pathlib.Path(sys.argv[1])], None)
print(sum(len(series.starts) for series in log.series(log.stamps.precision)))
"""
FLOOR = "import numpy, polars, sys; print(len(polars.read_csv(sys.argv[1], try_parse_dates=True)))"

WRITERS: dict[str, Callable[[pl.DataFrame, Path], object]] = {
    "integers.csv": lambda log, path: log.with_columns(time=pl.int_range(len(log))).write_csv(path),
    "dates.csv": lambda log, path: log.write_csv(path, datetime_format="%Y-%m-%dT%H:%M:%SZ"),
    "quoted.csv": lambda log, path: log.write_csv(
        path, datetime_format="%d.%m.%Y %H:%M:%S", separator=";", quote_style="always"
    ),
    "dates.jsonl": lambda log, path: log.write_ndjson(path),
    "dates.parquet": lambda log, path: log.write_parquet(path),
}


def samples(size: int, seed: int) -> pl.DataFrame:
    """Return readings of 50 sensors, a few seconds apart."""
    rng = np.random.default_rng(seed)
    times = np.datetime64("2026-01-01", "ms") + 7000 * np.arange(size)
    names = pl.Series([f"sensor_{i}" for i in range(50)]).gather(rng.integers(50, size=size))
    values = pl.Series(["off", "on"]).gather(rng.integers(2, size=size))
    return pl.DataFrame({"time": times, "name": names, "value": values})


def main() -> int:
    """Read the same rows in each format, and return the exit code."""
    parser = common_options("benchmarks.reading", __doc__, timeout=60)
    parser.add_argument("--size", type=positive, default=10**6, metavar="N", help="rows in a log")
    options = parser.parse_args()
    stopwatch, log = Stopwatch(options.timeout, options.repeat), samples(options.size, options.seed)
    sound = True
    heading("Log", "Rows", "Time", "Memory", "`polars.read_csv` alone")
    with workspace(options.keep) as folder:
        for name, write in WRITERS.items():
            write(log, folder / name)
            run = stopwatch.python("-c", OURS, folder / name)
            sound &= run.answered and int(run.output) == options.size
            plain = name in ("integers.csv", "dates.csv")
            floor = stopwatch.python("-c", FLOOR, folder / name).time if plain else "-"
            row(name, f"{options.size:,}", run.time, run.memory, floor)
    print(f"\nThe goal is {GOAL} s for a million rows of plain CSV.")
    return 0 if sound else 1


if __name__ == "__main__":
    sys.exit(main())
