"""Faulty circuits with many observations, as scenarios whose candidates are the minimal diagnoses.

The files are gzipped WCNF, from Ignatiev, Morgado, Weissenbacher and Marques-Silva, "Model-Based
Diagnosis with Multiple Observations", IJCAI 2019. Hard clauses are the circuit, each soft unit
clause says that a gate is healthy, and each `o` line is an observation.
"""

import gzip
from pathlib import Path

from benchmarks.workloads.scenario import Clause, Observation, Scenario


def scenario(path: Path) -> str:
    """Return the file in our notation. The gate whose health is variable 7 is `ok7`."""
    return read(path).text()


def read(path: Path) -> Scenario:
    """Make every gate healthy at 0, and copy the wires for each observation at 1."""
    health, circuit, readings = _parse(path)
    numbers = {f"ok{variable}": number for number, variable in enumerate(health, 1)}
    observations: list[Observation] = [(0, [[number]]) for number in numbers.values()]

    def renumber(literal: int, copy: int) -> int:
        gate, wire = f"ok{abs(literal)}", f"w{abs(literal)}_{copy}"
        number = numbers.get(gate) or numbers.setdefault(wire, len(numbers) + 1)
        return number if literal > 0 else -number

    for copy, reading in enumerate(readings):
        observations += [(1, [[renumber(n, copy) for n in clause]]) for clause in circuit]
        observations.append((1, [[renumber(n, copy)] for n in reading]))
    return Scenario(list(numbers), [0.001] * len(numbers), observations)


def _parse(path: Path) -> tuple[list[int], list[Clause], list[list[int]]]:
    """Return the health variables, the circuit's clauses and each observation's literals."""
    health, circuit, readings = [], [], []
    hard = None
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        for line in lines:
            match line.split():
                case [] | ["c", *_]:
                    pass
                case ["p", *_, top]:
                    hard = top
                case ["o", *literals, "0"]:
                    readings.append([int(literal) for literal in literals])
                case [weight, *literals, "0"] if weight == hard:
                    circuit.append([int(literal) for literal in literals])
                case ["1", variable, "0"]:
                    health.append(int(variable))
                case _:
                    raise ValueError(f"{path}: cannot read {line.strip()!r}")
    return health, circuit, readings
