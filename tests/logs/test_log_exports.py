"""Made-up logs in the formats that products export."""

import json
from itertools import pairwise
from pathlib import Path

import pytest
from log_helpers import values

from grammar.errors import InputError
from reasoner import inputs
from reasoner.logs.options import LogOptions

EXPORTS = Path(__file__).with_name("exports")

SAID = {
    "aligned.tsv": {"Cleaning": [0, 1, 0, 1, 0], "Milling": [1, 0, 1, 0]},
    "ci.csv": {"test": ["success", "failure", "cancelled", "success"]},
    "commentquote.csv": {"api": [1, 0, 1, 1]},
    "excel_de.csv": {"Pumpe": ["FALSCH", "FALSCH"], "Tür": ["WAHR", "FALSCH"]},
    "grafana_excel.csv": {"api": [1, 0]},
    "ha_cover_climate.csv": {
        "binary_sensor.door": [0, 1, 0],
        "climate.hall": ["off", "heat", "off"],
        "cover.garage": ["closed", "opening", "open", "closing", "closed"],
    },
    "ha_person_lock.csv": {
        "lock.front": ["locked", "unlocked", "locked"],
        "person.sam": ["home", "not_home", "home"],
    },
    "hashname.csv": {"#1 pump": [1, 0], "valve": [1, 1]},
    "http.csv": {"a": ["200", "503", "200"]},
    "influx.csv": {"p1": [1, 1, 0], "p2": [1, 1]},
    "influx_two_fields.csv": {"running.p1": [1, 1], "tripped.p1": [0, 0]},
    "jmeter.csv": {"cart": [1, 1], "login": [1, 0, 1]},
    "k6.csv": {"checks": [1, 0], "http_req_failed.home": [0, 1]},
    "k6.jsonl": {"checks": [1, 0]},
    "kuma.csv": {"1": [1, 1, 1], "2": [1, 0, 1]},
    "kuma_ids.csv": {"1": [1, 1, 1], "2": [0, 0, 0]},
    "kuma_pending.csv": {"blog": [1, 1, 1], "shop": ["1", "2", "0", "1"]},
    "lines.jsonl": {"a": [1, 0]},
    "nagios.csv": {"web.http": ["OK", "WARNING", "CRITICAL", "CRITICAL", "OK"]},
    "ns.csv": {"door": [1, 0]},
    "pg.csv": {"db": [1, 0]},
    "prom.csv": {"a:9100": [1, 0, 1]},
    "telegraf.jsonl": {"pump.p1": [1, 0], "pump.p2": [0, 0]},
    "thingspeak.csv": {"field1": [1, 0, 0]},
    "toa5.csv": {"Pump_On": [0, 1, 1]},
    "zabbix.csv": {"sw1": [0, 1, 0], "sw2": [1, 0, 1]},
}


def export(name, scenario="", **options):
    return inputs.read([EXPORTS / name, scenario], LogOptions(**options))[1][0]


@pytest.mark.parametrize("name", SAID)
def test_an_export_reads_with_no_option(name):
    assert values(export(name)) == SAID[name]


@pytest.mark.parametrize(
    ("name", "line", "message"),
    [
        (
            "dst.csv",
            6,
            "the times step back at `2026-10-25 02:00:00`, on a night when clocks go back",
        ),
        ("tsvquote.tsv", 2, "this quote is never closed"),
        (
            "docker.jsonl",
            1,
            "the values could be in `Type`, `Action`, `exitCode`, `image`, `scope` or `timeNano`",
        ),
    ],
)
def test_an_export_in_doubt_is_refused(name, line, message):
    with pytest.raises(InputError) as caught:
        export(name)
    assert (caught.value.place.line, caught.value.message) == (line, message)


def test_options_and_statements_settle_the_rest():
    assert values(export("dst.csv", zone="Europe/Berlin")) == {"api": [1] * 4 + [0] * 4}
    docker = export("docker.jsonl", value_column="Action", name_columns=("Actor.Attributes.name",))
    assert values(docker) == {"db": ["start"], "web": ["start", "die", "start"]}
    assert values(export("telegraf.jsonl", "read load > 0.2 as busy"))["pump.p1.busy"] == [1, 0]
    assert values(export("toa5.csv", "read batt_volt_Min < 12 as flat"))["flat"] == [0, 1]


def test_lines_count_those_inside_a_quoted_cell():
    assert [one.lines.tolist() for one in export("jmeter.csv").series(1)] == [[3, 11], [2, 4, 12]]


@pytest.mark.parametrize(
    ("name", "summary"),
    [
        (
            "ha_cover_climate.csv",
            "13 rows, read as events, with times from `last_changed`, names from `entity_id` and "
            "values from `state`; left out: 2 rows on `sensor.hall_temp` (numbers); the columns "
            "`current_temperature`, `hvac_action` and `temperature`",
        ),
        (
            "aligned.tsv",
            "4 rows, read as on-periods, with starts from `From`, ends from `To` and names from "
            "`Task`",
        ),
        (
            "grafana_excel.csv",
            "2 rows, read as samples, with times from `Time` and a name for the column `api`",
        ),
    ],
)
def test_the_summary_says_how_a_log_was_read(name, summary):
    assert export(name).summary == f"{EXPORTS / name}: {summary}"


def surprises(cli, *arguments, stdin=""):
    ran = cli("explain", *arguments, "--json", stdin=stdin)
    (explanation,) = json.loads(ran.out)["explanations"]
    return explanation["surprises"]


@pytest.mark.parametrize("name", SAID)
def test_explain_finds_each_change_and_no_other(cli, name):
    changes = sum(a != b for own in SAID[name].values() for a, b in pairwise(own))
    assert len(surprises(cli, EXPORTS / name)) == changes


def test_one_change_on_the_night_that_clocks_go_back(cli):
    given = EXPORTS / "dst.csv", "--zone", "Europe/Berlin"
    (fell,) = surprises(cli, *given)
    assert (fell["from"], fell["to"]) == ("2026-10-25T02:50:00+02:00", "2026-10-25T02:00:00+01:00")
    asked = cli("query", *given, "-q", "[2026-10-25 03:00] ~api", "--json")
    assert json.loads(asked.out)["queries"][0]["probability"] == 1
    window = "<api, 2026-10-25 01:50, 2026-10-25 03:00>"
    scenario = "[2026-10-25 01:50] api; [2026-10-25 03:00] ~api"
    checked = cli("check", "-e", scenario, *given[1:], "-s", window, "--json")
    assert json.loads(checked.out)["explanation"]


def test_the_options_reach_the_reader(cli):
    text = "time,mode,pump\n1774429200,idle,off\n1774429260,heat,off\n"
    (left,) = surprises(cli, "--log", "-", "--wide", "--epoch", "s", stdin=text)
    assert (left["fluent"], left["to"]) == ("mode=idle", "2026-03-25T09:01:00+00:00")
