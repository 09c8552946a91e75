import random

import pytest
from brute_force import random_timed
from brute_force import show as show_random
from reading import read

from grammar import parse, show
from grammar.syntax import Operator
from grammar.words import SPELLINGS


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("[5] a | c", "[5] (a | c)"),
        ("[0] a -> [5] a", "([0] a) -> ([5] a)"),
        ("[0] a & [15] b & [20] ~a | ~b", "([0] a) & ([15] b) & ([20] (~a | ~b))"),
        ("[0] a | b & [5] c", "([0] (a | b)) & ([5] c)"),
        ("[0] f & ~[0, 9] f", "([0] f) & ~([0, 9] f)"),
        ("~[0] a | b", "~([0] (a | b))"),
        ("[0] a & ([5] b | [6] c)", "([0] a) & (([5] b) | ([6] c))"),
        ("<f, 0, 9>", "[0] f & ~[0, 9] f"),
        ("⟨¬f, 0, 9⟩", "[0] ~f & ~[0, 9] ~f"),
        ("[0] ~a & b ^ c | d -> e <-> f", "[0] (((((~a) & b) ^ c) | d) -> e) <-> f"),
        ("[0] a <-> b -> c | d ^ e & f", "[0] a <-> (b -> (c | (d ^ (e & f))))"),
        ("[0] a -> b -> c", "[0] a -> (b -> c)"),
        ("[0] NOT a AND True", "[0] ~a & true"),
        ("[0]\u00a0a\u2003&\tb", "[0] a & b"),
        ("[0] (a &  # why\n b)  % not\r\n[1] c", "[0] a & b; [1] c"),
        ('[0] "a" & "#;%("', '[0] a & "#;%("'),
        ("Ε(¬*) = 1/4; P(a) = 1e-1", "eps(~*) = 0.25; p(a) = 0.1"),
        ("eps(not*) = 0; EPS(NOT * ) = 0; eps(\\neg*) = 0", "eps(~*) = 0;" * 3),
        ("DEFİNE d = a", "define d = a"),
        ("[0] a=>b; [0] a<=>b; [0] a&!b", "[0] a -> b; [0] a <-> b; [0] a & ~b"),
        ("[0] ~mode = idle; [0] mode != idle; [0] mode≠idle", "[0] ~(mode = idle);" * 3),
        ("[0] a | m != x & n ∈ {1, 2}", "[0] a | ((~(m = x)) & (n in {1, 2}))"),
        ("[0] g=1->g=-2=>a", "[0] (g = 1) -> ((g = -2) -> a)"),
        ('[0] g = 007 & g = -0 & m = "x"', '[0] g = "7" & g = 0 & m in {x}'),
        ("<m = x, 0, 5>", "[0] m = x & ~[0, 5] m = x"),
        ("<m != 1, 0, 5>", "[0] m != 1 & ~[0, 5] m != 1"),
        ("<~m in {x, y}, 0, 5>", "[0] ~m in {x, y} & ~[0, 5] ~m in {x, y}"),
        ("[0] atmost(1, a, b | c)", "[0] ~AtLeast (2, a, (b | c))"),
        ("atmost(1, [0] a, [5] b | c)", "~atleast(2, ([0] a), ([5] (b | c)))"),
        ("[0] a & atleast(1, [1] b, true)", "([0] a) & atleast(1, ([1] b), true)"),
        ("[0] a & atleast(1, b, c) | [1] d", "([0] (a & atleast(1, b, c))) | ([1] d)"),
        ("variable m ∈ {a,  # first\n b}", "variable m in {a, b}"),
        ("hypothesis H needs 3 from a weight 1", "HYPOTHESIS H FROM a NEEDS 3 LOGWEIGHT 0"),
    ],
)
def test_what_is_written_is_read_as(written, meant):
    assert read(written) == read(meant)


@pytest.mark.parametrize("connective", ["not", "and", "xor", "or", "implies", "iff"])
def test_every_spelling_of_a_connective(connective):
    texts = [f"[0] {'' if connective == 'not' else 'a'} {s} b" for s in SPELLINGS[connective]]
    assert {parse(text)[0].stamped[0].shape[-1].connective for text in texts} == {connective}


@pytest.mark.parametrize(
    "name", ["p", "define", "from", "eps", "nota", "or_", "a.b1", "_x", "Tür", "नमस्ते", "猫"]
)
def test_names(name):
    assert parse(f"[0] {name} | ~{name}")[0].stamped[0].atoms == [[name], [name]]


@pytest.mark.parametrize(
    "word",
    ["variable", "in", "atleast", "atmost", "glitch", "lasting", "read", "as", "ignore", "ms"],
)
@pytest.mark.parametrize(
    "template",
    [
        "[0] N; [1] ~N & N | (N) -> N @ 0.9; <N, 0, 5> & <~N, 0, 5>",
        "p(N) = 0.5; eps(N) = 0.1; eps(~N) = 1/h; reliability(N) = 0.9",
        "define N = N & a; transient N, a; evidence N = 0.5; conflict N, a",
        "hypothesis N from N, a needs 1 claims [0] N",
        "variable N in {N, a}; [0] N = N & N in {N} & atleast(1, N, N); eps(N: N -> a) = 0",
        "read N as N; read N = N as N; read N in {N}; ignore N; glitch(N) = 1 lasting 1",
    ],
)
def test_words_of_the_notation_are_names_too(word, template):
    assert read(template.replace("N", word)) == read(template.replace("N", f'"{word}"'))


def test_statements_of_one_form_keep_their_own_words():
    text = '[0] a | p; [1] "b c" | p; [2] c | P; [3] d | true'
    assert list(map(show, parse(text))) == [
        '[0] (a | p)\n[1] ("b c" | p)\n[2] (c | P)',
        "[3] (d | true)",
    ]


def test_print_then_parse_is_the_identity(seeds):
    atoms = ["a", "p", '"not"', '"x ""y"""', "m = -1", "m != or", 'm in {x, "07"}']
    texts = [show_random(random_timed(random.Random(seed), atoms, 9, 3)) for seed in seeds]
    texts += [
        "true & [0] a | ([1] b) & false @ 0.75",
        "[2026-03-25T21:33:07.25+05:30, 2026-03-26 00:00Z] a; [0001-01-01] a; [7:05] a",
        "p(*) = 0; eps(~a) = 1/3/min; reliability(a) = 0.9; transient x, y",
        "define d = (a -> b) -> (c ^ (d ^ e)) & (f & g)",
        "atmost(0, [0] atleast(0, a | b, ~atmost(1, c)), ~atleast(0, true, [1] ~m != x))",
        f"[0] atleast({'9' * 5000}, g = {'9' * 5000})",
        'variable a, "b c" in {true, -1, "1.5", "-0"}; ignore *, "*", a*b, not*',
        'p(m = 1) = 1; eps(*_x: 1 -> -2) = 1e-9/ms; eps(~not*) = ?; reliability("a*" = x) = ?',
        "glitch(d*) = 2/h lasting 1e-7s; glitch(d) = 0.1 lasting 2",
        'read a <= -.5 as b; read * in -1e3..0.5; read a != 007; read a not in {1.5, "x y"}',
        'read "63" as k; read a in {OK, "1e999"}; read a = OK',
        "evidence a, b; evidence c = 0; conflict a, b, c",
        "hypothesis H from a needs 2 weight 2.5 claims <a, 1, 2>; hypothesis G logweight 0",
    ]
    for text in texts:
        assert read("\n".join(map(show, parse(text)))) == read(text), text


def test_size_and_depth_are_no_obstacle():
    names = [f"a{i}" for i in range(10_000)]
    assert parse("[0] " + " & ".join(names))[0].stamped[0].shape[-1] == Operator("and", 10_000)
    (nested,) = parse("[0] " + "atleast(1, a, " * 3000 + "b" + ")" * 3000)
    assert nested.stamped[0].shape[-3000:] == (Operator("atleast", 2, 1),) * 3000
    assert read("[0] " + "(" * 3000 + "a" + ")" * 3000) == read("[0] a")
