"""Find the likeliest `history`, or the best `interpretation`, with OR-Tools' CP-SAT.

The second argument picks the settings. The default ones are left out: on a machine with few cores
they omit the full linear relaxation, and are then many times slower on these problems.
"""

import math
import sys
from typing import Any

from ortools.sat.python import cp_model

from benchmarks.peers.exchange import deliver, integer, problem
from benchmarks.peers.trellis import unroll

Settings = dict[str, int]
SETTINGS: dict[str, Settings] = {
    "portfolio": {"num_workers": 8},
    "lp": {"num_workers": 1, "linearization_level": 2},
    "bare": {"num_workers": 1, "linearization_level": 2, "cp_model_presolve": False},
}


def history(scenario: Any, settings: Settings) -> float:
    """Return the cost of the likeliest history."""
    trellis = unroll(scenario)
    model = cp_model.CpModel()
    holds = {point: model.new_bool_var("") for point in trellis.points.values()}
    changes = [model.new_bool_var("") for _ in trellis.steps]
    for clause in trellis.clauses:
        model.add_bool_or([holds[n] if n > 0 else ~holds[-n] for n in clause])
    for step, change in zip(trellis.steps, changes):
        model.add_bool_or([change, holds[step.before], ~holds[step.after]])
        model.add_bool_or([change, ~holds[step.before], holds[step.after]])
    return _minimum(model, changes, [step.cost for step in trellis.steps], settings)


def interpretation(graph: Any, settings: Settings) -> float:
    """Return the cost of the best set of hypotheses without a conflict, maximal unless optional."""
    model = cp_model.CpModel()
    chosen = [model.new_bool_var("") for _ in graph["weights"]]
    # The best set has anything that fits and weighs over 1 anyway.
    neighbourhoods = {
        hypothesis: {hypothesis}
        for hypothesis, weight in enumerate(graph["weights"])
        if weight <= 1 and not graph.get("optional")
    }
    for group in graph["groups"]:
        model.add_at_most_one([chosen[hypothesis] for hypothesis in group])
        for hypothesis in neighbourhoods.keys() & group:
            neighbourhoods[hypothesis].update(group)
    for neighbourhood in neighbourhoods.values():
        model.add_bool_or([chosen[hypothesis] for hypothesis in neighbourhood])
    return _minimum(model, chosen, [-math.log(weight) for weight in graph["weights"]], settings)


def _minimum(model: Any, variables: list[Any], costs: list[float], settings: Settings) -> float:
    model.minimize(cp_model.LinearExpr.weighted_sum(variables, [integer(c) for c in costs]))
    solver = cp_model.CpSolver()
    for name, value in settings.items():
        setattr(solver.parameters, name, value)
    if solver.solve(model) != cp_model.OPTIMAL:
        sys.exit("CP-SAT proved no optimum")
    return math.fsum(cost for variable, cost in zip(variables, costs) if solver.value(variable))


if __name__ == "__main__":
    solve = {"history": history, "interpretation": interpretation}[sys.argv[1]]
    deliver({"costs": [solve(problem(), SETTINGS[sys.argv[2]])]})
