"""The data that a benchmark's `--data` names."""

import gzip
from pathlib import Path

import numpy as np
from joblib import Memory

CACHE = Path(__file__).with_name("output") / "cache"
HELP = "an .npz with X and y, an .h5ad, or a folder of the Fashion-MNIST files (which gives Fashion-50)"


def fashion50(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    """Fashion-MNIST's 70,000 images, train then test, divided by 255 and reduced to 50 principal components."""
    from sklearn.decomposition import PCA

    def read(kind: str, header: int) -> np.ndarray:
        files = [folder / f"{part}-{kind}-ubyte.gz" for part in ("train", "t10k")]
        return np.concatenate([np.frombuffer(gzip.decompress(f.read_bytes()), np.uint8, offset=header) for f in files])

    images = read("images-idx3", 16).reshape(-1, 784) / 255
    return PCA(50, svd_solver="covariance_eigh").fit_transform(images), read("labels-idx1", 8)


def _annotated(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """X as it is stored, labelled by the first column of `obs` that is not numeric."""
    import anndata

    cells = anndata.read_h5ad(path)
    return cells.to_df().to_numpy(), cells.obs.select_dtypes(exclude="number").iloc[:, 0].to_numpy(str)


def enlarged(X: np.ndarray, y: np.ndarray, rows: int) -> tuple[np.ndarray, np.ndarray]:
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


def load(path: Path, rows: int | None = None, cache: Path | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Dense float32 features and integer labels. What is slow to make is kept in `cache`."""
    cached = Memory(cache, verbose=0).cache
    if path.is_dir():
        X, y = cached(fashion50)(path)
    elif path.suffix == ".h5ad":
        X, y = _annotated(path)
    else:
        with np.load(path) as arrays:
            X, y = arrays["X"], arrays["y"]
    X = np.ascontiguousarray(X.reshape(len(X), -1), dtype=np.float32)
    y = np.unique(y, return_inverse=True)[1].ravel()
    return cached(enlarged)(X, y, rows) if rows and rows > len(X) else (X[:rows], y[:rows])


def load_reduced(spec: str, cache: Path | None = None) -> tuple[str, np.ndarray, np.ndarray]:
    """A name, features and labels for `path:rows:components`. An .h5ad holds counts, which are normalised."""
    from sklearn.decomposition import PCA

    name, rows, components = [*spec.split(":"), "", ""][:3]
    path = Path(name)
    X, y = load(path, int(rows) if rows else None, cache)
    if path.suffix == ".h5ad":
        totals = X.sum(axis=1, keepdims=True)
        X = np.log1p(X / totals * np.median(totals))
    if components:
        X = PCA(int(components), random_state=0).fit_transform(X)
    return "Fashion-50" if path.is_dir() else path.stem, np.ascontiguousarray(X, np.float32), y
