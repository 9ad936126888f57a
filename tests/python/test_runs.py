"""Training, answers, tensors, an index and sweeps, against the command's."""

import array
import json
import math

import numpy as np
import pandas as pd
import pytest
from conftest import command, weights_of

import kino


def video_of(small, name="video_1"):
    (path,) = small["data.root"].glob("*tvsum*.h5")
    return kino.read_features(path, [name])[name]


def test_a_run_is_the_commands(vasnet, small, tmp_path):
    command("train", "summarization/demo", *(f"{key}={value}" for key, value in small.items()), "-o", tmp_path)
    other = kino.Run(tmp_path)
    assert weights_of(other) == weights_of(vasnet)
    assert other.metrics == vasnet.metrics == vasnet.evaluate(progress=False).metrics
    assert pd.DataFrame(vasnet.history).query("of == 'epoch'")["step"].tolist() == [24, 48]
    config = vasnet.config
    assert (config["model.hidden"], config["train.lr"], config["debug"], config["train.init"]) == (32, 0.003, False, [])
    assert vasnet.parameters["ka"] == 17 * 32
    assert "srcdoc=" in vasnet._repr_html_() and "generated data" in repr(vasnet)


def test_folds_have_their_own_runs(small, tmp_path):
    options = {"data": {"root": small["data.root"]}, "train": {"epochs": 1}, "threads": 1}
    run = kino.train("summarization/demo", tmp_path, options, progress=False)
    assert run.metrics["F"] == pytest.approx(np.mean([fold.metrics["F"] for fold in run.folds.values()]))
    assert {row["fold"] for row in run.history} == {f"fold{n}" for n in range(5)}


class OnlyDLPack:
    def __init__(self, values):
        self.__dlpack__, self.__dlpack_device__ = values.__dlpack__, values.__dlpack_device__


def test_any_array_predicts_as_its_file(vasnet, small, tmp_path):
    video = video_of(small)
    np.save(tmp_path / "video.npy", video)
    (expected,) = json.loads(command("predict", vasnet.folder, tmp_path / "video.npy", "--rate=2", "--json").stdout)[
        "answers"
    ]
    buffer = memoryview(array.array("f", video.ravel())).cast("B").cast("f", video.shape)
    forms = [video, np.asfortranarray(video), video.astype(np.float64), buffer, OnlyDLPack(video), video.tolist()]
    for form in [*forms, tmp_path / "video.npy", (video[:, :5], video[:, 5:])]:
        answer = vasnet.predict(form, rate=2)
        assert answer["scores"].tolist() == expected["scores"] and answer["summary"] == expected["summary"]
    with pytest.raises(kino.Error, match="16"):
        vasnet.predict(video[:, :5], rate=2)
    with pytest.raises(kino.Error, match="finite|NaN"):
        vasnet.predict(video * math.nan, rate=2)


def test_a_query_and_attention_maps(data, tmp_path):
    options = {"data.root": data / "grounding/qvhighlights", "train.max_steps": 2, "threads": 1}
    run = kino.train("grounding/demo", tmp_path, options, progress=False)
    rng = np.random.default_rng(0)
    features, tokens = rng.normal(size=(20, 12 + 8)), rng.normal(size=(5, 8))
    moments = run.predict(features, query=tokens)["moments"]
    assert moments and moments == run.predict((features[:, :12], features[:, 12:]), query=tokens)["moments"]
    (attention,) = run.tensors(features, ["attention"], query=tokens).values()
    assert attention.sum(axis=1) == pytest.approx(run.config["model.heads"], abs=1e-4)


def test_an_index_finds_an_array_again(data, tmp_path):
    options = {"data.root": data / "regions", "train.max_steps": 1, "threads": 1}
    run = kino.train("retrieval/demo-vrag", tmp_path / "run", options, progress=False)
    features = list(kino.read_features(data / "regions/fivr_5k.hdf5").values())[:4]
    videos = {f"v{n}": rows for n, rows in enumerate(features)}
    assert kino.Index(tmp_path / "index", run).add(videos, progress=False)["added"] == 4
    (best,) = kino.Index(tmp_path / "index").search(videos["v2"], top=1)
    assert (best["video"], best["score"]) == ("v2", pytest.approx(1, abs=1e-3))
    assert run.tensors(videos["v2"])


def test_a_sweep_of_built_in_rows(vasnet, small, tmp_path):
    table = {"base": "summarization/demo", "seeds": 1, "columns": ["F"], "rows": [{"name": "a <b>"}]}
    done = kino.sweep(table, tmp_path, small, progress=False)
    assert pd.DataFrame(done.rows).set_index("name").loc["a <b>", "F"] == vasnet.metrics["F"]
    assert done.runs("a <b>")[0].metrics == vasnet.metrics
    assert "a <b>" not in done._repr_html_()
    with pytest.raises(kino.Error, match="model.hiden"):
        kino.sweep(table, tmp_path, {**small, "model.hiden": 3}, progress=False)
