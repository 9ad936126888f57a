"""Opens real runs' reports in Chromium, and their events in TensorBoard. `make test-viewers` runs it."""

import html
import json
import os
import pathlib
import re
import struct
import subprocess
import sys
import tempfile
import time
import urllib.parse
import urllib.request
import xml.etree.ElementTree

from tensorboard import program

HERE = pathlib.Path(__file__).resolve().parent
CONFIGS = HERE.parent.parent / "configs"
BUILD, BROWSER = pathlib.Path(sys.argv[1]).resolve(), sys.argv[2]
NAME = '</text></svg><img src="x"> & 视频'
PROPOSALS = [CONFIGS / "proposals/demo.yaml", "data.root=thumos14", "threads=1", "train.steps_per_epoch=4"]


def run(*words, status=0):
    done = subprocess.run(words, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == status, done.stderr
    return done.stdout


def kino(*words, status=0):
    run(BUILD / "kino", *words, status=status)


def make_pages():
    """Each page, with text that it must show."""
    for dataset in "grounding", "summarization":
        run(BUILD / "demo-data", ".", dataset)
    for path in pathlib.Path("grounding/qvhighlights/metadata").glob("*.jsonl"):
        rows = [json.loads(line) | {"query": NAME + " and so on" * 30} for line in path.read_text().splitlines()]
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    short = ["threads=1", "train.epochs=2", "train.keep=test", "train.validate_every=1"]
    kino("train", CONFIGS / "grounding/demo.yaml", "data.root=grounding/qvhighlights", *short, "-o", "moments")
    kino("train", CONFIGS / "summarization/demo.yaml", "data.root=summarization", *short, "-o", "folds")
    table = {
        "title": NAME,
        "base": str(PROPOSALS[0]),
        "seeds": 2,
        "columns": ["AR@50"],
        "x": "data.labelled_fraction",
        "grid": {"data.labelled_fraction": [0.1, 0.5]},
        "rows": [{"name": NAME, "published": [[70], [75]]}, {"name": "broken", "data.features": "absent.h5"}],
    }
    pathlib.Path("table.yaml").write_text(json.dumps(table, ensure_ascii=False))
    kino("sweep", "table.yaml", *PROPOSALS[1:], "train.epochs=1", "-o", "sweep", status=1)
    kino("report", "moments", "folds", "curves")
    return {
        "curves/report.html": ["AR against AN", "Test loss", "Worst 4"],
        "moments/report.html": [NAME, "Test-selected", "generated data"],
        "folds/report.html": ["fold4", "Baseline: random", "annotators"],
        "sweep/report.html": [NAME + ", published", "Failed runs", "absent.h5"],
        "comparison.html": ["Options that differ"],
    }


def browse(*words):
    return run(
        BROWSER,
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={os.getcwd()}/profile",
        *words,
    )


def check_pages(pages):
    wanted = {pathlib.Path(page).resolve().as_uri(): texts for page, texts in pages.items()}
    address = (HERE / "inspect.html").as_uri() + "#" + urllib.parse.quote(json.dumps(wanted))
    for theme, flags in {"light": [], "dark": ["--force-dark-mode"]}.items():
        dump = browse(*flags, "--allow-file-access-from-files", "--dump-dom", address)
        found = json.loads(html.unescape(re.search("<output>(.*)</output>", dump, re.DOTALL)[1]))
        assert found == {"views": 2 * len(pages), "themes": [theme], "faults": []}, found
    for page in map(pathlib.Path, pages):
        plots = list(page.with_name(page.stem + "_plots").glob("*.svg"))
        assert len(plots) == page.read_text().count("<svg "), page
        for plot in plots:
            xml.etree.ElementTree.parse(plot)
        for link in re.findall('href="([^"]*)"', page.read_text()):
            assert (page.parent / urllib.parse.unquote(link)).is_file(), link
    browse("--print-to-pdf=page.pdf", pathlib.Path("curves/report.html").resolve().as_uri())
    sheets = len(re.findall(rb"/Type /Page\b", pathlib.Path("page.pdf").read_bytes()))
    assert 1 <= sheets <= 5, sheets


def logged():
    curves = {}
    for row in map(json.loads, pathlib.Path("curves/metrics.jsonl").read_text().splitlines()):
        for name in row.keys() - {"step", "epoch", "of"}:
            curves.setdefault(f"{row['of']}/{name}", []).append((row["step"], single(row[name])))
    return curves


def single(number):
    return struct.unpack("f", struct.pack("f", number))[0]


def served(address):
    def get(path):
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address + path) as reply:
            return json.load(reply)

    return {
        tag: [(step, single(value)) for _, step, value in get(f"data/plugin/scalars/scalars?run=.&tag={tag}")]
        for tag in get("data/plugin/scalars/tags").get(".", {})
    }


def check_events():
    """One TensorBoard sees a run, and then follows it as it is resumed."""
    address = None
    for steps in 6, 12:
        kino("train", *PROPOSALS, "train.keep=test", "train.log_every=1", f"train.max_steps={steps}", "-o", "curves")
        if not address:
            board = program.TensorBoard()
            board.configure(logdir="curves", host="127.0.0.1", port=0, reload_interval=1)
            address = board.launch()
        deadline = time.monotonic() + 20
        while served(address) != logged():
            assert time.monotonic() < deadline, (served(address), logged())
            time.sleep(0.2)
        assert len(logged()["step/loss"]) == steps


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    run(BUILD / "demo-data", ".", "thumos14")
    check_events()
    check_pages(make_pages())
print("ok    TensorBoard serves the logged values, and Chromium shows and prints the reports")
