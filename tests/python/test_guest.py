"""The library leaves its interpreter alive and as it was: signals, threads, forks and memory."""

import ctypes
import gc
import multiprocessing
import os
import signal
import threading

import numpy as np
import pytest
from conftest import weights_of
from test_scoring import actions, by_video, truth_for

import kino


def caught_signals():
    with open("/proc/self/status") as status:
        return [line for line in status if line.startswith(("SigCgt", "SigIgn"))]


def test_ctrl_c_saves_and_the_same_call_resumes(small, tmp_path):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs start with it ignored
    options, before, during = {**small, "train.epochs": 1000, "train.schedule": "step"}, caught_signals(), []

    def press_ctrl_c(progress):
        if progress.detail.startswith("epoch 1/"):
            during.append(caught_signals())
            threading.Thread(target=os.kill, args=[os.getpid(), signal.SIGINT]).start()

    with pytest.raises(KeyboardInterrupt):
        kino.train("summarization/demo", tmp_path / "a", options, progress=press_ctrl_c)
    assert during == [before]
    stopped = kino.Run(tmp_path / "a")
    assert not stopped.metrics
    options["train.epochs"] = stopped.history[-1]["epoch"] + 2
    resumed, whole = (kino.train("summarization/demo", tmp_path / name, options, progress=False) for name in "ab")
    assert weights_of(resumed) == weights_of(whole)


def test_running_out_of_memory_is_an_exception(vasnet):
    with pytest.raises(MemoryError, match="more bytes are needed"):
        kino._calls.run(lambda arena: kino._library.lib.kino_alloc(arena, 2**62, 8))
    assert vasnet.parameters


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_and_forked_children_may_call(vasnet):
    video = np.ones((40, 16))
    expected, found = vasnet.predict(video, rate=2, options={"threads": 2})["scores"], []

    def check():
        found.append((vasnet.predict(video, rate=2, options={"threads": 2})["scores"] == expected).all())
        assert found[-1]

    child = multiprocessing.get_context("fork").Process(target=check)
    others = [child, *(threading.Thread(target=check) for _ in range(3))]
    for each in others:
        each.start()
    for each in others:
        each.join(60)
    assert child.exitcode == 0 and found == [True] * 3


class Heap(ctypes.Structure):
    """glibc's mallinfo2."""

    _fields_ = [(name, ctypes.c_size_t) for name in ["arena", "a", "b", "c", "mapped", "d", "e", "used", "f", "g"]]


def holdings():
    gc.collect()
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = Heap
    heap = mallinfo()
    with open("/proc/self/maps") as maps:
        mappings = len(maps.readlines())
    files, threads = len(os.listdir("/proc/self/fd")), len(os.listdir("/proc/self/task"))
    return np.array([heap.used + heap.mapped, len(gc.get_objects()), mappings, files, threads])


@pytest.mark.parametrize("job", ["score", "predict"])
def test_a_thousand_calls_leak_nothing(job, vasnet):
    """The least that malloc gives is 32 bytes, so one block a call would pass the limit."""
    truth, table, video = truth_for("test"), actions(1, 4), np.ones((20, 16))
    scorer, pred = kino.Scorer("thumos-detection", truth), {"results": by_video(table)}
    lent = {name.replace("video", "video-name"): table[name].tolist() for name in table}
    calls = {
        "score": lambda: (scorer(pred), kino.score("thumos-detection", truth, lent)),
        "predict": lambda: vasnet.predict(video, rate=2),
    }
    for _ in range(1000):  # in which malloc's caches and Python's tables reach their sizes
        calls[job]()
    before = holdings()
    for _ in range(1000):
        calls[job]()
    assert (holdings() - before <= [24_000, 200, 8, 0, 0]).all()
