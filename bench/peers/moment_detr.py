"""Moment-DETR (NeurIPS 2021): the network alone, with the authors' state-dict keys."""

from __future__ import annotations

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

NETWORK = "moment-detr"


def _group(**parts: nn.Module) -> nn.ModuleDict:
    return nn.ModuleDict(parts)


class Projector(nn.ModuleList):
    def __init__(self, inputs: int, width: int, dropout: float) -> None:
        super().__init__(
            _group(LayerNorm=nn.LayerNorm(n), net=nn.Sequential(nn.Dropout(dropout), nn.Linear(n, width)))
            for n in (inputs, width)
        )

    def forward(self, x: Tensor) -> Tensor:
        first, second = self
        return second.net(second.LayerNorm(F.relu(first.net(first.LayerNorm(x)))))


class Layer(nn.Module):
    """Positions are added to queries and keys, not to values. A decoder's layer also reads the encoder's output."""

    def __init__(self, size: dict, decodes: bool) -> None:
        super().__init__()
        width = size["width"]
        for name in ["self_attn"] + ["multihead_attn"] * decodes:
            self.add_module(name, nn.MultiheadAttention(width, size["heads"], size["dropout"], batch_first=True))
        for number in range(1, 3 + decodes):
            self.add_module(f"norm{number}", nn.LayerNorm(width))
        self.linear1, self.linear2 = nn.Linear(width, size["ffn"]), nn.Linear(size["ffn"], width)
        self.drop = nn.Dropout(size["dropout"])

    def feed(self, x: Tensor) -> Tensor:
        return x + self.drop(self.linear2(self.drop(F.relu(self.linear1(x)))))

    def attend(self, x: Tensor, position: Tensor, padding: Tensor | None) -> Tensor:
        return self.norm1(x + self.drop(self.self_attn(x + position, x + position, x, padding)[0]))

    def encode(self, x: Tensor, position: Tensor, padding: Tensor) -> Tensor:
        return self.norm2(self.feed(self.attend(x, position, padding)))

    def decode(self, y: Tensor, queries: Tensor, x: Tensor, position: Tensor, padding: Tensor) -> Tensor:
        y = self.attend(y, queries, None)
        y = self.norm2(y + self.drop(self.multihead_attn(y + queries, x + position, x, padding)[0]))
        return self.norm3(self.feed(y))


def _sine_positions(mask: Tensor, width: int) -> Tensor:
    """[B, L, D]; a video spans (0, 2 pi] whatever its length."""
    rank = mask.cumsum(1, dtype=torch.float32)
    period = 10000.0 ** (torch.arange(0, width, 2, device=mask.device) / width)
    angle = (rank / (rank[:, -1:] + 1e-6))[..., None] * (2 * math.pi) / period
    return torch.stack((angle.sin(), angle.cos()), -1).flatten(2)


class MomentDETR(nn.Module):
    def __init__(self, size: dict) -> None:
        super().__init__()
        width = size["width"]
        encoder = nn.ModuleList(Layer(size, False) for _ in range(size["layers"]))
        decoder = nn.ModuleList(Layer(size, True) for _ in range(size["decoder_layers"]))
        self.transformer = _group(
            encoder=_group(layers=encoder), decoder=_group(layers=decoder, norm=nn.LayerNorm(width))
        )
        # Present in every released checkpoint, read by none of them.
        self.txt_position_embed = _group(
            position_embeddings=nn.Embedding(size["max_words"], width), LayerNorm=nn.LayerNorm(width)
        ).requires_grad_(False)
        self.input_vid_proj = Projector(size["video_dim"] + 2, width, size["input_dropout"])
        self.input_txt_proj = Projector(size["text_dim"], width, size["input_dropout"])
        self.query_embed = nn.Embedding(size["moment_queries"], width)
        self.span_embed = _group(layers=nn.ModuleList(nn.Linear(width, n) for n in (width, width, 2)))
        self.class_embed, self.saliency_proj = nn.Linear(width, 2), nn.Linear(width, 1)

    def forward(self, video: Tensor, video_mask: Tensor, text: Tensor, text_mask: Tensor) -> dict[str, Tensor]:
        """Logits (foreground first) and spans (centre, width), each [B, queries, 2]; saliency [B, L]."""
        x = torch.cat((self.input_vid_proj(video), self.input_txt_proj(text)), 1)
        position = F.pad(_sine_positions(video_mask, x.shape[-1]), (0, 0, 0, text.shape[1]))
        padding = ~torch.cat((video_mask, text_mask), 1)
        for layer in self.transformer.encoder.layers:
            x = layer.encode(x, position, padding)
        queries = self.query_embed.weight.expand(len(x), -1, -1)
        y = torch.zeros_like(queries)
        for layer in self.transformer.decoder.layers:
            y = layer.decode(y, queries, x, position, padding)
        span = y = self.transformer.decoder.norm(y)
        for depth, layer in enumerate(self.span_embed.layers):
            span = layer(F.relu(span) if depth else span)
        saliency = self.saliency_proj(x[:, : video.shape[1]]).squeeze(-1)
        return {"logits": self.class_embed(y), "spans": span.sigmoid(), "saliency": saliency}


def for_run(options: dict, weights: dict[str, Tensor]) -> nn.Module:
    size = {
        "video_dim": weights["input_vid_proj.0.net.1.weight"].shape[1] - 2,
        "text_dim": weights["input_txt_proj.0.net.1.weight"].shape[1],
        "max_words": len(weights["txt_position_embed.position_embeddings.weight"]),
    }
    return MomentDETR(options | size)
