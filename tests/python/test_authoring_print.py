"""`rewire print` and `rewire find`: what is printed pastes into a rule, and matches."""

import json
import random
import re

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from harness import as_model, case, cases, run_rewire

LLAMA = case("llama-gqa-past-dynamo").path
NAME = re.compile(r"`(?:\\.|[^`\\])*`|[A-Za-z_]\w*")


def printed(model, *flags):
    lines = run_rewire("print", model, *flags).stdout.splitlines()
    return [line for line in lines if line and not line.startswith("//")]


def results_and_operands(line):
    results, call = line.split(";  // ")[0].split(" = ", 1)
    return set(NAME.findall(results.split(": ")[0])), set(NAME.findall(call))


def connected_runs(lines, rng, count):
    """Runs of lines, each of which reads or makes a value of those before it."""
    parts = [results_and_operands(line) for line in lines]
    for start in rng.sample(range(len(lines)), min(count, len(lines))):
        end = start + 1
        while end < len(lines) and end - start < 12:
            made = set().union(*(results for results, _ in parts[start:end]))
            if not made & parts[end][1]:
                break
            end += 1
        yield lines[start:end]


def assert_all_match(model, blocks, folder):
    rules, report = folder / "pasted.rw", folder / "report.json"
    bodies = ["\n".join(block) for block in blocks]
    rules.write_text(
        "import ort;\n"
        + "".join(f"rule pasted_{i} {{ match {{\n{body}\n}} }}\n" for i, body in enumerate(bodies))
    )
    flags = ["--rules", rules, "--only", "pasted_*", "--report", report]
    run_rewire("optimize", model, "--dry-run", *flags)
    matches = {rule["name"]: rule["matches"] for rule in json.loads(report.read_text())["rules"]}
    assert [body for i, body in enumerate(bodies) if not matches[f"pasted_{i}"]] == []


@pytest.mark.parametrize("model", cases("models"))
def test_runs_of_lines_match(model, tmp_path):
    lines = printed(model.path)
    blocks = [[line] for line in lines] + list(connected_runs(lines, random.Random(0), 40))
    assert_all_match(model.path, blocks, tmp_path)


def test_neighbourhoods_match(tmp_path):
    names = [line.split('// "')[1].split('"')[0] for line in printed(LLAMA)]
    blocks = [printed(LLAMA, "--around", name) for name in random.Random(0).sample(names, 30)]
    assert_all_match(LLAMA, blocks, tmp_path)


def odd_model():
    def constant(name, values, dtype=np.float32):
        return numpy_helper.from_array(np.array(values, dtype), name)

    def tensor(name, shape, dtype=TensorProto.FLOAT):
        return helper.make_tensor_value_info(name, dtype, shape)

    node = helper.make_node
    branch = helper.make_graph([node("Neg", ["if"], ["inner"])], "b", [], [tensor("inner", None)])
    other = helper.make_graph([node("Abs", ["if"], ["inner2"])], "c", [], [tensor("inner2", None)])
    constants = [
        constant("minus_zero", -0.0),
        constant("minus_inf", -np.inf),
        constant("nan", np.nan),
        constant("tiny", 1e-45),
        constant("big", 3.4028235e38),
        constant("one_of_rank_1", [0.1]),
        constant("one_of_rank_2", [[0.3]]),
        constant("floats", [1.5, -2e10, 1e-7, 100]),
        constant("weights", np.arange(400).reshape(100, 4)),
    ]
    nodes = [node("Add", ["if", c.name], [f"sum {i}"]) for i, c in enumerate(constants[:-1])]
    nodes += [
        node("Mul", ["half", "tenth"], ["f32"]),
        node("And", ["flags", "yes"], ["_"]),
        node("Or", ["flags", "both"], ["N"]),
        node("Max", ["ints", "least"], ["Add"]),
        node("Cast", ["ints"], ['a"`\\\n\x1bé'], to=TensorProto.BFLOAT16),
        node("Concat", ["if", "if", "weights"], ["rule"], axis=0),
        node("Clip", ["if", "", "big"], ["min"]),
        node("Relu", ["unranked"], ["shape"]),
        node("Split", ["if"], ["left", "right"], axis=-1, num_outputs=2),
        node("Split", ["if", "sizes"], ["up", "down"]),
        node("LayerNormalization", ["if", "floats"], ["normed", "", "spread"]),
        node("ConstantOfShape", ["sizes"], ["filled"], value=constant("", [7], np.int32)),
        node("StringNormalizer", ["words"], ["fewer"], stopwords=['a"', "b"]),
        node("RNN", ["steps", "w", "w"], ["every", "last"], activation_alpha=[0.5], hidden_size=1),
        node("If", ["choice"], ["chosen"], then_branch=branch, else_branch=other),
    ]
    constants += [
        constant("tenth", 0.1, np.float16),
        constant("yes", True, bool),
        constant("both", [True, False], bool),
        constant("least", -(2**63), np.int64),
        constant("w", [[[1]]]),
    ]
    inputs = [
        tensor("if", ["N", 4]),
        tensor("half", ["a b", None], TensorProto.FLOAT16),
        tensor("flags", [2], TensorProto.BOOL),
        tensor("ints", ["f32"], TensorProto.INT64),
        tensor("unranked", None),
        tensor("sizes", [2], TensorProto.INT64),
        tensor("words", [3], TensorProto.STRING),
        tensor("steps", [2, 1, 1]),
        tensor("choice", [], TensorProto.BOOL),
    ]
    outputs = [
        helper.make_empty_tensor_value_info(name) for n in nodes for name in n.output if name
    ]
    graph = helper.make_graph(nodes, "odd", inputs, outputs, constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)])


def test_odd_lines_match(save, tmp_path):
    path = save(odd_model())
    lines = printed(path)
    assert len(lines) == len(odd_model().graph.node) + 2
    assert_all_match(path, [[line] for line in lines], tmp_path)
    text = "\n".join(lines)
    for part in ["-0.0)", "-inf)", "[0.1])", "[true, false]", "to = bf16", "`2 * N + 100`"]:
        assert part in text
    assert "\x1b" not in text


CHAIN = """
    <ir_version: 10, opset_import: ["" : 18]>
    chain (float[N, 4] x) => (float[N, 4] y, float[N, 4] b) {
        a = Sin(x)
        b = Cos(a)
        c = Tanh(b)
        y = Add(c, b)
    }
"""


def test_around_takes_steps_along_edges(save):
    path = save(CHAIN)
    assert printed(path, "--around", "a", "--depth", "1") == [
        'a: f32[N, 4] = Sin(x: f32[N, 4]);  // ""',
        'b: f32[N, 4] = Cos(a);  // "", 2 uses, an output',
    ]
    assert len(printed(path, "--around", "a")) == 4
    assert '"nothing"' in run_rewire("print", path, "--around", "nothing", status=2).stderr


def test_private_operators_are_printed_and_found_after_their_phase(save, tmp_path):
    rules = tmp_path / "waves.rw"
    rules.write_text("""
        import onnx;
        private op Wave(x: T) -> (y: like x) where T: f32 = Cos(Sin(x));
        phase waves before norm;
        rule wave { match Cos(Sin(x)); rewrite Wave(x); }
    """)
    path = save(CHAIN)
    line = printed(path, "--rules", rules, "--after", "waves")[0]
    assert line == 'b: f32[N, 4] = Wave(x: f32[N, 4]);  // "" by wave, 2 uses, an output'

    def find(phase, status=0):
        return run_rewire("find", path, line, "--rules", rules, "--after", phase, status=status)

    assert find("waves").stdout.endswith("1 match\n")
    assert find("finish").stdout.endswith("1 match\n")
    assert "0 matches" in find("cleanup").stdout
    assert "cleanup" in find("nope", status=2).stderr


def test_find_lists_each_match_once_with_its_bindings(save):
    found = run_rewire("find", save(CHAIN), "Tanh(t: T[n, 4]) + t").stdout
    assert sorted(found.splitlines()) == sorted(
        ["at y: f32[N, 4]", "  t = b: f32[N, 4]", "  T = f32", "  n = N", "1 match"]
    )


def test_find_shows_the_nearest_miss(save):
    found = run_rewire("find", save(CHAIN), "Tanh(Cos(Exp(x)))").stdout
    assert "0 matches" in found
    assert "| Tanh(Cos(Exp(x)))\n      |          ^^^ expected Exp, found Sin" in found


def test_find_points_into_the_pattern(save):
    error = run_rewire("find", save(CHAIN), "Tanh(Coz(x))", status=1).stderr
    assert "| Tanh(Coz(x))\n      |      ^^^" in error
    assert error.startswith("PATTERN:1:6: ")
    assert "import" not in error


def test_find_uses_the_sub_patterns_of_a_file(save, tmp_path):
    (tmp_path / "mine.txt").write_text("import onnx; pattern wave(x) = Sin(x) | Cos(x);")
    found = run_rewire("find", save(as_model(CHAIN)), "wave(_)", "--rules", tmp_path / "mine.txt")
    assert found.stdout.endswith("2 matches\n")


@pytest.mark.parametrize("operator", ["Shape", "Concat"])
def test_find_sees_the_nodes_that_compute_sizes(operator):
    model, after = case("llama-gqa-past-dynamo").path, ("--after", "cleanup")
    printed = run_rewire("print", model, *after).stdout.count(f" = {operator}(")
    assert printed > 1
    assert run_rewire("find", model, f"{operator}(.._)", *after).stdout.endswith(
        f"\n{printed} matches\n"
    )


def test_find_names_a_phase_that_does_not_exist(save):
    error = run_rewire("find", save(CHAIN), "Sin(_)", "--after", "nope", status=2).stderr
    assert 'there is no phase "nope"' in error
    assert "_find" not in error
