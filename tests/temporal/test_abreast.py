"""Small parts that are summed abreast, against the same parts summed one by one."""

import random

import pytest
from pytest import approx

import reasoner
from reasoner import run
from reasoner.engine import abreast


def machines(rng, count=12):
    """Return machines of a few variables, with clauses, readings and rates of 0 among them."""
    lines = ["eps(*) = 0.01"]
    for i in range(count):
        atoms = [f"a{i}", f"~a{i}", f"b{i}", f"~b{i}"]
        if rng.random() < 0.5:
            lines.append(f"variable m{i} in {{x, y, z}}")
            atoms += [f"m{i} = x", f"m{i} != y"]
        lines += [f"[0] a{i}; [0] b{i} | a{i}; eps(a{i}) = {rng.choice([0, 0.002, 0.03])}"]
        for time in rng.sample(range(1, 40), rng.randint(1, 6)):
            formula = rng.choice([" | ", " | ", " xor "]).join(rng.sample(atoms[2:], 1) + atoms[:1])
            formula = rng.choice([formula, f"{rng.choice(atoms[2:])} | ~a{i}"])
            lines.append(f"[{time}] {formula}{rng.choice(['', '', ' @ 0.8'])}")
    return "; ".join(lines)


def flat(document):
    if isinstance(document, dict):
        return flat(list(document.items()))
    if isinstance(document, list | tuple):
        return [item for own in document for item in flat(own)]
    return [document]


@pytest.mark.parametrize(
    "ask",
    [
        lambda text: reasoner.explain(text, top=2).to_json(),
        lambda text: reasoner.explain(text, top=0).to_json(),
        lambda text: reasoner.timeline(text).to_json(),
    ],
)
def test_parts_abreast_give_what_each_gives_alone(seeds, ask, monkeypatch):
    monkeypatch.setattr(run, "_BATCHES", 1)
    for seed in seeds[: len(seeds) // 4]:
        text = machines(random.Random(seed))
        monkeypatch.setattr(abreast, "_MODELS", (10**9, 256))
        expected = flat(ask(text))
        monkeypatch.setattr(abreast, "_MODELS", (1, 5))
        assert flat(ask(text)) == approx(expected, abs=1e-10), seed


def test_parts_abreast_fit_as_they_do_alone(monkeypatch):
    text = machines(random.Random(0), 40).replace("eps(*) = 0.01", "eps(b*) = ?; eps(m*) = ?")
    found = reasoner.fit(text)
    monkeypatch.setattr(abreast, "_MODELS", (10**9, 256))
    assert found.log_likelihood == approx(reasoner.fit(text).log_likelihood, abs=1e-6)


def test_a_contradiction_among_many_parts_is_found(monkeypatch):
    monkeypatch.setattr(run, "_BATCHES", 1)
    clash = "[1] p | q; [1] ~p | q; [1] p | ~q; [1] ~p | ~q"
    with pytest.raises(reasoner.Contradiction) as error:
        reasoner.timeline(f"{machines(random.Random(1), 40)}; {clash}")
    assert [place.text for place in error.value.statements] == clash.split("; ")
