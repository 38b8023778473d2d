"""The widget's methods that ask questions of the data, and keep what was found."""

from typing import Any

import pandas as pd

from .._exploration import answers
from .._exploration.analyses import fidelity_of
from .._exploration.cluster_names import read_names
from .._exploration.color import CLUSTER_COLUMN
from .._exploration.labelings import labeling
from .._exploration.profiles import profile_of
from .._exploration.runtime.background import finish_in_background
from .._methods.checks import flag
from .._numeric.arrays import Floats
from .synced import SyncedWidget
from .trait_types import checked_count


class AnalysisMethods(SyncedWidget):
    """These methods ask questions of the data, and keep what you find."""

    def neighbors(self, i: int) -> pd.DataFrame:
        """Row `i`'s neighbours in the data, nearest first: ``position``, ``distance`` and ``weight``.

        The weight is p(j|i) for t-SNE and v(j|i) for UMAP. ``attrs`` holds ``sigma`` and, for UMAP, ``rho``.
        """
        return answers.neighbors(self._level, checked_count("i", i, 0))

    def fidelity(self, k: int = 10) -> Floats:
        """For each row, the share of its `k` nearest neighbours in the data that are so on the map too."""
        level = self._level
        return finish_in_background(fidelity_of(level, checked_count("k", k, 1, len(level.measured.rows) - 1)))

    def explain(self, top: int = 10, *, kind: str | None = None, versus: Any = None, by: Any = None) -> pd.DataFrame:
        """What best sets the selection apart from the rest of the map, strongest first.

        The columns are ``feature``, ``auc``, ``mean_selected`` and ``mean_rest``. A level or a word is in ``value``,
        and its means are shares of rows. Genes add ``share_selected``, ``share_rest`` and ``log2_fold_change``.

        Parameters
        ----------
        kind : "features", "categories" or "words"
            Only this kind. By default, what the view's panel lists.
        versus : a group's name, or anything that ``selection`` takes
            Compare with these rows instead of the rest, and list both sides.
        by : column name, "map_cluster" or "map_group"
            Explain each of its classes instead of the selection. Adds ``group``, and for clusters ``group_name``.
        """
        exploration = self._exploration
        return answers.explanation(
            exploration.state, exploration.colorings, checked_count("top", top), kind, versus, by
        )

    def cluster(self) -> pd.DataFrame:
        """Block until the clusters are known, and list them, largest first.

        The columns are ``cluster``, ``name``, ``size``, ``separation`` (0 to 1), ``separate``, which is False for a
        slice of a continuum, ``parent``, the name of its broad cluster, and ``example``, its most central row.
        """
        return answers.cluster_table(self._exploration.clusters())

    def profile(self, by: Any = CLUSTER_COLUMN, columns: Any = None) -> pd.DataFrame:
        """One row for each cluster, group or category, in your own columns and units.

        It has the ``size``, the median of each number or date, and the share of each level, as in ``"sex = female"``.
        A gene has its mean normalised value, and the share of cells that express it, as in ``"CD4 expressed"``.

        Parameters
        ----------
        by : column name, "map_cluster" or "map_group"
            What to give a row for.
        columns : list of columns or genes
            By default, those that differ most, or the markers.
        """
        return profile_of(self._exploration.state, self._exploration.colorings, by, columns).table

    def near_duplicates(self, within: float | None = None) -> pd.DataFrame:
        """Pairs of rows that are nearly the same, closest first: ``position``, ``other`` and ``distance``.

        `within` is the largest distance. By default it follows the data.
        """
        return answers.near_duplicate_table(self._level, within)

    def place(self, rows: Any, label: Any = None) -> pd.DataFrame | None:
        """Mark new rows on the map, until ``place(None)``, and say where they belong.

        Parameters
        ----------
        rows : rows like those of the data, one vector, text or picture, or None
            They go through the same preparation.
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
        return answers.placed_table(placed, new_rows.labels, colorings.named_clusters(exploration.state), classes)

    def audit(self, column: Any) -> pd.DataFrame:
        """Every labelled row, the most doubtful first, under the data's index.

        The columns are ``position``, ``label``, ``suggested``, ``disagreement`` (the chance that the label is wrong),
        ``doubtful``, and the ``confidence`` in the suggestion.
        """
        return answers.audit_table(self._exploration.state, self._exploration.colorings, column)

    def correct(self, column: Any, labels: Any) -> None:
        """Give some rows other labels, from a dict or a Series that goes from position to label.

        Colours, conditions, `audit` and exports use them at once. Your own table is never changed.
        """
        self._exploration.correct(column, labels)

    @property
    def corrections(self) -> pd.DataFrame:
        """The labels that differ from your table's: ``position``, ``column``, ``old`` and ``new``."""
        state = self._exploration.state
        return state.corrections.changes(state.level.table)

    def drill_down(self) -> None:
        """Re-embed only the selected rows, starting from where they are. `back` undoes it."""
        self._exploration.drill_down()

    def back(self) -> None:
        """Return to the map, parameters and selection from before the last `drill_down`."""
        self._exploration.back()

    def name_clusters(self, names: Any) -> None:
        """Keep clusters as groups under your own names, which they then go by.

        `names` is a dict from cluster number to name, where equal names merge and other clusters are left alone. Or it
        is a function that gets a cluster's 20 most central rows, as a table, and returns its name or None.
        """
        clusters = self._exploration.clusters()
        self._exploration.name_clusters(clusters, read_names(clusters, names, self._level.table.rows))

    def name_selection(self, name: str) -> None:
        """Put the selected rows in the group `name`. A row has one group, and the latest wins."""
        self._exploration.name_selection(name)

    def rename_group(self, old: str, new: str, *, merge: bool = False) -> None:
        """Give a group a name that no other group has or, with `merge`, join it to the group of that name."""
        self._exploration.rename_group(old, new, merge=flag("merge", merge))

    def remove_group(self, name: str) -> None:
        """Dissolve a group. Its rows stay on the map."""
        self._exploration.edit_groups(lambda groups: groups.without(name))
