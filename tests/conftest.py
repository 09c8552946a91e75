import io
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from reasoner.cli.main import run
from reasoner.engine.sums import Sums

ROOT = Path(__file__).parent.parent


def pytest_addoption(parser):
    parser.addoption("--seeds", type=int, default=50, help="random cases for each property test")
    parser.addoption(
        "--data", default=ROOT.parent / "shared" / "data", help="folder of public data"
    )


@pytest.fixture
def seeds(request):
    return range(request.config.getoption("--seeds"))


@pytest.fixture
def data(request):
    folder = Path(request.config.getoption("--data"))
    if not folder.is_dir():
        pytest.skip("the public data is not here; give its folder with --data")
    return folder


@pytest.fixture
def examples():
    return ROOT / "examples"


class Ran(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run a command line in this process."""

    def call(*arguments, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        try:
            status = run(list(map(str, arguments)))
        except SystemExit as usage:
            status = usage.code
        return Ran(status, *capsys.readouterr())

    return call


@pytest.fixture
def wide(monkeypatch):
    """Put the sums of every part out of reach."""
    for name in ("_sparse", "_blocks", "diagram"):
        monkeypatch.setattr(Sums, name, None)
    monkeypatch.setattr(Sums, "approximately", lambda *_, **__: None)
