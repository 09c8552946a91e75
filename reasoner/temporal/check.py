"""Check a set of surprises against the paper's Definitions 6 to 8.

A window stands for each link that it overlaps, and for a change that serves no purpose if part of
it lies outside every link. The windows are an explanation if each way of picking from them leaves
some history, and a minimal one if each is a candidate. Unreliable observations are taken as true.
Under an extension, the candidates are those that it keeps, whatever they abduce.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache, partial
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np

from grammar import InputError, Place, show_name
from grammar.syntax import Window
from grammar.times import LAST_TIME
from grammar.words import locate
from reasoner.engine.bits import bitset, members, pack
from reasoner.engine.kept import Kept
from reasoner.engine.listing import keeps_all
from reasoner.engine.plan import Request
from reasoner.engine.rules import Extensions
from reasoner.engine.simplify import stepwise
from reasoner.errors import LimitError
from reasoner.model.grounding import Grounding
from reasoner.model.scenario import Scenario
from reasoner.model.symbols import require_known
from reasoner.results.explanations import Check, Surprise
from reasoner.run import checkpoint
from reasoner.temporal.histories import Histories, extend
from reasoner.temporal.theory import LIMIT, PERSISTENCE

_USELESS, _FORCED = -2, -1  # In place of a part's index.


class _Span(NamedTuple):
    """A window, in steps."""

    variable: int
    was: int
    start: int
    end: int


class _Option(NamedTuple):
    """One way for a window's change to fall, and a time at which it does so."""

    part: int
    default: int
    time: int


class _Failure(NamedTuple):
    """The time that each window picks, and which pick is to spare; or else they do not explain."""

    times: list[int]
    spare: int | None


def _spans(scenario: Scenario, windows: Sequence[Window], place: Place) -> list[_Span]:
    symbols, chains, steps = scenario.symbols, scenario.parameters.chains, scenario.clock.steps
    spans = []
    for name, was, start, end in windows:
        variable = symbols.index.get(name, -1)
        if name in scenario.definitions or (variable in chains and chains[variable].transient):
            message = f"`{show_name(name)}` has no inertia, so its changes are no surprises"
            raise InputError(message, locate(place, name), "name a variable that persists")
        if variable not in chains:
            require_known([name], [symbols.names[v] for v in chains], place)
        if not isinstance(was, str) and not symbols.is_boolean(variable):
            raise symbols.not_boolean(variable, place)
        value = symbols.value(variable, was, lambda: place) if isinstance(was, str) else int(was)
        last = steps(end, place)
        spans.append(
            _Span(variable, value, last - 1 if start is None else steps(start, place), last)
        )
        if start is None and last == 0:
            message = "nothing changes at the first time there is"
            raise InputError(message, place, "`<a, 5>` says that `a` held at 4, and not at 5")
    if any(span.start == span.end for span in spans):
        raise InputError(
            "a surprise needs at least one step",
            place,
            "write `<a, 5>` or `<a, 4, 5>` for a change at 5",
        )
    return list(dict.fromkeys(spans))


def check(
    grounding: Grounding,
    windows: Sequence[Window],
    place: Place,
    limit: int | None,
    extensions: Extensions | None,
) -> Check:
    """Tell whether the windows are an explanation, a minimal one and a compact one."""
    clock, symbols = grounding.scenario.clock, grounding.scenario.symbols
    spans = _spans(grounding.scenario, windows, place)
    # A long interval is cut at each window's ends, and one step beyond to see if it could be wider.
    cuts = [(v, time) for v, _, start, end in spans for time in (start - 1, start, end, end + 1)]
    histories = extend(grounding, extensions) if extensions else Histories(grounding, cuts=cuts)
    histories.require_possible()
    checker = _Checker(histories, limit or LIMIT, place)
    with histories.answering():
        failure = checker.failure(spans)
        wider = None if failure else checker.wider(spans)

    def surprises(chosen: Sequence[_Span]) -> tuple[Surprise, ...]:
        return tuple(
            Surprise(clock.moment(t), clock.moment(u), symbols.names[v], symbols.values[v][was])
            for v, was, t, u in chosen
        )

    if failure:
        changes = surprises([s._replace(start=t - 1, end=t) for s, t in zip(spans, failure.times)])
        return Check(
            explanation=failure.spare is not None,
            minimal=False,
            compact=False,
            counterexample=changes,
            needless=None if failure.spare is None else changes[failure.spare],
            clock=clock,
            notices=tuple(histories.notices),
        )
    return Check(
        explanation=True,
        minimal=True,
        compact=wider is None,
        counterexample=None if wider is None else surprises(wider),
        clock=clock,
        notices=tuple(histories.notices),
    )


class _Checker:
    def __init__(self, histories: Histories, limit: int, place: Place) -> None:
        self._histories, self._budget, self._place = histories, limit, place
        self._open = {
            default: (index, own)
            for index, part in enumerate(histories.parts)
            for own, default in enumerate(part.defaults.tolist())
        }
        self._forced = dict.fromkeys(histories.settled.defaults.tolist())
        self._keeps_all = cache(lambda model: keeps_all(stepwise(model)))
        self._corrections = lru_cache(16)(lambda model: PERSISTENCE.corrections(stepwise(model)))
        self._kept = lru_cache(16)(partial(Kept, theory=PERSISTENCE, request=Request(1, limit)))

    def _within(self, part: int, allowed: int) -> int | None:
        """Return the changes of a candidate, if there is one with none but those allowed."""
        histories = self._histories
        model, rules = histories.parts[part].model, histories.rules[part]
        if rules is None:
            return self._corrections(model).within(allowed)
        abduced = pack(histories.parts[part].defaults >= histories.first_abduced)
        return self._kept(model, rules=rules).within(allowed, abduced)

    def failure(self, spans: Sequence[_Span]) -> _Failure | None:
        """Return picks that do not explain, or failing that, picks that are not minimal."""
        options = list(map(self._options, spans))
        times = [own[0].time for own in options]
        by_part: dict[int, list[int]] = defaultdict(list)
        for i, own in enumerate(options):
            for part in dict.fromkeys(option.part for option in own):
                by_part[part].append(i)

        def picking(picks: dict[int, _Option]) -> list[int]:
            return [picks[i].time if i in picks else time for i, time in enumerate(times)]

        sure = {own[0].default for own in options if len(own) == 1 and own[0].part == _FORCED}
        missing = next((default for default in self._forced if default not in sure), None)
        if missing is not None or not self._histories.model.clauses.lengths().all():
            elsewhere = {
                i: next(
                    o for o in options[i] if o[:2] != (_FORCED, missing) or len(options[i]) == 1
                )
                for i in by_part[_FORCED]
            }
            return _Failure(picking(elsewhere), None)

        spare = None
        for part in range(len(self._histories.parts)):
            failure = self._part_failure(part, {i: options[i] for i in by_part[part]})
            if failure and failure[1] is None:
                return _Failure(picking(failure[0]), None)
            spare = spare or failure
        owners: dict[tuple[int, int], tuple[int, _Option]] = {}
        for i, own in enumerate(options):
            for option in own:
                other, its = owners.setdefault(option[:2], (i, option))
                if option.part == _USELESS or other != i:
                    spare = spare or ({other: its, i: option}, i)
        return spare and _Failure(picking(spare[0]), spare[1])

    def wider(self, spans: Sequence[_Span]) -> list[_Span] | None:
        """Return a minimal explanation that covers this one and more, if there is one."""
        options = list(map(self._options, spans))
        by_part: dict[int, dict[int, list[_Option]]] = defaultdict(dict)
        for i, own in enumerate(options):
            by_part[own[0].part][i] = own
        for i, span in enumerate(spans):
            for time in (span.start, span.end + 1):
                (option,) = self._options(span._replace(start=time - 1, end=time))
                if option.part != options[i][0].part:
                    continue
                known = any(option.default == own.default for own in options[i])
                if known or (
                    option.part != _FORCED
                    and not self._part_failure(option.part, by_part[option.part] | {i: [option]})
                ):
                    times = self._stretch(span.variable, time)
                    grown = span._replace(
                        start=min(span.start, times[0]), end=max(span.end, times[1])
                    )
                    return [*spans[:i], grown, *spans[i + 1 :]]
        return None

    def _stretch(self, variable: int, time: int) -> list[int]:
        """Return the two consecutive points between which a change at `time` falls."""
        points = self._histories.points
        own = points.of(variable)
        after = own.start + points.times[own.start : own.stop].searchsorted(time)
        return list(points.times[after - 1 : after + 1].tolist())

    def _options(self, span: _Span) -> list[_Option]:
        points = self._histories.points
        own = points.of(span.variable)
        times = points.times[own.start : own.stop]
        options = {}
        if not len(times) or span.start < times[0]:
            options[_USELESS, 0] = span.start + 1
        elif span.end > times[-1]:
            options[_USELESS, 0] = span.end
        first = max(1, int(np.searchsorted(times, min(span.start, LAST_TIME), "right")))
        stop = min(len(times), int(np.searchsorted(times, min(span.end, LAST_TIME))) + 1)
        for point in own[first:stop]:
            default = self._histories.default(point, span.was)
            key = self._open.get(
                default, (_FORCED, default) if default in self._forced else (_USELESS, 0)
            )
            options.setdefault(key, max(span.start, points.times.item(point - 1)) + 1)
        return [_Option(*key, time) for key, time in options.items()]

    def _part_failure(
        self, part: int, options: dict[int, list[_Option]]
    ) -> tuple[dict[int, _Option], int | None] | None:
        """Try each way to pick within one part. Picks outside it are all alike."""
        model = self._histories.parts[part].model
        if not options and not self._histories.extended and self._keeps_all(model):
            return None
        choices = [
            list({o.default if o.part == part else None: o for o in own}.values())
            for own in options.values()
        ]
        spare = None
        for picked in product(*choices):
            checkpoint("checking the surprises")
            self._budget -= 1 + model.size // 100
            if self._budget < 0:
                raise LimitError(
                    f"these windows cover about 10^{len(str(prod(map(len, choices)))) - 1} "
                    "combinations, too many to check",
                    self._place,
                    "narrow some windows, or raise `--limit`",
                )
            picks = dict(zip(options, picked))
            inside = {i: option.default for i, option in picks.items() if option.part == part}
            smallest = self._within(part, bitset(inside.values()))
            if smallest is None:
                return picks, None
            unused = set(members(smallest))
            for i, default in inside.items():
                if default not in unused:
                    spare = spare or (picks, i)
                unused.discard(default)
        return spare
