"""`kino search` over an index of generated videos, beside the peer's embedding and one product."""

import json
import math
import pathlib
import shutil

from suite import datasets, machine, runs, timing
from suite.settings import Settings
from suite.table import Cell, Table

# VRAG is at the paper's size, on DnS's features. The index is copies of one shard, since embedding it all takes minutes.
SHARD_VIDEOS, SHARDS, CHANNELS, QUERY_FRAMES, WIDTH = 500, 80, 512, 113, 4096


def trained_vrag(channels: int, options: dict[str, object], settings: Settings) -> pathlib.Path:
    root = settings.new_folder()
    datasets.copies(root, 16, 8, channels, settings.seed)
    done = runs.train("retrieval/vrag-own-data.yaml", root, options | {"train.max_steps": 1}, settings)
    return pathlib.Path(json.loads(done.output)["folder"])


def make_index(settings: Settings) -> pathlib.Path:
    library, index = settings.new_folder() / "library.h5", settings.new_folder()
    datasets.regions(library, settings.scaled(SHARD_VIDEOS), 3, CHANNELS, settings.seed)
    timing.run(settings.kino, "index", trained_vrag(CHANNELS, {}, settings), library, "-o", index)
    (shard,) = (index / "shards").iterdir()
    for number in range(2, SHARDS + 1):
        shutil.copy(shard, shard.with_stem(f"{number:08}"))
    return index


def row_of(index: pathlib.Path, count: int, settings: Settings) -> dict[str, Cell]:
    path = settings.new_folder() / "queries.h5"
    datasets.regions(path, count, QUERY_FRAMES, CHANNELS, settings.seed + 1)
    best = {}

    def theirs() -> float:
        answer = json.loads(timing.run(*timing.peer_program("search"), index, path, CHANNELS))
        best["PyTorch"] = answer["best"]
        return answer["seconds"]

    def ours() -> float:
        done = timing.measured(settings.kino, "search", index, path, "--json", f"device={settings.device}")
        best["Kino"] = json.loads(done.output)["answers"][0]["matches"][0]["score"]
        return done.seconds

    times = timing.take_turns({"PyTorch": theirs, "Kino": ours}, rounds=1 if settings.smoke else 3, patience=20)
    if settings.torch_precision == "fp32" and not math.isclose(best["PyTorch"], best["Kino"], abs_tol=1e-4):
        raise SystemExit(f"the two searches disagree on the best score: {best}")
    videos = SHARDS * settings.scaled(SHARD_VIDEOS)
    return {
        "Queries": str(count),
        "Videos": f"{videos:,}",
        "PyTorch, ms": 1e3 * times["PyTorch"],
        "Kino, ms": 1e3 * times["Kino"],
        "Ratio": times["PyTorch"] / times["Kino"],
        "Floor of the comparison, ms": 1e3
        * machine.host(settings).floor_seconds(2 * count * videos * WIDTH, 4 * videos * WIDTH),
    }


def queries(settings: Settings) -> Table:
    counts = [count for count in (1, 30) if settings.wants(f"search for {count}")]
    index = make_index(settings) if counts else pathlib.Path()
    return Table("Search", [row_of(index, count, settings) for count in counts])
