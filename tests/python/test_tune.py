"""`rewire tune`. The search is given made-up times, and nothing here depends on real ones."""

import math
import os
import shlex
import sys
import time
from functools import partial

import numpy as np
import onnx
import pytest

import harness
import rewire
from rewire.tune import __main__ as command
from rewire.tune._measure import OutOfTime, Timing, Unfit, isolated, summarize
from rewire.tune._search import Search
from rewire.tune._settings import Settings

# Each rule puts an operator of its own in a model, by which the made-up clock knows of it.
RULES = """
import onnx;
rule by_sum { tunable; match Sin(x) + Cos(x); rewrite Sum(Sin(x), Cos(x)); }
rule by_max { tunable bounds; off "it is slow here"; match Abs(x); rewrite Max(x, Neg(x)); }
rule by_pow { tunable bounds; off "it is slow here"; match Sqrt(x); rewrite Pow(x, 0.5); }
rule by_mean { tunable; off "it is slow here"; match Sum(a, b); rewrite Mean(a, b) * 2; }
rule idle { tunable; match Acos(x); rewrite Asin(x); }
rule always { match Tanh(x); rewrite Sinh(x) / Cosh(x); }
"""
MODEL = """
<ir_version: 10, opset_import: ["": 18]>
g (float[N, 512] x) => (float[N, 512] y, float[N, 512] z) {
    s = Sin(x) c = Cos(x) both = Add(s, c) y = Tanh(both)
    a = Abs(x) z = Sqrt(a)
}"""


class Machine:
    """A model takes the product of its operators' factors. A factor of None is a crash."""

    def __init__(self, folder, noise=0.0, flukes=(), overhead=1, **factors):
        self.folder, self.noise, self.overhead, self.factors = folder, noise, overhead, factors
        self.flukes = dict(flukes)  # factors on the Nth measurement
        self.now, self.count = 0, 0

    def cost(self, path):
        factors = [self.factors.get(op, 1) for op in harness.operators(onnx.load(path))]
        if None in factors:
            raise Unfit("it crashes the runtime")
        return math.prod(factors)

    def measure(self, rival, candidate, seconds, timeout):
        self.count += 1
        self.now += min(max(seconds, self.overhead), timeout)
        if self.overhead > timeout:
            raise OutOfTime
        share = self.cost(candidate) / self.cost(rival)
        return Timing(share * self.flukes.get(self.count, 1), self.noise)

    def tune(self, seconds=100, **start):
        """Returns which of the telling operators the result has, or None for the original."""
        (self.folder / "choices.rw").write_text(RULES)
        model = harness.save(MODEL, self.folder / "model.onnx")
        settings = Settings("onnx", (str(self.folder / "choices.rw"),), **start)
        self.search = Search(
            model, settings, self.folder, self.measure, seconds, clock=lambda: self.now
        )
        if (settings := self.search.run()) is None:
            return None
        result = harness.optimize(model, self.folder, *settings.flags())
        assert result.SerializeToString() == self.search.best.path.read_bytes()
        return {"Sum", "Max", "Pow", "Mean", "Sinh"} & harness.operators(result).keys()

    def verdicts(self):
        return {trial.what: trial.verdict for trial in self.search.trials}


@pytest.fixture
def machine(tmp_path):
    return partial(Machine, tmp_path)


def test_a_rule_that_does_not_pay_goes_off_and_one_that_does_goes_on(machine):
    assert machine(Sum=1.5, Mean=2, Max=0.7).tune() == {"Max", "Pow", "Sinh"}


def test_only_choices_that_change_the_result_are_tried(machine):
    here = machine()
    assert here.tune() == {"Sum", "Sinh"}
    assert here.verdicts() == dict.fromkeys(
        ["the starting flags", "by_sum off", "bounds on", "by_mean on"], "no different"
    )


def test_a_gain_brings_other_choices_into_play(machine):
    here = machine(Sum=0.8, Mean=0.5)
    assert here.tune(disable=("by_max", "by_pow")) == {"Mean", "Sinh"}
    assert here.search.best.share == pytest.approx(0.5)


def test_what_is_enabled_by_hand_may_go_off_and_what_is_disabled_stays_off(machine):
    assert machine(Max=2, Sum=0.5).tune(enable=("by_[mp][ao]*",), disable=("by_sum",)) == {"Sinh"}


@pytest.mark.parametrize(("noise", "factor"), [(0.1, 0.95), (0, 0.995)])
def test_a_difference_within_the_noise_is_ignored(machine, noise, factor):
    assert machine(noise, Max=factor).tune() == {"Sum", "Sinh"}


def test_a_small_gain_must_show_twice(machine):
    assert machine(flukes={2: 0.95}).tune() == {"Sum", "Sinh"}
    assert machine(Sum=1.05, Mean=2).tune() == {"Sinh"}


def test_a_gain_near_the_noise_is_settled_by_measuring_again(machine):
    assert machine(noise=0.1, Max=0.92).tune() == {"Max", "Pow", "Sum", "Sinh"}


def test_a_crash_costs_one_trial(machine):
    here = machine(Max=None, Mean=0.5)
    assert here.tune() == {"Mean", "Sinh"}
    assert here.verdicts()["bounds on"] == "it crashes the runtime"


def test_a_choice_can_mend_starting_flags_that_crash(machine):
    assert machine(Sum=None, Mean=None).tune() == {"Sinh"}


@pytest.mark.parametrize("factor", [2, None])
def test_no_rule_runs_if_the_original_is_the_fastest(machine, factor):
    assert machine(Sinh=factor).tune() == set()


def test_the_original_stays_if_even_that_is_slower(machine):
    here = machine(flukes=dict.fromkeys(range(1, 9), 2), Sinh=None)
    assert here.tune() is None


@pytest.mark.parametrize(
    ("seconds", "factor", "result"),
    [(5, 0.5, None), (15, 0.5, {"Sum", "Sinh"}), (15, 2, None)],
    ids=["nothing is checked", "the start is faster", "the start is slower"],
)
def test_the_best_so_far_is_kept_when_time_runs_out(machine, seconds, factor, result):
    here = machine(overhead=10, Sinh=factor, Mean=0.1)
    assert here.tune(seconds) == result
    assert here.now <= seconds
    assert not here.search.finished


def test_trials_share_the_time(machine):
    here = machine(overhead=0.1, Sum=1.05, Max=0.95, Mean=2)
    assert here.tune(seconds=4) == {"Max", "Pow", "Sinh"}
    assert here.now <= 4
    assert here.search.finished


def test_noise_covers_the_error_of_a_share_and_shrinks_with_rounds():
    rng = np.random.default_rng(0)

    def timing(rounds):
        pace = rng.uniform(1, 3, (rounds, 1))
        return summarize([pace * [1, 0.8] * rng.lognormal(0, 0.1, (rounds, 2))])

    few, many = ([timing(rounds) for _ in range(200)] for rounds in (5, 200))
    for timings in (few, many):
        assert sum(abs(math.log(t.share / 0.8)) <= t.noise for t in timings) >= 180
    assert np.median([t.noise for t in many]) < 0.03 < np.median([t.noise for t in few])


def test_feeds_count_alike():
    long, short = np.array([[8.0, 8.0]] * 5), np.array([[1.0, 0.25]] * 5)
    assert summarize([long, short]) == Timing(pytest.approx(0.5), 0)


def test_a_child_that_dies_or_hangs_is_survived():
    with pytest.raises(Unfit, match="crashes"):
        isolated(partial(os._exit, 9), 600)
    with pytest.raises(OutOfTime):
        isolated(partial(time.sleep, 3600), 0.01)


@pytest.mark.parametrize("target", command.TARGETS.values())
def test_the_providers_targets_exist(target):
    assert rewire.optimize(harness.as_model(MODEL), target=target).stats.nodes_after


def tune(folder, *flags, status=0):
    words = sys.executable, "-m", "rewire.tune", "--threads", 1, "--seconds", 300, *flags
    return harness.run(*words, cwd=folder, status=status)


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("prefix", ["", "0/"], ids=["plain", "numbered"])
def test_the_command_with_external_data_feeds_and_faulty_choices(tmp_path, prefix):
    """Made-up inputs do not fit this model."""
    model = harness.as_model(MODEL.replace("x) =>", "x, int64[2] shape) =>", 1))
    model.graph.node.insert(0, onnx.helper.make_node("Reshape", ["w", "shape"], ["row"]))
    model.graph.node.insert(1, onnx.helper.make_node("Mul", ["x", "row"], ["scaled"]))
    model.graph.node[2].input[0] = "scaled"
    weight = np.linspace(0, 1, 512, dtype=np.float32)
    model.graph.initializer.append(onnx.numpy_helper.from_array(weight, "w"))
    onnx.save(model, tmp_path / "my model.onnx", save_as_external_data=True, location="weights")
    feed = {"x": np.linspace(-2, 2, 512, dtype=np.float32)[None], "shape": np.array([1, 512])}
    np.savez(tmp_path / "feeds.npz", **{prefix + name: array for name, array in feed.items()})
    (tmp_path / "faulty.rw").write_text("""
        import onnx;
        domain acme = "com.acme" version 1;
        op acme.Root(x: T) -> (y: like x) where T: f32;
        rule wrong { tunable; match Tanh(x); rewrite Sinh(x); }
        rule unknown { tunable; off "no kernel"; match Sqrt(x); rewrite acme.Root(x); }""")
    (out := tmp_path / "out").mkdir()

    flags = "my model.onnx", "-o", "out/model.onnx", "--rules", "faulty.rw"
    assert "give feeds" in tune(tmp_path, *flags, status=2).stderr
    assert files(out) == {}
    done = tune(tmp_path, *flags, "--feeds", "feeds.npz", "--provider", "cpu")
    assert "s] the starting flags, against the original" in done.stderr
    rows = dict(line.split("  ", 1) for line in done.stdout.splitlines() if "  " in line)
    assert "it disagrees: y: error" in rows["the starting flags"]
    assert "it fails: " in rows["unknown on"]
    assert rewire.verify.compare(tmp_path / "my model.onnx", out / "model.onnx", [feed])

    tuned = files(out)
    assert len(tuned) == 2
    last = done.stdout.splitlines()[-1]
    if not last.endswith("is the original."):
        for name in tuned:
            (out / name).unlink()
        assert " --target ort " in last
        harness.run_rewire(*shlex.split(last)[1:], cwd=tmp_path)
        assert files(out) == tuned


def test_with_no_time_the_command_saves_the_original(tmp_path):
    model = harness.case("bert-opset11-ts").path
    done = tune(tmp_path, model, "-o", "out.onnx", "--seconds", 0.01)
    assert "give more --seconds" in done.stderr
    assert files(tmp_path) == {"out.onnx": model.read_bytes()}


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["--provider", "Abacus"], 2, "has only "),
        (["--seconds", "0"], 2, "positive"),
        (["--threads", "-1"], 2, "negative"),
        (["--target", "abacus"], 2, "abacus"),
        (["--enable", "abacus"], 2, "abacus"),
        (["--rules", "abacus.rw"], 1, "abacus.rw"),
        (["--feeds", "abacus.npz"], 2, "abacus.npz"),
        (["--feeds", "model.onnx", "-o", "model.onnx"], 2, "would overwrite"),
        (["-o", "abacus/out.onnx"], 2, "cannot save"),
    ],
)
def test_wrong_usage_is_named_and_leaves_no_file(tmp_path, flags, status, message):
    harness.save(MODEL, tmp_path / "model.onnx")
    assert message in tune(tmp_path, "model.onnx", "-o", "out.onnx", *flags, status=status).stderr
    assert list(files(tmp_path)) == ["model.onnx"]
