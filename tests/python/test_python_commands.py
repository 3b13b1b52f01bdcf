"""The commands that `rewire` hands to the Python package."""

import os
import shutil
import sys

import pytest

import harness

MODEL = '<ir_version: 10, opset_import: ["": 18]> g (float[N] x) => (float[N] y) {{ y = {}(x) }}'


def environment(**changes):
    return os.environ | {"REWIRE_PYTHON": sys.executable} | changes


def test_arguments_and_the_exit_status_pass_through(tmp_path):
    one = harness.save(MODEL.format("Relu"), tmp_path / 'a "é" $x.onnx')
    other = harness.save(MODEL.format("Neg"), tmp_path / "b.onnx")
    assert "y" in harness.run_rewire("verify", one, one, env=environment()).stdout
    harness.run_rewire("verify", one, other, env=environment(), status=1)


def test_check_finds_the_program_that_started_it(tmp_path):
    rules = tmp_path / "wrong.rw"
    rules.write_text(
        "import onnx; rule r { match Relu(x); rewrite x; fires (x: f32[N]) { Relu(-x) } }"
    )
    env = environment(REWIRE_BUILD="")
    done = harness.run_rewire("check", rules, "--mutants", 0, env=env, status=1)
    assert "r is unsound" in done.stdout


def test_nothing_is_imported_from_the_current_folder(tmp_path):
    (tmp_path / "numpy.py").write_text("raise SystemExit(7)")
    assert "BEFORE" in harness.run_rewire("verify", "-h", cwd=tmp_path, env=environment()).stdout


def test_the_python_beside_the_program_comes_first(tmp_path):
    program = shutil.copy(harness.REWIRE, tmp_path)
    (tmp_path / "python3").write_text("#!/bin/sh\nexit 5\n")
    (tmp_path / "python3").chmod(0o755)
    harness.run(program, "verify", env=environment(REWIRE_PYTHON=""), status=5)


@pytest.mark.parametrize(("command", "extra"), [("verify", "verify"), ("lsp", "lsp")])
@pytest.mark.parametrize("lack", [{"PYTHONPATH": ""}, {"REWIRE_PYTHON": "", "PATH": "/absent"}])
def test_without_the_package_it_says_how_to_get_it(command, extra, lack):
    done = harness.run_rewire(command, env=environment(**lack), status=2)
    assert f"pip install 'onnx-rewire[{extra}]'" in done.stderr


def test_without_the_extra_it_names_what_is_missing(tmp_path):
    (tmp_path / "numpy.py").write_text("raise ModuleNotFoundError('no numpy')")
    path = os.pathsep.join([str(tmp_path), os.environ["PYTHONPATH"]])
    done = harness.run_rewire("verify", env=environment(PYTHONPATH=path), status=2)
    assert "no numpy" in done.stderr
    assert "pip install 'onnx-rewire[verify]'" in done.stderr
