"""Time whole Python processes, start-up and parsing included."""

import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

LAUNCHER = Path(__file__).with_name("launcher.py")
CHECKOUT = Path(__file__).parents[1]


class Run(NamedTuple):
    """What one process took and printed. After a timeout, `seconds` is a lower bound."""

    seconds: float
    peak_bytes: int
    exit_code: int | None
    output: str
    errors: str

    @property
    def answered(self) -> bool:
        """Whether it ended in time and without an error."""
        return self.exit_code == 0

    @property
    def timed_out(self) -> bool:
        """Whether it had to be stopped."""
        return self.exit_code is None

    @property
    def time(self) -> str:
        """The time, for a table."""
        if self.timed_out:
            return f"> {self.seconds:g} s"
        return f"{self.seconds:.2f} s" if self.answered else f"failed (exit {self.exit_code})"

    def ratio(self, other: "Run") -> str:
        """Return this time over the other, as a bound where one of them was stopped."""
        if self.answered and other.answered:
            bound = ""
        elif self.timed_out and other.answered:
            bound = "> "
        elif self.answered and other.timed_out:
            bound = "< "
        else:
            return "-"
        return f"{bound}{self.seconds / other.seconds:.2f}x"

    @property
    def memory(self) -> str:
        """The peak memory, for a table."""
        return f"{'> ' * self.timed_out}{self.peak_bytes / 1e6:,.0f} MB"


class Stopwatch(NamedTuple):
    """Runs a command `repeat` times, for `timeout` seconds at most, and keeps the fastest run."""

    timeout: float
    repeat: int

    def python(self, *arguments: str | Path) -> Run:
        """Time this interpreter. A run that does not answer is not repeated."""
        runs = []
        for _ in range(self.repeat):
            run = self._once(arguments)
            if not run.answered:
                if not (run.timed_out or "contradicts itself" in run.errors):
                    print(*arguments, "failed:", run.errors[-1000:].strip(), file=sys.stderr)
                return run
            runs.append(run)
        return min(runs)

    def reasoner(self, *arguments: str | Path) -> Run:
        """Time our command line."""
        return self.python("-m", "reasoner", *arguments)

    def _once(self, arguments: Sequence[str | Path]) -> Run:
        with TemporaryDirectory() as folder:
            output = Path(folder, "output")
            launcher = [sys.executable, "-I", "-S", LAUNCHER, str(self.timeout), output]
            report = subprocess.run(
                [*map(str, launcher), sys.executable, *arguments],
                cwd=CHECKOUT,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                check=True,
            )
            seconds, peak, code = json.loads(report.stdout)
            return Run(seconds, peak, code, output.read_text(encoding="utf-8"), report.stderr)
