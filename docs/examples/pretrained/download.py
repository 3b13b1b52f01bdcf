"""Export pretrained models from the Hugging Face Hub, each as FOLDER/NAME/model.onnx."""

from __future__ import annotations

import argparse
import shutil
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers as hf
from huggingface_hub import hf_hub_download
from torch import Tensor

SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
WHISPER = "openai/whisper-tiny"
MINILM = "Xenova/all-MiniLM-L6-v2"

Inputs = dict[str, tuple[Tensor, dict[int, str]]]  # an example, and its dynamic axes
TOKENS = {0: "batch", 1: "sequence"}


class Step(torch.nn.Module):
    """A model as a function of a flat list of tensors."""

    def __init__(self, model: Any, call: Callable[..., Sequence[Tensor]]) -> None:
        super().__init__()
        self.model, self.call = model, call

    def forward(self, tensors: list[Tensor]) -> tuple[Tensor, ...]:
        return tuple(self.call(self.model, *tensors))


def export(step: Step, inputs: Inputs, outputs: list[str], path: Path) -> None:
    torch.onnx.export(
        step.eval(),
        ([example for example, _ in inputs.values()],),
        path,
        input_names=list(inputs),
        output_names=outputs,
        dynamic_shapes=([axes for _, axes in inputs.values()],),
        opset_version=18,
        external_data=False,
        verbose=False,
    )


def cache_names(prefix: str, layers: int) -> list[str]:
    return [f"{prefix}.{layer}.{part}" for layer in range(layers) for part in ("key", "value")]


def past_inputs(layers: int, heads: int, width: int, dtype: Any) -> Inputs:
    return {
        name: (torch.zeros(2, heads, 3, width, dtype=dtype), {0: "batch", 2: "past"})
        for name in cache_names("past", layers)
    }


def as_cache(past: Sequence[Tensor]) -> Any:
    return hf.DynamicCache(list(zip(past[::2], past[1::2], strict=True)))


def as_tensors(cache: Any) -> list[Tensor]:
    return [tensor for layer in cache for tensor in layer[:2]]


def smollm(path: Path, dtype: Any) -> None:
    def call(model: Any, ids: Tensor, mask: Tensor, places: Tensor, *past: Tensor) -> list[Tensor]:
        out = model(ids, mask, places, past_key_values=as_cache(past), use_cache=True)
        return [out.logits, *as_tensors(out.past_key_values)]

    model = hf.AutoModelForCausalLM.from_pretrained(SMOLLM, dtype=dtype)
    c = model.config
    inputs = {
        "input_ids": (torch.ones(2, 6).long(), TOKENS),
        "attention_mask": (torch.ones(2, 9).long(), {0: "batch", 1: "total"}),
        "position_ids": (torch.arange(3, 9).repeat(2, 1), TOKENS),
        **past_inputs(c.num_hidden_layers, c.num_key_value_heads, c.head_dim, dtype),
    }
    outputs = ["logits", *cache_names("present", c.num_hidden_layers)]
    export(Step(model, call), inputs, outputs, path)


def whisper_encoder(path: Path) -> None:
    model = hf.WhisperModel.from_pretrained(WHISPER).encoder
    features = torch.zeros(2, model.config.num_mel_bins, 2 * model.config.max_source_positions)
    step = Step(model, lambda encoder, x: [encoder(x).last_hidden_state])
    export(step, {"input_features": (features, {0: "batch"})}, ["audio"], path)


def whisper_decoder(path: Path) -> None:
    """Self-attention has a cache. Cross-attention has none, so one graph serves every step."""

    def call(model: Any, ids: Tensor, audio: Tensor, *past: Tensor) -> list[Tensor]:
        cache = hf.EncoderDecoderCache(as_cache(past), hf.DynamicCache())
        out = model.get_decoder()(ids, encoder_hidden_states=audio, past_key_values=cache)
        return [model.proj_out(out.last_hidden_state), *as_tensors(cache.self_attention_cache)]

    model = hf.WhisperForConditionalGeneration.from_pretrained(WHISPER)
    c = model.config
    heads = c.decoder_attention_heads
    inputs = {
        "input_ids": (torch.ones(2, 6).long(), TOKENS),
        "audio": (torch.zeros(2, c.max_source_positions, c.d_model), {0: "batch"}),
        **past_inputs(c.decoder_layers, heads, c.d_model // heads, torch.float32),
    }
    export(Step(model, call), inputs, ["logits", *cache_names("present", c.decoder_layers)], path)


def minilm(path: Path) -> None:
    shutil.copyfile(hf_hub_download(MINILM, "onnx/model.onnx"), path)


MODELS: dict[str, Callable[[Path], None]] = {
    "minilm": minilm,
    "whisper-encoder": whisper_encoder,
    "whisper-decoder": whisper_decoder,
    "smollm2-fp32": partial(smollm, dtype=torch.float32),
    "smollm2-fp16": partial(smollm, dtype=torch.float16),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", action="append", choices=MODELS)
    args = parser.parse_args()
    for name in args.only or MODELS:
        (args.folder / name).mkdir(parents=True, exist_ok=True)
        MODELS[name](args.folder / name / "model.onnx")
        print(f"exported {name}", flush=True)
