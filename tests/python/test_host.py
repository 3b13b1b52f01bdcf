"""What a host decides: guards, the events that it hears, and when to stop."""

import os
import signal
import threading
import time

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import harness
import rewire

RULES = """
import onnx;
extern fn approved(y, w);
rule mine {
    match   { y = LeakyRelu(x, .._); Sinh(y * (w: const)) }
    where   approved(y, w) and approved(y, w);
    rewrite Cosh(x);
}
"""
WEIGHTS = np.arange(100_000, dtype=np.float32).reshape(250, 400)


@pytest.fixture
def rules(tmp_path):
    (tmp_path / "mine.rw").write_text(RULES)
    return tmp_path / "mine.rw"


@pytest.fixture
def model(tmp_path):
    """Its constant is folded from external data, and so is computed only when it is read."""
    model = harness.as_model("""
        <ir_version: 10, opset_import: ["": 18], metadata_props: ["clé": "v"]>
        g (float[N, 400, 250] x) => (float[N, 400, 250] z) {
            y = LeakyRelu<alpha = 0.5>(x)  t = Transpose(w)  m = Mul(y, t)  z = Sinh(m)
        }""")
    model.graph.initializer.append(numpy_helper.from_array(WEIGHTS, "w"))
    model.graph.node[0].metadata_props.add(key="layer", value="3")
    onnx.save(model, tmp_path / "m.onnx", save_as_external_data=True, location="weights")
    return tmp_path / "m.onnx"


# ---- Guards


def test_a_guard_reads_facts_attributes_data_and_metadata(model, rules):
    seen = []

    def approved(y, w):
        seen.append(y)
        assert (y.name, y.type, y.shape) == ("y", onnx.TensorProto.FLOAT, (None, 400, 250))
        assert (y.is_constant, y.data(), w.is_constant, w.producer) == (False, None, True, None)
        assert (y.producer.attributes, y.producer.metadata) == ({"alpha": 0.5}, {"layer": "3"})
        assert [user.operator for user in y.users] == ["Mul"]
        assert w.model_metadata == {"clé": "v"}
        return w.data() == WEIGHTS.T.tobytes()

    result = rewire.optimize(model, rules=rules, guards={"approved": approved})
    assert result.stats.rewrites == {"mine": 1}
    with pytest.raises(ValueError, match="until its guard returns"):
        _ = seen[0].name


def test_every_kind_of_attribute():
    attributes = {"i": -(2**62), "f": 0.25, "s": "é", "ii": (1, 2), "ff": (0.5,), "ss": ("a", "")}
    model = harness.as_model("""<ir_version: 10, opset_import: ["": 18, "acme": 1]>
        g (float[N] x) => (float[N] z) { y = acme.Op(x)  z = Sinh(y) }""")
    tensor = numpy_helper.from_array(np.array([1.5, 2], np.float16))
    for name, value in {**attributes, "t": tensor, "p": onnx.TypeProto()}.items():
        model.graph.node[0].attribute.append(onnx.helper.make_attribute(name, value))
    model.graph.node[1].op_type = "Relu"
    events = []
    rewire.explain(model, tracer=events.append)
    found = {e.node.operator: e.node for e in events if e.node}
    assert found["Op"].attributes == {**attributes, "t": (1.5, 2.0), "p": None}


def test_a_guard_that_refuses_or_raises_allows_nothing(model, rules, tmp_path):
    for refusal in (False, lambda *_: None):
        result = rewire.optimize(model, rules=rules, guards={"approved": refusal})
        assert "mine" not in result.stats.rewrites
    with pytest.raises(ZeroDivisionError):
        rewire.optimize(
            model, rules=rules, guards={"approved": lambda *_: 1 / 0}, output=tmp_path / "out"
        )
    assert not (tmp_path / "out").exists()


def test_data_that_cannot_be_read_is_an_error_in_the_guard(model, rules):
    def approved(_, w):
        os.truncate(model.with_name("weights"), 0)
        with pytest.raises(rewire.FileError, match="weights"):
            w.data()
        return True

    assert "mine: 1 match" in rewire.explain(
        model, "mine", rules=rules, guards={"approved": approved}
    )


def test_only_optimize_insists_on_a_guard(model, rules):
    with pytest.raises(rewire.OptionError, match="approved"):
        rewire.optimize(model, rules=rules)
    assert "mine: 1 match" in rewire.explain(model, "mine", rules=rules)
    assert "Cosh" in rewire.describe(model, after="start", rules=rules)
    assert len(rewire.find(model, "Cosh(_)", after="start", rules=rules)) == 1


@pytest.mark.parametrize(
    ("command", "fired"),
    [
        (["explain", "--rule", "mine"], "mine: 1 match"),
        (["print", "--after", "start"], "Cosh"),
        (["find", "Cosh(_)", "--after", "start"], "1 match"),
    ],
)
def test_commands_take_a_guard_to_hold_unless_told(model, rules, command, fired):
    line = [command[0], model, *command[1:], "--rules", rules]
    done = harness.run_rewire(*line)
    assert fired in done.stdout
    assert done.stderr.count("`extern fn approved` is taken to be true") == 1
    done = harness.run_rewire(*line, "--extern", "approved=false")
    assert fired not in done.stdout
    assert not done.stderr


def test_the_optimize_command_needs_an_answer(model, rules):
    line = ["optimize", model, "--dry-run", "--rules", rules]
    assert "--extern approved=true" in harness.run_rewire(*line, status=2).stderr
    assert "mine" in harness.run_rewire(*line, "--extern", "approved=true").stdout
    for wrong in ("approved", "approved=1", "other=true"):
        assert wrong[:5] in harness.run_rewire(*line, "--extern", wrong, status=2).stderr


# ---- Events


def test_a_tracer_chooses_its_events():
    path = harness.case("llama-gqa-past-dynamo").path
    every, chosen = [], []
    whole = rewire.optimize(path, tracer=every.append, events=["phase", "rewrite", "match"])
    part = rewire.optimize(path, tracer=chosen.append, events="rewrite")
    assert {event.kind for event in every} == {"phase", "rewrite"}
    assert chosen == [event for event in every if event.kind == "rewrite"]
    assert len(chosen) == sum(part.stats.rewrites.values())
    assert whole.model == part.model == rewire.optimize(path).model
    with pytest.raises(rewire.OptionError, match="misses"):
        rewire.optimize(path, tracer=print, events="misses")


# ---- Stopping


@pytest.mark.parametrize("on_main", [True, False])
def test_a_run_is_cancelled(model, tmp_path, on_main):
    stop, phases = threading.Event(), []

    def tracer(event):
        phases.append(event.phase)
        stop.set()

    def run():
        with pytest.raises(rewire.CancelledError):
            rewire.optimize(
                model, tracer=tracer, events="phase", cancel=stop.is_set, output=tmp_path / "out"
            )
        phases.append("cancelled")

    thread = threading.Thread(target=run)
    thread.run() if on_main else (thread.start(), thread.join())
    assert phases == ["start", "cancelled"]
    assert not (tmp_path / "out").exists()


def test_an_interrupt_that_arrives_in_native_code_stops_it(model, tmp_path):
    """The result goes to a pipe, so the signal is sent while the library waits to write."""
    os.mkfifo(pipe := tmp_path / "pipe")
    received = []

    def drain():
        with pipe.open("rb") as stream:
            signal.pthread_kill(threading.get_ident(), signal.SIGINT)
            time.sleep(0.05)  # longer than the library goes without asking
            received.append(len(stream.read()))

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    reader = threading.Thread(target=drain)
    reader.start()
    with pytest.raises(KeyboardInterrupt):
        rewire.optimize(onnx.load(model), output=pipe)
    reader.join()
    assert signal.signal(signal.SIGINT, previous) is signal.default_int_handler
    assert received[0] < WEIGHTS.nbytes


# ---- The other commands


def test_describe_is_what_the_command_prints(model):
    for flags, options in (
        ([], {}),
        (["--around", "y", "--depth", 0], {"around": "y", "depth": 0}),
        (["--after", "cleanup"], {"after": "cleanup"}),
    ):
        assert (
            rewire.describe(model, **options) == harness.run_rewire("print", model, *flags).stdout
        )
    with pytest.raises(rewire.OptionError, match="absent"):
        rewire.describe(model, "absent")


def test_run_examples(rules):
    rules.write_text("""import onnx;
rule `é` { match Relu(x); where rank(x) == 1; rewrite Abs(x);
    fires (x: f32[N]) { Relu(x) }
    fires (x: f32[N]) { Sinh(x) }
}""")
    passed, failed, untried = rewire.run_examples(rules)
    assert (passed.outcome, passed.rule, passed.line) == ("passed", "é", 3)
    assert (failed.outcome, failed.problem) == ("failed", "it should fire, and does not")
    assert "never tried" in failed.explanation
    assert untried.outcome == "untried_guard"
    assert rules.read_text().splitlines()[1][slice(*untried.columns)] == "rank(x) == 1"


def test_format_rules():
    assert rewire.format_rules("import   onnx ; // é") == "import onnx; // é\n"
    with pytest.raises(rewire.RulesError, match=r"(?s)my\.rw:1:6.*\^"):
        rewire.format_rules("rule {", "my.rw")
