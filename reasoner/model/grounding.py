"""Turn timed formulas into clauses over *propositions*, a whole block at a time.

A proposition is a signed number: a gate, or a *mention* of an atom at a time. A definition gets one
gate for each time, shared by all that use it. An interval is only noted here, with its two ends, so
its length costs nothing.

>>> from grammar import parse
>>> grounding = ground(Scenario(parse("[0, 9] a; [5] ~a | b")))
>>> grounding.held[0].ends.tolist(), grounding.clauses[0].literals.tolist()
([9], [-2, 3])
"""

import copy
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from grammar import Place
from grammar.syntax import ATOM, Shape
from reasoner.arrays import NO_INTS, Ints, distinct, groups, stack, take
from reasoner.model.blocks import Block, StampedColumn
from reasoner.model.formulas import Numbered
from reasoner.model.scenario import Scenario
from reasoner.model.tseitin import FIRST_ATOM, ONE, Template, asserted, valued
from reasoner.run import checkpoint

DEMANDED = 0
"""In place of a mention's proposition: the atom simply has to hold."""

READ = -1
"""Likewise: the atom is all that a reading says, so nothing else refers to it."""

IDLE = -2
"""Likewise: it only makes its time relevant."""


class Mentions(NamedTuple):
    """Atoms at times."""

    atoms: Ints
    times: Ints
    propositions: Ints


class Disjunctions(NamedTuple):
    """Clauses over propositions."""

    clauses: Ints
    """The clause of each literal, counted from 0."""
    literals: Ints
    length: int
    stepwise: bool = False


class Held(NamedTuple):
    """Variables that have one value throughout an interval, if a guard holds."""

    atoms: Ints
    starts: Ints
    ends: Ints
    guards: Ints


class Interval(NamedTuple):
    """Any other conjunct throughout an interval."""

    conjunct: Numbered
    start: int
    end: int
    literal: int
    required: bool
    """It holds if the literal does. Otherwise the literal says that all of its intervals hold."""
    place: Callable[[], Place]


class Grounding:
    """Clauses under construction. What is required under a *guard* holds if the guard does."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario, symbols = scenario, scenario.symbols
        self._atoms = np.zeros((2, 0), np.int64)
        self.size = ONE + 1
        self.times = [np.zeros(self.size, np.int64)]
        """Those of the propositions, in batches."""
        self.depths = [0]
        """How deep in the definitions each batch is."""
        self.mentions: list[Mentions] = []
        """Those of variables."""
        self.aliases: list[tuple[Ints, Ints]] = []
        """Propositions that only stand for other literals."""
        self.clauses: list[Disjunctions] = []
        self.held: list[Held] = []
        self.intervals: list[Interval] = []
        self.readings: list[Ints | None] = []
        """The literals of each of the scenario's blocks of readings, unless those are `READ`."""
        self.doing: Ints | None = None
        """A guard for each time that an action is done, unless they all simply are."""
        self._depth = 0
        self._pending: dict[int, list[Mentions]] = defaultdict(list)

        defined = [scenario.definitions[name] for name in symbols.names[symbols.variables :]]
        depths = [scenario.definitions.depths[definition.name] + 1 for definition in defined]
        self._symbol_depths = np.array([0] * symbols.variables + depths, np.int64)
        by_shape: dict[Shape, list[tuple[int, ...]]] = defaultdict(list)
        self._meanings = np.zeros((2, len(symbols.names)), np.int64)  # A shape, and a row of it.
        numbers: dict[Shape, int] = {}
        for symbol, (shape, atoms) in enumerate(scenario.formulas.meanings, symbols.variables):
            self._meanings[:, symbol] = (
                numbers.setdefault(shape, len(numbers)),
                len(by_shape[shape]),
            )
            by_shape[shape].append(atoms)
        self._shapes = [(shape, np.array(rows, np.int64)) for shape, rows in by_shape.items()]

    def _current_atoms(self) -> Ints:
        symbols = self.scenario.symbols
        if len(symbols.masks) > self._atoms.shape[1]:
            more = (own[self._atoms.shape[1] :] for own in (symbols.subjects, symbols.masks))
            self._atoms = np.hstack([self._atoms, np.array(list(more), np.int64)])
        return self._atoms

    @property
    def subjects(self) -> Ints:
        """The symbol of each atom."""
        subjects: Ints = self._current_atoms()[0]
        return subjects

    @property
    def masks(self) -> Ints:
        """The mask of each atom."""
        masks: Ints = self._current_atoms()[1]
        return masks

    def fork(self) -> "Grounding":
        """Return a copy that can be added to. The arrays so far are shared."""
        self.expand()
        other = copy.copy(self)
        vars(other).update(
            {k: v.copy() for k, v in vars(self).items() if isinstance(v, list | dict)}
        )
        return other

    def gathered(self) -> tuple[Mentions, Held]:
        """Return all mentions, led by the held intervals' starts and ends, and those intervals."""
        self.expand()
        held = stack([Held(NO_INTS, NO_INTS, NO_INTS, NO_INTS), *self.held])
        ends = (Mentions(held.atoms, times, 0 * times + IDLE) for times in (held.starts, held.ends))
        return stack([*ends, *self.mentions]), held

    def fresh(self, times: Ints) -> Ints:
        """Return a new proposition for each of these times."""
        self.size += len(times)
        self.times.append(times)
        self.depths.append(self._depth)
        return np.arange(self.size - len(times), self.size)

    def add(self, literals: Ints, stepwise: bool = False) -> None:
        """Require a clause for each row of a matrix."""
        count, length = literals.shape
        clauses = np.arange(count).repeat(length)
        self.clauses.append(Disjunctions(clauses, literals.ravel(), count, stepwise))

    def require(self, block: Block, guards: Ints | None = None) -> None:
        """Require timed formulas."""
        template = asserted(block.shape, True)
        for i, negated in zip(template.demanded.tolist(), template.negated.tolist()):
            stamped = block.stamped[i]
            for rows, own, lasting in _by_length(stamped):
                under = None if guards is None else guards[rows]
                if not lasting:
                    self.state(own.shape, own.atoms, own.starts, not negated, under)
                    continue
                under = np.full(len(rows), ONE) if under is None else under
                if negated:
                    self.add(np.stack([-under, -self._throughout(own, block.select(rows))], axis=1))
                else:
                    self._note(own, block.select(rows), under, required=True)
        if template.length or len(template.read):
            self._combine(template, block, guards)

    def read(self, block: Block) -> None:
        """Note unreliable observations."""
        if block.shape == (ATOM,) and block.stamped[0].shape == (ATOM,):
            starts, ends, _, atoms = block.stamped[0]
            defined = self._shapes and self._symbol_depths[self.subjects[atoms]].any()
            if not defined and (starts == ends).all():
                marks = np.broadcast_to(READ, len(starts))
                self.mentions.append(Mentions(atoms[:, 0], starts, marks))
                self.readings.append(None)
                return
        self.readings.append(self.literals(block))

    def literals(self, block: Block) -> Ints:
        """Return a literal for each timed formula, which is equivalent to it."""
        return self._combine(valued(block.shape), block, None)

    def state(
        self, shape: Shape, atoms: Ints, times: Ints, sign: bool = True, guards: Ints | None = None
    ) -> None:
        """Require stamp-free formulas of one shape to be true, or false, each at its time."""
        template = asserted(shape, sign, guards is None)
        if count := len(template.demanded):
            demanded = (atoms[:, template.demanded] ^ template.negated).ravel()
            self._mention(
                Mentions(demanded, times.repeat(count), np.broadcast_to(DEMANDED, len(demanded)))
            )
        if template.length or len(template.read):
            self._apply(template, atoms, times, guards)

    def values(self, shape: Shape, atoms: Ints, times: Ints) -> Ints:
        """Return a literal for each stamp-free formula of one shape, at its time."""
        return self._apply(valued(shape), atoms, times, None)

    def mention(self, atoms: Ints, times: Ints) -> Ints:
        """Return a proposition for each atom at its time."""
        return self.values((ATOM,), atoms[:, None], times)

    def make_relevant(self, symbols: Ints, times: Ints) -> Ints:
        """Mention some atom of each symbol at its time, and return the propositions."""
        distinct_symbols, which = np.unique(symbols, return_inverse=True)
        atoms = [self.scenario.symbols.within(symbol, 1) for symbol in distinct_symbols.tolist()]
        return self.mention(np.array(atoms, np.int64)[which], times)

    def has(self, variable: int, value: int, times: Ints) -> Ints:
        """Return that a variable has a value, at each of these times."""
        atom = self.scenario.symbols.within(variable, 1 << value)
        return self.mention(np.full(len(times), atom), times)

    def at_each(self, formula: Numbered, times: Ints) -> Ints:
        """Return a literal for one formula at each of these times."""
        atoms = np.tile(np.array(formula.atoms, np.int64), (len(times), 1))
        return self.values(formula.shape, atoms, times)

    def all_of(self, columns: Sequence[Ints], times: Ints) -> Ints:
        """Return a literal for each time, which holds where one from each column does."""
        if len(columns) < 2:
            return columns[0] if columns else np.full(len(times), ONE)
        gates = self.fresh(times)
        self.add(np.column_stack([gates, *(-own for own in columns)]))
        self.add(np.stack([np.tile(-gates, len(columns)), np.concatenate(columns)], axis=1))
        return gates

    def _apply(self, template: Template, atoms: Ints, times: Ints, guards: Ints | None) -> Ints:
        slots = self._slots(template, times)
        read = template.read
        propositions = slots[:, FIRST_ATOM + read].ravel()
        self._mention(Mentions(atoms[:, read].ravel(), times.repeat(len(read)), propositions))
        return self._emit(template, slots, guards)

    def _combine(self, template: Template, block: Block, guards: Ints | None) -> Ints:
        """Apply a template whose atoms are a block's stamped formulas."""
        literals = np.empty((len(block.rows), len(template.read)), np.int64)
        for column, i in zip(literals.T, template.read.tolist()):
            for rows, own, lasting in _by_length(block.stamped[i]):
                column[rows] = (
                    self._throughout(own, block.select(rows))
                    if lasting
                    else self.values(own.shape, own.atoms, own.starts)
                )
        if block.shape == (ATOM,) and not template.length:
            return literals[:, 0]
        slots = self._slots(template, block.times())
        self.aliases.append((slots[:, FIRST_ATOM + template.read].ravel(), literals.ravel()))
        return self._emit(template, slots, guards)

    def _slots(self, template: Template, times: Ints) -> Ints:
        """Return a row of propositions for each time, indexed by the template's slots."""
        first = self.size + template.width * np.arange(len(times))
        self.fresh(times.repeat(template.width))
        slots = first[:, None] + template.order
        slots[:, ONE] = ONE
        return slots

    def _emit(self, template: Template, slots: Ints, guards: Ints | None) -> Ints:
        """Add a template's clauses for each row of slots, and return its output."""
        if template.length:
            clauses = template.clauses
            literals = slots[:, np.abs(template.slots)] * np.sign(template.slots)
            if guards is not None:
                said = np.arange(template.wiring, template.length)
                clauses = np.append(clauses, said)
                literals = np.hstack([literals, -guards[:, None].repeat(len(said), axis=1)])
            numbers = (template.length * np.arange(len(slots))[:, None] + clauses).ravel()
            self.clauses.append(
                Disjunctions(numbers, literals.ravel(), template.length * len(slots))
            )
        return slots[:, abs(template.output)] * (1 if template.output > 0 else -1)

    def _mention(self, mentions: Mentions) -> None:
        if not self._shapes:
            self.mentions.append(mentions)
            return
        depths = self._symbol_depths[self.subjects[mentions.atoms]]
        for depth in np.flatnonzero(np.bincount(depths)).tolist():
            own = take(mentions, depths == depth)
            (self._pending[depth] if depth else self.mentions).append(own)

    def expand(self) -> None:
        """Replace the mentions of definitions by what they mean, from the outermost in."""
        while self._pending:
            checkpoint()
            self._depth = min(self._pending)
            atoms, times, propositions = stack(self._pending.pop(self._depth))
            symbols, masks = self.subjects[atoms], self.masks[atoms]
            wanted = np.where(propositions == DEMANDED, masks, 0)  # A mask, or 0 for its value.
            rows, kinds = distinct(symbols * 3 + wanted, times)
            literals = np.zeros(len(rows), np.int64)
            shapes, members = self._meanings[:, symbols[rows]]
            for key, own in groups(shapes * 3 + wanted[rows]):
                shape, meanings = self._shapes[key // 3]
                if key % 3:
                    self.state(shape, meanings[members[own]], times[rows[own]], key % 3 == 2)
                else:
                    literals[own] = self.values(shape, meanings[members[own]], times[rows[own]])
            read = wanted == 0
            self.aliases.append((propositions[read], (literals[kinds] * (2 * masks - 3))[read]))
        self._depth = 0

    def _throughout(self, stamped: StampedColumn, block: Block) -> Ints:
        gates = self.fresh(stamped.starts)  # Then a sweep carries one bit, and not one a step.
        self._note(stamped, block, gates, required=False)
        return gates

    def _note(self, stamped: StampedColumn, block: Block, literals: Ints, required: bool) -> None:
        """Note the intervals of each conjunct of these formulas."""
        starts, ends, shape, atoms = stamped
        for _, rows in groups(distinct(0 * starts, *atoms.T)[1]):
            for conjunct in self.scenario.formulas.conjuncts(
                Numbered(shape, tuple(atoms[rows[0]].tolist()))
            ):
                mask = self.masks[conjunct.atoms[0]] if conjunct.shape == (ATOM,) else 0
                # What a dependent variable can do while it is held is for its group to say.
                plain = mask and (
                    self.subjects[conjunct.atoms[0]] not in self.scenario.dependent
                    or (literals[rows] == ONE).all()
                )
                if required and plain and not mask & (mask - 1):
                    held = np.full(len(rows), conjunct.atoms[0])
                    self.held.append(Held(held, starts[rows], ends[rows], literals[rows]))
                    continue
                columns = (column[rows].tolist() for column in (starts, ends, literals))
                self.intervals += [
                    Interval(conjunct, start, end, literal, required, partial(block.place, row))
                    for row, start, end, literal in zip(rows.tolist(), *columns)
                ]


def _by_length(stamped: StampedColumn) -> Iterator[tuple[Ints, StampedColumn, bool]]:
    """Yield the rows that are instants, and those that last."""
    lasting = stamped.starts != stamped.ends
    for kind in (False, True):
        if len(rows := (lasting == kind).nonzero()[0]):
            yield rows, stamped if len(rows) == len(lasting) else stamped.select(rows), kind


def ground(scenario: Scenario, readings: bool = True) -> Grounding:
    """Ground a scenario's observations, or only the reliable ones."""
    grounding = Grounding(scenario)
    for block in scenario.observations:
        checkpoint("grounding the observations")
        grounding.require(block)
    for block, _, _ in scenario.readings if readings else ():
        grounding.read(block)
    return grounding
