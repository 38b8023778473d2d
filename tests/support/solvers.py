"""Plain O(n²) versions of the methods' formulas, and short ways to drive a solver."""

import numpy as np
from scipy.optimize import brentq
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestNeighbors

from embedding_widget._methods.dataset import Dataset
from embedding_widget._methods.protocol import Checkpoint
from embedding_widget._methods.registry import METHODS
from embedding_widget._methods.settings import Settings
from embedding_widget._numeric.matrix import Matrix


def blobs(n, groups=4, width=8, gap=6.0, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.integers(groups, size=n)
    return (gap * np.eye(groups, width)[labels] + rng.standard_normal((n, width))).astype(np.float32), labels


def dataset_of(data, metric="euclidean"):
    return Dataset((Matrix.from_distances if metric == "precomputed" else Matrix.from_array)(data))


def engine_for(data, start=None, borrow=False, **settings):
    """A solver of rows, or of a dataset that other solvers share."""
    settings = Settings(**settings)
    dataset = data if isinstance(data, Dataset) else dataset_of(data, settings.metric)
    return METHODS[settings.method].solver(dataset, settings, start, borrow)


def checkpoint(solver):
    state = solver.positions(), solver.iteration, solver.converged, solver.loss(), solver.scrubbed, solver.bookmark()
    return Checkpoint(*state)


def check(dataset, settings):
    return METHODS[settings.method].check(dataset, settings)


def neighborhood(dataset, row, settings):
    return METHODS[settings.method].neighborhood(dataset, row, settings)


def step_until(engine, condition, most=1):
    for _ in range(20_000):
        if condition():
            return engine
        engine.step(most)
    raise AssertionError("the engine never got there")


def converge(engine):
    return step_until(engine, lambda: engine.converged, most=1000)


def run_to(engine, iteration):
    return step_until(engine, lambda: engine.converged or engine.iteration >= iteration)


def fit(data, **settings):
    return converge(engine_for(data, **settings))


def nearest(points, k):
    return NearestNeighbors(n_neighbors=k).fit(points).kneighbors(return_distance=False)


def recall(data, positions, k=10):
    return (nearest(data, k)[:, :, None] == nearest(positions, k)[:, None, :]).any(axis=2).mean()


def purity(positions, labels, k=5):
    return (labels[nearest(positions, k)] == labels[:, None]).mean()


def gaussian_row(distances, perplexity):
    """p(·|i) and σ."""

    def weights(log_sigma):
        terms = np.exp(-(distances**2 - distances.min() ** 2) / (2 * np.exp(2 * log_sigma)))
        return terms / terms.sum()

    def excess(log_sigma):
        p = weights(log_sigma)
        return -np.sum(p[p > 0] * np.log(p[p > 0])) - np.log(perplexity)

    log_sigma = brentq(excess, -80, 80)
    return weights(log_sigma), np.exp(log_sigma)


def fuzzy_row(distances, n_neighbors):
    """v(·|i), σ and ρ."""
    rho = distances[distances > 0].min()

    def weights(log_sigma):
        return np.exp(-np.maximum(distances - rho, 0) / np.exp(log_sigma))

    log_sigma = brentq(lambda each: weights(each).sum() - np.log2(n_neighbors), -80, 80)
    return weights(log_sigma), np.exp(log_sigma), rho


def directed(data, k, weigh, metric="euclidean"):
    distances = cdist(data, data, metric)
    np.fill_diagonal(distances, np.inf)
    weights = np.zeros_like(distances)
    for i, row in enumerate(distances):
        near = np.argsort(row)[:k]
        weights[i, near] = weigh(row[near])[0]
    return weights


def student(positions):
    w = 1 / (1 + cdist(positions, positions, "sqeuclidean"))
    np.fill_diagonal(w, 0)
    return w


def weighted_offsets(weights, positions):
    """Σⱼ weights[i, j] · (yᵢ - yⱼ)."""
    positions = positions.astype(np.float64)
    return weights.sum(axis=1)[:, None] * positions - weights @ positions


def relative_error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)
