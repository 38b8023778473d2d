"""The colouring as one immutable value: what the colours come from, what is named on the map, and the palette."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from .._data.table import Table
from .._data.words import title_of
from .._scene.parse_colors import parse_color
from .._scene.scales import ColorScale, color_scale
from .._scene.user_palette import Palette
from .groups import GROUP_COLUMN

CLUSTER_COLUMN, FIDELITY = "map_cluster", "map_fidelity"
# The key of any values that the user passed for each row. A column's key is its title after "column:".
VALUES = "values"


class _OwnClusters(str):
    pass


# This is the default colour. It means the map's own clusters, even if the table has a column of that name.
OWN_CLUSTERS: str = _OwnClusters(CLUSTER_COLUMN)


@dataclass(frozen=True, eq=False)
class ColorSource:
    """Nothing, a column, one value for each row, or a computed colouring: the clusters, the fidelity or the groups."""

    given: Any = None  # This is what the `color` trait reads.
    key: str = ""  # The user's edits of this source are kept under this key.
    scale: ColorScale | None = field(default_factory=lambda: ColorScale("none"))  # It is None if it is computed.
    is_feature: bool = False  # The map was made from this column, so it is no finding that the map shows it.
    twin: str | None = None  # A feature that names the same classes is the reason for `is_feature`.
    gene_source: str | None = None

    @staticmethod
    def of_computed(key: str) -> "ColorSource":
        return ColorSource(key, key, scale=None)

    @staticmethod
    def of_table(table: Table, color: object, as_categories: Mapping[str, bool]) -> "ColorSource":
        """Read a column by its name, or one value for each row."""
        column = table.column_or_values(color, "color")
        if not table.has_column(color):
            return ColorSource(color, VALUES, color_scale(column, as_categories.get(VALUES)))
        key, twin = f"column:{column.title}", table.twin_of(color)
        return ColorSource(
            color,
            key,
            color_scale(column, as_categories.get(key)),
            table.is_feature(color),
            None if twin is None else title_of(twin),
            table.gene_source if table.genes and table.genes.lookup.find(color) is not None else None,
        )

    @property
    def computed(self) -> str | None:
        return self.key if self.scale is None else None

    @property
    def has_categories(self) -> bool:
        return self.key != FIDELITY if self.scale is None else self.scale.kind == "categories"

    @property
    def has_names(self) -> bool:
        return self.has_categories and not (self.scale and self.scale.is_flag)


NO_COLOR = ColorSource()


@dataclass(frozen=True, eq=False)
class Coloring:
    source: ColorSource = NO_COLOR
    # These categories are named on the map. Numbers and flags have no names, so they leave these as they were.
    names: ColorSource = NO_COLOR
    always_names_clusters: bool = False
    palette: Palette = field(default_factory=Palette)
    # The edits made in the legend belong to one source each, and are kept under its key.
    swatches: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    as_categories: Mapping[str, bool] = field(default_factory=dict)

    def with_source(self, source: ColorSource) -> "Coloring":
        is_pinned = self.always_names_clusters and self.names.key == CLUSTER_COLUMN
        keeps_names = source.key != self.names.key and (is_pinned or (source is not NO_COLOR and not source.has_names))
        names = self.names if keeps_names else source if source.has_names else NO_COLOR
        return replace(self, source=source, names=names)

    def without_edits(self, key: str) -> "Coloring":
        as_categories = {other: choice for other, choice in self.as_categories.items() if other != key}
        return replace(self, swatches={**self.swatches, key: {}}, as_categories=as_categories)

    def with_palette(self, given: object) -> "Coloring":
        """The new palette replaces the swatches that were edited for the source in use. None replaces all of them."""
        swatches = {} if given is None else {**self.swatches, **{key: {} for key in self._swatch_keys}}
        return replace(self, palette=Palette.read(given), swatches=swatches)

    def with_swatches(self, key: str, colors: Mapping[str, str]) -> "Coloring":
        edited = {**self.swatches.get(key, {}), **{label: parse_color(color) for label, color in colors.items()}}
        return replace(self, swatches={**self.swatches, key: edited})

    def following_rename(self, old: str, new: str) -> "Coloring":
        """Give a group's new name the old one's colour. The old name keeps it too, since undo may bring that back."""
        renamed = replace(self, palette=self.palette.following_rename(old, new))
        swatch = replace(self, source=ColorSource.of_computed(GROUP_COLUMN)).own_swatches.get(old)
        return renamed if swatch is None else renamed.with_swatches(GROUP_COLUMN, {new: swatch})

    @property
    def own_swatches(self) -> Mapping[str, str]:
        return {label: color for key in self._swatch_keys for label, color in self.swatches.get(key, {}).items()}

    @property
    def _swatch_keys(self) -> list[str]:
        """A group that was kept from a cluster has that cluster's swatch, until its own is edited."""
        return [CLUSTER_COLUMN, GROUP_COLUMN] if self.source.key == GROUP_COLUMN else [self.source.key]

    @cached_property
    def palette_in_use(self) -> Palette:
        """What the `palette` trait reads. It includes the edited swatches, unless it is a list or a colour map."""
        return self.palette if self.palette.colors else self.palette.with_labels(self.own_swatches)

    def paint(self, scale: ColorScale) -> ColorScale:
        """Apply the palette, and then the swatches, to the default colours of the source."""
        return self.palette.applied_to(scale).recolored(self.own_swatches)
