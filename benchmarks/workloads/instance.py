"""One generated input, in our notation and in the JSON form that the peers read."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from random import Random
from typing import Any, NamedTuple


class Instance(NamedTuple):
    """The text of each of our files by name, and the same problem as plain data."""

    files: Mapping[str, str]
    problem: Any = None
    other_form: Callable[[], Mapping[str, str]] | None = None
    """Writes the same as a log if the files are statements, and as statements if a log."""

    def write(self, folder: Path) -> list[Path]:
        """Write our files into `folder`, and return their paths."""
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in self.files.items():
            (folder / name).write_text(content, encoding="utf-8")
        return [folder / name for name in self.files]


Generator = Callable[[int, Random], Instance]
"""Makes an input of a given size."""


def text(lines: Iterable[str]) -> str:
    """Join lines into a file's content."""
    return "".join(f"{line}\n" for line in lines)


def log(rows: Iterable[tuple[int, str, bool]]) -> str:
    """Write samples as a CSV file."""
    return text(["time,name,value", *(f"{time},{name},{value:d}" for time, name, value in rows)])
