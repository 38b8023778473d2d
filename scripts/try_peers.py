"""Use our estimators where other libraries expect umap-learn's or scikit-learn's, and say what worked.

python scripts/try_peers.py banking77.parquet --vectors banking77.npz

It runs BERTopic and scanpy on texts and their vectors, and tries each argument of the installed peers.
"""

import argparse
import inspect
import re
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import decomposition, manifold
from sklearn.metrics import adjusted_rand_score

from embedding_widget import PCA, TSNE, UMAP

HELD_OUT = 0.1


def read_texts(path: Path, column: str) -> list[str]:
    table = pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path)
    return table[column].tolist()


def read_vectors(path: Path | None, texts: list[str]) -> np.ndarray:
    """Without a file, the texts' latent semantic analysis, which needs no model."""
    if path is None:
        from sklearn.feature_extraction.text import TfidfVectorizer

        words = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4), min_df=2).fit_transform(texts)
        return PCA(min(100, *words.shape)).fit_transform(words)
    return np.load(path)["X"] if path.suffix == ".npz" else np.load(path)


def try_bertopic(texts: list[str], vectors: np.ndarray) -> None:
    from bertopic import BERTopic

    shuffled = np.random.default_rng(0).permutation(len(texts))
    new, fitted = np.split(shuffled, [int(HELD_OUT * len(texts))])
    new_texts = [texts[row] for row in new]
    # The call that BERTopic itself makes of umap-learn.
    umap = UMAP(n_neighbors=15, n_components=5, min_dist=0.0, metric="cosine", low_memory=False)
    model = BERTopic(umap_model=umap)
    topics = np.array(model.fit_transform([texts[row] for row in fitted], vectors[fitted])[0])
    assert model.umap_model.embedding_.shape == (len(fitted), 5)
    print(f"BERTopic.fit: {topics.max() + 1} topics in {len(fitted):,} texts, {np.mean(topics < 0):.0%} in none")

    placed = np.array(model.transform(new_texts, vectors[new])[0])
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    nearest = topics[(units[new] @ units[fitted].T).argmax(axis=1)]
    both = (placed >= 0) & (nearest >= 0)
    agreement = np.mean(placed[both] == nearest[both])
    assert agreement > 0.8
    print(
        f"BERTopic.transform: {np.mean(placed >= 0):.0%} of {len(new):,} new texts get a topic. "
        f"Where their nearest fitted text has one too, {agreement:.0%} get the same"
    )

    with tempfile.TemporaryDirectory() as folder:
        model.save(f"{folder}/model", serialization="pickle")
        np.testing.assert_array_equal(BERTopic.load(f"{folder}/model").transform(new_texts, vectors[new])[0], placed)
    print("BERTopic.save and load: the loaded model gives the same topics")


def try_scanpy(vectors: np.ndarray) -> None:
    import matplotlib

    matplotlib.use("agg")
    import scanpy

    umap, cells = UMAP(metric="cosine").fit(vectors), scanpy.AnnData(vectors)
    cells.obsm["X_umap"], cells.obsm["X_tsne"] = umap.embedding_, TSNE(3, metric="cosine").fit_transform(vectors)
    scanpy.tl.leiden(cells, adjacency=umap.graph_, flavor="igraph", n_iterations=2)
    scanpy.pp.neighbors(cells, use_rep="X", metric="cosine", transformer="sklearn")
    scanpy.tl.leiden(cells, flavor="igraph", n_iterations=2, key_added="on_its_own")
    agreement = adjusted_rand_score(cells.obs["leiden"], cells.obs["on_its_own"])
    assert agreement > 0.7
    print(
        f"scanpy.tl.leiden on graph_: {cells.obs['leiden'].nunique()} clusters, ARI {agreement:.2f} to its own graph's"
    )
    for basis, projection in (("umap", "2d"), ("tsne", "3d")):
        axes = scanpy.pl.embedding(cells, basis, color="leiden", projection=projection, show=False)
        axes.figure.canvas.draw()
        assert max(len(each.get_offsets()) for each in axes.collections) == len(vectors)
        print(f"scanpy.pl.embedding: drew all rows of {basis} in {projection}")


def sort_arguments(ours: type, theirs: type) -> None:
    """Fit with each of the peer's arguments at its default, and with a value that asks for something else."""
    rows = np.random.default_rng(0).normal(size=(100, 5))
    kinds: dict[str, list[str]] = {"honoured": [], "accepted": [], "refused": []}
    for name, declared in inspect.signature(theirs).parameters.items():
        ours(**{name: declared.default}).fit(rows)
        if name in inspect.signature(ours).parameters:
            kinds["honoured"].append(name)
            continue
        try:
            ours(**{name: "other"}).fit(rows)
            kinds["accepted"].append(name)
        except TypeError:
            kinds["refused"].append(name)

    fitted = ours().fit(rows)
    attributes = set(re.findall(r"\bself\.([a-z]\w*_) =", inspect.getsource(theirs)))
    members = sorted(attributes | {name for name in dir(theirs) if name[0] != "_" and not name.endswith("_request")})
    kinds["attributes and methods"] = [name for name in members if hasattr(fitted, name)]
    kinds["absent"] = [name for name in members if not hasattr(fitted, name)]
    for kind, names in kinds.items():
        print(f"{ours.__name__}, {kind}: {', '.join(names) or 'none'}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("texts", type=Path, help="a .parquet or .csv file")
    parser.add_argument("--column", default="text")
    parser.add_argument("--vectors", type=Path, help="a .npy file, or an .npz with X. By default, made from the texts")
    options = parser.parse_args()
    texts = read_texts(options.texts, options.column)
    vectors = read_vectors(options.vectors, texts)
    if len(vectors) != len(texts):
        parser.error(f"there are {len(texts):,} texts but {len(vectors):,} vectors")
    try_bertopic(texts, vectors)
    try_scanpy(vectors)

    import umap

    for ours, theirs in ((UMAP, umap.UMAP), (TSNE, manifold.TSNE), (PCA, decomposition.PCA)):
        sort_arguments(ours, theirs)


if __name__ == "__main__":
    main()
