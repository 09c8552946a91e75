"""The vocabulary of extensions, case by case, and what they cost."""

import itertools
import math
import random
from pathlib import Path

import pytest
from pytest import approx

import reasoner
from reasoner import InputError

EXAMPLES = Path(__file__).parent.parent / "examples"
CATS = "[0] a; [15] b; [20] ~a | ~b"
UNIX = "eps(*) = 0.001; [1774429200] a; [1774429215] b; [1774429220] ~a | ~b"
FLEET = "eps(*) = 0.001;" + ";".join(
    f"[0] m{i}.pump & m{i}.valve; [10] ~m{i}.pump | ~m{i}.valve" for i in range(50)
)


@pytest.fixture
def rules(tmp_path):
    def write(text, name="my.lp"):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return write


def blamed(text, *extensions, **options):
    found = reasoner.explain(text, top=None, extensions=extensions, **options).explanations
    return sorted(" ".join(sorted(s.fluent for s in e.surprises)) for e in found)


def test_rules_cost_only_where_they_link(rules):
    constraint = rules(':- surprise("m0.pump",_,_,_).')
    assert reasoner.explain(FLEET, extensions=constraint).count == 2**49
    assert reasoner.explain(FLEET, extensions="fewest").count == 2**50
    linking = rules(':- surprise("m0.pump",_,_,_), surprise("m1.pump",_,_,_).')
    result = reasoner.explain(FLEET, extensions=linking)
    assert (result.count, len(result.parts)) == (3 * 2**48, 49)


def test_a_cost_links_parts_only_through_a_shared_tuple(rules):
    apart = rules('#minimize { 1, V : surprise(V,_,_,_), pump(V) }. pump(("m0.pump"; "m1.pump")).')
    assert reasoner.count(FLEET, extensions=apart).count == 2**48
    shared = rules(
        ':~ surprise("m0.pump",_,_,_). [1, x] :~ surprise("m0.valve",_,_,_). [1, x]'
        ':~ surprise("m1.pump",_,_,_). [1, x]'
    )
    assert reasoner.count(FLEET, extensions=shared).count == 2**50


def test_a_common_cause():
    result = reasoner.explain(EXAMPLES / "supply.scn", extensions=EXAMPLES / "supply.lp")
    found = [(e.abduced, [s.variable for s in e.surprises]) for e in result.explanations]
    assert found == [(("supply",), []), ((), ["d"]), ((), ["a", "b", "c"])]
    figures = [e.probability for e in result.explanations]
    assert figures == approx([0.8373, 0.1627, 0.0000163], rel=2e-3)
    assert result.to_json()["explanations"][0]["abduced"] == ["supply"]


@pytest.mark.parametrize("ready", ["fewest", "latest"])
def test_a_long_history_is_optimised_without_listing(ready):
    text = "[0] a & b; " + "; ".join(
        f"[{10 * i + 3}] ~a | ~b; [{10 * i + 4}] ~a; [{10 * i + 9}] a & b" for i in range(60)
    )
    result = reasoner.explain(text, extensions=ready, top=1)
    assert {s.variable for s in result.explanations[0].surprises} == {"a"}
    assert len(result.explanations[0].surprises) == 120


def test_a_point_of_ones_own(rules):
    with pytest.raises(InputError, match="10 is not a relevant time") as caught:
        blamed(CATS, rules('% Cat a was out.\n:- holds("a", 10).'))
    assert caught.value.place.line == 2 and 'point("a", 10).' in caught.value.hint
    result = reasoner.explain(CATS, extensions=rules('point("a", 10). :- holds("a", 10).'))
    assert [e.surprises[0][:3] for e in result.explanations] == [(0, 10, "a")]


def test_seconds(rules):
    text = "[18:00] a; [18:15] b; [18:20] ~a | ~b"
    long = rules(":- surprise(_,_,T,U), seconds(T,S), seconds(U,R), R - S > 300.")
    assert blamed(text, long) == ["b"]


def test_constants(rules, cli):
    path = rules('#const who="a". #const x=who. :- surprise(x,true,_,_).')
    assert blamed(CATS, path) == ["b"]
    assert blamed(CATS, path, constants={"who": '"b"'}) == ["a"]
    assert cli("count", "-e", CATS, "--with", path, "-c", 'who="b"').out == "1\n"
    with pytest.raises(InputError, match="the input has no variable `z`"):
        blamed(CATS, path, constants={"who": '"z"'})
    with pytest.raises(InputError, match="only `#program base`"):
        blamed(CATS, rules('#program base(k). :- surprise("a",true,_,_).'))


def test_comments_nest(rules):
    rules(':- surprise("a",true,_,_).', "not_a.lp")
    assert blamed(CATS, rules('%* off\n%* older *%\n#include "not_a.lp".\n*%')) == ["a", "b"]


def test_a_defined_name_holds_where_it_is_used(rules):
    text = "define both = a & b; [0] a & b & c; [5] ~both | ~c"
    assert blamed(text, rules(':- not holds("both", 5).')) == ["c"]
    with pytest.raises(InputError, match="has no inertia"):
        blamed(text, rules(':- surprise("both", _, _, _).'))


@pytest.mark.parametrize(
    ("scenario", "text"),
    [
        (UNIX, ":- surprise(V,_,T,U), (T+U)/2 < 1774429215."),
        (UNIX, ":- surprise(V,_,T,U), T * 2 < 0."),
        (UNIX, ":- #sum { U, V : surprise(V,_,_,U) } > 1774429221."),
        (UNIX, "#sum { U, V : p(V) : point(V,U) } > 1774429221."),
        (UNIX, ':- #sum { U : surprise("a",_,_,U); -U : surprise("b",_,_,U) } > 5.'),
        (CATS, 'penalty("a",3000000000).'),
    ],
)
def test_no_integer_wraps(rules, scenario, text):
    with pytest.raises(InputError, match="clingo's integers") as caught:
        blamed(scenario, "penalty", rules(f"\n{text}"))
    assert caught.value.place.line == 2


def test_large_costs_are_added_exactly(rules):
    both = "#minimize { T,V,from : surprise(V,_,T,_); U,V,to : surprise(V,_,_,U) }."
    assert blamed(UNIX, rules(both)) == ["a"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("penalty(a,5).", "a variable is named by a string"),
        ('penalty("z",5).', "the input has no variable `z`"),
        ('{ abduced(x) }. chance(x, "often").', "cannot be the chance of `x`"),
        ('{ abduced(x) }. chance(x, "0.1"). chance(x, "0.2").', "cannot be the chance of `x`"),
        ('excused("a", 7).', "no stretch of `a` starts at 7"),
        ('point("a", -1).', "is not a fact about a variable and a time"),
        ("#theory t { }.", "cannot define a theory"),
    ],
)
def test_mistakes(rules, text, message):
    with pytest.raises(InputError, match=message) as caught:
        blamed(CATS, "penalty", rules(f"\n{text}"))
    assert caught.value.place.line == 2


@pytest.mark.parametrize(
    ("text", "notice"),
    [
        ('{ abduced(x) }. chance(y, "0.1").', "`y` has a chance, but is never abduced"),
        ('cat("z"). :- cat(V), holds(V, 20).', "the input has no variable `z`"),
        (':- stamp(_, "18:00").', "`stamp` matches nothing"),
    ],
)
def test_a_rule_that_matches_nothing_gets_a_notice(rules, text, notice):
    (found,) = reasoner.explain(CATS, extensions=rules(text)).notices
    assert notice in found


@pytest.mark.parametrize(
    "text",
    [
        'p :- q. q :- p. q :- holds("a", 20). :- not p.',
        'p ; q :- surprise("a",_,_,_). :- p. :- q.',
        '#edge (1,2) : surprise("a",_,_,_). #edge (2,1).',
        '#external e. [true] :- e, surprise("a",_,_,_).',
        'satisfied(0). given_up(0). literal(1,2,3,4). :- satisfied(0), not holds("a", 20).',
        '#heuristic surprise("a",true,0,20). [9,true] #project point/2. :- not holds("a", 20).',
    ],
)
def test_the_whole_language(rules, text):
    assert blamed(CATS, rules(text)) == ["b"]


def test_belief_extrapolation():
    text = "[0] a & b & c; [5] ~a | ~b; [5] ~a | ~c"
    formulas = ["[5] ~a", "[9] b", "[9] a", "[3] a"]
    assert reasoner.query(text, formulas=formulas[0]).queries[0].verdict == "open"
    answers = reasoner.query(text, formulas=formulas, extensions="fewest").queries
    assert [own.verdict for own in answers] == ["certain", "expected", "unexpected", "open"]
    assert answers[3].probability == approx(0.4, abs=1e-3)
    assert reasoner.check(text, surprises="<a,0,5>", extensions="fewest").compact
    assert not reasoner.check(text, surprises="<b,0,5>, <c,0,5>", extensions="fewest").explanation


def test_scores_and_shown_atoms_of_hypotheses(rules):
    text = "hypothesis G weight 2; hypothesis H weight 3; conflict G, H; hypothesis K weight 5"
    path = rules("#show cost(H, N) : chosen(H), score(H, N). :- chosen(H), score(H, 1099).")
    (only,) = reasoner.interpret(text, extensions=path).to_json()["interpretations"]
    assert only["shown"] == ['cost("G",693)', 'cost("K",1609)']
    own = rules('score("G", mine). :- chosen(H), score(H, mine).')
    assert reasoner.interpret(text, extensions=own).interpretations[0].hypotheses == ("H", "K")


def test_rules_on_one_group_leave_the_others_alone(rules):
    text = ";".join(
        f"hypothesis G{i} weight 2; hypothesis H{i} weight 3; conflict G{i}, H{i}"
        for i in range(60)
    )
    result = reasoner.interpret(text, extensions=rules(':- chosen("H0").'))
    assert result.count == 2**59 and result.interpretations[0].probability == approx(0.6**59)


@pytest.mark.parametrize("optional", [False, True])
def test_random_rules_on_hypotheses(rules, seeds, optional):
    for seed in seeds:
        rng = random.Random(seed)
        weights = {name: rng.randint(1, 9) for name in "ABCDEF"}
        conflicts, pairs = ([set(rng.sample(list(weights), 2)) for _ in range(n)] for n in (4, 2))
        needs = rng.sample(list(weights), 2)
        costly = rng.sample(list(weights), rng.choice([0, 3]))
        text = ";".join(f"hypothesis {name} weight {w}" for name, w in weights.items())
        text += "".join(f"; conflict {', '.join(own)}" for own in conflicts)
        program = "".join(':- chosen("{}"), chosen("{}").'.format(*own) for own in pairs)
        program += ':- chosen("{}"), not chosen("{}").'.format(*needs)
        program += "".join(f':~ chosen("{name}"). [1, "{name}"]' for name in costly)

        sets = [set(own) for n in range(7) for own in itertools.combinations(weights, n)]
        sets = [own for own in sets if not any(pair <= own for pair in conflicts + pairs)]
        sets = [own for own in sets if needs[0] not in own or needs[1] in own]
        sets = [own for own in sets if optional or not any(own < other for other in sets)]
        least = min(len(own.intersection(costly)) for own in sets)
        kept = {
            tuple(sorted(own)): math.prod(map(weights.get, own))
            for own in sets
            if len(own.intersection(costly)) == least
        }
        result = reasoner.interpret(text, top=None, optional=optional, extensions=rules(program))
        assert {own.hypotheses: own.probability for own in result.interpretations} == approx(
            {own: weight / sum(kept.values()) for own, weight in kept.items()}
        ), (text, program)
