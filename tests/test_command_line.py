import gc
import json
import os
import shlex
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import BrokenExecutor, CancelledError
from itertools import combinations
from pathlib import Path

import pytest
from pytest import approx

import reasoner
from reasoner.cli.arguments import COMMANDS
from reasoner.cli.main import run
from reasoner.cli.workers import Workers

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
            ["explain", "-e", "[0] a", "--top", "-1"],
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


def group(leader):
    """Return the processor seconds used by each living process of a group."""
    used = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields = path.read_text().rpartition(")")[2].split()
        except OSError:
            continue
        if int(fields[2]) == leader and fields[0] != "Z":
            used[int(path.parent.name)] = int(fields[11]) / os.sysconf("SC_CLK_TCK")
    return used


def wait_until(condition):
    deadline = time.time() + 60
    while not condition():
        assert time.time() < deadline
        time.sleep(0.01)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("busy", [0, 1], ids=["starting", "solving"])
@pytest.mark.parametrize("ending", ["interrupt", "terminate", "kill"])
def test_any_ending_is_silent_and_leaves_no_worker(ending, busy):
    command = [*PROGRAM, "count", "-e", pigeons(13), "-e", pigeons(14, "q"), "--jobs", "2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as process:
        try:
            wait_until(lambda: sum(used >= busy for used in group(process.pid).values()) == 2)
            if ending == "interrupt":
                os.killpg(process.pid, signal.SIGINT)
            else:
                getattr(process, ending)()
            status = -signal.SIGKILL if ending == "kill" else 130
            assert (process.wait(60), process.stderr.read()) == (status, b"")
        finally:
            process.kill()
    wait_until(lambda: not group(process.pid))


@pytest.fixture
def pool():
    workers = Workers(2)
    yield workers
    workers.stop()


@pytest.fixture
def remote(pool):
    """A pool whose thread in this process is kept busy, so that tasks go to its one worker."""
    taken, done = threading.Event(), threading.Event()
    pool.submit(lambda: (taken.set(), done.wait()))
    assert taken.wait(60)
    yield pool
    done.set()


def test_workers_cost_no_imports_until_they_are_needed():
    script = """import sys
before = set(sys.modules)
from reasoner.cli.workers import Workers
Workers(4).stop()
print({"subprocess", "pickle", "queue", "concurrent", "numpy"} & (set(sys.modules) - before))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_this_process_works_while_the_workers_start(pool):
    assert pool.submit(os.getpid).result(60) == os.getpid()


def test_a_worker_is_a_fresh_interpreter_on_the_same_code(remote):
    def ask(*call):
        return remote.submit(*call).result(60)

    assert ask(os.getpid) != os.getpid()
    assert not ask(gc.isenabled)
    assert ask(eval, "'pytest' in __import__('sys').modules") is False
    assert ask(eval, "__import__('reasoner').__file__") == reasoner.__file__
    assert ask(os.write, 1, b"noise") == 5
    assert ask(bytes.upper, b"x" * 10**6) == b"X" * 10**6


def test_a_task_that_fails_leaves_its_worker_usable(remote):
    with pytest.raises(reasoner.InputError, match="expected a formula"):
        remote.submit(reasoner.count, "[0] a |").result(60)
    for unpicklable in [(threading.Lock,), (id, threading.Lock())]:
        with pytest.raises(TypeError, match="pickle"):
            remote.submit(*unpicklable).result(60)
    assert remote.submit(abs, -1).result(60) == 1


def test_a_task_that_fails_in_this_process_raises_too(pool):
    with pytest.raises(ValueError, match="invalid literal"):
        pool.submit(int, "x").result(60)


def test_a_dead_worker_breaks_its_tasks(remote):
    for future in [remote.submit(os._exit, 1), remote.submit(abs, -1)]:
        with pytest.raises(BrokenExecutor):
            future.result(60)


def test_stopping_ends_running_and_waiting_tasks(remote):
    running, waiting = remote.submit(time.sleep, 600), remote.submit(abs, -1)
    wait_until(running.running)
    remote.stop()
    assert isinstance(running.exception(60), BrokenExecutor)
    with pytest.raises(CancelledError):
        waiting.result(60)
    with pytest.raises(RuntimeError, match="stopped"):
        remote.submit(abs, -1)


def test_jobs_change_no_answer(cli, examples):
    command = "explain", examples / "network.scn", examples / "probes.csv", "--json", "--jobs"
    assert cli(*command, 3) == cli(*command, 1)


def test_a_closed_pipe_is_silent():
    command = [*PROGRAM, "timeline", "--full", "-e", "[0, 9000] a | b"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (0, b"")


def test_a_table_that_the_deadline_cut_short_says_so(cli, examples):
    ran = cli("explain", examples / "sensor.scn", "--csv", "--timeout", "1e-9")
    assert (ran.status, ran.out.strip()) == (3, "")
    assert "the time ran out" in ran.err
