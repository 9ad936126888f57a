"""Writes the files beside it, which tests/data/test_python_files.c reads. Run it in this folder, with h5py on HDF5 2."""

import pickle
from pathlib import Path

import h5py
import hdf5storage
import numpy as np
import torch

rows = np.arange(6, dtype="f4").reshape(3, 2)
orders = {
    "c": rows,
    "fortran": np.asfortranarray(rows.astype(">f8")),
    "turned": np.arange(8, dtype="i2").reshape(2, 2, 2).transpose(1, 0, 2),
    "flags": np.array([True, False]),
    "empty": np.zeros(0),
}
for protocol in (2, 5):
    Path(f"protocol{protocol}.pkl").write_bytes(pickle.dumps(orders, protocol))

Path("features").mkdir(exist_ok=True)
torch.save(torch.from_numpy(rows).half(), "features/bare.pt")
torch.save({"fps": 2, "times": torch.zeros(3), "features": rows + 10}, "features/keyed.pt")
Path("features/pickled.pkl").write_bytes(pickle.dumps(rows + 20))
Path("videos.pkl").write_bytes(pickle.dumps({"a.1": rows, "b": rows + 10}))
torch.save({video: {"features": torch.from_numpy(rows), "times": torch.zeros(3)} for video in "ab"}, "videos.pt")

with h5py.File("scaleoffset.h5", "w") as file:
    file.create_dataset("features", data=np.tile(rows / 4, (200, 1)), compression="lzf", scaleoffset=3)
with h5py.File("latest.h5", "w", libver="latest") as file:
    file.create_dataset("features", data=rows, compression="gzip")

hdf5storage.savemat("hdf5storage.mat", {"rows": rows}, store_python_metadata=False, truncate_existing=True)
