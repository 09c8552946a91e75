import random

import pytest
from brute_force import random_timed
from brute_force import show as show_random

from grammar import InputError, parse, show
from grammar.words import SPELLINGS


def read(text):
    """Return the statements without their places."""
    return [statement._replace(place=None) for statement in parse(text)]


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
        ("hypothesis H needs 3 from a weight 1", "HYPOTHESIS H FROM a NEEDS 3 LOGWEIGHT 0"),
    ],
)
def test_what_is_written_is_read_as(written, meant):
    assert read(written) == read(meant)


@pytest.mark.parametrize("connective", ["not", "and", "xor", "or", "implies", "iff"])
def test_every_spelling_of_a_connective(connective):
    texts = [f"[0] {'' if connective == 'not' else 'a'} {s} b" for s in SPELLINGS[connective]]
    assert {read(text)[0].formula.atoms[0].formula.shape[-1][0] for text in texts} == {connective}


@pytest.mark.parametrize(
    "name", ["p", "define", "from", "eps", "nota", "or_", "a.b1", "_x", "Tür", "नमस्ते", "猫"]
)
def test_names(name):
    assert read(f"[0] {name} | ~{name}")[0].formula.atoms[0].formula.names == (name, name)


def test_statements_of_one_form_keep_their_own_words():
    assert list(map(show, parse('[0] a | p; [1] "b c" | p; [2] c | P; [3] d | true'))) == [
        "[0] (a | p)",
        '[1] ("b c" | p)',
        "[2] (c | P)",
        "[3] (d | true)",
    ]


def test_print_then_parse_is_the_identity(seeds):
    texts = [
        show_random(random_timed(random.Random(seed), ["a", "p", '"not"', '"x ""y"""'], 9, 3))
        for seed in seeds
    ]
    texts += [
        "true & [0] a | ([1] b) & false @ 0.75",
        "[2026-03-25T21:33:07.25+05:30, 2026-03-26 00:00Z] a; [0001-01-01] a; [7:05] a",
        "p(*) = 0; eps(~a) = 1/3/min; reliability(a) = 0.9; transient x, y",
        "define d = (a -> b) -> (c ^ (d ^ e)) & (f & g)",
        "evidence a, b; evidence c = 0; conflict a, b, c",
        "hypothesis H from a needs 2 weight 2.5 claims <a, 1, 2>; hypothesis G logweight 0",
    ]
    for text in texts:
        assert read("\n".join(map(show, parse(text)))) == read(text), text


def test_size_and_depth_are_no_obstacle():
    names = [f"a{i}" for i in range(10_000)]
    assert read("[0] " + " & ".join(names))[0].formula.atoms[0].formula.shape[-1] == ("and", 10_000)
    assert read("[0] " + "(" * 3000 + "a" + ")" * 3000) == read("[0] a")


def test_an_error_shows_its_place_and_a_way_out():
    with pytest.raises(InputError) as caught:
        list(parse("[0] a\n[1] b; [5] a |  # what?", "weather.scn"))
    assert str(caught.value) == (
        "expected a formula after `|`\n"
        " --> weather.scn:2:15\n"
        "  |\n"
        "2 | [5] a |\n"
        "  |        ^\n"
        "  = help: write an observation as in `[5] a | c`"
    )


@pytest.mark.parametrize(
    ("text", "position", "message"),
    [
        ("a", (1, 1), "`a` is under no stamp"),
        ("([0] a) & b", (1, 11), "`b` is under no stamp"),
        ("[0] (a & [5] b)", (1, 10), "this stamp is inside another one"),
        ("[9, 2] a", (1, 5), "this interval ends before it starts"),
        ("[-1] a", (1, 2), "times start at 0"),
        ("[9223372036854775808] a", (1, 2), "times end at 2^63 - 1 = 9223372036854775807"),
        ("[1.5] a", (1, 2), "`1.5` is not a time"),
        ("[25:00] a", (1, 2), "`25:00` is not a time: hour must be in 0..23"),
        ("[0 a", (1, 4), "expected `]` after `0`"),
        ("[0] a b", (1, 7), "expected a connective after `a`"),
        ("[0] a)", (1, 6), "this `)` closes nothing"),
        ("[0] (a &\n[1] b\n[2] c", (1, 5), "this `(` is never closed"),
        ("[0] (a &\n  & b)", (2, 3), "expected a formula after `&`"),
        ("[0] a @ 0.4", (1, 9), "`0.4` cannot be a reliability"),
        ("p(a) = 1.5", (1, 8), "`1.5` cannot be a probability"),
        ("p(a) = 0,7", (1, 9), "expected the end of the statement after `0`"),
        ("eps(a) = 0.1%", (1, 13), "`%` starts a comment, but this looks like a percentage"),
        ("eps(a) = 1/0", (1, 10), "`1/0` is outside what a float can hold"),
        ("eps(a) = 1e-400", (1, 10), "`1e-400` is outside what a float can hold"),
        ("eps(a) = 1/week", (1, 10), "`week` is not a unit of time; those are s, min, h and day"),
        ("define d = [0] a", (1, 12), "a definition holds at every time, so it takes no stamp"),
        ("hypothesis H from a, a", (1, 22), "`a` is listed twice"),
        ("hypothesis H weight 0", (1, 21), "`0` cannot be `weight`"),
        ("hypothesis H weight 1 logweight 1", (1, 33), "the weight is given twice"),
        ("conflict A", (1, 11), "expected `,` after `A`"),
    ],
)
def test_errors(text, position, message):
    with pytest.raises(InputError) as caught:
        list(parse(text))
    assert (caught.value.place.position(), caught.value.message[: len(message)]) == (
        position,
        message,
    )
    assert caught.value.hint


def test_only_our_own_errors_come_out(seeds):
    pieces = [
        *'[](),;<>~&|=@*"#\n-/.:',
        "->",
        "a",
        "p",
        "eps",
        "define",
        "hypothesis",
        "claims",
        "0",
        "1e9",
        " ",
        "\\",
    ]
    refused = 0
    for seed in range(20 * len(seeds)):
        rng = random.Random(seed)
        try:
            list(parse("".join(rng.choices(pieces, k=rng.randint(1, 9)))))
        except InputError as error:
            refused += "-->" in str(error)
    assert refused > 10 * len(seeds)
