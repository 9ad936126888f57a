"""UniVTG (ICCV 2023): numerical oracle and speed baseline.

State-dict keys equal those of the authors' checkpoints. Two switches in a size choose between
the authors' behaviour and the corrected one:

mask_padding  False: the convolution heads read the encoder's output at padded positions, so a
              prediction depends on the rest of its batch (published). True: they read zeros.
intra_columns True: the intra-video loss has the authors' second term, a softmax across the
              batch at the positive's clip index (published). False: the paper's equation 7.
"""

from __future__ import annotations

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

_QVHIGHLIGHTS = {
    "max_words": 75,  # rows of the unused text position table
    "clip_seconds": 2.0,
    "loss_weights": {"boundary": 10.0, "giou": 1.0, "foreground": 10.0, "intra": 0.05, "inter": 0.01},
    "mask_padding": False,
    "intra_columns": True,
}
_TINY = _QVHIGHLIGHTS | {
    "batch": 5, "clips": 13, "min_clips": 5, "full_share": 0.3, "words": 7, "min_words": 2,
    "video_dims": (19, 11), "text_dim": 23, "width": 36, "heads": 3, "ffn": 29, "layers": 2,
    "dropout": 0.0,
}  # fmt: skip
SIZES: dict[str, dict] = {
    "tiny": _TINY,
    "tiny_corrected": _TINY | {"mask_padding": True, "intra_columns": False},
    "paper": _QVHIGHLIGHTS | {
        "batch": 32, "clips": 75, "min_clips": 60, "full_share": 0.97, "words": 26, "min_words": 8,
        "video_dims": (2304, 512), "text_dim": 512, "width": 1024, "heads": 8, "ffn": 1024,
        "layers": 4, "dropout": 1.0,
    },
}  # fmt: skip
NETWORK = "univtg"
CLIP_NORM: float | None = 0.1

INPUT_DROPOUT = 0.5
DROP_PATH = 0.1
TEMPERATURE = 0.07
BACKGROUND_WEIGHT = 0.1


class Projection(nn.Module):
    def __init__(self, inputs: int, width: int, dropout: float, relu: bool) -> None:
        super().__init__()
        self.LayerNorm = nn.LayerNorm(inputs)
        self.net = nn.Sequential(nn.Dropout(dropout), nn.Linear(inputs, width))
        self.relu = relu

    def forward(self, x: Tensor) -> Tensor:
        x = self.net(self.LayerNorm(x))
        return F.relu(x) if self.relu else x


def _projector(inputs: int, width: int, dropout: float) -> nn.Sequential:
    return nn.Sequential(Projection(inputs, width, dropout, True), Projection(width, width, dropout, False))


class SelfAttention(nn.Module):
    """Positions are added to queries and keys, not to values."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.in_proj_weight = nn.Parameter(torch.empty(3 * width, width))
        self.in_proj_bias = nn.Parameter(torch.zeros(3 * width))
        self.out_proj = nn.Linear(width, width)
        nn.init.zeros_(self.out_proj.bias)

    def forward(self, x: Tensor, position: Tensor, keys: Tensor) -> Tensor:
        rows = [2 * x.shape[-1], x.shape[-1]]
        (w_qk, w_v), (b_qk, b_v) = self.in_proj_weight.split(rows), self.in_proj_bias.split(rows)
        q, k = F.linear(x + position, w_qk, b_qk).unflatten(-1, (2, self.heads, -1)).permute(2, 0, 3, 1, 4)
        v = F.linear(x, w_v, b_v).unflatten(-1, (self.heads, -1)).transpose(1, 2)
        mixed = F.scaled_dot_product_attention(q, k, v, attn_mask=keys[:, None, None, :])
        return self.out_proj(mixed.transpose(1, 2).flatten(2))


class EncoderLayer(nn.Module):
    def __init__(self, width: int, heads: int, ffn: int, drop_path: float) -> None:
        super().__init__()
        self.self_attn = SelfAttention(width, heads)
        self.linear1 = nn.Linear(width, ffn)
        self.linear2 = nn.Linear(ffn, width)
        self.norm1 = nn.LayerNorm(width)
        self.norm2 = nn.LayerNorm(width)
        self.drop_path = drop_path

    def _branch(self, x: Tensor) -> Tensor:
        if not self.training or self.drop_path == 0.0:
            return x
        return x * F.dropout(x.new_ones(x.shape[0], 1, 1), self.drop_path)

    def forward(self, x: Tensor, position: Tensor, keys: Tensor) -> Tensor:
        x = self.norm1(x + self._branch(self.self_attn(x, position, keys)))
        return self.norm2(x + self._branch(self.linear2(F.gelu(self.linear1(x)))))


class ConvHead(nn.Module):
    def __init__(self, width: int, channels: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Conv1d(width, n, 3, padding=1) for n in (width, width, channels))

    def forward(self, x: Tensor, keep: Tensor | None) -> Tensor:
        """[B, D, L] -> fp32 logits [B, L, channels]; `keep` [B, 1, L] zeroes each layer's input."""
        for depth, layer in enumerate(self.layers):
            x = F.relu(x) if depth else x
            x = layer(x if keep is None else x * keep)
        return x.transpose(1, 2).float()


class AttentivePool(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(nn.init.xavier_uniform_(torch.empty(width, 1)))

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        share = (x @ self.weight).masked_fill(~mask[..., None], -math.inf).softmax(1)
        return (share * x).sum(1)


def _sine_positions(mask: Tensor, width: int) -> Tensor:
    """[B, L, D]; a video spans (0, 2 pi] whatever its length."""
    rank = mask.cumsum(1, dtype=torch.float32)
    phase = rank / (rank[:, -1:] + 1e-6) * (2 * math.pi)
    period = 10000.0 ** (torch.arange(0, width, 2, device=mask.device, dtype=torch.float32) / width)
    angle = phase[..., None] / period
    return torch.stack((angle.sin(), angle.cos()), -1).flatten(2)


class UniVTG(nn.Module):
    def __init__(self, size: dict) -> None:
        super().__init__()
        width, scale = size["width"], size["dropout"]
        self.loss_weights: dict[str, float] = size["loss_weights"]
        self.mask_padding: bool = size["mask_padding"]
        self.intra_columns: bool = size["intra_columns"]

        layers = nn.ModuleList(
            EncoderLayer(width, size["heads"], size["ffn"], DROP_PATH * scale) for _ in range(size["layers"])
        )
        for parameter in layers.parameters():
            if parameter.dim() > 1:
                nn.init.xavier_uniform_(parameter)
        self.transformer = nn.ModuleDict({"encoder": nn.ModuleDict({"layers": layers})})
        # Present in every released checkpoint, read by none of them.
        self.txt_position_embed = nn.ModuleDict(
            {"position_embeddings": nn.Embedding(size["max_words"], width), "LayerNorm": nn.LayerNorm(width)}
        ).requires_grad_(False)
        self.token_type_embeddings = nn.Embedding(2, width)
        nn.init.normal_(self.token_type_embeddings.weight, std=0.02)
        self.span_embed = ConvHead(width, 2)
        self.class_embed = ConvHead(width, 1)
        self.input_txt_proj = _projector(size["text_dim"], width, INPUT_DROPOUT * scale)
        self.input_vid_proj = _projector(sum(size["video_dims"]) + 2, width, INPUT_DROPOUT * scale)
        self.weightedpool = AttentivePool(width)

    def forward(self, video: Tensor, video_mask: Tensor, text: Tensor, text_mask: Tensor) -> dict[str, Tensor]:
        text_type, video_type = self.token_type_embeddings.weight
        clips = self.input_vid_proj(video) + video_type
        words = self.input_txt_proj(text) + text_type

        x = torch.cat((clips, words), 1)
        keys = torch.cat((video_mask, text_mask), 1)
        position = F.pad(_sine_positions(video_mask, x.shape[-1]), (0, 0, 0, text.shape[1]))
        for layer in self.transformer["encoder"]["layers"]:
            x = layer(x, position, keys)

        fused = x[:, : video.shape[1]].transpose(1, 2)
        keep = video_mask[:, None, :] if self.mask_padding else None
        unit_clips = F.normalize(clips.float(), dim=-1, eps=1e-8)
        unit_sentence = F.normalize(self.weightedpool(words, text_mask).float(), dim=-1, eps=1e-8)
        return {
            "logit": self.class_embed(fused, keep).squeeze(-1),
            "reach": self.span_embed(fused, keep).sigmoid(),
            "saliency": (unit_clips * unit_sentence[:, None]).sum(-1),
            "unit_clips": unit_clips,
            "unit_sentence": unit_sentence,
        }


def build(size: dict) -> nn.Module:
    return UniVTG(size)


def for_run(options: dict, weights: dict[str, Tensor]) -> nn.Module:
    size = {
        "video_dims": (weights["input_vid_proj.0.net.1.weight"].shape[1] - 2,),
        "text_dim": weights["input_txt_proj.0.net.1.weight"].shape[1],
        "dropout": options["input_dropout"] / INPUT_DROPOUT,
    }
    return build(SIZES["paper"] | options | size)


def batch(size: dict, rng: torch.Generator) -> dict[str, Tensor]:
    """Random unit features with QVHighlights-like labels: one or two windows on the clip grid.

    video [B, L, Dv + 2] and text [B, T, Dt] are zero where their masks are false. anchor [B, L]
    and window [B, L, 2] are fractions of the video. grade [B, L] is the mean of three 0-4 marks.
    positive [B] is the clip that the contrastive losses pull towards the sentence.
    """
    count, clips, words = size["batch"], size["clips"], size["words"]

    def uniform(*shape: int) -> Tensor:
        return torch.rand(shape, generator=rng)

    def unit(length: int, dim: int) -> Tensor:
        x = torch.randn(count, length, dim, generator=rng)
        return x / (x.norm(dim=-1, keepdim=True) + 1e-5)

    length = torch.randint(size["min_clips"], clips, (count, 1), generator=rng)
    length = torch.where(uniform(count, 1) < size["full_share"], clips, length)
    length[0], length[-1] = clips, size["min_clips"]
    tokens = size["min_words"] + (uniform(count, 1) ** 2 * (words - size["min_words"])).long()
    tokens[count // 2] = words
    index = torch.arange(clips)
    video_mask, text_mask = index < length, torch.arange(words) < tokens

    begin = index / length
    endpoints = torch.stack((begin, begin + 1 / length), -1)
    video = torch.cat([*(unit(clips, dim) for dim in size["video_dims"]), endpoints], -1)

    # Window 0 lies in the first half and window 1 in the second; one of them may be absent.
    half = length // 2
    low, high = torch.cat((0 * half, half + 1), 1), torch.cat((half, length), 1)
    start = low + (uniform(count, 2) * (high - low)).long()
    end = start + 1 + (uniform(count, 2) * (high - start)).long()
    present = torch.randint(3, (count, 1), generator=rng) != torch.arange(2)
    start, end, present = start[:, None], end[:, None], present[:, None]

    anchor = index + size["clip_seconds"] / 2  # as published; the clip's centre is index + 0.5
    holds = present & (start <= anchor[..., None]) & (anchor[..., None] <= end)
    window = (torch.stack((start, end), -1) * holds[..., None]).sum(2) / length[..., None]
    relevant = (present & (start <= index[:, None]) & (index[:, None] < end)).any(-1)
    marks = torch.randint(5, (count, clips, 3), generator=rng)
    return {
        "video": video * video_mask[..., None],
        "video_mask": video_mask,
        "text": unit(words, size["text_dim"]) * text_mask[..., None],
        "text_mask": text_mask,
        "anchor": anchor / length * video_mask,
        "foreground": holds.any(-1),
        "window": window,
        "grade": marks.float().mean(-1) * relevant,
        "positive": (uniform(count, clips) + relevant).argmax(1),
    }


def _predict(model: nn.Module, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    out = model(batch["video"], batch["video_mask"], batch["text"], batch["text_mask"])
    left, right = out["reach"].unbind(-1)
    return out | {"window": torch.stack((batch["anchor"] - left, batch["anchor"] + right), -1)}


def outputs(model: nn.Module, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    """Per clip, zero on padding: foreground probability, unclamped window, cosine saliency."""
    out, mask = _predict(model, batch), batch["video_mask"]
    return {
        "foreground": out["logit"].sigmoid() * mask,
        "window": out["window"] * mask[..., None],
        "saliency": out["saliency"] * mask,
    }


def _giou(a: Tensor, b: Tensor) -> Tensor:
    inner = torch.minimum(a[..., 1], b[..., 1]) - torch.maximum(a[..., 0], b[..., 0])
    hull = torch.maximum(a[..., 1], b[..., 1]) - torch.minimum(a[..., 0], b[..., 0])
    return inner / hull  # in one dimension this equals IoU - (hull - union) / hull


def losses(model: nn.Module, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    """Unweighted terms and their weighted "total"."""
    out = _predict(model, batch)
    mask, foreground, positive = batch["video_mask"], batch["foreground"], batch["positive"]
    with torch.autocast(mask.device.type, enabled=False):
        weight = torch.where(foreground, 1.0, BACKGROUND_WEIGHT) * mask
        entropy = F.binary_cross_entropy_with_logits(out["logit"], foreground.float(), weight, reduction="sum")

        share = foreground / foreground.sum()
        whole = torch.arange(2.0, device=mask.device)  # keeps the weightless background terms finite
        target = torch.where(foreground[..., None], batch["window"], whole)
        distance = F.smooth_l1_loss(out["window"], target, reduction="none").sum(-1)

        own = torch.arange(len(positive), device=positive.device)
        pairs = out["unit_clips"][own, positive] @ out["unit_sentence"].T / TEMPERATURE
        chosen = positive[:, None] == torch.arange(mask.shape[1], device=mask.device)
        rivals = mask & (chosen | (batch["grade"] < batch["grade"].gather(1, positive[:, None])))
        scores = (out["saliency"] / TEMPERATURE).masked_fill(~rivals, -math.inf)
        intra = F.cross_entropy(scores, positive)
        if model.intra_columns:
            intra = intra + F.cross_entropy(scores.T[positive], own)

        terms = {
            "boundary": (distance * share).sum(),
            "giou": ((1 - _giou(out["window"], target)) * share).sum(),
            "foreground": entropy / mask.sum(),
            "intra": intra,
            "inter": F.cross_entropy(pairs, own) + F.cross_entropy(pairs.T, own),
        }
    return terms | {"total": sum(model.loss_weights[name] * term for name, term in terms.items())}


def optimizer(model: nn.Module, **options: object) -> torch.optim.Optimizer:
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    return torch.optim.AdamW(trained, **({"lr": 1e-4, "weight_decay": 1e-4} | options))
