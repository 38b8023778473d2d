"""The public widget. Each method checks its arguments and hands over to the part that does the work."""

import asyncio
import inspect
import time
from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn, Self

import numpy as np
import pandas as pd

from .._data.read import read_table
from .._exploration import answers, results
from .._exploration.analyses import fidelity_of
from .._exploration.arguments import read_settings
from .._exploration.color import OWN_CLUSTERS
from .._exploration.labelings import labeling
from .._exploration.level import Level
from .._exploration.runtime.background import finish_in_background
from .._exploration.runtime.locks import SLICE_SECONDS
from .._exploration.runtime.run import Run
from .._export import saved
from .._export.code import constructor_call
from .._export.figure import plot_colorings
from .._export.files import FilePath
from .._export.page import write_page
from .._methods.checks import count, flag, optional
from .._methods.registry import GIVEN, LIVE_RULES
from .._methods.settings import WIDGET_GLOBAL_WEIGHT, Settings
from .._numeric.arrays import Floats
from .._scene.details import RowDetails
from .._view import protocol
from .._view.messages import query
from .linked_maps import LinkedMaps
from .synced import SyncedWidget
from .trait_types import as_trait_errors

if TYPE_CHECKING:
    from matplotlib.figure import Figure

KEYWORD_TRAITS = (
    "layout",
    "tooltip",
    "tabbable",
    "point_size",
    "opacity",
    "selection",
    "groups",
    "palette",
    *LIVE_RULES,
)
AS_IN_THE_VIEW: Any = ...
FIXED_ARGUMENTS = (
    "data", "metadata", "hover", "images", "missing", "pca_components", "init", "random_state", "n_jobs", "autostart",
)  # fmt: skip


class EmbeddingWidget(SyncedWidget):
    """A t-SNE, UMAP or PCA map of your data that converges as you watch.

    >>> w = EmbeddingWidget(df)
    >>> w                    # shows at once; other cells can run meanwhile
    >>> w.perplexity = 50    # or drag the slider
    >>> w.selected           # the rows of df that you lassoed

    Parameters
    ----------
    data : DataFrame (pandas, polars, pyarrow), array, sparse matrix or AnnData
        One row per point. It is never changed.
    features : list of column names, a column of vectors, or an AnnData ``obsm`` key
        What to embed. By default a table's numbers, dates and categories, without its ids and the label in `color`.
    prepare : "auto", "table", "counts" or None
        "table" puts columns on one scale and encodes categories, and "counts" normalises and reduces raw counts.
        "auto" picks what suits the data. None maps the values as they are.
    coordinates : (n, 2) array, two column names or an ``obsm`` key
        A map that exists already. It is shown as it is, under ``method="given"``.
    batch : column name or list of them
        Its effect is taken out of the distances, as by Harmony. It is never a feature.
    layer : "raw" or a layer's name
        For an AnnData: where genes are read for colours and `explain`.
    metadata : DataFrame
        Columns to go with an array, one row for each of its rows.
    color : column name, one value per row, "map_cluster", "map_group" or "map_fidelity"
    groups : dict from name to rows, column name, one value per row, or "map_cluster"
        By default, a ``map_group`` column of the data.
    palette : dict from category to colour, list of colours, or the name of a colour map
    resolution : float
        Higher gives more clusters.
    hover : list of column names
        What the tooltip shows.
    images : (n, h, w) or (n, h, w, 3 or 4) array
        A picture for each row.
    method : "tsne", "umap", "pca" or "given"
        By default "tsne", or "given" if there are coordinates.
    perplexity, exaggeration : float
        For t-SNE: about how many neighbours a point attends to, and the factor on attraction after the early phase.
    n_neighbors : int, min_dist : float
        For UMAP: the size of a neighbourhood, and how tightly points may pack.
    global_weight : float
        For both: from 0 to 1, how far large distances count. 0 is the method as published.
    metric : "euclidean", "cosine", "correlation", "manhattan", "jaccard", "hamming", "hellinger" or "precomputed"
    standardize : bool
        Scale each feature to unit variance.
    missing : "impute", "drop" or "raise"
        For rows with gaps. "impute" uses the column's median. Dropped rows keep their place and get NaN coordinates.
    pca_components : int
        Reduce to this many components before the neighbour search.
    init : "pca", "random", "spectral" or an (n, 2) array
    random_state : int
        The same seed gives the same map, whatever the threads and pauses.
    n_jobs : int
        Threads; -1 is all cores.
    autostart : bool
        If False, the run stays paused at its first picture.
    height : int
        Of the view, in pixels.
    """

    def __init__(
        self,
        data: Any,
        *,
        features: Any = None,
        prepare: str | None = "auto",
        coordinates: Any = None,
        layer: str | None = None,
        batch: Any = None,
        encoder: Any = "auto",
        metadata: Any = None,
        color: Any = OWN_CLUSTERS,
        hover: Any = None,
        images: Any = None,
        method: str | None = None,
        perplexity: float = Settings.perplexity,
        exaggeration: float = Settings.exaggeration,
        n_neighbors: int = Settings.n_neighbors,
        min_dist: float = Settings.min_dist,
        global_weight: float = WIDGET_GLOBAL_WEIGHT,
        metric: str = Settings.metric,
        standardize: bool = Settings.standardize,
        resolution: float = Settings.resolution,
        missing: str = "impute",
        pca_components: int | None = None,
        init: Any = "pca",
        random_state: int | None = 0,
        n_jobs: int | None = -1,
        autostart: bool = True,
        height: int = 520,
        **kwargs: Any,
    ) -> None:
        _refuse_unknown(kwargs)
        if method is None:
            method = Settings.method if coordinates is None else GIVEN
        live = {name: kwargs.pop(name) for name in kwargs.keys() & LIVE_RULES}
        live |= {"method": method, "perplexity": perplexity, "exaggeration": exaggeration, "n_neighbors": n_neighbors}
        live |= {"min_dist": min_dist, "metric": metric, "standardize": standardize, "resolution": resolution}
        live["global_weight"] = global_weight
        self._given = {
            "data": data,
            "metadata": metadata,
            "color": color,
            "hover": hover,
            "images": images,
            "init": init,
        }
        with as_trait_errors():
            live = {name: LIVE_RULES[name](name, value) for name, value in live.items()}
            playing = flag("autostart", autostart)
            table = read_table(
                data,
                features=features,
                metadata=metadata,
                color=color,
                missing=missing,
                metric=metric,
                prepare=prepare,
                coordinates=coordinates,
                layer=layer,
                batch=batch,
                encoder=encoder,
            )
            settings = read_settings(table, live, pca_components, init, random_state, n_jobs)
        details = partial(RowDetails, hover=hover, images=images)
        if color is OWN_CLUSTERS and table.pipeline is None:
            color = None
        with as_trait_errors():
            self._connect(table, details, settings, playing, {"color": color, "height": height, **kwargs})

    def __setattr__(self, name: str, value: Any) -> None:
        if name in FIXED_ARGUMENTS and not hasattr(type(self), name):
            raise AttributeError(
                f"{name} is fixed when the widget is made. Pass it as EmbeddingWidget(..., {name}=...)."
            )
        super().__setattr__(name, value)

    def __getstate__(self) -> NoReturn:
        raise TypeError(
            "A widget has threads and a view, so it cannot be pickled. Keep its work with w.save(path), and "
            "take it up again with restore(path). For a model to pickle, use the TSNE or UMAP estimator."
        )

    # Results.

    @property
    def embedding(self) -> Floats:
        """The current coordinates: an (n, 2) copy in input order, NaN for rows that are not on the map."""
        return self._level.embedding()

    @property
    def prepared(self) -> Any:
        """The matrix that distances are measured in: a copy, with one row for each row of the data.

        Blocks until it is known. A row that is off the map is NaN, and a sparse matrix that stays sparse is CSR.
        """
        level = self._level
        pipeline = level.table.require_pipeline()
        finish_in_background(pipeline.work.pieces())
        return pipeline.every_row(level.table.n_rows, level.settings.standardize)

    @property
    def iteration(self) -> int:
        """How many times the optimizer has moved the points of this map."""
        return self._level.run.current().iteration

    @property
    def loss(self) -> float | None:
        """t-SNE: KL(P‖Q). UMAP: cross-entropy. PCA: the unexplained share of variance. None before it is known."""
        return self._level.run.current().trace.loss

    @property
    def loss_history(self) -> pd.DataFrame:
        """The loss of this map so far, with the columns ``iteration`` and ``loss``."""
        return results.loss_history(self._level)

    @property
    def selected(self) -> Any:
        """The selected rows, with all their columns and their index, in the kind of table that came in."""
        level = self._level
        return level.table.rows(np.flatnonzero(level.selection))

    @property
    def notices(self) -> list[str]:
        """What you may want to act on: rows and columns that were left out, guesses, and clamped values."""
        return self._exploration.notices()

    def to_frame(self) -> Any:
        """All rows, plus ``map_x``, ``map_y``, ``map_selected`` and, if any, ``map_cluster`` and ``map_group``.

        The coordinates are the current ones. For the final ones, call `wait` first.
        """
        return results.labelled_table(self._exploration.state, self._exploration.colorings)

    def write_to(self, adata: Any, key: str = "map") -> None:
        """Put the map in ``obsm["X_<key>"]``, and any clusters and groups in ``obs``, as scanpy's plots want."""
        results.write_annotations(adata, key, self._exploration.state, self._exploration.colorings)

    # The run.

    def wait(self, timeout: float | None = None) -> Self:
        """Block until the map has converged for the current parameters, and return the widget.

        Starts or resumes the run if need be, and returns early if an observer calls `pause`.
        Raises the run's error, or TimeoutError after `timeout` seconds.
        """
        with closing(self._until_converged(timeout)) as turns:
            for run, seconds in turns:
                run.wait(seconds)
        return self

    async def settled(self, timeout: float | None = None) -> Self:
        """Like `wait`, but the kernel stays free to serve the view: ``await w.settled()``."""
        with closing(self._until_converged(timeout)) as turns:
            for _run, seconds in turns:
                await asyncio.sleep(seconds / 5)
        return self

    def pause(self) -> None:
        """Hold the map still. Changes of parameters take effect on `resume`."""
        self._paused_by_code = True
        self._exploration.pause()

    def resume(self) -> None:
        """Go on with a paused run."""
        self._set_going(partial(self._exploration.play, True))

    def step(self, n: int = 1) -> None:
        """Run `n` iterations, block until they are done, and stay paused."""
        self._paused_by_code = True
        self._exploration.step(_count("n", n))

    def restart(self) -> None:
        """Run from scratch. The result equals that of a new widget with the same parameters."""
        self._set_going(self._exploration.restart)

    # Understanding the map.

    def neighbors(self, i: int) -> pd.DataFrame:
        """Row `i`'s neighbours in the data, nearest first: ``position``, ``distance`` and ``weight``.

        The weight is p(j|i) for t-SNE and v(j|i) for UMAP. ``attrs`` holds ``sigma`` and, for UMAP, ``rho``.
        """
        return answers.neighbors(self._level, _count("i", i, 0))

    def fidelity(self, k: int = 10) -> Floats:
        """For each row, the share of its `k` nearest neighbours in the data that are so on the map too."""
        level = self._level
        return finish_in_background(fidelity_of(level, _count("k", k, 1, len(level.measured.rows) - 1)))

    def explain(self, top: int = 10, *, kind: str = "features", versus: Any = None, by: Any = None) -> pd.DataFrame:
        """What best separates the selection from the rest of the map, strongest first.

        ``auc`` is above 0.5 where the selection is higher, and below it where the selection is lower.

        Parameters
        ----------
        kind : "features", "categories" or "words"
            For the last two, ``value`` holds the level or word, and the means are the shares of rows that have it.
        versus : a group's name, or anything that ``selection`` takes
            Compare with these rows instead of the rest.
        by : column name, "map_cluster" or "map_group"
            Explain each of its classes instead of the selection, with a further column ``group``.
        """
        exploration = self._exploration
        return answers.explanation(exploration.state, exploration.colorings, _count("top", top), kind, versus, by)

    def cluster(self) -> pd.DataFrame:
        """Block until the clusters at the current ``resolution`` are known, and list them, largest first.

        The columns are ``cluster``, ``name``, ``size``, ``separation`` (0 to 1) and ``separate``, which is False for a
        slice of a continuum. From now on `to_frame` has ``map_cluster``.
        """
        return answers.cluster_table(self._exploration.clusters())

    def place(self, rows: Any, label: Any = None) -> pd.DataFrame | None:
        """Mark new rows on the map, until ``place(None)``, and say where they belong.

        Parameters
        ----------
        rows : rows like those of the data, one vector, or None
        label : column name, one value per row of the data, or "map_group"
            Carry these labels over to the new rows, by a vote of their 10 nearest rows.

        Returns
        -------
        DataFrame
            ``map_x``, ``map_y``, the position of the ``nearest`` mapped row, its ``distance``, ``novelty`` (the share
            of mapped rows that lie closer to their neighbours), ``cluster`` and ``cluster_name``. With `label`, also
            ``label`` and ``confidence``, which is its share of the vote.
        """
        exploration, colorings = self._exploration, self._exploration.colorings
        if rows is None:
            exploration.mark(None)
            return None
        classes = None if label is None else labeling(exploration.state, colorings, label, "label")
        placed, new_rows = exploration.place(rows)
        return answers.placed_table(placed, new_rows.labels, colorings.clusters.current(exploration.state), classes)

    def audit(self, column: Any) -> pd.DataFrame:
        """Every labelled row, those first whose neighbours in the data disagree most with their label.

        The columns are ``position``, ``label``, ``suggested`` and ``disagreement`` (0 to 1).
        """
        return answers.audit_table(self._exploration.state, self._exploration.colorings, column)

    def drill_down(self) -> None:
        """Re-embed only the selected rows, starting from where they are. `back` undoes it."""
        self._exploration.drill_down()

    def back(self) -> None:
        """Return to the map, parameters and selection from before the last `drill_down`."""
        self._exploration.back()

    def sweep(self, **one_parameter: Iterable[Any]) -> pd.DataFrame:
        """Fit each value of one parameter from scratch, as in ``sweep(perplexity=[5, 30, 100])``.

        The parameter may also be ``method`` or ``random_state``.
        Returns a row per value, with its scores and its ``embedding``. The live map is left alone.
        Compare the scores, not ``loss``: each value has a loss function of its own.
        """
        with as_trait_errors():
            return results.swept(self._level, one_parameter)

    def compare(self, **one: Any) -> LinkedMaps:
        """Two to six live maps side by side, with one selection and one hover.

        ``compare(perplexity=[5, 30, 100])`` fits each value, as do ``method``, ``random_state`` and the method's other
        parameters; "Use" in a caption adopts that map here. ``compare(color=[...])`` colours this map in several
        ways, and ``compare(split="batch")`` shows it once for each value of a column.
        """
        with as_trait_errors():
            linked = LinkedMaps(self._exploration, one, self.wait, {**self._appearance(), "_names": self._names})
        self._comparisons.add(linked)
        return linked

    # Groups.

    def name_selection(self, name: str) -> None:
        """Put the selected rows in the group `name`. A row has one group, and the latest wins."""
        self._exploration.name_selection(name)

    def rename_group(self, old: str, new: str, *, merge: bool = False) -> None:
        """Give a group a name that no other group has or, with `merge`, join it to the group of that name."""
        self._exploration.rename_group(old, new, merge=flag("merge", merge))

    def remove_group(self, name: str) -> None:
        """Dissolve a group. Its rows stay on the map."""
        self._exploration.edit_groups(lambda groups: groups.without(name))

    # Exports and saving.

    def plot(self, ax: Any = None, *, color: Any = AS_IN_THE_VIEW, names: bool | None = AS_IN_THE_VIEW) -> "Figure":
        """Draw the map as it is now with matplotlib, with its legend and selection, and return the figure.

        `color` is one colouring, or a list for panels, and then `ax` needs an Axes for each. `names` says whether
        categories are named on the map. Both are as in the view by default.
        """
        look = self._look()
        if names is not AS_IN_THE_VIEW:
            look = replace(look, names=optional(flag)("names", names))
        return plot_colorings(self._exploration, self.color if color is AS_IN_THE_VIEW else color, ax, look)

    def to_html(self, path: FilePath, *, columns: Any = None, colors: Any = None, title: str | None = None) -> None:
        """Write the rows on the map as one page that works offline, and print what went into it.

        Parameters
        ----------
        columns : list of column names
            What the reader may see of each row. By default, the ``hover`` that you passed, or else no column.
        colors : list of anything that ``color`` takes
            The colourings that the reader may choose from. By default, the one in the view.
        """
        state, colorings = self._exploration.state, self._exploration.colorings
        print(write_page(path, state, colorings, self._look(), columns=columns, colors=colors, title=title))

    def save(self, path: FilePath) -> None:
        """Write the map, parameters, selection, groups, colours and camera to an ``.npz``. The data is not in it."""
        saved.save(path, self._exploration.state, self._look())

    def restore(self, path: FilePath) -> None:
        """Take up what `save` wrote, without recomputing. Raises ValueError if the file is not of this data."""
        if look := saved.restore(path, self._exploration):
            self.point_size, self.opacity, self.height, self._names = (
                look.point_size,
                look.opacity,
                look.height,
                look.names,
            )

    @property
    def _level(self) -> Level:
        return self._exploration.state.level

    def _appearance(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("point_size", "opacity", "height")}

    @query
    def _on_code(self) -> protocol.Code:
        state, colorings = self._exploration.state, self._exploration.colorings
        defaults = EmbeddingWidget.__init__.__kwdefaults__ or {}
        return {"code": constructor_call(state, colorings, self._look(), self._given, defaults, self)}

    def _until_converged(self, timeout: float | None) -> Generator[tuple[Run, float], None, None]:
        """Yield the run to wait on and for how long, until the map has converged."""
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        resumed, self._paused_by_code = None, False
        with self._presence.waiting():
            while not (run := self._level.run).finished():
                # A pause from the view holds meanwhile; only a level that is new to this wait is resumed.
                if self._level.rows is not resumed:
                    resumed = self._level.rows
                    self._exploration.play(True)
                # Nobody would resume a pause by an observer, once that has returned.
                if self._paused_by_code and self._status_feed.deliver() and not self._level.playing:
                    break
                if (left := deadline - time.monotonic()) <= 0:
                    raise TimeoutError(f"The map has not converged after {timeout:g} s. The run goes on.")
                yield run, min(left, SLICE_SECONDS)
            self._flush()
            self._picture.settle()


def _refuse_unknown(given: Iterable[str]) -> None:
    known = [*KEYWORD_TRAITS, *inspect.getfullargspec(EmbeddingWidget.__init__).kwonlyargs]
    for name in given:
        if name not in known:
            hint = "".join(f" Did you mean {close!r}?" for close in get_close_matches(name, known, n=1))
            raise TypeError(f"EmbeddingWidget() got an unexpected keyword argument {name!r}.{hint}")


def _count(name: str, value: object, *bounds: int) -> int:
    with as_trait_errors():
        return count(name, value, *bounds)
