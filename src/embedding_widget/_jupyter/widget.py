"""The public widget. Each method checks its arguments and hands over to the part that does the work."""

import inspect
from collections.abc import Iterable
from difflib import get_close_matches
from functools import partial
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from .._data.read import read_table
from .._exploration import results
from .._exploration.arguments import SETTING_RULES, read_settings
from .._exploration.color import OWN_CLUSTERS
from .._exploration.runtime.background import finish_in_background
from .._export.code import constructor_call
from .._methods.checks import flag
from .._methods.registry import GIVEN, LIVE_RULES
from .._methods.settings import WIDGET_GLOBAL_WEIGHT, Settings
from .._numeric.arrays import Floats
from .._scene.details import RowDetails
from .._view import protocol
from .._view.messages import query
from .analysis_methods import AnalysisMethods
from .export_methods import ExportMethods
from .linked_maps import LinkedMaps
from .run_methods import RunMethods
from .trait_types import as_trait_errors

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
FIXED_ARGUMENTS = (
    "data", "metadata", "hover", "images", "encoder", "missing", "pca_components", "init", "random_state", "n_jobs",
    "autostart",
)  # fmt: skip


class EmbeddingWidget(RunMethods, AnalysisMethods, ExportMethods):
    """A t-SNE, UMAP or PCA map of your data that converges as you watch.

    >>> w = EmbeddingWidget(df)
    >>> w                    # shows at once; other cells can run meanwhile
    >>> w.perplexity = 50    # or drag the slider
    >>> w.selected           # the rows of df that you lassoed

    Every trait is a keyword too, such as `color`, `features`, `batch`, `method`, `perplexity` or `n_clusters`. The
    arguments below are fixed once the widget is made. Bad data raises ValueError or TypeError.

    Parameters
    ----------
    data : table, array, sparse matrix, AnnData, or list of texts or pictures
        One row for each point. It is never changed.
    metadata : DataFrame
        Columns to go with an array.
    hover : list of column names
        What the tooltip shows. By default, up to eight telling columns.
    images : column name, paths, bytes, PIL images, or an (n, h, w) or (n, h, w, 3 or 4) array
        A picture for each row. By default, a column of pictures.
    encoder : "auto", "builtin", a model's name or folder, or a function
        What turns texts or pictures into vectors. "auto" is a pretrained model if the `models` extra is installed.
    missing : "impute", "drop" or "raise"
        For rows with gaps. "impute", the default, uses the column's median.
    pca_components : int
        Reduce to this many components before the neighbour search.
    init : "pca", "random", "spectral" or an (n, 2) array
        Where the points start.
    random_state : int or None
        The same seed gives the same map, whatever the threads and pauses. The default is 0.
    n_jobs : int
        Threads. The default, -1, is as many as the process may use.
    autostart : bool
        If False, the run stays paused at its first picture.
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
        n_clusters: int | None = None,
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
        live |= {"global_weight": global_weight, "n_clusters": n_clusters}
        self._given = {
            "data": data,
            "metadata": metadata,
            "color": color,
            "hover": hover,
            "images": images,
            "init": init,
        }
        with as_trait_errors():
            live = {name: SETTING_RULES[name](name, value) for name, value in live.items()}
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

    def sweep(self, **one_parameter: Iterable[Any]) -> pd.DataFrame:
        """Fit each value of one parameter from scratch, as in ``sweep(perplexity=[5, 30, 100])``.

        The parameter may also be ``method`` or ``random_state``. Returns a row for each value, with its scores and its
        ``embedding``. The live map is left alone.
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
            linked = LinkedMaps(self._exploration, one, self.wait, self._look_traits(self._look()))
        self._comparisons.add(linked)
        return linked

    @query
    def _on_code(self) -> protocol.Code:
        state, colorings = self._exploration.state, self._exploration.colorings
        defaults = EmbeddingWidget.__init__.__kwdefaults__ or {}
        return {"code": constructor_call(state, colorings, self._look(), self._given, defaults, self)}


def _refuse_unknown(given: Iterable[str]) -> None:
    known = [*KEYWORD_TRAITS, *inspect.getfullargspec(EmbeddingWidget.__init__).kwonlyargs]
    for name in given:
        if name not in known:
            hint = "".join(f" Did you mean {close!r}?" for close in get_close_matches(name, known, n=1))
            raise TypeError(f"EmbeddingWidget() got an unexpected keyword argument {name!r}.{hint}")
