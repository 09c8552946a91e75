"""A scenario: the statements and logs of an input, checked, numbered and put on one time scale.

>>> from grammar import parse
>>> Scenario(parse("[0] a; [20] ~a")).parameters.chains[0].rates
((0.0, 5e-05), (5e-05, 0.0))
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from grammar import InputError, show_name
from grammar.syntax import (
    Caused,
    Definition,
    Do,
    Glitch,
    Hypothesis,
    Law,
    Observations,
    Rate,
    Statement,
    Variable,
)
from grammar.words import locate
from reasoner.arrays import Ints, unique
from reasoner.clock import Clock, Stamps
from reasoner.model.actions import Actions
from reasoner.model.blocks import Block, Numberer, Readings, in_order, stamps
from reasoner.model.definitions import Definitions
from reasoner.model.dynamics import Dynamics
from reasoner.model.formulas import Formulas
from reasoner.model.glitches import Glitches
from reasoner.model.names import Names, names_in
from reasoner.model.rates import RateTable
from reasoner.model.rows import LogRows
from reasoner.model.symbols import Symbols, require_known
from reasoner.model.ties import Ties
from reasoner.run import checkpoint
from reasoner.series import Log


class Scenario:
    """Observations, and a chain for each variable.

    `queries` may have rates of their own but have no say in the time scale. The claims of
    hypotheses have a say only if `claims` is true. `only` has the names that a question is about.
    """

    def __init__(
        self,
        statements: Sequence[Statement],
        logs: Sequence[Log] = (),
        queries: Sequence[Observations] = (),
        claims: bool = False,
        only: Sequence[str] = (),
    ) -> None:
        checkpoint("checking the input")
        by_type: dict[type, list[Any]] = defaultdict(list)
        for statement in statements:
            by_type[type(statement)].append(statement)
        observed: list[Observations] = by_type[Observations]
        claimed = {
            h.name: Observations.of(h.claims, h.place) for h in by_type[Hypothesis] if h.claims
        }
        timed = observed + list(claimed.values()) * claims
        self.notices = [notice for log in logs for notice in log.notices]
        self.summaries = tuple(log.summary for log in logs)
        self.clock = Clock.of(
            [s for own in timed for s in stamps(own)]
            + [Stamps.of(time, place) for time, _, place in by_type[Do]]
            + [log.stamps for log in logs]
        )
        self.definitions = definitions = Definitions(by_type[Definition])
        series = [(one, log.stamps) for log in logs for one in log.series(self.clock.step)]
        self.empty = not (observed or series or by_type[Do])
        acting = {law.action for law in by_type[Law]}
        doing = [one for one, _ in series if one.name in acting]
        series = [own for own in series if own[0].name not in acting]
        rows = [one for one, _ in series]
        self.actions = actions = Actions(by_type[Law], by_type[Do], doing, self.clock)

        logged = {one.name for one in rows}
        used = names_in(timed) | logged | actions.mentioned()
        names = Names(by_type, definitions, used, names_in(claimed.values()), queries)
        self.notices += names.notices(logged)
        chosen = names.choose(only)
        glitches = Glitches(by_type[Glitch], rows, names.all, self.clock)
        hidden = set(glitches.hidden.values())
        declared = actions.declarations(names.all | hidden)
        self.symbols = symbols = Symbols(
            names.all | hidden | {own.names[0] for own in declared},
            definitions,
            by_type[Variable] + declared,
            rows,
        )
        self.chosen = [symbols.index[name] for name in chosen]
        self.rates = RateTable(by_type[Rate] + glitches.rates, symbols, self.clock)
        self.rates.check(names.known | names.asked | hidden, names.transients)
        for query in queries:
            require_known(sorted(names_in([query])), names.known | names.rated, query.places[0])

        numberer = Numberer(symbols, self.clock)
        self.formulas = Formulas(symbols, definitions, numberer)
        self.queries = list(map(numberer.block, queries))
        self.claims = {name: numberer.block(own) for name, own in claimed.items() if claims}
        self.rows = LogRows(series, symbols, self.rates, glitches.hidden, self.clock)
        self.observations: list[Block] = []
        """The reliable ones."""
        self.readings: list[Readings] = []
        self.points: set[tuple[int, int]] = set()
        """The symbols and times that an extension has made relevant."""
        self._add(observed, list(map(numberer.block, observed)))
        self.observations += self.rows.observations
        self.readings += self.rows.readings

        checkpoint()
        persistent = (names.known | names.asked) - names.transients
        self.ties = Ties(by_type[Caused], self.rates, persistent, self.formulas)
        actions.number(self.formulas, self.ties)
        self.dependent = {*actions.effects, *(v for system in self.ties.systems for v in system)}
        """The variables that actions or other variables have a say in."""
        self.caused = bool(actions.effects or self.ties.rules)
        """Some change may be no surprise."""
        reached = definitions.reach(used | names.asked).difference(definitions) | hidden
        variables = self.ties.closure(map(symbols.index.__getitem__, reached))
        self.dynamics = Dynamics(
            variables, names.transients, symbols, self.rates, self.rows, self.clock, actions.chains
        )
        self.parameters = self.dynamics.parameters(self.clock.span)
        self.ties.check_rates(self.parameters.chains, self.clock.continuous)

    def _add(self, observed: Sequence[Observations], blocks: Sequence[Block]) -> None:
        if self.clock.kind == "time of day":
            self._notice_midnight(blocks)
        for i, rows in in_order(blocks, self.symbols):
            reliabilities = np.array(observed[i].reliabilities)[rows]
            if (sure := reliabilities == 1).any():
                self.observations.append(blocks[i].select(rows[sure]))
            if not sure.all():
                figures, kinds = np.unique(reliabilities[~sure], return_inverse=True)
                sensors = np.array([self.rows.add_sensor((r, r)) for r in figures.tolist()])
                block = blocks[i].select(rows[~sure])
                self.readings.append(Readings(block, sensors[kinds], np.ones_like(kinds)))

    def variables_in(self, atoms: Ints) -> list[int]:
        """Return the variables that these atoms are about, through definitions too."""
        return self.formulas.variables(unique(atoms).tolist())

    def variables_of(self, symbol: int) -> list[int]:
        """Return the variable, or those of a definition."""
        return self.formulas.variables([self.symbols.within(symbol, 1)])

    def subjects(self, defined: bool = False) -> list[int]:
        """Return the chosen names, or else the variables in use, and if `defined` their names."""
        chains, symbols = self.parameters.chains, self.symbols
        others = range(symbols.variables, len(symbols.names) if defined else 0)
        return self.chosen or [
            *(variable for variable in sorted(chains) if not chains[variable].hidden),
            *(own for own in others if chains.keys() >= set(self.variables_of(own))),
        ]

    def require_rates(self) -> None:
        """Refuse to weigh noise against change by assumed rates, which would call it all noise."""
        for block in [own.block for own in self.readings] + self.rows.glitching:
            atoms = block.atoms()
            if not any(map(self.dynamics.is_unrated, self.variables_in(atoms))):
                continue
            for row, own in enumerate(atoms):
                for variable in filter(self.dynamics.is_unrated, self.variables_in(own)):
                    name = self.symbols.names[variable]
                    unit = f"/{self.clock.unit()}" if self.clock.unit() else ""
                    raise InputError(
                        f"`{show_name(name)}` is under an unreliable observation, "
                        "so it needs a rate",
                        locate(block.place(row), name),
                        f"give one, as in `eps({show_name(name)}) = 0.001{unit}`, "
                        f"or have it estimated, with `eps({show_name(name)}) = ?`",
                    )

    def _notice_midnight(self, blocks: Iterable[Block]) -> None:
        written = sorted(
            (block.place(row), [own.item(row) for column in block.stamped for own in column[:2]])
            for block in blocks
            for row in range(len(block.rows) if block.stamped else 0)
        )
        for (before, earlier), (place, times) in pairwise(written):
            if before.file == place.file and max(times) < min(earlier):
                self.notices.append(
                    f"{place}: times of day run backwards here, and are all taken to be on "
                    "one day; if they cross midnight, write the dates"
                )
                return
