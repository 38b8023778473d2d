"""The part of a saved map that says how its table was read, and finds that reading again in the widget's data."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..._data.encoders.choosing import is_at_hand
from ..._data.fingerprint import fingerprint
from ..._data.table import Table
from ..._data.words import listed
from ..._exploration.cache import same
from ..._numeric.arrays import Rows
from ...errors import UserError
from .archive import Arrays, Entry
from .earlier_tables import recognize

OTHER_DATA = "The file was saved from other data"
_OTHER_VALUES = f"{OTHER_DATA}: the rows have other values, or are in another order."
# The columns of a wider array are not listed, since hashing makes millions.
_MOST_LISTED = 100_000


def describe_table(table: Table) -> tuple[Entry, Arrays]:
    arguments = _arguments(table)
    arrays = {name: value for name, value in arguments.items() if isinstance(value, np.ndarray)}
    entry = {
        "fingerprint": fingerprint(table),
        "features": _feature_texts(table),
        "reading": {name: value for name, value in arguments.items() if name not in arrays},
        "preparation": table.preparation,
        "earlier_recipe": table.has_earlier_recipe,
    }
    if encoders := (table.has_earlier_recipe and list(table.earlier_encoders)) or _encoders(table):
        entry["encoders"] = encoders
    return entry, arrays | {"unusable": np.delete(np.arange(table.n_rows, dtype=np.int64), table.usable)}


@dataclass(frozen=True)
class SavedTable:
    """Columns are named as text. Versions 1 and 2 hold only the first three fields."""

    fingerprint: str
    features: list[str] | None  # None is every column of a very wide array.
    arguments: dict[str, Any]  # These are the fields of a `Spec` that the file knows.
    preparation: str | None = None
    unusable: Rows | None = None  # These rows have no place in the matrix.
    earlier_recipe: bool = False
    encoders: tuple[str, ...] = ()  # There is one for each column of texts or pictures among the features.

    @staticmethod
    def parse(entry: Entry, arrays: Arrays, version: int) -> "SavedTable":
        known = {"features", "prepare", "missing", "layer", "coordinates", "label", "batch"}
        reading = {"batch": None} | {name: value for name, value in entry["reading"].items() if name in known}
        reading |= {name: arrays[name] for name in arrays.keys() & {"coordinates"}}
        features = None if entry["features"] is None else _texts(entry["features"])
        saved = SavedTable(str(entry["fingerprint"]), features, reading)
        if version < 3:
            return saved
        unusable, earlier = arrays["unusable"].astype(np.intp), bool(entry["earlier_recipe"])
        saved = replace(saved, encoders=tuple(_texts(entry.get("encoders", ()))))
        return replace(saved, preparation=entry["preparation"], unusable=unusable, earlier_recipe=earlier)

    def find_in(self, table: Table, metric: str) -> Table:
        """Return the widget's data with the features, the rows and the kind of preparation that were saved."""
        if lacking := self._lacking(table):
            raise UserError(
                f"{OTHER_DATA}: its features are not this widget's (only one of them has {listed(lacking)})."
            )
        # The widget keeps its coordinates and its layer where the file has none.
        kept = {name for name in ("coordinates", "layer") if self.arguments.get(name) is None}
        wanted = {name: value for name, value in self.arguments.items() if name not in kept} | {"metric": metric}
        if self.unusable is None and self.features and metric != "precomputed":
            if (earlier := recognize(table, self.features, self.fingerprint, self.arguments)) is None:
                raise UserError(_OTHER_VALUES)
            found = self._read(table, wanted | {"missing": earlier.missing}, earlier.preparation, earlier.usable)
            is_changed = earlier.preparation == "table" or bool(found.choice and found.choice.log_base)
            return replace(found, has_earlier_recipe=is_changed)
        usable = None if self.unusable is None else np.setdiff1d(np.arange(table.n_rows), self.unusable)
        found = self._read(table, wanted, self.preparation, usable)
        if fingerprint(found) != self.fingerprint:
            raise UserError(_OTHER_VALUES)
        found = self._with_encoders(found)
        lacking_encoders = () if _encoders(found) == list(self.encoders) else self.encoders
        is_changed = self.earlier_recipe or found.preparation != self.preparation or bool(lacking_encoders)
        if (is_changed, lacking_encoders) == (found.has_earlier_recipe, found.earlier_encoders):
            return found
        return replace(found, has_earlier_recipe=is_changed, earlier_encoders=lacking_encoders)

    def _with_encoders(self, table: Table) -> Table:
        """Take up the saved encoder if the widget names none. A file must not choose which model is downloaded."""
        if table.spec.names_encoder or _encoders(table) == list(self.encoders):
            return table
        with suppress(UserError):
            if len(set(self.encoders)) == 1 and is_at_hand(self.encoders[0]):
                return table.reread(encoder=self.encoders[0], saved_rows=table.spec.saved_rows)
        return table

    def _read(self, table: Table, wanted: dict[str, Any], preparation: str | None, usable: Rows | None) -> Table:
        """The saved arguments hold where they still give what was saved. Otherwise what came of them is spelt out."""
        by_text = {str(name): name for name in table.frame.names}
        if wanted.get("label") is not None:
            wanted = wanted | {"label": by_text.get(wanted["label"])}
        features: dict[str, Any] = {"features": self.features and [by_text.get(name, name) for name in self.features]}
        prepare = {"prepare": {"sets": "table", "direction": "auto"}.get(preparation or "", preparation)}
        for spelt_out in ({}, features, prepare, features | prepare):
            with suppress(UserError):
                found = _reread(table, wanted | spelt_out)
                if (_feature_texts(found), found.preparation) == (self.features, preparation):
                    is_same = usable is None or np.array_equal(found.usable, usable)
                    return found if is_same else found.reread(saved_rows=usable)
        try:
            return table.reread(**wanted | features | prepare, saved_rows=usable)
        except UserError as cause:
            raise UserError(f"{OTHER_DATA}. {cause}") from None

    def _lacking(self, table: Table) -> list[str]:
        if not table.source.has_feature_columns:
            return []
        names = set(_texts(table.source.live.now().names)) | set(_texts(table.frame.names))
        return [name for name in self.features or () if name not in names]


def _reread(table: Table, wanted: dict[str, Any]) -> Table:
    """Change only what differs, so that a preparation that is done already is kept."""
    now = _arguments(table) | {"metric": table.spec.metric}

    def differs(name: str) -> bool:
        old, new = (_texts(each) if isinstance(each, list) else each for each in (now[name], wanted[name]))
        return not same(old, new)

    changes = {name: wanted[name] for name in filter(differs, wanted)}
    return table.reread(**changes) if changes else table


def _texts(names: Iterable[object]) -> list[str]:
    return [str(name) for name in names]


def _encoders(table: Table) -> list[str]:
    return [encoder.name for encoder in table.pipeline.encoders.values()] if table.pipeline else []


def _feature_texts(table: Table) -> list[str] | None:
    return None if isinstance(table.features, range) and len(table.features) > _MOST_LISTED else _texts(table.features)


def _arguments(table: Table) -> dict[str, Any]:
    """Return the arguments with which the table was read, as a file can hold them."""
    spec = table.spec
    coordinates = spec.coordinates
    if not isinstance(coordinates, str):
        coordinates = _texts(table.coordinate_columns) or table.coordinates
    return {
        **{name: value for name, value in table.arguments.items() if name != "encoder"},
        "features": None if spec.features is None else _texts(table.features),
        "coordinates": coordinates,
        "batch": spec.batch if isinstance(spec.batch, str | None) else _texts(table.lookup.as_list(spec.batch)),
        "label": None if spec.label is None else str(spec.label),
    }
