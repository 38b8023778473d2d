"""How well a map keeps a held-out label together, with and without `prepare="auto"`.

    python benchmarks/prepare.py penguins.csv:species zeisel.h5ad:cell_type mnist.npz:y [--scanpy]

The score is the share of rows whose 10 nearest points on the map vote for their label. An .npz file holds `X` and the
label. Where "auto" changes nothing, that is checked and no map is made.
"""

import argparse
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.neighbors import KNeighborsClassifier

from embedding_widget import TSNE
from embedding_widget._data.read import read_table
from embedding_widget._data.table import Table


def load(path: Path, label: str) -> tuple[Any, Any]:
    if path.suffix == ".npz":
        arrays = np.load(path)
        return arrays["X"], arrays[label]
    if path.suffix == ".h5ad":
        import anndata

        adata = anndata.read_h5ad(path)
        return adata, adata.obs[label]
    frame = pd.read_csv(path)
    return frame.drop(columns=label), frame[label]


def vote(values: Any, labels: Any) -> float:
    positions = TSNE(random_state=0).fit_transform(values)
    return float(np.mean(KNeighborsClassifier(10).fit(positions, labels).predict(None) == labels))


def vote_of(table: Table, labels: Any) -> float:
    matrix = table.require_matrix()
    values = matrix.values if matrix.is_sparse else matrix.encoding.decode(matrix.values)
    return vote(values, labels[table.usable])


def scanpy_components(adata: Any, *, scale: bool) -> Any:
    import scanpy

    adata = adata.copy()
    scanpy.pp.normalize_total(adata, target_sum=1e4)
    scanpy.pp.log1p(adata)
    scanpy.pp.highly_variable_genes(adata, n_top_genes=2_000, subset=True)
    if scale:
        scanpy.pp.scale(adata, max_value=10)
    scanpy.pp.pca(adata, 50)
    return adata.obsm["X_pca"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", nargs="+", metavar="PATH:LABEL")
    parser.add_argument("--scanpy", action="store_true", help="for counts, also map scanpy's components")
    options = parser.parse_args()
    for path, _, label in (each.rpartition(":") for each in options.data):
        data, labels = load(Path(path), label)
        labels = pd.factorize(labels)[0]
        plain, start = read_table(data), time.process_time()
        auto = read_table(data, prepare="auto")
        line = f"{Path(path).name:<24}{auto.prepared or 'nothing':<9}read in {time.process_time() - start:.2f} s of CPU"
        if auto.require_matrix().fingerprint() == plain.require_matrix().fingerprint():
            print(f"{line}; the same matrix")
            continue
        print(f"{line}; as it is {vote_of(plain, labels):.3f}, prepared {vote_of(auto, labels):.3f}")
        for scale in (False, True) if options.scanpy and auto.prepared == "counts" else ():
            print(f"{'':<24}scanpy{', scaled' * scale}: {vote(scanpy_components(data, scale=scale), labels):.3f}")


if __name__ == "__main__":
    main()
