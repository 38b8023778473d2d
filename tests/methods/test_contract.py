"""What every method promises to whoever drives it."""

import multiprocessing
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.solvers import blobs, checkpoint, converge, dataset_of, engine_for, fit, run_to, step_until

from embedding_widget._methods.registry import METHODS
from embedding_widget._methods.settings import Settings

DATA = blobs(200)[0] * np.linspace(1, 3, 8, dtype=np.float32)
LARGE = blobs(3500)[0]  # enough for threads, and for t-SNE's mesh
CHANGES = {"tsne": {"perplexity": 12}, "umap": {"n_neighbors": 30}, "pca": {"standardize": True}}

pytestmark = pytest.mark.parametrize("method", [key for key, each in METHODS.items() if not each.is_given])


def test_a_run_goes_from_nothing_to_a_final_map(method):
    engine = engine_for(DATA, method=method)
    assert (engine.positions(), engine.loss(), engine.iteration, engine.converged) == (None, None, 0, False)
    while not engine.converged:
        before = engine.iteration
        assert (engine.progress is None) == (before > 0)
        assert before > 0 or 0 <= engine.progress.fraction <= 1
        engine.step()
        assert engine.iteration - before in (0, 1)
    positions = engine.positions()
    assert (positions.shape, positions.dtype) == ((200, 2), np.float32)
    assert (engine.progress, engine.scrubbed) == (None, False)
    assert (iterations := engine.iteration) == pytest.approx(engine.run_length, rel=0.4)
    assert (engine.explained_variance is None) == (method != "pca")

    engine.positions()[:] = 0
    engine.step()
    assert_array_equal(engine.positions(), positions)
    assert engine.iteration == iterations


def test_watching_interleaving_batches_and_threads_change_nothing(method):
    settings = {"method": method, "max_iterations": 150}
    alone = fit(LARGE, n_jobs=1, **settings)
    watched, other = engine_for(LARGE, n_jobs=3, **settings), engine_for(DATA, method=method)
    while not watched.converged:
        watched.step(1 + watched.iteration % 7)
        watched.loss()
        watched.positions()
        watched.update(Settings(n_jobs=3, **settings))
        other.step()
    assert_array_equal(watched.positions(), alone.positions())
    assert watched.loss() == alone.loss()


def test_a_change_goes_on_from_the_map_and_a_new_solver_on_the_same_dataset_starts_afresh(method):
    dataset = dataset_of(DATA)
    engine = fit(dataset, method=method)
    before, iteration = engine.positions(), engine.iteration
    engine.update(Settings(method, **CHANGES[method]))
    assert not engine.converged
    assert engine.progress is not None
    assert_array_equal(engine.positions(), before)
    assert converge(engine).iteration > iteration
    assert engine.scrubbed == (method != "pca")

    engine = engine_for(dataset, method=method, **CHANGES[method])
    assert_array_equal(converge(engine).positions(), fit(DATA, method=method, **CHANGES[method]).positions())
    assert not engine.scrubbed


@pytest.mark.parametrize("before", [{}, {"metric": "cosine"}, {"min_dist": 0.5}])
def test_a_change_at_any_step_before_the_first_iteration_equals_a_new_engine(method, before):
    wanted = Settings(method, max_iterations=10, **CHANGES[method])
    expected = fit(DATA, **vars(wanted)).positions()
    for steps in range(100):
        engine = engine_for(DATA, **{"method": method, "max_iterations": 10} | before)
        for _ in range(steps):
            engine.step()
        if engine.iteration > 0:
            break
        engine.update(wanted)
        assert_array_equal(converge(engine).positions(), expected)
        assert not engine.scrubbed


def test_another_methods_parameter_or_a_change_undone_leaves_it_converged(method):
    engine, settings = fit(DATA, method=method), Settings(method)
    for other in {"tsne", "umap"} - {method}:
        engine.update(replace(settings, **CHANGES[other]))
        assert engine.converged
    engine.update(replace(settings, **CHANGES[method]))
    engine.update(settings)
    assert engine.converged


@pytest.mark.parametrize("through", ["pickle", "adopt"])
def test_a_saved_map_is_final_until_a_change(method, through):
    saved = fit(DATA, method=method)
    if through == "pickle":
        engine = pickle.loads(pickle.dumps(saved))
    else:
        engine = engine_for(DATA, method=method)
        engine.adopt(checkpoint(saved))
    assert (engine.converged, engine.iteration, engine.loss()) == (True, saved.iteration, saved.loss())
    assert not engine.scrubbed
    assert_array_equal(engine.positions(), saved.positions())

    for each in (saved, engine):
        each.update(Settings(method, **CHANGES[method]))
    assert converge(engine).loss() == pytest.approx(converge(saved).loss(), rel=0.05)


def test_a_map_saved_mid_run_is_finished(method):
    saved = run_to(engine_for(DATA, method=method), 100)
    engine = engine_for(DATA, method=method)
    engine.adopt(checkpoint(saved))
    assert converge(engine).loss() == pytest.approx(converge(saved).loss(), rel=0.05)
    assert (engine.iteration, engine.scrubbed) == (saved.iteration, method != "pca")


def test_a_run_that_gives_up_its_memory_midway_ends_on_the_same_map(method):
    dataset = dataset_of(DATA)
    engine = run_to(engine_for(dataset, method=method), 130)
    before = engine.positions(), engine.loss()
    engine.release()
    dataset.release()
    assert_array_equal(engine.positions(), before[0])
    assert engine.loss() == before[1]
    assert_array_equal(converge(engine).positions(), fit(DATA, method=method).positions())
    assert not engine.scrubbed


def positions_on_two_threads(method):
    return fit(LARGE, method=method, n_jobs=2, max_iterations=5).positions()


@pytest.mark.skipif(sys.platform != "linux", reason="fork is safe only on Linux")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_gets_the_same_map(method):
    expected = positions_on_two_threads(method)
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    child = context.Process(target=lambda: results.put(positions_on_two_threads(method)), daemon=True)
    child.start()
    assert_array_equal(results.get(timeout=120), expected)
    child.join()


def test_the_first_picture_comes_before_numba(method):
    script = f"""
import sys, numpy as np
from embedding_widget._methods.registry import METHODS, Dataset, Settings
from embedding_widget._numeric.matrix import Matrix
dataset = Dataset(Matrix.from_array(np.random.default_rng(0).random((300, 5))))
engine = METHODS[{method!r}].solver(dataset, Settings({method!r}))
while engine.positions() is None:
    engine.step()
print("numba" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


def test_all_methods_start_with_the_same_orientation(method):
    engine = engine_for(DATA, method=method)
    picture = step_until(engine, lambda: engine.positions() is not None).positions()
    linear = fit(DATA, method="pca").positions()
    assert min(np.corrcoef(picture[:, axis], linear[:, axis])[0, 1] for axis in (0, 1)) > 0.99
