import random

import pytest
from reading import read

from grammar import InputError, parse, parse_surprises, show


def test_an_error_shows_its_place_and_a_way_out():
    with pytest.raises(InputError) as caught:
        parse("[0] a\n[1] b; [5] a |  # what?", "weather.scn")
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
        (
            "eps(a) = 1/month",
            (1, 10),
            "`month` is not a unit of time; those are ms, s, min, h, day and week",
        ),
        ("define d = [0] a", (1, 12), "a definition holds at every time, so it takes no stamp"),
        ("hypothesis H from a, a", (1, 22), "`a` is listed twice"),
        ("hypothesis H weight 0", (1, 21), "`0` cannot be `weight`"),
        ("hypothesis H weight 1 logweight 1", (1, 33), "the weight is given twice"),
        ("conflict A", (1, 11), "expected `,` after `A`"),
    ],
)
def test_errors(text, position, message):
    with pytest.raises(InputError) as caught:
        parse(text)
    assert (caught.value.place.position(), caught.value.message[: len(message)]) == (
        position,
        message,
    )
    assert caught.value.hint


COMPARE = "compare as in `mode = idle`, `mode != idle` or `mode in {heat, cool}`"
COUNT = "count formulas as in `atleast(2, a, b, c)` or `atmost(1, a, b, c)`"
COMMA = (
    "a comma separates formulas only directly inside `atleast(…)` or `atmost(…)`",
    "join formulas with `&` or `|`, or count them as in `atleast(2, a, b, c)`",
)
VARIABLE = "write it as in `variable mode in {idle, heat, cool}`"
READ = 'write it as in `read Light > 365 as lit`, `read code in 200..399` or `read "63" as kitchen`'
RANGE = "write a range as in `read code in 200..399`, or a set as in `read code in {200, 204}`"
QUOTING = 'in a pattern, quote the text and leave each `*` outside, as in `"web-"*`'
TEST = "a formula cannot test a number; make a Boolean of a log's numbers with `read {} as flag`"
RATE = "write a rate as `0.01`, or on a clock as `0.01/min` or `0.05/15min`"
DURATION = "give a length above 0, as in `lasting 200ms`, or `lasting 2` on integer time"


@pytest.mark.parametrize(
    ("marked", "message", "hint"),
    [
        ("variable m in {‸a}", "a variable needs at least two values", VARIABLE),
        ("variable m in {‸}", "expected a value after `{`", VARIABLE),
        ("variable m ‸= {a, b}", "expected `in` after `m`", VARIABLE),
        ("variable m in {7, ‸007}", "`007` is listed twice", "list it once"),
        ("variable m, ‸m in {a, b}", "`m` is listed twice", "list it once"),
        ("variable m in ‸{a, b", "this `{` is never closed", "add `}`"),
        ("[0] (m in ‸{a, b)", "this `{` is never closed", "add `}`"),
        ("[0] m =‸", "expected a value after `=`", COMPARE),
        ("[0] m =‸= x", "expected a value after `=`", COMPARE),
        ("define d = m in ‸x", "expected `{` after `in`", COMPARE),
        ("[0] m in {a ‸b}", "expected `,` or `}` after `a`", COMPARE),
        ("[0] m in {a, ‸a}", "`a` is listed twice", "list it once"),
        (
            "[0] m = ‸1.5",
            "`1.5` cannot be a value",
            'a value is a name, an integer or quoted text, as in `"1.5"`',
        ),
        ("‸m = x", "`m` is under no stamp", "say when it holds, as in `[5] m = idle`"),
        ("[0] a‸, b", *COMMA),
        ("[0] atleast(1, (a‸, b))", *COMMA),
        ("[0] atleast(‸a, b)", "expected a whole number after `(`", COUNT),
        ("[0] atmost(1‸)", "expected `,` after `1`", COUNT),
        (
            "[0] atmost(‸-1, a)",
            "`-1` cannot be a number of formulas",
            "give a whole number from 0 up, as in `atleast(2, a, b, c)`",
        ),
        (
            "[0] atleast(1, a, ‸[5] b)",
            "this stamp is inside another one",
            "give each formula one stamp, as in `[0] a & [5] b`",
        ),
        (
            "[0] ‸link_*",
            "expected a formula after `]`",
            "a pattern can stand only in `p`, `eps`, `reliability`, `glitch`, `read` and `ignore`",
        ),
        ("define hot = temp ‸> 30", "expected a connective after `temp`", TEST.format("temp > 30")),
        ('[0] a & "t 1"‸<=-.5', 'expected a connective after `"t 1"`', TEST.format('"t 1" <= -.5')),
        ("eps(a) = 0.1 if t ‸≥ 3", "expected a connective after `t`", TEST.format("t ≥ 3")),
        ("eps(web‸-*) = 0.1", "expected `)` after `web`", QUOTING),
        ("ignore *‸-1", "expected the end of the statement after `*`", QUOTING),
        ("read ‸10.0.* > 1", "expected a name or a pattern after `read`", QUOTING),
        (
            '[0] ‸"a"*',
            "expected a formula after `]`",
            "a pattern can stand only in `p`, `eps`, `reliability`, `glitch`, `read` and `ignore`",
        ),
        (
            "eps(g: 07 -> ‸7) = 0",
            "this arrow leads from a value to itself",
            "name two different values, as in `eps(mode: heat -> cool) = 0.001`",
        ),
        (
            "p(a) = ‸?",
            "expected a number after `=`",
            "only `eps` and `reliability` can be estimated; "
            "write it as in `p(a) = 0.7` or `p(mode = idle) = 0.8`",
        ),
        ("reliability(a) = ‸1.1", "`1.1` cannot be a reliability", "give a number from 0 to 1"),
        (
            "eps(a) = ‸2",
            "`2` cannot be a rate",
            "give a probability for each step, from 0 to 1, or on a clock a rate as in `2/h`",
        ),
        ("eps(a) = ‸15 min", "`15 min` is a length of time, not a rate", RATE),
        (
            "eps(a) = ‸1/15 m",
            "`m` is not a unit of time; those are ms, s, min, h, day and week",
            RATE,
        ),
        (
            "glitch(d) = 2/h‸",
            "expected `lasting` after `2/h`",
            "write it as in `glitch(door) = 2/h lasting 200ms`",
        ),
        ("glitch(d) = 2/h lasting ‸0ms", "`0ms` cannot be a duration", DURATION),
        ("glitch(d) = 2/h lasting ‸2/s", "`2/s` cannot be a duration", DURATION),
        ("read Light‸", "a `read` needs a test, or a new name after `as`", READ),
        ("read Light > ‸high", "expected a number after `>`", READ),
        (
            "read ‸L* > 1 as lit",
            "a pattern stands for many names, so it cannot be read `as` one",
            "drop the `as`, or name one source, as in `read Light > 365 as lit`",
        ),
        (
            "read c in ‸399..200",
            "this range ends before it starts",
            "put the smaller number first, as in `200..399`",
        ),
        ("read c in ‸200", "`200` is not a range", RANGE),
        ("read c in ‸0...5", "`0...5` is not a range", RANGE),
        (
            "read c > ‸1/2",
            "`1/2` is not a number that a log can hold",
            'write a decimal, as in `read Light > -0.5`, or quote text, as in `read v = "1.2.3"`',
        ),
        (
            "ignore a,‸",
            "expected a name or a pattern after `,`",
            "write it as in `ignore debug_*, cpu`",
        ),
        (
            "varible ‸m in {a, b}",
            "expected a connective after `varible`",
            "did you mean `variable`, as in `variable mode in {idle, heat, cool}`?",
        ),
    ],
)
def test_the_whole_message(marked, message, hint):
    with pytest.raises(InputError) as caught:
        parse(marked.replace("‸", ""))
    error = caught.value
    assert (error.place.offset, error.message, error.hint) == (marked.index("‸"), message, hint)


@pytest.mark.parametrize(
    "marked",
    [
        "[0] a; [0] ~a; [‸1.5] ~a; [2.5] a",
        "[0] a; [‸1.5] a; [2] a |",
        "[0] a; [‸1.5] a; p(a) = 2",
        "[0] a; [‸1.5] a; [2] (a",
        "[0] a; p(a) = ‸2; [1.5] a",
        "[0] a @ ‸0.1; [1.5] a @ 0.9",
        "[‸1.5] a @ 0.1",
        "[0, 1] m = 1; [3, ‸2] m = 1; [0, 1] m = 1.5",
        "<m = ‸1.5, 2.5, 3>",
        "hypothesis H weight ‸0 needs 0 from a, a",
        "[0] atleast(1, a); [0] atleast(‸1.5, a)",
        "eps(a*) = 0; transient a; transient ‸a*",
    ],
)
def test_the_first_mistake_is_the_one_reported(marked):
    with pytest.raises(InputError) as caught:
        parse(marked.replace("‸", ""))
    assert caught.value.place.position() == (1, 1 + marked.index("‸"))


@pytest.mark.parametrize(
    "marked", ["<m ‸!= x, 0, 5>", "<m ‸in {x}, 0, 5>", "<a, 0, 1>, <‸~m = x, 0, 5>"]
)
def test_a_listed_surprise_has_one_value(marked):
    with pytest.raises(InputError) as caught:
        parse_surprises(marked.replace("‸", ""))
    assert (caught.value.place.offset, caught.value.message) == (
        marked.index("‸"),
        "a surprise in an explanation names the one value that stopped holding",
    )


PIECES = [
    *'[](){},;<>~!&|=@*?"#\n-/.: \\',
    *("->", "!=", "..", "a", "not", "0", "7", "1e9", "min", "p", "eps", "define", "hypothesis"),
    *("claims", "variable", "in", "atleast", "atmost", "glitch", "lasting", "read", "as", "ignore"),
]


def test_only_our_own_errors_come_out(seeds):
    refused = 0
    for seed in range(20 * len(seeds)):
        rng = random.Random(seed)
        try:
            parse("".join(rng.choices(PIECES, k=rng.randint(1, 9))))
        except InputError as error:
            refused += "-->" in str(error)
    assert refused > 10 * len(seeds)


def outcome(text):
    try:
        return read(text)
    except InputError as error:
        return error.message


def test_a_damaged_statement_is_read_the_same_after_a_sound_one(seeds):
    """The second of two statements of one form is not parsed, so the form must tell all."""
    sound = [
        "atmost ( 1 , [ 0 ] m = 7 , < m in { a , 0 } , 0 , 7 > ) @ 1",
        "variable m , n in { a , 7 }",
        "eps ( m* : 0 -> 7 ) = 1 / 7 min",
        "reliability ( not * ) = ?",
        "glitch ( a ) = 7 / min lasting 7 min",
        "read a in 0 .. 7 as b",
        "read a* != 7",
        "ignore a , *",
        "define d = atleast ( 1 , m != a , b )",
    ]
    for seed in range(20 * len(seeds)):
        rng = random.Random(seed)
        original = rng.choice(sound)
        pieces = original.split()
        pieces[rng.randrange(len(pieces))] = rng.choice([*PIECES, '"a"', "a*", "not*", ""])
        damaged = rng.choice([" ", " ", ""]).join(pieces)
        alone, after = outcome(damaged), outcome(f"{original}\n{damaged}")
        if isinstance(alone, str):
            assert after == alone, damaged
        else:
            assert after == read(original) + alone, damaged
            assert read("\n".join(map(show, parse(damaged)))) == alone, damaged
