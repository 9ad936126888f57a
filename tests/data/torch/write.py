"""Writes the PyTorch files beside it, which tests/data/test_tensor_file.c reads. Run it in this folder."""

import argparse
import collections
import io
import os
import zipfile
from typing import Any

import numpy as np
import torch


class Command:
    """Loading this with Python's pickle would make a folder."""

    def __reduce__(self) -> tuple[Any, ...]:
        return os.mkdir, ("ran",)


grid = torch.arange(24.0).reshape(2, 3, 4)
views = {
    "grid": grid,
    "turned": grid[1].T,
    "part": grid[:, 1:, 1:3],
    "repeated": grid[0, 0, 1:3].expand(2, 2),
    "scalar": grid[1, 2, 3],
    "empty": grid[:, :0],
    "parameter": torch.nn.Parameter(torch.tensor([0.5, -2.0])),
}
types = ("float16", "bfloat16", "float64", "int64", "int32", "int16", "int8")
views |= {name: torch.tensor([3, -2], dtype=getattr(torch, name)) for name in types}
views |= {"uint8": torch.tensor([200], dtype=torch.uint8), "bool": torch.tensor([True, False])}
options = argparse.Namespace(nheads=2, name="tiny", sizes=[3, 4], device=torch.device("cpu"), seed=2**70)
options.owner = options
checkpoint = {
    "model": collections.OrderedDict(("module." + name, value) for name, value in views.items()),
    "optimizer": {"state": {0: {"exp_avg": torch.ones(2)}}, "param_groups": [{"lr": 1e-4}]},
    "opt": options,
    "others": [Command(), np.arange(3), np.float32(1), collections.Counter([1, 1]), {1, 2}, b"\0\xff"],
    "epoch": 7,
}
torch.save(checkpoint, "zip.pt")
torch.save(checkpoint, "older.pt", _use_new_zipfile_serialization=False)
torch.save(checkpoint, "protocol4.pt", pickle_protocol=4)

network = torch.nn.Sequential(collections.OrderedDict(model=torch.nn.Linear(2, 1), head=torch.nn.Linear(1, 1)))
for value, parameter in enumerate(network.parameters()):
    torch.nn.init.constant_(parameter, value)
torch.save(network.state_dict(), "bare.pt")
torch.save(network, "module.pt")
torch.save({"huge": torch.zeros(1).expand(2**15, 2**15)}, "bomb.pt")

# TorchScript's code is never read, and it names the paths of the machine that wrote it.
script = io.BytesIO()
torch.jit.save(torch.jit.script(network), script)
with zipfile.ZipFile(script) as whole, zipfile.ZipFile("script.pt", "w", zipfile.ZIP_DEFLATED) as data:
    for name in whole.namelist():
        if "/code/" not in name:
            data.writestr(name, whole.read(name))
