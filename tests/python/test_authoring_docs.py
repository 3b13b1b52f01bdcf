"""The manual's rules compile and pass their examples, and the tutorial does what it shows."""

import os
import re
import shlex
import sys

import pytest

from harness import REWIRE, ROOT, run, run_rewire

PAGES = [*ROOT.glob("README.md"), *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page):
    """The language and the text of each fenced block."""
    return re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(text, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, (language, text) in enumerate(blocks(page))
        if language == "rw"
    ],
)
def test_rules_in_the_manual(text, tmp_path):
    (tmp_path / "manual.rw").write_text(text)
    assert run_rewire("test", tmp_path / "manual.rw").stderr == ""


def test_the_tutorial(tmp_path, monkeypatch):
    """A rule file is named by its first line. In a command's output, `...` is any lines."""
    monkeypatch.setenv("PATH", str(REWIRE.parent), prepend=os.pathsep)
    monkeypatch.setenv("REWIRE_PYTHON", sys.executable)
    (tmp_path / "tests").symlink_to(ROOT / "tests")
    for language, text in blocks(ROOT / "docs" / "tutorial.md"):
        if language == "rw":
            (tmp_path / text.splitlines()[0].removeprefix("// ")).write_text(text)
            continue
        for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
            command, shown = step.split("\n", 1)
            program, *arguments = shlex.split(command)
            program = sys.executable if program == "python" else program
            status = 1 if " is unsound: " in shown else 0
            output = run(program, *arguments, cwd=tmp_path, status=status).stdout
            pattern = ".*".join(map(re.escape, re.split(r"^\.\.\.\n", shown, flags=re.MULTILINE)))
            pattern = re.sub(r"(\\\.\d{3})\d{3,}", r"\1\\d*", pattern)  # kernels round differently
            assert re.fullmatch(pattern + r"\n?", output, re.DOTALL), f"$ {command}\n{output}"
