"""What a recipe is made of: an architecture, a signature and the shapes of its feeds."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import torch
import transformers as hf
from torch import Tensor, nn

LEGACY = hf.__version__.startswith("4.")
Dims = tuple[int | str, ...]  # a string names a dynamic axis: see Plan.extent
Tensors = dict[str, Tensor]
TOKENS: Dims = ("batch", "sequence")


@dataclass(frozen=True)
class Size:
    layers: int | None = None
    full: bool = False


@dataclass(frozen=True)
class Plan:
    """The shape of one feed."""

    batch: int
    length: int
    past: int = 0
    pad: Literal["left", "right"] | None = None
    gaps: bool = False  # position ids skip ahead, differently in each row

    def extent(self, dim: int | str) -> int:
        if isinstance(dim, int):
            return dim
        return {
            "batch": self.batch,
            "sequence": self.length,
            "past": self.past,
            "total": self.past + self.length,
            "source": 9 + 2 * self.batch,
            "height": self.length,
            "width": self.length + 8,
        }[dim]

    def mask(self) -> Tensor:
        """[batch, total], False at padding; the first row is never padded."""
        total = self.past + self.length
        padding = torch.arange(self.batch) * total // (self.batch + 1) * bool(self.pad)
        mask = torch.arange(total) >= padding[:, None]
        return mask.flip(1) if self.pad == "right" else mask


# The first plan of each list is the example given to the exporter; the rest are the feeds.
TEXT = (
    Plan(2, 6, pad="right"),
    Plan(1, 7),
    Plan(2, 13),
    Plan(3, 5, gaps=True),
    Plan(3, 10, pad="right"),
    Plan(3, 12, pad="left"),
    Plan(1, 1),
)
CACHED = (
    Plan(2, 6, 3, "left"),
    Plan(1, 7),
    Plan(1, 1, 9),
    Plan(2, 3, 5, gaps=True),
    Plan(3, 10, pad="right"),
    Plan(3, 12, pad="left"),
    Plan(2, 1, 12, "left"),
)
IMAGES = (Plan(2, 40), Plan(1, 32), Plan(3, 24), Plan(2, 48))


@dataclass(frozen=True)
class Subject:
    """A module together with its ONNX signature."""

    model: nn.Module
    call: Callable[[Any, Tensors], Sequence[Tensor]]
    inputs: dict[str, Dims]
    outputs: dict[str, Dims]
    plans: Sequence[Plan]
    attention_blocks: int


Builder = Callable[[Size], Subject]


@dataclass(frozen=True)
class Recipe:
    name: str  # its ending picks the exporter
    family: str
    opset: int
    build: Builder
    about: str
    half: bool = False
    static: bool = False
    int8: bool = False
    metadata: bool = False  # keep the exporter's metadata_props, with paths shortened

    @property
    def dynamo(self) -> bool:
        return not self.name.endswith("-ts")

    @property
    def optimize(self) -> bool:
        return self.name.endswith("-dynamo-opt")


@dataclass(frozen=True)
class Arch:
    """A transformers model class with its tiny and its published configuration."""

    cls: str
    tiny: dict[str, Any]
    full: dict[str, Any]  # on top of the configuration class's defaults
    depth: str = "num_hidden_layers"

    def make(self, size: Size, attention: str = "eager") -> Any:
        cls = getattr(hf, self.cls)
        fields = dict(self.full) if size.full else {self.depth: 2, **self.tiny}
        if size.layers:
            fields[self.depth] = size.layers
        return cls(cls.config_class(**fields, attn_implementation=attention))


def tiny(hidden: int = 64, heads: int = 4, **more: Any) -> dict[str, Any]:
    return {
        "hidden_size": hidden,
        "num_attention_heads": heads,
        "intermediate_size": 80,
        "vocab_size": 100,
        "max_position_embeddings": 72,
        "pad_token_id": 0,
        "bos_token_id": 1,
        "eos_token_id": 2,
    } | more


def tiny_seq2seq(**more: Any) -> dict[str, Any]:
    return {
        "d_model": 48,
        "encoder_attention_heads": 3,
        "decoder_attention_heads": 3,
        "encoder_layers": 2,
        "decoder_layers": 2,
        "encoder_ffn_dim": 80,
        "decoder_ffn_dim": 80,
        "vocab_size": 100,
        "pad_token_id": 0,
        "bos_token_id": 1,
        "eos_token_id": 2,
        "decoder_start_token_id": 1,
    } | more
