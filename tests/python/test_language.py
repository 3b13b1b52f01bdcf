"""Rules that use each part of the language fire where they should, and compute the same."""

import pytest

from harness import ROOT, run_rewire

FOLDER = ROOT / "tests" / "python" / "language"
FILES = [pytest.param(path, id=path.stem) for path in sorted(FOLDER.glob("*.rw"))]


@pytest.mark.parametrize("path", FILES)
def test_the_examples_pass(path):
    assert run_rewire("test", "--strict", path).stderr == ""
    run_rewire("fmt", "--check", path)
