"""The constructor call that would make a map again."""

from collections.abc import Hashable, Mapping

import numpy as np

from .._methods.settings import PARAMETERS, Settings
from .._table.table import Table

# Past this many, naming the features would bury the rest of the call.
LISTED_FEATURES = 100
DEFAULTS = {"missing": "drop", "height": 520}


def constructor_call(
    table: Table, settings: Settings, arguments: Mapping[str, object], *, scrubbed: bool, drilled: bool
) -> str:
    """Names stand for whatever is too large to write out: `data`, and arguments that hold a value per row."""
    defaults = Settings()
    chosen = {name: value for name, value in arguments.items() if value is not None}
    if "features" not in chosen and table.has_feature_columns and len(table.features) <= LISTED_FEATURES:
        # The default depends on `color`, which may have changed since.
        chosen["features"] = list(table.features)
    written = {name: _source(name, value) for name, value in chosen.items()}
    written = {name: text for name, text in written.items() if text != repr(DEFAULTS.get(name))}

    main_parameters = ("method", *PARAMETERS[settings.method][:2]) if settings.method != "pca" else ("method",)
    for name in dict.fromkeys([*main_parameters, "metric", "standardize", "pca_components", "init"]):
        text = _source(name, getattr(settings, name))
        if name in main_parameters or text != repr(getattr(defaults, name)):
            written[name] = text
    written["random_state"] = repr(settings.seed)

    lines = ["EmbeddingWidget(", "    data,", *(f"    {name}={text}," for name, text in written.items()), ")"]
    if drilled:
        lines.insert(0, "# The map shown is a drill-down. This call maps all the rows.")
    elif scrubbed:
        lines.insert(0, "# The map shown came from scrubbing its parameters, so a fresh run will differ.")
    return "\n".join(lines)


def _source(name: str, value: object) -> str:
    if name in ("features", "hover") and not isinstance(value, Hashable):
        return repr([_plain(item) for item in value])
    value = _plain(value)
    is_name = isinstance(value, tuple) and len(value) <= 8  # a column of a multi-level header
    return repr(value) if value is None or isinstance(value, str | int | float) or is_name else name


def _plain(value: object) -> object:
    return value.item() if isinstance(value, np.generic) else value
