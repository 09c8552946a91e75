"""The examples of Dupin de Saint-Cyr and Lang, with the corrections in docs/meaning.md."""

import math

import pytest
from pytest import approx

import reasoner

SIGMA_2 = "[0] a; [5] a | c; [10] b; [15] ~a | ~b; [20] ~c"


def ranking(*inputs, **options):
    return [
        (" ".join(f"<{s.fluent},{s.start},{s.end}>" for s in e.surprises), e.probability)
        for e in reasoner.explain(*inputs, **options).explanations
    ]


def test_example_1(examples):
    assert ranking(examples / "example1.scn") == [("<a,0,5>", 1)]


@pytest.mark.parametrize(
    ("surprises", "expected"),
    [
        ("<a,1,2>", (True, True, False)),
        ("<a,2,5>", (True, True, False)),
        ("<a,0,5>", (True, True, True)),
        ("<a,2,5>, <b,1,3>", (True, False, False)),
        ("{<a,2,5>, <a,0,5>}", (True, False, False)),
        ("", (False, False, False)),
    ],
)
def test_definitions_6_to_8_on_example_1(examples, surprises, expected):
    result = reasoner.check(examples / "example1.scn", surprises=surprises)
    assert (result.explanation, result.minimal, result.compact) == expected


def test_example_2():
    result = reasoner.explain(SIGMA_2, steps=True)
    assert [text for text, _ in ranking(SIGMA_2)] == ["<a,5,15>", "<b,10,15>", "<a,0,5> <c,5,20>"]
    assert result.working.pointwise == (10, 5, 75)


@pytest.mark.parametrize(
    ("surprises", "expected", "reason"),
    [
        ("<a,10,15>", (True, True, False), "{<a, 5, 15>} is a minimal explanation too"),
        ("<a,0,15>", (False, False, False), "It covers {<a, 0, 1>}, and no history"),
        ("<a,0,15>, <c,5,20>", (True, False, False), "without <c, 5, 6>"),
        ("<a,0,5>, <c,5,20>", (True, True, True), "compact:     yes"),
    ],
)
def test_the_questions_of_example_2(surprises, expected, reason):
    result = reasoner.check(SIGMA_2, surprises=surprises)
    assert (result.explanation, result.minimal, result.compact) == expected
    assert reason in str(result)


def test_example_3():
    result = reasoner.explain(SIGMA_2, steps=True)
    assert {t.variable: t.times for t in result.tracks} == {
        "a": (0, 5, 15),
        "b": (10, 15),
        "c": (5, 20),
    }
    assert len(result.working.persistence) == 8
    assert result.working.candidate_count == reasoner.count(SIGMA_2).count == 3


def test_sigma_3(examples):
    path = examples / "sigma3.scn"
    assert {text for text, _ in ranking(path, candidates=True)} == {"<a,0,5>", "<a,5,10>"}
    assert ranking(path) == [("<a,0,10>", approx(1))]


def test_example_4(examples):
    path = examples / "cats.scn"
    assert ranking(path, first_order=True) == [
        ("<a,0,20>", approx(4 / 5)),
        ("<b,15,20>", approx(1 / 5)),
    ]
    assert ranking(path)[0] == ("<a,0,20>", approx(0.797, abs=5e-4))


def test_example_5():
    text = "[0] a | b; [5] ~a; [20] ~b; eps(~*) = 0.001; p(a) = 0.3; p(b) = 0.9"
    assert ranking(text, first_order=True) == [
        ("<b,0,20>", approx(4 / 5)),
        ("<a,0,5>", approx(1 / 5)),
    ]


def test_example_6():
    a, b, c, p = 0.001, 0.003, 0.002, 0.3
    rates = f"eps(a) = {a}; eps(b) = {b}; eps(c) = {c}; p(c) = {p}"
    assert dict(ranking(SIGMA_2, rates, first_order=True)) == approx(
        {
            "<a,5,15>": 1 / (1 + b / (2 * a) + 15 / 2 * c * p / (1 - p)),
            "<b,10,15>": 1 / (1 + 2 * a / b + 15 * a * c / b * p / (1 - p)),
            "<a,0,5> <c,5,20>": 1
            / (1 + 2 * (1 - p) / (15 * c * p) + b / (15 * a * c) * (1 - p) / p),
        }
    )


def test_compact_explanations_can_overlap(examples):
    path = examples / "overlap.scn"
    assert {text for text, _ in ranking(path)} == {"<a,0,10> <b,5,10>", "<b,0,10> <a,5,10>"}
    assert reasoner.count(path).count == 3
    assert "overlap" in str(reasoner.explain(path))


def test_the_best_compact_explanation_need_not_hold_the_best_candidate():
    text = "[0] a; [1] b; [2] a | ~a; [4] ~a | ~b"
    assert (ranking(text)[0][0], ranking(text, candidates=True)[0][0]) == ("<a,0,4>", "<b,1,4>")


@pytest.mark.parametrize(
    ("steps", "eps"), [(1, 0.1), (7, 0.01), (10**4, 1e-5), (10**18, 1e-19), (1000, 1e-18)]
)
def test_proposition_8(steps, eps):
    (answer,) = reasoner.query(
        f"p(f) = 0.3; eps(f) = {eps}", formulas=f"<f, 3, {3 + steps}>"
    ).queries
    assert answer.probability == approx(
        -math.expm1(steps * math.log1p(-eps)) * 0.3, rel=1e-6, abs=0
    )
