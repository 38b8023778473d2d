"""Time and score our t-SNE and UMAP beside whichever peers are installed (the `bench` extra).

    python benchmarks/compare.py --data /usr/share/datasets/fashion-mnist --rows 10000 70000

Each contender is warmed up and timed in a process of its own, with the same threads, and the best of up to three fits
counts. Results gather in --out, where a new run replaces an old one of the same contender, data and size; the table
and the two plots show all of them.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from importlib.metadata import distributions
from pathlib import Path

import datasets
import numpy as np
import pandas as pd
import plots
from contenders import CONTENDERS, RELEASED, US
from quality import Yardstick

THREAD_VARIABLES = ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON")


def parse_arguments() -> argparse.Namespace:
    installed = {each.name for each in distributions()} | {US}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help=datasets.HELP)
    parser.add_argument("--rows", type=int, nargs="+", help="sizes to fit; past the data's own, rows are blended")
    parser.add_argument("--metric", default="euclidean", choices=["euclidean", "cosine"])
    parser.add_argument("--only", nargs="*", choices=CONTENDERS, help="with no name, just report")
    parser.add_argument("--released", type=Path, help="a checkout of release 0.1, to run beside this one")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--out", type=Path, default=Path(__file__).with_name("output"))
    options = parser.parse_args()
    installed |= {RELEASED} if options.released else set()
    available = [key for key, contender in CONTENDERS.items() if contender.package in installed]
    if missing := set(options.only or ()) - set(available):
        parser.error(f"not installed, or in need of --released: {', '.join(sorted(missing))}")
    options.only = available if options.only is None else options.only
    return options


def run_contenders(options: argparse.Namespace, results: Path) -> None:
    X, labels = datasets.load(options.data, max(options.rows) if options.rows else None, options.out / "cache")
    sizes = options.rows or [len(X)]
    yardsticks = {size: Yardstick(X[:size], labels[:size], options.metric, options.out / "cache") for size in sizes}
    environment = os.environ | {f"{name}_NUM_THREADS": str(options.threads) for name in THREAD_VARIABLES}
    worker = [sys.executable, str(Path(__file__).with_name("contenders.py"))]
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "X.npy"), X)
        for key in options.only:
            command = [*worker, key, folder, options.metric, *map(str, [options.threads, *sizes])]
            contender = CONTENDERS[key]
            source = {"PYTHONPATH": str(options.released / "src")} if contender.package == RELEASED else {}
            if subprocess.run(command, env=environment | source, check=False).returncode:
                print(f"{key} failed, and is left out.", file=sys.stderr)
                continue
            for size, yardstick in yardsticks.items():
                Y = np.load(Path(folder, f"{size}.npy"))
                record = {"method": contender.method, "name": contender.name, "rows": size, "threads": options.threads}
                record |= json.loads(Path(folder, f"{size}.json").read_text()) | yardstick.scores(Y)
                record["kl"] = yardstick.kl(Y) if contender.method == "tsne" else None
                with results.open("a") as file:
                    print(json.dumps(record), file=file)
                print(f"{key}, {size:,} rows: {record['seconds']:.2f} s", flush=True)


def report(results: pd.DataFrame) -> None:
    ours = results[results.name == US].set_index(["method", "rows"])
    table = results.sort_values(["method", "rows", "seconds"]).join(ours.seconds.rename("ours"), on=["method", "rows"])
    table["times ours"] = (table.seconds / table.pop("ours")).round(1)
    table = table.drop(columns="phases").astype({"kl": float}).round({"seconds": 2, "megabytes": 0})
    print(table.round(3).to_string(index=False, na_rep=""))
    print("\nOur seconds by phase")
    print(pd.DataFrame(list(ours.phases), index=ours.index).sort_index().round(2).to_string(na_rep=""))


def main() -> None:
    options = parse_arguments()
    options.out.mkdir(parents=True, exist_ok=True)
    name = "Fashion-50" if options.data.is_dir() else options.data.stem
    path = options.out / f"{name}-{options.metric}.jsonl"
    if options.only:
        run_contenders(options, path)
    if not path.exists():
        sys.exit(f"There are no results in {path}.")
    results = pd.read_json(path, lines=True).drop_duplicates(["method", "name", "rows"], keep="last")
    report(results)
    plots.draw(results[results.name != RELEASED], options.out, name)


if __name__ == "__main__":
    main()
