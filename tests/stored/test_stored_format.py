"""What worked in an earlier release still gives the same answers.

Folder `1` holds the examples of release 0.1.0 (commit d440f93), a few more inputs, and what its
`fit` printed for them, as `*_fit.scn`. `answers.json` maps each command to what that release
printed with `--json`. Those files are a record: never regenerate them.
"""

import json
from pathlib import Path

import pytest
from pytest import approx

FOLDER = Path(__file__).parent / "1"
ANSWERS = json.loads((FOLDER / "answers.json").read_text("utf-8"))

# That release moved a clock one step at a time, and a clock now runs continuously. The two differ
# by about a rate times a step in each gap, so the same things must be said with nearly the same
# probabilities. A tenth of a figure, or 0.04 in its logarithm, covers the rates in these files.
ON_A_CLOCK = {"network.scn", "shifts.scn"}


def figure(value, key, on_a_clock):
    if key == "log10_probability":
        return approx(value, abs=0.04 if on_a_clock else 1e-9)
    return approx(value, rel=0.1 if on_a_clock else 1e-9, abs=1e-15)


def untied(recorded, found):
    """Pair up two rankings, in which equally likely explanations may stand in either order."""

    def what(explanation):
        return [[s[key] for key in ("fluent", "from", "to")] for s in explanation["surprises"]]

    found = list(found)
    for i, old in enumerate(recorded):
        tied = [
            j for j, new in enumerate(found) if new["probability"] == approx(old["probability"])
        ]
        for j in tied:
            if j > i and what(found[j]) == what(old) != what(found[i]):
                found[i], found[j] = found[j], found[i]
    # The tenth may tie with an eleventh.
    if len(recorded) == 10 and what(found[-1]) != what(recorded[-1]):
        recorded = [*recorded[:-1], {"probability": recorded[-1]["probability"]}]
    return recorded, found


def assert_kept(recorded, found, on_a_clock, path=()):
    """Compare two documents. An object may have gained keys, as `rates` may have gained names."""
    if isinstance(recorded, dict):
        assert recorded.keys() <= found.keys(), path
        for key, value in recorded.items():
            assert_kept(value, found[key], on_a_clock, (*path, key))
    elif isinstance(recorded, list):
        assert len(found) == len(recorded), path
        if path[-1] == "explanations":
            recorded, found = untied(recorded, found)
        for i, (old, new) in enumerate(zip(recorded, found)):
            assert_kept(old, new, on_a_clock, (*path, i))
    elif isinstance(recorded, float):
        assert found == figure(recorded, path[-1], on_a_clock), path
    else:
        assert (type(found), found) == (type(recorded), recorded), path


@pytest.mark.parametrize("command", ANSWERS)
def test_a_recorded_answer_is_still_given(cli, monkeypatch, command):
    monkeypatch.chdir(FOLDER)
    words = command.split()
    ran = cli(*words, "--json")
    assert ran.status == 0, ran.err
    assert_kept(ANSWERS[command], json.loads(ran.out), bool(ON_A_CLOCK & set(words)))


def test_every_stored_input_is_used():
    used = {word for command in ANSWERS for word in command.split()}
    assert {path.name for path in FOLDER.iterdir()} - used == {"answers.json"}
