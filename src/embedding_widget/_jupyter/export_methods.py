"""The widget's methods that take the work out: tables, figures, pages and files."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from .._exploration import results
from .._exploration.color import CLUSTER_COLUMN
from .._exploration.profiles import profile_of
from .._export import saved
from .._export.figure import plot_colorings
from .._export.files import FilePath
from .._export.page import write_page
from .._export.profile_figure import plot_profile
from .._methods.checks import flag, optional
from .synced import SyncedWidget

if TYPE_CHECKING:
    from matplotlib.figure import Figure


AS_IN_THE_VIEW: Any = ...


class ExportMethods(SyncedWidget):
    """These methods take the map as it is at that moment."""

    def to_frame(self) -> Any:
        """All rows, in the kind of table that came in, plus ``map_x``, ``map_y`` and ``map_selected``.

        Once there are any, it adds ``map_cluster``, ``map_cluster_name``, ``map_parent``, ``map_group`` and
        ``<column>_corrected``. The coordinates are the current ones, so call `wait` first for the final ones.
        """
        return results.labelled_table(self._exploration.state, self._exploration.colorings)

    def write_to(self, adata: Any, key: str = "map") -> None:
        """Store the map in an AnnData of the same rows, where scanpy's plots look for it.

        It sets ``obsm["X_<key>"]`` and, where they exist, ``obsm["X_<key>_corrected"]``, ``obs["<key>_cluster"]``,
        ``obs["<key>_cluster_name"]`` and ``obs["<key>_group"]`` with their colours.
        """
        results.write_annotations(adata, key, self._exploration.state, self._exploration.colorings)

    def plot(self, ax: Any = None, *, color: Any = AS_IN_THE_VIEW, names: bool | None = AS_IN_THE_VIEW) -> "Figure":
        """Draw the map as it is now with matplotlib, with its legend and selection, and return the figure.

        `color` is one colouring, or a list for panels, and then `ax` needs an Axes for each. `names` says whether
        categories are named on the map. Both are as in the view by default.
        """
        look = self._look()
        if names is not AS_IN_THE_VIEW:
            look = replace(look, names=optional(flag)("names", names))
        return plot_colorings(self._exploration, self.color if color is AS_IN_THE_VIEW else color, ax, look)

    def plot_profile(self, by: Any = CLUSTER_COLUMN, columns: Any = None, ax: Any = None) -> "Figure":
        """Draw `profile` as a heat table, or for genes as a dot plot, and return the figure."""
        return plot_profile(profile_of(self._exploration.state, self._exploration.colorings, by, columns), ax)

    def to_html(
        self,
        path: FilePath,
        *,
        columns: Any = None,
        colors: Any = None,
        profile: bool = False,
        title: str | None = None,
    ) -> None:
        """Write the rows on the map as one page that works offline, and print what went into it.

        Parameters
        ----------
        columns : list of column names
            What the reader may see of each row. By default, the ``hover`` that you passed, or else only a mapped text.
        colors : list of anything that ``color`` takes
            The colourings that the reader may choose from. By default, the one in the view.
        profile : bool
            Add the profile of what is named on the map. With `columns`, it has only those.
        """
        state, colorings = self._exploration.state, self._exploration.colorings
        print(
            write_page(
                path, state, colorings, self._look(), columns=columns, colors=colors, profile=profile, title=title
            )
        )

    def save(self, path: FilePath) -> None:
        """Write the map, parameters, selection, groups, corrections and looks to an ``.npz``, without the data."""
        saved.save(path, self._exploration.state, self._look())

    def restore(self, path: FilePath) -> None:
        """Take up what `save` wrote, without recomputing. Raises ValueError if the file is not of this data."""
        if look := saved.restore(path, self._exploration):
            for name, value in self._look_traits(look).items():
                setattr(self, name, value)
