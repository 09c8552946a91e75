"""The paper's figures, large hierarchies, and what is wrong with one."""

import math
import re

import pytest
from pytest import approx

import reasoner
from reasoner import InputError, LimitError


def ranking(result):
    return [(set(found.hypotheses), found.probability) for found in result.interpretations]


def test_figure_1(examples):
    result = reasoner.interpret(examples / "figure1.scn")
    scores = {h.name: round(h.score, 3) for h in result.hypotheses}
    assert scores == {"H1": 0.516, "H2": 0.194, "H1-h2": 0.226, "H2-h2": 0.065}
    assert ranking(result) == [
        ({"H2", "H1-h2"}, approx(21 / 44)),
        ({"H1", "H2-h2"}, approx(4 / 11)),
        ({"H1-h2", "H2-h2"}, approx(7 / 44)),
    ]
    assert result.greedy == result.interpretations[1]
    assert result.tree == ((0, ("h1", "h2", "h3"), (), approx((1 - 0.014) / 6), True),)


def test_figure_1b_typed_out(examples):
    inputs = (
        examples / "figure1.scn",
        "hypothesis H3 from h1 needs 2; hypothesis H4 from h3 needs 2",
    )
    assert "--no-alternatives" in reasoner.interpret(*inputs).notices[0]
    result = reasoner.interpret(*inputs, alternatives=False)
    assert (ranking(result)[0], result.notices) == (({"H2", "H3"}, approx(21 / 44)), ())


def test_the_best_tree_need_not_be_best_on_its_own_level():
    text = """evidence h1 = .42; evidence h2 = .11; evidence h3 = .21; evidence h4 = .26
    conflict h1, h3; conflict h1, h4; conflict h2, h3; conflict h2, h4
    hypothesis A from h1, h2; hypothesis B from h3, h4"""
    (branch,) = reasoner.interpret(text).tree
    assert (branch.hypotheses, branch.unassociated, branch.agrees) == (
        ("h1", "h2"),
        ("h3", "h4"),
        False,
    )
    assert ranking(reasoner.interpret(text, level=0))[0][0] == {"h3", "h4"}


def test_it_can_take_three_claims_to_clash(examples):
    assert ranking(reasoner.interpret(examples / "witnesses.scn")) == [
        ({"barman", "neighbour", "postman"}, approx(60 / 74)),
        ({"partner", "postman"}, approx(8 / 74)),
        ({"neighbour", "partner"}, approx(6 / 74)),
    ]


def test_claims_respect_forbidden_changes_and_long_intervals():
    text = f"""eps(dead) = 0; [5] dead
    hypothesis A weight 2 claims [9] ~dead
    hypothesis B weight 3 claims [0, {10**18}] home
    hypothesis C weight 4 claims [77] ~home"""
    assert ranking(reasoner.interpret(text)) == [({"C"}, approx(4 / 7)), ({"B"}, approx(3 / 7))]


def test_optional_leaves_out_an_unopposed_false_track(examples):
    best = [
        ranking(reasoner.interpret(examples / "tracks.scn", optional=o))[0][0]
        for o in (False, True)
    ]
    assert best == [{"straight_a", "straight_b", "ghost"}, {"straight_a", "straight_b"}]


def test_weights_beyond_a_float():
    result = reasoner.interpret(
        "hypothesis A logweight 811; hypothesis B logweight -811; conflict A, B"
    )
    assert [i.log10_probability for i in result.interpretations] == [
        0,
        approx(-1622 / math.log(10)),
    ]
    assert [h["probability"] for h in result.to_json()["hypotheses"]] == [None, 0]


def test_a_zero_score_still_counts():
    result = reasoner.interpret("evidence a = 0; evidence b = 0.5; conflict a, b")
    assert ranking(result) == [({"b"}, 1), ({"a"}, 0)]


def test_an_impossible_hypothesis_is_reported():
    result = reasoner.interpret(
        "evidence a, b = 0.5; conflict a, b; hypothesis G from a, b; hypothesis H from a"
    )
    assert (result.levels[1].impossible, ranking(result)) == (("G",), [({"H"}, 1)])


def test_five_thousand_copies_of_figure_1(examples):
    copy = (examples / "figure1.scn").read_text()
    result = reasoner.interpret(
        "".join(re.sub(r"\b([hH]\d)", rf"\1_{i}", copy) for i in range(5000))
    )
    assert result.count == 3**5000
    best, *others = (i.log10_probability for i in result.interpretations)
    assert best == approx(5000 * math.log10(21 / 44))
    assert others == approx([best + math.log10(16 / 21)] * 9)


def test_a_long_line_is_counted_exactly():
    size = 2000
    lines = [f"evidence e{i}; hypothesis H{i} from e{i}, e{i + 1} weight 1" for i in range(size)]
    result = reasoner.interpret("\n".join(lines), f"evidence e{size}")
    padovan = [1, 2, 2]  # Maximal independent sets of a path.
    while len(padovan) < size:
        padovan.append(padovan[-2] + padovan[-3])
    assert result.count == padovan[-1]
    assert result.hypotheses[0].marginal == approx(padovan[-3] / padovan[-1])


def test_alternatives_past_the_limit_are_refused(monkeypatch):
    monkeypatch.setattr("reasoner.hierarchy.alternatives.MAX_VARIANTS", 1000)
    names = [f"e{i}" for i in range(40)]
    text = f"evidence {', '.join(names)} = 0.5; hypothesis Big from {', '.join(names)}"
    rivals = [f"hypothesis R{name} from {name}" for name in names]
    with pytest.raises(
        LimitError, match=r"(?s)`Big` takes its level past [\d,]+ alternatives.*--no-alternatives"
    ):
        reasoner.interpret(text, *rivals)
    assert reasoner.interpret(text, *rivals, alternatives=False).count == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hypothesis H from x", "`x` is not declared"),
        ("conflict a, x", "`x` is not declared"),
        ("hypothesis a from b", "`a` is already declared at <text>:1:1"),
        (
            "hypothesis G from H; hypothesis H from G",
            "`G` rests on itself, in a cycle: G -> H -> G",
        ),
        ("hypothesis G from a; hypothesis H from a, G", "`G` is on level 1, but `a` is on level 0"),
        ("hypothesis G from a; conflict G, b", "`b` is on level 0, but `G` is on level 1"),
        ("hypothesis H from a, b needs 1", "`H` `needs` 1, which is fewer than its 2 supports"),
        (
            "hypothesis G from a weight 2; hypothesis H from b",
            "`H` has no weight, but `G` on its level has one",
        ),
        (
            "hypothesis G from a; hypothesis H from a",
            "`H` has the same support as `G` at <text>:1:1",
        ),
        ("hypothesis H", "`H` has no support and no weight"),
        ("evidence c; hypothesis H from c", "`c` has no probability, but `H` is scored from it"),
        ("evidence c = 0; hypothesis H from c", "all scores on this hypothesis's level are zero"),
        (
            "evidence c = 0",
            "every interpretation scores zero, since each holds this or another zero score",
        ),
    ],
)
def test_errors(text, message):
    with pytest.raises(InputError) as caught:
        reasoner.interpret("evidence a, b = 0.5", text)
    assert caught.value.message == message
    assert caught.value.place and caught.value.hint
