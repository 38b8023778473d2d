"""What the `encoder` argument stands for, given a column."""

import os
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from ..._numeric.precomputed import is_sparse
from ..._numeric.work import Work
from ...errors import UserError
from ..arrays import as_array
from ..columns.content import Content, Medium
from ..pictures import Pictures
from ..words import counted
from .appearance import Appearance
from .encoder import Encoder
from .hub import cached_folder, own_folder
from .models import INSTALL, PictureModel, TextModel, has_models
from .ngrams import NGramEncoder

_WIDEST = 16_384


def choose_encoder(given: Any, content: Content) -> Encoder:
    if callable(given):
        return Function(given, content.medium)
    name, items = os.fspath(given), content.items
    if name == "builtin" or (name == "auto" and not has_models()):
        better = 'Pass encoder="auto" for one.' if has_models() else f"Get one with {INSTALL}."
        return Appearance(better) if isinstance(items, Pictures) else NGramEncoder(items, better)
    if not has_models():
        raise UserError(f'The encoder {name!r} would be a pretrained model: {INSTALL}, or pass encoder="builtin".')
    model = None if name == "auto" else name
    return PictureModel(model) if isinstance(items, Pictures) else TextModel(model, items)


def is_at_hand(name: str) -> bool:
    """Whether an encoder of this name needs no download."""
    return name == "builtin" or (has_models() and (own_folder(name) or cached_folder(name)) is not None)


class Function(Encoder):
    """A user's function, which is known to the cache by its identity."""

    side = 1024

    def __init__(self, function: Callable[[list[Any]], Any], medium: Medium) -> None:
        self._function, self._medium = function, medium
        self.batch_size = 256 if medium == "text" else 32

    @property
    def name(self) -> str:
        return f"{getattr(self._function, '__name__', type(self._function).__name__)}()"

    @property
    def title(self) -> str:
        return f"your function {self.name}"

    def ready(self) -> Work[Hashable]:
        yield from ()
        # Bound methods are equal where their objects are one. What cannot be hashed is kept alive beside its id.
        return self._function if isinstance(self._function, Hashable) else _Identity(self._function)

    def encode(self, items: Sequence[Any]) -> Any:
        given = counted(len(items), self._medium)
        try:
            result = self._function(list(items))
        except Exception as error:
            raise UserError(f"The encoder failed on a list of {given}, with {type(error).__name__}: {error}") from error
        vectors: Any = result if is_sparse(result) else as_array(result, "the encoder's result")
        if vectors.ndim != 2 or vectors.shape[0] != len(items) or not 0 < vectors.shape[1] <= _WIDEST:
            raise UserError(
                f"The encoder must give a row of up to {_WIDEST:,} numbers for each {self._medium}. "
                f"For {given} it gave the shape {vectors.shape}."
            )
        vectors = vectors.toarray() if is_sparse(vectors) else vectors
        if vectors.dtype.kind not in "fiub" or not (np.abs(vectors) <= np.finfo(np.float32).max).all():
            raise UserError("The encoder gave values that are missing, infinite or no numbers.")
        return vectors


class _Identity:
    def __init__(self, value: object) -> None:
        self._value = value

    def __hash__(self) -> int:
        return id(self._value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and other._value is self._value
