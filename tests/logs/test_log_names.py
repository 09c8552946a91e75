"""Which columns make the name, and when the reader stops to ask."""

import pytest
from log_helpers import notices, read, refusal, values


def table(header, *rows):
    return f"time,{header}\n" + "".join(f"{t},{row}\n" for t, row in enumerate(rows, 5))


MODES = table("mode,pump", "idle,off", "idle,off", "heat,on", "heat,on", "idle,off")
STEADY = ["web,eu,up", "web,us,down"] * 3


def test_words_that_take_turns_are_names():
    assert values(read(table("src,ok", *["a,1", "b,0"] * 2))) == {"a": [1, 1], "b": [0, 0]}


def test_they_take_turns_in_time_and_not_in_the_file():
    rows = [f"{2 * t + i},{name},{i}\n" for i, name in enumerate("ab") for t in range(150)]
    assert list(values(read("time,src,ok\n" + "".join(rows)))) == ["a", "b"]


def test_words_in_runs_need_an_option():
    error = refusal(MODES)
    assert error.message == "`mode` could hold names, or the values of one name"
    assert error.hint == (
        "give it to --name-column if it says what each row is about, "
        "or --wide if each column is a name"
    )
    assert values(read(MODES, name_columns=("mode",))) == {"heat": [1, 1], "idle": [0, 0, 0]}
    assert values(read(MODES, wide=True)) == {
        "mode": ["idle", "idle", "heat", "heat", "idle"],
        "pump": [0, 0, 1, 1, 0],
    }


@pytest.mark.parametrize(
    ("scenario", "names"),
    [
        ("variable mode in {idle, heat}", ["mode", "pump"]),
        ("read mode = heat as heating", ["heating", "pump"]),
        ("ignore mode", ["pump"]),
        ("define heat = a & b", ["heat", "idle"]),
    ],
)
def test_or_a_statement(scenario, names):
    assert list(values(read(MODES, scenario))) == names


def test_an_option_that_names_a_column_is_obeyed():
    log = read(MODES, value_column="pump")
    assert values(log) == {"pump": [0, 0, 1, 1, 0]}
    assert notices(log) == [
        "`mode` is not used; if it says what each row is about, give it to --name-column"
    ]
    assert list(values(read(table("host,service,status", *STEADY), name_columns=("host",)))) == [
        "web"
    ]


def test_wide_with_a_name_column_gives_each_name_each_column():
    log = read(table("host,a,b", "p,on,off", "q,off,off"), wide=True, name_columns=("host",))
    assert values(log) == {"p.a": [1], "p.b": [0], "q.a": [0], "q.b": [0]}


@pytest.mark.parametrize("heading", ["device", "instance", "site_id", "siteId"])
def test_a_likely_heading_joins_the_name_where_it_tells_series_apart(heading):
    assert list(values(read(table(f"name,{heading},status", *STEADY)))) == ["web.eu", "web.us"]
    assert list(values(read(table(f"name,{heading},status", *STEADY[::2])))) == ["web"]


def test_an_id_that_is_new_in_each_of_a_names_rows_does_not():
    text = table("name,run_id,status", "a,7,up", "b,7,up", "a,8,down", "b,8,up")
    assert values(read(text)) == {"a": [1, 0], "b": [1, 1]}


def test_any_column_joins_the_name_if_rows_share_their_times():
    text = "time,name,region,status\n" + "".join(f"{i // 2},{r}\n" for i, r in enumerate(STEADY))
    assert list(values(read(text))) == ["web.eu", "web.us"]


def test_if_they_only_take_turns_an_option_must_say():
    error = refusal(table("name,region,status", *STEADY))
    assert error.message == "`region` may tell several series apart, or only describe each row"
    assert error.hint == (
        "give --name-column for each column of the name, `region` among them; "
        "or give it for `name` only"
    )
    assert list(values(read(table("name,message,status", *STEADY)))) == ["web"]


def test_a_value_heading_beats_a_boolean_column():
    assert values(read(table("name,status,ack", "a,slow,no"))) == {"a": ["slow"]}


def test_a_samples_time_beats_a_range_but_not_an_interval():
    text = "start,stop,time,name,value\n09:00,10:00,09:30,a,on\n"
    assert "read as samples" in read(text).summary
    text = "start,stop,created_at,name,value\n09:00,10:00,08:00,a,on\n11:00,12:00,08:05,a,on\n"
    assert "read as intervals" in read(text).summary


def test_open_and_closed_may_be_about_the_interval_itself():
    text = "start,end,name,status\n1,3,a,closed\n5,,a,open\n"
    assert refusal(text).message == (
        "`status` could hold the values, or only say whether each interval has ended"
    )
    assert values(read(text, value_column="status")) == {"a": [0, 1]}
    assert values(read(text, "ignore status")) == {"a": [1, 0, 1]}


def test_row_numbers_from_r_may_start_anywhere():
    text = '"date","Light"\n"140","2026-03-25 09:00",400\n"141","2026-03-25 09:01",3\n'
    assert values(read(text, "read Light > 365")) == {"Light": [1, 0]}


@pytest.mark.parametrize("first", [0, 7])
def test_an_id_tells_series_apart_with_no_value_heading_too(first):
    text = table("monitor_id,up", *[f"{first},1", f"{first + 1},0"] * 3)
    assert values(read(text)) == {str(first): [1] * 3, str(first + 1): [0] * 3}


def test_other_numbers_that_take_turns_need_an_option():
    text = table("machine,running", *["7,1", "8,0"] * 3)
    assert refusal(text).message == (
        "`machine` may tell several series apart, or only describe each row"
    )
    assert list(values(read(text, wide=True))) == ["running"]


def test_wide_takes_words_under_any_heading():
    assert list(values(read(table("signal,a", "red,on"), wide=True))) == ["a", "signal"]


def test_an_entitys_attributes_are_no_part_of_its_name():
    text = table("entity_id,state,action", *["hall,heat,heating", "hall,off,idle"] * 4)
    assert list(values(read(text))) == ["hall"]


def test_names_on_which_a_column_is_constant_do_not_outvote_the_others():
    quiet = [f"{name},eu,up" for name in "abcde"] * 9
    error = refusal(table("name,region,status", *quiet, *STEADY))
    assert error.message == "`region` may tell several series apart, or only describe each row"
    together = "".join(f"{i // 2},{row}\n" for i, row in enumerate(STEADY))
    said = values(read(table("name,region,status", *quiet) + together))
    assert (said["web.eu"], said["web.us"]) == ([1, 1, 1], [0, 0, 0])


@pytest.mark.parametrize(
    "rows",
    [
        ["web,7,up", "web,8,down"] * 6,
        ["web,0,up", "web,1,down"] * 6,
        ["web,1.1,up", "web,1.2,down"] * 6,
        (["web,eu,up"] * 4 + ["web,us,down"]) * 6,
    ],
)
def test_a_column_with_only_some_marks_of_a_name_gets_a_notice(rows):
    assert notices(read(table("name,unit,status", *rows))) == [
        "`unit` is not used; if it tells series apart, "
        "give --name-column for each column of the name, `unit` among them"
    ]
    assert notices(read(table("name,exit_code,status", *rows))) == []


@pytest.mark.parametrize(
    ("heading", "names"),
    [
        ("host", ["10.0.0.1", "192.168.100.200"]),
        ("url", ["1.2.3", "1.2.4"]),
        ("a_id", ["-1", "-2"]),
    ],
)
def test_names_may_look_like_numbers(heading, names):
    text = table(f"{heading},status", *[f"{names[0]},up", f"{names[1]},down"] * 3)
    assert values(read(text)) == {names[0]: [1, 1, 1], names[1]: [0, 0, 0]}


def test_amounts_under_a_heading_for_names_are_no_names():
    text = table("name,signal,status", *["a,-71,up", "a,-72,up"] * 3)
    assert values(read(text)) == {"a": [1] * 6}


def test_a_column_that_is_empty_at_first_is_judged_by_its_later_cells():
    text = table("name,status,ack", *["a,,no"] * 150, "a,up,no", "a,down,no")
    assert values(read(text)) == {"a": [1, 0]}
    text = table("name,region,status", *["a,,up"] * 150)
    text += "".join(f"{200 + i // 2},{row}\n" for i, row in enumerate(STEADY))
    assert list(values(read(text))) == ["a", "web.eu", "web.us"]


def test_a_pattern_ignores_a_column_unless_that_holds_the_names():
    text = table("host,run_id,status", *["host1,1,up", "web,1,up", "web,2,down"] * 2)
    assert values(read(text, "ignore run_*, host*")) == {"web": [1, 0, 1, 0]}


def test_attributes_that_change_at_one_time_are_no_part_of_an_entitys_name():
    text = "last_changed,entity_id,state,action\n" + "1,hall,heat,idle\n1,hall,heat,heating\n" * 2
    assert values(read(text)) == {"hall": ["heat"]}


def test_a_cause_is_a_remark():
    assert values(read(table("state,cause", "up,none", "down,power"))) == {"state": [1, 0]}


def test_a_value_heading_holds_in_a_log_that_opens_with_amounts():
    text = table("sensor,status,ack", *["heat,21.5,no"] * 150, "door,on,no", "door,off,no")
    assert values(read(text)) == {"door": [1, 0]}


def test_a_boolean_word_beside_a_value_heading_is_a_name():
    assert values(read(table("sensor,value", "t,21.5", "t,19"), "read t > 20")) == {"t": [1, 0]}
