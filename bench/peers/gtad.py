"""G-TAD (CVPR 2020): the network alone, with the authors' state-dict keys. Maps are indexed [duration - 1, start]."""

from __future__ import annotations

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

NETWORK = "gtad"


class Prediction(NamedTuple):
    confidence: Tensor  # [B, 2, D, T]: regression and classification; 0 in invalid cells
    start: Tensor  # [B, T]
    end: Tensor  # [B, T]


def neighbours_of(x: Tensor, count: int) -> Tensor:
    """[B, C, T] -> [B, C, T, count]: the nearest steps, of which the earlier wins a tie."""
    distances = torch.cdist(x.mT, x.mT, compute_mode="donot_use_mm_for_euclid_dist")
    nearest = distances.argsort(dim=-1, stable=True)[..., :count]
    return x.take_along_dim(nearest.flatten(1)[:, None], 2).unflatten(2, nearest.shape[1:])


def bins_of(twice_low: Tensor, span: int, bins: int, length: int) -> Tensor:
    """[starts, bins, T]: RoIAlign's weights for stretches of `span` steps, with about a point to a step."""
    per_bin = math.ceil(span / bins)
    points = per_bin * bins
    position = (twice_low[:, None] * points + (2 * torch.arange(points) + 1) * span).double() / (2 * points)
    nearness = 1 - (position.clamp(0, length - 1)[..., None] - torch.arange(length)).abs()
    inside = (position >= -1) & (position <= length)
    return (nearness.clamp(min=0) * inside[..., None]).unflatten(1, (bins, per_bin)).mean(2).float()


def alignment(valid: Tensor, bins: int) -> Tensor:
    """[D, T, bins, T]. A segment reaches half its length beyond each end; an invalid cell is the first step."""
    durations, length = valid.shape
    starts = torch.arange(length)
    weights = torch.stack([bins_of(2 * starts - (d + 1), 2 * d + 1, bins, length) for d in range(durations)])
    weights[~valid] = bins_of(starts[:1], 1, bins, length)
    return weights


class GCNeXt(nn.Module):
    def __init__(self, size: dict) -> None:
        super().__init__()
        width, paths, inner = size["hidden_1d"], size["paths"], size["paths"] * size["path_width"]
        self.neighbours = size["neighbours"]
        self.tconvs = nn.Sequential(
            nn.Conv1d(width, inner, 1), nn.ReLU(),
            nn.Conv1d(inner, inner, 3, padding=1, groups=paths), nn.ReLU(),
            nn.Conv1d(inner, width, 1),
        )  # fmt: skip
        self.sconvs = nn.Sequential(
            nn.Conv2d(2 * width, inner, 1), nn.ReLU(),
            nn.Conv2d(inner, inner, 1, groups=paths), nn.ReLU(),
            nn.Conv2d(inner, width, 1),
        )  # fmt: skip

    def forward(self, x: Tensor) -> Tensor:
        near = neighbours_of(x, self.neighbours)
        edges = torch.cat([near, x[..., None].expand_as(near)], 1)
        return (x + self.tconvs(x) + self.sconvs(edges).amax(-1)).relu()


class GTAD(nn.Module):
    def __init__(self, size: dict) -> None:
        super().__init__()
        width, wide, narrow, side = size["hidden_1d"], size["hidden_3d"], size["hidden_2d"], size["map_size"]
        self.neighbours = size["neighbours"]
        embed = nn.Conv1d(size["features"], width, 3, padding=1, groups=size["groups"])
        self.backbone1 = nn.Sequential(embed, nn.ReLU(), GCNeXt(size))
        self.backbone2 = nn.Sequential(GCNeXt(size))
        self.regu_s, self.regu_e = (nn.Sequential(GCNeXt(size), nn.Conv1d(width, 1, 1), nn.Sigmoid()) for _ in range(2))
        self.localization = nn.Sequential(
            nn.Conv2d(width * (size["bins"] + size["context_bins"]), wide, 1), nn.ReLU(),
            nn.Conv2d(wide, narrow, 1), nn.ReLU(),
            nn.Conv2d(narrow, narrow, side, padding=side // 2), nn.ReLU(),
            nn.Conv2d(narrow, narrow, side, padding=side // 2), nn.ReLU(),
            nn.Conv2d(narrow, 2, 1), nn.Sigmoid(),
        )  # fmt: skip
        valid = torch.arange(size["durations"])[:, None] + torch.arange(size["length"]) < size["length"]
        context = alignment(valid, size["context_bins"]) if size["context_bins"] else None
        for name, buffer in {"valid": valid, "own": alignment(valid, size["bins"]), "context": context}.items():
            self.register_buffer(name, buffer, persistent=False)

    def forward(self, x: Tensor) -> Prediction:
        """x [B, C, T]."""
        base = self.backbone1(x)
        h = self.backbone2(base)
        parts = [(h, self.own), (neighbours_of(h, self.neighbours).mean(-1), self.context)]
        aligned = [torch.einsum("bct,dsrt->bcrds", steps, weights) for steps, weights in parts if weights is not None]
        confidence = self.localization(torch.cat(aligned, 2).flatten(1, 2)) * self.valid
        return Prediction(confidence, self.regu_s(base).squeeze(1), self.regu_e(base).squeeze(1))


def for_run(options: dict, weights: dict[str, Tensor]) -> nn.Module:
    return GTAD(options | {"features": weights["backbone1.0.weight"].shape[1] * options["groups"]})
