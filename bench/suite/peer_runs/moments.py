"""UniVTG on moments. It judges a query by its best window alone, with no NMS or mAP, which is less than Kino does."""

import io
import json

import h5py
import numpy as np
import torch
import torch.nn.functional as F
import univtg
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import DataLoader

from suite.datasets import read_bytes
from suite.peer_runs.loop import Batch, Run

CLIP_SECONDS = 2.0


def read_video(run: Run, name: str) -> torch.Tensor:
    """Unit rows, each followed by its start and end as fractions of the video."""
    rows = torch.from_numpy(np.load(run.root / f"vid_clip/{name}.npz")["features"]).float()
    edges = torch.linspace(0, 1, len(rows) + 1)[:, None]
    return torch.cat([F.normalize(rows), edges[:-1], edges[1:]], 1)


def labelled(video: torch.Tensor, text: torch.Tensor, window: list[float]) -> Batch:
    clips = len(video)
    anchor = (torch.arange(clips) + 0.5) / clips
    span = torch.tensor(window) / (clips * CLIP_SECONDS)
    foreground = (span[0] <= anchor) & (anchor <= span[1])
    foreground[(anchor - span.mean()).abs().argmin()] = True
    return {
        "video": video,
        "video_mask": torch.ones(clips, dtype=torch.bool),
        "text": text,
        "text_mask": torch.ones(len(text), dtype=torch.bool),
        "anchor": anchor,
        "foreground": foreground,
        "window": span * foreground[:, None],
        "grade": foreground.float(),
    }


def read_split(run: Run, name: str, words: h5py.File) -> tuple[list[dict], list[Batch]]:
    rows = [json.loads(line) for line in read_bytes(run.root / f"metadata/{name}.jsonl").splitlines()]
    videos = {name: read_video(run, name) for name in {row["vid"] for row in rows}}
    texts = (F.normalize(torch.from_numpy(words[row["qid"]][()])) for row in rows)
    return rows, [labelled(videos[row["vid"]], text, row["relevant_windows"][0]) for row, text in zip(rows, texts)]


def collate(items: list[Batch]) -> Batch:
    batch = {key: pad_sequence([item[key] for item in items], batch_first=True) for key in items[0]}
    return batch | {"positive": (torch.rand(batch["grade"].shape) + batch["grade"]).argmax(1)}


def best_windows(run: Run, model: torch.nn.Module, test: DataLoader) -> torch.Tensor:
    """[queries, 2] in seconds."""
    found = []
    for batch in run.batches(test):
        out = univtg.outputs(model, batch)
        best = out["window"][torch.arange(len(out["window"])), out["foreground"].argmax(1)]
        found.append(best.clamp(0, 1) * batch["video_mask"].sum(1, keepdim=True) * CLIP_SECONDS)
    return torch.cat(found).cpu()


def mean_iou(found: torch.Tensor, truth: torch.Tensor) -> float:
    inner = torch.minimum(found[:, 1], truth[:, 1]) - torch.maximum(found[:, 0], truth[:, 0])
    hull = torch.maximum(found[:, 1], truth[:, 1]) - torch.minimum(found[:, 0], truth[:, 0])
    return 100 * (inner.clamp(min=0) / hull).mean().item()


def main() -> None:
    run = Run.from_arguments()
    with h5py.File(io.BytesIO(read_bytes(run.root / "h5py/txt_words.hdf5"))) as words:
        (_, training), (rows, testing) = read_split(run, "train", words), read_split(run, "val", words)
    size = univtg.SIZES["paper"] | run.model_sizes()
    size |= {"video_dims": (512,), "text_dim": 64, "dropout": 0.4, "mask_padding": True, "intra_columns": False}
    model = univtg.build(size).to(run.options["device"])
    test, truth = run.loader(testing, collate), torch.tensor([row["relevant_windows"][0] for row in rows])
    train = run.loader(training, collate, shuffle=True)
    run.train(univtg, model, train, lambda: mean_iou(best_windows(run, model, test), truth))

    with torch.no_grad(), run.autocast():
        found = best_windows(run, model, test)
    lines = (json.dumps({"qid": row["qid"], "window": window}) + "\n" for row, window in zip(rows, found.tolist()))
    (run.folder / "predictions.jsonl").write_text("".join(lines))
    print(json.dumps({"metrics": {"mIoU": mean_iou(found, truth)}}))


if __name__ == "__main__":
    main()
