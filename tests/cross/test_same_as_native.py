import shlex
import shutil
import subprocess
import warnings

import onnx
import pytest

import harness
from io_models import save_external

NATIVE = {"rewire": [harness.REWIRE], "rwc": [harness.BUILD / "tools" / "rwc" / "rwc"]}
LLAMA = harness.case("llama-gqa-past-dynamo")
NAME = "mod\xe8le \u6a21\u578b \U0001f600"
RULES = "import onnx;\r\n/// Caf\xe9\r\nrule mine { match Neg(Neg(x)) * 0.1; rewrite x * 0.1; }\r\n"


def files(folder):
    return {
        path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def without_weights(path):
    model = onnx.load(path)
    for graph in harness.graphs(model.graph):
        for tensor in graph.initializer:
            tensor.ClearField("raw_data")
    return model


@pytest.mark.parametrize("target", ["onnx", "ort"])
@pytest.mark.parametrize("case", harness.cases("models"), ids=lambda case: case.name)
def test_the_corpus_gives_the_same_bytes(foreign, tmp_path, case, target):
    ours, theirs = tmp_path / "native.onnx", tmp_path / "foreign.onnx"
    for command, result in ((NATIVE["rewire"], ours), (foreign("rewire"), theirs)):
        harness.run(*command, "optimize", case.path, "-o", result, "--target", target)
    if theirs.read_bytes() != ours.read_bytes():
        assert without_weights(theirs) == without_weights(ours)
        case.assert_right(theirs)
        warnings.warn("a folded constant differs, but the result is right", stacklevel=1)


def test_the_rules_pass_their_examples(foreign):
    rules = sorted(harness.ROOT.glob("patterns/*/*.rw"))
    assert " 0 failed" in harness.run(*foreign("rewire"), "test", "--strict", *rules).stdout


@pytest.mark.parametrize(
    "script",
    [
        'rewire optimize "$N/$N.onnx" -o "$N/out $N.onnx" --target ort',
        'for t in onnx ort ort; do rewire optimize "$N/$N.onnx" -o "$N/$N.onnx" --target $t; done',
        "rewire optimize inline.onnx -o inline.onnx --target ort",
        "cat inline.onnx | rewire optimize - -o - | cat",
        "rewire optimize - -o - <inline.onnx >out.onnx",
        'rewire optimize "$N/$N.onnx" --dry-run --trace "$N/./$N.data" 2>&1',
        'rewire optimize inline.onnx -o "$N" 2>/dev/null; rewire print absent.onnx 2>&1',
        'for i in 1 2 3 4; do rewire optimize "$N/$N.onnx" -o out.onnx >log$i & done; wait',
        'L=$(printf %0100d/ 1 2 3); mkdir -p $L; rewire optimize "$N/$N.onnx" -o ${L}out.onnx',
        "rewire explain inline.onnx --target ort --disable '[!a-l]*_*[[:lower:]]?'",
        "rewire print inline.onnx --after simplify; rewire print inline.onnx",
        "rewire optimize inline.onnx --dry 2>&1; rewire print inline.onnx --tar ort 2>&1",
        "rewire optimize inline.onnx --dry-run -x 2>&1; rewire optimize inline.onnx --target 2>&1",
        'rewire fmt "$N/$N.rw"; rewire optimize inline.onnx --dry-run --rules "$N/$N.rw" 2>&1',
        'rwc "$N/$N.rw" -o pack.c --header pack.h --depfile pack.d',
        "rewire rules --markdown",
    ],
)
def test_a_script_does_the_same(foreign, tmp_path, script):
    native, other = tmp_path / "native", tmp_path / "foreign"
    save_external(
        LLAMA.model(), native / NAME / f"{NAME}.onnx", location=f"{NAME}.data", size_threshold=1024
    )
    shutil.copy(LLAMA.path, native / "inline.onnx")
    (native / NAME / f"{NAME}.rw").write_bytes(RULES.encode())
    before = files(native)
    shutil.copytree(native, other)

    def outcome(folder, command):
        functions = (
            f'{name}() {{ {shlex.join(map(str, command(name)))} "$@"; }}' for name in NATIVE
        )
        text = "\n".join([*functions, f"N='{NAME}'", script])
        done = subprocess.run(["bash", "-c", text], cwd=folder, stdout=subprocess.PIPE, timeout=300)
        return done.returncode, done.stdout, files(folder)

    expected = outcome(native, NATIVE.get)
    assert expected[1:] != (b"", before)
    assert outcome(other, foreign) == expected
