"""Gives each kind of model a flat ONNX signature."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import transformers as hf
from torch import Tensor, nn

from .describe import (
    CACHED,
    IMAGES,
    LEGACY,
    TEXT,
    TOKENS,
    Arch,
    Builder,
    Dims,
    Size,
    Subject,
    Tensors,
)


def kv(prefix: str, layers: int, dims: Dims) -> dict[str, Dims]:
    return {f"{prefix.format(i)}.{p}": dims for i in range(layers) for p in ("key", "value")}


def take_cache(x: Tensors, marker: str) -> Any:
    """Remove the inputs whose name holds `marker` and return them as a DynamicCache."""
    flat = [x.pop(name) for name in list(x) if marker in name]
    pairs = list(zip(flat[::2], flat[1::2], strict=True))
    return hf.DynamicCache.from_legacy_cache(pairs) if LEGACY else hf.DynamicCache(pairs)


def flat_cache(cache: Any) -> list[Tensor]:
    return [tensor for layer in cache for tensor in layer[:2]]


def decoder(
    arch: Arch,
    attention: str,
    past: bool = True,
    mask: bool = True,
    positions: Dims | None = TOKENS,
    kv_heads: int | None = None,
) -> Builder:
    def call(model: Any, x: Tensors) -> list[Tensor]:
        if positions == ("sequence",):
            x["position_ids"] = x["position_ids"].unsqueeze(0)
        if not past:
            return [model(**x, use_cache=False).logits]
        cache = take_cache(x, "past_key_values")
        if LEGACY and not model._supports_cache_class:
            cache = cache.to_legacy_cache()
        out = model(**x, past_key_values=cache, use_cache=True)
        return [out.logits, *flat_cache(out.past_key_values)]

    def build(size: Size) -> Subject:
        model = arch.make(size, attention)
        c = model.config
        inputs, outputs = {"input_ids": TOKENS}, {"logits": (*TOKENS, c.vocab_size)}
        if mask:
            inputs["attention_mask"] = ("batch", "total") if past else TOKENS
        if positions:
            inputs["position_ids"] = positions
        if past:
            heads = kv_heads or getattr(c, "num_key_value_heads", c.num_attention_heads)
            width = getattr(c, "head_dim", None) or c.hidden_size // c.num_attention_heads
            inputs |= kv("past_key_values.{}", c.num_hidden_layers, ("batch", heads, "past", width))
            outputs |= kv("present.{}", c.num_hidden_layers, ("batch", heads, "total", width))
        return Subject(model, call, inputs, outputs, CACHED if past else TEXT, c.num_hidden_layers)

    return build


def cross_decoder(arch: Arch, attention: str, past: bool) -> Builder:
    """The decoder half of an encoder-decoder: its first step, or a later one with both caches."""

    def call(model: Any, x: Tensors) -> list[Tensor]:
        cache = hf.EncoderDecoderCache(take_cache(x, ".decoder."), take_cache(x, ".encoder."))
        out = model.get_decoder()(**x, past_key_values=cache, use_cache=True)
        logits = model.get_output_embeddings()(out.last_hidden_state)
        cross = [] if past else flat_cache(cache.cross_attention_cache)
        return [logits, *flat_cache(cache.self_attention_cache), *cross]

    def build(size: Size) -> Subject:
        model = arch.make(size, attention)
        c = model.config

        def cache(prefix: str, axis: str) -> dict[str, Dims]:
            heads = c.decoder_attention_heads
            return kv(prefix, c.decoder_layers, ("batch", heads, axis, c.d_model // heads))

        inputs = {"input_ids": TOKENS, "encoder_hidden_states": ("batch", "source", c.d_model)}
        outputs = {"logits": (*TOKENS, c.vocab_size)}
        outputs |= cache("present.{}.decoder", "total" if past else "sequence")
        if past:
            inputs |= cache("past_key_values.{}.decoder", "past")
            inputs |= cache("past_key_values.{}.encoder", "source")
        else:
            outputs |= cache("present.{}.encoder", "source")
        return Subject(model, call, inputs, outputs, CACHED if past else TEXT, 2 * c.decoder_layers)

    return build


def last_state(model: Any, x: Tensors) -> list[Tensor]:
    return [(model.encoder if model.config.is_encoder_decoder else model)(**x).last_hidden_state]


def plain(model: Any, x: Tensors) -> list[Tensor]:
    out = model(*x.values())
    return [getattr(out, "logits", out)]


def encoder(arch: Arch, attention: str, segments: bool = False) -> Builder:
    def build(size: Size) -> Subject:
        model = arch.make(size, attention)
        names = ["input_ids", "attention_mask"] + ["token_type_ids"] * segments
        return Subject(
            model,
            last_state,
            dict.fromkeys(names, TOKENS),
            {"last_hidden_state": (*TOKENS, model.config.hidden_size)},
            TEXT,
            model.config.num_hidden_layers,
        )

    return build


def mel_encoder(arch: Arch, attention: str) -> Builder:
    def build(size: Size) -> Subject:
        model = arch.make(size, attention)
        c = model.config
        frames = c.max_source_positions  # fixed by the architecture
        return Subject(
            model,
            last_state,
            {"input_features": ("batch", c.num_mel_bins, 2 * frames)},
            {"last_hidden_state": ("batch", frames, c.d_model)},
            IMAGES,
            c.encoder_layers,
        )

    return build


def classifier(model: nn.Module, size: Size, side: int | None = None, blocks: int = 0) -> Subject:
    pixels = ("batch", 3, side or "height", side or "width")
    plans = [replace(plan, length=7 * plan.length) for plan in IMAGES] if size.full else IMAGES
    return Subject(model, plain, {"pixel_values": pixels}, {"logits": ("batch",)}, plans, blocks)


def patch_classifier(arch: Arch, attention: str) -> Builder:
    def build(size: Size) -> Subject:
        model = arch.make(size, attention)
        return classifier(model, size, model.config.image_size, model.config.num_hidden_layers)

    return build


def uncached_cross_decoder(arch: Arch, attention: str) -> Builder:
    """The decoder half of an encoder-decoder, run on a whole padded target at once."""

    def call(model: Any, x: Tensors) -> list[Tensor]:
        return [model.get_decoder()(**x, use_cache=False).last_hidden_state]

    def build(size: Size) -> Subject:
        model = arch.make(size, attention)
        width = model.config.d_model
        inputs = {
            "input_ids": TOKENS,
            "attention_mask": TOKENS,
            "encoder_hidden_states": ("batch", "source", width),
        }
        blocks = 2 * getattr(model.config, arch.depth)
        return Subject(model, call, inputs, {"last_hidden_state": (*TOKENS, width)}, TEXT, blocks)

    return build


def backbone(arch: Arch, attention: str, blocks: int | None = None) -> Builder:
    """An image model of a fixed resolution, without a classifier."""

    def build(size: Size) -> Subject:
        model = arch.make(size, attention)
        c = model.config
        inputs: dict[str, Dims] = {"pixel_values": ("batch", 3, c.image_size, c.image_size)}
        count = c.num_hidden_layers if blocks is None else blocks
        return Subject(model, last_state, inputs, {"last_hidden_state": ("batch",)}, IMAGES, count)

    return build


def waveform_encoder(arch: Arch, attention: str) -> Builder:
    def build(size: Size) -> Subject:
        model = arch.make(size, attention)
        plans = [replace(plan, length=20 * plan.length) for plan in IMAGES]
        return Subject(
            model,
            last_state,
            {"input_values": TOKENS},
            {"last_hidden_state": ("batch",)},
            plans,
            model.config.num_hidden_layers,
        )

    return build
