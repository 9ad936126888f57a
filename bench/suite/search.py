"""`kino search` over an index of generated videos, beside the peer's embedding and one product."""

import json
import math
import pathlib

from suite import datasets, machine, runs, timing
from suite.settings import Settings
from suite.table import Cell, Table

VIDEOS, CHANNELS = 20_000, 32
# A narrow network makes the index quickly; the vectors are the paper's.
MODEL = {"hidden": 32, "keys": 32, "embedding": 4096}


def trained_vrag(sizes: dict[str, int], settings: Settings) -> pathlib.Path:
    root = settings.new_folder()
    datasets.copies(root, 16, 8, CHANNELS, settings.seed)
    options: dict[str, object] = {f"model.{key}": value for key, value in sizes.items()}
    done = runs.train("retrieval/vrag-own-data.yaml", root, options | {"train.max_steps": 1}, settings)
    return pathlib.Path(json.loads(done.output)["folder"])


def make_index(settings: Settings) -> pathlib.Path:
    library, index = settings.new_folder() / "library.h5", settings.new_folder()
    datasets.regions(library, settings.scaled(VIDEOS), 3, CHANNELS, settings.seed)
    timing.run(settings.kino, "index", trained_vrag(MODEL, settings), library, "-o", index)
    return index


def row_of(index: pathlib.Path, count: int, settings: Settings) -> dict[str, Cell]:
    path = settings.new_folder() / "queries.h5"
    datasets.regions(path, count, 60, CHANNELS, settings.seed + 1)
    best = {}

    def theirs() -> float:
        answer = json.loads(timing.run(*timing.peer_program("search"), index, path, json.dumps(sizes)))
        best["PyTorch"] = answer["best"]
        return answer["seconds"]

    def ours() -> float:
        done = timing.measured(settings.kino, "search", index, path, "--json", f"device={settings.device}")
        best["Kino"] = json.loads(done.output)["answers"][0]["matches"][0]["score"]
        return done.seconds

    sizes = MODEL | {"features": CHANNELS}
    times = timing.take_turns({"PyTorch": theirs, "Kino": ours}, rounds=1 if settings.smoke else 3, patience=20)
    if settings.precision == "fp32" and not math.isclose(best["PyTorch"], best["Kino"], abs_tol=1e-4):
        raise SystemExit(f"the two searches disagree on the best score: {best}")
    values = settings.scaled(VIDEOS) * MODEL["embedding"]
    return {
        "Queries": str(count),
        "Videos": f"{settings.scaled(VIDEOS):,}",
        "PyTorch, ms": 1e3 * times["PyTorch"],
        "Kino, ms": 1e3 * times["Kino"],
        "Ratio": times["PyTorch"] / times["Kino"],
        "Floor, ms": 1e3 * machine.host(settings).floor_seconds(2 * count * values, 4 * values),
    }


def queries(settings: Settings) -> Table:
    counts = [count for count in (1, 100) if settings.wants(f"search for {count}")]
    index = make_index(settings) if counts else pathlib.Path()
    return Table("Search", [row_of(index, count, settings) for count in counts])
