import json
import os
import shlex
import signal
import subprocess
import sys
import time
from itertools import combinations
from pathlib import Path

import pytest
from pytest import approx

import reasoner
from reasoner.cli.arguments import COMMANDS
from reasoner.cli.main import run

PROGRAM = [sys.executable, "-m", "reasoner"]


def pigeons(holes, prefix="p"):
    """Return clauses that no solver refutes within a test's lifetime."""
    rows = [[f"{prefix}{i}_{j}" for j in range(holes)] for i in range(holes + 1)]
    clauses = [" | ".join(row) for row in rows]
    clauses += [f"~{x} | ~{y}" for column in zip(*rows) for x, y in combinations(column, 2)]
    return "\n".join(f"[0] {clause}" for clause in clauses)


def test_explain_as_json(cli, examples):
    document = json.loads(cli("explain", examples / "cats.scn", "--json").out)
    best = {
        "probability": approx(0.797, abs=1e-3),
        "log10_probability": approx(-0.0986, abs=1e-4),
        "surprises": [{"fluent": "a", "from": 0, "to": 20, "probability": approx(0.801, abs=1e-3)}],
        "discarded": [],
    }
    assert (
        document.items()
        >= {"count": "2", "complete": True, "proven": True, "normalised": "all"}.items()
    )
    assert document["explanations"][0] == best == document["parts"][0]["explanations"][0]


def test_the_other_commands_as_json(cli, examples):
    def document(command, *options, name="cats"):
        return json.loads(cli(command, examples / f"{name}.scn", "--json", *options).out)

    assert document("count") == {"count": "2", "complete": True}
    assert document("check", "-s", "<a,0,20>") == {
        "explanation": True,
        "minimal": True,
        "compact": True,
        "counterexample": None,
    }
    (answer,) = document("query", "-q", "[12] a")["queries"]
    assert (answer["formula"], round(answer["probability"], 2), answer["verdict"]) == (
        "[12] a",
        0.52,
        "open",
    )
    assert document("timeline")["fluents"]["a"][0] == {"time": 0, "probability": 1}
    assert document("fit", name="sensor")["fluents"]["up"] == {
        "p": approx(10 / 11),
        "eps": 0.002,
        "eps_not": 0.02,
        "source": "given",
    }
    interpreted = document("interpret", name="figure1")
    assert interpreted["greedy"]["hypotheses"] == ["H1", "H2-h2"]
    assert interpreted["tree"] == [
        {
            "level": 0,
            "hypotheses": ["h1", "h2", "h3"],
            "unassociated": [],
            "bound": approx(0.164, abs=1e-3),
            "agrees": True,
        }
    ]


def test_files_standard_input_and_text_make_one_input(cli, tmp_path):
    (tmp_path / "one.scn").write_bytes("\ufeff[0] a\r\n".encode())
    (tmp_path / "b.txt").write_text("time;b\n15;on\n")
    arguments = tmp_path / "one.scn", "-e", "[20] ~a | ~b | ~c", "-", "--log", tmp_path / "b.txt"
    assert cli("count", *arguments, stdin="[1] c") == (0, "3\n", "")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["explain", "-e", "[0] a; [0] ~a"], 1, "error: the input contradicts itself"),
        (["explain", "-e", "[0] a |"], 2, "error: expected a formula after `|`\n --> <-e>:1:8"),
        (
            ["explain", "missing.scn"],
            2,
            "error: cannot read `missing.scn`: No such file or directory",
        ),
        (["explain"], 2, "error: there is no input"),
        (
            ["explain", "-e", "[0] a", "--top", "0"],
            2,
            "error: argument --top: expected a whole number",
        ),
        (["explian"], 2, "error: argument COMMAND: invalid choice"),
        (["interpret", "-e", "[0] a"], 2, "error: the input has no hypothesis or evidence"),
        (["interpret", "-e", "evidence a", "--level", "3"], 2, "error: there is no level 3"),
    ],
)
def test_failures(cli, arguments, status, message):
    ran = cli(*arguments)
    assert (ran.status, ran.out, ran.err[: len(message)]) == (status, "", message)


def test_closed_standard_input(monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", None)
    assert run(["explain", "-"]) == 2
    assert "standard input is closed" in capsys.readouterr().err


def test_other_encodings_are_refused_at_their_place(cli, tmp_path):
    (tmp_path / "old.scn").write_bytes("[0] a\n[1] Tür".encode("latin-1"))
    assert "old.scn:2:6" in cli("explain", tmp_path / "old.scn").err


def test_control_characters_do_not_reach_the_terminal(cli):
    name = '"\x1b[2J\x9b"'
    runs = [
        cli("explain", "--steps", "-e", f"[0] {name}; [1] ~{name}"),
        cli("explain", "-e", f"[0] {name}; [0] ~{name}"),
        cli("explain", "-e", f"[0] {name} |"),
        cli("timeline", "-e", f"[0] {name}"),
        cli("query", "-e", f"[0] {name}", "-q", f"[1] {name}"),
        cli("interpret", "-e", f"evidence {name} = 1; hypothesis H from {name}"),
    ]
    for ran in runs:
        assert "\\x1b[2J\\x9b" in ran.out + ran.err
        assert not {"\x1b", "\x9b"} & set(ran.out + ran.err)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_ends_with_an_example_that_runs(cli, command):
    example = cli(command, "--help").out.splitlines()[-1]
    assert cli(*shlex.split(example)[1:]).status == 0


def test_version(cli):
    assert cli("--version") == (0, f"reasoner {reasoner.__version__}\n", "")


def test_html_replaces_pages_only_and_whole(cli, tmp_path, monkeypatch):
    page, scenario = tmp_path / "page.html", tmp_path / "cats.scn"
    scenario.write_text("[0] a")
    assert cli("explain", "-e", "[0] a", "--html", scenario).status == 2
    assert cli("explain", scenario, "--html", page).status == 0
    written = page.read_text("utf-8")
    assert cli("explain", "-e", "[0] b; [0] ~b", "--html", page).status == 1

    def fill_the_disk(path, *_):
        path.write_bytes(b"<!DOC")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("pathlib.Path.write_text", fill_the_disk)
    assert "No space left" in cli("explain", "-e", "[0] b", "--html", page).err
    assert (page.read_text("utf-8"), scenario.read_text()) == (written, "[0] a")
    assert sorted(os.listdir(tmp_path)) == ["cats.scn", "page.html"]


def test_a_timeout_prints_what_was_found():
    text = "[0] a & b; [1] ~a | ~b; [2] a | b; [3] a | b\n" + pigeons(13)
    ran = subprocess.run(
        [*PROGRAM, "explain", "-e", text, "--timeout", "2", "--json"],
        capture_output=True,
        timeout=60,
    )
    document = json.loads(ran.stdout)
    assert (ran.returncode, document["complete"], document["timed_out"]) == (3, False, True)


def test_a_timeout_holds_while_clingo_is_grounding(tmp_path):
    (tmp_path / "slow.lp").write_text("n(1..2000). :- n(X), n(Y), n(Z), X * Y * Z = -1.")
    command = [*PROGRAM, "count", "-e", "[0] a", "--with", tmp_path / "slow.lp", "--timeout", "1"]
    ran = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (ran.returncode, ran.stdout[:10], ran.stderr) == (3, "Incomplete", "")


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_an_interrupt_is_silent_and_leaves_no_worker():
    command = [*PROGRAM, "count", "-e", pigeons(13), "-e", pigeons(14, "q"), "--jobs", "2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as process:
        tasks = Path(f"/proc/{process.pid}/task")
        while (
            process.poll() is None and len(list(tasks.iterdir())) < 4
        ):  # Until the pool's threads run.
            time.sleep(0.05)
        time.sleep(0.2)
        os.killpg(process.pid, signal.SIGINT)
        assert (process.wait(60), process.stderr.read()) == (130, b"")
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)


def test_a_closed_pipe_is_silent():
    command = [*PROGRAM, "timeline", "--full", "-e", "[0, 9000] a | b"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (0, b"")
