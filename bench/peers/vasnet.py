"""VASNet frame-importance regressor: numerical oracle and speed baseline.

State-dict keys match the released checkpoints.

Two optional size keys select the variants that the released weights do not use:
    "mixing":    "columns" (default, as released) or "rows" (as the paper writes it)
    "attention": "multiplicative" (default) or "additive"
"""

from __future__ import annotations

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

SIZES: dict[str, dict] = {
    # Features are scaled up so that attention is far from uniform and a wrong axis shows.
    "tiny": {"width": 37, "hidden": 29, "batch": 3, "steps": 23, "min_steps": 7, "feature_norm": 12.0, "dropout": 0.0},
    # One unpadded video per step; 470 steps is the TVSum mean (SumMe: 293).
    "paper": {
        "width": 1024, "hidden": 1024, "batch": 1, "steps": 470, "min_steps": 470, "feature_norm": 1.0, "dropout": 1.0,
    },
}  # fmt: skip
NETWORK = "vasnet"
CLIP_NORM: float | None = None

LOGIT_SCALE = 0.06
DROPOUT = 0.5
NORM_EPS = 1e-6


class StdNorm(nn.Module):
    """Layer norm that divides by (unbiased standard deviation + eps)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gamma = nn.Parameter(torch.ones(width))
        self.beta = nn.Parameter(torch.zeros(width))

    def forward(self, x: Tensor) -> Tensor:
        x = x.to(self.gamma.dtype)
        std, mean = torch.std_mean(x, dim=-1, keepdim=True)
        return torch.addcmul(self.beta, (x - mean) / (std + NORM_EPS), self.gamma)


class Attention(nn.Module):
    """Single-head self-attention over a whole video, without positions."""

    def __init__(self, width: int, dropout: float, mixing: str, attention: str) -> None:
        super().__init__()
        if mixing not in ("columns", "rows") or attention not in ("multiplicative", "additive"):
            raise ValueError(f"unknown variant: mixing={mixing!r}, attention={attention!r}")
        self.dropout = dropout
        self.by_columns = mixing == "columns"
        self.K = nn.Linear(width, width, bias=False)
        self.Q = nn.Linear(width, width, bias=False)
        self.V = nn.Linear(width, width, bias=False)
        self.output_linear = nn.Linear(width, width, bias=False)
        self.M = nn.Linear(width, 1, bias=False) if attention == "additive" else None

    def weights(self, x: Tensor, mask: Tensor | None) -> Tensor:
        """[B, T, T]; each valid row sums to 1, padded rows and columns are 0."""
        q, k = self.Q(x), self.K(x)
        if self.M is None:
            logits = (q * LOGIT_SCALE) @ k.mT
        else:
            logits = self.M(torch.tanh(q[:, :, None] + k[:, None])).squeeze(-1)
        if mask is None:
            return logits.softmax(-1)
        return logits.masked_fill(~mask[:, None], -math.inf).softmax(-1) * mask[..., None]

    def forward(self, x: Tensor, mask: Tensor | None) -> Tensor:
        if self.by_columns or self.M is not None:
            # SDPA cannot express this: the sum runs over the axis that softmax did not normalise.
            p = F.dropout(self.weights(x, mask), self.dropout, self.training)
            return self.output_linear((p.mT if self.by_columns else p) @ self.V(x))
        context = F.scaled_dot_product_attention(
            self.Q(x)[:, None],
            self.K(x)[:, None],
            self.V(x)[:, None],
            attn_mask=None if mask is None else mask[:, None, None],
            dropout_p=self.dropout if self.training else 0.0,
            scale=LOGIT_SCALE,
        )
        return self.output_linear(context[:, 0])


class VASNet(nn.Module):
    def __init__(self, width: int, hidden: int, dropout: float, mixing: str, attention: str) -> None:
        super().__init__()
        self.att = Attention(width, dropout, mixing, attention)
        self.ka = nn.Linear(width, hidden)
        # kb and kc are stored in the released checkpoints but never computed or trained.
        self.kb = nn.Linear(hidden, hidden).requires_grad_(False)
        self.kc = nn.Linear(hidden, hidden).requires_grad_(False)
        self.kd = nn.Linear(hidden, 1)
        self.layer_norm_y = StdNorm(width)
        self.layer_norm_ka = StdNorm(hidden)
        self.drop = nn.Dropout(dropout)
        for layer in self.modules():
            if isinstance(layer, nn.Linear):
                nn.init.xavier_uniform_(layer.weight, gain=math.sqrt(2.0))
                if layer.bias is not None:
                    nn.init.constant_(layer.bias, 0.1)

    def forward(self, features: Tensor, mask: Tensor | None = None) -> Tensor:
        """features [B, T, D] and mask [B, T] (True = real step) -> scores [B, T], 0 at padding."""
        mixed = self.layer_norm_y(self.drop(features + self.att(features, mask)))
        hidden = self.layer_norm_ka(self.drop(F.relu(self.ka(mixed))))
        scores = self.kd(hidden).squeeze(-1).to(features.dtype).sigmoid()
        return scores if mask is None else scores * mask


def build(size: dict) -> nn.Module:
    return VASNet(
        size["width"],
        size["hidden"],
        DROPOUT * size["dropout"],
        size.get("mixing", "columns"),
        size.get("attention", "multiplicative"),
    )


def for_run(options: dict, weights: dict[str, Tensor]) -> nn.Module:
    return build(options | {"width": weights["ka.weight"].shape[1], "dropout": options["dropout"] / DROPOUT})


def batch(size: dict, rng: torch.Generator) -> dict[str, Tensor]:
    """Non-negative features and min-max scaled targets; "mask" exists only if lengths can differ."""
    videos, steps = size["batch"], size["steps"]
    lengths = torch.randint(size["min_steps"], steps + 1, (videos,), generator=rng)
    lengths[0] = steps
    mask = torch.arange(steps) < lengths[:, None]

    features = torch.rand(videos, steps, size["width"], generator=rng).pow(4)
    features = F.normalize(features, dim=-1) * size["feature_norm"]

    raw = torch.rand(videos, steps, generator=rng)
    low = raw.masked_fill(~mask, math.inf).amin(1, keepdim=True)
    high = raw.masked_fill(~mask, -math.inf).amax(1, keepdim=True)
    target = (raw - low) / (high - low)

    data = {"features": features * mask[..., None], "target": target * mask}
    return data | {"mask": mask} if size["min_steps"] < steps else data


def outputs(model: VASNet, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    features, mask = batch["features"], batch.get("mask")
    return {"scores": model(features, mask)}


def losses(model: VASNet, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    """Mean over videos of each video's mean squared error."""
    mask = batch.get("mask")
    scores = model(batch["features"], mask)
    if mask is None:
        mse = F.mse_loss(scores, batch["target"])
    else:
        mse = (((scores - batch["target"]).square() * mask).sum(1) / mask.sum(1)).mean()
    return {"total": mse, "mse": mse}


def optimizer(model: VASNet, **options: object) -> torch.optim.Optimizer:
    trained = [p for p in model.parameters() if p.requires_grad]
    return torch.optim.Adam(trained, **{"lr": 5e-5, "weight_decay": 1e-5, **options})
