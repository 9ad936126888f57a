"""BMN on THUMOS'14's layout. Soft-NMS sees the best 1,000 cells of each window, where Kino's sees all of them."""

import collections
import csv
import dataclasses
import functools
import json

import h5py
import numpy as np
import sstap
import torch
from torch.nn.utils.rnn import pad_sequence

from suite.datasets import FRAMES_PER_STEP, write_table
from suite.peer_runs.loop import Batch, Run

FIRST_FRAME, CELLS_KEPT, JUDGED = 3, 1000, 100
THRESHOLDS = np.linspace(0.5, 1.0, 11)


@dataclasses.dataclass(frozen=True)
class Window:
    video: str
    first: int
    features: torch.Tensor  # [channels, length]
    segments: torch.Tensor  # [actions, 2] in window lengths: those that overlap it
    holds_action: bool


def read_actions(run: Run, split: str) -> dict[str, np.ndarray]:
    """[actions, 2] in steps, by video."""
    frames = collections.defaultdict(list)
    with (run.root / f"{split}_Annotation.csv").open() as file:
        for row in csv.DictReader(file):
            if row["type"] != "Ambiguous":
                frames[row["video"]].append((float(row["startFrame"]), float(row["endFrame"])))
    return {video: (np.array(rows) - FIRST_FRAME) / FRAMES_PER_STEP for video, rows in frames.items()}


def cut(run: Run, actions: dict[str, np.ndarray], length: int) -> list[Window]:
    """Windows overlap by half, and the last ends with the video."""
    windows = []
    with h5py.File(run.root / "tem_scores.h5") as file:
        for video, steps in actions.items():
            rows = torch.from_numpy(file[video][()]).float().T
            rows = torch.nn.functional.pad(rows, (0, max(length - rows.shape[1], 0)))
            last = rows.shape[1] - length
            for first in sorted({*range(0, last, length // 2), last}):
                spans = (steps - first) / length
                inside = np.minimum(spans[:, 1], 1) - np.maximum(spans[:, 0], 0)
                holds = bool((inside > 0.9 * (spans[:, 1] - spans[:, 0])).any())
                segments = torch.from_numpy(spans[inside > 0])
                windows.append(Window(video, first, rows[:, first : first + length], segments, holds))
    return windows


def features_of(windows: list[Window]) -> Batch:
    return {"features": torch.stack([window.features for window in windows])}


def with_labels(size: dict, windows: list[Window]) -> Batch:
    segments = pad_sequence([window.segments for window in windows], batch_first=True)
    iou, start, end = sstap.make_labels(segments, torch.tensor([len(window.segments) for window in windows]), size)
    return features_of(windows) | {"iou": iou, "start": start, "end": end, "negative_noise": torch.rand(iou.shape)}


def best_cells(out: Batch) -> np.ndarray:
    """[windows, CELLS_KEPT, 3]: start and end in steps, and score."""
    durations, length = out["confidence"].shape[2:]
    steps = torch.arange(length, device=out["end"].device)
    ends = steps[:durations, None] + steps + 1
    scores = out["start"][:, None] * out["end"][:, ends.clamp(max=length - 1)] * out["confidence"].prod(1)
    best, cell = (scores * (ends < length)).flatten(1).topk(CELLS_KEPT)
    return torch.stack([cell % length, ends.flatten()[cell], best], -1).cpu().numpy()


def iou(start: np.ndarray, end: np.ndarray, others: np.ndarray) -> np.ndarray:
    inner = np.minimum(end, others[:, 1]) - np.maximum(start, others[:, 0])
    return inner.clip(0) / (np.maximum(end, others[:, 1]) - np.minimum(start, others[:, 0]))


def soft_nms(rows: np.ndarray, sigma: float, keep: int) -> np.ndarray:
    scores, chosen = rows[:, 2].copy(), []
    for _ in range(keep):
        top = scores.argmax()
        chosen.append((*rows[top, :2], scores[top]))
        scores *= np.exp(-(iou(rows[top, 0], rows[top, 1], rows) ** 2) / sigma)
        scores[top] = -np.inf
    return np.array(chosen)


def propose(run: Run, model: torch.nn.Module, windows: list[Window]) -> dict[str, np.ndarray]:
    with torch.no_grad(), run.autocast():
        cells = [best_cells(sstap.outputs(model, batch)) for batch in run.batches(run.loader(windows, features_of))]
    pools = collections.defaultdict(list)
    for window, rows in zip(windows, np.concatenate(cells)):
        pools[window.video].append(rows + np.float32([window.first, window.first, 0]))
    sigma, keep = run.options["eval.nms_sigma"], run.options["eval.proposals"]
    return {video: soft_nms(np.concatenate(pool), sigma, keep) for video, pool in pools.items()}


def average_recall(found: dict[str, np.ndarray], actions: dict[str, np.ndarray]) -> float:
    best = [iou(steps[:, :1], steps[:, 1:], found[video][:JUDGED]).max(1) for video, steps in actions.items()]
    return 100 * float((np.concatenate(best)[:, None] >= THRESHOLDS).mean())


def main() -> None:
    run = Run.from_arguments()
    size = sstap.SIZES["bmn"] | run.model_sizes() | {"features": 3}
    model = sstap.build(size).to(run.options["device"])
    truth = read_actions(run, "test")
    training, testing = cut(run, read_actions(run, "val"), size["length"]), cut(run, truth, size["length"])
    collate = functools.partial(with_labels, size)
    train = run.loader([window for window in training if window.holds_action], collate, shuffle=True)
    test = run.loader([window for window in testing if len(window.segments)], collate)
    run.train(sstap, model, train, lambda: -sum(sstap.losses(model, b)["total"].item() for b in run.batches(test)))

    found = propose(run, model, testing)
    rows = ([video, *row] for video, proposals in found.items() for row in proposals.tolist())
    write_table(run.folder / "predictions.csv", "video,start,end,score", rows)
    print(json.dumps({"metrics": {f"AR@{JUDGED}": average_recall(found, truth)}}))


if __name__ == "__main__":
    main()
