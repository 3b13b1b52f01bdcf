"""Runs another optimizer from file to file with its defaults. Prints its seconds, less imports."""

from __future__ import annotations

import argparse
import logging
import time
import warnings
from collections.abc import Callable

Optimizer = Callable[[str, str], object]

# The model types of onnxruntime.transformers that are nearest to the cases' families.
MODEL_TYPES = {
    "decoder": "gpt2",
    "encoder-decoder": "bart",
    "speech": "bart",
    "vision": "vit",
    "diffusion": "unet",
}


def onnxscript(_family: str) -> Optimizer:
    import onnx_ir
    from onnxscript.rewriter.ort_fusions import optimize_for_ort

    return lambda source, result: onnx_ir.save(optimize_for_ort(onnx_ir.load(source))[0], result)


def onnxslim(_family: str) -> Optimizer:
    import onnx
    from onnxslim import slim

    return lambda source, result: onnx.save(slim(onnx.load(source)), result)


def onnxsim(_family: str) -> Optimizer:
    import onnx
    from onnxsim import simplify

    return lambda source, result: onnx.save(simplify(onnx.load(source))[0], result)


def ort_transformers(family: str) -> Optimizer:
    from onnxruntime.transformers.optimizer import optimize_model

    kind = MODEL_TYPES.get(family, "bert")
    return lambda source, to: optimize_model(source, kind, opt_level=1).save_model_to_file(to)


def ort_session(_family: str) -> Optimizer:
    """What ONNX Runtime's own rewriter does to a model as a session opens."""
    import onnxruntime as ort

    def optimize(source: str, result: str) -> None:
        options = ort.SessionOptions()
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
        options.optimized_model_filepath = result
        options.log_severity_level = 4
        ort.InferenceSession(source, options, providers=["CPUExecutionProvider"])

    return optimize


PEERS = {
    peer.__name__.replace("_", "-"): peer
    for peer in (onnxscript, onnxslim, onnxsim, ort_transformers, ort_session)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("source")
    parser.add_argument("result")
    parser.add_argument("--family", default="", help="of the case, for a peer that must be told")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.CRITICAL)
    optimizer = PEERS[args.peer](args.family)
    start = time.perf_counter()
    optimizer(args.source, args.result)
    print(time.perf_counter() - start)
