"""Time a PyTorch peer's training step, or dump one step as a parity case.

    python run.py time vasnet univtg sstap:bmn --device cuda
    python run.py dump vasnet:tiny vasnet.safetensors --seed 0
    python run.py dump vasnet:paper vasnet.safetensors --inputs-only

A peer is named MODULE or MODULE:SIZE; see README.md for the module interface and the case layout.
"""

import argparse
import importlib
import json
import os
import statistics
import time
from collections.abc import Callable
from types import ModuleType

import torch
from safetensors.torch import save_file

# A mode is a "+"-joined set of: bf16 or tf32 (else fp32), compile, graph (the whole step as one CUDA graph).
MODES = {
    "cpu": ["fp32", "fp32+compile"],
    "cuda": ["fp32", "bf16", "bf16+compile", "tf32+compile+graph", "bf16+compile+graph"],
}
DUMPED_STEPS = 3
# Far above the published values, so that a wrong update shows and rounding noise does not.
DUMPED_OPTIMIZER = {"lr": 1e-2, "eps": 1e-3, "weight_decay": 0.1}


def load(name: str, default_size: str, overrides: dict) -> tuple[ModuleType, dict]:
    module, _, size = name.partition(":")
    peer = importlib.import_module(module)
    return peer, peer.SIZES[size or default_size] | overrides


def finish_step(peer: ModuleType, model: torch.nn.Module, optimizer: torch.optim.Optimizer) -> None:
    if peer.CLIP_NORM:
        torch.nn.utils.clip_grad_norm_(model.parameters(), peer.CLIP_NORM)
    optimizer.step()
    if hasattr(peer, "after_step"):
        peer.after_step(model)


def captured(step: Callable[[], None]) -> Callable[[], None]:
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            step()
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()

    def replay(_owner: object = step) -> None:  # the graph reads the tensors that `step` keeps alive
        graph.replay()

    return replay


def linear_by_onednn(x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None = None) -> torch.Tensor:
    """In fp32, PyTorch gives oneDNN its convolutions alone. So the rows become the pixels of an image."""
    image = x.reshape(1, -1, 1, x.shape[-1]).permute(0, 3, 1, 2)
    y = torch.nn.functional.conv2d(image, weight[..., None, None], bias)
    return y.permute(0, 2, 3, 1).reshape(*x.shape[:-1], len(weight))


def set_up(mode: set[str]) -> None:
    if os.environ.get("PEERS_LINEAR") == "onednn":
        setattr(torch.nn.functional, "linear", linear_by_onednn)  # noqa: B010
    torch.manual_seed(0)
    torch.backends.cudnn.benchmark = True
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = "fp32" not in mode


def autocast(device: str, mode: set[str]) -> torch.autocast:
    return torch.autocast(device, torch.bfloat16, enabled="bf16" in mode, cache_enabled=False)


def batch_on(device: str, peer: ModuleType, size: dict) -> dict[str, torch.Tensor]:
    return {key: value.to(device) for key, value in peer.batch(size, torch.Generator().manual_seed(0)).items()}


def make_step(peer: ModuleType, size: dict, device: str, mode: set[str]) -> Callable[[], None]:
    set_up(mode)
    model = peer.build(size).to(device).train()
    batch = batch_on(device, peer, size)
    optimizer = peer.optimizer(model, fused=True, **({"capturable": True} if "graph" in mode else {}))

    def loss() -> torch.Tensor:
        with autocast(device, mode):
            return peer.losses(model, batch)["total"]

    forward = torch.compile(loss) if "compile" in mode else loss

    def step() -> None:
        optimizer.zero_grad(set_to_none=True)
        forward().backward()
        finish_step(peer, model, optimizer)

    return captured(step) if "graph" in mode else step


def milliseconds(step: Callable[[], None], device: str, seconds: float) -> float:
    """Median over rounds; a GPU round queues 10 steps so that launches overlap as they do in training."""
    repeats = 10 if device == "cuda" else 1

    def round_ms() -> float:
        start = time.perf_counter()
        for _ in range(repeats):
            step()
        if device == "cuda":
            torch.cuda.synchronize()
        return (time.perf_counter() - start) * 1e3 / repeats

    round_ms()
    rounds: list[float] = []
    end = time.perf_counter() + seconds
    while len(rounds) < 2 or time.perf_counter() < end:
        rounds.append(round_ms())
    return statistics.median(rounds)


def time_peers(args: argparse.Namespace) -> None:
    for name in args.peers:
        peer, size = load(name, "paper", args.set)
        for mode in args.modes or MODES[args.device]:
            torch.compiler.reset()
            step = make_step(peer, size, args.device, set(mode.split("+")))
            ms = milliseconds(step, args.device, args.seconds)
            row = {"peer": name, "device": args.device, "mode": mode, "threads": torch.get_num_threads()}
            print(json.dumps(row | {"ms_per_step": round(ms, 3)}), flush=True)


def snapshot(group: str, values: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    return {f"{group}/{key}": value.detach().clone().contiguous() for key, value in values.items()}


def results(
    peer: ModuleType, model: torch.nn.Module, batch: dict[str, torch.Tensor], bf16: bool
) -> dict[str, torch.Tensor]:
    precision = autocast("cpu", {"bf16"} if bf16 else set())
    with torch.no_grad(), precision:
        tensors = snapshot("outputs", peer.outputs(model.eval(), batch))
    model.train()
    optimizer = peer.optimizer(model, **DUMPED_OPTIMIZER)
    for index in range(DUMPED_STEPS):
        optimizer.zero_grad()
        with precision:
            losses = peer.losses(model, batch)
        losses["total"].backward()
        if index == 0:
            tensors |= snapshot("losses", losses)
            tensors |= snapshot("grads", {key: p.grad for key, p in model.named_parameters() if p.grad is not None})
        finish_step(peer, model, optimizer)
    return tensors | snapshot("trained", model.state_dict())


def dump_peer(args: argparse.Namespace) -> None:
    peer, size = load(args.peer, "tiny", args.set if args.inputs_only else args.set | {"dropout": 0.0})
    torch.manual_seed(args.seed)
    model = peer.build(size)
    batch = peer.batch(size, torch.Generator().manual_seed(args.seed))
    tensors = snapshot("weights", model.state_dict()) | snapshot("batch", batch)
    metadata = {"peer": peer.__name__, "size": json.dumps(size)}
    if not args.inputs_only:
        tensors |= results(peer, model, batch, args.bf16)
        metadata |= {"steps": str(DUMPED_STEPS), "optimizer": json.dumps(DUMPED_OPTIMIZER)}
    save_file(tensors, args.out, metadata=metadata)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    timing = commands.add_parser("time")
    timing.add_argument("peers", nargs="+")
    timing.add_argument("--device", choices=list(MODES), default="cpu")
    timing.add_argument("--modes", nargs="+")
    timing.add_argument("--seconds", type=float, default=3.0)
    timing.set_defaults(run=time_peers)
    dump = commands.add_parser("dump")
    dump.add_argument("peer")
    dump.add_argument("out")
    dump.add_argument("--seed", type=int, default=0)
    dump.add_argument("--inputs-only", action="store_true", help="weights and batch alone, for timing")
    dump.add_argument("--bf16", action="store_true", help="results under autocast, to size its error")
    dump.set_defaults(run=dump_peer)
    for command in (timing, dump):
        command.add_argument("--set", type=json.loads, default={}, help="JSON object that overrides size entries")
    args = parser.parse_args()
    args.run(args)


if __name__ == "__main__":
    main()
