"""Multi-embedding incident retrieval: a ConvLSTM denoising autoencoder and a pair scorer.

The two are trained apart. "tiny" and "paper" are the autoencoder at one scale; "head_tiny" and
"head_paper" are the scorer on frozen embeddings. Of the sizes only the scorer's 1024 and 2048
are the paper's; the rest are our choice.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

SIZES: dict[str, dict] = {
    "tiny": {
        "stage": "autoencoder", "videos": 3, "max_frames": 5, "mean_frames": 3.0, "height": 12, "width": 20,
        "stem": (5, 7), "hidden": 9, "sigma": 0.3, "dropout": 0.0,
    },
    "paper": {
        "stage": "autoencoder", "videos": 8, "max_frames": 16, "mean_frames": 12.0, "height": 64, "width": 64,
        "stem": (32, 64), "hidden": 64, "sigma": 0.3, "dropout": 1.0,
    },
    "head_tiny": {"stage": "head", "pairs": 7, "scales": (135, 45), "hidden": 13, "dropout": 0.0},
    "head_paper": {"stage": "head", "pairs": 128, "scales": (16384, 4096), "hidden": 1024, "dropout": 1.0},
}  # fmt: skip
NETWORK = "multi-embed"
CLIP_NORM: float | None = None
STRIDE = 4

State = tuple[Tensor, Tensor]


class Recurrent(nn.Module):
    """Two stride-2 convolutions per frame, then one ConvLSTM layer (gates i, f, o, g)."""

    def __init__(self, stem: tuple[int, int], hidden: int) -> None:
        super().__init__()
        self.widths = [stem[1], hidden]
        self.stem = nn.Sequential(
            nn.Conv2d(3, stem[0], 3, stride=2, padding=1),
            nn.ReLU(),
            nn.Conv2d(stem[0], stem[1], 3, stride=2, padding=1),
            nn.ReLU(),
        )
        self.conv = nn.Conv2d(stem[1] + hidden, 4 * hidden, 3, padding=1)
        with torch.no_grad():
            self.conv.bias[hidden : 2 * hidden] += 1.0

    def forward(self, frames: Tensor, active: Tensor | None, state: State | None) -> tuple[list[Tensor], State]:
        """frames [T, B, 3, H, W]; the state is held wherever active [T, B] is false."""
        from_x, from_h = (
            w.contiguous(memory_format=torch.channels_last) for w in self.conv.weight.split(self.widths, dim=1)
        )
        x = self.stem(frames.flatten(0, 1).contiguous(memory_format=torch.channels_last))
        # The input half of the gate convolution needs no state: all frames go at once.
        drive = F.conv2d(x, from_x, self.conv.bias, padding=1).unflatten(0, frames.shape[:2])
        if state is None:
            h = c = torch.zeros_like(drive[0, :, : self.widths[1]], dtype=frames.dtype)
        else:
            h, c = state
        history = []
        for t, gates in enumerate(drive.unbind(0)):
            if t > 0 or state is not None:
                gates = gates + F.conv2d(h, from_h, padding=1)
            i, f, o, g = gates.chunk(4, dim=1)
            new_c = f.sigmoid() * c + i.sigmoid() * g.tanh()
            new_h = o.sigmoid() * new_c.tanh()
            if active is None:
                h, c = new_h, new_c
            else:
                keep = active[t, :, None, None, None]
                h, c = torch.where(keep, new_h, h), torch.where(keep, new_c, c)
            history.append(h)
        return history, (h, c)


class Autoencoder(nn.Module):
    lr = 1e-3

    def __init__(self, size: dict) -> None:
        super().__init__()
        self.sigma: float = size["sigma"]
        self.encoder = Recurrent(size["stem"], size["hidden"])
        self.decoder = Recurrent(size["stem"], size["hidden"])
        self.output = nn.Conv2d(size["hidden"], 3 * STRIDE**2, 3, padding=1)

    def forward(self, frames: Tensor, noise: Tensor, valid: Tensor) -> tuple[Tensor, Tensor]:
        """frames, noise [B, T, 3, H, W], valid [B, T] -> embeddings and restored frames."""
        noisy = (frames + self.sigma * noise).clamp(0.0, 1.0)
        _, state = self.encoder(frames.transpose(0, 1), valid.T, None)
        history, _ = self.decoder(noisy.transpose(0, 1), None, state)
        restored = F.pixel_shuffle(self.output(torch.cat(history)), STRIDE).sigmoid()
        return state[0].flatten(1), restored.unflatten(0, (len(history), -1)).transpose(0, 1)


class PairScorer(nn.Module):
    lr = 1e-4

    def __init__(self, size: dict) -> None:
        super().__init__()
        hidden, scales = size["hidden"], size["scales"]
        self.project = nn.ModuleList(nn.Linear(width, hidden) for width in scales)
        self.compare = nn.ModuleList(nn.Linear(hidden, hidden) for _ in scales)
        self.score = nn.Linear(len(scales) * hidden, 1)

    def forward(self, high: Tensor, low: Tensor) -> Tensor:
        """Each scale is [pairs, 2, width]; returns one logit per pair."""
        evidence = []
        for pairs, project, compare in zip((high, low), self.project, self.compare):
            first, second = project(pairs).relu().unbind(1)
            evidence.append(compare((first - second).abs()).relu())
        return self.score(torch.cat(evidence, dim=-1)).squeeze(-1)


def build(size: dict) -> nn.Module:
    return PairScorer(size) if size["stage"] == "head" else Autoencoder(size)


def for_run(options: dict, weights: dict[str, Tensor]) -> nn.Module:
    if "score.weight" in weights:
        scales = [weights[f"project.{scale}.weight"].shape[1] for scale in range(2)]
        return PairScorer({"hidden": options["scorer_width"], "scales": scales})
    return Autoencoder(options | {"stem": (options["stem_1"], options["stem_2"]), "sigma": options["noise"]})


def pair_batch(size: dict, rng: torch.Generator) -> dict[str, Tensor]:
    labels = (torch.randperm(size["pairs"], generator=rng) % 2).float()
    result = {"labels": labels}
    for name, width in zip(("high", "low"), size["scales"]):
        own = torch.randn(size["pairs"], 2, width, generator=rng)
        shared = torch.randn(size["pairs"], 1, width, generator=rng)
        mix = 0.8 * labels[:, None, None]
        result[name] = (0.5 * (mix * shared + (1.0 - mix**2).sqrt() * own)).tanh()
    return result


def batch(size: dict, rng: torch.Generator) -> dict[str, Tensor]:
    if size["stage"] == "head":
        return pair_batch(size, rng)
    videos, steps, area = size["videos"], size["max_frames"], (size["height"], size["width"])
    # Shots per video are close to exponentially distributed on FIVR-5K.
    shots = torch.empty(videos).exponential_(1.0 / size["mean_frames"], generator=rng)
    lengths = shots.ceil().long().clamp(1, steps)
    coarse = torch.rand(videos * steps, 3, 5, 5, generator=rng)
    frames = F.interpolate(coarse, area, mode="bilinear").unflatten(0, (videos, steps))
    valid = torch.arange(steps) < lengths[:, None]
    return {
        "frames": frames * valid[..., None, None, None],
        "noise": torch.randn(frames.shape, generator=rng),
        "lengths": lengths,
    }


def valid_frames(batch: dict[str, Tensor]) -> Tensor:
    lengths = batch["lengths"]
    return torch.arange(batch["frames"].shape[1], device=lengths.device) < lengths[:, None]


def outputs(model: nn.Module, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    if "labels" in batch:
        return {"logit": model(batch["high"], batch["low"])}
    valid = valid_frames(batch)
    embedding, restored = model(batch["frames"], batch["noise"], valid)
    return {"embedding": embedding, "restored": restored * valid[..., None, None, None]}


def losses(model: nn.Module, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    if "labels" in batch:
        logit = model(batch["high"], batch["low"]).to(batch["labels"].dtype)
        bce = F.binary_cross_entropy_with_logits(logit, batch["labels"])
        return {"total": bce, "bce": bce}
    valid = valid_frames(batch)
    _, restored = model(batch["frames"], batch["noise"], valid)
    per_frame = (restored - batch["frames"]).square().mean((2, 3, 4))
    mse = (per_frame * valid).sum() / valid.sum()
    return {"total": mse, "mse": mse}


def optimizer(model: nn.Module, **options: object) -> torch.optim.Optimizer:
    return torch.optim.Adam(model.parameters(), **{"lr": model.lr, **options})
