import sys

import numpy as np
import pytest

import harness
from rewire import verify


def model(body, x="float[N, 4]", y="float[N, 4]"):
    header = '<ir_version: 10, opset_import: ["": 18]>'
    return harness.as_model(f"{header} g ({x} x) => ({y} y) {{ {body} }}")


RELU = model("y = Relu(x)")


def command(tmp_path, before, after, *flags, status):
    paths = harness.save(before, tmp_path / "a.onnx"), harness.save(after, tmp_path / "b.onnx")
    return harness.run(sys.executable, "-m", "rewire.verify", *paths, *flags, status=status)


@pytest.mark.parametrize("case", harness.cases("models"))
def test_real_exports_accept_made_up_inputs_at_several_sizes(case):
    original = case.model()
    sizes = {tuple(a.shape for a in feed.values()) for feed in verify.generate_feeds(original)}
    assert len(sizes) >= (1 if "static" in case.name else 2)


def test_made_up_inputs_have_padding_and_a_mask_that_covers_the_cache():
    feeds = verify.generate_feeds(harness.case("llama-gqa-past-ts").model())
    assert any(
        feed["attention_mask"].shape[1]
        == feed["input_ids"].shape[1] + feed["past_key_values.0.key"].shape[2]
        and set(feed["attention_mask"].flat) == {0, 1}
        for feed in feeds
    )


def test_dimensions_written_as_sums_are_evaluated():
    summed = model("y = Relu(x)", "float[N, M, K]", "float[N, M, K]")
    summed.graph.input[0].type.tensor_type.shape.dim[2].dim_param = "N + 2*M"
    shapes = [feed["x"].shape for feed in verify.generate_feeds(summed)]
    assert [k for _, _, k in shapes] == [n + 2 * m for n, m, _ in shapes]


@pytest.mark.parametrize(
    ("after", "fault"),
    [
        (model("y = Abs(x)"), "is over 0.0001"),
        (model("y = Sqrt(x)"), "NaN or infinity differs"),
        (model("y = Concat<axis = 0>(x, x)", y="float[M, 4]"), "in place of float32"),
        (model("y = Cast<to = 11>(x)", y="double[N, 4]"), "inputs or outputs differ"),
        (model("y = Unheard(x)"), "does not load"),
        (model("y = Relu(x)", "float[2, 4]"), "the second model fails"),
    ],
)
def test_faults_are_named(after, fault):
    report = verify.compare(RELU, after)
    assert not report
    assert fault in str(report)


def test_a_result_must_stay_right_under_the_runtimes_own_passes():
    """They take a Clip's bounds for floats after a Relu, and so refuse the model."""
    low = "zero = Constant<value = double {0}>() one = Constant<value = double {1}>()"
    plain, tripping = (
        model(f"{low} {body}", "double[N, 4]", "double[N, 4]")
        for body in ("r = Relu(x) y = Min(r, one)", "r = Relu(x) y = Clip(r, zero, one)")
    )
    assert "with the runtime's optimizations on" in str(verify.compare(plain, tripping))
    assert verify.compare(tripping, tripping)


def test_command_reports_errors_and_times(tmp_path):
    same = model("zero = Sub(x, x) y = Max(x, zero)")
    lines = command(tmp_path, RELU, same, status=0).stdout.splitlines()
    assert lines[1].split() == ["0.00e+00", "y"]
    assert "ms before" in lines[2]
    assert "differ" in command(tmp_path, RELU, model("y = Abs(x)"), status=1).stdout


@pytest.mark.parametrize(("keys", "count"), [(["x"], 1), (["0/x", "1/x", "1/care/y"], 2)])
def test_command_uses_only_the_given_feeds(tmp_path, keys, count):
    feeds = tmp_path / "feeds.npz"
    np.savez(feeds, **dict.fromkeys(keys, np.ones((3, 4), np.float32)))
    done = command(tmp_path, RELU, model("y = Abs(x)"), "--feeds", feeds, status=0)
    assert f"feeds: {count}" in done.stdout


def test_command_says_why_it_cannot_compare(tmp_path):
    feeds = tmp_path / "feeds.npz"
    np.savez(feeds, z=np.ones(3))
    assert "rejects feed 0" in command(tmp_path, RELU, RELU, "--feeds", feeds, status=2).stderr
    feeds.write_text("x = 1")
    assert "as .npz" in command(tmp_path, RELU, RELU, "--feeds", feeds, status=2).stderr
