"""What a tracker's user meets: odds, tables, notices, and the report of a large level."""

import json
import math
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx

import reasoner
from reasoner import Hypotheses, InputError, Text

CASES = Path(__file__).parent / "cases"
TABLE = "hypothesis,supports,weight\nA,d1 d2,2.5\nB,d2 d3,4\nC,d3,0.5\n"
STATEMENTS = """evidence d1, d2, d3
hypothesis A from d1, d2 weight 2.5; hypothesis B from d2, d3 weight 4
hypothesis C from d3 weight 0.5"""
ROWS = [("A", ["d1", "d2"], 2.5), ("B", ["d2", "d3"], 4), ("C", ["d3"], 0.5)]
DICTS = [dict(zip(("hypothesis", "supports", "weight"), row)) for row in ROWS]


def from_table(text, *more):
    return reasoner.interpret(Text(text, "t.csv", log=True), *more)


def test_twelve_tracks_by_twelve_detections():
    result = reasoner.interpret(CASES / "jpda12.scn", optional=True)
    assert (result.count, result.exact) == (53_334_454_417, True)
    assert result.interpretations[0].log_score == approx(math.log(125_000_000))


def test_a_sparse_graph_is_proven():
    result = reasoner.interpret(CASES / "graph100.scn", top=2, ranking_only=True, limit=10**5)
    assert (round(result.interpretations[0].log_score, 4), result.proven) == (44.475, True)


def test_three_levels_over_31_pieces_of_evidence():
    result = reasoner.interpret(CASES / "tree31.scn", top=1)
    assert (len(result.hypotheses), result.proven, result.complete) == (84_568, True, True)


def test_probabilities_are_odds_and_optional():
    result = reasoner.interpret(CASES / "spans.scn")
    best = result.interpretations[0]
    assert (best.hypotheses, best.log_score) == (("BankOfEngland", "NewYork"), approx(math.log(81)))
    assert best.probability == approx(81 / (1 + 9 + 9 + 81 + 17 / 3))
    assert "domRec" not in reasoner.facts(CASES / "spans.scn")


@pytest.mark.parametrize(
    ("text", "optional", "notice"),
    [
        ((CASES / "twolevel.scn").read_text(), False, "level 1's weights play no part"),
        ("evidence e = 0.7; hypothesis H from e weight 2", False, "probabilities play no part"),
        ("evidence e; hypothesis H from e needs 2 weight 2", False, "`needs` plays no part"),
        ("hypothesis H weight 0.9", True, "every score is below 1"),
    ],
)
def test_notices(text, optional, notice):
    (given,) = reasoner.interpret(text, optional=optional).notices
    assert notice in given


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "\ufeffRun 7\r\n\r\n" + TABLE.upper()[:27] + TABLE[27:].replace("\n", "\r\n,,\r\n"),
        TABLE.replace(",", ";").replace(".", ","),
        TABLE.replace(",", "\t") + "# the end\n",
        TABLE + TABLE[:27],
        TABLE.replace(" ", ";"),
        TABLE.replace(" ", "|"),
        TABLE.replace("d1 d2", '"d1,d2"').replace("d2 d3", '"d2, d3"'),
        '"Weight", "id", "Hypothesis", "Supports"\n"2,5",1,A,d1  d2\n4,2,B,d2 d3\n"0,5",3,C,d3',
        pd.DataFrame(DICTS).to_csv(),
        "\n".join(map(json.dumps, DICTS)),
    ],
)
def test_a_table_as_people_save_it(text):
    assert from_table(text).to_json() == reasoner.interpret(STATEMENTS).to_json()


@pytest.mark.parametrize(
    "rows", [ROWS, DICTS, iter(DICTS), pd.DataFrame(DICTS), pl.DataFrame(DICTS)], ids=type
)
def test_rows_from_python(rows):
    expected = reasoner.interpret(STATEMENTS).to_json()
    assert reasoner.interpret(Hypotheses(rows)).to_json() == expected


@pytest.mark.parametrize("kept", [slice(0), slice(-9), slice(-300, None)])
def test_a_damaged_parquet_file(tmp_path, kept):
    pl.DataFrame(DICTS).write_parquet(path := tmp_path / "t.parquet")
    path.write_bytes(path.read_bytes()[kept])
    with pytest.raises(reasoner.InputError, match="this file is not Parquet, or is damaged"):
        reasoner.interpret(path)


def test_a_parquet_file_with_lists(tmp_path):
    pl.DataFrame(DICTS).write_parquet(tmp_path / "t.parquet")
    expected = reasoner.interpret(STATEMENTS).to_json()
    assert reasoner.interpret(tmp_path / "t.parquet").to_json() == expected


@pytest.mark.parametrize(
    ("text", "message", "line"),
    [
        ("hypothesis,supports,score\nA,d,1", "this table has no column of weights", 1),
        ("track,supports,weight\nA,d,1", "this table has no column of `hypothesis`", 1),
        (
            "hypothesis,supports,weight,probability",
            "this table has more than one column of weights",
            1,
        ),
        ("track,hits,score\nA,d,1", "this table has no header of hypotheses", 1),
        (TABLE[:27], "this table has no hypothesis", 1),
        (TABLE + "D,d4,", "this row has no weight", 5),
        (TABLE + ",d4,1", "this row has no name", 5),
        (TABLE + "D,d4,d5,1", "this row has 4 cells, but the table has 3 columns", 5),
        (TABLE + "Total,,7", "this row looks like a total", 5),
        (TABLE + "D,d4,0", "`0` cannot be `weight`", 5),
        (TABLE + 'D,d4,"1,234"', "the comma in `1,234` may mark decimals or thousands", 5),
        (TABLE + "A,d4,1", "`A` is already declared at t.csv:2:1", 5),
        (TABLE + 'D,"d4,1\nE,d5,1', "this row has a quote that is never closed, or is too long", 5),
        (TABLE + "hypothesis,supports,logweight", "this header differs from the one on line 1", 5),
        (TABLE[:27] + 'A,"0,1",1\nB,"1,2",1', "`0,1` may be one support or several", 2),
        (TABLE + "D,0 1;1 2,1", "`0 1;1 2` can be split into supports in more than one way", 5),
        (TABLE + "D,[d4 d5,1", "`[d4 d5` has brackets that do not match, or nest too deeply", 5),
    ],
)
def test_bad_tables(text, message, line):
    with pytest.raises(InputError) as caught:
        from_table(text)
    assert (caught.value.message, caught.value.place.line) == (message, line)


@pytest.mark.parametrize(
    "spelled",
    [
        list,
        tuple,
        set,
        frozenset,
        np.array,
        json.dumps,
        lambda pairs: json.dumps(pairs, separators=",:"),
        lambda pairs: repr(np.array(pairs, np.int32)),
        lambda pairs: list(np.array(pairs)),
        lambda pairs: [tuple(own) for own in np.array(pairs)],
        lambda pairs: " ".join(map(str, pairs)),
    ],
)
def test_a_support_may_be_a_tuple(spelled):
    tracks = {"A": [(0, 1), (1, 2)], "B": [(0, 2), (1, 1), (2, 10)], "C": [(0, 1)], "D": []}
    rows = [
        {"hypothesis": name, "supports": spelled(pairs), "logweight": 5.2}
        for name, pairs in tracks.items()
    ]
    for result in (
        from_table(pd.DataFrame(rows).to_csv()),
        from_table(pd.DataFrame(rows).to_json(orient="records", lines=True)),
        reasoner.interpret(Hypotheses(rows)),
    ):
        assert {h.name: set(h.support) for h in result.hypotheses} == {
            name: set(map(str, pairs)) for name, pairs in tracks.items()
        }


def test_tuples_that_share_members_do_not_conflict():
    text = 'hypothesis,supports,logweight\nA,"[(0, 1), (1, 2)]",5.2\nB,"[(0, 2), (1, 1)]",3.1'
    (best,) = from_table(text).interpretations
    assert (best.hypotheses, best.probability) == (("A", "B"), 1)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("['front door', \"it's, (so\"]", {"front door", "it's, (so"}),
        ("('d1',)", {"d1"}),
        ("[np.str_('d1'), np.int64(2)]", {"d1", "2"}),
        ("[Hit(scan=0, id=1), Hit(scan=1, id=1)]", {"Hit(scan=0, id=1)", "Hit(scan=1, id=1)"}),
        ("x[0] f(a,b) o'clock", {"x[0]", "f(a,b)", "o'clock"}),
    ],
)
def test_a_name_keeps_what_is_inside_its_quotes_or_brackets(cell, expected):
    table = pd.DataFrame([{"hypothesis": "A", "supports": cell, "weight": 2}]).to_csv()
    assert set(from_table(table).hypotheses[0].support) == expected


def test_numbered_tracks_are_not_their_numbered_detections():
    result = from_table("hypothesis,supports,weight\n1,1 2,2\n2,2 3,3")
    assert [(h.name, h.support) for h in result.hypotheses] == [
        ("1", ("#1", "#2")),
        ("2", ("#2", "#3")),
    ]


def test_statements_may_join_a_table():
    assert from_table(TABLE, "conflict A, C").count == 3


def test_an_extension_reads_conflicts_both_ways(tmp_path):
    (tmp_path / "my.lp").write_text(':- chosen(H), conflict(H, "A"), conflict("C", H).')
    result = reasoner.interpret(STATEMENTS, extensions=tmp_path / "my.lp")
    assert [own.hypotheses for own in result.interpretations] == [("A", "C")]


def test_the_report_leads_with_the_group_most_in_doubt():
    rows = [(f"sure{i}", f"d{i}", 99) for i in range(900)] + [("weak", "d0", 1)]
    rows += [("left", "x", 3), ("right", "x", 2), ("up", "y", 9), ("down", "y", 1)]
    result = reasoner.interpret(Hypotheses(rows))
    assert [part.hypotheses for part in result.parts] == [
        ("left", "right"),
        ("down", "up"),
        ("sure0", "weak"),
    ]
    assert result.to_text().split("\n\n")[2:5] == [
        "In a group of 2 hypotheses:\n  60.0%  left\n  40.0%  right",
        "In a group of 2 hypotheses:\n  90.0%  up\n  10.0%  down",
        "In 1 other contested group, the best set is at least 95% sure.",
    ]
    page = result.to_html()
    assert page.index("In a group of 2") < page.index(">#1<")


def test_it_says_when_unrelated_hypotheses_sway_the_winner():
    own = """evidence a, b = 0.5; evidence c = 0.05
    hypothesis A from a; hypothesis B from b; hypothesis W from a, b, c needs 30"""
    other = "evidence z1, z2, z3 = 1; hypothesis Z from z1, z2, z3"
    alone, beside = (reasoner.interpret(own, *more, alternatives=False) for more in ([], [other]))
    assert alone.interpretations[0].hypotheses == ("A", "B")
    assert beside.interpretations[0].hypotheses == ("W", "Z")
    assert "normalised as a whole" in beside.to_text()
    assert "normalised as a whole" not in alone.to_text()


def test_it_says_under_the_ranking_what_only_maximality_keeps(examples):
    tracks = examples / "tracks.scn"
    assert reasoner.interpret(tracks).to_text().split("\n\n")[2].replace("\n", " ") == (
        "Despite a weight below 1, the best set holds ghost, only because sets must be maximal: "
        "nothing that fits may be left out. If weights are odds, give --optional."
    )
    assert "must be maximal" in reasoner.interpret("hypothesis H weight 0.2").to_html()
    assert "maximal" not in reasoner.interpret(tracks, optional=True).to_text()
    assert "maximal" not in reasoner.interpret(examples / "figure1.scn").to_text()


def test_the_hypotheses_as_a_table(cli):
    text = "hypothesis A weight 3; hypothesis B weight 1; conflict A, B"
    assert cli("interpret", "-e", text, "--csv", "--ranking-only").out == (
        "hypothesis,best,marginal,exact\nA,true,,true\nB,false,,true\n"
    )


def test_optional_facts_have_an_answer_set_for_each_interpretation(cli, examples, tmp_path):
    facts = cli("facts", examples / "tracks.scn", "--optional").out
    (tmp_path / "facts.lp").write_text(facts)
    folder, command = (shlex.split(line[2:]) for line in facts.splitlines()[1:3])
    words = [word.replace("$E", folder[0][2:]) for word in command[1:]]
    ran = subprocess.run([sys.executable, *words], cwd=tmp_path, capture_output=True, text=True)
    assert ran.stdout.count("Answer:") == 14


def test_ranking_only(cli, examples):
    document = json.loads(cli("interpret", examples / "tracks.scn", "--ranking-only", "--json").out)
    assert document["count"] is None and document["proven"]
    assert {own["marginal"] for own in document["hypotheses"]} == {None}
    assert document["interpretations"][0]["log_score"] == approx(11.5 + math.log(0.2))
