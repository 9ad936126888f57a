"""What a fresh installation must do, with nothing but itself. `from-scratch` runs this beside examples/vasnet.py."""

import json
import subprocess

import kino


def command(line):
    return subprocess.run(line.split(), check=True, stdout=subprocess.PIPE, text=True).stdout


assert kino.__version__ in command("kino --version")
command("kino-demo-data data summarization")
small = "data.root=data/summarization data.fold=0 train.epochs=1"
own = json.loads(command(f"kino train summarization/demo task=my_vasnet {small} -o own --plugin vasnet.py --json"))

table = {"base": "summarization/demo", "seeds": 1, "columns": ["F"], "rows": [{"name": "built in"}]}
done = kino.sweep(table, "table", dict(word.split("=") for word in small.split()), progress=False)
assert done.rows[0]["F"] == own["metrics"]["F"]

# VRAG's training and an index load OpenBLAS.
root = kino.demo_data("data", "regions")
run = kino.train("retrieval/demo-vrag", "vrag", {"data.root": root, "train.max_steps": 2}, progress=False)
videos = dict(list(kino.read_features(root / "fivr_5k.hdf5").items())[:3])
index = kino.Index("index", run)
index.add(videos, progress=False)
assert all(index.search(features, top=1)[0]["video"] == name for name, features in videos.items())
