"""The public face. Each method checks its arguments and hands over to the part that does the work."""

import asyncio
import inspect
import os
import time
from collections.abc import Callable, Generator, Hashable, Iterable
from contextlib import closing
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from .._analysis.sweep import sweep
from .._export.figure import draw_figure
from .._export.page import write_page
from .._export.saved import read_work, write_work
from .._methods.settings import PARAMETERS, Settings
from .._numeric.arrays import Floats
from .._numeric.work import finish
from .._runner.runner import SLICE_SECONDS, Runner
from .._scene.details import RowDetails
from .._table.read import read_table
from .arguments import read_init, read_jobs, read_seed, refuse_unknown
from .groups import Groups
from .messages import Messages
from .synced import SyncedWidget
from .trait_types import choice, flag, refusing, whole_number

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

KEYWORD_TRAITS = ("layout", "tooltip", "tabbable", "point_size", "opacity", "selection")


class EmbeddingWidget(SyncedWidget):
    """A t-SNE, UMAP or PCA map of your data that converges as you watch.

    >>> w = EmbeddingWidget(df, color="species")
    >>> w                    # shows at once; other cells can run meanwhile
    >>> w.perplexity = 50    # or drag the slider
    >>> w.selected           # the rows of df that you lassoed

    Parameters
    ----------
    data : DataFrame (pandas, polars, pyarrow), array, sparse matrix or AnnData
        One row per point. It is never changed.
    features : list of column names, a column of vectors, or an AnnData ``obsm`` key
        What to embed. By default, the numeric and bool columns. ``notices`` says what was left out.
    metadata : DataFrame
        Columns to go with an array, one row for each of its rows.
    color : column name, or one value per row
    hover : list of column names
        What the tooltip shows.
    images : (n, h, w) or (n, h, w, 3 or 4) array
        A picture for each row.
    method : "tsne", "umap" or "pca"
    perplexity, exaggeration : float
        For t-SNE: about how many neighbours a point attends to, and the factor on attraction after the early phase.
    n_neighbors : int, min_dist : float
        For UMAP: the size of a neighbourhood, and how tightly points may pack.
    metric : "euclidean", "cosine", "correlation", "manhattan" or "precomputed"
    standardize : bool
        Scale each feature to unit variance.
    missing : "drop", "impute" or "raise"
        For rows with gaps. Dropped rows keep their place and get NaN coordinates; "impute" uses the column's median.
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
        metadata: Any = None,
        color: Any = None,
        hover: Any = None,
        images: Any = None,
        method: str = "tsne",
        perplexity: float = 30.0,
        exaggeration: float = 1.0,
        n_neighbors: int = 15,
        min_dist: float = 0.1,
        metric: str = "euclidean",
        standardize: bool = False,
        missing: str = "drop",
        pca_components: int | None = None,
        init: Any = "pca",
        random_state: int | None = 0,
        n_jobs: int | None = -1,
        autostart: bool = True,
        height: int = 520,
        **kwargs: Any,
    ) -> None:
        refuse_unknown(kwargs, [*KEYWORD_TRAITS, *inspect.getfullargspec(EmbeddingWidget.__init__).kwonlyargs])
        self.method, self.metric, self.standardize = method, metric, standardize
        self.perplexity, self.exaggeration = perplexity, exaggeration
        self.n_neighbors, self.min_dist = n_neighbors, min_dist
        self.color, self.height = color, height
        playing = flag("autostart", autostart)
        missing = choice("missing", missing, ("drop", "impute", "raise"))
        fixed: dict[str, Any] = {
            "pca_components": None if pca_components is None else whole_number("pca_components", pca_components, 1),
            "seed": read_seed(random_state),
            "n_jobs": read_jobs(n_jobs),
        }
        table = read_table(data, features=features, metadata=metadata, color=color, missing=missing, metric=metric)
        settings = Settings(**(self._parameters() | fixed), init=read_init(init, table))
        self._data_arguments = {
            "features": features,
            "metadata": metadata,
            "hover": hover,
            "images": images,
            "missing": missing,
        }
        self._connect(table, RowDetails(table, hover, images), settings, **kwargs)
        messages = Messages(self)
        self.on_msg(lambda _widget, content, _buffers: messages.receive(content))
        self._exploration.level.runner.start(playing=playing)

    # Results.

    @property
    def embedding(self) -> Floats:
        """The current coordinates: an (n, 2) copy in input order, NaN for rows that are not on the map."""
        level = self._exploration.level
        return level.spread(level.positions())

    @property
    def iteration(self) -> int:
        """How many times the optimizer has moved the points of this map."""
        return self._exploration.level.runner.current().iteration

    @property
    def loss(self) -> float | None:
        """t-SNE: KL(P‖Q). UMAP: cross-entropy. PCA: the unexplained share of variance. None before it is known."""
        return self._exploration.level.runner.current().trace.loss

    @property
    def loss_history(self) -> pd.DataFrame:
        """The loss of this map so far, with the columns ``iteration`` and ``loss``."""
        points = self._exploration.level.runner.current().trace.points
        return pd.DataFrame(points, columns=["iteration", "loss"]).astype({"iteration": int, "loss": float})

    @property
    def selected(self) -> Any:
        """The selected rows, with all their columns and their index, in the kind of table that came in."""
        return self._exploration.table.rows(np.flatnonzero(self._exploration.selection))

    @property
    def features(self) -> list[Hashable]:
        """The names of the columns that the map is made from."""
        return list(self._exploration.table.features)

    @property
    def notices(self) -> list[str]:
        """All that was dropped, ignored or clamped."""
        return self._exploration.notices()

    @property
    def groups(self) -> dict[str, list[int]]:
        """The positions of the rows in each named group."""
        groups = self._exploration.groups
        return {name: groups.rows(name).tolist() for name in groups.names}

    def to_frame(self) -> Any:
        """All rows, plus ``map_x``, ``map_y``, ``map_selected`` and, once there are groups, ``map_group``."""
        embedding, groups = self.embedding, self._exploration.groups
        columns = {
            "map_x": embedding[:, 0],
            "map_y": embedding[:, 1],
            "map_selected": self._exploration.selection.copy(),
        }
        if groups.names:
            columns["map_group"] = pd.Categorical.from_codes(groups.codes, groups.names)
        return self._exploration.table.with_columns(columns)

    # The run.

    def wait(self, timeout: float | None = None) -> Self:
        """Block until the map has converged for the current parameters, and return the widget.

        Starts or resumes the run if need be. Raises the worker's error, or TimeoutError after `timeout` seconds.
        """
        with closing(self._until_converged(timeout)) as turns:
            for runner, seconds in turns:
                runner.wait(seconds)
        return self

    async def settled(self, timeout: float | None = None) -> Self:
        """Like `wait`, but the kernel stays free to serve the view: ``await w.settled()``."""
        with closing(self._until_converged(timeout)) as turns:
            for _runner, seconds in turns:
                await asyncio.sleep(seconds / 5)
        return self

    def pause(self) -> None:
        """Hold the map still. Changes of parameters take effect on `resume`."""
        self._exploration.pause()
        self._flush()

    def resume(self) -> None:
        """Go on with a paused run."""
        self._presence.insist()
        self._exploration.level.runner.resume()
        self._flush()

    def step(self, n: int = 1) -> None:
        """Run `n` iterations, block until they are done, and stay paused."""
        count = whole_number("n", n, 1)
        self.pause()
        self._exploration.level.runner.step(count)
        self._flush()

    def restart(self) -> None:
        """Run from scratch. The result equals that of a new widget with the same parameters."""
        self._presence.insist()
        self._exploration.level.restart()
        self._flush()

    # Understanding the map.

    def neighbors(self, i: int) -> pd.DataFrame:
        """Row `i`'s neighbours in the data, nearest first: ``position``, ``distance`` and ``weight``.

        The weight is p(j|i) for t-SNE and v(j|i) for UMAP. ``attrs`` holds ``sigma`` and, for UMAP, ``rho``.
        """
        level = self._exploration.level
        found = level.engine.neighborhood(level.find(whole_number("i", i, 0)), level.settings)
        frame = pd.DataFrame({"position": level.rows[found.rows], "distance": found.distances, "weight": found.weights})
        frame.attrs = {"sigma": float(found.sigma)} | ({} if found.rho is None else {"rho": float(found.rho)})
        return frame

    def fidelity(self, k: int = 10) -> Floats:
        """For each row, the share of its `k` nearest neighbours in the data that are so on the map too."""
        level = self._exploration.level
        return finish(level.fidelity(whole_number("k", k, 1, level.most_neighbors)))

    def explain(self, top: int = 10) -> pd.DataFrame:
        """The features that best separate the selection from the rest of the map, strongest first.

        ``auc`` is above 0.5 where the selection is higher, and below it where the selection is lower.
        """
        columns = ["feature", "auc", "mean_selected", "mean_rest"]
        found = self._exploration.explain(whole_number("top", top, 1))
        return pd.DataFrame([[getattr(difference, name) for name in columns] for difference in found], columns=columns)

    def drill_down(self) -> None:
        """Re-embed only the selected rows, starting from where they are. `back` undoes it."""
        self._exploration.drill_down()
        self._mirror_level()

    def back(self) -> None:
        """Return to the map, parameters and selection from before the last `drill_down`."""
        self._exploration.back()
        self._mirror_level()

    def sweep(self, **one_parameter: Iterable[Any]) -> pd.DataFrame:
        """Fit each value of one parameter from scratch, as in ``sweep(perplexity=[5, 30, 100])``.

        Returns a row per value, with its scores and its ``embedding``. The live map is left alone.
        Compare the scores, not ``loss``: each value has a loss function of its own.
        """
        level = self._exploration.level
        if len(one_parameter) != 1:
            raise TypeError("sweep() takes one parameter with its values, as in sweep(perplexity=[5, 30, 100]).")
        [(name, values)] = one_parameter.items()
        choice(f"With method={self.method!r}, the parameter to sweep", name, ("method", *PARAMETERS[self.method]))
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise TypeError(f"sweep() takes a list of values, as in sweep({name}=[{values!r}]).")
        checked = [self._checked(name, value) for value in values]
        with refusing():
            for value in checked:
                level.check(**{name: value})
        results = sweep(level.engine, level.matrix, level.settings, name, checked)
        return pd.DataFrame([{**row, "embedding": level.spread(row["embedding"])} for row in results])

    # Groups.

    def name_selection(self, name: str) -> None:
        """Put the selected rows in the group `name`. A row has one group, and the latest wins."""
        self._edit_groups(lambda groups: groups.with_rows(name, self._exploration.selection))

    def rename_group(self, old: str, new: str) -> None:
        """Give a group a name that no other group has."""
        self._edit_groups(lambda groups: groups.renamed(old, new))

    def remove_group(self, name: str) -> None:
        """Dissolve a group. Its rows stay on the map."""
        self._edit_groups(lambda groups: groups.without(name))

    # Keeping work.

    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """Draw the map with matplotlib, with the view's colours, legend and selection, and return the figure."""
        scale, selection = self._coloring.current_scale(), self._exploration.selection
        return draw_figure(self.embedding, scale, selection, ax=ax, point_size=self.point_size, opacity=self.opacity)

    def to_html(self, path: str | os.PathLike[str]) -> None:
        """Write the map as one page that works offline. It holds the colours and the tooltips, and no other column."""
        self._exploration.level.positions()
        traits = self.get_state([*self.trait_names(from_view=True), "_scene", "_run"])
        traits |= {"_frame": self._publisher.frame(exact=True), "_colors": self._coloring.current_scale().to_wire()}
        write_page(path, traits | {"_playground": None}, self._exploration.details)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the map, parameters, selection and groups to one ``.npz`` file. The data is not in it."""
        write_work(path, self._exploration.saved())

    def restore(self, path: str | os.PathLike[str]) -> None:
        """Take up what `save` wrote, without recomputing. Raises ValueError if the file is not of this data."""
        work = read_work(path)
        for saved in work.maps:
            for name in self._parameters():
                self._checked(name, getattr(saved.settings, name))
        self._exploration.restore(work)
        self._mirror_level()

    def _checked(self, trait: str, value: object) -> Any:
        return self.traits()[trait].validate(self, value)

    def _edit_groups(self, edit: Callable[[Groups], Groups]) -> None:
        self._exploration.edit_groups(edit)
        self._coloring.follow_groups()
        self._flush()

    def _until_converged(self, timeout: float | None) -> Generator[tuple[Runner, float], None, None]:
        """Yields the runner to wait on and for how long, until the map has converged."""
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        resumed = None
        with self._presence.waiting():
            while not (runner := self._exploration.level.runner).finished():
                # A pause from the view holds meanwhile; only a map that is new to this wait is resumed.
                if runner is not resumed:
                    runner.resume()
                    resumed = runner
                if (left := deadline - time.monotonic()) <= 0:
                    raise TimeoutError(f"The map has not converged after {timeout:g} s. The run goes on.")
                yield runner, min(left, SLICE_SECONDS)
        self._flush()
        # A tool that runs the notebook unseen takes only the updates that a running cell sends.
        self._still.update(even_if_unchanged=True)
