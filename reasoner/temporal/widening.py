"""Widen a candidate's windows for as long as clingo confirms every pick that they would cover."""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import or_

from reasoner.core.bits import members
from reasoner.core.run import checkpoint
from reasoner.temporal.compaction import Box, picks
from reasoner.temporal.network import Shape
from reasoner.temporal.restriction import Judge

_CHECKS = 10**6  # Literals that may be revisited to widen the windows of one part.
_REACH = 2000  # Elements, beyond the candidates' own, that their windows may take in.


def widen(
    shape: Shape, ranked: Sequence[int], wanted: int, everything: set[int] | None
) -> tuple[list[Box], list[int]]:
    """Grow up to `wanted` boxes from candidates, best first. Return them and all that they cover.

    `everything` holds all candidates, if they are known.
    """
    joins = shape.joins()
    seeds = ranked[: 4 * wanted]
    allowed = reduce(or_, seeds)
    for _ in range(_REACH // max(1, allowed.bit_count())):
        wider = allowed | (allowed & joins) << 1 | (allowed >> 1 & joins)
        if wider == allowed:
            break
        allowed = wider
    verdicts = dict.fromkeys(ranked, True)
    judge = None if everything else Judge(shape, allowed)
    checks = _CHECKS // (200 + judge.size) if judge else _CHECKS

    def all_candidates(sets: Sequence[int]) -> bool:
        nonlocal checks
        if len(sets) > checks:
            return False
        for elements in sets:
            checks -= 1
            if elements not in verdicts:
                known = (
                    judge.shrink(elements) == elements if judge else elements in (everything or ())
                )
                verdicts[elements] = known
            if not verdicts[elements]:
                return False
        return True

    boxes: list[Box] = []
    covered: dict[int, None] = {}
    for seed in seeds:
        if seed not in covered and len(boxes) < wanted:
            checkpoint("widening windows")
            boxes.append(_grow(seed, joins & allowed & allowed >> 1, all_candidates))
            covered.update(dict.fromkeys(picks(boxes[-1])))
    return boxes, list(covered)


def _grow(seed: int, joins: int, all_candidates: Callable[[Sequence[int]], bool]) -> Box:
    firsts = lasts = seed
    sets = [seed]
    for element in members(seed):
        own, first, last = 1 << element, 1 << element, 1 << element
        rests = [elements ^ own for elements in sets]
        for earlier in (True, False):
            while (first >> 1 if earlier else last) & joins:
                option = first >> 1 if earlier else last << 1
                more = [rest | option for rest in rests]
                if option & (firsts | lasts) or not all_candidates(more):
                    break
                sets += more
                if earlier:
                    firsts, first = firsts ^ first ^ option, option
                else:
                    lasts, last = lasts ^ last ^ option, option
    return firsts, lasts
