"""The program where its surroundings fail it: streams, executors, platforms and its own faults."""

import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import pytest

import reasoner
from reasoner.cli import workers
from reasoner.run import running, solve_in_batches

NOTICED = ["explain", "--json", "-e", "[0] a; [5] ~a; evidence e"]
PARTS = "[0] a & b & c & d & e; [5] ~a | ~b; [7] ~c | ~d | ~e"
LINUX = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")


def redirected(redirection, *arguments, stdin=""):
    command = ["sh", "-c", f'"$@" {redirection}', "sh", sys.executable, "-m", "reasoner"]
    return subprocess.run([*command, *arguments], input=stdin, capture_output=True, text=True)


def python(program, *arguments):
    command = [sys.executable, "-c", program, *arguments]
    return subprocess.run(command, capture_output=True, text=True)


@LINUX
@pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full"])
def test_a_broken_standard_error_costs_neither_the_result_nor_the_status(redirection):
    ran = redirected(redirection, *NOTICED)
    assert (ran.returncode, len(json.loads(ran.stdout)["explanations"])) == (0, 1)
    ran = redirected(redirection, "watch", "-e", "eps(a) = 0.1", "-", "--json", stdin="t,a\n1,on")
    assert (ran.returncode, json.loads(ran.stdout)["variable"]) == (0, "a")
    for text, status in (("[0] a & ~a", 1), ("[0] a &", 2)):
        ran = redirected(redirection, "explain", "-e", text)
        assert (ran.returncode, ran.stdout) == (status, "")


@LINUX
@pytest.mark.parametrize(
    ("redirection", "message"),
    [(">&-", "standard output is closed"), (">/dev/full", "No space left on device")],
)
def test_a_broken_standard_output_is_one_message(redirection, message):
    ran = redirected(redirection, "explain", "-e", "[0] a")
    assert (ran.returncode, ran.stderr) == (2, f"error: {message}\n")


@pytest.mark.parametrize("fault", ["ZeroDivisionError", "GeneratorExit"])
def test_an_internal_error_does_not_pass_for_a_contradiction(fault):
    ran = python(
        "from reasoner.cli import commands, main\n"
        f"def answer(options): raise {fault}\n"
        "commands.answer = answer; main.main()",
        *NOTICED,
    )
    assert ran.returncode == 70
    assert ran.stderr.endswith("error: this is a fault in reasoner, and not in the input\n")


def solve_each(solve, tasks):
    return solve_in_batches(partial(map, solve), tasks, [1] * len(tasks))


def test_a_timeout_bounds_the_wait_on_a_busy_executor():
    free = threading.Event()
    with ThreadPoolExecutor(1) as executor:
        blocker = executor.submit(free.wait, 60)
        with running(0.05, executor):
            assert solve_each(abs, [-1, -2]) == [None, None]
        with suppress(reasoner.Timeout):
            assert reasoner.explain(PARTS, timeout=0.5, executor=executor).timed_out
        assert blocker.running()
        free.set()


def test_a_tasks_own_timeout_error_is_not_the_deadline():
    def fail(task):
        raise TimeoutError

    with ThreadPoolExecutor(1) as executor, running(1e15, executor), pytest.raises(TimeoutError):
        solve_each(fail, [1, 2])


def test_workers_do_without_multiprocessing_and_so_without_its_semaphores():
    ran = python(
        "import sys; from reasoner.cli import main\n"
        "sys.modules['multiprocessing'] = sys.modules['_multiprocessing'] = None; main.main()",
        *["count", "-e", PARTS, "--jobs", "2"],
    )
    assert (ran.returncode, ran.stderr) == (0, "")


def test_more_workers_than_windows_can_wait_for_at_once(monkeypatch):
    """Each has a thread of its own. These stand-ins end before they are ready."""
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(workers, "_PROGRAM", "")
    pool = workers.Workers(64)
    try:
        with running(None, pool):
            assert solve_each(abs, range(-100, 0)) == list(range(100, 0, -1))
    finally:
        pool.stop()
    assert pool.size == 64


@pytest.mark.parametrize(
    "text",
    [
        '[0] "a\x1b[2J"',
        'variable m in {x, "\x9b"}; [0] m = x',
        '[0] "a\u202e"',
        'evidence e = 1; hypothesis "\x07" from e',
    ],
)
def test_facts_refuses_what_a_terminal_would_obey(cli, text):
    status, out, err = cli("facts", "-e", text)
    assert (status, out) == (2, "")
    assert err.startswith("error: a fact would hold the control character `\\")
    assert err.replace("\n", "").isprintable()


def test_facts_keeps_other_text_as_it_is():
    assert 'point("می\u200cرود\t\\\\",0)' in reasoner.facts('[0] "می\u200cرود\t\\"')
