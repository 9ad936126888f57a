"""Generated data in the layouts that users have. Its values are noise, so figures of accuracy on it mean nothing."""

import csv
import gzip
import json
import pathlib
from collections.abc import Iterable, Sequence

import h5py
import numpy as np

FRAMES_PER_STEP, FPS = 5, 30.0


def write_table(path: pathlib.Path, header: str, rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header.split(","), *rows])


def write_hdf5(path: pathlib.Path, arrays: Iterable[tuple[str, np.ndarray]], **options: object) -> None:
    with h5py.File(path, "w") as file:
        for name, values in arrays:
            file.create_dataset(name, data=values, **options)


def ragged(rng: np.random.Generator, count: int, mean: int) -> list[int]:
    """Lengths from a third of the mean to five thirds."""
    return rng.integers(max(mean // 3, 2), 5 * mean // 3 + 1, count).tolist()


def features(rng: np.random.Generator, *shape: int) -> np.ndarray:
    """Like a network's activations after a ReLU: a third of them are zero, so they compress a little."""
    return np.maximum(rng.random(shape, np.float32) - 0.33, 0)


def shots(rng: np.random.Generator, steps: int, width: int) -> np.ndarray:
    """Unit rows that change every 20 steps or so. In plain noise KTS would cut at every step."""
    rows = features(rng, steps, width)[np.cumsum(rng.random(steps) < 0.05)] + 0.3 * features(rng, steps, width)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def split_of(video: int) -> str:
    return "test" if video % 4 == 3 else "train"


def moments(folder: pathlib.Path, videos: int, clips: int, seed: int) -> None:
    """As configs/grounding/charades-clip.yaml reads them: three queries for each video."""
    rng = np.random.default_rng(seed)
    for part in "vid_clip", "metadata", "h5py":
        (folder / part).mkdir()
    rows: dict[str, list[dict]] = {"train": [], "test": []}
    for video, length in enumerate(ragged(rng, videos, clips)):
        np.savez_compressed(folder / f"vid_clip/v{video}.npz", features=features(rng, length, 512).astype(np.float16))
        for query in range(3):
            start, end = sorted(2 * rng.choice(length + 1, 2, replace=False))
            row = {"qid": f"q{video}-{query}", "query": "", "duration": 2 * length, "vid": f"v{video}"}
            rows[split_of(video)].append(row | {"relevant_windows": [[int(start), int(end)]]})
    for split, name in ("train", "train"), ("test", "val"):
        (folder / f"metadata/{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows[split]))
    words = ((row["qid"], features(rng, rng.integers(2, 12), 64)) for row in rows["train"] + rows["test"])
    write_hdf5(folder / "h5py/txt_words.hdf5", words)


def events(folder: pathlib.Path, videos: int, steps: int, seed: int) -> None:
    """As detection/own-data reads them: a row a second, and an action of one of five classes in every 100."""
    rng = np.random.default_rng(seed)
    lengths = {f"v{video}": length for video, length in enumerate(ragged(rng, videos, steps))}
    write_hdf5(folder / "features.h5", ((name, features(rng, length, 128)) for name, length in lengths.items()))
    rows = [
        [name, split_of(video), first, first + int(rng.integers(5, 40)), f"class{rng.integers(5)}", length]
        for video, (name, length) in enumerate(lengths.items())
        for first in range(10, length - 50, 100)
    ]
    write_table(folder / "manifest.csv", "video,split,start,end,label,duration", rows)


def actions(folder: pathlib.Path, videos: int, steps: int, seed: int) -> None:
    """As configs/proposals/thumos14-scores.yaml reads them: an action of up to 40 steps in every 100."""
    rng = np.random.default_rng(seed)
    lengths = {f"video_{'test' if v % 2 else 'validation'}_{v:07}": n for v, n in enumerate(ragged(rng, videos, steps))}
    write_hdf5(
        folder / "tem_scores.h5", ((name, features(rng, n, 3).astype(np.float16)) for name, n in lengths.items())
    )
    annotations: dict[bool, list] = {False: [], True: []}
    truth = []
    for name, length in lengths.items():
        for first in range(10, length - 50, 100):
            frames = FRAMES_PER_STEP * first, FRAMES_PER_STEP * (first + int(rng.integers(5, 40)))
            seconds = [frame / FPS for frame in frames]
            annotations["test" in name].append([name, "Diving", 26, *seconds, *frames])
            if "test" in name:
                truth.append(
                    [name, *seconds, *frames, FRAMES_PER_STEP * length / FPS, FPS, FRAMES_PER_STEP * length, 8]
                )
    for is_test, name in (False, "val"), (True, "test"):
        header = "video,type,type_idx,start,end,startFrame,endFrame"
        write_table(folder / f"{name}_Annotation.csv", header, annotations[is_test])
    header = "video-name,t-init,t-end,f-init,f-end,video-duration,frame-rate,video-frames,label-idx"
    write_table(folder / "thumos14_test_groundtruth.csv", header, truth)


def summaries(folder: pathlib.Path, videos: int, steps: int, width: int, seed: int) -> None:
    """As configs/summarization/own-data.yaml reads them."""
    rng = np.random.default_rng(seed)
    lengths = ragged(rng, videos, steps)
    write_hdf5(folder / "features.h5", ((f"v{v}", shots(rng, n, width)) for v, n in enumerate(lengths)))
    rows = ([f"v{v}", split_of(v), f"{n / 8} {n / 5}"] for v, n in enumerate(lengths))
    write_table(folder / "manifest.csv", "video,split,keep", rows)


def regions(path: pathlib.Path, videos: int, frames: int, channels: int, seed: int) -> None:
    """One HDF5 file of [frames, 9, channels] for each video."""
    rng = np.random.default_rng(seed)
    write_hdf5(path, ((f"v{v}", features(rng, n, 9, channels)) for v, n in enumerate(ragged(rng, videos, frames))))


def copies(folder: pathlib.Path, videos: int, frames: int, channels: int, seed: int) -> None:
    """As configs/retrieval/vrag-own-data.yaml reads them: groups of two videos, and two distractors for each."""
    regions(folder / "features.h5", videos, frames, channels, seed)
    rows = ([f"v{v}", "test" if v // 4 % 2 else "train", f"g{v // 4}" if v % 4 < 2 else ""] for v in range(videos))
    write_table(folder / "manifest.csv", "video,split,group", rows)


def read_bytes(path: pathlib.Path) -> bytes:
    """Of the file, or else of its gzipped twin."""
    found = path if path.exists() else path.with_name(f"{path.name}.gz")
    return gzip.decompress(found.read_bytes()) if found.suffix == ".gz" else found.read_bytes()
