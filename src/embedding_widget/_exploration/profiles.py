"""The profile of the clusters, the groups or a column's categories."""

from .._analysis.profile import Profile, profile
from .._scene.scales import ColorScale
from .color import ColorSource
from .colorings import Colorings
from .labelings import labeling
from .map_columns import map_columns
from .state import State


def profile_of(state: State, colorings: Colorings, by: object, columns: object) -> Profile:
    classes, rows = labeling(state, colorings, by, "by"), state.level.rows.positions
    names, extra = classes.levels if classes.names is None else classes.names, map_columns(state, colorings)
    return profile(state.table, rows, classes.codes[rows], names, columns, extra=extra, leave_out=[classes.column])


def profile_of_legend(
    state: State, source: ColorSource, scale: ColorScale, columns: object = None, added: object = ()
) -> Profile:
    """Return the profile of a colouring's categories, under the labels that its legend has."""
    rows, leave_out = state.level.rows.positions, [source.given] if state.table.has_column(source.given) else []
    return profile(state.table, rows, scale.signed_codes[rows], scale.labels, columns, added=added, leave_out=leave_out)
