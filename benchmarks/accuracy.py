"""Hide faults in a real circuit and a real network, and count how many `explain` names.

A surprise names a change when it has the right fluent and its window holds the moment. Exits 1 if
a run gives no answer.
"""

import json
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from random import Random
from typing import Any

from benchmarks.console import common_options, heading, positive, row, workspace
from benchmarks.process import Run, Stopwatch
from benchmarks.workloads import circuits, probes
from benchmarks.workloads.instance import Instance
from benchmarks.workloads.probes import Outage, Probe

OBSERVATIONS = 40
WRONG = 0.01
CIRCUIT = Path("circuits", "c432.bench")
NETWORK = Path("networks", "sndlib-germany50.edges.csv")

Change = tuple[str, int]
"""A literal, and the first moment at which it no longer held."""


def names(explanations: Iterable[Any], change: Change) -> bool:
    """Tell whether one of the explanations, as JSON, names the change."""
    fluent, moment = change
    return any(
        surprise["fluent"] == fluent and surprise["from"] < moment <= surprise["to"]
        for explanation in explanations
        for surprise in explanation["surprises"]
    )


def listings(run: Run) -> tuple[list[Any], list[Any]]:
    """Return the first explanation alone, and all that are listed, the parts' included."""
    if not run.answered:
        return [], []
    report = json.loads(run.output)
    alternatives = [each for part in report["parts"] for each in part["explanations"]]
    return report["explanations"][:1], report["explanations"] + alternatives


def changes(run: Run) -> list[Any]:
    """Return the likely changes."""
    return json.loads(run.output)["changes"] if run.answered else []


def _is(found: Any, change: Change) -> bool:
    fluent = "~" * (not found["was"]) + found["variable"]
    return bool(fluent == change[0] and found["from"] < change[1] <= found["to"])


def seen(outages: Iterable[Outage], log: Sequence[Probe]) -> list[list[Change]]:
    """Return the failure, and the recovery if a later probe shows it, of each outage probed."""
    last_up = {link: probe.time for probe in log if probe.success for link in probe.route}
    return [
        [(link.name, start)] + [(f"~{link.name}", end)] * (last_up.get(link, 0) >= end)
        for link, start, end in outages
        if any(link in probe.route for probe in log[start - 1 : end - 1])
    ]


def stuck_gates(path: Path, seeds: range, folder: Path, stopwatch: Stopwatch) -> list[Run]:
    """Print a row for each trial on the circuit, and the hit rates."""
    circuit = circuits.read_circuit(path)
    heading(
        f"{path.stem}, seed",
        "Fault",
        "Named first",
        "Named at all",
        "Its probability",
        "Time",
        "Memory",
    )
    runs, hits = [], []
    for seed in seeds:
        instance, (gate, value, moment) = circuits.trial(circuit, OBSERVATIONS, Random(seed))
        run = stopwatch.reasoner("explain", "--json", *instance.write(folder / f"circuit{seed}"))
        change = f"~{circuits.stuck(gate, value)}", moment
        hit = [names(listing, change) for listing in listings(run)]
        marks = ["yes" if each else "no" for each in hit]
        found = [own["probability"] for own in changes(run) if _is(own, change)]
        chance = f"{sum(found):.0%}"
        row(seed, f"{gate} stuck at {value:d} from {moment}", *marks, chance, run.time, run.memory)
        runs.append(run)
        hits.append(hit)
    row("all", "", *(_share(sum(column), len(seeds)) for column in zip(*hits)), "", "", "")
    return runs


def link_outages(path: Path, size: int, seed: int, folder: Path, stopwatch: Stopwatch) -> Run:
    """Print the share of the network's outages whose link and both ends are named."""
    log, outages = probes.simulate(probes.read_network(path), size, Random(seed))
    files = Instance(probes.files(log)).write(folder / "network")
    run = stopwatch.reasoner("explain", "--json", *files)
    visible = seen(outages, log)
    hits = [
        sum(all(names(listing, change) for change in outage) for outage in visible)
        for listing in listings(run)
    ]
    shares = [_share(count, len(visible)) for count in hits]
    heading("Network", "Probes", "Outages", "Named first", "Named at all", "Time", "Memory")
    probed = f"{len(outages)}, {len(visible)} of them probed"
    row(path.name.split(".")[0], f"{size:,}", probed, *shares, run.time, run.memory)
    return run


def noisy_outages(path: Path, size: int, seed: int, folder: Path, stopwatch: Stopwatch) -> Run:
    """Print how many of the sure changes are real, and how many real ones are listed."""
    rng = Random(seed)
    log, outages = probes.simulate(probes.read_network(path), size, rng)
    files = Instance(probes.noisy_files(log, WRONG, rng)).write(folder / "noisy")
    run = stopwatch.reasoner("explain", "--json", *files)
    real = [own for link, t, u in outages for own in ((link.name, t), (f"~{link.name}", u))]
    visible, listed = [own for outage in seen(outages, log) for own in outage], changes(run)
    sure = [own for own in listed if own["probability"] > 0.9]
    right = sum(any(_is(own, change) for change in real) for own in sure)
    found = sum(any(_is(own, change) for own in listed) for change in visible)
    heading(
        "Network", "Probes", "Real, of those over 90%", "Listed, of those probed", "Time", "Memory"
    )
    shares = _share(right, len(sure)), _share(found, len(visible))
    row(path.name.split(".")[0], f"{size:,}, {WRONG:.0%} wrong", *shares, run.time, run.memory)
    return run


def main() -> int:
    """Run the chosen experiments, and return the exit code."""
    parser = common_options("benchmarks.accuracy", __doc__, timeout=300)
    add = parser.add_argument
    add("--data", type=Path, required=True, metavar="FOLDER", help=f"holds {CIRCUIT}, {NETWORK}")
    add("--only", choices=["circuit", "network"])
    add("--trials", type=positive, default=10, metavar="N", help="faults in the circuit")
    add("--probes", type=positive, default=100_000, metavar="N", help="rows in the network's log")
    options = parser.parse_args()
    circuit, network = options.data / CIRCUIT, options.data / NETWORK
    for path in circuit, network:
        if not path.is_file():
            parser.error(f"{path} is missing")
    stopwatch = Stopwatch(options.timeout, options.repeat)
    runs = []
    with workspace(options.keep) as folder:
        if options.only != "network":
            seeds = range(options.seed, options.seed + options.trials)
            runs += stuck_gates(circuit, seeds, folder, stopwatch)
            print()
        if options.only != "circuit":
            for experiment in (link_outages, noisy_outages):
                runs.append(experiment(network, options.probes, options.seed, folder, stopwatch))
                print()
    return 0 if all(run.answered for run in runs) else 1


def _share(hits: int, total: int) -> str:
    return f"{hits} of {total} ({hits / total:.0%})" if total else "-"


if __name__ == "__main__":
    sys.exit(main())
