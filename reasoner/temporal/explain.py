"""Explain a scenario: solve each part, then combine them."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import repeat

from grammar import InputError
from reasoner.arrays import Floats
from reasoner.engine.parts import Submodel, solve_together
from reasoner.engine.plan import Request
from reasoner.engine.rules import Extensions
from reasoner.engine.sums import Exact
from reasoner.errors import LimitError
from reasoner.model.grounding import Grounding
from reasoner.model.model import KNOWN
from reasoner.model.segments import SUMMED, Detail
from reasoner.results.explanations import Explanations
from reasoner.run import expired
from reasoner.temporal.assembly import assemble, fleeting, unlisted, working
from reasoner.temporal.candidates import NeedsEveryStep, at_the_steps, too_many
from reasoner.temporal.findings import Findings, Summary
from reasoner.temporal.histories import Histories
from reasoner.temporal.normalising import Solved
from reasoner.temporal.real_time import real_times
from reasoner.temporal.solving import Context, Outcome, solve
from reasoner.temporal.suspects import Prior, rare_priors
from reasoner.temporal.theory import LIMIT

_FOR_CHANGES = Detail(200, 200), Detail(12, 12)  # Of 200 cells, one is what a window may leave out.
_FURTHER = 5  # Times as far down as the first-order ranking, the exact one is looked through.
_GATES = 32  # Defaults that are on no link, past which a part counts as a long history.
_LONG_LOG = 2**15  # Rows, from which ranking every part would take seconds.
_ENTRIES = 2**19  # In all the cells' tables, past which fewer cells are used.


def explain(
    grounding: Grounding,
    top: int | None,
    compact: bool,
    first_order: bool,
    steps: bool,
    brief: bool,
    limit: int | None,
    extensions: Extensions | None,
    exact: Exact,
) -> Explanations:
    """List the `top` explanations, or all of them, and the likely changes."""
    request = Request(top, limit or LIMIT, compact, counting=top is None, exact=exact)
    if top == 0:
        if first_order or extensions or steps:
            raise InputError(
                "`--csv` and `--top 0` give only the likely changes, which come from all histories",
                None,
                "they do not go with `--first-order`, `--with` or `--steps`",
            )
        return _only_changes(grounding, exact)[0]

    plain = top and compact and not (first_order or steps or extensions)
    brief = bool(brief and plain and grounding.scenario.rows.firsts[-1] >= _LONG_LOG)
    # Intervals and actions have their likely changes found apart from the ranking.
    brief = brief and not (grounding.intervals or grounding.scenario.caused)

    def ask(histories: Histories) -> Explanations:
        explainer = _Explainer(grounding, histories, request, first_order, brief)
        result = explainer.explain()
        if not steps or result.timed_out:
            return result
        candidates = explainer.candidates() if compact else result
        return replace(result, working=working(histories, result, candidates))

    return at_the_steps(grounding, ask, extensions, apart=brief and exact is not False)


class _Explainer:
    """Solves the parts of some histories."""

    def __init__(
        self,
        grounding: Grounding,
        histories: Histories,
        request: Request,
        first_order: bool,
        brief: bool,
    ) -> None:
        self._brief = brief
        self._grounding, self._histories, self._request = grounding, histories, request
        self._first_order, self._exact = first_order, not first_order and not histories.extended
        self._weights = histories.tables.weights(histories.parameters, first_order, proposing=True)
        # The changes need a pass apart where the posterior of shortened segments only proposes,
        # and where not every change gives up a default.
        shortened = any(segment.shortened for segment in histories.network.segments)
        apart = shortened or histories.scenario.caused
        self._findings = Findings(histories) if self._exact and not apart else None
        needs = self._findings.needs() if self._findings else repeat(None)
        axioms = [int(p.defaults.searchsorted(histories.first_reading)) for p in histories.parts]
        self._contexts = list(
            map(
                Context,
                _by_part(histories),
                real_times(histories),
                needs,
                axioms if self._exact else repeat(None),
                map(partial(_is_noisy, histories), histories.parts),
                histories.rules,
                repeat(brief),
            )
        )

    def explain(self) -> Explanations:
        """Return the explanations, with the likely changes where those are defined."""
        done, timed_out = self._solve(self._request)
        summary, unapproximated = None, self._unapproximated(done) if self._first_order else None
        if self._findings:
            _require_exact(self._histories, done, self._request.exact)
            summary = self._findings.summary(done)
        elif self._exact and not timed_out:
            summary = _only_changes(self._grounding, self._request.exact)[1]
        return replace(
            assemble(self._histories, done, self._request, self._exact, summary, unapproximated),
            brief=self._brief,
            first_order=self._first_order,
            fleeting=tuple(fleeting(self._histories)) if self._first_order else (),
            extended=self._histories.extended,
            notices=tuple(self._histories.notices),
            timed_out=timed_out,
        )

    def _unapproximated(self, done: Sequence[tuple[Submodel, Outcome]]) -> list[Solved | None]:
        """Rank these parts again by the exact weights, and further down in case ranks differ."""
        histories, top = self._histories, self._request.top
        weights = histories.tables.weights(histories.parameters, proposing=True)
        found = self._outcomes(self._request._replace(top=top and _FURTHER * top), weights, False)
        by_part = {id(part): own and own.solved for part, own in zip(histories.parts, found)}
        return [by_part[id(part)] for part, own in done if own.solved]

    def _outcomes(
        self, request: Request, weights: Floats, first_order: bool
    ) -> Sequence[Outcome | None]:
        each = partial(solve, request, first_order)
        return solve_together(each, self._histories.parts, weights, self._contexts)

    def candidates(self) -> Explanations:
        """Return the same number of candidates."""
        request = self._request._replace(compact=False)
        return assemble(self._histories, self._solve(request)[0], request, self._exact, None)

    def _solve(self, request: Request) -> tuple[list[tuple[Submodel, Outcome]], bool]:
        """Return the parts that were solved, and whether the deadline cut anything short."""
        outcomes = self._outcomes(request, self._weights, self._first_order)
        done = [(part, own) for part, own in zip(self._histories.parts, outcomes) if own]
        timed_out = expired() and not all(
            own and not own.wide and (not own.solved or own.solved.log_total is not None)
            for own in outcomes
        )
        for part, own in done if request.top is None and not timed_out else ():
            assert own.solved
            if own.solved.cuts and own.solved.ranking.number != len(own.solved.cuts):
                raise NeedsEveryStep
            if own.solved.ranking.number is None:
                raise too_many(self._histories, part, request)
        return done, timed_out


def _only_changes(grounding: Grounding, exact: Exact) -> tuple[Explanations, Summary]:
    """Find the likely changes from sums alone."""
    histories = _in_cells(grounding, exact is not False)
    histories.require_settled_possible()
    findings = Findings(histories)
    contexts = (Context(needs=needs) for needs in findings.needs())
    outcomes = solve_together(
        partial(solve, Request(0, LIMIT, exact=exact), False),
        histories.parts,
        histories.weights,
        contexts,
    )
    done = [(part, own) for part, own in zip(histories.parts, outcomes) if own]
    _require_exact(histories, done, exact)
    summary = findings.summary(done)
    result = unlisted(histories, summary)
    return replace(result, notices=tuple(histories.notices), timed_out=None in outcomes), summary


def _require_exact(
    histories: Histories, done: Sequence[tuple[Submodel, Outcome]], exact: Exact
) -> None:
    for part, outcome in done if exact and not expired() else ():
        if outcome.wide:
            raise histories.too_wide(part, exact)


def _in_cells(grounding: Grounding, apart: bool) -> Histories:
    """Return the histories with each long interval in as many cells as is cheap."""
    for detail in _FOR_CHANGES:
        with suppress(LimitError):
            histories = Histories(grounding, detail, causes=True, apart=apart)
            cells = [(own.segment.group, len(own.lapses)) for own in histories.network.cells]
            if sum(group.entries * count for group, count in cells if group) <= _ENTRIES:
                return histories
    return Histories(grounding, SUMMED, causes=True, apart=apart)


def _is_noisy(histories: Histories, part: Submodel) -> bool:
    """Tell whether a part has readings, or as many surprises as a long history has links."""
    if len(part.defaults) and part.defaults[-1] >= histories.first_reading:
        return True
    return histories.scenario.caused and (part.model.defaults.before == KNOWN).sum() > _GATES


def _by_part(histories: Histories) -> list[tuple[Prior, ...]]:
    """Return each part's rare priors, by its own nodes."""
    priors = defaultdict(list)
    for prior in rare_priors(histories):
        priors[prior.node].append(prior)
    if not priors:
        return [()] * len(histories.parts)
    return [
        tuple(
            p._replace(node=i)
            for i, node in enumerate(part.nodes.tolist())
            for p in priors.get(node, ())
        )
        for part in histories.parts
    ]
