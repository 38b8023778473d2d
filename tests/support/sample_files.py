"""The files that the manual's code reads. All are generated, most of them by the notebooks."""

import json
import shutil
from pathlib import Path

from .tables import customers

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"


def data_of(notebook: str) -> dict:
    """Run the cell that makes a notebook's data, and return its variables."""
    cells = json.loads((NOTEBOOKS / f"{notebook}.ipynb").read_text(encoding="utf-8"))["cells"]
    exec(next("".join(cell["source"]) for cell in cells if cell["id"] == "data"), variables := {})
    return variables


def write_sample_files(folder: Path) -> None:
    table = customers(3000).drop(columns="segment")
    as_text = {"spend": table["spend"].map("${:,.2f}".format), "discount": table["discount"].map("{:.0f}%".format)}
    table.assign(**as_text).to_csv(folder / "customers.csv", index=False)
    cells = data_of("cells")
    for name, adata in (("pbmc", cells["adata"]), ("query", cells["query"])):
        adata.obs = adata.obs.rename(columns={"donor": "batch"})
        adata.write_h5ad(folder / f"{name}.h5ad")
    data_of("texts")["df"].rename(columns={"filed_as": "category"}).to_csv(folder / "tickets.csv", index=False)
    shutil.move(data_of("pictures")["folder"], folder / "photos")
