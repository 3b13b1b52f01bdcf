"""Models that transformers does not supply as they are."""

from __future__ import annotations

from typing import Any

import torch
import torch.nn.functional as F
import transformers as hf
from torch import Tensor, nn

from .describe import (
    TEXT,
    TOKENS,
    Builder,
    Plan,
    Size,
    Subject,
    Tensors,
)
from .kinds import classifier, plain


class SpeechAttention(nn.Module):
    """Attention spelt as in OpenAI's Whisper: no key bias, and d**-0.25 on both q and k."""

    def __init__(self, width: int, heads: int, fused: bool) -> None:
        super().__init__()
        self.heads, self.fused, self.root_scale = heads, fused, (width // heads) ** -0.25
        self.q, self.k, self.v, self.o = (nn.Linear(width, width, bias=p != "k") for p in "qkvo")

    def forward(self, x: Tensor, source: Tensor, triangle: Tensor | None) -> Tensor:
        projected = self.q(x), self.k(source), self.v(source)
        q, k, v = (
            t.view(t.shape[0], t.shape[1], self.heads, -1).permute(0, 2, 1, 3) for t in projected
        )
        if self.fused:
            mixed = F.scaled_dot_product_attention(q, k, v, is_causal=triangle is not None)
        else:
            scores = (q * self.root_scale) @ (k * self.root_scale).transpose(-1, -2)
            if triangle is not None:
                length = projected[0].shape[1]  # the shape of an intermediate sizes the mask
                scores = scores + triangle[:length, :length]
            mixed = scores.float().softmax(-1).to(v.dtype) @ v
        return self.o(mixed.permute(0, 2, 1, 3).flatten(2))


class SpeechDecoder(nn.Module):
    def __init__(self, size: Size, fused: bool) -> None:
        super().__init__()
        width, heads, depth, vocab, context = (
            (384, 6, 4, 51865, 448) if size.full else (48, 3, 2, 100, 32)
        )
        self.tokens, self.norm = nn.Embedding(vocab, width), nn.LayerNorm(width)
        self.places = nn.Parameter(torch.empty(context, width))
        self.register_buffer("triangle", torch.full((context, context), -torch.inf).triu(1))
        self.blocks = nn.ModuleList(
            nn.ModuleList(
                [
                    nn.LayerNorm(width),
                    SpeechAttention(width, heads, fused),
                    nn.LayerNorm(width),
                    SpeechAttention(width, heads, fused),
                    nn.Sequential(
                        nn.LayerNorm(width),
                        nn.Linear(width, 4 * width),
                        nn.GELU(),
                        nn.Linear(4 * width, width),
                    ),
                ]
            )
            for _ in range(size.layers or depth)
        )

    def forward(self, ids: Tensor, audio: Tensor) -> Tensor:
        x = self.tokens(ids) + self.places[: ids.shape[1]]
        for own_norm, own, cross_norm, cross, mlp in self.blocks:
            normed = own_norm(x)
            x = x + own(normed, normed, self.triangle)
            x = x + cross(cross_norm(x), audio, None)
            x = x + mlp(x)
        return self.norm(x) @ self.tokens.weight.T


def speech_decoder(fused: bool) -> Builder:
    def build(size: Size) -> Subject:
        model = SpeechDecoder(size, fused)
        vocab, width = model.tokens.weight.shape
        inputs = {"input_ids": TOKENS, "audio_features": ("batch", "source", width)}
        return Subject(
            model, plain, inputs, {"logits": (*TOKENS, vocab)}, TEXT, 2 * len(model.blocks)
        )

    return build


class UNetBlock(nn.Module):
    """A time-conditioned residual block followed by self-attention over pixels."""

    def __init__(self, width: int, groups: int, heads: int) -> None:
        super().__init__()
        self.first, self.second = (
            nn.Sequential(nn.GroupNorm(groups, width), nn.SiLU(), nn.Conv2d(width, width, 3, 1, 1))
            for _ in range(2)
        )
        self.time = nn.Sequential(nn.SiLU(), nn.Linear(4 * width, width))
        self.norm, self.heads = nn.GroupNorm(groups, width, eps=1e-6), heads
        self.q, self.k, self.v, self.o = (nn.Linear(width, width) for _ in range(4))

    def forward(self, x: Tensor, time: Tensor) -> Tensor:
        x = x + self.second(self.first(x) + self.time(time)[:, :, None, None])
        batch, width = x.shape[:2]
        pixels = self.norm(x).flatten(2).transpose(1, 2)
        q, k, v = (
            p(pixels).view(batch, -1, self.heads, width // self.heads).transpose(1, 2)
            for p in (self.q, self.k, self.v)
        )
        mixed = F.scaled_dot_product_attention(q, k, v).transpose(1, 2).reshape(batch, -1, width)
        return x + self.o(mixed).transpose(1, 2).reshape(x.shape)


def unet(size: Size) -> Subject:
    width, groups, heads = (320, 32, 8) if size.full else (32, 8, 2)
    blocks = nn.ModuleList(UNetBlock(width, groups, heads) for _ in range(size.layers or 2))

    def call(model: Any, x: Tensors) -> list[Tensor]:
        sample = x["sample"]
        for block in model:
            sample = block(sample, x["time_embedding"])
        return [sample]

    image = ("batch", width, "height", "width")
    return Subject(
        blocks,
        call,
        {"sample": image, "time_embedding": ("batch", 4 * width)},
        {"out_sample": image},
        (Plan(2, 6), Plan(1, 8), Plan(3, 4), Plan(2, 5)),
        len(blocks),
    )


def resnet(size: Size) -> Subject:
    fields = (
        {"num_labels": 1000}
        if size.full
        else {
            "embedding_size": 16,
            "hidden_sizes": [32, 48, 64],
            "depths": [2, 2, 2],
            "num_labels": 10,
        }
    )
    config = hf.ResNetConfig(**fields)
    if size.layers:
        config.depths = [size.layers] * len(config.depths)
    return classifier(hf.ResNetForImageClassification(config), size)


def mobilenet(size: Size) -> Subject:
    """The list of blocks is part of the architecture, so --layers has no effect."""
    from torchvision.models import mobilenet_v3_small

    fields = {} if size.full else {"width_mult": 0.2, "num_classes": 10}
    return classifier(mobilenet_v3_small(**fields), size)


def torch_encoder(norm_first: bool) -> Builder:
    def call(model: Any, x: Tensors) -> list[Tensor]:
        return [model(x["states"], src_key_padding_mask=x["attention_mask"] == 0)]

    def build(size: Size) -> Subject:
        width, heads, depth = (512, 8, 6) if size.full else (48, 3, 2)
        layer = nn.TransformerEncoderLayer(
            width, heads, 2 * width, activation="gelu", batch_first=True, norm_first=norm_first
        )
        model = nn.TransformerEncoder(layer, size.layers or depth, enable_nested_tensor=False)
        torch.backends.mha.set_fastpath_enabled(False)  # its kernel has no ONNX form
        inputs = {"states": (*TOKENS, width), "attention_mask": TOKENS}
        return Subject(model, call, inputs, {"encoded": (*TOKENS, width)}, TEXT, len(model.layers))

    return build
