import gc

import pytest
from reading import read

from grammar import Place, parse, parse_query, parse_surprises, show
from grammar.syntax import (
    ATOM,
    EVERY,
    NOT,
    Comparison,
    Definition,
    Duration,
    Formula,
    Glitch,
    Ignore,
    Observations,
    Operator,
    Pattern,
    Rate,
    Read,
    Variable,
    Window,
)
from grammar.words import locate


@pytest.mark.parametrize(
    ("text", "kind", "fields"),
    [
        ('variable a, b in {true, -07, "x y"}', Variable, (("a", "b"), ("true", "-7", "x y"))),
        ("define d = m = x", Definition, ("d", Formula((ATOM,), (Comparison("m", ("x",)),)))),
        ("p(m = idle) = 0.8", Rate, ("p", "m", "idle", None, 0.8, None)),
        ("p(*_x) = 1", Rate, ("p", Pattern("*_x"), None, None, 1, None)),
        ('p("a*") = 1', Rate, ("p", "a*", None, None, 1, None)),
        ("eps(gear: 1->2) = ?", Rate, ("eps", "gear", "1", "2", None, None)),
        ("eps(a*b:-1→x) = 2/Hours", Rate, ("eps", Pattern("a*b"), "-1", "x", 2, "h")),
        ("eps(not*x) = 2/ms", Rate, ("eps", Pattern("not*x"), None, None, 2, "ms")),
        ("eps(not* = x) = 0", Rate, ("eps", Pattern("not*"), "x", None, 0, None)),
        ("eps(~a) = 3/15min", Rate, ("eps", "a", False, None, 0.2, "min")),
        ("eps(a) = 3 / 15 mins", Rate, ("eps", "a", None, None, 0.2, "min")),
        ("eps(a) = 1/480/min", Rate, ("eps", "a", None, None, 1 / 480, "min")),
        ("reliability(~*) = 0.2", Rate, ("reliability", EVERY, False, None, 0.2, None)),
        ("reliability(m = x) = ?", Rate, ("reliability", "m", "x", None, None, None)),
        ("glitch(d) = 2/h lasting 200ms", Glitch, ("d", 2, "h", Duration(200, "ms"))),
        ("glitch(*) = 1/2 days lasting 2 s", Glitch, (EVERY, 0.5, "day", Duration(2, "s"))),
        ("glitch(d) = 0.01 lasting 2", Glitch, ("d", 0.01, None, Duration(2, None))),
        ("read Light > 365 as lit", Read, ("Light", ">", ("365",), "lit")),
        ("read t*<-0.5", Read, (Pattern("t*"), "<", ("-0.5",), None)),
        ("read t <= 1e3", Read, ("t", "<=", ("1e3",), None)),
        ("read t ≥ .5", Read, ("t", ">=", (".5",), None)),
        ("read t = 1.50", Read, ("t", "in", ("1.50",), None)),
        ('read t != "x y"', Read, ("t", "not in", ("x y",), None)),
        ("read t in {OK, WARNING}", Read, ("t", "in", ("OK", "WARNING"), None)),
        ("read t in 200..399", Read, ("t", "between", ("200", "399"), None)),
        ("read t in -2.5 .. -1 as u", Read, ("t", "between", ("-2.5", "-1"), "u")),
        ('read "63" as kitchen', Read, ("63", None, (), "kitchen")),
        ("ignore debug_*, cpu, *", Ignore, ((Pattern("debug_*"), "cpu", EVERY),)),
    ],
)
def test_what_a_statement_says(text, kind, fields):
    (statement,) = read(text)
    assert (type(statement), statement) == (kind, kind(*fields, None))


def test_observations_of_one_form_make_one_block():
    text = '[0] a | m != x @ 0.9\np(a) = 1; [1, 2] b\n [3] "c d"|m≠07 @ 1'
    first, rate, second = parse(text, "f")
    assert isinstance(rate, Rate)
    assert first == Observations(
        (ATOM,),
        [
            (
                [0, 3],
                [0, 3],
                (ATOM, ATOM, NOT, Operator("or", 2)),
                [["a", "c d"], [("m", ("x",)), ("m", ("7",))]],
            )
        ],
        [0.9, 1],
        [Place("f", 1, 1, "[0] a | m != x @ 0.9"), Place("f", 3, 2, '[3] "c d"|m≠07 @ 1')],
    )
    assert first.places[-1:] == [first.places[1]]
    assert first.stamped[0].ends is first.stamped[0].starts
    assert second.stamped == [([1], [2], (ATOM,), [["b"]])]


def test_a_bound_is_part_of_the_form():
    blocks = parse("[0] atleast(1, a, b); [1] atleast(2, a, b); [2] atleast(1, c, d)")
    assert [(block.stamped[0].shape[-1], block.stamped[0].starts) for block in blocks] == [
        (Operator("atleast", 2, 1), [0, 2]),
        (Operator("atleast", 2, 2), [1]),
    ]


def test_a_block_keeps_no_container_for_each_row():
    parse("[0] a | m = x")
    before = len(gc.get_objects())
    (block,) = parse("\n".join(f"[{t}] a{t} | m = x" for t in range(5000)))
    assert len(block.places) == 5000
    assert len(gc.get_objects()) - before < 500


def test_progress_is_told_the_count_and_may_raise():
    counts = []
    parse("[0] a\n" * 10_000, progress=counts.append)
    assert counts == [4096, 8192]
    with pytest.raises(ZeroDivisionError):
        parse("[0] a\n" * 10_000, progress=lambda count: count / 0)


def test_a_query_is_one_row_whose_times_may_be_negative():
    assert parse_query(" [-2] m in {x, y}").stamped == [
        ([-2], [-2], (ATOM,), [[("m", ("x", "y"))]])
    ]


def test_surprises():
    assert parse_surprises("{}")[0] == []
    assert parse_surprises("{<a, 0, 1>, <~b, 1, 2> <m = 07, 2, 3>}")[0] == [
        Window("a", True, 0, 1),
        Window("b", False, 1, 2),
        Window("m", "7", 2, 3),
    ]


@pytest.mark.parametrize(
    ("marked", "name"),
    [
        ('[0] a & ‸"b c"', "b c"),
        ("[5] atleast(5, g in {4, ‸05})", "5"),
        ("eps(‸link_*) = 0", "link_*"),
        ("eps(~‸*) = 0", "*"),
        ("eps(m: heat -> ‸cool) = 0", "cool"),
        ("read ‸read > 5", "read"),
        ("3,‸63,1", "63"),
        ("‸[0] a", "b"),
    ],
)
def test_locate(marked, name):
    assert locate(Place("f", 1, 1, marked.replace("‸", "")), name).offset == marked.index("‸")


def test_a_week_is_seven_days():
    (glitch,) = parse("glitch(a) = 7/week lasting 2 weeks")
    assert glitch[1:4] == (1, "day", (14, "day"))


@pytest.mark.parametrize(
    ("pattern", "fitting"),
    [
        ('"web-"*', ["web-1", "web-*"]),
        ('*"-1"', ["web-1", "db-1"]),
        ('w*"-"*1', ["web-1"]),
        ('*"*"', ["web-*"]),
        ('"[a]?"""*', ['[a]?"b']),
        ('not*"-"', ["note-"]),
    ],
)
def test_quoted_text_in_a_pattern_stands_for_itself(pattern, fitting):
    names = ["web-1", "web-*", "web1", "db-1", '[a]?"b', 'ax"b', "note-"]
    plain, rate = parse(f'eps("web-*") = 0.1; eps({pattern}) = 0.1')
    assert plain.subject == "web-*"
    assert list(filter(rate.subject.matches, names)) == fitting
    assert show(rate) == f"eps({pattern}) = 0.1"
