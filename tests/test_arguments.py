"""An argument of another type than the usual one is accepted, or refused by name."""

from datetime import timedelta

import numpy as np
import pytest

import reasoner
from reasoner import InputError, LogOptions, Monitor, Text

FLIP = "[0] a; [5] ~a"


@pytest.mark.parametrize(
    ("text", "zone"),
    [
        ("[0] a", None),
        ("[0] a; [15] b; [20] ~a | ~b", None),
        ('variable m in {"stand by", 7}; [0] m = "stand by" & ~"a b"; [5] m = 7 & "a b"', None),
        ("[09:00] a; [09:20] ~a", None),
        ("[2026-03-01] a; [2026-03-09] ~a", None),
        ("[2026-03-01T09:00:00.25Z] a; [2026-03-01T09:00:01Z] ~a", None),
        ("[2026-03-29 01:00] a; [2026-03-29 04:00] ~a", "Europe/Berlin"),
    ],
)
def test_check_takes_the_surprises_of_an_explanation(text, zone):
    logs = LogOptions(zone=zone)
    for found in reasoner.explain(text, logs=logs).explanations:
        result = reasoner.check(text, surprises=found.surprises, logs=logs)
        assert (result.explanation, result.minimal, result.compact) == (True, True, True)


@pytest.mark.parametrize("surprises", [reasoner.Surprise(0, 5, "a", True), ["<a, 0, 5>"]])
def test_check_takes_one_surprise_or_a_list_of_texts(surprises):
    assert reasoner.check(FLIP, surprises=surprises).compact


@pytest.mark.parametrize("name", ["host", 2, ["host"]])
def test_a_column_may_be_a_number_and_one_needs_no_tuple(name):
    log = Text("n,host,value\n0,a,1\n5,a,0\n", log=True)
    result = reasoner.explain(log, logs=LogOptions(time_column=1, name_columns=name))
    assert result.explanations[0].surprises[0][:4] == (0, 5, "a", True)


def test_numpy_numbers_are_numbers():
    assert reasoner.next(FLIP, at=np.int64(7), timeout=np.int64(60)).time == 7


def test_a_monitor_reads_one_text_as_its_lines():
    assert [own[:3] for own in Monitor("eps(a) = 0.1").read("time,a\n1,on\n")] == [(1, "a", True)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: reasoner.count(FLIP, logs={"wide": True}),
            "`logs` must be a `LogOptions`, as in `LogOptions(wide=True)`, not `dict`",
        ),
        (
            lambda: reasoner.count(FLIP, logs=LogOptions(zone=1)),
            '`zone` must be a name such as "Europe/Berlin", not `int`',
        ),
        (
            lambda: reasoner.count(FLIP, timeout=timedelta(1)),
            "`timeout` must be a number of seconds, not `timedelta`",
        ),
        (
            lambda: reasoner.count(FLIP, executor=4),
            "`executor` must be a `concurrent.futures.Executor`, not `int`",
        ),
        (lambda: reasoner.explain(FLIP, top="3"), "`top` must be a whole number, not `str`"),
        (lambda: reasoner.query(FLIP, formulas=[5]), "each of `formulas` must be text, not `int`"),
        (
            lambda: reasoner.check(FLIP, surprises=[("a", 0, 5)]),
            "each of `surprises` must be text or a `Surprise`, not `tuple`",
        ),
        (
            lambda: reasoner.count(FLIP, reasoner.count(FLIP)),
            "an input must be text, a `Path` or a table, not `Count`",
        ),
        (lambda: reasoner.facts(Text(b"[0] a")), "`text` must be text, not `bytes`"),
        (
            lambda: reasoner.interpret(reasoner.Hypotheses(None)),
            "`rows` must be tuples, dicts or a table, not `NoneType`",
        ),
        (lambda: Monitor(FLIP, sure="0.9"), "`sure` must be a probability, not `str`"),
    ],
)
def test_a_wrong_type_is_named(call, message):
    with pytest.raises(InputError) as caught:
        call()
    assert caught.value.message == message
