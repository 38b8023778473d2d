"""Everything that could be a feature, for the view's checklist."""

from collections.abc import Hashable
from typing import Any, NamedTuple

from . import annotated
from .choose import why_no_feature
from .columns import Kind
from .mapped import Mapped
from .source import Source
from .words import title_of


class FeatureChoice(NamedTuple):
    name: Hashable  # as `features` takes it
    title: str
    used: bool
    share: float | None  # of the squared distances
    reason: str | None  # why it cannot be used
    alone: bool = False  # a whole matrix or a column of vectors, which must be the only feature


def feature_choices(source: Source, mapped: Mapped | None, standardize: bool, *, parse: bool) -> list[FeatureChoice]:
    shares = {} if mapped is None else mapped.shares(standardize)
    if mapped is not None and mapped.choice.source is not None:
        shares = {mapped.choice.source: 1.0}

    def choice(name: Hashable, title: str, reason: str | None = None, *, alone: bool = False) -> FeatureChoice:
        return FeatureChoice(name, title, name in shares, shares.get(name), reason, alone)

    if source.array is not None:
        return [choice(name, source.array.title(place)) for place, name in enumerate(source.array.names)]
    if source.adata is not None:
        if (
            mapped is not None
            and mapped.choice.source is None
            and len(mapped.choice.numbers.names) == source.adata.n_vars
        ):
            shares = {"X": 1.0}
        matrices = _matrices(source.adata)
        genes = [choice(name, str(name)) for name in shares if name not in matrices]
        return [choice(name, title, alone=True) for name, title in matrices.items()] + genes

    now = source.frame_now()
    frames = [source.frame, *([now] if now is not None and source.lines_up() else [])]
    choices: dict[Hashable, FeatureChoice] = {}
    for frame in frames:
        for place, (name, kind) in enumerate(zip(frame.names, frame.kinds, strict=True)):
            if name not in choices:
                reason = None if name in shares else why_no_feature(frame, place, parse=parse)
                if reason is None and name not in shares and frame.series(place).isna().all():
                    reason = "This column is empty."
                choices[name] = choice(name, title_of(name), reason, alone=kind is Kind.VECTOR)
    return list(choices.values())


def _matrices(adata: Any) -> dict[Hashable, str]:
    genes: dict[Hashable, str] = {"X": "X"} if annotated.genes_in(adata, "X") is not None else {}
    layers = {name: name if name == "raw" else f"layer {name}" for name in annotated.layer_names(adata)}
    return {**genes, **layers, **{key: key for key in adata.obsm}}
