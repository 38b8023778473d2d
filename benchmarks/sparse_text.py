"""Time and peak memory for a sparse 20,000 × 50,000 TF-IDF matrix of generated topics, under cosine.

python benchmarks/sparse_text.py
"""

import time

import numpy as np
from contenders import peak_megabytes
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from embedding_widget import TSNE, UMAP

DOCUMENTS, WORDS, LENGTH, TOPICS = 20_000, 50_000, 150, 20


def documents() -> tuple[csr_matrix, np.ndarray]:
    """Words follow Zipf's law. For a fifth of them, the ranking is the topic's own."""
    rng = np.random.default_rng(0)
    topics, frequencies = rng.integers(TOPICS, size=DOCUMENTS), 1 / np.arange(1, WORDS + 1)
    words = rng.choice(WORDS, (DOCUMENTS, LENGTH), p=frequencies / frequencies.sum())
    rankings = np.array([rng.permutation(WORDS) for _ in range(TOPICS)])
    words[:, : LENGTH // 5] = rankings[topics[:, None], words[:, : LENGTH // 5]]
    counts = csr_matrix((np.ones(words.size), (np.arange(words.size) // LENGTH, words.ravel())), (DOCUMENTS, WORDS))
    return TfidfTransformer().fit_transform(counts), topics


def main() -> None:
    X, topics = documents()
    print(f"{X.shape[0]:,} × {X.shape[1]:,}, {X.nnz:,} values")
    for kind in (TSNE, UMAP):
        kind(metric="cosine").fit(X[:2000])  # compiles
        began = time.perf_counter()
        Y = kind(metric="cosine").fit_transform(X)
        seconds, accuracy = time.perf_counter() - began, cross_val_score(KNeighborsClassifier(10), Y, topics).mean()
        print(f"{kind.__name__}: {seconds:.1f} s, accuracy {accuracy:.3f}, process's peak {peak_megabytes():.0f} MB")


if __name__ == "__main__":
    main()
