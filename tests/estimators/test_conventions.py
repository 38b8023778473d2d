"""scikit-learn's own checks, and life in its pipelines."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks
from support.searching import clusters

from embedding_widget import PCA, TSNE, UMAP

pytestmark = pytest.mark.filterwarnings("ignore:.*is too large for", "ignore:y is ignored")
DATA, LABELS = clusters(200, 6)
QUICK = [TSNE(max_iter=30), UMAP(n_epochs=20), PCA()]


@estimator_checks.parametrize_with_checks(QUICK)
def test_scikit_learns_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # or the array API check skips itself
    check(estimator)


@pytest.mark.filterwarnings("ignore:X .* feature names")
@pytest.mark.parametrize("estimator", QUICK, ids=repr)
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_dataframe_column_names_consistency,
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_global_output_transform_pandas,
        estimator_checks.check_set_output_transform_polars,
    ],
)
def test_scikit_learns_checks_of_tables(estimator, check):
    check(type(estimator).__name__, estimator)


@pytest.mark.parametrize("kind", [TSNE, UMAP, PCA])
def test_in_a_pipeline(kind):
    frame = pd.DataFrame(DATA, index=np.arange(200)[::-1]).add_prefix("x")
    pipeline = make_pipeline(StandardScaler(), kind(n_components=2), KNeighborsClassifier())
    pipeline.set_output(transform="pandas")
    pipeline = pickle.loads(pickle.dumps(clone(pipeline).fit(frame[:150], LABELS[:150])))
    assert pipeline.score(frame[150:], LABELS[150:]) > 0.9
    placed = pipeline[:-1].transform(frame[150:])
    assert placed.index.equals(frame.index[150:])
    assert list(placed) == [f"{kind.__name__.lower()}{axis}" for axis in (0, 1)]


@pytest.mark.parametrize("estimator", QUICK, ids=repr)
def test_a_failed_fit_leaves_the_estimator_as_it_was(estimator):
    estimator = clone(estimator)
    with pytest.raises(ValueError, match="identical"):
        estimator.fit(np.ones((9, 3)))
    with pytest.raises(NotFittedError):
        estimator.transform(DATA)
    before = estimator.fit(DATA).transform(DATA + 0.1)
    with pytest.raises(ValueError, match="identical"):
        estimator.fit(np.ones((9, 3)))
    np.testing.assert_array_equal(estimator.transform(DATA + 0.1), before)


@pytest.mark.parametrize("estimator", QUICK, ids=repr)
def test_bad_input_names_its_cause(estimator):
    frame = pd.DataFrame(DATA).add_prefix("x")
    with pytest.raises(ValueError, match="NaN"):
        clone(estimator).fit(frame.mask(frame > 5))
    with pytest.raises(ValueError, match=r"5 features.* expecting 6"):
        clone(estimator).fit(DATA).transform(DATA[:, :5])
    with pytest.raises(ValueError, match="other"):
        clone(estimator).fit(frame).transform(frame.rename(columns={"x2": "other"}))
