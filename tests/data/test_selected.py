"""Whatever the index, the dropped rows and the kind of table, `selected` holds exactly the chosen rows."""

import anndata
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from support.tables import TABLE_KINDS, as_pandas, flowers

from embedding_widget import EmbeddingWidget

INDEXES = {
    "default": lambda order: pd.RangeIndex(len(order)),
    "shuffled": pd.Index,
    "offset": lambda order: pd.Index(order * 3 - 5),
    "float": lambda order: pd.Index(np.where(order == 0, np.nan, order / 2)),
    "string": lambda order: pd.Index([f"row {each}" for each in order]),
    "dates": lambda order: pd.to_datetime(order, unit="D"),
    "duplicated": lambda order: pd.Index(order // 2),
    "multi-level": lambda order: pd.MultiIndex.from_arrays([np.array(["x", "y"])[order % 2], order // 2]),
}


@st.composite
def cases(draw):
    n = draw(st.integers(8, 30))
    rows = st.integers(0, n - 1)
    index = INDEXES[draw(st.sampled_from(list(INDEXES)))](np.array(draw(st.permutations(range(n)))))
    frame = flowers(n).assign(tag=[f"#{row}" for row in range(n)])
    dropped = sorted(draw(st.sets(rows, max_size=n // 2)))
    frame.loc[dropped, "b"] = np.nan
    return frame.set_axis(index), dropped, sorted(draw(st.sets(rows)))


def arguments(frame, kind):
    if kind == "array":
        return {"data": frame[list("abcd")].to_numpy(), "metadata": frame}
    if kind == "vectors":
        return {"data": frame.assign(vector=list(frame[list("abcd")].to_numpy()))}
    if kind == "anndata":
        obs = frame.set_axis([f"cell {label}" for label in frame.index])
        return {"data": anndata.AnnData(frame[list("abcd")].to_numpy(), obs)}
    return {"data": TABLE_KINDS[kind](frame)}


@pytest.mark.filterwarnings("ignore:Observation names are not unique", "ignore:invalid value encountered in cast")
@settings(max_examples=120, derandomize=True, deadline=None, database=None)
@given(cases(), st.sampled_from([*TABLE_KINDS, "array", "vectors", "anndata"]), st.booleans())
def test_selected_holds_exactly_the_chosen_rows(case, kind, drill):
    frame, dropped, chosen = case
    given_as = arguments(frame, kind)
    source = given_as.get("metadata", given_as["data"].obs if kind == "anndata" else given_as["data"])
    mask = np.isin(np.arange(len(frame)), chosen)
    selections = [chosen[::-1], mask]
    if isinstance(source, pd.DataFrame):
        selections += [pd.Series(mask, source.index), *([source.index[mask]] if source.index.is_unique else [])]

    widget = EmbeddingWidget(**given_as, method="pca", missing="drop").wait(60)
    try:
        on_map = np.delete(np.arange(len(frame)), dropped)
        if drill:
            widget.selection = on_map = on_map[1:]
            widget.drill_down()
        assert_array_equal(np.flatnonzero(np.isfinite(widget.wait(60).embedding[:, 0])), on_map)
        for selection in selections:
            widget.selection = []
            widget.selection = selection
            assert widget.selection == chosen
            assert type(widget.selected) is type(source)
            assert as_pandas(widget.selected)["tag"].tolist() == [f"#{row}" for row in chosen]
            assert_array_equal(as_pandas(widget.to_frame())["map_selected"], mask)
        if isinstance(source, pd.DataFrame):
            pd.testing.assert_frame_equal(widget.selected, source.iloc[chosen])
    finally:
        widget.close()
