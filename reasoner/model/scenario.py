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
    Definition,
    Glitch,
    Hypothesis,
    Observations,
    Rate,
    Statement,
    Transient,
    Variable,
    name_of,
)
from grammar.words import locate
from reasoner.arrays import Ints
from reasoner.clock import Clock
from reasoner.model.blocks import Block, Numberer, Readings, check_counters, in_order, stamps
from reasoner.model.definitions import Definitions
from reasoner.model.dynamics import Dynamics
from reasoner.model.glitches import Glitches
from reasoner.model.rates import RateTable
from reasoner.model.rows import LogRows
from reasoner.model.symbols import Symbols, require_known
from reasoner.run import checkpoint
from reasoner.series import Log


class Scenario:
    """Observations, and a chain for each variable.

    `queries` may have rates of their own but have no say in the time scale. The claims of
    hypotheses have a say only if `claims` is true.
    """

    def __init__(
        self,
        statements: Sequence[Statement],
        logs: Sequence[Log] = (),
        queries: Sequence[Observations] = (),
        claims: bool = False,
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
            [s for own in timed for s in stamps(own)] + [log.stamps for log in logs]
        )
        self.definitions = definitions = Definitions(by_type[Definition])
        series = [(one, log.stamps) for log in logs for one in log.series(self.clock.step)]
        self.empty = not (observed or series)

        used = _names(timed).union(one.name for one, _ in series)
        asked, transients = _names(queries), self._transients(by_type[Transient])
        known = used | transients | definitions.reach(definitions) | _names(claimed.values())
        known.update(name for declaration in by_type[Variable] for name in declaration.names)
        rated = {rate.subject for rate in by_type[Rate] if isinstance(rate.subject, str)}
        glitches = Glitches(
            by_type[Glitch], [one for one, _ in series], known | asked | rated, self.clock
        )
        hidden = set(glitches.hidden.values())
        self.symbols = symbols = Symbols(
            known | asked | rated | hidden,
            definitions,
            by_type[Variable],
            [one for one, _ in series],
        )
        self.rates = RateTable(by_type[Rate] + glitches.rates, symbols, self.clock)
        self.rates.check(known | asked | hidden, transients)
        for query in queries:
            require_known(sorted(_names([query])), known | rated, query.places[0])

        numberer = Numberer(symbols, self.clock)
        self.meanings = [self._meaning(numberer, name) for name in sorted(definitions)]
        """The atoms of each definition, in the order of the symbols."""
        self.queries = list(map(numberer.block, queries))
        self.claims = {name: numberer.block(own) for name, own in claimed.items() if claims}
        self.rows = LogRows(series, symbols, self.rates, glitches.hidden, self.clock)
        self.observations: list[Block] = []
        """The reliable ones."""
        self.readings: list[Readings] = []
        self._add(observed, list(map(numberer.block, observed)))
        self.observations += self.rows.observations
        self.readings += self.rows.readings

        checkpoint()
        variables = sorted(definitions.reach(used | asked).difference(definitions) | hidden)
        self.dynamics = Dynamics(variables, transients, symbols, self.rates, self.rows, self.clock)
        self.parameters = self.dynamics.parameters(self.clock.span)

    def _meaning(self, numberer: Numberer, name: str) -> list[int]:
        _, (shape, atoms), place = self.definitions[name]
        check_counters(shape, lambda: place)
        return numberer.atoms(atoms, [place] * len(atoms))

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
        names, subjects = self.symbols.names, self.symbols.subjects
        reached = self.definitions.reach(
            names[subjects[atom]] for atom in np.unique(atoms).tolist()
        )
        return sorted(self.symbols.index[name] for name in reached.difference(self.definitions))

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

    def _transients(self, statements: Iterable[Transient]) -> set[str]:
        for names, place in statements:
            for name in filter(self.definitions.__contains__, names):
                message = f"`{show_name(name)}` is defined, so it cannot be transient"
                raise InputError(message, locate(place, name), "list the variables that it uses")
        return {name for names, _ in statements for name in names}


def _names(blocks: Iterable[Observations]) -> set[str]:
    columns = [column for block in blocks for own in block.stamped for column in own.atoms]
    return set(map(name_of, set().union(*columns)))
