"""Every built-in model's PyTorch module computes what Kino does, and PyTorch's tensors serve as features."""

import h5py
import numpy as np
import pytest
import torch

import kino
from kino._library import lib, text_of, until_null
from kino.peers import sstap

RNG = np.random.default_rng(0)
STEPS = RNG.normal(size=(64, 16)).astype(np.float32)
CLIPS, WORDS = RNG.normal(size=(20, 12 + 8)), RNG.normal(size=(5, 8))


def batch_of(array):
    return torch.tensor(array)[None]


def whole(array):
    return torch.ones(1, len(array), dtype=torch.bool)


def summaries(run, module):
    return [(module(batch_of(STEPS)), run.tensors(STEPS)["output 0"])]


def proposals(run, module):
    ours, (confidence, start, end) = run.tensors(STEPS, rate=6), module(batch_of(STEPS.T))
    cells = confidence[0].permute(1, 2, 0)[module.valid]
    return [(start, ours["start"]), (end, ours["end"]), (cells, ours["map"])]


def detections(run, module):
    ours = run.tensors(STEPS, rate=7.5)
    return zip(module(batch_of(STEPS), whole(STEPS)), (ours["output 0"], ours["output 1"]))


def moments(run, module):
    ours = run.tensors(CLIPS, query=WORDS)
    video, text = ours["video"][: len(CLIPS)], ours["tokens"]
    given = {"video": batch_of(video), "video_mask": whole(video), "text": batch_of(text), "text_mask": whole(text)}
    network = run.config["model.network"]
    theirs = module(given, negatives=False) if network == "qd-detr" else module(**given)
    if network == "univtg":
        return [(theirs["logit"], ours["output 0"]), (theirs["saliency"], ours["output 1"])]
    logits, spans = (theirs[name].flatten(0, -3)[-1] for name in ("logits", "spans"))
    windows = spans[:, :1] + spans[:, 1:] * torch.tensor([-0.5, 0.5])
    return zip((logits[:, 0] - logits[:, 1], theirs["saliency"], windows), (ours[f"output {n}"] for n in range(3)))


def first_video(run):
    with h5py.File(f"{run.config['data.root']}/{run.config['data.features'][0]}") as file:
        return file[next(iter(file))][()]


def regions(run, module):
    video = first_video(run).astype(np.float32)
    embedding, _ = module(batch_of(video), torch.tensor([len(video)]))
    ours = run.predict(video)["vectors"][0]
    return [(embedding / embedding.norm(), ours / np.linalg.norm(ours))]


def keyframes(run, module):
    video = first_video(run)
    frames = batch_of(video).permute(0, 1, 4, 2, 3) / 255
    embedding, _ = kino.torch.load(run.folder / "high")(frames, 0 * frames, whole(video))
    return [(module.project[0](embedding), run.tensors(video)["project.0"])]


CASES = {
    "vasnet": ("summarization/demo", "summarization", summaries, {"data.fold": 0}),
    "pgl-sum": ("summarization/demo-pgl-sum", "summarization", summaries, {"data.fold": 0}),
    "bmn": ("proposals/demo", "thumos14", proposals, {}),
    "gtad": ("proposals/demo-gtad", "thumos14", proposals, {"model.map_size": 3}),
    "actionformer": ("detection/demo", "thumos14", detections, {"model.first_gain": 1}),
    "univtg": ("grounding/demo", "grounding/qvhighlights", moments, {}),
    "moment-detr": ("grounding/demo-moment-detr", "grounding/qvhighlights", moments, {}),
    "qd-detr": ("grounding/demo-qd-detr", "grounding/qvhighlights", moments, {}),
    "vrag": ("retrieval/demo-vrag", "regions", regions, {"eval.shot_threshold": 0}),
    "multi-embed": ("retrieval/demo-multi-embed", "keyframes", keyframes, {"autoencoder.epochs": 1}),
}


@pytest.mark.parametrize("network", [text_of(model.name) for model in until_null(lib.kino_models)])
def test_a_module_computes_what_kino_does(network, data, tmp_path):
    config, folder, pairs_of, options = CASES[network]
    root = kino.demo_data(data, folder) if folder == "keyframes" else data / folder
    options = {"data.root": root, "train.max_steps": 3, "threads": 1, **options}
    run = kino.train(config, tmp_path, options, progress=False)
    module = kino.torch.load(run)
    assert run.config["model.network"] == network and not module.training
    with torch.no_grad():
        pairs = list(pairs_of(run, module))
    assert pairs
    for theirs, ours in pairs:
        assert np.abs(theirs.numpy().ravel() - ours.ravel()).max() <= 1e-4 * np.abs(ours).max()


def test_what_pytorch_lacks_is_refused(train):
    with pytest.raises(kino.Error, match="model.aperture=3"):
        kino.torch.load(train("summarization", model__aperture=3))
    kino.model(task="summarization", name="own")(lambda x: kino.sigmoid(kino.linear(x, "score", out=1)))
    with pytest.raises(kino.Error, match="only built-in networks"):
        kino.torch.load(train("own", "own"))


def test_tensors_are_features(vasnet):
    for features in (torch.tensor(STEPS, requires_grad=True), torch.tensor(STEPS).bfloat16()):
        expected = vasnet.predict(features.detach().float().numpy())["scores"]
        assert (vasnet.predict(features)["scores"] == expected).all()


def test_the_peer_of_bmn_computes_the_same_with_the_shortcut():
    size = sstap.SIZES["tiny"] | {"length": 61, "durations": 53}
    batch, results = sstap.batch(size, torch.Generator().manual_seed(0)), []
    for shortcut in (False, True):
        torch.manual_seed(0)
        model = sstap.build(size | {"shortcut": shortcut})
        sstap.losses(model, batch)["total"].backward()
        gradients = [parameter.grad.flatten() for parameter in model.parameters() if parameter.grad is not None]
        results.append((model(batch["features"]).confidence, torch.cat(gradients)))
    torch.testing.assert_close(*results, atol=1e-5, rtol=1e-4)
