"""Ready extensions, mistakes in a user's rules, and the facts under plain clingo."""

import os
import re
import subprocess
import sys

import pytest
from brute_force import random_world

import reasoner
from reasoner import InputError

CHOICE = "[0] a & b & c; [5] ~a | ~b; [5] ~a | ~c; [3] d; [9] ~d | ~e; [7] e"


@pytest.fixture
def rules(tmp_path):
    def write(text):
        (tmp_path / "my.lp").write_text(text, "utf-8")
        return tmp_path / "my.lp"

    return write


def kept(text, *extensions):
    found = reasoner.explain(text, top=None, extensions=extensions).explanations
    return sorted("".join(sorted(s.fluent for s in e.surprises)) for e in found)


def test_ready_extensions(rules):
    assert kept(CHOICE) == ["ad", "ae", "bcd", "bce"]
    assert kept(CHOICE, "fewest") == ["ad", "ae"]
    assert kept(CHOICE, "penalty", rules('penalty("a", 3). penalty("d", 2).')) == ["bce"]
    assert kept("[0] a & b; ([5] ~a) | ([9] ~b)", "latest") == ["b"]


def test_rules_may_link_parts_and_force_needless_changes(rules):
    assert kept(CHOICE, rules(':- surprise("a", _, _, _), holds("e", 9).')) == ["ae", "bcd", "bce"]
    assert kept("[0] a; [5] a | ~a", rules(':- holds("a", 5).')) == ["a"]


def test_optimising_needs_no_listing():
    text = "; ".join(f"[0] a{i} & b{i} & c{i}; [1] ~a{i} | ~b{i} & ~c{i}" for i in range(60))
    assert reasoner.count(text, extensions="fewest").count == 1


def test_costs_do_not_wrap(rules):
    text = "[0] a & b & c & d; ([2000000000] ~a & ~b & ~c) | ([2100000000] ~d)"
    assert kept(text, rules("#minimize { U, V : surprise(V, _, _, U) }.")) == ["d"]


def test_clock_times_are_ranks(rules):
    path = rules(':- surprise(_, _, T, _), stamp(T, "18:00:00").')
    assert kept("[18:00] a; [18:15] b; [18:20] ~a | ~b", path) == ["b"]


@pytest.mark.parametrize("name", ['x""). :- holds(_,_). %\\', "\0", "\udcff"], ids=ascii)
def test_names_stay_text(name):
    assert len(kept(f'[0] "{name}"; [1] ~"{name}"', "fewest")) == 1


def test_times_past_clingo_are_refused():
    with pytest.raises(reasoner.LimitError, match="past 2147483647"):
        kept("[0] a; [2147483648] ~a", "fewest")


def test_rules_that_allow_nothing(cli, rules):
    ran = cli("explain", "-e", CHOICE, "--with", rules(":- point(_, _)."))
    assert (ran.status, "allow no answer" in ran.err) == (1, True)


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        (":- holds(a, 5).", 10, "a variable is named by a string"),
        (':- holds(("a"; "z"), 5).', 16, "the input has no variable `z`"),
        (':- surprise("a", 1, _, _).', 18, "`1` is not a value"),
        (':- holds("a", "5").', 15, '`"5"` is not a time'),
        (':- hold("a", 5).', 4, 'atom does not occur in any rule head: hold("a",5)'),
        (
            ':- surprise("a", true, 0).',
            4,
            'atom does not occur in any rule head: surprise("a",true,0)',
        ),
        ('holds("a", 5).', 1, "`holds` may be read, not defined"),
        (":- _true(2).", 4, "atom does not occur in any rule head: _true(2)"),
        (":- not holds(V, 5).", 1, "'V' is unsafe"),
        (':- holds("a" 5).', 14, "syntax error, unexpected <NUMBER>"),
        (":- holds(“a”, 5).", 10, "unexpected `“`"),
        ("#program step(t).", 1, "only `#program base` is grounded"),
        ("#script (python)\npass\n#end.", 1, "an extension cannot run scripts"),
    ],
)
def test_a_mistake_is_reported_at_its_own_line(rules, text, column, message):
    path = rules(f"% Tür\n{text}\n")
    with pytest.raises(InputError) as caught:
        kept(CHOICE, path)
    assert str(caught.value.place) == f"{path}:2:{column}"
    assert caught.value.message.startswith(message)


def test_a_byte_order_mark_is_no_mistake(rules):
    assert kept(CHOICE, rules('\ufeff:- surprise("a", _, _, _).\r\n')) == ["bcd", "bce"]


def test_included_files_keep_their_own_lines(rules, tmp_path):
    (tmp_path / "other.lp").write_text('#include "my.lp".\n:- surprise("a", _, _, _).')
    assert kept(CHOICE, rules('#include "other.lp".')) == ["bcd", "bce"]
    (tmp_path / "other.lp").write_text("\n\n:- nonsense.")
    with pytest.raises(InputError, match=r"other\.lp:3:4"):
        kept(CHOICE, "fewest", rules('#include "other.lp".'))


def under_plain_clingo(facts, folder):
    """Run the command in the file's header, and return each answer's atoms."""
    (folder / "facts.lp").write_text(facts, "utf-8")
    script = "\n".join(line.removeprefix("% ") for line in facts.splitlines()[1:3])
    path = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    ran = subprocess.run(
        script,
        shell=True,
        cwd=folder,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert "SATISFIABLE" in ran.stdout and "info" not in ran.stderr
    return sorted(sorted(line.split()) for line in re.findall(r"Answer: .*\n(.*)", ran.stdout))


@pytest.mark.parametrize(
    "text",
    [
        CHOICE,
        "[0] a; [5] ~a",
        "[0] a | b",
        *(random_world(s, extras=True).text() for s in (1, 2, 4, 5)),
    ],
)
def test_facts_give_the_same_candidates(tmp_path, text):
    expected = [
        sorted(
            [
                f'surprise("{s.variable}",{str(s.was).lower()},{s.start},{s.end})'
                for s in e.surprises
            ]
            + [f'discarded("{place.file}",{place.line})' for place in e.discarded]
        )
        for e in reasoner.explain(text, top=None, candidates=True).explanations
    ]
    assert under_plain_clingo(reasoner.facts(text), tmp_path) == sorted(expected)


@pytest.mark.parametrize("name", ["figure1", "forces", "witnesses"])
def test_facts_give_the_same_interpretations(tmp_path, examples, name):
    path = examples / f"{name}.scn"
    found = reasoner.interpret(path, top=None).interpretations
    expected = sorted(sorted(f'chosen("{h}")' for h in i.hypotheses) for i in found)
    assert under_plain_clingo(reasoner.facts(path), tmp_path) == expected


@pytest.mark.parametrize(("start", "end"), [(0, 100), (0, 2000), ("08:00", "16:00")])
def test_a_written_out_handover_keeps_its_wide_windows(start, end):
    text = f"[{start}, {end}] a | b; [{start}] a & ~b; [{end}] b & ~a"
    best = reasoner.explain(text, top=1, extensions="fewest").explanations[0]
    assert best.probability == pytest.approx(0.5, abs=0.01)
