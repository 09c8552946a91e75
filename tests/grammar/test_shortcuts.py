"""A statement means the same, or is the same mistake, whether or not the grammar parses it."""

import random
import re

import pytest
from brute_force import random_timed, show
from reading import read

from grammar import InputError, notation, parse

ATOMS = ["a1", "b22", "p", '"x 1"', "m = 1", "m != x1", "m in {1, 2}", "é1", "atleast(1, a1, c)"]
OTHERS = [
    "<a1, 0, 5> | [1] a2",
    "<~m = 1, 0, 5>",
    "[1] not a1 & true @ 0.9",
    "[2026-01-01 10:00] a1",
    "[1] a1, [2] a2",
    "[1] do a1",
    "[9223372036854775807] a1",
    "eps(a1) = 0.1 if a2",
    "define d1 = a1 | ~a2",
    "hypothesis h1 from a1, a2 claims [1] a1 & a2",
    "true",
]


def varied(text, rng):
    """Change some digits, and add or drop some signs, wherever they may fall."""
    text = re.sub(r"\d", lambda digit: rng.choice(digit[0] * 9 + "0129"), text)
    if rng.random() < 0.5:
        text = re.sub("~", lambda _: rng.choice(["~", "~", "!", ""]), text)
        text = re.sub(r'(?<=[ (<~])(?=[a-zé"])', lambda _: rng.choice(["", "", "", "~"]), text)
    return text


def outcome(lines):
    try:
        return read("\n".join(lines))
    except InputError as error:
        return error.message, error.hint, error.place.position()


def test_statements_are_read_together_as_they_are_alone(seeds):
    for rng in map(random.Random, seeds):
        models = [show(random_timed(rng, ATOMS, 9, 2)), *rng.sample(OTHERS, 2)]
        good, meanings = [], []
        for line in (varied(rng.choice(models), rng) for _ in range(40)):
            alone = outcome([*[""] * len(good), line])
            if isinstance(alone, list):
                good.append(line)
                meanings += alone
            else:
                assert outcome([*good, line]) == alone
        assert outcome(good) == meanings


@pytest.mark.parametrize("sign", "~!¬")
def test_signs_need_no_further_parse(sign, monkeypatch):
    parsed, tokenize = [], notation.tokenize
    monkeypatch.setattr(notation, "tokenize", lambda *own: parsed.append(own) or tokenize(*own))
    blocks = parse(f"[0] a | {sign}b; [1] {sign}a | b; [2] a | b; [3] {sign}c | d")
    assert [block.stamped[0].starts for block in blocks] == [[0], [1, 3], [2]]
    assert len(parsed) == 1


def test_a_mark_is_seen_however_far_down():
    lines = [f"[{time}] a" + " # note" * (time % 300 == 256) for time in range(1000)]
    assert parse("\n".join(lines))[0].stamped[0].starts == list(range(1000))
