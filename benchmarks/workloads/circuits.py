"""An ISCAS-85 circuit, written with `define`, in which one gate sticks at a hidden moment."""

import re
from collections.abc import Callable, Mapping, Sequence
from graphlib import TopologicalSorter
from pathlib import Path
from random import Random
from typing import NamedTuple

from benchmarks.workloads.instance import Instance, text

PERIOD = 10
"""Steps between observations."""


class Kind(NamedTuple):
    """A gate's function, to write and to evaluate."""

    connective: str
    combine: Callable[[Sequence[bool]], bool]
    inverts: bool


KINDS = {
    "and": Kind(" & ", all, False),
    "buff": Kind(" & ", all, False),
    "nand": Kind(" & ", all, True),
    "not": Kind(" & ", all, True),
    "or": Kind(" | ", any, False),
    "nor": Kind(" | ", any, True),
    "xor": Kind(" ^ ", lambda values: sum(values) % 2 == 1, False),
}


class Circuit(NamedTuple):
    """Wires by name. Each gate comes after those that it reads."""

    inputs: list[str]
    outputs: list[str]
    gates: dict[str, tuple[Kind, list[str]]]


class Fault(NamedTuple):
    """`gate` puts out `value` from `moment` on."""

    gate: str
    value: bool
    moment: int


def stuck(gate: str, value: bool) -> str:
    """Name the fluent that says that `gate` is stuck at `value`."""
    return f"{gate}.stuck{value:d}"


def read_circuit(path: Path) -> Circuit:
    """Read a `.bench` netlist. Wires get a prefix, since a name cannot start with a digit."""
    inputs, outputs, gates = [], [], {}
    for line in path.read_text(encoding="utf-8").splitlines():
        match re.findall(r"\w+", line.partition("#")[0]):
            case ["INPUT", wire]:
                inputs.append(f"n{wire}")
            case ["OUTPUT", wire]:
                outputs.append(f"n{wire}")
            case [wire, kind, *sources]:
                gates[f"n{wire}"] = KINDS[kind.lower()], [f"n{source}" for source in sources]
    order = TopologicalSorter({gate: sources for gate, (_, sources) in gates.items()})
    return Circuit(inputs, outputs, {g: gates[g] for g in order.static_order() if g in gates})


def trial(circuit: Circuit, size: int, rng: Random) -> tuple[Instance, Fault]:
    """Return `size` observations under random inputs, and a random fault that shows in them."""
    times = range(PERIOD, PERIOD * size + 1, PERIOD)
    stimuli = {time: {wire: rng.random() < 0.5 for wire in circuit.inputs} for time in times}
    healthy = {time: _observe(circuit, inputs, {}) for time, inputs in stimuli.items()}
    while True:
        fault = Fault(
            rng.choice(list(circuit.gates)), rng.random() < 0.5, rng.randint(1, times[-1])
        )
        seen = healthy | {
            time: _observe(circuit, inputs, {fault.gate: fault.value})
            for time, inputs in stimuli.items()
            if time >= fault.moment
        }
        if seen != healthy:
            statements = _model(circuit) + [f"[{time}] {seen[time]}" for time in times]
            return Instance({"circuit.scn": text(statements)}), fault


def _model(circuit: Circuit) -> list[str]:
    statements = ["eps(*) = 1e-5", f"transient {', '.join(circuit.inputs)}"]
    for gate, (kind, sources) in circuit.gates.items():
        low, high = stuck(gate, False), stuck(gate, True)
        function = f"{'~' * kind.inverts}({kind.connective.join(sources)})"
        statements += [f"define {gate} = ({function} | {high}) & ~{low}", f"[0] ~{low} & ~{high}"]
    return statements


def _observe(circuit: Circuit, inputs: Mapping[str, bool], faults: Mapping[str, bool]) -> str:
    """Run the circuit, and write its inputs and outputs as a conjunction."""
    values = dict(inputs)
    for gate, (kind, sources) in circuit.gates.items():
        healthy = kind.combine([values[source] for source in sources]) != kind.inverts
        values[gate] = faults.get(gate, healthy)
    return " & ".join("~" * (not values[wire]) + wire for wire in circuit.inputs + circuit.outputs)
