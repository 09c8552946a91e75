"""However a table is laid out or saved, it says the same."""

import random
from itertools import pairwise, permutations

import pytest
from log_helpers import notices, read, refusal, stretches, values

from grammar.errors import InputError

ROWS = "3,door,on\n7,pump,off\n12,door,off\n"
CLEAN = "time,name,value\n" + ROWS
SAID = {"door": [(3, 3, True), (12, 12, False)], "pump": [(7, 7, False)]}

SAVED = {
    "clean": CLEAN,
    "no header": ROWS,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "padding": CLEAN.replace(",", " ,\u00a0 "),
    "NUL padding": CLEAN.replace("door", "door\0\0"),
    "colour codes": CLEAN.replace("on\n", "\x1b[32mon\x1b[0m\n"),
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "quotes": '"time", "name", "value"\n"3", "door" , "on"\n7,pump,off\n12,door,off',
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "titles": "Doors, March 2026\nExported:,2026-03-25\nTime,UTC\nRows,3\n,,\n" + CLEAN,
    "title, no header": "Doors 2026\n\n" + ROWS,
    "group headings": "Details,,Values\n" + CLEAN,
    "comments": "# a, b\n" * 300 + CLEAN + "% done, at last\n",
    "commented header": "# value,name,time\non,door,3\noff,pump,7\noff,door,12\n",
    "rules and blanks": "time,name,value\n----,----,-----\n \n" + ROWS + "=======\n,,\n\n",
    "fence": f"```csv\n{CLEAN}```\n",
    "Markdown": "| time | name | value |\n|--|--|--|\n|3|door|on|\n|7|pump|off|\n|12|door|off|\n",
    "trailing columns": CLEAN.replace("\n", ",,\n"),
    "repeated header": CLEAN.replace("7,", "time,name,value\n7,"),
    "header sorted last": ROWS + "time,name,value\n",
    "row numbers": ",time,name,value\n0,3,door,on\n1,7,pump,off\n2,12,door,off\n",
    "row numbers under #": "#,time,name,value\n1,3,door,on\n2,7,pump,off\n3,12,door,off\n",
    "row numbers from R": "time,name,value\n1,3,door,on\n2,7,pump,off\n3,12,door,off\n",
    "other headings": "Timestamp (s),DEVICE,Status\n" + ROWS,
    "extra columns": 'id,time,name,ok,value,note\n1,3,door,0,on,"a\nb"\n2,7,pump,1,off\n'
    "3,12,door,1,off,\n",
    "a long cell in an unused column": "time,name,value,note\n"
    + ROWS.replace("on\n", f'on, "{"x" * 200_000}"\n'),
    "a quote in a comment": CLEAN.replace("7,", '# 3,"inch\n7,') + '# done 4"\n',
    "a quote in a cell": 'time,name,value,note\n3,door,on,5" pipe\n7,pump,off\n12,door,off,2"',
    "runs of tabs": "time\t\tname\tvalue\n3\tdoor\t\ton\n7\t\tpump\toff\n12\tdoor\toff\t\n",
    "tabs around an empty cell": "time\tdoor\tpump\n3\ton\t\n7\t\toff\n12\toff\t\n",
    "JSON Lines": '{"time": 3, "door": true}\n\n{"time": 7, "pump": 0}\n'
    '{"door": "off", "time": 12}',
    "numbers": "time,name,value\n3.0,door,1.0\n7.0,pump,0e0\n1.200E+01,door,０\n",
    "wide": "time,door,pump\n3,on,\n7,unknown,off\n12,off,n/a\n",
    "wide, with row numbers": ",time,door,pump,\n0,3,1,,\n1,7,,0,\n2,12,0,,\n",
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_a_table_reads_the_same_however_it_is_saved(text):
    log = read(text)
    assert (stretches(log), log.notices) == (SAID, [])


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_rows_and_columns_come_in_any_order(order, header):
    lines = ["time,name,value"] * header + ROWS.split()[::-1]
    text = "\n".join(",".join(line.split(",")[i] for i in order) for line in lines)
    assert stretches(read(text)) == SAID


@pytest.mark.parametrize(
    ("true", "false"),
    [("TRUE", "False"), ("Yes", "no"), ("UP", "down"), ("open", "Closed"), ("ok", "FAIL")],
)
def test_times_and_values_alone_are_named_after_the_file(true, false):
    assert stretches(read(f"0, {true}\n1, {false}\n")) == {"home": [(0, 0, True), (1, 1, False)]}


def test_a_name_may_be_a_boolean_word_or_a_number():
    assert list(stretches(read("time,name,value\n3,open,1\n"))) == ["open"]
    assert list(stretches(read("time,device,value\n3,0,1\n4,1,1\n"))) == ["0", "1"]


def test_usual_headings_over_values_are_names():
    assert list(stretches(read("time,link,start,stop\n3,up,1,0\n"))) == ["link", "start", "stop"]


def test_several_columns_make_one_name():
    text = "time,host,service,status\n3,web,http,up\n3,db,ssh,down\n"
    assert list(stretches(read(text))) == ["db.ssh", "web.http"]
    assert notices(read(text)) == [
        "names are made of `host` and `service`; --name-column chooses otherwise"
    ]
    assert list(stretches(read(text, name_columns=("Service", "2")))) == ["http.web", "ssh.db"]


def test_roles_found_by_content_under_a_header_are_reported():
    log = read("Zeit,Gerät,Wert\n" + ROWS)
    assert stretches(log) == SAID
    assert notices(log) == [
        "`Zeit` is taken to hold the times; --time-column chooses otherwise",
        "`Gerät` is taken to hold the names; --name-column chooses otherwise",
        "`Wert` is taken to hold the values; --value-column chooses otherwise",
    ]


def test_options_settle_the_columns():
    log = read("9,3,7,1,0\n", time_column="2", name_columns=("3",), value_column="5")
    assert stretches(log) == {"7": [(3, 3, False)]}


def test_names_with_numbers_share_one_notice():
    log = read(CLEAN + "4,heat,1\n5,heat,21.5\n6,heat,warm\n6,room,7\n")
    assert stretches(log) == SAID
    assert notices(log) == [
        "left out 2 names with numbers: `heat`, `room`; "
        "a line such as `read heat > 20` makes one Boolean"
    ]


@pytest.mark.parametrize(
    ("text", "notice"),
    [
        (CLEAN + "9,Door,on\n", "`Door` and `door` are read as two names"),
        (CLEAN + "#9,door,on\n", "a comment mark hides the row on line 5"),
        ("7,18:15,on\n", "the numbers in column 1 are taken as names"),
        (CLEAN + "9,door,maybe\n", "`door` is not Boolean, only because of `maybe` on line 5"),
        (
            "time,status,door\n3,on,off\n",
            "beside `status`, no name is made of `door`; --wide reads each column as a name",
        ),
        (
            "time,src,ok\n3,a,1\n3,b,0\n",
            "`src` is taken to hold the names; --name-column chooses otherwise",
        ),
        ("time,a,b\n3,on\n", "missing cells at the end count as empty in the row on line 2"),
        (
            "time,name,value\ns,,bool\n" + ROWS,
            "line 2 holds no time and no value, and is skipped as units",
        ),
        (
            "time,host,name,value\n3,a,cpu,1\n3,b,cpu,0\n",
            "names are made of `host` and `name`; --name-column chooses otherwise",
        ),
    ],
)
def test_what_may_be_a_slip_gets_a_notice(text, notice):
    assert notices(read(text))[0] == notice


def test_a_bad_row_is_quoted_with_a_way_out():
    assert str(refusal(CLEAN + '15, "a,b", on\n16, "a,b", onn\n')).splitlines() == [
        "`onn` is not a Boolean value",
        " --> logs/home.csv:6:12",
        "  |",
        '6 | 16, "a,b", onn',
        "  |            ^",
        "  = help: correct it to `on`, or list the name's values with `variable`; "
        "--skip-bad-rows goes on without such rows",
    ]


@pytest.mark.parametrize(
    ("text", "position", "message"),
    [
        (CLEAN + "Total,,2\n", (5, 1), "`Total` is not a time"),
        (CLEAN + "15,,on\n", (5, 4), "this name is missing"),
        (CLEAN + ",door,on\n", (5, 1), "this time is missing"),
        (CLEAN + "15,door\n", (5, 8), "this row has 2 cells, but the table has 3 columns"),
        (CLEAN + "15,door,on,x\n", (5, 12), "this row has 4 cells, but the table has 3 columns"),
        (CLEAN + "15,door,of\ny,door,on\n", (5, 9), "`of` is not a Boolean value"),
        (CLEAN + '15,"door,on\n' + ROWS, (5, 4), "this quote is never closed"),
        (
            CLEAN + "15," + "x" * 200_000,
            (5, 200_004),
            "this row has 2 cells, but the table has 3 columns",
        ),
        (CLEAN + "15,door,#N/A\n", (5, 9), "`#N/A` is not a value"),
        (CLEAN + "15,door,-\n", (5, 9), "`-` is not a value"),
        (CLEAN + "name,time,value\n", (5, 1), "this header differs from the one on line 1"),
        ("#REF!,door,on\n" + ROWS, (1, 1), "`#REF!` is not a time"),
        ("soon,up\n3,up\n", (1, 1), "`soon` is not a time"),
        ("time,a,a\n3,1,0\n", (1, 8), "two columns are headed `a`"),
        ("time,name,a,b\n3,x,1,0\n", (1, 11), "the values could be in `a` or `b`"),
        ("3,on,off\n", (1, 3), "the values could be in column 2 or column 3"),
        ("3,9,on\n4,9,on\n", (1, 1), "the times could be in column 1 or column 2"),
        ("time,name\n3,door\n", (1, 1), "this table has no column of values"),
        ("", (1, 1), "this log holds no observation"),
        ("time,name,value\n", (1, 1), "this log holds no observation"),
        (
            "time,heat\n3,21\n",
            (1, 1),
            "this log holds no observation: left out 1 name with numbers: `heat`; "
            "a line such as `read heat > 20` makes one Boolean",
        ),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_refusals(text, position, message):
    error = refusal(text)
    assert (error.place.position(), error.message) == (position, message)


def test_an_option_that_names_no_column_lists_them():
    error = refusal(CLEAN, value_column="state")
    assert error.message == "there is no column `state` for --value-column"
    assert error.hint == "give `time`, `name` or `value`, or a number from 1 to 3"


def test_bad_rows_can_be_skipped_and_are_counted():
    log = read(CLEAN + "15,door,of\n16,door\nTotal,door,2\n", skip_bad_rows=True)
    assert (stretches(log), log.stamps.latest) == (SAID, 12)
    assert notices(log) == ["skipped 3 bad rows, the first on line 5: `of` is not a Boolean value"]


def test_lines_stay_right_through_a_long_untidy_file():
    rng = random.Random(1)
    lines, expected = ["time,name,value,note"], []
    for time in range(9000):
        if time > 3000 and rng.random() < 0.002:
            lines += rng.choice([[""], ["# x"], [",,,"], ["-,-,-,-"], [lines[0]], ["Next page"]])
        expected.append(len(lines) + 1)
        lines += [f'{time},a,on,"two', 'lines"'] if time % 2500 == 7 else [f"{time},a,on,"]
    (series,) = read("\n".join(lines)).series(1)
    assert (list(series.starts), list(series.lines)) == (list(range(9000)), expected)


def test_a_damaged_file_is_read_in_order_or_refused_with_a_hint():
    rng = random.Random(2)
    scraps = [*'",;\n\0#-:. 0９', "9" * 30, "18:15", "1/2/2026", "9999-12-31 24:00", "end"]
    for _ in range(400):
        text = rng.choice(list(SAVED.values()))[-150:]
        for _ in range(3):
            at = rng.randrange(len(text) + 1)
            text = text[:at] + rng.choice(scraps) + text[at + rng.randrange(3) :]
        try:
            said = stretches(read(text, skip_bad_rows=True))
        except InputError as error:
            assert error.hint
        else:
            assert said
            assert all(a[0] <= b[0] for rows in said.values() for a, b in pairwise(rows))


def test_text_among_the_rows_is_counted():
    log = read(CLEAN.replace("7,", "connection lost\n7,"))
    assert stretches(log) == SAID
    assert log.summary.endswith("; left out: 1 line of text among the rows")


def test_a_very_wide_table():
    names = [f"v{i}" for i in range(300)]
    log = read(f"time,{','.join(names)}\n3{',on' * 300}\n7{',off' * 300}\n")
    assert stretches(log) == {name: [(3, 3, True), (7, 7, False)] for name in names}


def test_a_plain_file_is_read_as_it_is_line_by_line(seeds):
    def outcome(text, **options):
        try:
            log = read(text, **options)
        except InputError as error:
            return error.message, error.hint, error.place
        return stretches(log), values(log), log.summary, log.notices

    for rng in map(random.Random, seeds):
        mark, names = rng.choice(",;\t|"), rng.choice([["a"], ["a", " a", "é", "b"]])
        words = rng.choice([["on", "off"], ["heat", "cool", "idle", ""]])
        rows = [[str(t), rng.choice(names), rng.choice(words)] for t in range(rng.choice([3, 300]))]
        for row in rng.sample(rows, rng.randrange(3)):
            row[rng.randrange(3) : rng.randrange(4)] = rng.choice([[""], ["x"], ["5"], []])
        text = "\n".join(map(mark.join, [["time", "name", "value"], *rows]))
        skip = rng.random() < 0.5
        checked = outcome(text + "\n# A comment has each line checked.", skip_bad_rows=skip)
        assert outcome(text + rng.choice(["", "\n"]), skip_bad_rows=skip) == checked
