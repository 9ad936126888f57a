"""Kino in one process with PyTorch, h5py and NumPy, whose OpenMP, HDF5 and BLAS it must leave as they are."""

import subprocess
import sys

import pytest

PROGRAM = """
import importlib, os, sys, tempfile, warnings
warnings.simplefilter("ignore")
data, *order = sys.argv[1:]
os.chdir(tempfile.mkdtemp(dir=data))

def use_kino(folder):
    import kino
    options = {"data.root": f"{data}/regions", "train.max_steps": 2, "threads": 2}
    return kino.train("retrieval/demo-vrag", folder, options, progress=False).metrics  # HDF5, OpenMP and OpenBLAS

def state_of_others():
    import h5py, numpy as np, torch
    a = np.random.default_rng(0).normal(size=(200, 200)).astype(np.float32)
    with h5py.File(f"{data}/regions/fivr_5k.hdf5") as file:
        first = file[next(iter(file))][()].tobytes()
    try:
        h5py.File("missing.h5")
    except FileNotFoundError as error:
        message = str(error)
    products = (a @ a).tobytes(), np.linalg.eigvalsh(a).tobytes(), (torch.tensor(a) @ torch.tensor(a)).numpy().tobytes()
    return torch.get_num_threads(), torch.__config__.parallel_info(), first, message, products, environment()

def environment():
    import subprocess
    return subprocess.run(["env"], capture_output=True).stdout

figures = []
for name in order:
    importlib.import_module(name)
    if name == "kino" and "torch" not in sys.modules:
        figures.append(use_kino("alone"))
sys.modules["torch"].set_num_threads(3)
before = state_of_others()
with sys.modules["h5py"].File(f"{data}/regions/vcdb.hdf5") as open_meanwhile:
    figures.append(use_kino("beside"))
    assert open_meanwhile[next(iter(open_meanwhile))][()].size
assert state_of_others() == before and figures[0] == figures[-1]
print(figures[0], before[0], hash(tuple(sum(map(list, before[4]), []))))
"""


def test_the_order_of_imports_changes_nothing(data):
    printed = set()
    for order in ("kino torch h5py numpy", "numpy h5py torch kino"):
        done = subprocess.run(
            [sys.executable, "-c", PROGRAM, data, *order.split()], capture_output=True, check=False, text=True
        )
        if done.returncode or done.stderr:
            pytest.fail(done.stderr)
        printed.add(done.stdout)
    assert len(printed) == 1
