"""Run us and the peers on one workload, and judge the answers."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.agreement import WrongAnswer, disagreements
from benchmarks.catalogue import Workload
from benchmarks.peers.exchange import Answer
from benchmarks.process import Run, Stopwatch

US = "reasoner"
COLUMNS = (
    *("Workload", "Count", "Ours", "Report", "Peers", "Fastest peer", "Ratio", "Goal"),
    *("Our memory", "Its memory", "Answers"),
)


class Race(NamedTuple):
    """The runs on one workload, and the answers of those that gave one."""

    workload: Workload
    ours: Run
    report: Run
    """Ours again, without `--candidates` and `--json`."""
    peers: dict[str, Run]
    answers: dict[str, Answer]
    faults: list[str]

    @property
    def sound(self) -> bool:
        """Whether we answered, and no answer is in doubt."""
        answered = self.ours.answered and self.report.answered
        return answered and not self.faults

    def cells(self) -> list[str]:
        """Return what goes under `COLUMNS`."""
        contenders = {name: r for name, r in self.peers.items() if r.answered or r.timed_out}
        name, fastest = min(contenders.items(), key=lambda item: item[1], default=("", None))
        return [
            self.workload.name,
            self._count(),
            self.ours.time,
            self.report.time,
            ", ".join(f"{peer} {run.time}" for peer, run in self.peers.items()) or "-",
            name if fastest and fastest.answered else "-",
            fastest.ratio(self.ours) if fastest else "-",
            self._goal(fastest),
            self.ours.memory,
            fastest.memory if fastest else "-",
            self._verdict(),
        ]

    def _count(self) -> str:
        count = next((each["count"] for each in self.answers.values() if "count" in each), None)
        if count is None:
            return "-"
        return f"{count:,}" if count < 10**9 else f"{len(str(count)):,} digits"

    def _goal(self, fastest: Run | None) -> str:
        goal = self.workload.goal
        if goal is None:
            return "-"
        if fastest is None or not self.ours.answered:
            return f"{goal}x"
        if fastest.seconds >= goal * self.ours.seconds:
            return f"{goal}x, met"
        return f"{goal}x, {'undecided' if fastest.timed_out else 'missed'}"

    def _verdict(self) -> str:
        if self.faults:
            return "WRONG: " + "; ".join(self.faults)
        if len(self.answers) < 2:
            return "not compared"
        return "agree" if US in self.answers else "peers agree"


def race(
    workload: Workload, files: Sequence[Path], problem_file: Path, stopwatch: Stopwatch
) -> Race:
    """Time us on `files` and each peer on `problem_file`, one after another."""
    command = workload.question.command
    ours = stopwatch.reasoner(*command, "--json", *files)
    report = stopwatch.reasoner(*(word for word in command if word != "--candidates"), *files)
    peers = {
        name: stopwatch.python("-m", f"benchmarks.peers.{module}", *arguments, problem_file)
        for name, (module, *arguments) in workload.peers.items()
    }
    answers = {name: _last_line(run.output) for name, run in peers.items() if run.answered}
    faults = []
    if ours.answered:
        problem = json.loads(problem_file.read_text(encoding="utf-8"))
        try:
            answers[US] = workload.question.read(json.loads(ours.output), problem)
        except WrongAnswer as fault:
            faults.append(str(fault))
    return Race(workload, ours, report, peers, answers, [*faults, *disagreements(answers)])


def _last_line(output: str) -> Any:
    """Skip whatever a solver's own code printed first."""
    return json.loads(output.splitlines()[-1])
