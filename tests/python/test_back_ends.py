"""The example back end, and the targets for GPUs as far as the CPU can run them.

on_provider.py runs the latter on their own providers.
"""

from collections import Counter

import pytest

import blocks
import harness

ACME = harness.ROOT / "docs" / "examples" / "backend" / "acme.rw"
FOR_ACME = ["--rules", ACME, "--target", "acme"]
CORPUS = harness.cases("models", "recent")
CAPPED_OR_WITH_SINKS = ("vaultgemma-softcap-past-dynamo-opt", "gpt-oss-past-dynamo-opt")


def by_domain(model):
    return Counter((node.domain, node.op_type) for node in model.graph.node)


def test_acme_passes_its_examples():
    harness.run_rewire("test", "--strict", ACME)


@pytest.mark.parametrize("case", CORPUS)
def test_acme_takes_the_corpus(case, optimize):
    result = optimize(case.model(), *FOR_ACME, "--with-bodies")
    case.assert_right(result)
    left = by_domain(result)
    assert not any(left["", op] for op in ("HardSwish", "Attention", "LayerNormalization"))
    if case.name not in CAPPED_OR_WITH_SINKS:
        assert not blocks.spelled_out(result.graph.node)["attention"]


@pytest.mark.parametrize("name", ["resnet-batchnorm-dynamo", "mobilenetv3-dynamo"])
def test_acme_keeps_channels_last(name, optimize):
    left = by_domain(optimize(harness.case(name).model(), *FOR_ACME))
    assert left["com.acme", "Conv"] > 0
    assert left["", "Conv"] == 0
    assert left["", "Transpose"] <= 2


def test_acme_chains_quantized_convolutions(optimize):
    model = harness.as_model("""<ir_version: 10, opset_import: ["": 21]>
        g (uint8[N, 2, 6, 6] x) => (uint8[N, 2, 4, 4] y)
            <float s = {0.05}, uint8 z = {128}, float[2] ws = {0.01, 0.02},
             int8[2, 2, 2, 2] w = {9, -8, 7, 60, -5, 4, 30, -2, 1, 10, -11, 12, -13, 40, 15, -16}> {
            weights = DequantizeLinear<axis = 0>(w, ws)
            a = DequantizeLinear(x, s, z)  b = Conv(a, weights)  c = QuantizeLinear(b, s, z)
            d = DequantizeLinear(c, s, z)  e = Conv(d, weights)  y = QuantizeLinear(e, s, z)
        }""")
    result = optimize(model, *FOR_ACME, "--with-bodies")
    assert by_domain(result) == {("com.acme", "Int8Conv"): 2, ("", "Transpose"): 2}
    harness.assert_same(model, result)


# What the providers' published packages have kernels for, of what `ort` emits.
EVERYWHERE = {
    "BiasGelu",
    "Gelu",
    "MultiHeadAttention",
    "QuickGelu",
    "RotaryEmbedding",
    "SkipLayerNormalization",
    "SkipSimplifiedLayerNormalization",
}
KERNELS = {
    "ort_cuda": EVERYWHERE | {"FastGelu", "FusedMatMul", "GroupNorm", "MoE"},
    "ort_dml": EVERYWHERE | {"FusedMatMul"},
    "ort_webgpu": EVERYWHERE | {"FastGelu"},
}


@pytest.mark.parametrize("target", KERNELS)
@pytest.mark.parametrize("case", CORPUS)
def test_a_gpu_target_on_the_cpu(case, target, optimize):
    # The CPU has no GroupNorm.
    flags = ["--target", target, "--disable", "group_norm"]
    result = optimize(case.model(), *flags)
    made = by_domain(result) - by_domain(case.model())
    assert {op for domain, op in made if domain} <= KERNELS[target]
    assert ("", "Attention") not in made
    case.assert_right(result)
