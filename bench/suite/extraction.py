"""`kino extract` from video files to features, beside PyAV and PyTorch. The weights are random."""

import pathlib

import h5py
import numpy as np

from suite import timing
from suite.settings import SHARED_DATA, Settings
from suite.table import Cell, Table

RECIPES = ("googlenet", "resnet50-vrag", "clip")
CLIPS = ("bikes.mp4", "bunny_opening.webm", "cars.mp4", "coffee.mp4", "tears_of_steel.webm")


def compare(ours: pathlib.Path, theirs: pathlib.Path) -> tuple[int, float]:
    """The rows, and the largest difference over the largest value."""
    with h5py.File(ours) as our_file, h5py.File(theirs) as their_file:
        a, b = (np.concatenate([file[video]["features"] for video in their_file]) for file in (our_file, their_file))
    if a.shape != b.shape:
        raise SystemExit(f"Kino's features are {a.shape}, and the peer's {b.shape}")
    return len(a), float(np.abs(a - b).max() / np.abs(b).max())


def row_of(recipe: str, clips: list[pathlib.Path], settings: Settings) -> dict[str, Cell]:
    folder = settings.new_folder()
    weights, ours, theirs = folder / "model.safetensors", folder / "kino.h5", folder / "peer.h5"
    peer = [*timing.peer_program("extract"), recipe, weights]
    timing.run(*peer)
    megabytes = {}

    def run_theirs() -> float:
        done = timing.measured(*peer, theirs, *clips)
        megabytes["PyTorch"] = done.megabytes
        return float(done.output)

    def run_ours() -> float:
        ours.unlink(missing_ok=True)
        precision = "fp32" if settings.precision == "auto" else settings.precision  # which is the backbones' default
        options = [f"weights={weights}", f"device={settings.device}", f"precision={precision}"]
        options += ["activation=quick_gelu"] if recipe == "clip" else []  # the peer saves no config
        done = timing.measured(settings.kino, "extract", recipe, *clips, *options, "-o", ours)
        megabytes["Kino"] = done.megabytes
        return done.seconds

    times = timing.take_turns({"PyTorch": run_theirs, "Kino": run_ours}, rounds=1 if settings.smoke else 3, patience=30)
    rows, difference = compare(ours, theirs)
    return {
        "Recipe": recipe,
        "Rows": str(rows),
        "PyTorch, s": times["PyTorch"],
        "Kino, s": times["Kino"],
        "Ratio": times["PyTorch"] / times["Kino"],
        "PyTorch, MB": megabytes["PyTorch"],
        "Kino, MB": megabytes["Kino"],
        "Difference": f"{difference:.0e}",
    }


def from_files(settings: Settings) -> Table:
    """The peer runs on the CPU alone."""
    clips = [SHARED_DATA / "video/clips" / name for name in CLIPS[: 1 if settings.smoke else None]]
    possible = settings.torch_device == "cpu" and all(clip.exists() for clip in clips)
    recipes = [recipe for recipe in RECIPES if possible and settings.wants(f"extract {recipe}")]
    return Table(
        "From video files to features",
        [row_of(recipe, clips, settings) for recipe in recipes],
        ["Kino's time is its whole process. PyTorch's leaves out Python's start and its imports."],
    )
