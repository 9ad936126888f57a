"""The model of own_head.c in Python: temporal actions, with a head, a loss, targets and decoding of its own.

It is anchor-free: each step gives a score for each class, and its distances to the start and the end of its action.

    kino-demo-data data thumos14
    kino train proposals/demo task=anchor-free data.root=data/thumos14 train.epochs=20 -o run --plugin own_head.py
"""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

import kino

UNIT = 8  # a distance counts so many steps


@kino.model(task="proposals", name="anchor-free")
class AnchorFree(kino.Model):
    """actions from an anchor-free head"""

    window: Annotated[int, kino.Option("steps that it sees at once; 0 for whole videos", "[0, 4096]")] = 0
    hidden: int = 32
    layers: int = 4
    dropout: float = 0.1
    nms: Annotated[float, kino.Option("a segment with more IoU with a better one is dropped", "[0, 1]")] = 0.7
    classifies = True

    def forward(self, x: kino.Tensor) -> tuple[kino.Tensor, kino.Tensor]:
        """Logits [steps, classes] and distances [steps, 2]."""
        h = kino.linear(x, "embed", out=self.hidden)
        for i in range(self.layers):
            h += kino.dropout(kino.relu(kino.conv(h, f"layers.{i}", out=self.hidden, size=9)), self.dropout)
        return kino.linear(h, "classes", out=self.classes), kino.softplus(kino.linear(h, "distances", out=2))

    def loss(self, logits: kino.Tensor, distances: kino.Tensor) -> kino.Tensor:
        """Cross-entropy for the classes, and 1 - IoU for the segments of the steps that lie in an action."""
        classes, truth = kino.target("true_classes", logits), kino.target("true_distances", distances)
        per_step = kino.per_row(logits)
        overlap = kino.sum_to(kino.minimum(distances, truth), per_step)
        iou = overlap / kino.at_least(kino.sum_to(kino.maximum(distances, truth), per_step), 1e-6)
        total = kino.add_term(None, "classes", 1, kino.mean(kino.binary_cross_entropy(logits, classes)))
        return kino.add_term(total, "iou", 1, kino.mean_where(1 - iou, kino.max_to(classes, per_step)))

    def targets(self, item: kino.Item) -> dict[str, NDArray[Any]]:
        classes, distances = np.zeros((item.steps, self.classes)), np.zeros((item.steps, 2))
        middles = np.arange(item.steps) + 0.5
        for (start, end), label in zip(item.position_at(item.segments), item.classes):
            inside = (start <= middles) & (middles <= end)
            classes[inside, label] = 1
            distances[inside] = np.c_[middles - start, end - middles][inside] / UNIT
        return {"true_classes": classes, "true_distances": distances}

    def decode_windows(self, items: list[kino.Item], outputs: list[list[NDArray[np.float32]]]) -> kino.Labels:
        """A segment for every step of a video's windows, and then plain NMS."""
        found = []
        for item, arrays in zip(items, outputs):
            logits, distances = (array[: item.steps] for array in arrays)
            ends = item.seconds_at(np.arange(item.steps)[:, None] + 0.5 + UNIT * distances * [-1, 1])
            found.append(np.c_[ends, logits.max(axis=1), logits.argmax(axis=1)])
        left = np.concatenate(found)
        left, kept = left[np.argsort(-left[:, 2], kind="stable")], []
        while len(left):
            best, left = left[0], left[1:]
            kept.append(best)
            overlap = np.minimum(best[1], left[:, 1]) - np.maximum(best[0], left[:, 0])
            left = left[overlap <= self.nms * (np.maximum(best[1], left[:, 1]) - np.minimum(best[0], left[:, 0]))]
        return kino.Labels(segments=kept)
