"""The options and the Markdown tables that the three programs share."""

from argparse import ArgumentParser, ArgumentTypeError, RawDescriptionHelpFormatter
from collections.abc import Iterator
from compileall import compile_dir
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.process import CHECKOUT


def common_options(program: str, description: str | None, timeout: int) -> ArgumentParser:
    """Return a parser with `--seed`, `--timeout`, `--repeat` and `--keep`."""
    parser = ArgumentParser(
        f"python -m {program}", description=description, formatter_class=RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--seed", type=int, default=0, metavar="N", help="added to each input's own seed")
    add(
        "--timeout",
        type=positive,
        default=timeout,
        metavar="S",
        help="seconds for each process (default: %(default)s)",
    )
    add("--repeat", type=positive, default=1, metavar="N", help="keep the fastest of N runs")
    add("--keep", type=Path, metavar="FOLDER", help="leave the generated files here")
    return parser


def positive(text: str) -> int:
    """Read a whole number above 0."""
    if int(text) < 1:
        raise ArgumentTypeError("must be at least 1")
    return int(text)


@contextmanager
def workspace(keep: Path | None) -> Iterator[Path]:
    """Get ready to time, and yield the folder to keep, or else a temporary one."""
    # An installed package has its bytecode, as the peers do; a checkout may not.
    for package in ("grammar", "reasoner", "benchmarks"):
        compile_dir(CHECKOUT / package, quiet=1)
    with TemporaryDirectory() as temporary:
        yield (keep or Path(temporary)).resolve()


def heading(*columns: str) -> None:
    """Start a table."""
    row(*columns)
    row(*("---" for _ in columns))


def row(*cells: object) -> None:
    """Print a row at once, since the next may take minutes."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)
