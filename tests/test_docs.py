"""Run every example in the manual, and compare its output. `...` stands for any text."""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.fixture
def shell(tmp_path):
    """Run a command in a scratch folder that looks like the checkout."""
    for folder in ("examples", "encodings"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    path = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    options = {"cwd": tmp_path, "env": os.environ | {"PATH": path}, "capture_output": True}
    return lambda command: subprocess.run(command, shell=True, encoding="utf-8", **options)


@PAGES
def test_page(page, cli, shell, monkeypatch):
    monkeypatch.chdir(ROOT)
    for block in blocks(page, "console"):
        for command, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
            program, *arguments = shlex.split(command)
            if program == "reasoner":
                _, out, err = cli(*arguments)
                printed = err + out
            else:
                printed = shell(command).stdout
            assert doctest.OutputChecker().check_output(expected, printed, doctest.ELLIPSIS), (
                command
            )

    for command in (line for block in blocks(page, "sh") for line in block.splitlines()):
        if command.startswith("reasoner"):
            assert shell(command).returncode == 0, command
        elif command.startswith("python -m clingo"):
            answers = re.findall(r"Answer: .*\n(.*)", shell(command).stdout)
            assert sorted(answers) == ['surprise("a",true,0,20)', 'surprise("b",true,15,20)']

    assert not doctest.testfile(str(page), module_relative=False, encoding="utf-8").failed

    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings], anchor
