"""Reads a file or a folder of features as checked float32. The arguments are PATH THREADS; it prints its seconds."""

import concurrent.futures
import functools
import pathlib
import sys
import time
from collections.abc import Callable

import h5py
import numpy as np

READERS: dict[str, Callable[[pathlib.Path], np.ndarray]] = {
    ".npy": np.load,
    ".npz": lambda path: np.load(path)["arr_0"],
    ".csv": functools.partial(np.loadtxt, delimiter=",", skiprows=1),
}


def checked(values: np.ndarray) -> np.ndarray:
    values = values.astype(np.float32, copy=False)
    if not np.isfinite(values).all():
        raise ValueError("a value is not finite")
    return values


def read(path: pathlib.Path, threads: int) -> list[np.ndarray]:
    with concurrent.futures.ThreadPoolExecutor(threads) as pool:
        if path.is_dir():
            return list(pool.map(lambda file: checked(READERS[file.suffix](file)), path.iterdir()))
        with h5py.File(path) as hdf5:
            return list(pool.map(lambda name: checked(hdf5[name][()]), hdf5))


def main() -> None:
    started = time.perf_counter()
    videos = read(pathlib.Path(sys.argv[1]), int(sys.argv[2]))
    print(time.perf_counter() - started)
    del videos  # only now, since Kino's time does not count freeing either


if __name__ == "__main__":
    main()
