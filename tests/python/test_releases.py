"""What users wrote for an earlier release, or stored with it, still works: see tests/releases."""

import json
import re
import shutil
import tarfile

import onnx
import pytest

import blocks
import harness

RELEASES = harness.ROOT / "tests" / "releases"
ARCHIVES = sorted(RELEASES.glob("*.tar.xz"))
LIBRARIES = harness.BUILD / "packaging"
LLAMA = harness.case("llama-gqa-past-dynamo")


def name_of(archive):
    return archive.name.removesuffix(".tar.xz")


def rule_files(archive):
    with tarfile.open(archive) as tar:
        return [name for name in tar.getnames() if re.fullmatch(r"patterns/\w+\.rw", name)]


every_release = pytest.mark.parametrize("release", [*map(name_of, ARCHIVES)], indirect=True)
every_rule_file = pytest.mark.parametrize(
    ("release", "file"),
    [(name_of(archive), file) for archive in ARCHIVES for file in rule_files(archive)],
    indirect=["release"],
)
# A program is either only relinked, or compiled again after the upgrade.
both_headers = pytest.mark.parametrize("headers", ["its_headers", "new_headers"])


@pytest.fixture
def release(request, tmp_path):
    folder = tmp_path / request.param
    folder.mkdir()
    harness.run("tar", "-xf", RELEASES / f"{request.param}.tar.xz", "-C", folder)
    return folder


def compile_program(release, headers, *sources):
    """Links with today's shared libraries, and returns the program."""
    homes = [harness.ROOT / "runtime", harness.ROOT / "compiler"]
    includes = [f"-I{home}/include" for home in ([release] if headers == "its_headers" else homes)]
    links = [f"-L{LIBRARIES}", f"-Wl,-rpath,{LIBRARIES}", "-lrewire-packs", "-lrewire"]
    program = release / "program"
    harness.run("cc", "-std=c11", "-Wall", "-Werror", *includes, *sources, *links, "-o", program)
    return program


def assert_fuses_every_block(case, result):
    case.assert_right(result)
    assert not blocks.unfused(harness.nodes(case.model()), harness.nodes(onnx.load(result)))


def assert_example_works(release, headers):
    embed = release / "embed"
    program = compile_program(release, headers, embed / "main.c", embed / "swish.c")
    said = harness.run(program, "model.onnx", "fused.onnx", cwd=embed).stdout
    assert re.search("swish made .*Swish", said)
    assert re.search("swish left .*: the kernel needs rows that are a multiple of 8 long", said)
    assert "4 nodes became 3" in said
    fused = onnx.load(embed / "fused.onnx")
    assert harness.operators(fused) == {"Swish": 1, "Sigmoid": 1, "Mul": 1}


@both_headers
@every_release
def test_example_program_with_its_stored_tables(release, headers):
    assert_example_works(release, headers)


@every_release
def test_example_program_with_new_tables(release):
    rwc = harness.BUILD / "tools" / "rwc" / "rwc"
    harness.run(rwc, "swish.rw", "-o", "swish.c", "--header", "swish.h", cwd=release / "embed")
    assert_example_works(release, "new_headers")


@both_headers
@every_release
def test_stored_pack_fuses_the_corpus(release, headers):
    program = compile_program(release, headers, RELEASES / "host.c", release / "frozen.c")
    result = release / "out.onnx"
    for case in harness.cases("models") if headers == "its_headers" else [LLAMA]:
        harness.run(program, case.path, result)
        assert_fuses_every_block(case, result)


@every_release
def test_stored_pack_beside_the_shipped_one(release):
    program = compile_program(release, "its_headers", RELEASES / "host.c", release / "frozen.c")
    result = release / "out.onnx"
    for case in harness.cases("models"):
        harness.run(program, case.path, result, "beside")
        case.assert_right(result)


def assert_rules_work(folder, *files):
    harness.run_rewire("test", "--strict", *files)
    flags = [word for file in files for word in ("--rules", file)]
    LLAMA.assert_right(harness.optimize(LLAMA.path, folder, "--target", "ort", *flags))


@every_release
def test_rule_files_together(release):
    assert_rules_work(release, *sorted(release.glob("patterns/*.rw")))


@every_rule_file
def test_rule_file_that_imports_the_shipped_ones(release, file, tmp_path):
    """A user copied one file, to change it. Its imports now find today's."""
    assert_rules_work(tmp_path, shutil.copy(release / file, tmp_path))


def names(pattern, text):
    found = re.findall(pattern, text, re.MULTILINE)
    assert found
    return found


@every_release
@pytest.mark.parametrize("flag", ["--only", "--enable", "--disable"])
def test_rule_names(release, flag):
    rules = names(r"^  (\w+)\.(\w+)", (release / "rules.txt").read_text())
    globs = {glob for group, name in rules for glob in (name, f"{group}.{name}", f"{group}.*")}
    flags = [word for glob in sorted(globs) for word in (flag, glob)]
    harness.run_rewire("optimize", LLAMA.path, "--dry-run", "--target", "ort", *flags)


@every_release
def test_phases_and_assumptions(release):
    listing, assumptions = (release / "rules.txt").read_text().split("Assumptions")
    for phase in names(r"^Phase (\w+)", listing):
        harness.run_rewire("print", LLAMA.path, "--after", phase)
    for assumption in names(r"^  (\S+)", assumptions):
        granted = assumption.replace("=N", "=64")
        harness.run_rewire("optimize", LLAMA.path, "--dry-run", "--assume", granted)


@every_release
def test_flags(release):
    flag = r"(?<!\S)--?[a-zA-Z][\w-]*"
    for usage in release.glob("*.help"):
        today = harness.run_rewire(usage.stem, "--help").stdout
        assert set(names(flag, usage.read_text())) <= set(names(flag, today)), usage.stem


@every_release
def test_functions(release):
    headers = "".join(path.read_text() for path in release.glob("include/rewire/*.h"))
    shared = LIBRARIES.glob("librewire*.so.0")
    exported = harness.run("nm", "--dynamic", "--defined-only", *shared).stdout.split()
    assert set(names(r"^RW_API [^(;]*?(rw_\w+)\(", headers)) <= set(exported)


def key_paths(value, path=()):
    if isinstance(value, dict):
        return {found for key, item in value.items() for found in key_paths(item, (*path, key))}
    if isinstance(value, list):
        return {found for item in value for found in key_paths(item, path)}
    return {path}


@every_release
def test_report_keys(release, tmp_path):
    report = tmp_path / "report.json"
    harness.run_rewire("optimize", LLAMA.path, "--dry-run", "--target", "ort", "--report", report)
    then, today = (json.loads(path.read_text()) for path in (release / "report.json", report))
    assert key_paths(then) <= key_paths(today)
