"""Measure the tables of docs/reference/performance.md, and write them into that page.

    python benchmarks/run.py FOLDER                          # all tables, which takes about an hour
    python benchmarks/run.py FOLDER wide --baseline HEAD~5   # one table, with any commit beside this checkout

That page lists what FOLDER holds. The `bench` extra brings the peers. With a baseline, tables are only printed.
"""

import argparse
import io
import os
import re
import subprocess
import tarfile
from pathlib import Path

import cells
import clusters
import content
import findings
import fits
import global_weight
import neighbors
import prepare
import solver
import view
import waiting
from arrays import CACHE
from processes import BASELINE, US, in_own_process

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "reference" / "performance.md"
MODULES = fits, neighbors, waiting, solver, view, global_weight, prepare, cells, clusters, findings, content
TABLES = {name: table for module in MODULES for name, table in module.TABLES.items()}


def source_of(commit: str) -> Path:
    """Unpack the package as it was at that commit."""
    name = subprocess.check_output(["git", "rev-parse", "--verify", commit], cwd=ROOT, text=True).strip()
    if not (CACHE / name).exists():
        with tarfile.open(
            fileobj=io.BytesIO(subprocess.check_output(["git", "archive", name, "src"], cwd=ROOT))
        ) as tar:
            tar.extractall(CACHE / name, filter="data")
    return CACHE / name / "src"


def cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}" if abs(value) < 1 else f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}"
    return "" if value is None else f"{value:,}" if isinstance(value, int) else str(value)


def markdown(rows: list[dict[str, object]]) -> str:
    columns = list(dict.fromkeys(name for row in rows for name in row))
    if {row.get("Package") for row in rows} == {US}:
        columns.remove("Package")
    sides = ["---" if any(isinstance(row.get(name), str) for row in rows) else "--:" for name in columns]
    head, *body = (
        f"| {' | '.join(line)} |\n" for line in (columns, *([cell(row.get(name)) for name in columns] for row in rows))
    )
    return "".join([head, f"|{'|'.join(sides)}|\n", *body])


def rows_of(name: str, data: Path) -> list[dict[str, object]]:
    return list(TABLES[name](data))


def write(name: str, table: str) -> None:
    """Replace the table that follows the comment with this name."""
    pattern = rf"(<!-- table: {name} -->\n\n)(\|.*\n)*"
    text, found = re.subn(pattern, lambda match: match[1] + table, PAGE.read_text(encoding="utf-8"))
    if not found:
        raise SystemExit(f"{PAGE} has no line <!-- table: {name} -->")
    PAGE.write_text(text, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, metavar="FOLDER")
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=", ".join(TABLES))
    parser.add_argument("--baseline", metavar="COMMIT", help="also time this commit, in the tables of speed")
    options = parser.parse_args()
    if unknown := set(options.tables) - TABLES.keys():
        parser.error(f"no such table: {', '.join(sorted(unknown))}")
    if options.baseline:
        os.environ[BASELINE] = str(source_of(options.baseline))
    for name in options.tables or TABLES:
        table = markdown(in_own_process("run", "rows_of", name, options.data.resolve()))
        print(f"{name}\n\n{table}", flush=True)
        if not options.baseline:
            write(name, table)


if __name__ == "__main__":
    main()
