"""The model of a scenario's histories: what is forced, and the independent parts of what is not.

A default's id names its point and its value, or its reading. Those of one value are consecutive in
time, so a window is a run of ids.

>>> from grammar import parse
>>> from reasoner.model.grounding import Scenario, ground
>>> histories = Histories(ground(Scenario(parse("[0] a & c; [15] b; [20] ~a | ~b; [30] ~c"))))
>>> [histories.surprise(own, own) for own in histories.settled.defaults.tolist()]
[Surprise(start=0, end=30, variable='c', was=True, probability=None)]
>>> histories.parts[0].nodes.tolist()
[1, 3]
"""

import math
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from grammar import Place, show_name
from reasoner.arrays import NO_INTS, Bools, Floats, Ints, bounds, ranges, stack, take
from reasoner.engine.diagram import compile_diagram
from reasoner.engine.listing import keeps_all
from reasoner.engine.parts import Submodel, settled, split
from reasoner.engine.rules import Extensions, Rules
from reasoner.engine.simplify import condition, propagate
from reasoner.engine.sums import Exact
from reasoner.engine.sweep import total
from reasoner.errors import LimitError
from reasoner.model.bans import all_bans
from reasoner.model.causes import Gates
from reasoner.model.dynamics import Parameters
from reasoner.model.excuses import Judging
from reasoner.model.grounding import Grounding
from reasoner.model.model import (
    FALSE,
    KNOWN,
    MAX_VALUES,
    TRUE,
    Clauses,
    Defaults,
    Model,
    Nodes,
    Unsatisfiable,
    full,
    lowest,
    single,
)
from reasoner.model.network import Gating, Network, Said
from reasoner.model.segments import SHORTENED, Detail
from reasoner.model.tables import MAX_ENTRIES, Tables, too_many_entries
from reasoner.results.explanations import Surprise
from reasoner.temporal.instants import needing_one_instant, notices_of_steps
from reasoner.temporal.sensors import sensors, set_apart
from reasoner.temporal.theory import PERSISTENCE

if TYPE_CHECKING:
    from reasoner.temporal.extended import Extended


class Histories:
    """A network with its factors and defaults, simplified and split.

    Raises `Unsatisfiable` if propagation alone finds a contradiction.
    """

    extended = False
    """A user's rules apply, as in `reasoner.temporal.extended`."""
    abduced: Sequence[str] = ()
    """What each default after the readings' stands for."""
    always_shown: Sequence[str] = ()
    own_tables = False
    """Each factor of a part has one, so that what is expected of it can be told apart."""

    def __init__(
        self,
        grounding: Grounding,
        detail: Detail = SHORTENED,
        parameters: Parameters | None = None,
        *,
        likelihood: bool = False,
        cuts: Iterable[tuple[int, int]] = (),
        causes: bool = False,
        apart: bool = False,
        judging: Judging = Judging(),  # noqa: B008
    ) -> None:
        """For the `likelihood`, forced points have factors too.

        Every change gives up a default if the `detail` is only for sums, or to find its `causes`.
        With `apart`, the `sensors` are in no part.
        """
        self.scenario = grounding.scenario
        self.parameters = parameters or self.scenario.parameters
        gating: Gating | None = "caused" if causes else "surprises" if detail.cells > 1 else None
        self._gated, self._relevant = gating == "surprises", judging.relevant
        self.network = Network(grounding, self.parameters.chains, detail, (), cuts, gating, judging)
        self._build(detail, likelihood, apart)
        self.notices = list(self.scenario.notices)
        if at_steps := needing_one_instant(self.network, self.tables, self.model, self.parameters):
            self.network = Network(
                grounding, self.parameters.chains, detail, at_steps, cuts, gating, judging
            )
            self._build(detail, likelihood, apart)
        self.notices += notices_of_steps(self.network, at_steps)

    def _build(self, detail: Detail, likelihood: bool, apart: bool) -> None:
        network = self.network
        self.points = points = network.points
        self.hidden = np.isin(points.variables, list(self.scenario.dynamics.hidden))
        """Marks the points of hidden variables, which no answer shows."""
        several = [network.clauses, all_bans(network, stepwise=detail.cells > 1)]
        nodes, gates, self._said = _trust(network)
        self.unsimplified = Model(nodes, Clauses.join([*several, gates]))
        self.domains = domains = propagate(nodes.domains, self.unsimplified.clauses)
        """Those of all nodes, the forced ones included."""

        own = domains[: len(points.times)]
        before = np.roll(own, 1)
        still_open = ~single(own) | (points.linked & ~single(before))
        runs = set_apart(network, self.unsimplified.clauses) if apart else []
        self.tables = Tables(network, still_open | likelihood, runs)
        self.sensors = list(sensors(runs, self.tables, nodes.sizes, domains))

        aside = np.zeros(len(domains), np.bool_)
        for run in runs:
            aside[run] = True
        changing = points.linked & (still_open | (own != before)) & ~self.hidden
        readings = self._readings((~aside[self._said.nodes]).nonzero()[0])
        defaults = stack([self._persistence(changing & ~aside[: len(own)], readings), readings])
        model = Model(nodes, self.unsimplified.clauses, self.tables.factors, defaults)
        self.model = condition(model, domains, aside)
        self._require_room()
        self.settled = settled(self.model)

    @cached_property
    def parts(self) -> list[Submodel]:
        """The independent parts of what is not forced."""
        return split(self.model, sharing=not (self.own_tables or self.network.links))

    @cached_property
    def rules(self) -> Sequence[Rules | None]:
        """The user's for each part."""
        return [None] * len(self.parts)

    def shown(self, part: Submodel, places: Iterable[int]) -> tuple[str, ...]:
        """Return the text of some of a part's shown atoms."""
        return ()

    def answering(self) -> AbstractContextManager[None]:
        """Return a context in which to solve the parts."""
        return nullcontext()

    def _persistence(self, changing: Bools, readings: Defaults) -> Defaults:
        """Where a change may be caused, the default is that a gate stays false: its surprise."""
        sizes, gates = self.network.nodes.sizes, self.network.gates if self._gated else Gates()
        gated = self.points.find(gates.variables, gates.times)
        changing[gated] = False
        if self._relevant is not None:  # A query's own times start and end no stretch.
            own = np.zeros(len(changing), np.bool_)
            for variable, times in self._relevant.items():
                own[self.points.at(variable, times)] = True
            changing &= own & np.roll(own, 1)
        links = changing.nonzero()[0]
        # Value by value from the last, which is nearly the order of their ids.
        having = [links[sizes[links] > slot] for slot in range(sizes[links].max(initial=0))]
        points = np.concatenate([NO_INTS, *having])
        lost = sizes[points] - 1 - np.arange(len(having)).repeat(list(map(len, having)))
        ends = [(lost, points - 1, points), (0 * gated, 0 * gated + KNOWN, gates.literals)]
        lost, points = np.append(lost, gates.values), np.append(points, gated)
        # Moving a change past a reading of its value would alter what is discarded.
        nodes, read = readings.after, readings.values
        barred = np.zeros(len(self.domains), np.int64)
        np.bitwise_or.at(
            barred, nodes, np.where(self.unsimplified.nodes.sizes[nodes] == 2, 3, 1 << read)
        )
        values, before, after = map(np.concatenate, zip(*ends))
        joins = barred[points] >> lost & 1 == 0
        ids = self.defaults(points, lost)
        defaults = Defaults(values, before, after, joins, ids)
        in_order = (ids[:-1] <= ids[1:]).all()
        return defaults if in_order else take(defaults, ids.argsort(kind="stable"))

    def _require_room(self) -> None:
        """Refuse joint tables that would not fit in memory, with a copy for each gap."""
        network, (factors, nodes, _) = self.network, self.model.factors.scopes
        if not network.links:
            return
        entries = np.exp2(np.bincount(factors, np.log2(self.model.nodes.sizes[nodes]))).sum()
        if entries > MAX_ENTRIES:
            raise too_many_entries(network, entries)

    def _readings(self, numbers: Ints) -> Defaults:
        (nodes, masks), ids = take(self._said, numbers), self.first_reading + numbers
        return Defaults(
            lowest(masks), 0 * nodes + KNOWN, nodes, np.zeros(len(nodes), np.bool_), ids
        )

    @cached_property
    def trusted(self) -> tuple[Ints, Ints]:
        """The node and the one value that each reading says."""
        return self._said.nodes, lowest(self._said.masks)

    @property
    def first_reading(self) -> int:
        """The id of the default that trusts the first reading. Those below are of persistence."""
        return MAX_VALUES * len(self.points.times)

    @cached_property
    def weights(self) -> Floats:
        """The exact tables."""
        return self.tables.weights(self.parameters)

    def forced_marginals(self) -> Floats:
        """Return those of each value of each node: NaN in the parts, and 0 for the `sensors`."""
        forced, (sizes, _, _, ids) = single(self.domains), self.model.nodes
        marginals, own = np.zeros(self.starts[-1]), ids < len(self.domains)
        for value in range(int(self.domains.max(where=forced, initial=0)).bit_length()):
            marginals[value:][self.starts[:-1][self.domains == 1 << value]] = 1
        marginals[ranges(self.starts[ids[own]], sizes[own])] = math.nan
        return marginals

    @cached_property
    def starts(self) -> Ints:
        """The place of each node's first value among the marginals."""
        return bounds(self.unsimplified.nodes.sizes)

    def by_point(self, figures: Floats, run: slice) -> Floats:
        """View some points of one size among figures laid out as the marginals are, as rows."""
        own = figures[self.starts[run.start] : self.starts[run.stop]]
        return own.reshape(run.stop - run.start, -1)

    def require_settled_possible(self) -> None:
        """Raise `Unsatisfiable` if what is forced weighs nothing."""
        if -math.inf in self.weights[self.settled.entries]:
            raise Unsatisfiable

    def require_possible(self, but: Submodel | None = None) -> None:
        """Raise `Unsatisfiable` unless every part, `but` perhaps one, has a history."""
        first_cell = self.tables.first_cell
        if self.network.cells:
            self.require_settled_possible()
        seen = set()
        for part in self.parts:
            joint = bool(self.network.cells) and part.factors.max(initial=-1) >= first_cell
            key = part.model, self.weights[part.entries].tobytes() if joint else None
            if part is but or key in seen:
                continue
            seen.add(key)
            if joint and (diagram := compile_diagram(part.model)):
                if total(diagram, diagram.tables(self.weights[part.entries])) == -math.inf:
                    raise Unsatisfiable
            elif not satisfiable(part.model):
                raise Unsatisfiable

    @property
    def first_abduced(self) -> int:
        """The id that follows those of the readings' defaults."""
        return self.first_reading + len(self._said.nodes)

    def name(self, point: int) -> str:
        """Return the name of a point's variable."""
        return self.scenario.symbols.names[self.points.variables.item(point)]

    def describe(self, part: Submodel) -> str:
        """Name a part, for a message."""
        variables = np.unique(
            self.points.variables[part.nodes[part.nodes < len(self.points.times)]]
        )
        names = [f"`{show_name(self.scenario.symbols.names[v])}`" for v in variables.tolist()]
        return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")

    def too_wide(
        self, part: Submodel, exact: Exact, place: Place | None = None, verdict: str | None = None
    ) -> LimitError:
        """Return the error for a part whose sums are out of reach."""
        hint = "with no `?` to fit, `explain` still ranks its explanations"
        return LimitError(
            f"the part with {self.describe(part)} is too wide for exact probabilities"
            + ("" if exact else ", and approximate ones do not settle")
            + (f"; the verdict is `{verdict}`" if verdict else ""),
            place,
            "too many of its values are open at once; "
            + ("leave out `--exact` for approximate ones" if exact and not self.extended else hint),
        )

    def default(self, point: int, value: int) -> int:
        """Return the id of the default that a value persists up to a point."""
        return (self.network.nodes.sizes.item(point) - 1 - value) * len(self.points.times) + point

    def defaults(self, points: Ints, values: Ints) -> Ints:
        """Return the same for each of some points and values."""
        ids: Ints = (self.network.nodes.sizes[points] - 1 - values) * len(
            self.points.times
        ) + points
        return ids

    def axiom(self, default: int) -> tuple[int, int]:
        """Return the point and the value of a default of persistence."""
        slot, point = divmod(default, len(self.points.times))
        return point, self.network.nodes.sizes.item(point) - 1 - slot

    def surprise(
        self,
        first: int,
        last: int,
        probability: float | None = None,
        shifts: tuple[int, int] = (0, 0),
    ) -> Surprise:
        """Return the surprise over a window of defaults, whose two ends may be shifted in time."""
        (point, value) = self.axiom(first)
        symbols = self.scenario.symbols
        moment = self.scenario.clock.moment
        start, end = self.points.times.item(point - 1), self.points.times.item(point + last - first)
        variable = self.points.variables.item(point)
        was = symbols.values[variable][value]
        return Surprise(
            moment(start + shifts[0]),
            moment(end + shifts[1]),
            symbols.names[variable],
            was,
            probability,
        )

    def reading(self, default: int) -> Place:
        """Return where the reading that a default trusts stands."""
        row = default - self.first_reading
        for block, _, _ in self.scenario.readings:
            if row < len(block.rows):
                break
            row -= len(block.rows)
        return block.place(row)


def extend(grounding: Grounding, extensions: Extensions) -> "Extended":
    """Return the histories under a user's rules."""
    from reasoner.temporal.extended import Program  # clingo's syntax trees are slow to import.

    return Program(grounding, extensions).histories


def satisfiable(model: Model) -> bool:
    """Tell whether a model has a solution, whatever its stepwise clauses say."""
    clauses = model.clauses.select(~model.clauses.stepwise)
    _, nodes, masks = clauses.literals
    domains = model.nodes.domains
    # Giving every node its first value, or its last, settles most parts of a log.
    for values in (domains & -domains, 1 << np.frexp(domains)[1].astype(np.int64) - 1):
        if clauses.lengths(values[nodes] & masks != 0).all():
            return True
    model = Model(model.nodes, clauses, defaults=model.defaults)
    if keeps_all(model):
        return True
    return bool(PERSISTENCE.corrections(Model(model.nodes, clauses)).program.solve(bool).found)


def _trust(network: Network) -> tuple[Nodes, Clauses, Said]:
    """Return all nodes, and the node and the one value that each reading says.

    A reading that allows several values gets a gate of its own, with the clauses that define it.
    """
    (nodes, masks), known = network.readings, network.nodes
    vague: Bools = ~single(masks) | (masks == 0)
    if not vague.any():
        return known, Clauses(), network.readings
    own, mask = nodes[vague], masks[vague]
    gates, two = len(known.ids) + np.arange(len(own)), np.full(len(own), 2)
    literals = np.stack(
        [mask, 0 * mask + FALSE, full(known.sizes[own]) ^ mask, 0 * mask + TRUE], axis=1
    )
    clauses = Clauses.of(np.stack([own, gates], axis=1).repeat(2, axis=0), literals.reshape(-1, 2))
    said = Said(nodes.copy(), masks.copy())
    said.nodes[vague], said.masks[vague] = gates, TRUE
    return stack([known, Nodes(two, full(two), known.ranks[own], gates)]), clauses, said
