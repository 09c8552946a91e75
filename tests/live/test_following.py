"""The command as a process, on a real pipe and on a file that grows and is rotated."""

import gzip
import json
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from reasoner import InputError
from reasoner.live.following import follow

HEADER = "time,name,value\n"
POSIX = pytest.mark.skipif(sys.platform == "win32", reason="signals, and renaming an open file")


@contextmanager
def watching(log, timeout=60, rates="eps(*) = 0.01"):
    command = ["watch", "-e", rates, str(log), "--json", "--timeout", str(timeout)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-m", "reasoner", *command], text=True, **pipes) as own:
        try:
            yield own
        finally:
            own.kill()


def send(stream, text):
    stream.write(text)
    stream.flush()


def heard(process):
    alert = json.loads(process.stdout.readline())
    return alert["time"], alert["value"]


def test_a_pipe():
    with watching("-") as process:
        send(process.stdin, HEADER + "1,a,on\n2,a,o")
        assert heard(process) == (1, True)
        send(process.stdin, "ff\n")
        assert heard(process) == (2, False)
        send(process.stdin, "3,a,on")
        process.stdin.close()
        assert heard(process) == (3, True)
        assert process.wait() == 0


def test_a_recovery_by_time_alone_waits_for_the_rest_of_its_time_or_for_silence():
    with watching("-", rates="eps(*) = 0.01; eps(~*) = 0.3") as process:
        send(process.stdin, HEADER + "10,b,0\n")
        assert heard(process) == (10, False)
        send(process.stdin, "20,a,1\n")
        assert heard(process) == (20, True)
        send(process.stdin, "20,b,0\n30,a,1\n")
        assert heard(process) == (30, True)


def test_the_deadline_holds_on_a_silent_pipe():
    with watching("-", timeout=1) as process:
        assert process.wait(30) == 3


@POSIX
@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM"])
def test_a_file_that_grows_and_is_rotated(tmp_path, ending):
    path = tmp_path / "probes.csv"
    path.write_text("")
    with watching(path) as process:
        with path.open("a") as file:
            send(file, HEADER + "1,a,on\n2,a,o")
            assert heard(process) == (1, True)
            send(file, "ff\n")
            assert heard(process) == (2, False)
            path.rename(tmp_path / "probes.csv.1")
            path.write_text("")
            send(file, "3,a,on\n")  # The writer has yet to hear of the new file.
            assert heard(process) == (3, True)
        path.write_text(HEADER + "0,a,off\n0,a,off\n4,a,off\n")
        assert heard(process) == (4, False)
        path.write_text("5,a,on\n")
        assert heard(process) == (5, True)
        process.send_signal(getattr(signal, ending))
        out, err = process.communicate()
        assert (process.returncode, out) == (130, "")
        assert f"left out 2 late rows so far, such as {path}:3" in err.splitlines()[-1]


def test_a_file_that_is_truncated_and_outgrows_its_old_size(tmp_path):
    path = tmp_path / "probes.csv"
    path.write_text("1,a,on\n2,a")
    lines = follow(str(path))
    assert next(lines) == (["1,a,on"], 1, "")
    path.write_text("3,a,off\n4,a,off\n")
    assert next(lines).notice == f"{path}:2: the file was truncated in mid-line, which is left out"
    assert next(lines) == (["3,a,off", "4,a,off"], 1, "")
    lines.close()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252"])
def test_each_encoding_gives_the_same_lines_however_the_bytes_arrive(tmp_path, encoding):
    path, expected = tmp_path / "doors.csv", ["1,a,on", "2,Tür €,on", "", "3,é,off"]
    data = "1,a,on\r\n2,Tür €,on\r\n\n3,é,off\n".encode(encoding)
    for cut in range(1, len(data)):
        path.write_bytes(data[:cut])
        lines = follow(str(path))
        first = next(lines).lines
        path.write_bytes(data)
        assert first + next(lines).lines == expected
        lines.close()


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.csv.gz", gzip.compress(b"1,a,on\n", mtime=0), "only plain text can be watched"),
        ("a.csv", "1,a,on\n".encode("utf-16"), "only plain text can be watched"),
        ("a.parquet", b"PAR1\x15\n", "only plain text can be watched"),
        ("a.csv", b"1,\x81,on\n", "this file is not text in UTF-8, UTF-16 or Windows-1252"),
    ],
)
def test_what_is_not_plain_text_is_refused(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=message):
        next(follow(str(tmp_path / name)))
