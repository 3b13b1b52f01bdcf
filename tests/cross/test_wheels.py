"""What `scripts/rewire-dev wheel` leaves in dist/."""

import os
import re
import sys
import zipfile

import pytest

import harness

CASE = harness.case("llama-gqa-past-dynamo")
OPTIMIZE = ["optimize", CASE.path, "--target", "ort", "-o"]


@pytest.fixture
def expected(tmp_path):
    harness.run_rewire(*OPTIMIZE, tmp_path / "native.onnx")
    return (tmp_path / "native.onnx").read_bytes()


def wheel(platform):
    (path,) = harness.ROOT.glob(f"dist/onnx_rewire-*-py3-none-{platform}.whl")
    return path


@pytest.mark.parametrize(
    ("platform", "runtime"), [("manylinux_2_28_x86_64", "Zig"), ("win_amd64", "mingw-w64")]
)
def test_a_wheel_has_its_notices(platform, runtime):
    notices = zipfile.Path(wheel(platform), "rewire/NOTICES").read_text(encoding="utf-8")
    assert all(name in notices for name in ("protobuf-c authors", "Apache License", runtime))


def test_the_linux_wheel_does_as_the_native_build(expected, tmp_path):
    harness.run(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-index",
        "--target",
        tmp_path,
        wheel("manylinux_2_28_x86_64"),
    )
    environment = {name: value for name, value in os.environ.items() if "REWIRE" not in name}
    script = "import rewire, sys; rewire.optimize(sys.argv[1], target='ort', output='a.onnx')"
    harness.run(
        sys.executable, "-c", script, CASE.path, cwd=tmp_path, env=environment | {"PYTHONPATH": "."}
    )
    harness.run(tmp_path / "bin/rewire", *OPTIMIZE, tmp_path / "b.onnx")
    assert (tmp_path / "a.onnx").read_bytes() == (tmp_path / "b.onnx").read_bytes() == expected


def test_the_windows_wheel_does_as_the_native_build(expected, tmp_path):
    with zipfile.ZipFile(wheel("win_amd64")) as archive:
        archive.extractall(tmp_path)
    (command,) = tmp_path.glob("*.data/scripts/rewire.exe")
    harness.run("wine", command, *OPTIMIZE, tmp_path / "b.onnx")
    assert (tmp_path / "b.onnx").read_bytes() == expected

    library = tmp_path / "rewire/librewire-python.dll"
    tables = harness.run("x86_64-w64-mingw32-objdump", "--private-headers", library).stdout
    assert set(re.findall(r"DLL Name: (\S+)", tables)) == {"KERNEL32.dll", "msvcrt.dll"}
    native = harness.BUILD / "python/librewire-python.so"
    api = harness.run("nm", "--dynamic", "--defined-only", "--format=just-symbols", native).stdout
    assert set(re.findall(r"\] (rw_\w+)", tables)) == set(api.split())
