"""Logs from end to end, and the rates learned from them."""

import math
import random
from itertools import pairwise

import pytest
from pytest import approx

import reasoner
from reasoner import Rows, Text


def simulate(rng, eps, eps_not, steps):
    values = [True]
    for _ in range(steps):
        values.append(values[-1] != (rng.random() < (eps if values[-1] else eps_not)))
    return values


def assert_recovers(rates, values, eps, eps_not):
    error = 5 / math.sqrt(sum(x != y for x, y in pairwise(values)) / 2)
    assert (rates.eps, rates.eps_not) == (approx(eps, rel=error), approx(eps_not, rel=error))


def test_fit_from_sparse_samples():
    rng = random.Random(0)
    values = simulate(rng, 0.01, 0.03, 400_000)
    rows = [(t, "a", values[t]) for t in rng.sample(range(len(values)), 20_000)]
    assert_recovers(reasoner.fit(Rows(rows)).fluents["a"], values, 0.01, 0.03)


def test_fit_from_unreliable_samples():
    rng = random.Random(1)
    values = simulate(rng, 0.01, 0.02, 20_000)
    rows = [(t, "up", values[t] == (rng.random() < 0.9)) for t in range(0, len(values), 8)]
    assert_recovers(
        reasoner.fit(Rows(rows), "reliability(*) = 0.9").fluents["up"], values, 0.01, 0.02
    )


def test_fit_through_disjunctions():
    rng = random.Random(2)
    a, b = simulate(rng, 0.01, 0.02, 15_000), simulate(rng, 0.02, 0.02, 15_000)
    seen = {"a": lambda t: a[t], "either": lambda t: a[t] or b[t], "both": lambda t: a[t] and b[t]}
    rows = [(t, name := rng.choice(list(seen)), seen[name](t)) for t in range(0, len(a), 5)]
    fluents = reasoner.fit(Rows(rows), "define either = a | b; define both = a & b").fluents
    assert_recovers(fluents["a"], a, 0.01, 0.02)
    assert_recovers(fluents["b"], b, 0.02, 0.02)


def test_fitted_rates_can_be_fed_back():
    text = "[09:00, 09:40] a; [09:41, 09:50] ~a; [09:51, 10:30] a & b\n"
    text += "transient x; [09:00, 09:02] x; [09:03] ~x; eps(~a) = 0.2/min"
    fitted = reasoner.fit(text)
    again = {rates.variable: rates for rates in reasoner.explain(text, str(fitted)).rates}
    for name, rates in fitted.fluents.items():
        assert again[name][1:4] == approx(rates[1:4], rel=1e-5)
    assert fitted.fluents["x"].p == approx(0.75, abs=1e-4)
    assert fitted.fluents["a"].eps_not == approx(0.2)
    assert (fitted.fluents["b"].eps, fitted.fluents["b"].bounded) == (
        approx(0.5 / 40),
        ("eps", "eps_not"),
    )


def test_rates_are_estimated_from_rows():
    result = reasoner.explain(Text("time,a\n0,on\n10,on\n20,off\n24,on\n", "a.csv", log=True))
    assert result.rates[0][2:5] == (approx(1 / 20), approx(1 / 4), "estimated")
    assert "estimated" in str(result)


def test_a_fridge_is_shut_between_its_openings():
    log = Text("start,end,name\n10,12,fridge\n30,35,fridge\n0,50,light\n", "open.csv", log=True)
    asked = ["[20] fridge", "[11] fridge", "[12] fridge"]
    assert [q.verdict for q in reasoner.query(log, formulas=asked).queries] == [
        "impossible",
        "certain",
        "impossible",
    ]


def test_clashing_rows_are_quoted():
    with pytest.raises(reasoner.Contradiction) as caught:
        reasoner.explain(
            "define path = a & b; [5] ~a",
            Text("t,name,value\n4,path,ok\n5,path,ok\n", "p.csv", log=True),
        )
    assert [(p.file, p.line, p.text) for p in caught.value.statements][-1] == (
        "p.csv",
        3,
        "[5] path",
    )


def test_a_data_frame_is_rows():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(
        {"pump": [True, False]}, pandas.to_datetime(["2026-01-01 10:00", "2026-01-01 11:00"])
    )
    records = pandas.DataFrame(reasoner.explain(Rows(frame)).records())
    assert records.loc[0, ["variable", "to"]].tolist() == [
        "pump",
        pandas.Timestamp("2026-01-01 11:00"),
    ]


def test_probes_name_the_links(examples):
    best = reasoner.explain(examples / "network.scn", examples / "probes.csv").explanations[0]
    assert [(s.fluent, s.end.strftime("%H:%M")) for s in best.surprises] == [
        ("es", "09:25"), ("~es", "09:45"), ("wn", "10:15"), ("~wn", "10:35"),
    ]  # fmt: skip


def test_a_long_report_leads_with_a_summary_and_says_what_it_cuts():
    result = reasoner.explain(Rows([(t, "a", t % 5 > 0) for t in range(1, 5002)]))
    lines = str(result).splitlines()
    assert lines[2] == "2,000 changes in a."
    assert lines[7].split() == ["sure", "what", "began", "ended", "lasted"]
    assert lines[8].split()[:6] == ["100%", "a", "became", "false", "5", "6"]
    assert "  ... 800 more spells left out; --full prints everything" in lines
    assert "left out" not in result.to_text(full=True)


def test_public_logs(data):
    api, website = (data / "logs" / "uptime" / f"{name}_report.log" for name in ("api", "website"))
    assert [len(reasoner.explain(log).explanations[0].surprises) for log in (api, website)] == [
        4,
        2,
    ]
    best = reasoner.explain(api, "reliability(*) = 0.8").explanations[0]
    assert [str(s.end) for s in best.surprises] == ["2026-04-01 15:31:00", "2026-04-01 23:03:00"]
    assert [place.line for place in best.discarded] == [63]
    assert "read as events" in " ".join(
        reasoner.explain(data / "logs" / "home" / "devices.csv").notices
    )
