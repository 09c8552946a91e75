"""Pages and notebook fragments: what they draw, what they say they cut, and what they escape."""

import json
import os
import random
import re
import shutil
import subprocess
from dataclasses import replace
from html.parser import HTMLParser
from itertools import pairwise
from pathlib import Path

import pytest

import reasoner
from reasoner.clock import Clock
from reasoner.inputs import Rows
from reasoner.reports.html import ranking
from reasoner.reports.html.axis import Axis
from reasoner.reports.html.canvas import Canvas
from reasoner.results.explanations import Count, Reading
from reasoner.results.histories import Marginal, Timeline

EXAMPLES = Path(__file__).parent.parent / "examples"
CATS, FIGURE1 = EXAMPLES / "cats.scn", EXAMPLES / "figure1.scn"
NAMES = ["<img src=x>", "$a$", r"$\frac$", "</svg>", "--> &amp;", "{{ 7 * 7 }}", "猫"]
SENSOR, THERMOSTAT = EXAMPLES / "sensor.scn", EXAMPLES / "thermostat.scn"
NETWORK = EXAMPLES / "network.scn", EXAMPLES / "probes.csv"
NOISY = "reliability(*) = 0.9; eps(*) = 0.005"
LINKS = [f"l{i}" for i in range(25)]
RIVALS = f"[0] {' & '.join(LINKS)}; [10] ~({' & '.join(LINKS)}); eps(*) = 0.001"

RESULTS = {
    "log": lambda: reasoner.explain(*NETWORK),
    "changes alone": lambda: reasoner.explain(SENSOR, top=0),
    "no changes": lambda: reasoner.explain("[0] a", top=0),
    "many values": lambda: reasoner.explain(THERMOSTAT),
    "many values, changes alone": lambda: reasoner.explain(THERMOSTAT, top=0),
    "many values, timeline": lambda: reasoner.timeline(THERMOSTAT),
    "explain": lambda: reasoner.explain(CATS, steps=True),
    "count": lambda: reasoner.count(CATS),
    "check": lambda: reasoner.check(CATS, surprises="<a,0,15>"),
    "query": lambda: reasoner.query(CATS, formulas="[12] a"),
    "timeline": lambda: reasoner.timeline(CATS),
    "fit": lambda: reasoner.fit("[0] a; [5] ~a; [9] ~a"),
    "interpret": lambda: reasoner.interpret(EXAMPLES / "forces.scn"),
    "weights alone": lambda: reasoner.interpret(EXAMPLES / "witnesses.scn"),
    "evidence alone": lambda: reasoner.interpret(FIGURE1, level=0),
    "one time": lambda: reasoner.explain("[3] a"),
    "one time, timeline": lambda: reasoner.timeline("[3] a"),
}


class Page(HTMLParser):
    """Each element's tag, attributes and own text."""

    def __init__(self, html):
        super().__init__()
        self.elements, self._open, self.text = [], [], ""
        self.feed(html)
        assert not self._open

    def handle_starttag(self, tag, attrs):
        self.elements.append({**dict(attrs), "tag": tag, "text": ""})
        if tag != "meta":
            self._open.append(self.elements[-1])

    def handle_endtag(self, tag):
        assert self._open.pop()["tag"] == tag

    def handle_data(self, data):
        if self._open:
            self._open[-1]["text"] += data
            self.text += data

    def find(self, tag, kind=None):
        return [
            e
            for e in self.elements
            if e["tag"] == tag and (kind is None or kind in e.get("class", "").split())
        ]

    def texts(self, tag, kind=None):
        return [e["text"] for e in self.find(tag, kind)]

    def marks(self, kind):
        """The left and right end of each such mark in the picture, which follows its key."""
        pieces = self.find("path", kind)[-1]["d"].split("M")[1:]
        places = [list(map(float, re.findall(r"[\d.]+", piece)[::2])) for piece in pieces]
        return [(round(min(xs)), round(max(xs))) for xs in places]

    def rows(self):
        """The cells of each row of the tables, without the headings."""
        rows = []
        for e in self.elements:
            if e["tag"] == "tr":
                rows.append([])
            elif e["tag"] == "td":
                rows[-1].append(e["text"])
        return [row for row in rows if row]

    def times(self, kind, last):
        """The ends of such marks as times, on an axis that runs from 0 to `last`."""
        left, right = self.marks("ground")[0]
        return [tuple((x - left) / (right - left) * last for x in own) for own in self.marks(kind)]

    def notes(self):
        return " ".join(self.texts("p", "note"))


def show(result):
    return Page(result.to_html())


def noisy(truth, values, count, name="pump"):
    """A log in which a tenth of the rows are wrong."""
    draw = random.Random(1)
    rows = [("time", "name", "value")]
    for time in range(count):
        others = [value for value in values if value != truth(time)]
        rows.append((time, name, draw.choice(others) if draw.random() < 0.1 else truth(time)))
    return Rows(rows)


def named(name):
    scenario = f'[0] "{name}"; [5] ~"{name}" @ 0.9; eps(*) = 0.01'
    hierarchy = f'evidence "{name}" = 0.5; hypothesis "{name}2" from "{name}"'
    return [
        reasoner.explain(scenario),
        reasoner.explain(scenario, f'[6] ~"{name}"; [8] "{name}" @ 0.6; [9] ~"{name}"', top=0),
        reasoner.timeline(scenario),
        reasoner.interpret(hierarchy),
    ]


def valued(value):
    scenario = f'variable m in {{"{value}", y, z}}; [0] m = "{value}"; [5] m = y @ 0.9; [9] m = y'
    scenario += "; eps(m) = 0.01"
    return [reasoner.explain(scenario, top=top) for top in (10, 0)] + [reasoner.timeline(scenario)]


@pytest.mark.parametrize("kind", RESULTS)
def test_a_page_is_whole_self_contained_and_the_same_every_time(kind):
    result = RESULTS[kind]()
    html = result.to_html()
    page = Page(html)
    assert html.startswith("<!DOCTYPE html>") and html == RESULTS[kind]().to_html()
    assert result.to_text() in page.text
    assert not re.search(r"<script|<link|src=|href=|url\(|@import|https?:", html)


@pytest.mark.parametrize("kind", RESULTS)
def test_a_fragment_has_no_ids_and_styles_only_itself(kind):
    page = Page(RESULTS[kind]()._repr_html_())
    assert not {e["tag"] for e in page.elements} & {"html", "head", "body", "meta"}
    assert not any("id" in e for e in page.elements)
    (style,) = page.texts("style")
    selectors = [s.strip() for s in re.findall(r"([^{};]+)\{", style)]
    assert selectors and all(s.startswith("@") or ".reasoner" in s for s in selectors)


@pytest.mark.parametrize("name", NAMES)
def test_names_stay_text(name):
    for result, plain in zip(named(name), named("a")):
        page = show(result)
        assert any(name in text for text in page.texts("text", "name"))
        assert [e["tag"] for e in page.elements] == [e["tag"] for e in show(plain).elements]


@pytest.mark.parametrize("value", NAMES)
def test_values_stay_text(value):
    def tags(page):
        return [e["tag"] for e in page.elements if e.get("class") != "date"]

    for result, plain in zip(valued(value), valued("x")):
        page = show(result)
        assert any(value in text for text in page.texts("text", "scale"))
        assert tags(page) == tags(show(plain))


def test_the_lines_on_logs_stay_text_and_are_cut():
    page = show(replace(reasoner.explain(CATS), logs=("<img src=x>\x07",) * 7))
    assert page.texts("p", "log") == [r"<img src=x>\x07"] * 5 + ["And 2 more logs."]


def test_control_characters_are_spelled_out():
    result = Timeline(
        clock=Clock(), fluents={"a\x00\x1b\u202e": (Marginal(0, 0.5),)}, notices=("\x07",)
    )
    html = result.to_html()
    assert html.replace("\n", "").isprintable()
    assert Page(html).texts("text", "name") == [r'"a\x00\x1b\u202e"']


def test_a_long_name_is_shortened_and_kept_whole_as_a_tip():
    name = "a_very_long_name_that_goes_on_and_on_1"
    page = show(reasoner.explain(f"[0] {name}"))
    assert page.texts("text", "name") == ["a_very_long_…on_and_on_1"]
    assert name in page.texts("title") and "shortened" in page.notes()


def test_windows_run_between_their_observations():
    page = show(reasoner.explain(CATS))
    (a, _), (b, _) = page.marks("true")
    end = page.marks("open")[1][0]
    assert (b - a) / (end - a) == pytest.approx(15 / 20, abs=0.01)
    assert page.marks("fell-window") == [pytest.approx((x, end), abs=1) for x in (a, b)]
    assert page.texts("b") == ["79.7%", "19.9%", "0.399%"]
    assert {"#1 · 79.7%", "#2 · 19.9%"} <= set(page.texts("text"))
    assert not page.find("path", "rose")


def test_approximate_figures_are_marked_wherever_they_stand():
    page = show(reasoner.explain(CATS, exact=False))
    assert [text for text in page.texts("span", "aside") if text] == ["(≈80%)", "(≈20%)"]
    assert [text for text in page.texts("text") if "#" in text] == ["#1 · ≈80%", "#2 · ≈20%"]
    result = reasoner.durations("[0, 9] a; [10, 40] ~a")
    rough = tuple(own._replace(exact=False) for own in result.durations)
    assert show(replace(result, durations=rough)).texts("text", "scale") == ["≈10, ≈25.0%"]


def test_held_intervals_and_direction():
    page = show(reasoner.explain("[0, 4] ~a; [6, 10] a"))
    [(_, last_false)], [(first_true, _)] = page.marks("held-false"), page.marks("held")
    assert page.marks("rose-window") == [pytest.approx((last_false, first_true), abs=1)]
    assert not page.find("path", "fell")


def test_a_window_of_all_explanations_is_drawn_once():
    page = show(reasoner.explain(CATS, "[0] ~c; [20] c"))
    assert len(page.marks("rose")) == 1 and "#1, 2" in page.texts("text")


def test_the_small_print_is_outside_the_folded_report():
    page = show(reasoner.explain(EXAMPLES / "overlap.scn"))
    assert "their windows overlap" in page.notes()
    assert page.texts("h2") == ["Rates assumed, since none were given:"]


def test_each_value_has_a_labelled_row():
    page = show(reasoner.explain(THERMOSTAT))
    assert page.texts("text", "scale")[-3:] == ["heat", "cool", "(not forced)"]
    (heat, _), (cool, _) = page.marks("value")
    assert page.marks("left-window") == [pytest.approx((heat, cool), abs=1)]
    assert page.texts("text", "inside") == ["left heat"] and page.texts("span", "mark") == ["◆"]


def test_a_timeline_has_a_row_of_bars_for_each_value():
    page = show(reasoner.timeline(THERMOSTAT))
    assert page.texts("text", "scale")[-3:] == ["idle", "heat", "cool"]
    assert page.texts("text", "figure") == ["100%", "50.0%", "50.0%", "100%"]
    middles = [sum(ends) / 2 for ends in page.times("least", 100)]
    assert middles == pytest.approx([0, 50, 50, 100], abs=0.5)


def sixty_two(name="m"):
    values = [f"v{i}" for i in range(62)]
    observed = "; ".join(f"[{i}] {name} = {value}" for i, value in enumerate(values))
    return f"variable {name} in {{{', '.join(values)}}}; {observed}"


def test_sixty_two_values_have_rows_of_their_own():
    for result in (reasoner.explain(sixty_two()), reasoner.timeline(sixty_two())):
        labels = [e for e in show(result).find("text", "end") if e["text"].startswith("v")]
        assert [e["text"] for e in labels] == [f"v{i}" for i in range(62)]
        assert min(float(b["y"]) - float(a["y"]) for a, b in pairwise(labels)) >= 12


def test_a_sheet_of_tall_lanes_ends():
    result = reasoner.timeline(sixty_two())
    page = show(replace(result, fluents={f"m{i}": result.fluents["m"] for i in range(40)}))
    assert f"no room for {40 - len(page.texts('text', 'name'))} lanes" in page.notes()


def test_the_order_of_changes_inside_a_long_interval():
    page = show(reasoner.explain(EXAMPLES / "handover.scn"))
    assert "first ups became true, then mains became false" in page.texts("p")
    assert "likeliest times" in page.notes() and len(page.marks("covered")) == 2
    [(start, rose)], [(fell, end)] = page.marks("rose-window"), page.marks("fell-window")
    assert [rose, fell] == pytest.approx([(start + end) / 2] * 2, abs=3)


def test_a_time_between_evenly_spaced_ones_stays_between_them():
    axis = Axis(Clock(), [[0, 1, 1001]], 0, 200)
    assert [axis.x(time) for time in (0, 1, 501, 1001)] == [0, 100, 150, 200]


def test_a_log_leads_with_its_spells_and_ranks_only_what_is_in_doubt():
    page = show(reasoner.explain(*NETWORK))
    assert page.rows() == [
        ["99.97%", "es became false", "2026-03-25 09:10 – 09:25", "09:30 – 09:45", "6 to 34 min"],
        ["79.7%", "wn became false", "2026-03-25 09:55 – 10:15", "10:15 – 10:35", "1 to 39 min"],
        ["20.3%", "sw became false", "2026-03-25 10:10 – 10:15", "10:15 – 10:30", "1 to 19 min"],
    ]
    assert page.times("spell", 95) == [pytest.approx(own, abs=0.2) for own in [(10, 45), (55, 95)]]
    assert page.times("possible", 95) == [pytest.approx((70, 90), abs=0.2)]
    assert page.texts("h2") == ["In doubt: wn, sw"] and page.texts("b") == ["79.7%", "20.3%"]
    assert len(page.find("tr", "faint")) == 1 and "20 rows" in page.texts("p", "log")[0]


def test_readings_and_the_wrong_one_stand_at_their_times():
    page = show(reasoner.explain(SENSOR, top=0))
    read = [round(left) for left, _ in page.times("reading", 90)]
    assert read == list(range(0, 91, 10)) and len(page.marks("point")) == 10
    assert {round(sum(ends) / 2) for ends in page.times("wrong", 90)} == {20}
    corners = re.findall(r"([\d.]+) ([\d.]+)", page.find("path", "spell")[-1]["d"])
    steepest = min(pairwise(corners[:4]), key=lambda pair: float(pair[1][1]) - float(pair[0][1]))
    assert [round(float(x)) for x, _ in steepest] == [x for x, _ in page.marks("point")[4:6]]
    assert "[20] ~up" in page.rows()[-1][1] and not page.find("ol")


def test_a_noisy_sensor_shows_its_true_outages_on_a_small_page():
    outages = [(3000, 5000), (12_000, 12_400)]
    log = noisy(lambda t: not any(a <= t < b for a, b in outages), (True, False), 20_000)
    result = reasoner.explain(log, "reliability(*) = 0.9")
    page = show(result)
    sure = [own for own in page.times("spell", 20_000) if own[1] - own[0] > 100]
    assert sure == [pytest.approx(own, abs=40) for own in outages]
    assert f"{len(result.wrong_readings):,} wrong" in page.texts("text")
    assert f"{len(result.wrong_readings) - 100:,} more left out" in page.notes()
    assert "Readings are binned" in page.notes() and page.marks("wrong-share")
    assert not page.find("ol") and len(result.to_html()) < 60_000


def test_a_noisy_device_names_its_spells():
    values = ("idle", "heat", "cool")
    page = show(reasoner.explain(noisy(lambda t: values[t // 200], values, 600), NOISY, top=0))
    assert [text.split(" · ")[0] for text in page.texts("text", "inside")] == list(values)
    truth = [(0, 200), (200, 400), (400, 599)]
    assert page.times("spell", 599) == [pytest.approx(own, abs=6) for own in truth]


def test_a_spell_may_be_under_way_at_the_start_or_at_the_end():
    text = "[0] ~a; [10] a; [20] a; [30] ~a; [40] ~a; eps(a) = 0.001; eps(~a) = 0.01"
    page = show(reasoner.explain(text, top=0))
    (start, ended), (began, end) = page.marks("spell")
    places = [(x - start) / (end - start) for x in (ended, began)]
    assert places == pytest.approx([0.25, 0.5], abs=0.01)
    assert "spells of false" in page.texts("text")


def test_the_axis_of_spells_stays_to_scale():
    page = show(reasoner.explain("[0] a; [1] ~a; [100000] ~a", top=0))
    [(start, _)], [(next_step, _), (end, _)] = page.marks("true"), page.marks("false")
    assert start == next_step < end and "not to scale" not in page.notes()


def test_many_spells_show_the_longest_and_say_what_is_cut():
    rows = [(t, "pump", t % 4 != 1 and not 1000 <= t < 1100) for t in range(4000)]
    page = show(reasoner.explain(Rows(rows), "eps(pump) = 0.1; eps(~pump) = 0.3", top=0))
    assert page.texts("h2") == ["The 8 longest of 976 spells"] and len(page.rows()) == 8 + 500
    assert ["100%", "pump became false", "1000", "1100", "100 steps"] in page.rows()[:8]
    assert "476 more spells left out" in page.notes() and "counted by bin" in page.notes()


def test_of_many_names_those_that_show_the_change_are_drawn():
    defined = "; ".join(f"define p{i} = l{i} & l{i}" for i in range(100))
    rows = [(t, f"p{i}", not (i == 77 and t > 4)) for i in range(100) for t in range(10)]
    rows.append((2, "p90", False))
    page = show(reasoner.explain(defined, Rows(rows), NOISY, top=0))
    names = page.texts("text", "name")
    assert names == ["l77", "p77", "p90"]
    assert "1 of 100 variables" in page.notes() and "2 of 100 other names" in page.notes()


def test_a_reading_that_lasts_shows_among_binned_ones():
    brief = [Reading(0, 0, True, 0.0)] * 200
    result = reasoner.explain(SENSOR, top=0)
    page = show(replace(result, readings={"up": [*brief, Reading(10, 90, False, 0.0)]}))
    assert page.times("share", 90)[-1] == pytest.approx((10, 90), abs=0.5)


def test_probabilities_that_were_not_worked_out_are_marked():
    result = reasoner.explain(SENSOR, top=0)
    (track,) = result.tracks
    page = show(replace(result, tracks=[track._replace(chances=(None, *track.chances[1:]))]))
    assert len(page.marks("point")) == 9 and len(page.marks("unknown")) == 1


def test_long_alternatives_show_only_what_tells_them_apart():
    result = reasoner.explain(*NETWORK)
    part = result.parts[-1]
    shared = reasoner.explain("; ".join(f"[{t}] {'~' * (t % 2)}z" for t in range(9)))
    longer = [
        replace(own, surprises=shared.explanations[0].surprises + own.surprises)
        for own in part.explanations
    ]
    doubt = ranking.doubt(replace(part, explanations=tuple(longer)), result)
    assert doubt.title == "In doubt: wn, sw" and "Left out: 8 changes" in doubt.note
    assert [[line.name for line in own.lines] for own in doubt.ranking] == [["wn"] * 2, ["sw"] * 2]


@pytest.mark.parametrize("top", [0, 10])
def test_what_else_the_posterior_says_is_outside_the_folded_report(top):
    rivals = show(reasoner.explain(RIVALS, top=top))
    assert rivals.texts("h2")[0].startswith("One of 25 changes happened")
    trip = show(reasoner.explain("[0] a; [1000] a; eps(*) = 0.05", top=top))
    assert "a changed and changed back between 0 and 1000" in trip.texts("pre")[0]
    assert top or len(trip.marks("trip")) == 3
    wide = show(replace(reasoner.explain(CATS, top=top), too_wide=("a",)))
    assert "The likely changes of a are out of reach" in wide.notes()
    log = noisy(lambda t: t < 50, (True, False), 100)
    fitted = show(reasoner.explain(log, "reliability(pump) = ?", top=top))
    assert "Rows that are right, as fitted for each `?`:" in fitted.texts("h2")


def test_the_best_tree_and_the_conflicts_are_marked():
    page = show(reasoner.interpret(FIGURE1))
    assert sorted(page.texts("text", "plain")) == ["H1", "H2-h2"]
    counts = [len(page.marks(kind)) for kind in ("best", "best-support", "support", "conflict")]
    assert counts == [5, 3, 3, 1]


@pytest.mark.parametrize(
    "times",
    [
        ["0", "5", str(2**63 - 1)],
        [str(2**63 - 3), str(2**63 - 1)],
        ["18:00", "18:15"],
        ["2026-03-25", "2027-01-01"],
        ["2026-03-29T01:00+01:00", "2026-03-29T04:00+02:00"],
    ],
)
def test_the_axis_writes_times_as_the_input_does(times):
    page = show(reasoner.timeline("; ".join(f"[{time}] a" for time in times)))
    assert set(times) <= set(page.texts("text"))
    assert len(set(page.marks("point"))) == len(times)
    assert ("not to scale" in page.notes()) == (len(times) == 3)


@pytest.mark.parametrize(
    ("first", "last", "ticks"),
    [
        ("3", "4300", ["500", "1000"]),
        ("09:07", "17:00", ["10:00", "11:00"]),
        ("2026-01-20", "2026-12-01", ["2026-03-01", "2026-05-01"]),
        ("2026-03-25T01:07+05:30", "2026-03-25T23:00+05:30", ["2026-03-25T06:00+05:30"]),
    ],
)
def test_many_times_get_round_ticks(first, last, ticks):
    result = reasoner.timeline(f"[{first}] a; [{last}] a")
    clock = result.clock
    start = clock.distance(clock.moment(0), result.fluents["a"][0].time)
    axis = Axis(clock, [[clock.moment(start + i) for i in range(clock.span + 1)]], 0, 720)
    assert [text for _, text in axis.ticks][: len(ticks)] == ticks


def test_one_false_row_among_thousands_still_shows():
    rows = Rows([(time, "pump", time != 7000) for time in range(10_000)])
    explained, timeline = show(reasoner.explain(rows)), show(reasoner.timeline(rows))
    (left, right), (glitch, _) = explained.marks("dense")
    assert (glitch - left) / (right - left) == pytest.approx(0.7, abs=0.01)
    heights = re.findall(r" ([\d.]+)", timeline.find("path", "range")[-1]["d"])
    assert len(set(heights)) == 2 and len(heights) < 20
    assert "binned" in explained.notes() and "binned" in timeline.notes()


def test_too_many_variables_keep_those_that_change():
    text = "; ".join(f"[0] v{i}" for i in range(210)) + "; [0] z; [5] ~z"
    for result in (reasoner.explain(text), reasoner.timeline(text)):
        page = show(result)
        assert len(page.texts("text", "name")) == 200 and "z" in page.texts("text", "name")
        assert "211 variables" in page.notes()


def test_a_large_hierarchy_shows_rivals_and_says_what_it_cut():
    text = "\n".join(
        f"hypothesis a{i} weight 2; hypothesis b{i} weight 1; conflict a{i}, b{i}"
        for i in range(100)
    )
    page = show(reasoner.interpret(text))
    assert (
        "Level 1 shows 40 of 200 hypotheses; 20 of 100 members of the best tree; "
        "20 of 100 conflicts." in page.notes()
    )


def test_unknown_figures_leave_the_ranks():
    result = reasoner.explain(CATS)
    unknown = tuple(replace(e, log10_probability=None) for e in result.explanations)
    part = replace(result.parts[0], explanations=unknown, count=None, log10_minimal=None)
    part = replace(part, route="searched", proven=False)
    page = show(replace(result, explanations=unknown, parts=(part,), count=None, proven=False))
    assert page.texts("span", "rank") == ["#1", "#2"] and not page.find("b")
    assert "best found" in page.text and "may be likelier" in page.notes()


def test_a_result_cut_short_says_so():
    for result in (
        replace(reasoner.explain(CATS), explanations=(), count=None),
        replace(reasoner.interpret(FIGURE1), interpretations=(), count=None, greedy=None, tree=()),
        Timeline(clock=Clock(), fluents={"a": ()}),
    ):
        page = show(replace(result, timed_out=True))
        assert page.texts("p", "warning") == ["Incomplete: the time ran out."]
        assert not page.find("ol")


def test_counts_of_thousands_of_digits():
    assert show(Count(count=10**5000)).texts("pre") == ["1" + "0" * 5000]
    page = show(replace(reasoner.explain(CATS), count=10**5000))
    assert "About 1.00e5000 more are not shown." in page.notes()


def test_a_canvas_writes_its_layers_in_order_and_escapes_its_text():
    canvas = Canvas(100, ["back", "unused", "front"])
    canvas.label("name", 1.26, 2, "<b>", "right", whole="<b> & more")
    canvas.curve("front", (0, 0), (1, 2), (3, 4), (5, 6))
    canvas.stroke("back", -1.5, 10.04, 123456.7)
    canvas.line("back", (0, 0), (1, 1), (2, 0))
    assert canvas.svg(49.6, 'a "picture"') == (
        '<svg viewBox="0 0 100 50" role="img" aria-label="a &quot;picture&quot;" width="100">'
        '<path class="back" d="M-1.5 123456.7L10 123456.7M0 0L1 1L2 0" />'
        '<path class="front" d="M0 0C1 2 3 4 5 6" />'
        '<text class="name end" x="1.3" y="6">&lt;b&gt;<title>&lt;b&gt; &amp; more</title></text>'
        "</svg>"
    )


MEASURE = """<p id="host">A notebook</p><output></output><script>
const all = selector => [...document.querySelectorAll(selector)];
const style = selector => getComputedStyle(document.querySelector(selector));
const outside = text => {
  const a = text.getBoundingClientRect(), b = text.closest("svg").getBoundingClientRect();
  return !a.width || a.left < b.left - 2 || a.right > b.right + 2 || a.bottom > b.bottom + 2;
};
document.querySelector("output").textContent = JSON.stringify({
  paper: style(".reasoner").backgroundColor,
  margin: style("#host").marginTop,
  images: document.images.length,
  pictures: all(".sheet svg").length,
  clipped: all("text").filter(outside).map(text => text.textContent),
  unpainted: all("path").map(path => getComputedStyle(path))
    .filter(paint => paint.fill == "none" && paint.stroke == "none").length,
  scrolls: document.documentElement.scrollWidth > innerWidth,
});
</script>"""


@pytest.mark.parametrize(
    ("scheme", "width", "paper"), [(1, 1200, "rgb(255, 255, 255)"), (0, 520, "rgb(22, 24, 29)")]
)
def test_in_a_browser(tmp_path, scheme, width, paper):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("there is no Chromium on PATH")
    results = [
        *named("<img src=x>"),
        reasoner.explain(f"[0] a; [{2**63 - 1}] ~a"),
        *valued("W" * 30),
        reasoner.explain(*NETWORK),
        reasoner.explain(noisy(lambda t: t < 900, (True, False), 2000), NOISY),
        reasoner.explain(noisy(lambda t: "ab"[t < 900], "abc", 2000), NOISY, top=0),
        reasoner.explain(EXAMPLES / "handover.scn"),
        reasoner.interpret(EXAMPLES / "forces.scn"),
    ]
    notebook = tmp_path / "notebook.html"
    fragments = "".join(result._repr_html_() for result in results)
    notebook.write_text(f'<!DOCTYPE html><meta charset="utf-8">{fragments}{MEASURE}', "utf-8")
    command = [
        chromium,
        *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update"),
        f"--user-data-dir={tmp_path / 'profile'}",
        f"--window-size={width},800",
        f"--blink-settings=preferredColorScheme={scheme}",
        *("--dump-dom", notebook.as_uri()),
    ]
    ran = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120)
    assert json.loads(Page(ran.stdout).texts("output")[0]) == {
        "paper": paper,
        "margin": "16px",
        "images": 0,
        "pictures": len(results),
        "clipped": [],
        "unpainted": 0,
        "scrolls": False,
    }
