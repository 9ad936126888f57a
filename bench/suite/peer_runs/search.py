"""VRAG's nearest videos: the arguments are INDEX QUERIES CHANNELS. It prints its seconds, without its imports."""

import json
import pathlib
import sys
import time

import h5py
import numpy as np
import torch
import vrag
from safetensors.torch import load_file

TOP = 10
HEADER_BYTES = 64


def vectors_of(shard: pathlib.Path) -> torch.Tensor:
    """app/search/shard.h has a shard's layout."""
    _, width, _, count = np.fromfile(shard, "<u4", 4, offset=8)
    return torch.from_numpy(np.memmap(shard, np.float32, "c", HEADER_BYTES, (count, width)))


def embed(index: pathlib.Path, queries: str, size: dict) -> torch.Tensor:
    with torch.device("meta"):
        model = vrag.build(size).eval()
    model.load_state_dict(load_file(index / "model/model.safetensors"), assign=True)
    with h5py.File(queries) as file:
        clips = [torch.from_numpy(dataset[()]) for dataset in file.values()]
    embeddings = [model(clip[None], torch.tensor([len(clip)]))[0] for clip in clips]  # a batch would be padded
    return torch.nn.functional.normalize(torch.cat(embeddings))


@torch.inference_mode()
def main() -> None:
    index, queries, channels = sys.argv[1:]
    started = time.perf_counter()
    embedded = embed(pathlib.Path(index), queries, vrag.SIZES["paper"] | {"features": int(channels)})
    shards = sorted(pathlib.Path(index, "shards").glob("*.vectors"))
    best = torch.cat([embedded @ vectors_of(shard).T for shard in shards], 1).topk(TOP).values
    print(json.dumps({"seconds": time.perf_counter() - started, "best": best[0, 0].item()}))


if __name__ == "__main__":
    main()
