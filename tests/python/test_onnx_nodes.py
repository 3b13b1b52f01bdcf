"""ONNX's own operator tests, from the installed package: as they are, folded, and raised."""

import copy
import re
import warnings

import numpy as np
import onnx
import pytest
from onnx.backend.test.case.node import collect_testcases

import rewire
from harness import complaint
from rewire import verify

pytestmark = pytest.mark.long

RANDOM = ("bernoulli", "random", "training_dropout", "multinomial")


def is_plain(value):
    is_array = isinstance(value, np.ndarray | np.generic)
    return is_array and value.dtype.kind in "biuf" and value.dtype.isbuiltin == 1


@pytest.fixture(scope="module")
def node_tests():
    np.random.seed(0)
    with warnings.catch_warnings(action="ignore"):
        return collect_testcases(None)


def feed_of(test):
    """The test's inputs, or None if its outputs cannot be compared."""
    inputs, outputs = test.data_sets[0]
    if not all(map(is_plain, (*inputs, *outputs))) or any(word in test.name for word in RANDOM):
        return None
    return {i.name: np.asarray(v) for i, v in zip(test.model.graph.input, inputs, strict=True)}


def with_constant_inputs(model, feed):
    frozen = onnx.ModelProto()
    frozen.CopyFrom(model)
    frozen.ir_version = max(frozen.ir_version, 4)
    del frozen.graph.input[:]
    frozen.graph.initializer.extend(onnx.numpy_helper.from_array(v, k) for k, v in feed.items())
    return frozen


@pytest.mark.parametrize("constant", [False, True], ids=["plain", "constant"])
def test_results_agree_with_the_originals(node_tests, constant):
    compared, faults = 0, {}
    for test in node_tests:
        model, feed = test.model, feed_of(test)
        if constant and feed is not None:
            model, feed = with_constant_inputs(model, feed), {}
        try:
            result = rewire.optimize(model, target="ort").model
            if feed is not None:
                faults[test.name] = verify.compare(model, result, [feed]).faults
                compared += 1
        except verify.CannotVerifyError:
            pass  # ONNX Runtime lacks the operator, or this version of it.
        except rewire.Error as error:
            faults[test.name] = [str(error)]
    lines = [f"{name}: {fault}" for name, found in faults.items() for fault in found]
    assert not lines, "\n".join(lines)
    assert compared > 1000


def at_its_oldest_opset(model):
    """A test is written for its operator's newest version, and most suit earlier ones too."""
    older = copy.deepcopy(model)
    for imported in (o for o in older.opset_import if not o.domain):
        for opset in range(7, 24):
            imported.version = opset
            if not complaint(older):
                return older
    return None


def test_raised_results_agree_with_the_originals(node_tests):
    compared, faults = 0, {}
    for test in node_tests:
        feed = feed_of(test)
        if feed is None or not (model := at_its_oldest_opset(test.model)):
            continue
        try:
            result = rewire.optimize(model, opset=24).model
            faults[test.name] = [complaint(result), *verify.compare(model, result, [feed]).faults]
            compared += 1
        except verify.CannotVerifyError:
            pass
        except rewire.ModelError as error:
            if not re.search("no kernel|the Scan node .* works is 8$", str(error)):
                faults[test.name] = [str(error)]
    lines = [f"{name}: {fault}" for name, found in faults.items() for fault in found if fault]
    assert not lines, "\n".join(lines)
    assert compared > 1000
