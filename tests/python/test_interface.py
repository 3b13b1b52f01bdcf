"""The flags that change a model's inputs and outputs: --dim, --shape, --keep, --freeze-defaults."""

import onnx
import pytest

import rewire
from harness import as_model, case, operators, run_rewire
from interface import agree, floats, shapes

HEAD = '<ir_version: 10, opset_import: ["": 18, "com.microsoft": 1]> g'
SUM = f"""{HEAD} (float[B, S] x, float[B, S] z) => (float[B, S] y, int64[2] size)
    {{ y = Add(x, z) size = Shape(y) }}"""
FORK = f"""{HEAD} (float[B, 2] z, float[B, 2] x) => (float[B, 2] y, float[B, 2] other)
    <float[2, 2] w = {{1, 2, 3, 4}}, float[2, 2] v = {{4, 3, 2, 1}}, float[1, 2] inner>
    {{ [product] inner = MatMul(x, w) y = Relu(inner)
       mixed = MatMul(z, v) other = Add(y, mixed) }}"""


def test_a_fixed_size_reaches_every_input_and_output(optimize):
    result = optimize(SUM, "--dim", "B=2", "--dim", "S=9", "--dim", "S = 3")
    assert shapes(result) == {"x": [2, 3], "z": [2, 3], "y": [2, 3], "size": [2]}
    assert "Shape" not in operators(result)
    agree(SUM, result, floats(x=(2, 3), z=(2, 3)))


def test_a_shape_fixes_and_names_the_sizes_of_one_input(optimize):
    model = f"{HEAD} (float[?, ?, n, 4] x) => (float[?, ?, ?, ?] y) {{ y = Relu(x) }}"
    result = optimize(model, "--shape", "x=[batch, 128, ?, 4]")
    assert shapes(result) == {name: ["batch", 128, "n", 4] for name in "xy"}


def test_a_size_that_a_shape_named_can_be_fixed(optimize):
    model = f"{HEAD} (float[] x) => (float[] y) {{ y = Relu(x) }}"
    result = optimize(model, "--dim", "a + b=5", "--shape", "x = [ a + b, c ]")
    assert shapes(result) == {name: [5, "c"] for name in "xy"}


def test_names_for_sizes_let_blocks_fuse(optimize):
    named = case("llama-gqa-past-dynamo")
    model, flags = named.model(), []
    for name, sizes in shapes(model).items():
        if name in [info.name for info in model.graph.input]:
            flags += ["--shape", f"{name}=[{', '.join(map(str, sizes))}]"]
    for info in model.graph.input:
        for dim in info.type.tensor_type.shape.dim:
            dim.ClearField("dim_param")
    result = optimize(model, "--target", "ort", *flags)
    assert operators(result) == operators(optimize(named.model(), "--target", "ort"))
    named.assert_right(result)


def test_a_stale_number_is_not_believed_once_the_sizes_are_fixed(optimize):
    model = f"""{HEAD} (float[B, 4] x, float[4, 4] w) => (int64[2] size) <float[1, 4] a>
        {{ a = com.microsoft.FusedGemm<activation = "Relu">(x, w) size = Shape(a) }}"""
    result = optimize(model, "--dim", "B=3")
    agree(model, result, floats(x=(3, 4), w=(4, 4)))


@pytest.mark.parametrize(
    ("kept", "inputs", "weights"),
    [(["y"], ["x"], 1), (["mixed", "inner", "mixed"], ["z", "x"], 2), (["x"], ["x"], 0)],
)
def test_keeping_drops_what_the_outputs_do_not_need(optimize, kept, inputs, weights):
    result = optimize(FORK, *(f"--keep={name}" for name in kept))
    assert [info.name for info in result.graph.input] == inputs
    assert [info.name for info in result.graph.output] == [*dict.fromkeys(kept)]
    assert all(shapes(result)[name] == ["B", 2] for name in kept)
    assert len(result.graph.initializer) == weights
    agree(FORK, result, floats(x=(3, 2), z=(3, 2)))


def test_a_dropped_input_is_not_read_for_its_sizes(optimize):
    model = f"""{HEAD} (float[B] z, float[B] x) => (float[B] y, int64[1] size)
        {{ y = Add(x, z) a = Relu(x) size = Shape(a) }}"""
    result = optimize(model, "--keep", "size")
    assert [info.name for info in result.graph.input] == ["x"]


def test_a_dropped_node_proves_nothing(optimize):
    model = f"""{HEAD} (float[B, K] x, float[4, 2] w) => (float[B, 2] y, int64[2] size)
        {{ y = MatMul(x, w) size = Shape(x) }}"""
    result = optimize(model, "--keep", "size")
    assert operators(result) == {"Shape": 1}


def test_keeping_drops_unknown_operators_and_unread_defaults(optimize):
    model = """<ir_version: 10, opset_import: ["": 18, "acme": 1]>
        g (float[2] x, float[2] w) => (float[2] y, float[2] z) <float[2] w = {1, 2}>
        { y = Relu(x) z = acme.Log(x, w) }"""
    result = optimize(model, "--keep", "y", "--disable", "*")
    assert (operators(result), [*shapes(result)]) == ({"Relu": 1}, ["x", "y"])
    assert not result.graph.initializer


@pytest.mark.parametrize("ir_version", [3, 10])
@pytest.mark.parametrize("external", [False, True])
def test_frozen_defaults_are_constants(tmp_path, ir_version, external):
    model = as_model(f"""<ir_version: {ir_version}, opset_import: ["": 13]>
        g (float[B, 300] x, float[300] a, float[300] b) => (float[B, 300] y)
        {{ c = Mul(a, b) y = Add(x, c) }}""")
    weights = floats(a=300, b=300)
    model.graph.initializer.extend(onnx.numpy_helper.from_array(w, n) for n, w in weights.items())
    source, saved = tmp_path / "in.onnx", tmp_path / "out.onnx"
    onnx.save(model, source, save_as_external_data=external, location="weights")
    run_rewire("optimize", source, "-o", saved, "--freeze-defaults")
    result = onnx.load(saved)
    assert (operators(result), [*shapes(result)]) == ({"Add": 1}, ["x", "y"])
    agree(source, result, floats(x=(2, 300)))


@pytest.mark.parametrize(
    ("flag", "value", "said"),
    [
        ("--dim", "batch=1", "its inputs' named sizes are: B"),
        ("--dim", "B", "it has no ="),
        ("--dim", "B=-1", "0 or more"),
        ("--dim", "B=1.5", "whole number"),
        ("--dim", "B=", "whole number"),
        ("--dim", "B=99999999999999999999", "whole number"),
        ("--shape", "y=[1, 2]", "its inputs are: z, x"),
        ("--shape", "x=[1]", "has the shape [B, 2], and its number of axes"),
        ("--shape", "x=[1, 3]", "has the shape [B, 2], and a size that is fixed"),
        ("--shape", "x=[1, n]", "has the shape [B, 2], and a size that is fixed"),
        ("--shape", "x=[-1, 2]", "? to leave it"),
        ("--shape", "x=[, 2]", "? to leave it"),
        ("--shape", "x=1,2", "square brackets"),
        ("--shape", "x[1, 2]", "no ="),
        ("--shape", "x=[" + "1," * 40 + "1]", "too many axes"),
        ("--keep", "nothing", "its outputs are: y, other"),
        ("--keep", "", "its outputs are: y, other"),
        ("--keep", "product", 'its result is "inner"'),
    ],
)
def test_a_bad_value_is_wrong_usage(save, tmp_path, flag, value, said):
    done = run_rewire("optimize", save(FORK), "-o", tmp_path / "out.onnx", flag, value, status=2)
    assert said in done.stderr
    assert not (tmp_path / "out.onnx").exists()


def test_a_default_must_fit_the_new_shape(save):
    model = f"{HEAD} (float[N] x) => (float[N] y) <float[2] x = {{1, 2}}> {{ y = Relu(x) }}"
    done = run_rewire("optimize", save(model), "--dry-run", "--dim", "N=3", status=2)
    assert "a default that would no longer fit" in done.stderr


def test_python_takes_the_same_flags(optimize):
    flags = ["--shape", "x=[n, ?]", "--dim", "n=3", "--keep", "y", "--freeze-defaults"]
    result = rewire.optimize(
        as_model(FORK), shape={"x": ["n", None]}, dim={"n": 3}, keep="y", freeze_defaults=True
    ).model
    assert result == optimize(FORK, *flags)
    assert shapes(result) == {"x": [3, 2], "y": [3, 2]}
    assert shapes(rewire.optimize(as_model(FORK), shape={"x": "[3, ?]"}).model)["x"] == [3, 2]
    with pytest.raises(rewire.OptionError, match="named sizes are: B"):
        rewire.optimize(as_model(FORK), dim="batch=1")
    with pytest.raises(rewire.OptionError, match="needs an output"):
        rewire.optimize(as_model(FORK), keep=[])
