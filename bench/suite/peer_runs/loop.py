"""The training loop that the peers' whole runs share. Their arguments are DATA OUTPUT OPTIONS_AS_JSON."""

import dataclasses
import json
import math
import pathlib
import sys
from collections.abc import Callable, Iterator
from types import ModuleType

import run as peers
import torch
from torch.utils.data import DataLoader

Batch = dict[str, torch.Tensor]


@dataclasses.dataclass(frozen=True)
class Run:
    root: pathlib.Path
    folder: pathlib.Path
    options: dict

    @classmethod
    def from_arguments(cls) -> "Run":
        root, folder, options = sys.argv[1:]
        torch.manual_seed(0)
        return cls(pathlib.Path(root), pathlib.Path(folder), json.loads(options))

    def model_sizes(self) -> dict:
        return {key.removeprefix("model."): value for key, value in self.options.items() if key.startswith("model.")}

    def autocast(self) -> torch.autocast:
        return peers.autocast(self.options["device"], {self.options["precision"]})

    def loader(self, items: list, collate: Callable[[list], Batch], shuffle: bool = False) -> DataLoader:
        """The features are in memory. On a CPU a worker would only take a core from the step."""
        on_gpu = self.options["device"] == "cuda"
        return DataLoader(
            items,
            self.options["train.batch"],
            shuffle,
            collate_fn=collate,
            num_workers=4 if on_gpu else 0,
            pin_memory=on_gpu,
            persistent_workers=on_gpu,
        )

    def batches(self, loader: DataLoader) -> Iterator[Batch]:
        for batch in loader:
            yield {key: value.to(self.options["device"], non_blocking=True) for key, value in batch.items()}

    def train(self, peer: ModuleType, model: torch.nn.Module, data: DataLoader, judge: Callable[[], float]) -> None:
        """Leaves the model with the weights of the epoch that `judge` found highest."""
        epochs, best = self.options["train.epochs"], -math.inf
        optimizer = peer.optimizer(model, fused=True, lr=self.options["train.lr"])
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, epochs * len(data))
        for _ in range(epochs):
            model.train()
            for batch in self.batches(data):
                optimizer.zero_grad()
                with self.autocast():
                    loss = peer.losses(model, batch)["total"]
                loss.backward()
                peers.finish_step(peer, model, optimizer)
                schedule.step()
            model.eval()
            with torch.no_grad(), self.autocast():
                figure = judge()
            torch.save({"model": model.state_dict(), "optimizer": optimizer.state_dict()}, self.folder / "last.pt")
            if figure > best:
                best = figure
                torch.save(model.state_dict(), self.folder / "best.pt")
        model.load_state_dict(torch.load(self.folder / "best.pt"))
