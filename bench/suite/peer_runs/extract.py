"""Video files to an HDF5 file of features, with PyAV on a thread of its own and PyTorch. Prints the seconds that took
after the imports. With no videos, writes random weights instead."""

import pathlib
import queue
import sys
import threading
import time
from collections.abc import Callable, Iterator

import av
import h5py
import numpy as np
import torch
import torchvision
from PIL import Image
from safetensors.torch import load_file, save_file
from torch.nn import functional
from transformers import CLIPVisionConfig, CLIPVisionModelWithProjection

SIDE, BATCH = 224, 8
NORMS = {
    "googlenet": ((0.5, 0.5, 0.5), (0.5, 0.5, 0.5)),
    "resnet50-vrag": ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
    "clip": ((0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)),
}


def network(recipe: str) -> torch.nn.Module:
    if recipe == "clip":
        return CLIPVisionModelWithProjection(CLIPVisionConfig())
    model = (
        torchvision.models.googlenet(aux_logits=False, init_weights=False)
        if recipe == "googlenet"
        else torchvision.models.resnet50()
    )
    model.fc = torch.nn.Identity()
    return model


def write_random_weights(recipe: str, path: str) -> None:
    torch.manual_seed(0)
    model = network(recipe)
    for layer in model.modules():
        if isinstance(layer, torch.nn.Conv2d):
            torch.nn.init.kaiming_normal_(layer.weight)
    save_file(model.state_dict(), path)


def regions(model: torch.nn.Module, x: torch.Tensor) -> torch.Tensor:
    x, pooled = model.maxpool(model.relu(model.bn1(model.conv1(x)))), []
    for stage, size in zip((model.layer1, model.layer2, model.layer3, model.layer4), (24, 12, 6, 3), strict=True):
        x = stage(x)
        pooled.append(functional.max_pool2d(x, size, size * 2 // 3))
    return torch.cat(pooled, 1).flatten(2).transpose(1, 2)


def backbone(recipe: str, weights: str) -> Callable[[torch.Tensor], torch.Tensor]:
    with torch.device("meta"):
        model = network(recipe)
    model.load_state_dict(load_file(weights), assign=True)
    model.eval()
    if recipe == "clip":
        model.vision_model.embeddings.position_ids = torch.arange(50)[None]
        return lambda x: model(pixel_values=x).image_embeds
    model.to(memory_format=torch.channels_last)
    return (lambda x: functional.normalize(model(x))) if recipe == "googlenet" else (lambda x: regions(model, x))


def scaled_size(frame: av.VideoFrame, short_side: int) -> tuple[int, int]:
    short = min(frame.width, frame.height)
    return frame.width * short_side // short, frame.height * short_side // short


def by_pillow(frame: av.VideoFrame) -> np.ndarray:
    width, height = scaled_size(frame, 256)
    left, top = round((width - SIDE) / 2), round((height - SIDE) / 2)
    return np.asarray(frame.to_image().resize((width, height), Image.BILINEAR))[top : top + SIDE, left : left + SIDE]


def by_swscale(frame: av.VideoFrame) -> np.ndarray:
    width, height = scaled_size(frame, SIDE)
    left, top = (width - SIDE) // 2, (height - SIDE) // 2
    whole = frame.to_ndarray(width=width, height=height, format="rgb24", interpolation="BICUBIC")
    return whole[top : top + SIDE, left : left + SIDE]


def pictures(recipe: str, path: str) -> Iterator[np.ndarray]:
    """Only the frames that are kept are converted."""
    with av.open(path) as container:
        stream = container.streams.video[0]
        stream.thread_type = "AUTO"
        frames = container.decode(stream)
        if recipe != "clip":
            step = 15 if recipe == "googlenet" else round(float(stream.average_rate))
            yield from (by_pillow(frame) for index, frame in enumerate(frames) if index % step == 0)
            return
        shown = next(frames)
        due = shown.time + 1
        for frame in frames:
            if frame.time >= due - 1e-9:
                yield by_swscale(shown)
                due += 2
            shown = frame


def decode(recipe: str, paths: list[str], batches: queue.Queue) -> None:
    """None ends each video."""
    for path in paths:
        batch = []
        for picture in pictures(recipe, path):
            batch.append(picture)
            if len(batch) == BATCH:
                batches.put(np.stack(batch))
                batch = []
        if batch:
            batches.put(np.stack(batch))
        batches.put(None)


@torch.inference_mode()
def extract(recipe: str, weights: str, output: str, paths: list[str]) -> None:
    batches: queue.Queue = queue.Queue(4)
    threading.Thread(target=decode, args=(recipe, paths, batches), daemon=True).start()
    model = backbone(recipe, weights)
    mean, deviation = (255 * torch.tensor(values) for values in NORMS[recipe])
    with h5py.File(output, "w") as file:
        for path in paths:
            rows = []
            while (batch := batches.get(timeout=20)) is not None:
                rows.append(model(((torch.from_numpy(batch) - mean) / deviation).permute(0, 3, 1, 2)))
            file[f"{pathlib.Path(path).stem}/features"] = torch.cat(rows).numpy()


def main(recipe: str, weights: str, output: str = "", *paths: str) -> None:
    started = time.perf_counter()
    if paths:
        extract(recipe, weights, output, list(paths))
    else:
        write_random_weights(recipe, weights)
    print(time.perf_counter() - started)


if __name__ == "__main__":
    main(*sys.argv[1:])
