"""An AnnData: which of its matrices is mapped, where its genes are, and the colours that it stores."""

import copy
import math
import re
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ..._numeric.precomputed import is_sparse
from ...errors import UserError
from ..arrays import as_array, is_lazy, refuse_lazy
from ..columns.features import frame_features
from ..columns.frame import Frame
from ..columns.libraries import PandasFrame
from ..columns.live import OTHER_ROWS, LiveFrame
from ..features import ALL, Features, array_features, component_names, held_features
from ..genes import symbols_in, under_symbols
from ..prepare.profile import Profile
from ..spec import Choice, Spec
from ..words import Names, counted, distinct_names, listed, quoted, unknown
from .automatic import explicit_preparation
from .distances import distance_choice, new_distances
from .on_disk import backed_genes, refuse_too_many
from .opening import all_numbers, is_anndata
from .source import NewFeatures, Option, Source, by_position, check_size, repeated_names

_MAP_KEYS = ("umap", "tsne", "draw_graph", "phate", "pacmap", "trimap", "mde", "x_map")
_COUNTS_NAME = re.compile(r"(?i)count|umi|raw")
# Logged values are taken for genes that still need choosing and reducing from this many on.
_MANY_GENES = 100
# New cells are placed if the genes that they lack are at most this share of the map's.
_MOST_ABSENT = 0.5


class AnnDataSource(Source):
    def __init__(self, adata: Any) -> None:
        check_size(adata.n_obs)
        super().__init__(LiveFrame(lambda: PandasFrame(adata.obs)))
        self.notices += repeated_names(adata.var_names.tolist(), "genes")
        self._adata, self._first_colors = adata, _stored_colors(adata)
        self._opened: dict[str, Features | None] = {}

    @property
    def layers(self) -> list[str]:
        return _layer_names(self._adata)

    def choose(self, spec: Spec, taken: Collection[Hashable]) -> Choice:
        adata, notices = self._lined_up(), []
        if spec.metric == "precomputed":
            return distance_choice(_distances(adata, spec.features))
        features = spec.features
        if features is None:
            features = self._counts_key() if spec.prepare == "counts" else "X_pca" if "X_pca" in adata.obsm else "X"
            if features not in ("X", "X_pca"):
                notices.append(f'The counts are read from {quoted(features)}, not X; features="X" overrules that.')
        wanted = Names([]).as_list(features)
        key = wanted[0] if len(wanted) == 1 and isinstance(wanted[0], str) else None
        if key is not None and key in adata.obsm:
            return self._choose_obsm(key, spec)
        if key in self.layers and (key in adata.layers or key not in adata.var_names):
            return replace(self._prepared(self._readable(str(key)), spec), key=key, notices=notices)
        return self._prepared(self._genes_named(wanted, key), spec)

    def options(self, spec: Spec, choice: Choice | None) -> list[Option]:
        if spec.metric == "precomputed":
            return []
        matrices = {
            **({"X": "X"} if self._genes_in("X") is not None else {}),
            **{name: name if name == "raw" else f"layer {name}" for name in self.layers},
            **{key: key for key in self._adata.obsm},
        }
        is_some = choice is not None and choice.key is None and len(choice.features) < self._adata.n_vars
        genes = [Option(name, str(name)) for name in choice.features] if choice and is_some else []
        return [Option(name, title, alone=True) for name, title in matrices.items()] + genes

    def new_features(self, choice: Choice, rows: Any) -> NewFeatures:
        if choice.distances is not None:
            return new_distances(choice, rows)
        if not choice.are_genes and is_anndata(rows):
            if choice.key not in rows.obsm:
                raise UserError(f"The map's features are obsm[{quoted(choice.key)}], which the new rows lack.")
            return by_position(array_features(_numbers(rows.obsm[choice.key])), choice.values)
        if is_anndata(rows):
            if (genes := _genes_in(rows, str(choice.key or "X"), array_features)) is None:
                raise UserError(
                    f"The map's features are the genes in {quoted(choice.key or 'X')}, which the new rows lack."
                )
            return _by_gene(genes, choice)
        if (
            choice.are_genes
            and isinstance(rows, Frame)
            and any(choice.values.lookup.find(name) is not None for name in rows.names[:50])
        ):
            known = [at for at, name in enumerate(rows.names) if choice.values.lookup.find(name) is not None]
            return _by_gene(frame_features(rows, known), choice)
        return by_position(all_numbers(rows), choice.values)

    def refreshed(self, choice: Choice | None) -> Self:
        refreshed = copy.copy(super().refreshed(choice))
        refreshed._opened = {}
        return refreshed

    def measures(self, choice: Choice | None) -> Features | None:
        has_features = choice is not None and choice.distances is None
        if choice is not None and choice.are_genes:
            choice = replace(choice, values=under_symbols(choice.values))
        return super().measures(choice) if has_features or not self.genes(None) else None

    def genes(self, layer: str | None) -> dict[str, Features]:
        if layer is not None and (not isinstance(layer, str) or layer not in ("X", *self.layers)):
            raise unknown(layer, self.layers, "layer")
        if layer is not None and self._genes_in(layer) is None:
            raise UserError(f"The layer {quoted(layer)} is not in memory. Load it, or leave layer out.")
        places = [*([] if layer is None else [layer]), "X", *([] if self._adata.raw is None else ["raw"])]
        return {
            where if where in ("X", "raw") else f"layer {where}": under_symbols(genes).apart_from(self.frame.names)
            for where in places
            if (genes := self._genes_in(where)) is not None
        }

    def stored_colors(self) -> Mapping[str, Any]:
        # If the rows have changed, AnnData has dropped the colours of the categories that were emptied.
        return _stored_colors(self._adata) if self._adata.obs_names.equals(self.frame.index) else self._first_colors

    def named_coordinates(self, names: Sequence[Hashable]) -> tuple[Features, Sequence[Hashable]]:
        if len(names) != 1:
            return super().named_coordinates(names)
        if names[0] not in (obsm := self._lined_up().obsm):
            raise unknown(names[0], obsm, "obsm key")
        columns = array_features(_numbers(obsm[names[0]]))
        return columns.subset(range(min(2, len(columns.names)))), ()

    def _lined_up(self) -> Any:
        if not self._adata.obs_names.equals(self.frame.index):
            raise UserError(f"The AnnData cannot be read again: {OTHER_ROWS}")
        return self._adata

    def _genes_in(self, where: str) -> Features | None:
        if where not in self._opened:
            self._opened[where] = _genes_in(self._lined_up(), where, held_features)
        return self._opened[where]

    def _readable(self, where: str) -> Features:
        if (genes := self._genes_in(where)) is not None:
            return genes
        adata = self._adata
        refuse_lazy(
            adata.X if where == "X" and not adata.isbacked else adata.layers.get(where), f"This AnnData's {where}"
        )
        raise UserError(f"This AnnData has no {where}. Name one of its obsm keys in features: {list(adata.obsm)}.")

    def _genes_named(self, wanted: list[Hashable], key: str | None) -> Features:
        matrices = ("X", *self._adata.obsm, *self.layers)
        if key not in (None, "X") and not ((known := self._genes_in("X")) and known.lookup.find(key) is not None):
            raise unknown(key, matrices, "obsm key or layer")
        genes = self._readable("X")
        if key == "X":
            return genes
        if whole := [name for name in wanted if name in matrices and genes.lookup.find(name) is None]:
            raise UserError(f"{quoted(whole[0])} is a whole matrix, so it must be the only feature.")
        return genes.subset(genes.lookup.find_all(wanted, "gene"))

    def _prepared(self, genes: Features, spec: Spec) -> Choice:
        refuse_too_many(genes)
        choice = Choice(genes, explicit_preparation(spec, genes), are_genes=True)
        if spec.prepare not in ("auto", "counts") or spec.reads != "coordinates":
            return choice
        profile = Profile(genes, are_genes=True)
        if (base := self._log_base(profile)) is not None and (
            spec.prepare == "counts" or len(genes.names) >= _MANY_GENES
        ):
            return replace(choice, preparation="counts", log_base=base)
        if spec.prepare == "counts":
            return choice
        return replace(choice, preparation=profile.preparation(are_named=False, beside_texts=False))

    def _log_base(self, profile: Profile) -> float | None:
        """The values decide, since `uns["log1p"]` stays when the counts are put back, and other tools do not set it."""
        record = self._adata.uns.get("log1p")
        if not profile.may_be_logged(is_recorded=record is not None):
            return None
        return float((record.get("base") if isinstance(record, Mapping) else None) or math.e)

    def _counts_key(self) -> str:
        """scanpy's users often keep the counts in a layer or in raw, and normalise X.

        Other layers of counts, such as the unspliced ones, hold only a part of them, so a logged X comes before those.
        """
        named = sorted((name for name in self.layers if _COUNTS_NAME.search(name)), key=lambda name: name == "raw")
        others = sorted(set(self.layers) - set(named), key=lambda name: (name != "spliced", name))

        def looks(where: str) -> Profile | None:
            return Profile(genes, are_genes=True) if (genes := self._genes_in(where)) else None

        for where in ("X", *named):
            if (profile := looks(where)) and profile.are_counts:
                return where
        for where in ("X", *named):
            if (profile := looks(where)) and self._log_base(profile):
                return where
        return next((where for where in others if (profile := looks(where)) and profile.are_counts), "X")

    def _choose_obsm(self, key: str, spec: Spec) -> Choice:
        stored = self._adata.obsm[key]
        matrix = _numbers(stored)
        matrix = matrix[:, None] if matrix.ndim == 1 else matrix
        width = int(np.prod(matrix.shape[1:]))
        names = (
            distinct_names(stored.columns.tolist()) if isinstance(stored, pd.DataFrame) else component_names(key, width)
        )
        numbers, notices = held_features(matrix, names), []
        if width in (2, 3) and any(word in key.casefold() for word in _MAP_KEYS):
            notices.append(
                f"obsm[{quoted(key)}] looks like a finished map, so this is a map of a map; "
                f"pass coordinates={quoted(key)} in place of features to show it as it is."
            )
        return Choice(numbers, explicit_preparation(spec, numbers), key, notices=notices)


def _numbers(matrix: Any) -> Any:
    if isinstance(matrix, pd.DataFrame):
        return all_numbers(PandasFrame(matrix)).read(ALL, None)
    return matrix if is_sparse(matrix) else as_array(matrix, "The AnnData's matrix")


def _layer_names(adata: Any) -> list[str]:
    return [*([] if adata.raw is None else ["raw"]), *(name for name in adata.layers if name not in (None, "raw"))]


def _genes_in(adata: Any, where: str, open_matrix: Any) -> Features | None:
    """The genes of "X", "raw" or a layer, if they are there and can be read without a computation."""
    in_raw = where == "raw" and adata.raw is not None
    holder, is_layer = adata.raw if in_raw else adata, where != "X" and not in_raw
    names = distinct_names(holder.var_names.tolist())
    if adata.isbacked and not is_layer:
        genes = backed_genes(adata, names, in_raw=in_raw)
    else:
        matrix = adata.layers.get(where) if is_layer else holder.X
        genes = None if matrix is None or is_lazy(matrix) else open_matrix(_numbers(matrix), names)
    return genes and replace(genes, aliases=symbols_in(holder.var))


def _by_gene(given: Features, choice: Choice) -> NewFeatures:
    """A gene that the new cells lack counts as its median, as a gap would."""
    names = choice.values.names
    found = (map(given.lookup.find, each) for each in zip(names, choice.values.aliases or names, strict=True))
    places = np.array([next((place for place in each if place is not None), -1) for each in found])
    absent = [names[at] for at in np.flatnonzero(places < 0).tolist()]
    if not absent:
        return NewFeatures(given.subset(places))
    lacking = (
        f"The new rows lack {counted(len(absent), 'gene')} of the map's {len(names):,}, such as {listed(absent[:3])}"
    )
    if len(absent) > _MOST_ABSENT * len(names):
        raise UserError(f"{lacking}. That is too many to place them; check that both name their genes alike.")
    from scipy import sparse

    # The median of most genes is zero, so the rows stay sparse.
    medians = choice.values.subset(np.flatnonzero(places < 0)).medians()
    known = sparse.csc_array(given.read(ALL, places[places >= 0]))
    filled = sparse.csc_array(np.ones((given.n_rows, 1))) @ sparse.csc_array(medians[None])
    order = np.argsort(np.argsort(places < 0, kind="stable"))
    values = sparse.hstack([known, filled], format="csc")[:, order].tocsr()
    return NewFeatures(array_features(values, names), [f"{lacking}. Each counts as its median on the map."])


def _stored_colors(adata: Any) -> dict[str, Any]:
    return {
        key.removesuffix("_colors"): colors
        for key, colors in adata.uns.items()
        if isinstance(key, str) and key.endswith("_colors")
    }


def _distances(adata: Any, features: object) -> Any:
    [key, *others] = ([] if features is None else Names([]).as_list(features)) or ["distances"]
    if others or not isinstance(key, str) or key not in adata.obsp:
        raise UserError(
            f'With metric="precomputed", features names the distances in obsp, and there is no {quoted(key)} '
            f"among {list(adata.obsp)}."
        )
    if key.endswith("connectivities"):
        raise UserError(
            f"obsp[{quoted(key)}] holds similarities, not distances. "
            f"Pass features={quoted(key.replace('connectivities', 'distances'))}, or convert them, as with 1 - weight."
        )
    return _numbers(adata.obsp[key])
