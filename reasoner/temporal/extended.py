"""A scenario under a user's extension: its histories, with the ground rules of each part.

What is abduced is one more node, with a default that it is not. What is excused is a gate of the
network. Rules that give points or excuses are grounded once beforehand, to learn where.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np

from grammar import InputError
from grammar.errors import WordError
from grammar.quantities import read_number
from reasoner.arrays import Floats, Ints, bounds, groups, ranges, stack
from reasoner.engine.kept import Kept, PastBudget
from reasoner.engine.parts import Submodel, require_stepwise, solve_parts
from reasoner.engine.plan import Request
from reasoner.engine.rules import Excuse, Extensions, GivenUp, Rule, Rules, Value, divide
from reasoner.engine.simplify import stepwise
from reasoner.engine.solver.extension import Atom, Extension
from reasoner.engine.solver.recorder import Term
from reasoner.engine.uses import show
from reasoner.errors import LimitError, RuledOut
from reasoner.model.dynamics import Parameters
from reasoner.model.excuses import Judging
from reasoner.model.grounding import Grounding
from reasoner.model.model import FALSE, KNOWN, TRUE, Defaults, Model, Nodes, Unsatisfiable
from reasoner.model.network import Network
from reasoner.model.segments import WRITTEN
from reasoner.run import checkpoint
from reasoner.temporal.histories import Histories, satisfiable
from reasoner.temporal.theory import LIMIT, PERSISTENCE
from reasoner.temporal.vocabulary import ABDUCED, CHANCE, EXCUSED, POINT, Supplier, vocabulary

_UNDEFINED = 2**33  # From here on, atoms that no rule has.


class Extended(Histories):
    """Histories whose parts have `rules`."""

    extended = True

    def __init__(
        self,
        program: "Program",
        grounding: Grounding,
        judging: Judging,
        parameters: Parameters | None = None,
    ) -> None:
        with program.located(EXCUSED):
            super().__init__(grounding, WRITTEN, parameters, judging=judging)
        self.program, self._grounding = program, grounding
        supplier = program.supplier = program.supplier or program.ground(self.network, self)
        self.abduced = [own.text for own in supplier.ground.taken[ABDUCED]]
        self.model = self._with_abducibles(self.model)
        self.parts, (*self._rules, rest), places = divide(self.model, self._bound(supplier))
        self.rules = self._rules
        *texts, shown = ([supplier.ground.shown[i] for i in own] for own in places)
        self._shown = {part.nodes.item(0): own for part, own in zip(self.parts, texts)}
        self.notices += program.extension.notices
        with self.answering():
            constant = Kept(Model.empty(), PERSISTENCE, Request(1, LIMIT), rest._replace(costs=()))
            if rest.rules or rest.edges:
                constant.require_some()
        self.always_shown = [shown[i] for i in constant.shown([(0, 0)])[0]]

    def _with_abducibles(self, model: Model) -> Model:
        own = np.arange(len(self.abduced))
        ids, nodes = len(self.domains) + own, len(model.linked) + own
        added = Defaults(0 * own, 0 * own + KNOWN, nodes, own < 0, self.first_abduced + own)
        return replace(
            model,
            nodes=stack([model.nodes, Nodes(0 * own + 2, 0 * own + (FALSE | TRUE), 0 * own, ids)]),
            defaults=stack([model.defaults, added]),
        )

    def _bound(self, supplier: Supplier) -> Rules:
        """Say what each input and output of the ground program is in this model."""
        ground, model, theirs = supplier.ground, self.model, supplier.points
        points = self.points.find(theirs.variables, theirs.times).tolist()
        nodes = dict(zip(model.nodes.ids.tolist(), range(len(model.linked))))
        defaults = dict(zip(model.defaults.ids.tolist(), range(len(model.defaults.ids))))
        settled, more = set(self.settled.defaults.tolist()), list[Rule]()

        def value(atom: int, node: int, x: int) -> Value:
            if node in nodes:
                return Value(atom, nodes[node], x)
            return Value(atom, KNOWN, self.domains.item(node) >> x & 1)

        values = [value(atom, points[p], x) for (p, x), atom in supplier.values.items()]
        lost = {self.default(points[p], x): atom for (p, x), atom in supplier.surprises.items()}
        lost |= {self.first_reading + i: atom for i, atom in supplier.wrong.items()}
        more += (Rule((atom,), ()) for default, atom in lost.items() if default in settled)
        given_up = [
            GivenUp(lost[d], defaults[d]) for d in lost if d in defaults and d not in settled
        ]

        abduced = ground.taken[ABDUCED]
        first = len(self.domains)
        outputs = [value(own.literal, first + i, 1) for i, own in enumerate(abduced)]
        chances = dict(self.program.chances(abduced))
        more += (Rule((), (atom,)) for atom, weight in chances.items() if weight == -math.inf)

        excused = {supplier.point(*own.arguments): own.literal for own in ground.taken[EXCUSED]}
        ends, excuses = {own.end: own.gate for own in self.network.excusals}, []
        for end in (end for end, point in enumerate(points) if point in ends):
            atom, size = (
                excused.get(end - 1, _UNDEFINED + end),
                self.network.nodes.sizes.item(points[end]),
            )
            outputs.append(value(atom, ends[points[end]], 1))
            excuses.append(Excuse(atom, size, tuple(supplier.values[end, x] for x in range(size))))
        return ground.rules._replace(
            rules=(*ground.rules.rules, *more),
            values=tuple(values),
            defaults=tuple(given_up),
            outputs=tuple(outputs),
            excuses=tuple(excuses),
            chances=tuple(own for own in chances.items() if own[1] > -math.inf),
        )

    def kept(self, part: int, limit: int | None) -> Kept:
        """Return what answers one part."""
        request = Request(1, limit or LIMIT)
        return Kept(self.parts[part].model, PERSISTENCE, request, self._rules[part])

    def shown(self, part: Submodel, places: Iterable[int]) -> tuple[str, ...]:
        return tuple(sorted(map(self._shown[part.nodes.item(0)].__getitem__, places)))

    def marginals(self, nodes: Ints, limit: int | None) -> list[Floats]:
        """Return the distribution of each of these nodes, given in order, among what is kept."""
        sizes = np.append(self.unsimplified.nodes.sizes, [2] * len(self.abduced)).astype(np.int64)
        starts, found = bounds(sizes), self.forced_marginals()
        wanted = np.zeros(len(sizes), np.bool_)
        wanted[nodes] = True
        asked = [i for i, part in enumerate(self.parts) if wanted[part.nodes].any()]
        parts = [self.parts[i] for i in asked]
        inside = [wanted[part.nodes].nonzero()[0] for part in parts]
        contexts = [(self._rules[i], tuple(own.tolist())) for i, own in zip(asked, inside)]
        with self.answering():
            answers = solve_parts(partial(_marginals, limit), parts, self.weights, contexts)
        checkpoint()
        for part, own, answer in zip(parts, inside, answers):
            if answer is None:
                raise self.too_wide(part, exact=True)
            found[ranges(starts[part.nodes[own]], sizes[part.nodes[own]])] = answer
        return [found[starts[node] : starts[node + 1]] for node in nodes.tolist()]

    def require_possible(self, but: object = None) -> None:
        """Raise `Unsatisfiable` unless the rules allow something in every part."""
        kinds = {(part.model, own): i for i, (part, own) in enumerate(zip(self.parts, self._rules))}
        with self.answering():
            require_stepwise(self.model)
            for i in kinds.values():
                self.kept(i, None).require_some()

    @contextmanager
    def answering(self) -> Iterator[None]:
        """Turn the failures of a part under its rules into errors about the extension."""
        try:
            with self.program.located(None):
                yield
        except PastBudget as past:
            part = next(part for part in self.parts if part.model.size == past.args[0])
            raise LimitError(
                f"under an extension, all the candidates that are kept must be gone through, and "
                f"those of the part with {self.describe(part)} are past the work budget",
                None,
                "raise `--limit`, tighten the rules, or add `--with fewest`",
            ) from None
        except Unsatisfiable:
            plain = Histories(self._grounding, WRITTEN)
            plain.require_possible()
            if all(satisfiable(stepwise(part.model)) for part in plain.parts):
                raise RuledOut(self.program.extension.sources) from None
            raise


class Program:
    """An extension, grounded for one scenario."""

    def __init__(self, grounding: Grounding, extensions: Extensions) -> None:
        sources, constants = extensions
        self.extension = Extension(sources, constants, vocabulary("penalty" in sources))
        self.supplier: Supplier | None = None
        self.grounding, self._excusable = grounding, dict[int, Ints]()
        if POINT in self.extension.defined:
            self._add_points(self.ground(self._network(), times=False))
        if EXCUSED in self.extension.defined:
            self._find_excusable(self.ground(self._network()))
        self.histories = Extended(self, self.grounding, Judging(self._excusable))
        assert self.supplier
        if self._new_points(self.supplier):
            message = "these points lead to further ones"
            hint = "derive a `point` from facts, or from the input's own points only once"
            raise InputError(message, self.extension.defined[POINT], hint)

    def asked(self, grounding: Grounding, first: int | None, parameters: Parameters) -> Extended:
        """Return the histories with a query, whose propositions start at `first`."""
        return Extended(self, grounding, Judging(self._excusable, self.relevant, first), parameters)

    @property
    def relevant(self) -> dict[int, Ints]:
        """Each variable's relevant times."""
        points = self.histories.points
        return {variable: points.times[rows] for variable, rows in groups(points.variables)}

    def _network(self) -> Network:
        return Network(self.grounding, self.grounding.scenario.parameters.chains, WRITTEN)

    def ground(
        self, network: Network, histories: Histories | None = None, times: bool = True
    ) -> Supplier:
        """Ground the rules, and check what they say."""
        supplier = Supplier(self.extension, network, histories)
        supplier.check(times)
        return supplier

    def _new_points(self, supplier: Supplier) -> list[tuple[int, int]]:
        scenario, place = self.grounding.scenario, self.extension.defined.get(POINT)
        found = []
        for (name, time), _, is_fact, _ in supplier.ground.taken[POINT]:
            symbol = scenario.symbols.index.get(name) if isinstance(name, str) else None
            if supplier.point(name, time) is not None or (symbol, time) in scenario.points:
                continue
            shown = f"`point({show(name)}, {show(time)})`"
            if scenario.clock.continuous:
                hint = "on a clock, mention it in the scenario instead, as in `[09:30] a | ~a`"
                raise InputError("a `point` can be added only on integer time", place, hint)
            if not is_fact or symbol is None or type(time) is not int or time < 0:
                hint = 'write it as in `point("a", 10).`, with a time from 0 up'
                raise InputError(f"{shown} is not a fact about a variable and a time", place, hint)
            found.append((symbol, time))
        return found

    def _add_points(self, supplier: Supplier) -> None:
        scenario, self.grounding = self.grounding.scenario, self.grounding.fork()
        scenario.points |= set(self._new_points(supplier))
        self.grounding.make_relevant(*np.array(sorted(scenario.points), np.int64).reshape(-1, 2).T)

    def _find_excusable(self, supplier: Supplier) -> None:
        points, starts = supplier.points, defaultdict(list)
        for own in supplier.ground.taken[EXCUSED]:
            point = supplier.point(*own.arguments)
            if point is not None and points.linked[point + 1 : point + 2].any():
                starts[points.variables.item(point)].append(points.times.item(point))
        self._excusable = {variable: np.unique(times) for variable, times in starts.items()}

    def chances(self, abduced: list[Atom]) -> Iterator[tuple[int, float]]:
        """Yield each abducible atom that has a `chance`, with its logarithm."""
        assert self.supplier
        atoms: Mapping[Term, int] = {own.arguments[0]: own.literal for own in abduced}
        place, seen = self.extension.defined.get(CHANCE), dict[Term, float]()
        wanted = ABDUCED in self.extension.defined  # Otherwise `chance` is a name like any other.
        for (what, figure), _, is_fact, text in (
            self.supplier.ground.taken[CHANCE] if wanted else ()
        ):
            number = _number(figure)
            if not (is_fact and 0 <= number < math.inf) or seen.setdefault(what, number) != number:
                hint = f'give it one, as a fact: `chance({text}, "0.001").`'
                raise InputError(f"{show(figure)} cannot be the chance of `{text}`", place, hint)
            if what in atoms:
                yield atoms[what], math.log(number) if number else -math.inf
            else:
                self.extension.notices[f"{place}: `{text}` has a chance, but is never abduced"] = (
                    None
                )

    @contextmanager
    def located(self, signature: tuple[str, int] | None) -> Iterator[None]:
        """Put an error with no place where a predicate is first derived, or else at the costs."""
        try:
            yield
        except InputError as error:
            place = (
                self.extension.defined.get(signature) if signature else self.extension.optimising
            )
            raise type(error)(error.message, error.place or place, error.hint) from None


def _marginals(
    limit: int | None, task: tuple[Model, list[tuple[Floats, tuple[Rules, tuple[int, ...]]]]]
) -> list[Floats | None]:
    found = []
    for weights, (rules, nodes) in task[1]:
        kept = Kept(task[0], PERSISTENCE, Request(1, limit or LIMIT), rules)
        found.append(kept.marginals(kept.weigher(weights), np.array(nodes)))
    return found


def _number(figure: Term) -> float:
    try:
        return read_number(str(figure))
    except WordError:
        return math.nan
