"""A grounding as nodes and clauses: the *points* first, then the gates.

An interval that holds one value has points only at its ends, and any other interval at the ends of
its segments' cells.

>>> from grammar import parse
>>> from reasoner.model.grounding import Scenario, ground
>>> scenario = Scenario(parse("[0, 9] a; [5] ~a | b"))
>>> network = Network(ground(scenario), scenario.parameters.chains, SHORTENED)
>>> network.points.times.tolist(), network.nodes.domains[:4].tolist()
([0, 5, 9, 5], [2, 2, 2, 3])
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from grammar.syntax import Shape
from reasoner.arrays import NO_INTS, Bools, Ints, distinct, firsts, groups, ranges, stack, take
from reasoner.model.causes import Causes, Gates
from reasoner.model.chains import Chain
from reasoner.model.excuses import Judging, excusals
from reasoner.model.formulas import Numbered
from reasoner.model.grounding import DEMANDED, READ, Disjunctions, Grounding, Mentions
from reasoner.model.links import Links, joint_links
from reasoner.model.model import TRUE, Clauses, Literals, Nodes, full, single
from reasoner.model.points import Points
from reasoner.model.segments import SHORTENED, Cutter, Detail, Segment  # noqa: F401
from reasoner.model.tseitin import ONE
from reasoner.run import checkpoint

Gating = Literal["surprises", "caused"]
"""Which gates of `Causes` a question needs."""


class Cells(NamedTuple):
    """The nodes that a segment's group reads."""

    segment: Segment
    points: Ints
    """A row for each of its times, and a column for each of its variables."""
    lapses: Ints
    """A row for each cell, and a column for each condition."""
    gates: list[list[tuple[int, int]]]
    """For each condition, the literals that say that an interval with it holds."""
    effects: Ints
    """The points of the effects, if it is the one step after an action."""

    def links(self) -> Links:
        """Return the cells as links."""
        assert self.segment.group
        scopes = np.hstack([self.points[:-1], self.points[1:], self.lapses, self.effects])
        lengths = np.diff(np.array(self.segment.times, np.int64)).view(np.uint64)
        return Links(self.segment.variables, self.segment.group, scopes, lengths)


class Said(NamedTuple):
    """The node and the mask of each unreliable observation."""

    nodes: Ints
    masks: Ints


class Network:
    """The nodes and the clauses of a grounding, which stays as it is."""

    def __init__(
        self,
        grounding: Grounding,
        chains: Mapping[int, Chain],
        detail: Detail,
        at_steps: Collection[object] = (),
        cuts: Iterable[tuple[int, int]] = (),
        gating: Gating | None = None,
        judging: Judging = Judging(),  # noqa: B008
    ) -> None:
        self.scenario, self.chains = grounding.scenario, chains
        grounding = grounding.fork()
        self._given = grounding.size
        self.causes = causes = Causes(grounding, judging)
        causes.share_short_holds()
        grounding.expand()
        self.segments = list(Cutter(grounding, chains, detail, at_steps, cuts).segments())
        lapses, marks = _ground_segments(grounding, self.segments, judging.asked)
        causes.ground_rules()
        gates = {"surprises": causes.surprises, "caused": causes.caused, None: Gates}[gating]()
        mentions, held = grounding.gathered()
        checkpoint("ordering the relevant times")
        self.points, mentioned = self._points(grounding, mentions)
        starts, stops = mentioned[: 2 * len(held.atoms)].reshape(2, -1)
        self._number(grounding, mentions, mentioned)
        several = [self._clauses(own) for own in grounding.clauses]
        several.append(self._hold(grounding.masks[held.atoms], starts, stops, held.guards))
        self.clauses = Clauses.join(several).normalised()
        self.cells = [
            self._cells(own, lapses[i]) for i, own in enumerate(self.segments) if own.group
        ]
        self.links = list(joint_links(self.scenario, self.points, self.nodes.domains))
        """Those outside the cells that a group's table weighs."""
        for links in self.links:
            self._mark(links)
        stretches = np.hstack(causes.excuses)
        stretches[3] = self.literals(stretches[3])[0]
        self.excusals = list(excusals(self.scenario, self.points, stretches))
        self.gates = gates._replace(literals=self.literals(gates.literals)[0])
        """With a Boolean node for each literal."""
        self.points.standing_in[self.literals(marks)[0]] = True
        self.readings = self._readings(grounding, mentions, mentioned)

    def _points(self, grounding: Grounding, mentions: Mentions) -> tuple[Points, Ints]:
        """Return the points, and that of each mention."""
        rows, points = distinct(grounding.subjects[mentions.atoms], mentions.times)
        variables = grounding.subjects[mentions.atoms[rows]]
        transient = np.zeros(len(self.scenario.symbols.names), np.bool_)
        transient[[v for v, chain in self.chains.items() if chain.transient]] = True
        linked, marks = (
            ~firsts(variables) & ~transient[variables],
            np.zeros((4, len(rows)), np.bool_),
        )
        return Points(variables, mentions.times[rows], linked, *marks), points

    def _readings(self, grounding: Grounding, mentions: Mentions, points: Ints) -> Said:
        read = mentions.propositions == READ
        plain = Said(points[read], grounding.masks[mentions.atoms[read]])
        several, first = [Said(NO_INTS, NO_INTS)], 0
        for literals, (block, _, _) in zip(grounding.readings, self.scenario.readings):
            if literals is None:
                several.append(take(plain, slice(first, first := first + len(block.rows))))
            else:
                several.append(Said(*self.literals(literals)))
        return stack(several)

    def _number(self, grounding: Grounding, mentions: Mentions, points: Ints) -> None:
        """Make the nodes, and find what each proposition says of them."""
        count, named = len(self.points.times), (mentions.propositions > DEMANDED).nonzero()[0]
        demanded = mentions.propositions == DEMANDED
        read, masks = take(mentions, named), grounding.masks
        self._aliases = np.arange(grounding.size)
        for propositions, literals in grounding.aliases:
            self._aliases[propositions] = literals
        is_gate = self._aliases == np.arange(grounding.size)
        is_gate[read.propositions] = is_gate[0] = False
        while ((further := self._resolve(self._aliases)) != self._aliases).any():
            self._aliases = further
        self._gates = gates = is_gate.nonzero()[0]
        self._nodes, self._masks = np.zeros(grounding.size, np.int64), np.full(grounding.size, TRUE)
        self._nodes[gates] = count + np.arange(len(gates))
        self._nodes[read.propositions] = points[named]
        self._masks[read.propositions] = masks[read.atoms]

        values = np.array(list(map(len, self.scenario.symbols.values)), np.int64)
        sizes = np.append(values[self.points.variables], np.full(len(gates), 2))
        domains = full(sizes)
        domains[self._nodes[ONE]] = TRUE
        if demanded.any():
            np.bitwise_and.at(domains, points, np.where(demanded, masks[mentions.atoms], -1))
        # At one time, a definition goes before what uses it, and a gate right after its inputs.
        depths = np.repeat(grounding.depths, list(map(len, grounding.times)))
        keys = np.arange(grounding.size) - depths * grounding.size
        ranks = np.zeros(len(sizes), np.int64)  # First, the order among those at one time.
        ranks[count:], ranks[points[named]] = keys[gates], grounding.size
        np.minimum.at(ranks, points[named], keys[read.propositions])
        still_open, times = ~single(domains), np.concatenate(grounding.times)[gates]
        times = np.append(self.points.times[still_open[:count]], times[still_open[count:]])
        ranks[still_open] = distinct(times, ranks[still_open])[1]
        self.nodes = Nodes(sizes, domains, ranks, np.arange(len(sizes)))

    def _resolve(self, literals: Ints) -> Ints:
        resolved: Ints = self._aliases[np.abs(literals)] * np.sign(literals)
        return resolved

    def literals(self, literals: Ints) -> tuple[Ints, Ints]:
        """Return the node and the mask that each of a grounding's literals comes to."""
        resolved = self._resolve(literals)
        nodes, masks = self._nodes[np.abs(resolved)], self._masks[np.abs(resolved)]
        return nodes, np.where(resolved > 0, masks, full(self.nodes.sizes[nodes]) ^ masks)

    def gates_from(self, proposition: int) -> Ints:
        """Return the gates that the grounding was given from this proposition on."""
        own: Ints = self._gates[(self._gates >= proposition) & (self._gates < self._given)]
        return self._nodes[own]

    def frozen(self) -> Bools:
        """Mark the points at the ends of the frozen segments."""
        ends = (own.points[-1] for own in self.cells if own.segment.frozen)
        marks = np.zeros(len(self.points.times), np.bool_)
        marks[np.concatenate([NO_INTS, *ends])] = True
        return marks

    def _clauses(self, own: Disjunctions) -> Clauses:
        literals = Literals(own.clauses, *self.literals(own.literals))
        return Clauses(literals, np.full(own.length, own.stepwise))

    def _hold(self, masks: Ints, starts: Ints, ends: Ints, guards: Ints) -> Clauses:
        """Force each point under a held interval, or return clauses that do so under guards."""
        size, sure = len(self.points.times), guards == ONE
        for mask, rows in groups(np.where(sure, masks, 0)):
            if mask:
                opened, closed = (np.bincount(own[rows], minlength=size) for own in (starts, ends))
                after = (opened - closed).cumsum()  # Intervals that go on past each point.
                self.nodes.domains[:size][after + closed > 0] &= mask
                self.points.held[1:] |= after[:-1] > 0
        masks, starts, ends, guards = (own[~sure] for own in (masks, starts, ends, guards))
        lengths, (nodes, unless) = ends - starts + 1, self.literals(-guards)
        self.guarded_holds = starts, masks, nodes, unless
        """The first point and the value of each other held interval, and its negated guard."""
        return Clauses.of(
            np.stack([ranges(starts, lengths), nodes.repeat(lengths)], axis=1),
            np.stack([masks, unless], axis=1).repeat(lengths, axis=0),
        )

    def _cells(self, segment: Segment, lapses: Ints) -> Cells:
        assert segment.group
        start, effects = np.array(segment.times[:1]), self.scenario.actions.effects
        starts = [self.points.at(variable, start).item() for variable in segment.variables]
        points = np.arange(len(segment.times))[:, None] + starts
        setting = [
            self.points.at(effects[variable].variable, start).item()
            for variable, values in zip(segment.variables, segment.group.effects)
            if values
        ]
        gates = [
            list(zip(*(column.tolist() for column in self.literals(np.array(own)))))
            for condition in segment.conditions
            for own in [
                [i.literal for i in segment.intervals if not i.required and i.conjunct == condition]
            ]
        ]
        acting = np.tile(np.array(setting, np.int64), (len(lapses), 1))
        cells = Cells(segment, points, self._nodes[lapses], gates, acting)
        self._mark(cells.links())
        return cells

    def _mark(self, links: Links) -> None:
        """Note the points that a group weighs. An effect has no weight of its own either."""
        effects = links.scopes[:, ::-1][:, : sum(map(bool, links.group.effects))]
        for points in (links.ends, effects):
            self.points.joint[points] = True
            self.points.dependent[points] = not links.group.independent


def _ground_segments(
    grounding: Grounding, segments: Sequence[Segment], unjudged: int | None
) -> tuple[list[Ints], Ints]:
    """Ground each interval at its segments' times. Return the segments' lapses, and mentions of
    the points that stand in for others."""
    required: dict[tuple[Shape, bool], list[tuple[Numbered, Sequence[int], int]]] = defaultdict(
        list
    )
    asked: dict[Shape, list[tuple[Numbered, Sequence[int], int]]] = defaultdict(list)
    all_lapses, gates, lapsing = [], [NO_INTS], [NO_INTS]
    for segment in segments:
        ends = np.array(segment.times[1:] if segment.conditions else (), np.int64)
        lapses = grounding.fresh(ends.repeat(len(segment.conditions)))
        all_lapses.append(lapses.reshape(len(segment.times) - 1, len(segment.conditions)))
        for conjunct, _, _, literal, is_required, _ in segment.intervals:
            row = conjunct, segment.times, literal
            (
                required[conjunct.shape, literal != ONE] if is_required else asked[conjunct.shape]
            ).append(row)
            if segment.conditions and not is_required:
                lapsing.append(all_lapses[-1][:, segment.conditions.index(conjunct)])
                gates.append(np.full(len(ends), literal))
    for (shape, guarded), rows in required.items():
        atoms, times, guards = _each_time(rows)
        grounding.state(shape, atoms, times, True, guards if guarded else None)
    owners, values = [NO_INTS], [NO_INTS]
    for shape, rows in asked.items():
        atoms, times, literals = _each_time(rows)
        owners.append(literals)
        values.append(grounding.values(shape, atoms, times))
    _define(
        grounding,
        unjudged or grounding.size,
        *map(np.concatenate, (owners, values, gates, lapsing)),
    )
    inside = [
        (v, t) for own in segments if own.shortened for v in own.mentioned for t in own.times[1:-1]
    ]
    return all_lapses, grounding.make_relevant(*np.array(inside, np.int64).reshape(-1, 2).T)


def _each_time(rows: Sequence[tuple[Numbered, Sequence[int], int]]) -> tuple[Ints, Ints, Ints]:
    lengths = [len(times) for _, times, _ in rows]
    atoms = np.array([conjunct.atoms for conjunct, _, _ in rows], np.int64).repeat(lengths, axis=0)
    times = np.concatenate([np.array(times, np.int64) for _, times, _ in rows])
    return atoms, times, np.repeat([literal for _, _, literal in rows], lengths)


def _define(
    grounding: Grounding, unjudged: int, gates: Ints, values: Ints, lapsed: Ints, lapses: Ints
) -> None:
    """Make each gate true where all its values are, and none of its lapses.

    A candidate is judged at the steps, so there a lapse alone does not make it false. That is
    not so for the gates from `unjudged` on.
    """
    owners, literals = np.append(gates, lapsed), np.append(values, -lapses)
    grounding.add(np.stack([-owners, literals], axis=1))
    stepwise = np.isin(gates, lapsed) & (gates < unjudged)
    for own, conjuncts, is_stepwise in (
        (owners, literals, False),
        (gates[stepwise], values[stepwise], True),
    ):
        heads, clauses = np.unique(own, return_inverse=True)
        numbers = np.append(np.arange(len(heads)), clauses)
        grounding.clauses.append(
            Disjunctions(numbers, np.append(heads, -conjuncts), len(heads), is_stepwise)
        )
