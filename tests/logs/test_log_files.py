"""Encodings, gzip, JSON Lines and Parquet."""

import gzip
import io
import subprocess
import sys

import polars as pl
import pytest
from log_helpers import read, refusal, values

from grammar.errors import InputError
from reasoner import inputs

CSV = "time,name,value\n3,Tür €,on\n7,Tür €,off\n"


def parquet():
    stream = io.BytesIO()
    pl.read_csv(CSV.encode()).write_parquet(stream)
    return stream.getvalue()


FILES = {
    "utf8.csv": CSV.encode(),
    "marked.csv": CSV.encode("utf-8-sig"),
    "utf16.tsv": CSV.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "windows.csv": CSV.encode("cp1252"),
    "log.ndjson": pl.read_csv(CSV.encode()).write_ndjson().encode(),
    "log.JSONL": pl.read_csv(CSV.encode()).write_ndjson().encode("utf-16"),
    "log.parquet": parquet(),
}


def from_file(path, data):
    path.write_bytes(data)
    return inputs.read([path], None)


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("name", FILES)
def test_every_format_says_the_same(tmp_path, name, packed):
    data = gzip.compress(FILES[name]) if packed else FILES[name]
    _, (log,) = from_file(tmp_path / (name + ".gz" * packed), data)
    assert values(log) == {"Tür €": [1, 0]}


def test_a_packed_log_is_named_without_both_suffixes(tmp_path):
    _, (log,) = from_file(tmp_path / "api.log.gz", gzip.compress(b"1,up\n"))
    assert values(log) == {"api": [1]}


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.csv.gz", gzip.compress(CSV.encode())[:-9], "this gzip file is damaged or cut short"),
        ("a.parquet", parquet()[:-9], "this file is not Parquet, or is damaged"),
        ("a.parquet", b"", "this file is not Parquet, or is damaged"),
        ("a.csv", b"1,\x81\x8d,on", "this file is not text in UTF-8, UTF-16 or Windows-1252"),
        ("a.jsonl", b"\n", "this log holds no observation"),
        ("a.jsonl", b"{}\n", "this log holds no observation"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damaged_files(tmp_path, name, data, message):
    with pytest.raises(InputError) as caught:
        from_file(tmp_path / name, data)
    assert (caught.value.place.file, caught.value.message) == (str(tmp_path / name), message)


def test_the_limit_on_size_holds_once_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(inputs, "MAX_BYTES", 2**20)
    with pytest.raises(InputError, match="is over 1 MiB"):
        from_file(tmp_path / "a.csv.gz", gzip.compress(b"1,on\n" * 2**18))


@pytest.mark.parametrize("odd", ["21.5", "NaN", '{"mean": 2}'])
def test_a_json_field_may_change_its_type(odd):
    rows = [(1, "a", "true"), (2**62 + 1, "a", '"off"'), (3, "b", odd)]
    log = read("\n".join(f'{{"time": {t}, "name": "{n}", "value": {v}}}' for t, n, v in rows))
    assert (values(log), log.stamps.latest) == ({"a": [1, 0]}, 2**62 + 1)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ('{"time": 2, "a": tr', "this line is not a JSON object"),
        ("[2, true]", "this line is not a JSON object"),
        ('{"time": "soon", "a": true}', "`soon` is not a time"),
    ],
)
def test_bad_json_is_shown_at_its_line(bad, message):
    error = refusal('{"time": 1, "a": true}\n\n' + bad)
    assert (error.place.line, error.message) == (3, message)


@pytest.mark.parametrize(
    ("text", "hinted"),
    [
        (CSV, True),
        ("2026-03-24 17:01, success\n2026-03-24 17:31, failed\n", True),
        ("Time (s)\tdoor\n1\ton\n", True),
        ('{"time": 1, "a": true}', True),
        ("[0] a; [1] b |\n[2] a; [3] b\n", False),
        ("transient a, b,\ntransient c, d\n", False),
    ],
)
def test_a_table_given_as_a_scenario_gets_a_hint(text, hinted):
    with pytest.raises(InputError) as caught:
        inputs.read([text], None)
    hint = "if this is a table of observations, give it after --log"
    assert (caught.value.hint == hint) == hinted


def test_a_scenario_alone_loads_no_library_for_logs():
    program = (
        "import sys, reasoner.inputs as inputs; from reasoner.logs.options import LogOptions; "
        "inputs.read(['[0] a'], LogOptions(zone='UTC')); "
        "sys.exit('polars' in sys.modules or 'charset_normalizer' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


@pytest.mark.parametrize("shapes", [1, 20])
def test_a_json_key_may_first_appear_late(shapes):
    lines = [f'{{"time": {t}, "a": true, "x{t % shapes}": null}}' for t in range(300)]
    log = read("\n".join([*lines, '{"time": 300, "a": false, "in": {"b": "on"}}']))
    assert values(log) == {"a": [1] * 300 + [0], "b": [1]}


def test_a_json_list_on_one_line_gets_a_way_out():
    assert "jq -c" in refusal('[{"time": 1, "a": true}, {"time": 2, "a": false}]').hint


def test_a_name_keeps_the_order_of_its_keys_in_a_large_object():
    parts = ["service", "host", "node", "device", "check"]
    fields = [f'"{key}": "{key[0]}"' for key in parts] + [f'"x{i}": 5' for i in range(60)]
    log = read(f'{{"time": 1, "status": "up", {", ".join(fields)}}}')
    assert values(log) == {"s.h.n.d.c": [1]}


@pytest.mark.parametrize("name", ["a−b", "°C", "Tür", "€", "µ"])
def test_a_short_file_in_utf8_is_not_taken_for_another_encoding(name):
    text = f"hypothesis,supports,logweight\nT1,{name},2\n"
    assert inputs.load(io.BytesIO(text.encode()), "a.csv", log=True).text == text
