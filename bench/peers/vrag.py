"""VRAG: region attention graph that turns a clip's region features into one vector.

The graph joins each region to the regions of its own and the two adjacent frames, so attention
is computed on that band alone, and the row mean of the full score matrix is taken as
q . mean(k). Both are exact. Parameter names follow the authors' checkpoint.
"""

from collections import OrderedDict

import torch
import torch.nn.functional as F
from torch import Tensor, nn

SIZES: dict[str, dict] = {
    "tiny": {
        "triplets": 3, "min_frames": 1, "max_frames": 7, "regions": 5,
        "features": 37, "hidden": 13, "keys": 11, "embedding": 19, "layers": 3, "margin": 0.2, "dropout": 0.0,
    },
    "paper": {
        "triplets": 1, "min_frames": 5, "max_frames": 64, "regions": 9,
        "features": 3840, "hidden": 512, "keys": 512, "embedding": 4096, "layers": 3, "margin": 0.2, "dropout": 1.0,
    },
}  # fmt: skip
NETWORK = "vrag"
CLIP_NORM: float | None = None


def linear_elu(inputs: int, outputs: int) -> nn.Module:
    """Linear then ELU, nested so that the weights are named `net.net.0.*`."""
    layer: nn.Module = nn.Sequential(nn.Linear(inputs, outputs), nn.ELU())
    for _ in range(2):
        layer = nn.Sequential(OrderedDict(net=layer))
    return layer


def with_adjacent_frames(x: Tensor) -> Tensor:
    """[B, T, R, D] -> [B, T, 3R, D]: the regions of frames t-1, t and t+1."""
    padded = F.pad(x, (0, 0, 0, 0, 1, 1))
    return torch.cat([padded[:, :-2], x, padded[:, 2:]], dim=2)


class Vrag(nn.Module):
    def __init__(self, size: dict) -> None:
        super().__init__()
        hidden, keys, embedding = size["hidden"], size["keys"], size["embedding"]
        self.layers: int = size["layers"]
        self.margin: float = size["margin"]
        self.downsample_net = linear_elu(size["features"], hidden)
        self.gnn = nn.ModuleDict()
        for n in range(1, self.layers + 1):
            self.gnn[f"batch_similarity_fn{n}"] = nn.ModuleDict(
                {name: nn.Linear(hidden, keys, bias=False) for name in ("query_net", "key_net")}
            )
        for n in range(1, self.layers + 1):
            self.gnn[f"gc_layer{n}"] = linear_elu(hidden, hidden)
        self.attention_net = nn.Linear(self.layers, 1)
        self.embedding_net = nn.Sequential(
            nn.Linear(size["features"] + (self.layers + 1) * hidden, embedding),
            nn.ELU(),
            nn.Linear(embedding, embedding),
        )

    def forward(self, x: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """x [B, T, R, C], lengths [B] -> embeddings [B, E] and pooling weights [B, T, R]."""
        clips, frames, regions, _ = x.shape
        t = torch.arange(frames, device=x.device).expand(clips, frames)
        valid = t < lengths[:, None]
        # A padding frame still sees itself, which keeps its softmax finite.
        edges = torch.stack([t > 0, torch.ones_like(valid), t + 1 < lengths[:, None]], dim=-1)
        edges = edges.repeat_interleave(regions, dim=-1).unsqueeze(2)
        share = (valid.to(x.dtype) / (lengths[:, None] * regions))[..., None, None]

        h = self.downsample_net(x)
        parts, affinities = [x, h], []
        for n in range(1, self.layers + 1):
            project = self.gnn[f"batch_similarity_fn{n}"]
            q, k = project["query_net"](h), project["key_net"](h)
            affinities.append((q * (k * share).sum((1, 2), keepdim=True)).sum(-1))
            mixed = F.scaled_dot_product_attention(
                q, with_adjacent_frames(k), with_adjacent_frames(h), attn_mask=edges, scale=1.0
            )
            h = self.gnn[f"gc_layer{n}"](mixed)
            parts.append(h)

        # Unscaled affinities are large: this 3-wide product stays out of half precision.
        logits = (torch.stack(affinities, dim=-1) * self.attention_net.weight).sum(-1)
        logits = (logits + self.attention_net.bias).masked_fill(~valid[..., None], -torch.inf)
        weights = logits.flatten(1).softmax(-1).unsqueeze(1)
        pooled = torch.cat([weights @ part.flatten(1, 2) for part in parts], dim=-1).squeeze(1)
        return self.embedding_net(pooled), weights.view(clips, frames, regions)


def build(size: dict) -> nn.Module:
    return Vrag(size)


def for_run(options: dict, weights: dict[str, Tensor]) -> nn.Module:
    return build(options | {"features": weights["downsample_net.net.net.0.weight"].shape[1]})


def batch(size: dict, rng: torch.Generator) -> dict[str, Tensor]:
    """Rows are all anchors, then all positives, then all negatives; padding is zero."""
    triplets, frames = size["triplets"], size["max_frames"]
    shape = (size["regions"], size["features"])
    lengths = torch.randint(size["min_frames"], frames + 1, (3 * triplets,), generator=rng)
    shared, other = torch.randn(2, triplets, 1, *shape, generator=rng)
    content = torch.cat([shared, shared, other])
    # Non-negative and unnormalised, like max-pooled ResNet activations.
    features = (content + 0.7 * torch.randn(3 * triplets, frames, *shape, generator=rng)).abs()
    valid = torch.arange(frames) < lengths[:, None]
    return {"features": features * valid[..., None, None], "lengths": lengths}


def outputs(model: nn.Module, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    embedding, weights = model(batch["features"], batch["lengths"])
    return {"embedding": embedding, "region_weights": weights}


def losses(model: nn.Module, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    embedding, _ = model(batch["features"], batch["lengths"])
    anchor, positive, negative = embedding.to(batch["features"].dtype).chunk(3)
    gap = F.cosine_similarity(anchor, negative) - F.cosine_similarity(anchor, positive)
    triplet = F.relu(gap + model.margin).mean()
    return {"total": triplet, "triplet": triplet}


def optimizer(model: nn.Module, **options: object) -> torch.optim.Optimizer:
    return torch.optim.Adam(model.parameters(), **{"lr": 3e-7, **options})
