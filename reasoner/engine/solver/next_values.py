"""Count the values that a user's rules allow at the ends of excused stretches."""

import math
from functools import cache

from reasoner.arrays import Bools, Ints
from reasoner.engine.rules import Rule, Rules
from reasoner.engine.solver.program import Mode, Program
from reasoner.errors import LimitError
from reasoner.model.model import KNOWN


class NextValues:
    """The rules by themselves. They see no observation, since that is evidence and not a law."""

    def __init__(self, rules: Rules, limit: int) -> None:
        self._rules, self._limit = rules, limit
        inputs = tuple(own[0] for own in (*rules.values, *rules.defaults))
        more = [Rule(inputs, (), choice=True)]
        for _, size, atoms in (own for own in rules.excuses if own.next_values):
            more += [
                Rule((), tuple(-atom for atom in atoms)),
                Rule((), atoms, False, (1,) * size, 2),
            ]
        self._program = Program([], "")
        projected = [atom for own in rules.excuses for atom in own.next_values]
        self._atoms = self._program.add(
            Rules((*rules.rules, *more), edges=rules.edges), {}, projected
        )
        self._count = cache(self._solve)

    def log_count(self, masks: Ints, given_up: Bools) -> float:
        """Return the logarithm of how many there are in all, with all else as in a solution."""
        rules = self._rules
        truth = {atom: bool(given_up[default]) for atom, default in rules.defaults}
        for atom, node, value in (*rules.values, *rules.outputs):
            truth[atom] = bool(value if node == KNOWN else masks[node] >> value & 1)
        excused = [own for own in rules.excuses if truth[own.atom]]
        for atom in (atom for own in excused for atom in own.next_values):
            del truth[atom]
        unread = math.fsum(math.log(own.size) for own in excused if not own.next_values)
        literals = tuple(self._atoms[atom] * (1 if true else -1) for atom, true in truth.items())
        return unread + math.log(self._count(literals))

    def _solve(self, assumptions: tuple[int, ...]) -> int:
        outcome = self._program.solve(bool, Mode(project="project"), self._limit + 1, assumptions)
        if len(outcome.found) > self._limit:
            raise LimitError(
                f"the rules allow over {self._limit:,} joint values after the excused stretches",
                None,
                "raise `--limit`, or excuse fewer variables that the rules read",
            )
        return len(outcome.found)
