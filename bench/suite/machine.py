"""The machine, and the most arithmetic and memory traffic that it gives."""

import dataclasses
import functools
import importlib.metadata
import json
import pathlib
import platform
import re
import timeit

import torch

from suite import libraries, timing
from suite.settings import Settings

SIDE = {"cpu": 2048, "cuda": 8192}  # of the square product that finds a peak
STREAMED = 1 << 28


@dataclasses.dataclass(frozen=True)
class Peak:
    name: str
    flops: float  # a second
    bytes: float

    def floor_seconds(self, flops: float, traffic: float) -> float:
        return max(flops / self.flops, traffic / self.bytes)


@functools.cache
def host(settings: Settings) -> Peak:
    found = json.loads(timing.run(settings.build / "bench/peak"))
    models = re.findall(r"model name\s*: (.*)", pathlib.Path("/proc/cpuinfo").read_text()) or [platform.machine()]
    return Peak(
        f"{models[0]}, {found['threads']} threads",
        found["flops" if settings.precision == "fp32" else "int16_flops"],
        found["bytes"],
    )


def by_pytorch(settings: Settings, cpu: Peak | None) -> Peak:
    """For the units that bench/programs/peak.c does not reach: a GPU, or a CPU's bf16 instructions."""
    device = settings.torch_device
    dtype = torch.bfloat16 if settings.torch_precision == "bf16" else torch.float32
    square = torch.rand(SIDE[device], SIDE[device], dtype=dtype, device=device)

    def fastest(job: functools.partial) -> float:
        return min(timeit.repeat(lambda: job().view(-1)[0].item(), number=1, repeat=7))

    flops = 2 * SIDE[device] ** 3 / fastest(functools.partial(torch.mm, square, square))
    if cpu:
        return Peak(cpu.name, max(flops, cpu.flops), cpu.bytes)
    stream = torch.zeros(STREAMED, device=device)
    return Peak(torch.cuda.get_device_name(), flops, 2 * stream.nbytes / fastest(functools.partial(stream.add_, 1)))


@functools.cache
def peak(settings: Settings) -> Peak:
    """Of the chosen device in the chosen precision."""
    cpu = host(settings) if settings.torch_device == "cpu" else None
    return cpu if cpu and settings.torch_precision == "fp32" else timing.isolated(by_pytorch, settings, cpu)


def describe(settings: Settings) -> dict[str, object]:
    return {
        "device": peak(settings).name,
        "precision": settings.precision,
        "peak_gflops": round(peak(settings).flops / 1e9),
        "peak_gigabytes_per_second": round(peak(settings).bytes / 1e9),
        "kino": timing.run(settings.kino, "--version").strip(),
        "pytorch": importlib.metadata.version("torch"),
        "products": libraries.fastest(settings).summary,
        "effort": settings.effort,
        "seed": settings.seed,
    }


def as_sentence(facts: dict[str, object]) -> str:
    return (
        "{device}, with precision={precision}: at most {peak_gflops:,} GFLOP/s and {peak_gigabytes_per_second:,} GB/s. "
        "{kino} beside PyTorch {pytorch} on {products}, with EFFORT={effort} SEED={seed}."
    ).format_map(facts)
