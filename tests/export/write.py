"""Exports a recipe, and checks the file against PyTorch."""

from __future__ import annotations

import json
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime as ort
import torch
import transformers as hf
from torch import Tensor, nn

from .data import care, make_feed, randomise
from .describe import (
    Plan,
    Recipe,
    Size,
    Subject,
    Tensors,
)

Trial = tuple[Plan, Tensors, Sequence[Tensor]]  # a feed, and what PyTorch makes of it


class Flat(nn.Module):
    """A subject as a function from a list of tensors to a tuple of tensors."""

    def __init__(self, subject: Subject) -> None:
        super().__init__()
        self.model, self.call, self.names = subject.model, subject.call, list(subject.inputs)

    def forward(self, tensors: list[Tensor]) -> tuple[Tensor, ...]:
        return tuple(self.call(self.model, dict(zip(self.names, tensors, strict=True))))


def export(recipe: Recipe, subject: Subject, example: Tensors, path: Path) -> None:
    axes = {
        name: {i: d for i, d in enumerate(dims) if isinstance(d, str)}
        for name, dims in (subject.inputs | subject.outputs).items()
    }
    options: dict[str, Any] = {}
    if recipe.dynamo:
        weight_bytes = sum(p.nbytes for p in subject.model.parameters())
        options = {
            "optimize": recipe.optimize,
            "external_data": weight_bytes > 2e9,
            "verbose": False,
        }
        if not recipe.static:
            options["dynamic_shapes"] = ([axes[name] for name in subject.inputs],)
    elif not recipe.static:
        options["dynamic_axes"] = axes
    torch.onnx.export(
        Flat(subject).eval(),
        (list(example.values()),),
        str(path),
        input_names=list(subject.inputs),
        output_names=list(subject.outputs),
        opset_version=recipe.opset,
        dynamo=recipe.dynamo,
        **options,
    )
    if recipe.int8:
        from onnxruntime.quantization import quantize_dynamic

        quantize_dynamic(path, path)


def annotated(graph: onnx.GraphProto) -> Iterator[Any]:
    yield from (graph, *graph.input, *graph.output, *graph.value_info, *graph.initializer)
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from annotated(attribute.g)


def scrub(path: Path, keep_metadata: bool) -> None:
    """Remove every trace of the exporting machine's directories."""
    model = onnx.load(path, load_external_data=False)
    for item in annotated(model.graph):
        item.ClearField("doc_string")
        if not keep_metadata:
            item.ClearField("metadata_props")
        for entry in item.metadata_props:
            entry.value = re.sub(r'(?<=File ")(/[^"]*/site-packages/|/[^"]*/)', "", entry.value)
    onnx.save(model, path)


def agreeing_feeds(
    recipe: Recipe, subject: Subject, path: Path, trials: Sequence[Trial]
) -> tuple[dict[str, Any], float]:
    """Returns the arrays of feeds.npz, and the worst error relative to the largest output."""
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = torch.get_num_threads(), 3
    session = ort.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    arrays: dict[str, Any] = {}
    worst = 0.0
    for k, (plan, feed, wanted) in enumerate(trials):
        given = {i.name: feed[i.name].numpy() for i in session.get_inputs()}
        arrays |= {f"{k}/{name}": value for name, value in given.items()}
        for (name, dims), got, want in zip(
            subject.outputs.items(), session.run(None, given), wanted, strict=True
        ):
            if got.shape != want.shape or not np.isfinite(got).all():
                raise ValueError(f"feed {k}: {name} has a wrong shape or is not finite")
            reference, keep = want.float().numpy(), np.array(True)
            if plan.pad:
                keep = arrays[f"{k}/care/{name}"] = care(plan, dims)
            error = np.where(keep, abs(got - reference), 0).max() / abs(reference).max()
            if not error <= (0.2 if recipe.int8 else 2e-2 if recipe.half else 2e-4):
                raise ValueError(f"feed {k}: {name} differs from PyTorch by {error:.2g}")
            worst = max(worst, float(error))
    return arrays, worst


def summary(recipe: Recipe, subject: Subject, plans: Sequence[Plan]) -> dict[str, Any]:
    exporter = f"dynamo optimize={recipe.optimize}" if recipe.dynamo else "torchscript"
    case = {
        "about": recipe.about,
        "family": recipe.family,
        "exporter": f"torch {'.'.join(torch.__version__.split('.')[:2])} {exporter}",
        "transformers": hf.__version__ if hasattr(subject.model, "config") else None,
        "opset": recipe.opset,
        "dtype": "float16" if recipe.half else "float32",
        "attention_blocks": subject.attention_blocks,
        "padded_feeds": [k for k, plan in enumerate(plans) if plan.pad],
    }
    if recipe.int8:
        case["tolerance"] = 0.03  # rounding can move a value by one quantisation step
    return case


def write_case(recipe: Recipe, size: Size, folder: Path, raw_metadata: bool) -> float:
    """Export and check one case; return its worst error relative to the largest output."""
    torch.manual_seed(zlib.crc32(recipe.name.encode()))
    dtype = torch.float16 if recipe.half else torch.float32
    subject = recipe.build(size)
    randomise(subject.model.eval())
    for p in subject.model.parameters():  # buffers stay float32, as from_pretrained leaves them
        p.data = p.data.to(dtype)
    plans = [subject.plans[0]] * 4 if recipe.static else subject.plans
    if "attention_mask" not in subject.inputs:
        plans = [replace(plan, pad=None) for plan in plans]
    example, *feeds = (make_feed(subject, plan, dtype) for plan in plans)
    with torch.no_grad():
        expected = [Flat(subject)(list(feed.values())) for feed in feeds]

    path = folder / "model.onnx"
    export(recipe, subject, example, path)
    if not raw_metadata:
        scrub(path, recipe.metadata)
    onnx.checker.check_model(path, full_check=True)

    trials = list(zip(plans[1:], feeds, expected, strict=True))
    arrays, worst = agreeing_feeds(recipe, subject, path, trials)
    np.savez_compressed(folder / "feeds.npz", **arrays)
    case = summary(recipe, subject, plans[1:])
    (folder / "case.json").write_text(json.dumps(case, indent=2) + "\n")
    return worst
