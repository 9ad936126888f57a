"""Reading every video of a set into memory as checked float32, in each format, beside NumPy and h5py."""

import dataclasses
import functools
import os
import pathlib
import shutil
from collections.abc import Callable, Iterable

import numpy as np

from suite import datasets, machine, timing
from suite.settings import Settings
from suite.table import Cell, Table

Videos = Iterable[tuple[str, np.ndarray]]
ROWS, WIDTH = 128, 1024


@dataclasses.dataclass(frozen=True)
class Format:
    name: str
    write: Callable[[pathlib.Path, Videos], None]
    videos: int = 200
    dtype: type = np.float32


def file_each(
    extension: str, save: Callable[[pathlib.Path, np.ndarray], None]
) -> Callable[[pathlib.Path, Videos], None]:
    def write(folder: pathlib.Path, videos: Videos) -> None:
        folder.mkdir()
        for name, values in videos:
            save(folder / f"{name}.{extension}", values)

    return write


def save_csv(path: pathlib.Path, values: np.ndarray) -> None:
    np.savetxt(path, values, "%.7g", ",", header=",".join(f"f{column}" for column in range(WIDTH)), comments="")


FORMATS = [
    Format("HDF5", datasets.write_hdf5),
    Format("HDF5, float16", datasets.write_hdf5, dtype=np.float16),
    Format("HDF5, gzip", functools.partial(datasets.write_hdf5, compression="gzip"), videos=100),
    Format("HDF5, shuffled LZF", functools.partial(datasets.write_hdf5, compression="lzf", shuffle=True), videos=100),
    Format(".npy", file_each("npy", np.save)),
    Format(".npz", file_each("npz", np.savez)),
    Format(".npz, deflated float16", file_each("npz", np.savez_compressed), videos=100, dtype=np.float16),
    Format(".csv", file_each("csv", save_csv), videos=20),
]


def printed_seconds(*words: object) -> float:
    return float(timing.run(*words))


def row_of(kind: Format, settings: Settings) -> dict[str, Cell]:
    rng, count = np.random.default_rng(settings.seed), settings.scaled(kind.videos)
    path = settings.new_folder() / "features"
    kind.write(path, ((f"v{v}", datasets.features(rng, ROWS, WIDTH).astype(kind.dtype)) for v in range(count)))
    contenders = {
        f"{threads} threads": functools.partial(printed_seconds, *timing.peer_program("load"), path, threads)
        for threads in (1, len(os.sched_getaffinity(0)))
    }
    contenders["Kino"] = functools.partial(printed_seconds, settings.build / "bench/load", path)
    times = timing.take_turns(contenders, rounds=1 if settings.smoke else 3, patience=3)
    shutil.rmtree(path.parent)
    ours, theirs, size = times.pop("Kino"), min(times.values()), 4 * count * ROWS * WIDTH
    row: dict[str, Cell] = {"Format": kind.name, "MB as float32": size / 1e6, "Python, ms": 1e3 * theirs}
    floor = machine.host(settings).floor_seconds(0, 2 * size)
    return row | {"Kino, ms": 1e3 * ours, "Ratio": theirs / ours, "Floor, ms": 1e3 * floor}


def formats(settings: Settings) -> Table:
    return Table("Loading", [row_of(kind, settings) for kind in FORMATS if settings.wants(kind.name)])
