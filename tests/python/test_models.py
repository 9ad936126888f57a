"""Models and losses in Python: the same bits as in C, their options, their code's fingerprint, and their mistakes."""

import inspect
import re
import runpy
import subprocess
from typing import Literal

import numpy as np
import pytest
from conftest import NATIVE, ROOT, command, weights_of

import kino


def test_every_op_and_layer_is_there_with_its_comment():
    headers = "".join((ROOT / "include/kino" / name).read_text() for name in ("ops.h", "layers.h"))
    declared = {name.removesuffix("_with") for name in re.findall(r"^kino_\w+ \*?kino_(\w+)\(", headers, re.MULTILINE)}
    assert {name for name in declared if not hasattr(kino, name)} == {"apply_module", "recurrence_inputs"}
    assert "Conv1d along time" in kino.conv.__doc__ and "dilation" in inspect.signature(kino.conv).parameters


@pytest.mark.parametrize("more", [{}, {"model__mean_teacher": True, "data__labelled_fraction": 0.5}])
def test_vasnet_has_the_built_in_ones_bits(train, more):
    runpy.run_path(ROOT / "examples/vasnet.py")
    own, built_in = train("my_vasnet", "own", **more), train("vasnet", "built-in", **more)
    used = {name: values for name, values in weights_of(built_in).items() if not name.startswith(("kb.", "kc."))}
    assert weights_of(own) == used
    assert (own.history, own.metrics) == (built_in.history, built_in.metrics)


def test_a_whole_model_trains_as_its_twin_in_c(data, tmp_path):
    twin, build = tmp_path / "own_head", NATIVE.parent
    (tmp_path / "lib").mkdir()
    (tmp_path / f"lib/libkino.so.{kino.__version__.rpartition('.')[0]}").symlink_to(build / "libkino.so")
    flags = [f"-I{ROOT}/include", build / "libkino.so", f"-Wl,-rpath,{tmp_path}/lib"]
    subprocess.run(["cc", ROOT / "examples/own_head.c", "-o", twin, *flags], check=True)
    words = ["train", "proposals/demo", "task=anchor-free", f"data.root={data}/thumos14", "train.epochs=1", "threads=1"]
    subprocess.run([twin, *words, "-o", tmp_path / "c"], check=True, capture_output=True)
    command(*words, "-o", tmp_path / "python", "--plugin", ROOT / "examples/own_head.py")
    c, python = kino.Run(tmp_path / "c"), kino.Run(tmp_path / "python")
    assert weights_of(python) == weights_of(c)
    assert python.metrics == pytest.approx(c.metrics)


def test_operators_are_numpys(train):
    cases = [
        *[lambda a, b: a + b, lambda a, b: a - b, lambda a, b: a * b, lambda a, b: a / b, lambda a, b: -a + 2],
        *[lambda a, b: 3 - a, lambda a, b: a - 3, lambda a, b: np.float32(2) * a / 3, lambda a, b: 2 / b + abs(a)],
        *[lambda a, b: a**3 + a**2 + b**-2, lambda a, b: abs(a) ** 0.5, lambda a, b: a[:, 1:3] + b[:, -1:]],
        *[lambda a, b: a > b, lambda a, b: a < b, lambda a, b: a >= 0.5, lambda a, b: 0.5 >= a, lambda a, b: a < 0],
    ]
    matrix = np.arange(24).reshape(8, 3)

    @kino.model(task="summarization")
    def probe(x):
        for number, case in enumerate(cases):
            kino.name(case(x[:, :8], x[:, 8:]), f"case{number}")
        kino.name(x[:, :8] @ kino.constant(matrix), "product")
        kino.name(kino.on_host(lambda items: np.concatenate([rows[::-1] for rows in items]), x.shape, x), "reversed")
        return kino.sigmoid(kino.linear(x, "score", out=1))

    x = np.random.default_rng(0).normal(size=(30, 16)).astype(np.float32)
    found = train("probe", train__max_steps=1).tensors(x, rate=2)
    for number, case in enumerate(cases):
        np.testing.assert_allclose(found[f"case{number}"], case(x[:, :8], x[:, 8:]), rtol=1e-5, atol=1e-6)
    np.testing.assert_allclose(found["product"], x[:, :8] @ matrix, atol=1e-4)
    assert (found["reversed"] == x[::-1]).all()


def test_a_recurrent_layer_runs_over_the_steps_of_a_window(data, tmp_path):
    @kino.model(task="proposals")
    def recurrent(x):
        rows = range(x.shape.rows)
        frames = kino.gather(x, kino.integers(rows))
        state = kino.conv_lstm(frames, kino.recurrence(x.shape.items, x.shape.length), "lstm", hidden=4, size=1)
        h = kino.name(kino.gather(state.h, kino.integers(rows, x.shape)), "h")
        return kino.linear(h, "out", out=32)

    options = {"task": "recurrent", "data.root": data / "thumos14", "model.hidden_1d": 32, "train.max_steps": 1}
    run = kino.train("proposals/demo", tmp_path, {**options, "threads": 1}, progress=False)
    x = np.random.default_rng(0).normal(size=(run.config["model.length"], run.config["data.width"]))
    weights = {name: np.frombuffer(values, np.float32) for name, values in weights_of(run).items()}
    h = c = np.zeros(4)
    for step, found in zip(x, run.tensors(x, ["h"], rate=6)["h"], strict=True):
        gates = (weights["lstm.weight"].reshape(16, -1) @ np.r_[step, h] + weights["lstm.bias"]).reshape(4, 4)
        i, f, o = 1 / (1 + np.exp(-gates[:3]))
        c = f * c + i * np.tanh(gates[3])
        h = o * np.tanh(c)
        np.testing.assert_allclose(found, h, atol=1e-5)


def test_arguments_are_options(train):
    @kino.model(task="summarization", defaults={"train.log_every": 7})
    def net(x, hidden: int = 8, heads=2, kind: Literal["gelu", "elu"] = "gelu", bias: bool = True):
        config = kino.Transformer(heads=heads, ffn=hidden, activation=getattr(kino, kind))
        h = kino.encoder(config, x, "encoder", layers=1)
        return kino.sigmoid(kino.linear(h, "score", out=1, no_bias=not bias))

    gelu, elu = train("net", model__hidden=4, model__bias=False), train("net", "elu", model__kind="elu")
    assert (gelu.parameters["score"], gelu.parameters["encoder.layers.0.linear1"]) == (16, 17 * 4)
    assert (elu.config["model.kind"], elu.config["train.log_every"]) == ("elu", 7)
    with pytest.raises(kino.Error, match="gelu.elu"):
        train("net", "bad", model__kind="relu")
    with pytest.raises(TypeError, match="model.sizes"):
        kino.model(task="summarization", name="other")(lambda x, sizes=(1, 2): x)
    with pytest.raises(kino.Error, match="built in"):
        kino.model(task="summarization", name="VASNet")(lambda x: x)


def test_an_added_loss_is_logged_and_learned_from(train, vasnet):
    @kino.loss(task="summarization")
    def sparse(loss, weight: float = 1.0):
        return kino.add_term(loss, "sparsity", weight, kino.mean(kino.named("scores")))

    assert weights_of(train("sparse", "off", model__weight=0)) == weights_of(vasnet)
    on = train("sparse", "on", model__weight=5).history[-1]
    assert on["sparsity"] < 0.1 and on["loss"] == pytest.approx(on["mse"] + 5 * on["sparsity"], rel=1e-5)


def test_a_model_takes_the_parts_of_its_base(train, vasnet):
    @kino.model(task="summarization", base="vasnet")
    class Upside(kino.Model):
        def decode(self, item, scores):
            return kino.Labels(curve=-scores.astype(np.float64))

    @kino.model(task="summarization", base="vasnet")
    class Shifted(kino.Model):
        def forward(self, x):
            return self.base_outputs[0] + 0.1 * kino.linear(x, "shift", out=1)

        def loss(self, scores):
            return kino.add_term(self.base_loss, "steps", 0, kino.mean(kino.target("steps", kino.per_item(scores))))

        def targets(self, item):
            return {"steps": 7}

    upside, shifted = train("upside", "a"), train("shifted", "b")
    assert weights_of(upside) == weights_of(vasnet) and upside.metrics["tau"] == pytest.approx(-vasnet.metrics["tau"])
    assert shifted.parameters == {**vasnet.parameters, "shift": 17} and shifted.history[-1]["steps"] == 7


class Scorer(kino.Model):
    """A whole model for summaries, which the tests below break."""

    def forward(self, x):
        return kino.sigmoid(kino.linear(x, "score", out=1))

    def loss(self, scores):
        return kino.mean((scores - kino.target("wanted", scores)) ** 2)

    def targets(self, item):
        return {"wanted": item.curve.mean(axis=1)}

    def decode(self, item, scores):
        return kino.Labels(curve=scores)


def test_a_whole_model_for_queries(data, tmp_path):
    @kino.model(task="grounding")
    class Matcher(Scorer):
        def forward(self, x):
            words = kino.linear(kino.tokens(), "text", out=8)
            sentence = kino.mean_to(words, kino.with_width(kino.per_item(words), 8))
            return kino.sigmoid(kino.sum_to(kino.linear(x, "video", out=8) * sentence, kino.per_row(x)))

        def targets(self, item):
            middles = item.seconds_at(np.arange(item.steps) + 0.5)[:, None]
            return {"wanted": ((item.segments[:, 0] < middles) & (middles < item.segments[:, 1])).any(axis=1)}

        def decode(self, item, scores):
            best = scores.argmax()
            return kino.Labels([[*item.seconds_at([best, best + 1]), scores.max()]], curve=scores)

    options = {"task": "matcher", "data.root": data / "grounding/qvhighlights", "train.epochs": 3, "threads": 1}
    run = kino.train("grounding/demo", tmp_path, options, progress=False)
    losses = [row["loss"] for row in run.history if row["of"] == "epoch"]
    assert losses[-1] < losses[0] and run.coverage["missing"] == 0


@pytest.mark.parametrize(
    "broken, error, message",
    [
        ({"forward": lambda self, x: None}, TypeError, "must return tensors"),
        ({"forward": lambda self, x: x if x > 0 else -x}, TypeError, "kino.where"),
        ({"loss": lambda self, scores: scores}, kino.Error, "a loss is one number"),
        ({"targets": lambda self, item: {}}, ValueError, "reads the target 'wanted'"),
        ({"targets": lambda self, item: {"wanted": np.zeros(3)}}, ValueError, r"must be \[\d+, 1\], not \[3\]"),
        ({"decode": lambda self, item, scores: kino.Labels()}, ValueError, "from a curve"),
        ({"decode": lambda self, item, scores: kino.Labels(curve=scores[1:])}, ValueError, "curve must be"),
    ],
)
def test_a_mistake_is_raised_and_gives_no_figure(train, tmp_path, broken, error, message):
    kino.model(task="summarization")(type("Broken", (Scorer,), broken))
    with pytest.raises(error, match=message):
        train("broken")
    assert not (tmp_path / "run/run.json").exists() or not kino.Run(tmp_path / "run").metrics


def test_a_step_with_failed_targets_is_not_saved(train, monkeypatch):
    @kino.model(task="summarization")
    class Flaky(Scorer):
        def targets(self, item):
            if self.step == 30:
                inspect.fault()
            return super().targets(item)

    monkeypatch.setattr(inspect, "fault", lambda: 1 / 0, raising=False)
    with pytest.raises(ZeroDivisionError):
        train("flaky", train__save_minutes=0)
    monkeypatch.setattr(inspect, "fault", lambda: None)
    assert weights_of(train("flaky")) == weights_of(train("flaky", "whole"))


def test_a_shape_error_points_at_its_line(train, small, tmp_path):
    source = "import kino\n@kino.model(task='summarization')\ndef bad(x):\n    return x + kino.linear(x, 'a', out=3)\n"
    (tmp_path / "bad.py").write_text(source)
    runpy.run_path(str(tmp_path / "bad.py"))
    with pytest.raises(kino.Error, match=r"bad.py:4: .*3\] to .*16\]"):
        train("bad")
    words = ["train", "summarization/demo", "task=bad", f"data.root={small['data.root']}", "-o", tmp_path / "cli"]
    assert "bad.py:4: " in command(*words, "--plugin", tmp_path / "bad.py", status=1).stderr


def test_a_tensor_cannot_outlive_its_graph(train):
    kept = []
    kino.model(task="summarization", name="keeps")(lambda x: kept.append(x) or kino.linear(kept[0], "score", out=1))
    with pytest.raises(kino.Error, match="earlier call"):
        train("keeps")
    with pytest.raises(kino.Error, match="earlier call"):
        kino.relu(kept[0])


NETWORK = """
import kino
def head(h):
    return kino.sigmoid(kino.linear(h, "score", out=1) * GAIN)
@kino.model(task="summarization")
def net(x):
    return head(x)
GAIN = 1
"""
TABLE = {
    "base": "summarization/demo",
    "seeds": 1,
    "columns": ["F"],
    "rows": [{"name": "a"}, {"name": "b", "task": "net"}],
}


def test_changed_code_neither_resumes_nor_passes_for_the_old(train, small, tmp_path):
    notebook = {"__name__": "__main__"}
    exec(NETWORK, notebook)
    whole = train("net", "whole", train__schedule="step")
    train("net", train__schedule="step", train__epochs=1)
    exec("# a comment\n" + NETWORK, notebook)
    assert weights_of(train("net", train__schedule="step")) == weights_of(whole)
    before = kino.sweep(TABLE, tmp_path / "sweep", small, progress=False)

    notebook["GAIN"] = 2
    with pytest.raises(kino.Error, match="model.source"):
        train("net", train__schedule="step")
    with pytest.raises(kino.Error, match="other code") as refusal:
        whole.evaluate()
    source = re.search(r"model.source=(\w+)", str(refusal.value))[1]
    whole.evaluate({"model.source": source}, tmp_path / "changed")
    assert source in (tmp_path / "changed/evaluated.yaml").read_text()
    assert source != whole.config["model.source"]
    after = kino.sweep(TABLE, tmp_path / "sweep", small, progress=False)
    assert after.runs("a")[0].folder == before.runs("a")[0].folder
    assert after.runs("b")[0].folder != before.runs("b")[0].folder


def test_a_module_a_plug_in_and_a_notebook_share_a_sweeps_runs(small, tmp_path, monkeypatch):
    (tmp_path / "my_network.py").write_text(NETWORK)
    (tmp_path / "table.yaml").write_bytes(kino._inputs.json_bytes(TABLE))
    monkeypatch.syspath_prepend(tmp_path)
    __import__("my_network")
    assert kino._models.definitions()["net"].module
    kino.sweep(TABLE, tmp_path / "sweep", small, progress=False)
    words = [*(f"{key}={value}" for key, value in small.items()), "--plugin", tmp_path / "my_network.py"]
    command("sweep", tmp_path / "table.yaml", *words, "-o", tmp_path / "sweep")
    exec(NETWORK, {"__name__": "__main__"})
    kino.sweep(TABLE, tmp_path / "sweep", small, progress=False)
    assert len([each for each in (tmp_path / "sweep/runs").iterdir() if each.is_dir()]) == 2
