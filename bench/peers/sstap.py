"""SSTAP on BMN: numerical oracle and speed baseline.

The model that `build` returns is the student, under the public checkpoints' key names. Its EMA
teacher is the frozen submodule `teacher`. Maps are indexed [duration - 1, start].

With `shortcut` in a size, it takes Kino's exact shortcut: the weights come before the sampling, and invalid cells are
left out. Without it, it computes as the public implementations do.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

_ACTIVITYNET = {
    "features": 400, "length": 100, "durations": 100, "bins": 32, "samples_per_bin": 3,
    "hidden_1d": 256, "hidden_2d": 128, "hidden_3d": 512, "groups": 4, "init_gain": 1.0, "dropout": 1.0,
    "shortcut": True,
}  # fmt: skip
_SEMI = {"semi": True, "shift_divisor": 64, "epoch": 5, "flip_swaps_boundaries": False}

SIZES: dict[str, dict] = {
    # init_gain spreads the teacher's outputs, so that the gate and the sharpening both act.
    "tiny": dict(
        _SEMI, features=20, length=19, durations=15, bins=5, samples_per_bin=3,
        hidden_1d=28, hidden_2d=7, hidden_3d=11, groups=4, init_gain=2.0, dropout=0.0,
        labelled=3, unlabelled=4, shift_divisor=8, epoch=3, shortcut=False,
    ),
    "paper": dict(_ACTIVITYNET, **_SEMI, labelled=16, unlabelled=16),
    "bmn": dict(_ACTIVITYNET, semi=False, labelled=16, unlabelled=0),
    "bmn_dense": dict(_ACTIVITYNET, semi=False, labelled=16, unlabelled=0, shortcut=False),
}  # fmt: skip
NETWORK = "bmn"
CLIP_NORM: float | None = None

_MAX_SEGMENTS = 4
_TIME_MASK_RATE = 0.2
_LOG_EPS = 1e-6
_BAND = 25  # durations; the shortcut convolves each band only as far as its valid cells go
_HALO = 2  # the cells that two 3 x 3 convolutions reach


class Prediction(NamedTuple):
    confidence: Tensor  # [B, 2, D, T]: regression and classification; 0 in invalid cells
    start: Tensor  # [B, T]
    end: Tensor  # [B, T]

    def rows(self, rows: slice) -> Prediction:
        return Prediction(self.confidence[rows], self.start[rows], self.end[rows])


def valid_cells(durations: int, length: int) -> Tensor:
    return torch.arange(durations)[:, None] + torch.arange(length) < length


def sampling_mask(size: dict) -> Tensor:
    """The boundary-matching weights, [T, N * D * T]. Positions need float64."""
    length, bins, per_bin = size["length"], size["bins"], size["samples_per_bin"]
    valid = valid_cells(size["durations"], length)
    duration = torch.arange(size["durations"], dtype=torch.float64)[:, None]
    start = torch.arange(length, dtype=torch.float64)
    low = start - 0.5 * (duration + 1)
    high = start + duration + 0.5 * (duration + 1)
    index = torch.arange(bins * per_bin, dtype=torch.float64).view(bins, per_bin, 1, 1)
    position = low + (high - low) / (bins * per_bin - 1) * index
    inside = valid & (position > -1)
    left = position.clamp(min=0).floor()
    fraction = position.clamp(min=0) - left

    mask = torch.zeros(length, bins, *valid.shape)
    for tap, weight in ((left, 1 - fraction), (left + 1, fraction)):
        weight = weight * (inside & (tap < length)) / per_bin
        mask.scatter_add_(0, tap.long().clamp(max=length - 1).transpose(0, 1), weight.float().transpose(0, 1))
    return mask.flatten(1)


class SparseProduct(torch.autograd.Function):
    """matrix @ x for a constant sparse matrix, with its transpose made once."""

    @staticmethod
    def forward(ctx: Any, matrix: Tensor, transposed: Tensor, x: Tensor) -> Tensor:
        ctx.transposed = transposed
        return matrix @ x

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[None, None, Tensor]:
        return None, None, ctx.transposed @ gradients[0]


class Sampler(nn.Module):
    """The boundary-matching weights. With the shortcut they take [B, T * N, C] to the valid cells, [B, cells, C]."""

    def __init__(self, size: dict) -> None:
        super().__init__()
        valid, mask = valid_cells(size["durations"], size["length"]), sampling_mask(size)
        if size["shortcut"]:
            mask = mask.view(-1, valid.numel())[:, valid.flatten()].T.contiguous()
            self.sparse = mask.to_sparse_csr(), mask.T.contiguous().to_sparse_csr()
        self.register_buffer("mask", mask, persistent=False)
        self.register_buffer("valid", valid, persistent=False)
        self.register_buffer("places", valid.flatten().nonzero()[:, 0], persistent=False)

    def forward(self, z: Tensor) -> Tensor:
        return self.mask @ z if z.is_cuda else self.sparsely(z)  # tensor cores take the dense product sooner

    @torch.compiler.disable
    def sparsely(self, z: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            return torch.stack([SparseProduct.apply(*self.sparse, video) for video in z.float()])


def make_labels(segments: Tensor, count: Tensor, size: dict) -> tuple[Tensor, Tensor, Tensor]:
    """IoU map, start and end labels for the first count[b] rows of segments[b], given in [0, 1]."""
    length, gap = size["length"], 1 / size["length"]
    present = (torch.arange(segments.shape[1]) < count[:, None])[..., None]
    first, last = segments.double()[..., None].unbind(2)  # each [B, G, 1]
    t = torch.arange(length, dtype=torch.float64)

    def overlap(low_a: Tensor, high_a: Tensor, low_b: Tensor, high_b: Tensor) -> Tensor:
        return (torch.minimum(high_a, high_b) - torch.maximum(low_a, low_b)).clamp(min=0)

    def boundary(at: Tensor) -> Tensor:
        low, high = gap * (t - 0.5), gap * (t + 1.5)
        covered = overlap(low, high, at - 1.5 * gap, at + 1.5 * gap) / (high - low)
        return (covered * present).amax(1).float()

    low = gap * t
    high = low + gap * (t[: size["durations"], None] + 1)
    shared = overlap(low, high, first[..., None], last[..., None])
    iou = shared / (high - low - shared + last[..., None] - first[..., None])
    iou = (iou * present[..., None]).amax(1) * valid_cells(size["durations"], length)
    return iou.float(), boundary(first), boundary(last)


class BMN(nn.Module):
    def __init__(self, size: dict) -> None:
        super().__init__()
        features, width, groups = size["features"], size["hidden_1d"], size["groups"]
        wide, narrow = size["hidden_3d"], size["hidden_2d"]
        self.shortcut = size["shortcut"]

        def conv(inputs: int, outputs: int, groups: int = 1) -> nn.Conv1d:
            return nn.Conv1d(inputs, outputs, 3, padding=1, groups=groups)

        def relu() -> nn.ReLU:
            return nn.ReLU(inplace=True)

        self.x_1d_b = nn.Sequential(conv(features, width, groups), relu(), conv(width, width, groups), relu())
        if size["semi"]:
            self.recons = nn.Sequential(conv(width, width, groups), relu(), conv(width, features, groups))
            self.clip_order = nn.Sequential(conv(width, 1), relu())
            self.clip_order_linear = nn.Linear(size["length"], 2)
        self.x_1d_s = nn.Sequential(conv(width, width, groups), relu(), nn.Conv1d(width, 1, 1))
        self.x_1d_e = nn.Sequential(conv(width, width, groups), relu(), nn.Conv1d(width, 1, 1))
        self.x_1d_p = nn.Sequential(conv(width, width), relu())
        self.x_3d_p = nn.Sequential(nn.Conv3d(width, wide, (size["bins"], 1, 1)))
        self.x_2d_p = nn.Sequential(
            nn.Conv2d(wide, narrow, 1), relu(),
            nn.Conv2d(narrow, narrow, 3, padding=1), relu(),
            nn.Conv2d(narrow, narrow, 3, padding=1), relu(),
            nn.Conv2d(narrow, 2, 1),
        )  # fmt: skip
        with torch.no_grad():
            for parameter in self.parameters():
                if parameter.ndim > 1:
                    parameter.mul_(size["init_gain"])

    def dense_map(self, x: Tensor, sampler: Sampler) -> Tensor:
        videos, valid = len(x), sampler.valid
        sampled = (x @ sampler.mask).view(videos, -1, valid.numel())  # [B, C * N, D * T]
        # The Conv3d kernel spans all N bins, so it is one matrix product.
        pool = self.x_3d_p[0]
        cells = torch.baddbmm(pool.bias[:, None], pool.weight.flatten(1).expand(videos, -1, -1), sampled)
        return self.x_2d_p(F.relu(cells).unflatten(2, valid.shape))

    def map_by_shortcut(self, x: Tensor, sampler: Sampler) -> Tensor:
        (durations, length), pool, first = sampler.valid.shape, self.x_3d_p[0], self.x_2d_p[0]
        z = x.mT @ pool.weight.flatten(2).permute(1, 2, 0).flatten(1)  # [B, T, N * wide]
        pooled = F.relu(sampler(z.view(len(x), -1, len(pool.bias))) + pool.bias)
        cells, empty = (F.relu(F.linear(h, first.weight.flatten(1), first.bias)) for h in (pooled, F.relu(pool.bias)))
        whole = empty.expand(len(x), durations * length, -1).index_copy(1, sampler.places, cells)
        whole = whole.unflatten(1, (durations, length)).permute(0, 3, 1, 2)  # channels last
        bands = []
        for top in range(0, durations, _BAND):
            above, width = min(top, _HALO), length - top
            band = self.x_2d_p[2:](whole[..., top - above : top + _BAND + _HALO, : width + _HALO])
            bands.append(F.pad(band[..., above : above + _BAND, :width], (0, top)))
        return torch.cat(bands, 2)

    def predict(self, x: Tensor, sampler: Sampler) -> Prediction:
        base = self.x_1d_b(x)
        confidence = (self.map_by_shortcut if self.shortcut else self.dense_map)(self.x_1d_p(base), sampler)
        return Prediction(
            confidence.float().sigmoid() * sampler.valid,
            self.x_1d_s(base).squeeze(1).float().sigmoid(),
            self.x_1d_e(base).squeeze(1).float().sigmoid(),
        )


class SSTAP(BMN):
    def __init__(self, size: dict) -> None:
        super().__init__(size)
        self.size = size
        durations, length = size["durations"], size["length"]
        mirrored_start = length - 1 - torch.arange(durations)[:, None] - torch.arange(length)
        self.sampler = Sampler(size)
        self.register_buffer("valid", valid_cells(durations, length), persistent=False)
        self.register_buffer("mirrored_start", mirrored_start.clamp(min=0), persistent=False)
        if size["semi"]:
            self.teacher = BMN(size).requires_grad_(False)  # its own random start, as published
            self.register_buffer("steps", torch.zeros(()), persistent=False)

    def forward(self, x: Tensor) -> Prediction:
        return self.predict(x, self.sampler)


def build(size: dict) -> nn.Module:
    return SSTAP(size)


def for_run(options: dict, weights: dict[str, Tensor]) -> nn.Module:
    features = weights["x_1d_b.0.weight"].shape[1] * options["groups"]
    found = {"features": features, "semi": "recons.0.weight" in weights, "shortcut": False}
    return build(SIZES["paper"] | options | found)


def batch(size: dict, rng: torch.Generator) -> dict[str, Tensor]:
    """Labelled videos come first in `features`. `segments` and `count` only explain the labels."""
    labelled, channels, length = size["labelled"], size["features"], size["length"]
    videos = labelled + size["unlabelled"]

    count = 1 + (_MAX_SEGMENTS * torch.rand(labelled, generator=rng) ** 3).long()
    span = 0.1 + 0.65 * torch.rand(labelled, _MAX_SEGMENTS, generator=rng) / count[:, None]
    first = (1 - span) * torch.rand(labelled, _MAX_SEGMENTS, generator=rng)
    segments = torch.stack([first, first + span], dim=2)
    iou, start, end = make_labels(segments, count, size)
    loudness = torch.linspace(3.0, 0.1, videos)[:, None, None]
    data = {
        "features": loudness * torch.randn(videos, channels, length, generator=rng),
        "segments": segments,
        "count": count,
        "iou": iou,
        "start": start,
        "end": end,
        "negative_noise": torch.rand(iou.shape, generator=rng),
    }
    if size["semi"]:
        # One draw of channels for the labelled videos and one for the rest. +1 reads t + 1.
        moved = max(1, channels // size["shift_divisor"])
        rank = torch.rand(2, channels, generator=rng).argsort(1)
        shift = torch.where(rank < moved, 1, torch.where(rank < 2 * moved, -1, 0))
        data.update(
            shift=shift[(torch.arange(videos) >= labelled).long()],
            time_keep=(torch.rand(videos, length, generator=rng) >= _TIME_MASK_RATE).float(),
            in_order=(torch.randperm(videos, generator=rng) >= videos // 2).long(),
            epoch=torch.tensor(float(size["epoch"])),
        )
    return data


def outputs(model: SSTAP, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    return model(batch["features"])._asdict()


def _mean_where(values: Tensor, chosen: Tensor) -> Tensor:
    return (values * chosen).sum() / chosen.sum().clamp(min=1)


def _balanced_log_loss(probability: Tensor, positive: Tensor, negative: Tensor) -> Tensor:
    hit = _mean_where((probability + _LOG_EPS).log(), positive)
    miss = _mean_where((1 - probability + _LOG_EPS).log(), negative)
    return -0.5 * (hit + miss)


def _supervised(prediction: Prediction, batch: dict[str, Tensor], valid: Tensor) -> dict[str, Tensor]:
    iou, noise = batch["iou"], batch["negative_noise"]
    chosen = high = iou > 0.7
    for band in ((iou > 0.3) & ~high, (iou > 0) & (iou <= 0.3)):
        chosen = chosen | (band & (noise > 1 - high.sum() / band.sum().clamp(min=1)))
    starts, ends, matches = batch["start"] > 0.5, batch["end"] > 0.5, iou > 0.9
    return {
        "boundary": _balanced_log_loss(prediction.start, starts, ~starts)
        + _balanced_log_loss(prediction.end, ends, ~ends),
        "regression": 0.5 * _mean_where((prediction.confidence[:, 0] - iou).square(), chosen),
        "classification": _balanced_log_loss(prediction.confidence[:, 1], matches, valid & ~matches),
    }


def _sharpen(probability: Tensor) -> Tensor:
    return probability.masked_fill(probability >= 0.9, 1.0).masked_fill(probability <= 0.1, 0.0)


def _distance(student: Prediction, target: Prediction) -> Tensor:
    """Per video, the sum of the three outputs' mean squared errors."""
    return sum((ours - theirs).square().flatten(1).mean(1) for ours, theirs in zip(student, target))


@torch.no_grad()
def _targets(model: SSTAP, batch: dict[str, Tensor], x: Tensor) -> tuple[Prediction, Prediction, Tensor]:
    """Targets for the shifted and the flipped view, and each video's weight in both losses."""
    labelled = batch["iou"].shape[0]
    confidence, start, end = model.teacher.predict(x, model.sampler)
    start = torch.cat([start[:labelled], _sharpen(start[labelled:])])
    end = torch.cat([end[:labelled], _sharpen(end[labelled:])])
    gate = (start[labelled:].amax(1) > 0.6) & (end[labelled:].amax(1) > 0.6)
    weight = torch.cat([start.new_full((labelled,), 1 / labelled), gate / gate.sum().clamp(min=1)])

    boundaries = (start, end) if model.size["unlabelled"] else (batch["start"], batch["end"])
    if model.size["flip_swaps_boundaries"]:
        boundaries = boundaries[::-1]
    mirrored = confidence.gather(3, model.mirrored_start.expand_as(confidence)) * model.valid
    flipped = Prediction(mirrored, boundaries[0].flip(1), boundaries[1].flip(1))
    return Prediction(confidence, start, end), flipped, weight


def _semi_supervised(model: SSTAP, batch: dict[str, Tensor]) -> tuple[Prediction, dict[str, Tensor]]:
    x, labelled = batch["features"], batch["iou"].shape[0]
    scale, training = model.size["dropout"], model.training

    target, flipped_target, weight = _targets(model, batch, F.dropout(x, 0.05 * scale, training))
    padded, shift = F.pad(x, (1, 1)), batch["shift"][..., None]
    shifted = torch.where(shift > 0, padded[..., 2:], torch.where(shift < 0, padded[..., :-2], x))
    student = model(F.dropout1d(shifted, 0.2 * scale, training))
    flipped_student = model(F.dropout1d(x.flip(2), 0.1 * scale, training))

    masked = x * batch["time_keep"][:, None] / (1 - _TIME_MASK_RATE)
    reordered = torch.where(batch["in_order"][:, None, None] == 1, x, x.roll(-(x.shape[2] // 2), 2))
    masked_base, reordered_base = model.x_1d_b(torch.cat([masked, reordered])).chunk(2)
    error = (model.recons(masked_base).float() - x).square().mean((1, 2))
    order_trace = F.dropout(model.clip_order(reordered_base).squeeze(1), 0.5 * scale, training)

    return student.rows(slice(labelled)), {
        "shift": (weight * _distance(student, target)).sum(),
        "flip": (weight * _distance(flipped_student, flipped_target)).sum(),
        "reconstruction": error[:labelled].mean() + error[labelled:].sum() / max(len(x) - labelled, 1),
        "order": F.cross_entropy(model.clip_order_linear(order_trace).float(), batch["in_order"]),
    }


def losses(model: SSTAP, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    """Every term but "total" is unweighted."""
    prediction, terms = _semi_supervised(model, batch) if model.size["semi"] else (model(batch["features"]), {})
    terms.update(_supervised(prediction, batch, model.valid))
    total = terms["boundary"] + 10 * terms["regression"] + terms["classification"]
    if model.size["semi"]:
        ramp = 6 * torch.exp(-5 * (1 - batch["epoch"].clamp(max=5) / 5).square())
        total = total + ramp * (terms["shift"] + 0.1 * terms["flip"])
        total = total + 5e-4 * terms["reconstruction"] + 0.01 * terms["order"]
    return {"total": total, **terms}


def optimizer(model: SSTAP, **options: object) -> torch.optim.Optimizer:
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    return torch.optim.Adam(trained, **{"lr": 1e-3, "weight_decay": 1e-4, **options})


@torch.no_grad()
def after_step(model: SSTAP) -> None:
    if not model.size["semi"]:
        return
    model.steps += 1
    rate = (20 / (model.steps + 20)).clamp(min=0.001)
    teacher = dict(model.teacher.named_parameters())
    change = torch._foreach_sub([model.get_parameter(name) for name in teacher], list(teacher.values()))
    torch._foreach_mul_(change, rate)
    torch._foreach_add_(list(teacher.values()), change)
