"""What the name of a column says about it."""

import re
from collections.abc import Container, Hashable

from ..words import title_of

_MAP_COLUMNS = frozenset(
    {"map_x", "map_y", "map_selected", "map_group", "map_cluster", "map_cluster_name", "map_parent", "map_fidelity"}
)
# What pandas and polars call the index of a file that was saved with one.
_SAVED_INDEX = re.compile(r"|Unnamed: 0(\.\d+)*|__index_level_\d+__")
_CODE_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uid|key|code|zip|zip5|zipcode|postcode|postalcode|plz|fips|ssn|sku|isbn|ean))"
    r"|.*[a-z](Id|ID|Code|Zip)|[A-Z]ID|(?i:(customer|user|order|product|item|store|patient|sample|cell)id)"
)
# These names may also be a quantity's, as in "copy number" and "heat index".
SERIAL_NAME = re.compile(r"(?i:(.*[\W_])?(number|num|no\.?|nr\.?|#|phone))|.*[a-z](Number|No|Nr)")
INDEX_NAME = re.compile(r"(?i)(.*[\W_])?(idx|index)|row([\W_]?n)?")
# A time or a position may count up and still be a quantity.
AXIS_NAME = re.compile(r"(?i)[xyzt]|(.*[\W_])?(time|timestamp|ts|at|date|epoch|year|month|week|day|hour|age)([\W_].*)?")


def is_map_column(name: Hashable) -> bool:
    """Whether `to_frame()` added this column."""
    return title_of(name) in _MAP_COLUMNS


def is_corrected_copy(name: Hashable, names: Container[Hashable]) -> bool:
    """Whether `to_frame()` added this column for the corrections to another of `names`."""
    return isinstance(name, str) and name.endswith("_corrected") and name.removesuffix("_corrected") in names


def is_saved_index(name: Hashable) -> bool:
    return bool(_SAVED_INDEX.fullmatch(str(name)))


def is_code_name(name: Hashable) -> bool:
    """Whether whole numbers under this name stand for things, as postcodes and the ids of stores do."""
    return bool(_CODE_NAME.fullmatch(title_of(name).strip()))
