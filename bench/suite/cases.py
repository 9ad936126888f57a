"""The sizes at which the models are timed: each is a peer's named size, with some entries replaced."""

import dataclasses
import json
import random

from suite.settings import Settings


@dataclasses.dataclass(frozen=True)
class Case:
    peer: str  # MODULE:SIZE
    kind: str
    changes: str = "{}"  # JSON, so that a case can key a cache

    @property
    def name(self) -> str:
        return self.peer.removesuffix(":paper")


# The five papers, over which the geometric mean is taken; two more models of theirs; and later ones.
PAPERS = ("sstap:paper", "multi_embed:paper", "vrag:paper", "vasnet:paper", "univtg:paper")
PEERS = (
    *PAPERS, "sstap:bmn", "sstap:bmn_dense", "multi_embed:head_paper", "actionformer:paper", "actionformer:tight",
    "qd_detr:paper", "pgl_sum:paper",
)  # fmt: skip

# PyTorch's dense BMN needs 21 GB and minutes for the published batch.
ON_A_CPU: dict[str, dict] = {
    "sstap:paper": {"labelled": 2, "unlabelled": 2},
    "sstap:bmn": {"labelled": 4},
    "sstap:bmn_dense": {"labelled": 4},
}

SMALL: dict[str, dict] = {
    "sstap:paper": {
        "features": 32, "length": 32, "durations": 32, "bins": 8, "hidden_1d": 32, "hidden_2d": 16, "hidden_3d": 32,
        "labelled": 4, "unlabelled": 4,
    },
    "multi_embed:paper": {"videos": 4, "max_frames": 8, "height": 32, "width": 32, "stem": (8, 16), "hidden": 16},
    "vrag:paper": {"max_frames": 16, "features": 256, "hidden": 64, "keys": 64, "embedding": 256},
    "vasnet:paper": {"width": 128, "hidden": 128, "steps": 100, "min_steps": 100},
    "univtg:paper": {
        "batch": 8, "clips": 20, "min_clips": 10, "words": 12, "video_dims": (128,), "text_dim": 64, "width": 64,
        "heads": 4, "ffn": 64, "layers": 2,
    },
    "actionformer:paper": {"features": 128, "width": 64, "stem": 1, "steps": 128, "lengths": (128,) * 4, "segments": 4},
    "qd_detr:paper": {"batch": 8, "video_dim": 128, "text_dim": 64, "width": 64, "heads": 4, "ffn": 128},
    "pgl_sum:paper": {"width": 128, "lengths": (100, 60, 80, 120)},
}  # fmt: skip

# Videos ten times as long, in batches that PyTorch can hold. The peer builds BMN's mask densely, so it has few durations.
TENFOLD: dict[str, dict] = {
    "sstap:bmn": {"length": 1000, "durations": 10, "labelled": 1},
    "multi_embed:paper": {"videos": 1, "max_frames": 160, "mean_frames": 10_000.0},
    "vrag:paper": {"min_frames": 50, "max_frames": 640},
    "vasnet:paper": {"steps": 4700, "min_steps": 4700},
    "univtg:paper": {"batch": 2, "clips": 750, "min_clips": 600},
}


def odd_sizes(seed: int) -> dict[str, dict]:
    """Sizes that nobody tuned to: each an odd number, times whatever the model needs it to divide by."""
    draw = random.Random(seed)

    def odd(low: int, high: int) -> int:
        return draw.randrange(low | 1, high, 2)

    length, heads, frames = odd(41, 70), odd(3, 8), odd(7, 16)
    return {
        "sstap:paper": {
            "features": 4 * odd(20, 100), "length": length, "durations": odd(21, length + 1), "bins": odd(7, 18),
            "hidden_1d": 4 * odd(15, 40), "hidden_2d": odd(33, 90), "hidden_3d": odd(65, 200),
            "labelled": odd(1, 4), "unlabelled": odd(1, 4),
        },
        "multi_embed:paper": {
            "videos": odd(3, 8), "max_frames": frames, "mean_frames": 0.75 * frames, "height": 4 * odd(7, 18),
            "width": 4 * odd(7, 18), "stem": (odd(11, 40), odd(21, 70)), "hidden": odd(21, 70),
        },
        "vrag:paper": {
            "triplets": odd(1, 4), "max_frames": odd(21, 70), "regions": odd(3, 12), "features": odd(500, 3000),
            "hidden": odd(150, 500), "keys": odd(150, 500), "embedding": odd(500, 3000),
        },
        "vasnet:paper": {
            "width": odd(300, 1300), "hidden": odd(300, 1300), "batch": odd(1, 4), "steps": odd(200, 700),
            "min_steps": 150,
        },
        "univtg:paper": {
            "batch": odd(5, 20), "clips": odd(41, 120), "min_clips": 30, "full_share": 0.5, "words": odd(11, 32),
            "video_dims": (odd(300, 1500),), "text_dim": odd(200, 600), "width": 2 * heads * odd(15, 40),
            "heads": heads, "ffn": odd(200, 700), "layers": odd(1, 4),
        },
        "actionformer:paper": {
            "features": odd(100, 700), "classes": odd(5, 60), "width": 2 * heads * odd(7, 20), "heads": heads,
            "steps": 301, "lengths": (odd(200, 302), odd(70, 200), odd(70, 302)), "windows": (odd(5, 20),) * 6,
        },
        "qd_detr:paper": {
            "batch": odd(5, 20), "video_dim": odd(300, 1500), "text_dim": odd(200, 600),
            "width": 4 * heads * odd(7, 16), "heads": heads, "ffn": odd(300, 900),
        },
        "pgl_sum:paper": {"width": 16 * odd(21, 70), "lengths": tuple(odd(100, 500) for _ in range(odd(3, 8)))},
    }  # fmt: skip


def cases_of(kind: str, sizes: dict[str, dict]) -> list[Case]:
    return [Case(peer, kind, json.dumps(changes)) for peer, changes in sizes.items()]


def at_paper_size(settings: Settings) -> list[Case]:
    if settings.smoke:
        return cases_of("small", SMALL)
    changes = ON_A_CPU if settings.torch_device == "cpu" else {}
    return cases_of("paper", {peer: changes.get(peer, {}) for peer in PEERS})


def at_other_sizes(settings: Settings) -> list[Case]:
    odd = cases_of("odd", odd_sizes(settings.seed))
    return odd if settings.smoke else cases_of("small", SMALL) + odd + cases_of("10x", TENFOLD)
