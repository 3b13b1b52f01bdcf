"""Installs Rewire as a user would, and uses it outside the checkout."""

import os
import re
import shutil
import sys
import zipfile
from functools import partial

import onnx
import pytest

import harness

pytestmark = pytest.mark.packaging

EMBED = harness.ROOT / "docs" / "examples" / "embed"
CASE = harness.case("llama-gqa-past-dynamo")
LIBRARIES = ["rewire", "rewire-compiler", "rewire-packs"]
SYSTEM = {"libc", "libm"}
QUICK_BUILD = "-Doptimization=0"  # for all but the wheel
USER_ENVIRONMENT = {k: v for k, v in os.environ.items() if not re.match("REWIRE_|PYTHONPATH", k)}


def needed(binary):
    dynamic = harness.run("readelf", "--dynamic", binary).stdout
    return set(re.findall(r"NEEDED.*\[(lib.*?)\.so", dynamic))


def defined(*arguments):
    return harness.run("nm", "--defined-only", "--format=just-symbols", *arguments).stdout.split()


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    build, prefix = tmp_path_factory.mktemp("build"), tmp_path_factory.mktemp("prefix")
    folders = ["--prefix", prefix, "--libdir", "lib"]
    harness.run("meson", "setup", build, harness.ROOT, *folders, QUICK_BUILD)
    harness.run("meson", "install", "-C", build)
    shutil.rmtree(build)
    return prefix


@pytest.fixture
def outside(prefix, tmp_path):
    """Runs a command in a copy of the example, where pkg-config finds the installed library."""
    shutil.copytree(EMBED, tmp_path, dirs_exist_ok=True)
    paths = {"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig", "LD_LIBRARY_PATH": f"{prefix}/lib"}
    return partial(harness.run, cwd=tmp_path, env=USER_ENVIRONMENT | paths)


def test_installed_commands_run_on_their_own(prefix, tmp_path):
    harness.run(prefix / "bin/rewire", "optimize", CASE.path, "-o", tmp_path / "out.onnx")
    CASE.assert_right(tmp_path / "out.onnx")
    for command in ("rewire", "rwc"):
        assert needed(prefix / "bin" / command) <= {*SYSTEM, "libprotobuf-c"}
        assert (prefix / f"share/man/man1/{command}.1").exists()


def test_every_rule_file_is_installed(prefix):
    installed = {path.name for path in (prefix / "share/rewire/patterns").iterdir()}
    sources = {path.name for path in (harness.ROOT / "patterns").rglob("*.rw")}
    assert installed == {*sources, "onnx_operators.rw"}


def test_shared_libraries_export_just_the_api(prefix):
    headers = "".join(path.read_text() for path in (prefix / "include/rewire").iterdir())
    declared = re.findall(r"^RW_API [^(;]*?(rw_\w+)\(", headers, re.MULTILINE)
    shared = [prefix / f"lib/lib{name}.so.0" for name in LIBRARIES]
    assert sorted(defined("--dynamic", *shared)) == sorted(declared)
    assert [needed(path) - SYSTEM for path in shared] == [{"libprotobuf-c"}, set(), set()]


def test_static_libraries_define_only_prefixed_symbols(prefix):
    symbols = defined("--extern-only", *(prefix / f"lib/lib{name}.a" for name in LIBRARIES))
    assert "rw_optimize" in symbols
    assert [symbol for symbol in symbols if not symbol.startswith("rw_")] == []


def test_example_with_meson(outside, tmp_path):
    outside("meson", "setup", "build", "-Dwarning_level=3", "-Dwerror=true")
    outside("meson", "test", "-C", "build", "--print-errorlogs")
    assert needed(tmp_path / "build/embed") - SYSTEM == {"librewire"}
    fused = onnx.load(tmp_path / "build/fused.onnx")
    assert harness.operators(fused) == {"Swish": 1, "Sigmoid": 1, "Mul": 1}
    assert onnx.load(EMBED / "model.onnx") == harness.as_model(EMBED / "model.onnxtxt")


def build_with_cmake(folder, *flags):
    run = partial(harness.run, cwd=folder, env=USER_ENVIRONMENT)
    run("cmake", "-B", "build", *flags)
    run("cmake", "--build", "build")
    return run


def test_example_with_cmake_from_a_moved_installation(prefix, tmp_path):
    moved = shutil.copytree(prefix, tmp_path / "moved here", symlinks=True)
    folder = shutil.copytree(EMBED, tmp_path / "my project")
    run = build_with_cmake(folder, f"-DCMAKE_PREFIX_PATH={moved}")
    assert "swish made" in run("build/embed", "model.onnx", "fused.onnx").stdout
    assert f"{moved}/lib/librewire.so" in run("ldd", "build/embed").stdout


@pytest.mark.parametrize("static", [False, True], ids=["shared", "static"])
def test_every_cmake_target(prefix, tmp_path, static):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/factors.rw").write_text("fn factor = 2;")
    (tmp_path / "a.rw").write_text("import onnx; import factors; rule a { match _ * factor; }")
    (tmp_path / "main.c").write_text(
        """#include <rewire/compiler.h>
        #include <rewire/packs.h>
        #include "mine.h"
        int main(void) {
            return !rw_compiler_new() || !rw_options_new() || rw_shipped_pack() == &mine_pack;
        }"""
    )
    (tmp_path / "CMakeLists.txt").write_text(
        """cmake_minimum_required(VERSION 3.20)
        project(host C)
        find_package(Rewire 99 QUIET)
        if(Rewire_FOUND)
          message(FATAL_ERROR "too old a release was accepted")
        endif()
        find_package(Rewire 0.1 REQUIRED)
        find_package(Rewire REQUIRED)
        file(SIZE "${Rewire_PATTERNS_DIR}/onnx.rw" size)
        add_executable(host main.c)
        rewire_add_pack(host mine a.rw IMPORT_FOLDERS lib)
        target_link_libraries(host Rewire::compiler Rewire::packs)"""
    )
    flags = f"-DCMAKE_PREFIX_PATH={prefix}", f"-DRewire_USE_STATIC_LIBS={static}"
    run = build_with_cmake(tmp_path, *flags)
    run("build/host")
    assert ("librewire" in needed(tmp_path / "build/host")) != static
    (tmp_path / "lib/factors.rw").write_text("fn factor = ;")
    assert "factors.rw:1" in run("cmake", "--build", "build", status=2).stderr


def test_cmake_through_pkg_config(outside, tmp_path):
    released = harness.ROOT / "tests/releases/292a6fa.tar.xz"
    outside("tar", "-xf", released, "--strip-components=1", "embed/CMakeLists.txt")
    assert "pkg_check_modules" in (tmp_path / "CMakeLists.txt").read_text()
    outside("cmake", "-B", "build")
    outside("cmake", "--build", "build")
    assert "swish made" in outside("build/embed", "model.onnx", "fused.onnx").stdout


@pytest.mark.parametrize("linkage", [[], ["--static"]], ids=["shared", "static"])
def test_every_library_links_from_cpp(prefix, outside, tmp_path, linkage):
    headers = sorted(path.name for path in (prefix / "include/rewire").iterdir())
    (tmp_path / "host.cpp").write_text(
        "".join(f"#include <rewire/{name}>\n" for name in headers)
        + """int main() {
            rw_compiler_free(rw_compiler_new());
            rw_options *options = rw_options_new();
            rw_options_add_pack(options, rw_shipped_pack());
            return !rw_optimize(rw_model_load("model.onnx", nullptr), options, nullptr);
        }"""
    )
    flags = outside("pkg-config", "--cflags", "--libs", *linkage, *LIBRARIES).stdout.split()
    outside("g++", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "host.cpp", *linkage, *flags)
    outside("./a.out")


def assert_pip_installs(requirement, folder, *flags):
    run = partial(harness.run, cwd=folder, env=USER_ENVIRONMENT)
    run(sys.executable, "-m", "venv", "env")
    run("env/bin/pip", "install", requirement, *flags)
    script = "import rewire, sys; rewire.optimize(sys.argv[1], target='ort', output='a.onnx')"
    run("env/bin/python", "-c", script, CASE.path)
    run("env/bin/rewire", "optimize", CASE.path, "-o", "b.onnx", "--target", "ort")
    run("env/bin/rwc", EMBED / "swish.rw", "-o", "swish.c")
    assert (folder / "a.onnx").read_bytes() == (folder / "b.onnx").read_bytes()
    CASE.assert_right(folder / "a.onnx")
    for binary in (*folder.glob("env/bin/r*"), *folder.glob("env/lib/*/*/rewire/*.so")):
        assert needed(binary) <= SYSTEM


def test_wheel(tmp_path):
    harness.run(
        sys.executable, "-m", "pip", "wheel", harness.ROOT, cwd=tmp_path, env=USER_ENVIRONMENT
    )
    (wheel,) = tmp_path.glob("onnx_rewire-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {"rewire/py.typed", "rewire/lsp/language.md"} <= set(archive.namelist())
        notices = archive.read("rewire/NOTICES").decode()
    assert "the protobuf-c authors" in notices
    assert "Apache License" in notices
    assert_pip_installs(wheel, tmp_path)


def test_pip_install_from_git(tmp_path):
    quick = f"--config-settings=setup-args={QUICK_BUILD}"
    assert_pip_installs(f"git+{harness.ROOT.as_uri()}", tmp_path, quick)
