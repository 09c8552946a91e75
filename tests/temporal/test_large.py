"""Many parts, and parts with more answers than can be listed."""

import itertools
import math
import random

import pytest
from pytest import approx

import reasoner
from benchmarks.workloads import diagnosis, histories
from reasoner import LimitError

PUBLISHED = {
    "c17mut10n": 2, "c17mut10p": 5, "c17mut14p": 3, "c17mut6p": 3, "c17mut8n": 8, "c17mut8p": 4,
    "c432mut267p": 5, "c432mut273n": 2, "c880mut493n": 22,
}  # fmt: skip


def windows(explanation):
    return ", ".join(f"<{s.fluent},{s.start},{s.end}>" for s in explanation.surprises)


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_diagnoses(data, name):
    text = diagnosis.scenario(data / "diagnosis" / f"{name}.wcnf.gz")
    if name.startswith("c17"):
        assert reasoner.count(text).count == PUBLISHED[name]
    listed = reasoner.explain(text, top=None).explanations
    assert len({e.surprises for e in listed}) == PUBLISHED[name]
    assert all(s.fluent.startswith("ok") for e in listed for s in e.surprises)


def test_ten_thousand_ambiguities():
    text = "\n".join(f"[0] a{i} & b{i} & c{i}; [5] ~a{i} | ~b{i} | ~c{i}" for i in range(10_000))
    result = reasoner.explain(text)
    assert result.count == 3**10_000
    assert len({e.surprises for e in result.explanations}) == 10
    assert result.explanations[0].log10_probability == approx(-4775.55, abs=0.01)
    assert len(result.to_json()["count"]) == 4772
    assert "9,990 more parts in doubt left out" in repr(result)
    with pytest.raises(LimitError, match="too many to write out"):
        reasoner.explain(text, top=None)


def test_one_part_of_thousands_of_candidates():
    clauses = [f"[1] ~a{i} | ~b{i} | ~c{i} | ~hub" for i in range(8)]
    start = " & ".join(f"{letter}{i}" for letter in "abc" for i in range(8))
    assert reasoner.count(f"[0] hub & {start}", *clauses).count == 3**8 + 1


def test_a_long_history_is_ranked_but_not_counted():
    text = histories.chain(400, random.Random(1)).text()
    result = reasoner.explain(text, candidates=True, top=3)
    assert (result.count, result.complete, result.proven, result.normalised) == (
        None,
        False,
        True,
        "all",
    )
    for explanation in result.explanations:
        assert reasoner.check(text, surprises=windows(explanation)).minimal
    s = result.explanations[0].surprises[0]
    (answer,) = reasoner.query(
        text, formulas=f"[{s.start}] {s.fluent} & [{s.end}] ~{s.fluent}"
    ).queries
    assert 0 < answer.probability == approx(s.probability)
    assert answer.verdict == "open"
    for refused in (reasoner.count, lambda text: reasoner.explain(text, top=None)):
        with pytest.raises(LimitError, match="past the work budget"):
            refused(text)


def test_widened_windows_cover_candidates_only():
    widened = 0
    for seed in range(12):
        text = histories.chain(16, random.Random(seed)).text()
        listed = reasoner.explain(text, top=None, candidates=True).explanations
        result = reasoner.explain(text, limit=2, top=3)
        for box in result.explanations:
            assert reasoner.check(text, surprises=windows(box)).minimal
            inside = [
                candidate.probability
                for candidate in listed
                if len(candidate.surprises) == len(box.surprises)
                and all(
                    any(
                        s.fluent == w.fluent and w.start <= s.start and s.end <= w.end
                        for s in candidate.surprises
                    )
                    for w in box.surprises
                )
            ]
            assert box.probability == approx(sum(inside))
            widened += len(inside) > 1 and result.count is None
    assert widened > 5


def test_a_wide_part_is_ranked_and_says_what_it_cannot_do(wide):
    rng, names = random.Random(0), [f"x{i}" for i in range(120)]
    clauses = [
        f"[1] ~hub | {' | '.join('~' + n for n in rng.sample(names, 3))}" for _ in range(300)
    ]
    text = "\n".join([f"[0] hub & {' & '.join(names)}", *clauses])
    result = reasoner.explain(text, limit=2000, top=1)
    assert windows(result.explanations[0]) == "<hub,0,1>"
    assert (result.count, result.proven, result.normalised) == (None, False, "minimal")
    assert result.explanations[0].probability is None
    assert "out of reach" in " ".join(str(result).split())
    for ask in (
        reasoner.timeline,
        reasoner.fit,
        lambda text: reasoner.query(text, formulas="[1] hub"),
    ):
        with pytest.raises(LimitError, match="too wide for exact probabilities"):
            ask(text)


def test_the_top_of_a_product_is_the_top_of_the_whole():
    parts = [
        f"[{i}] a{i}; [{2 * i + 1}] b{i}; [3] c{i}; [12] ~a{i} | ~b{i} | ~c{i}" for i in range(5)
    ]
    result = reasoner.explain(*parts, top=40)
    products = itertools.product(
        *([e.probability for e in part.explanations] for part in result.parts)
    )
    expected = sorted(map(math.prod, products), reverse=True)[:40]
    assert [e.probability for e in result.explanations] == approx(expected)
