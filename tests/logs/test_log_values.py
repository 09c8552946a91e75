"""States that are words or codes, and what `read`, `ignore` and `variable` make of them."""

import pytest
from log_helpers import notices, read, refusal, values

from reasoner import inputs
from reasoner.inputs import Text


def column(*cells, heading="value"):
    return f"time;name;{heading}\n" + "".join(f"{t};a;{cell}\n" for t, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("true", "false"),
    [
        ("passed", "failure"),
        ("Online", "offline"),
        ("healthy", "UNHEALTHY"),
        ("active", "inactive"),
        ("t", "f"),
        ("1.0", "0.0"),
    ],
)
def test_more_boolean_words(true, false):
    assert values(read(column(true, false))) == {"a": [1, 0]}
    assert values(read(f"3,{true}\n4,{false}\n")) == {"home": [1, 0]}


@pytest.mark.parametrize("header", ["", "time,sensor,value\n"])
def test_those_words_stay_usable_as_names(header):
    assert values(read(header + "3,f,on\n4,f,off\n5,g,on\n")) == {"f": [1, 0], "g": [1]}


def test_spellings_of_one_value_merge_into_the_first():
    log = read(column("Up", "Slow", "ok", "SLOW", "unknown", "0", "down"))
    assert values(log) == {"a": ["Up", "Slow", "Up", "Slow", "0", "0"]}
    assert log.series(1)[0].labels == ("Up", "Slow", "0")


def test_one_value_is_a_constant():
    assert read(column("idle", "Idle")).series(1)[0].labels == ("idle",)


def test_past_32_words_a_name_is_free_text():
    words = [f"w{i}" for i in range(33)]
    assert values(read(column(*words[:32]))) == {"a": words[:32]}
    log = read(column(*words) + "0;b;on\n")
    assert (values(log), notices(log)) == ({"b": [1]}, ["left out 1 name with free text: `a`"])
    assert log.summary.endswith("; left out: 33 rows on `a` (free text)")


@pytest.mark.parametrize("typo", ["dwon", "dow", "downn", "doen", "ddown"])
def test_a_typo_is_no_value(typo):
    error = refusal(column("up", "down", typo))
    assert (error.place.line, error.message) == (4, f"`{typo}` is not a Boolean value")
    assert values(read(column("up", typo))) == {"a": ["up", typo]}


@pytest.mark.parametrize("heading", ["status", "code", "Result"])
def test_integers_are_states_under_some_headings(heading):
    assert values(read(column(200, "503.0", 503, heading=heading))) == {"a": ["200", "503", "503"]}


@pytest.mark.parametrize(
    "text",
    [column(2, 3), column(2, 2.5, heading="status"), column("21.5 °C"), column("2026-03-25")],
)
def test_other_numbers_are_left_out(text):
    assert list(values(read(text + "0;b;on\n"))) == ["b"]


def test_a_declared_variable_lists_its_values():
    assert values(read(column(0, 1), "variable a in {0, 1, 2}")) == {"a": ["0", "1"]}
    log = read(column("FALSE", "of", "unknown", "null"), "variable a in {off, of, unknown}")
    assert values(log) == {"a": ["off", "of", "unknown"]}
    error = refusal(column(1, 3), "variable a in {0, 1, 2}")
    assert (error.place.line, error.message) == (3, "`3` is not a value of `a`")
    assert error.hint.startswith("write `0`, `1` or `2`, or add it to the `variable` statement;")


def test_logs_agree_on_the_values_of_a_name():
    texts = [column("on", "false"), column("off", "heat")]
    _, logs = inputs.read([Text(text, log=True) for text in texts], None)
    assert list(map(values, logs)) == [{"a": ["on", "off"]}, {"a": ["off", "heat"]}]


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("> 200", [0, 0, 1, 1]),
        (">= 200", [0, 1, 1, 1]),
        ("< 200", [1, 0, 0, 0]),
        ("<= 200", [1, 1, 0, 0]),
        ("= 200", [0, 1, 0, 0]),
        ("!= 200", [1, 0, 1, 1]),
        ("in 200..399", [0, 1, 1, 0]),
        ("in {1, 399}", [1, 0, 1, 0]),
    ],
)
def test_read_puts_numbers_to_a_test(test, expected):
    assert values(read(column(1, "2e2", "n/a", 399, 399.5), f"read a {test}")) == {"a": expected}


def test_read_puts_words_to_a_test():
    log = read(column("ok", "Warning", "CRITICAL", "up", ""), "read a in {OK, WARNING}")
    assert values(log) == {"a": [1, 1, 0, 1]}


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["999,5", "1.250", "1,250", "1.000,5"], [0, 1, 0, 1]),
        (["999.5", "1.250", "1,250", "1,000.5"], [0, 0, 1, 1]),
        (["1.250", "1 250"], [0, 1]),
    ],
)
def test_a_column_settles_its_decimal_mark(cells, expected):
    assert values(read(column(*cells), "read a > 1000")) == {"a": expected}


@pytest.mark.parametrize(
    ("cell", "complaint"),
    [
        ("1,250", "could have decimals, or a mark between thousands"),
        ("5 ms", "is not a number, as the `read` at home.scn:1:1 needs"),
        ("high", "is not a number, as the `read` at home.scn:1:1 needs"),
    ],
)
def test_what_a_test_cannot_compare(cell, complaint):
    error = refusal(column(5, cell), "read a > 1000")
    assert (error.place.line, error.message) == (3, f"`{cell}` {complaint}")


def test_one_source_may_be_read_several_ways_and_renamed():
    scenario = 'read Light > 365 as lit; read Light < 9 as dark; read "63" as kitchen'
    assert values(read("time,Light,63\n1,400,on\n2,3,off\n", scenario)) == {
        "dark": [0, 1],
        "kitchen": [1, 0],
        "lit": [1, 0],
    }


def test_a_read_on_a_heading_holds_for_each_name():
    text = "time,sensor,heat,damp\n1,hall,25,60\n1,loft,15,70\n"
    assert values(read(text, "read heat > 20 as hot")) == {"hall.hot": [1], "loft.hot": [0]}


def test_a_name_beats_a_pattern_which_beats_a_star():
    scenario = "read * > 9; read t_* > 1; read t_out > 7"
    assert values(read("time,t_in,t_out,x\n1,5,5,5\n", scenario)) == {
        "t_in": [1],
        "t_out": [0],
        "x": [0],
    }


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        (
            "read t_* > 1\nread *_in > 2",
            "this pattern and the one at home.scn:1:1 read `t_in` differently",
        ),
        ("read t_in > 1\nread t_in > 2", "`t_in` is read in two ways"),
        ("\nread t_in > 1 as door", "`t_in` and `door` are both read as `door`"),
    ],
)
def test_reads_that_clash(scenario, message):
    error = refusal("time,t_in,door\n1,5,on\n", scenario)
    assert (error.place.line, error.message) == (2, message)


def test_a_read_that_fits_no_name_gets_a_notice():
    log = read("time,Light,door\n1,400,on\n", "read light > 365")
    assert log.notices[-1] == "home.scn:1:1: no log has rows on `light`; did you mean `Light`?"


def test_ignored_rows_are_as_if_absent():
    log = read(column("on") + "7;debug_1;on\nsoon;cpu;#N/A\n", "ignore debug_*, cpu")
    assert (values(log), log.stamps.latest, log.notices) == ({"a": [1]}, 0, [])
    assert log.summary.endswith("; left out: 2 rows on `debug_1` and `cpu` (ignored)")
    assert values(read("time,a,cpu,debug_1\n1,on,on,-\n", "ignore debug_*, cpu")) == {"a": [1]}


def test_a_name_that_differs_from_a_defined_one_only_in_case_gets_a_notice():
    assert notices(read(column("on"), "define A = b")) == ["`A` and `a` are read as two names"]


def test_a_summary_is_safe_for_a_terminal():
    assert read("time,a\x07\n1,on\n").summary.endswith("the column `a\\x07`")


def test_a_test_that_no_row_passes_gets_a_notice():
    assert notices(read(column("idle", "heat"), "read a = haet")) == ["`a` is never `haet`"]


def test_versions_and_addresses_are_words():
    assert values(read(column("1.2.3", "10.0.0.1"))) == {"a": ["1.2.3", "10.0.0.1"]}
    assert values(read(column("1.2.3", "1.2.4"), 'read a = "1.2.3"')) == {"a": [1, 0]}


def test_a_typeset_minus_sign():
    assert values(read(column("\u22125", 5), "read a > 0")) == {"a": [0, 1]}


@pytest.mark.parametrize(
    ("scenario", "notice"),
    [
        ("ignore dor", "no log has rows on `dor`; did you mean `door`?"),
        ("ignore door, debug_*", "no log has rows on `debug_*`"),
        (
            'ignore "web-*"',
            "no log has rows on `web-*`; "
            'in a pattern, quote the text and leave each `*` outside, as in `"web-"*`',
        ),
        ('ignore door, d*, "web-"*, note', None),
    ],
)
def test_an_ignore_that_fits_nothing_gets_a_notice(scenario, notice):
    log = read("time,name,value,note\n1,door,on,x\n2,web-1,on,y\n3,a,on,z\n", scenario)
    assert notices(log) == ([f"home.scn:1:1: {notice}"] if notice else [])


def test_a_misspelt_read_is_the_hint_where_it_leaves_nothing():
    error = refusal("time,temp\n1,20\n", "read tmp > 30")
    assert error.hint == "home.scn:1:1: no log has rows on `tmp`; did you mean `temp`?"
