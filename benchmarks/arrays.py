"""The arrays that the benchmarks map. What is slow to make is kept in the cache."""

import gzip
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory

CACHE = Path(__file__).with_name("output") / "cache"
FASHION, WORDNET = Path("/usr/share/datasets/fashion-mnist"), Path("/usr/share/wordnet")
cached = Memory(CACHE, verbose=0).cache
Labelled = tuple[np.ndarray, np.ndarray]


@cached
def _reduced(X: np.ndarray) -> np.ndarray:
    from sklearn.decomposition import PCA

    return PCA(50, random_state=0).fit_transform(X)


@cached
def _fashion50() -> Labelled:
    """Fashion-MNIST's 70,000 images, train then test, divided by 255 and reduced to 50 principal components."""

    def read(kind: str, header: int) -> np.ndarray:
        files = [FASHION / f"{part}-{kind}-ubyte.gz" for part in ("train", "t10k")]
        return np.concatenate([np.frombuffer(gzip.decompress(f.read_bytes()), np.uint8, offset=header) for f in files])

    return _reduced.func(read("images-idx3", 16).reshape(-1, 784) / 255), read("labels-idx1", 8)


@cached
def text_vectors(texts: list[str]) -> np.ndarray:
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2").encode(texts, normalize_embeddings=True)


def texts_and_vectors(data: Path, name: str) -> tuple[pd.DataFrame, np.ndarray]:
    table = pd.read_parquet(data / f"{name}.parquet")
    return table, text_vectors(table["text"].tolist())


def _wordnet() -> Labelled:
    """100,000 definitions, labelled by their lexicographer's file."""
    files = [WORDNET / f"data.{part}" for part in ("noun", "verb", "adj", "adv")]
    lines = [line for file in files for line in file.read_text().splitlines() if not line.startswith(" ")]
    labels = {line.partition("| ")[2].partition('; "')[0].strip(): line.split()[1] for line in lines}
    texts = [str(text) for text in np.random.default_rng(0).permutation(list(labels))[:100_000]]
    return text_vectors(texts), np.array([labels[text] for text in texts])


def _widened(X: np.ndarray, y: np.ndarray) -> Labelled:
    """Pass the vectors through a random layer, which gives them 1,024 dimensions of full rank."""
    wide = np.tanh(X @ np.random.default_rng(0).normal(0, 1.5, (X.shape[1], 1024)).astype(np.float32))
    return wide / np.linalg.norm(wide, axis=1, keepdims=True), y


@cached
def _enlarged(X: np.ndarray, y: np.ndarray, rows: int) -> Labelled:
    """All rows and then new ones, each a random blend of a row and two of its 15 nearest.

    Blends fill in the data's own manifold. Copies with a little noise would form tight clumps, an easier problem.
    """
    from sklearn.neighbors import NearestNeighbors

    nearest = NearestNeighbors(n_neighbors=15).fit(X).kneighbors(return_distance=False)
    rng = np.random.default_rng(0)
    source = rng.integers(len(X), size=rows - len(X))
    shares = rng.dirichlet(np.ones(3), size=len(source)).astype(np.float32)
    blends = shares[:, :1] * X[source]
    for column in (1, 2):
        blends += shares[:, column, None] * X[nearest[source, rng.integers(15, size=len(source))]]
    return np.concatenate([X, blends]), np.concatenate([y, y[source]])


def _stored(path: Path) -> Labelled:
    with np.load(path) as stored:
        return stored["X"].reshape(len(stored["y"]), -1), stored["y"]


def _mnist50(data: Path) -> Labelled:
    X, y = _stored(data / "mnist.npz")
    return _reduced(X[:10_000]), y[:10_000]


def _zeisel50(data: Path) -> Labelled:
    import anndata

    cells = anndata.read_h5ad(data / "zeisel.h5ad")
    totals = (X := cells.to_df().to_numpy()).sum(axis=1, keepdims=True)
    return _reduced(np.log1p(X / totals * np.median(totals))), cells.obs["cell_type"].to_numpy(str)


def _banking77(data: Path) -> Labelled:
    table, vectors = texts_and_vectors(data, "banking77")
    return vectors, table["category"].to_numpy(str)


SETS: dict[str, Callable[[Path], Labelled]] = {
    "mammoth": lambda data: _stored(data / "mammoth_10k.npz"),
    "COIL-20": lambda data: _stored(data / "coil20.npz"),
    "zeisel-50": _zeisel50,
    "MNIST-50": _mnist50,
    "MNIST": lambda data: _stored(data / "mnist.npz"),
    "Fashion-50": lambda _: _fashion50(),
    "banking77": _banking77,
    "WordNet": lambda _: _wordnet(),
    "WordNet-1024": lambda _: _widened(*_wordnet()),
}


def load(data: Path, name: str, rows: int | None = None) -> Labelled:
    """Dense float32 features and integer labels. Text vectors have length 1, so their distance goes by direction."""
    X, y = SETS[name](data)
    X, y = np.ascontiguousarray(X, np.float32), np.unique(y, return_inverse=True)[1].ravel()
    return _enlarged(X, y, rows) if rows and rows > len(X) else (X[:rows], y[:rows])
