"""Times Kino beside PyTorch, and prints Markdown tables."""

import argparse
import gc
import json
import os
import pathlib
import secrets
import tempfile
import time
from collections.abc import Callable

from suite import (
    epochs,
    extraction,
    growth,
    libraries,
    loading,
    machine,
    manual,
    package,
    runs,
    scoring,
    search,
    shots,
    startup,
    steps,
)
from suite.settings import EFFORTS, Settings
from suite.table import Table

PARTS: dict[str, Callable[[Settings], Table]] = {
    "steps": steps.training,
    "memory": steps.memory,
    "threads": steps.threads,
    "shapes": steps.other_shapes,
    "inference": steps.inference,
    "runs": runs.whole_runs,
    "epochs": epochs.against_steps,
    "loading": loading.formats,
    "shots": shots.real_clips,
    "extraction": extraction.from_files,
    "scoring": scoring.benchmarks,
    "search": search.queries,
    "startup": startup.first_answers,
    "growth": growth.tenfold,
    "python": package.against_native,
}


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of: {' '.join(PARTS)}")
    parser.add_argument("--build", type=pathlib.Path, default="build")
    parser.add_argument("--only", default="")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--effort", choices=EFFORTS, default="usual")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(1_000_000))
    parser.add_argument("--publish", action="store_true")
    args = parser.parse_args()
    if args.publish and (args.only or args.effort == "smoke"):
        parser.error("only whole tables at their real sizes are published")
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}; choose from: {' '.join(PARTS)}")
    return args


def run_parts(names: list[str], settings: Settings, folder: pathlib.Path, publish: bool) -> None:
    """The files are written after each part, so an interrupted run keeps what it has."""
    os.environ |= libraries.fastest(settings).environment
    facts = machine.describe(settings)
    page, tables = [machine.as_sentence(facts)], {}
    print(page[0], flush=True)
    if publish:
        manual.replace("machine", page[0], settings)
    for name in names:
        started = time.perf_counter()
        table = PARTS[name](settings)
        if not table.rows:
            continue
        tables[name] = table.as_json() | {"seconds": time.perf_counter() - started}
        page.append(f"### {table.title}\n\n{table.as_markdown()}")
        if publish:
            manual.replace(name, table.as_markdown(), settings)
        print(f"\n{page[-1]}", flush=True)
        (folder / "results.md").write_text("\n\n".join(page) + "\n")
        (folder / "results.json").write_text(json.dumps({"machine": facts, "parts": tables}, indent=1) + "\n")
    if not tables:
        raise SystemExit(f"no row of those parts has {settings.only!r} in its name")
    print(f"\nThese tables are in {folder}/results.md and results.json.")


def main() -> None:
    args = read_arguments()
    gc.freeze()  # or the collector would walk PyTorch's objects inside Python's timings
    build = args.build.resolve()
    os.environ.setdefault("TORCHINDUCTOR_CACHE_DIR", str(build / "bench/compiled"))
    with tempfile.TemporaryDirectory(dir=build / "bench", prefix="scratch-") as scratch:
        settings = Settings(
            build, pathlib.Path(scratch), args.only, args.device, args.precision, args.effort, args.seed
        )
        run_parts(args.parts or list(PARTS), settings, args.build / "bench", args.publish)


if __name__ == "__main__":
    main()
