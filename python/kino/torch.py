"""A trained run as a PyTorch module. PyTorch is imported only when one is asked for."""

from __future__ import annotations

import importlib
import pkgutil
import tempfile
import warnings
from types import ModuleType
from typing import TYPE_CHECKING, Any

from . import _models
from ._inputs import Options, PathLike
from ._library import FOLDER, Error, KinoWarning
from ._runs import Run

if TYPE_CHECKING:
    import torch


def _peer_of(run: Run, config: dict[str, Any]) -> ModuleType:
    names = [found.name for found in pkgutil.iter_modules([str(FOLDER / "peers")])]
    peers = {peer.NETWORK: peer for peer in (importlib.import_module(f"kino.peers.{name}") for name in names)}
    own = _models.definitions().get(config["task"])
    if config["model.network"] not in peers or (own and own.has_network):
        raise Error(f"{run.folder}: only built-in networks have a PyTorch module; run.export(FILE) gives the weights")
    peer: ModuleType = peers[config["model.network"]]
    return peer


def _has_setting(peer: ModuleType, setting: str) -> bool:
    """Of one that the authors' model lacks. Those of the data act before the network, so they do not count."""
    section, _, name = setting.partition("=")[0].partition(".")
    return section != "model" or name in getattr(peer, "SIZES", {}).get("paper", {})


def load(run: Run | PathLike, options: Options | None = None) -> torch.nn.Module:
    """The run's network with its weights, in evaluation mode. Its class is in `kino.peers`, and says what it takes.

    Of a run with folds it is the first; `run.folds` has the others. {"eval.network": "teacher"} takes the teacher.
    """
    try:
        importlib.import_module("torch")
        from safetensors.torch import load_file
    except ImportError as cause:
        raise ImportError("kino.torch.load needs PyTorch and safetensors: pip install torch safetensors") from cause
    run = run if isinstance(run, Run) else Run(run)
    config = run.config
    peer = _peer_of(run, config)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*has no counterpart", KinoWarning)
        exported = run.export(f"{folder}/model.safetensors", options)
        weights = load_file(exported["output"])
    lacking = [setting for setting in exported["no_counterpart"] if not _has_setting(peer, setting)]
    if lacking:
        raise Error(f"{run.folder}: the PyTorch module has no counterpart of {', '.join(lacking)}")
    config = Run(exported["source"]).config  # where a fold has settled its `auto` options
    sizes = {key.removeprefix("model."): value for key, value in config.items() if key.startswith("model.")}
    try:
        module: torch.nn.Module = peer.for_run(sizes, weights)
        module.load_state_dict(weights, strict=True)
    except (KeyError, RuntimeError) as cause:
        raise Error(f"{run.folder}: the PyTorch module lacks this variant of {peer.NETWORK}: {cause}") from cause
    if config["data.standardize"] != "none":
        message = f"{run.folder}: the module takes standardised features, whose offsets and gains run.export writes"
        warnings.warn(message, KinoWarning, stacklevel=2)
    return module.eval()
