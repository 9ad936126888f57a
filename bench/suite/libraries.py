"""Gives PyTorch the fastest library of products that it can use here. Its own, MKL, is slow on some AMD processors."""

import dataclasses
import functools
import os
import pathlib
import timeit
from unittest import mock

import run as peers
import torch

from suite import timing
from suite.settings import Settings

ROWS, SIDE = 480, 1024  # about a video's layer in VASNet
HELD_TO_AVX2 = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
}
# Its build for OpenMP shares PyTorch's threads. The usual one has its own, and the two teams halve each other's speed.
OPENBLAS = list(pathlib.Path("/usr/lib").glob("*/openblas-openmp/libopenblas.so.0"))
# Preloading OpenBLAS replaces MKL's sgemm, and bench/peers/run.py reads PEERS_LINEAR.
CANDIDATES = {
    "its own BLAS": {"LD_PRELOAD": "", "PEERS_LINEAR": ""},
    **({"OpenBLAS": {"LD_PRELOAD": str(OPENBLAS[0]), "PEERS_LINEAR": ""}} if OPENBLAS else {}),
    "oneDNN": {"LD_PRELOAD": "", "PEERS_LINEAR": "onednn"},
}


@dataclasses.dataclass(frozen=True)
class Choice:
    environment: dict[str, str]
    summary: str


def has_avx512() -> bool:
    return "avx512bw" in pathlib.Path("/proc/cpuinfo").read_text()


def gigaflops() -> float:
    """Of a linear layer's three products, with a pointwise op between them as in a model."""
    peers.set_up({"fp32"})
    x, layer = torch.rand(ROWS, SIDE, requires_grad=True), torch.nn.Linear(SIDE, SIDE)
    seconds = min(timeit.repeat(lambda: layer(x).relu().sum().backward(), number=5, repeat=5)) / 5
    return 6e-9 * ROWS * SIDE * SIDE / seconds


@functools.cache
def fastest(settings: Settings) -> Choice:
    held = HELD_TO_AVX2 if settings.device == "cpu:avx2" else {}
    if settings.torch_device != "cpu" or settings.torch_precision != "fp32":
        return Choice(held, "its own libraries")
    rates = {}
    for name, environment in CANDIDATES.items():
        with mock.patch.dict(os.environ, held | environment):
            rates[name] = timing.isolated(gigaflops)
    best = max(rates, key=rates.__getitem__)
    measured = ", ".join(f"{name} {rate:.0f}" for name, rate in rates.items())
    return Choice(held | CANDIDATES[best], f"{best} (a layer's GFLOP/s: {measured})")
