"""Rows of Python objects are read as their CSV file would be."""

from datetime import date, datetime, time, timedelta, timezone
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from log_helpers import moments, stretches

from grammar.errors import InputError
from reasoner.inputs import Rows
from reasoner.inputs import read as read_inputs


def read(rows):
    return read_inputs([Rows(rows)], None)[1][0]


@pytest.mark.parametrize(
    "rows",
    [
        [(3, "#a", True), (7, "#a", False), (9, "#a", None)],
        [(np.int64(3), np.str_("#a"), np.True_), [7.0, "#a", np.float32(0)], (9, "#a", np.nan)],
        [{"time": 3, "name": "#a", "value": "on"}, {"value": 0, "name": "#a", "time": "7"}],
        [{"#a": True, "time": 3}, {"time": 7, "#a": False}, {"time": 9}],
    ],
)
def test_tuples_and_dicts(rows):
    log = read(iter(rows))
    assert stretches(log) == {"#a": [(3, 3, True), (7, 7, False)]}
    assert (list(log.series(1)[0].lines), log.notices) == ([1, 2], [])


def test_a_key_may_first_appear_late():
    rows = [{"time": t, "a": True} for t in range(2000)] + [{"time": 2000, "b": False}]
    assert stretches(read(rows))["b"] == [(2000, 2000, False)]


@pytest.mark.parametrize(
    ("cell", "expected", "precision"),
    [
        (date(2026, 3, 25), "2026-03-25", 86_400_000_000),
        (time(18, 15), "18:15:00", 1_000_000),
        (datetime(2026, 3, 25, 18, 15, 0, 250_000), "2026-03-25T18:15:00.250000", 1000),
        (
            datetime(2026, 3, 25, tzinfo=timezone(timedelta(hours=1))),
            "2026-03-25T00:00:00+01:00",
            1_000_000,
        ),
        (np.datetime64("2026-03-25T18:15:00.000001900"), "2026-03-25T18:15:00.000001", 1),
    ],
)
def test_time_objects(cell, expected, precision):
    log = read([(cell, "a", True)])
    assert (moments(log), log.stamps.precision) == ({"a": [(expected, True)]}, precision)


def test_a_data_frame():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame(
        {
            "time": pd.to_datetime(["2026-03-25 18:15", "2026-03-25 18:16", None]),
            "door": pd.array([True, None, None], dtype="boolean"),
            "pump": [np.nan, 0.0, np.nan],
        }
    )
    expected = {"door": [("2026-03-25T18:15:00", True)], "pump": [("2026-03-25T18:16:00", False)]}
    assert moments(read(frame.to_dict("records"))) == expected
    assert moments(read(frame.itertuples(index=False))) == expected
    assert moments(read(frame)) == expected
    assert moments(read(frame.set_index("time"))) == expected


@pytest.mark.parametrize("library", ["polars", "lazy", "pandas", "pyarrow"])
def test_columnar_tables(library):
    first = datetime(2026, 3, 25, 18, 15, tzinfo=ZoneInfo("Europe/Berlin"))
    columns = {
        "time": [first, first + timedelta(milliseconds=250)],
        "name": ["a", "a"],
        "value": [1.0, 0.0],
        "extra": [[1], []],
    }
    module = pytest.importorskip("polars" if library == "lazy" else library)
    build = {"pyarrow": "table", "lazy": "LazyFrame"}.get(library, "DataFrame")
    assert moments(read(getattr(module, build)(columns))) == {
        "a": [("2026-03-25T18:15:00+01:00", True), ("2026-03-25T18:15:00.250000+01:00", False)]
    }


def test_a_pandas_column_may_mix_types():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame({"time": [1, 2, 3], "name": ["a"] * 3, "value": [True, "off", None]})
    assert stretches(read(frame)) == {"a": [(1, 1, True), (2, 2, False)]}


@pytest.mark.parametrize(
    ("rows", "place", "message"),
    [
        ([(3, "a", True), (4, "a", "ture")], "<rows>:2:7", "`ture` is not a Boolean value"),
        ([(3, "a", True), (None, "a", True)], "<rows>:2:1", "this time is missing"),
        ([(3, "a", True), (10**5000, "a", True)], "<rows>:2:1", "`inf` is not a time"),
        (["time", "door"], "<rows>:1:1", "this row is of type `str`"),
        ([{"time": 3, "a": 1}, (4, 1)], "<rows>:2:1", "this row is of type `tuple`"),
        ([], "<rows>:1:1", "this log holds no observation"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(rows, place, message):
    with pytest.raises(InputError) as caught:
        read(rows)
    assert (str(caught.value.place), caught.value.message) == (place, message)
