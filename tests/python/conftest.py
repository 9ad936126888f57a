"""Generated data and one trained run, which the tests share. They test the installed package."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest

import kino

ROOT = Path(__file__).parents[2]
NATIVE = ROOT / os.environ.get("BUILD", "build") / "kino"


@pytest.fixture(autouse=True)
def no_models_are_left() -> Iterator[None]:
    yield
    kino._models._definitions.clear()


@pytest.fixture(scope="session")
def data(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("data")
    for name in ("summarization", "thumos14", "grounding", "regions"):
        kino.demo_data(folder, name)
    return folder


@pytest.fixture(scope="session")
def small(data: Path) -> dict[str, Any]:
    """The options of a short run of summarization/demo."""
    return {"data.root": data / "summarization", "data.fold": 0, "train.epochs": 2, "threads": 1}


@pytest.fixture(scope="session")
def vasnet(small: dict[str, Any], tmp_path_factory: pytest.TempPathFactory) -> kino.Run:
    return kino.train("summarization/demo", tmp_path_factory.mktemp("vasnet"), small, progress=False)


@pytest.fixture
def train(small: dict[str, Any], tmp_path: Path) -> Callable[..., kino.Run]:
    def train(task: str, folder: str = "run", **options: Any) -> kino.Run:
        dotted = {key.replace("__", "."): value for key, value in options.items()}
        return kino.train("summarization/demo", tmp_path / folder, {**small, "task": task, **dotted}, progress=False)

    return train


def command(*words: object, status: int = 0) -> subprocess.CompletedProcess[str]:
    """Runs the C program, with this Python first on the PATH."""
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    done = subprocess.run(
        [NATIVE, *map(str, words)], capture_output=True, check=False, text=True, env={**os.environ, "PATH": path}
    )
    assert done.returncode == status, done.stderr
    return done


def weights_of(run: kino.Run) -> dict[str, bytes]:
    """The bytes of each tensor in the run's safetensors file."""
    content = (run.folder / "model.safetensors").read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    places = {name: each["data_offsets"] for name, each in json.loads(content[8:start]).items() if "shape" in each}
    return {name: content[start + first : start + end] for name, (first, end) in places.items()}
