"""Seeded weights and feeds."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from .describe import (
    Dims,
    Plan,
    Subject,
    Tensors,
)


@torch.no_grad()
def randomise(model: nn.Module) -> None:
    """Leave no ones or zeros. A gain of 1.4 gives attention logits a deviation of about 2."""
    for module in model.modules():
        for name, p in module.named_parameters(recurse=False):
            if p.ndim == 1:
                p.normal_(0, 0.3) if "bias" in name else p.uniform_(0.5, 1.5)
            elif isinstance(module, (nn.Linear, nn.Conv1d, nn.Conv2d)):
                p.normal_(0, 1.4 * p[0].numel() ** -0.5)
            elif type(module).__name__ == "Conv1D":  # a Linear stored as [in, out]
                p.normal_(0, 1.4 * len(p) ** -0.5)
            else:
                p.normal_(0, 0.5)
        if isinstance(module, nn.BatchNorm2d):
            module.running_mean.normal_(0, 0.3)
            module.running_var.uniform_(0.5, 1.5)


def make_feed(subject: Subject, plan: Plan, dtype: torch.dtype) -> Tensors:
    mask = plan.mask()
    pad_id = getattr(getattr(subject.model, "config", None), "pad_token_id", None) or 0
    feed = {}
    for name, dims in subject.inputs.items():
        shape = [plan.extent(d) for d in dims]
        if name == "input_ids":
            feed[name] = torch.randint(3, 100, shape).masked_fill(~mask[:, plan.past :], pad_id)
        elif name == "attention_mask":
            feed[name] = mask.long()
        elif name == "token_type_ids":
            feed[name] = torch.randint(0, 2, shape)
        elif name == "position_ids":
            steps = torch.randint(1, 7, mask.shape) if plan.gaps else mask.long()
            ids = (steps.cumsum(1) - 1).clamp(min=0)[:, plan.past :].contiguous()
            feed[name] = ids if len(dims) == 2 else ids[0]
        else:
            feed[name] = torch.randn(shape).to(dtype)
    return feed


def care(plan: Plan, dims: Dims) -> NDArray[Any]:
    """Which elements of an output lie at real, unpadded positions."""
    mask = plan.mask() if "total" in dims else plan.mask()[:, plan.past :]
    return np.asarray(mask.reshape([plan.extent(d) if isinstance(d, str) else 1 for d in dims]))
