"""Odd, invalid and huge inputs through the commands, with 1 GB of memory and a small stack."""

import os
import resource
import subprocess

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import harness
import io_models
from harness import operators
from io_models import parse, write

RWC = harness.BUILD / "tools" / "rwc" / "rwc"
NOISE = "n = Neg(x) m = Identity(n) y = Relu(m)"  # gives the engine something to edit


def confine():
    io_models.limit_resources()
    resource.setrlimit(resource.RLIMIT_STACK, (512 << 10, 512 << 10))


def run(*arguments, **options):
    return harness.run_rewire(*arguments, preexec_fn=confine, **options)


@pytest.fixture
def optimize(tmp_path):
    def optimized(model, *flags):
        source, result = write(model, tmp_path / "in.onnx"), tmp_path / "out.onnx"
        run("optimize", source, "-o", result, "--target", "ort", *flags)
        return onnx.load(result)

    return optimized


@pytest.fixture
def refusal(tmp_path):
    """refusal(model, rules) is the one message of a run that fails and leaves the output alone."""

    def message(model, rules):
        path, result = tmp_path / "mine.rw", write(b"earlier", tmp_path / "out.onnx")
        path.write_text("import onnx;\n" + rules)
        source = write(model, tmp_path / "in.onnx")
        done = run("optimize", source, "-o", result, "--rules", path, status=1)
        assert result.read_bytes() == b"earlier"
        (line,) = done.stderr.splitlines()
        return line

    return message


def graph_of(nodes, outputs):
    model = parse("g (float[2] v0) => () {}")
    model.graph.node.extend(nodes)
    model.graph.output.extend(
        helper.make_tensor_value_info(name, TensorProto.FLOAT, [2]) for name in outputs
    )
    return model


def chain(names, length):
    """Its nodes are listed last to first."""
    model = graph_of([], [f"v{length}"])
    for i in reversed(range(length)):
        model.graph.node.add(op_type=names[i % len(names)], input=[f"v{i}"], output=[f"v{i + 1}"])
    return model


# ---- Ordinary files


@pytest.mark.parametrize("case", harness.cases("models"))
def test_model_cases_fit_the_cap(case, tmp_path):
    run("optimize", case.path, "-o", tmp_path / "out.onnx", "--target", "ort")
    assert len(harness.nodes(onnx.load(tmp_path / "out.onnx"))) <= len(harness.nodes(case.model()))


@pytest.mark.parametrize(
    ("ir", "opset", "left"), [(10, 18, 1), (99, 18, 1), (10, 99, 3), (3, 1, 3)]
)
def test_operators_of_unknown_versions_are_left_alone(optimize, ir, opset, left):
    text = """g (float[2, 3] x) => (float[2, 3] y)
              { a = Transpose<perm = [1, 0]>(x) b = Transpose<perm = [1, 0]>(a) y = Relu(b) }"""
    result = optimize(parse(text, ir, f'"": {opset}'))
    assert (result.ir_version, result.opset_import[0].version) == (ir, opset)
    assert len(result.graph.node) == left


def test_ir_3_stays_valid_with_new_constants(optimize):
    text = """g (float[2] x, float[2] w) => (float[2] y) <float[2] w = {1, 2}>
              { c = Constant<value = float[2] {3, 4}>() d = Neg(c) e = Mul(x, d) y = Add(e, w) }"""
    model = parse(text, 3, '"": 11')
    result = optimize(model)
    onnx.checker.check_model(result, full_check=True)
    assert "Neg" not in operators(result)
    feeds = [{"x": np.array([5, 6], np.float32)}]
    harness.assert_same(model, result, feeds)


def test_sequences_and_optionals(optimize):
    model = parse(f"""g (float[2] x) => (float[4] z) {{ {NOISE}
        s = SequenceConstruct(x, y) t = Identity(s) o = Optional(t) u = OptionalGetElement(o)
        z = ConcatFromSequence<axis = 0>(u) }}""")
    result = optimize(model)
    assert "Identity" not in operators(result)
    harness.assert_same(model, result)


@pytest.mark.parametrize("kind", ["INT4", "UINT4", "FLOAT8E4M3FN", "FLOAT4E2M1", "STRING"])
def test_constants_of_rare_types_keep_their_values(optimize, kind):
    code = getattr(TensorProto, kind)
    array = np.array([[0, 1, 2], [3, 4, 6], [1, 1, 2]])
    array = (array.astype(str) if kind == "STRING" else array).astype(
        helper.tensor_dtype_to_np_dtype(code)
    )
    model = parse(f"g (float[2] x) => (float[2] y) {{ {NOISE} t = Transpose(w) }}", 11, '"": 23')
    model.graph.initializer.append(numpy_helper.from_array(array, "w"))
    model.graph.output.append(helper.make_tensor_value_info("t", code, [3, 3]))
    result = optimize(model)
    (stored,) = result.graph.initializer
    expected = array if "Transpose" in operators(result) else array.T
    assert numpy_helper.to_array(stored).tolist() == expected.tolist()


def test_a_sparse_initializer(optimize):
    model = parse(f"g (float[2] x) => (float[2] z) {{ {NOISE} v = Neg(w) z = Add(y, v) }}")
    values = numpy_helper.from_array(np.array([5], np.float32), "w")
    indices = numpy_helper.from_array(np.array([1]))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [2]))
    harness.assert_same(model, optimize(model))


def test_folded_weights_are_saved_and_a_second_run_changes_nothing(optimize):
    model = parse("g (float[2, 300] x) => (float[2, 200] y) { t = Transpose(w) y = MatMul(x, t) }")
    weights = np.random.default_rng(0).standard_normal((200, 300), np.float32)
    model.graph.initializer.append(numpy_helper.from_array(weights, "w"))
    once = optimize(model)
    assert operators(once) == {"MatMul": 1}
    harness.assert_same(model, once)
    assert optimize(once) == once


# ---- Invalid nodes

INVALID = [
    "a = Transpose<perm = [0, 0]>(x) y = Transpose<perm = [1, 0]>(a)",
    "a = Transpose<perm = [5, -7]>(x) y = Transpose<perm = [1, 0, 2]>(a)",
    "a = Transpose<perm = 1>(x) y = MatMul(a, x)",
    "y = Softmax<axis = 9>(x)",
    "a = Concat<axis = -9>(x, x) y = Concat<axis = -9>(a, w)",
    "a = Concat<axis = 0>() y = Add(a, x)",
    "a = Unsqueeze(x, far) y = Squeeze(a, far)",
    "a = Shape(x) y = Gather(a, far)",
    "y = Gather<axis = 3>(w, zero)",
    "y = Slice(x, zero, far, zero, zero)",
    "a = Reshape(x, far) y = Reshape(a, zero, zero)",
    "y = Reshape(w, far)",
    "y = Div(far, zero)",
    "y = Mod(far, zero)",
    "a = Shape(x) y = Div(a, zero)",
    "y = Add(x)",
    'y = Mul("", x)',
    "a = Neg(x, x) y = Neg(a, a)",
    "a = Cast<to = 999>(x) y = Cast<to = -1>(a)",
    "y, b, c = Split<num_outputs = 0>(w)",
    "a = Conv<group = 0>(x, w) y = BatchNormalization(a, w, w, w, w)",
    "y = If(zero)",
    "y = Constant()",
]


@pytest.mark.parametrize("body", INVALID)
def test_an_invalid_node_stays(optimize, body):
    model = parse(f"""g (float[2, 2] x) => (y)
        <float[2, 2] w = {{1, 2, 3, 4}}, int64[1] zero = {{0}}, int64[1] far = {{99}}>
        {{ {body} }}""")
    result = optimize(model, "--verify-graph")
    assert result.graph.node[-1].op_type == model.graph.node[-1].op_type


# ---- Limits and size


@pytest.mark.parametrize(
    ("rules", "names"),
    [
        (
            "rule there { match Sin(x); rewrite Cos(x); }"
            "rule back { match Cos(x); rewrite Sin(x); }",
            "there, back",
        ),
        ("rule grow { match Sin(x); rewrite Sin(Tan(x)); }", "grow"),
    ],
)
def test_rules_that_never_end_are_named(refusal, rules, names):
    bystander = "rule idle { match Erf(x); rewrite x; }"
    assert refusal(chain(["Sin", "Exp"], 4000), rules + bystander).endswith(f"other: {names}")


@pytest.mark.parametrize(
    "clauses",
    [
        f"match Sum(..., {', ..., '.join('abcdefgh')}, ...);"
        "where a != h and b == g and c == f and d == e;",
        "match Sum(a, ...); where len(range(4000000000)) == rank(a);",
        "match Sum(a, ...);"
        "where all([all([i + j >= rank(a) - 9 for i in range(9999)]) for j in range(9999)]);",
        "match Sum(a, ...); let r = range(rank(a) * 1000000); where all([r == r for i in r]);",
        "match Sum(a, ...); let l0 = [rank(a)];"
        + "".join(f"let l{i + 1} = [l{i}, l{i}];" for i in range(50))
        + "where known(l50);",
    ],
    ids=["backtracking", "range", "comprehension", "comparisons", "shared_lists"],
)
def test_an_attempt_past_the_limit_is_named(refusal, clauses):
    model = graph_of([helper.make_node("Sum", ["v0"] * 200, ["y"], "wide")], ["y"])
    message = refusal(model, f"rule slow {{ {clauses} }}")
    assert "the rule slow took more than" in message
    assert '"wide"' in message


@pytest.mark.parametrize(("names", "left"), [(["Sin", "Cos"], 200_000), (["Identity"], 1)])
def test_a_long_chain(optimize, names, left):
    assert len(optimize(chain(names, 200_000)).graph.node) == left


def test_a_long_dead_chain(optimize):
    model = chain(["Sin"], 200_000)
    model.graph.output[0].name = "v1"
    assert len(optimize(model).graph.node) == 1


def test_a_value_with_many_users(optimize):
    names = [f"u{i}" for i in range(50_000)]
    users = [
        helper.make_node("LeakyRelu", ["t"], [name], alpha=float(i // 2 + 2))
        for i, name in enumerate(names)
    ]
    ends = [helper.make_node("Transpose", ["v0"], ["t"]), helper.make_node("Sum", names, ["y"])]
    assert operators(optimize(graph_of(users + ends, ["y"])))["LeakyRelu"] == 25_000


def test_a_node_with_many_operands(optimize):
    model = graph_of([helper.make_node("Concat", ["v0"] * 200_000, ["y"], axis=0)], ["y"])
    model.graph.output[0].ClearField("type")
    assert len(optimize(model).graph.node[0].input) == 200_000


# ---- Pipes and faults


def test_through_pipes(optimize):
    model = parse(f"g (float[2] x) => (float[2] y) {{ {NOISE} }}")
    command = [harness.REWIRE, "optimize", "-", "-o", "-"]
    done = subprocess.run(command, input=model.SerializeToString(), capture_output=True, check=True)
    assert onnx.load_from_string(done.stdout) == optimize(model)


def test_a_model_that_meets_a_closed_pipe_is_an_error(tmp_path):
    source = write(io_models.weighted(), tmp_path / "in.onnx")
    reader, writer = os.pipe()
    os.close(reader)
    command = [harness.REWIRE, "optimize", source, "-o", "-"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert done.returncode == 1
    assert "Broken pipe" in done.stderr


@pytest.mark.parametrize(
    "command",
    [
        [RWC, "mine.rw", "-o", "a", "--header", "b"],
        [harness.REWIRE, "optimize", "in.onnx", "-o", "a"],
        [harness.REWIRE, "optimize", "in.onnx", "--dry-run", "--report", "a"],
        [harness.REWIRE, "optimize", "in.onnx", "--dry-run", "--trace", "a"],
    ],
    ids=["rwc", "model", "report", "trace"],
)
def test_a_disk_that_fills_at_any_write_loses_nothing(tmp_path, command):
    write(io_models.weighted(), tmp_path / "in.onnx")
    (tmp_path / "mine.rw").write_text("import onnx; rule r { match Neg(Neg(x)); rewrite x; }")
    for name in "ab":
        write(b"earlier", tmp_path / name)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for room in range(0, 1 << 20, 2048):

        def fill(room=room):
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

        done = harness.run(*command, cwd=tmp_path, preexec_fn=fill, status=None)
        if done.returncode == 0:
            break
        assert done.returncode == 1
        assert "File too large" in done.stderr
        assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    assert room > 0
    assert (tmp_path / "a").read_bytes() != b"earlier"
