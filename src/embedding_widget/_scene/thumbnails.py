"""Turn a row's picture into a thumbnail that a page can show."""

import base64
import io
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from .._data.arrays import as_array
from .._data.columns.kinds import Kind
from .._data.features import HeldArray
from .._data.pictures import BadPicture, Pictures
from .._data.recent import Recent
from .._data.sources.lists import as_column
from .._data.table import Table
from .._data.words import quoted
from .._numeric.arrays import Rows
from ..errors import UserError, WrongType

THUMBNAIL_SIDE = 128
_SAMPLE = 256
_CACHED_BYTES = 2**24
_LARGEST_ICON = 32  # JPEG would blur so small a picture, and save little.


class Thumbnails(ABC):
    @abstractmethod
    def pictures(self, rows: Rows, side: int) -> Sequence[Image.Image | None]:
        """Return each shrunk to fit a square of this side, or None where it is missing or broken."""

    @abstractmethod
    def data_urls(self, rows: Rows, side: int) -> Sequence[str | None]: ...


def open_thumbnails(table: Table, images: Any) -> Thumbnails | None:
    """`images` is the widget's argument. Without it, the data's own pictures are shown if it has any."""
    if images is None and table.source.pictures is not None:
        return _OfStack(table.source.pictures, table.n_rows)
    if images is None and (images := table.picture_column) is None:
        return None
    is_name = isinstance(images, str) or (isinstance(images, Hashable) and table.lookup.find(images) is not None)
    if isinstance(images, pd.Series) and table.frame.names:
        table.frame.refuse_other_order(images.index, "images")
    values = table.column(images).cells if is_name else images
    if (found := as_column(values)) is None:
        if is_name and table.column(images).kind is not Kind.VECTOR:
            raise UserError(f"images names the column {quoted(images)}, which holds no pictures.")
        return _OfStack(values.tolist() if isinstance(values, pd.Series) else values, table.n_rows)
    _check_count(len(found[0]), table.n_rows)
    pictures = Pictures(found[0], table.source.folder)
    if all(map(pictures.fault, range(len(pictures)))):
        raise UserError(f"None of the images can be shown. In row 0, {pictures.fault(0)}.")
    return _OfSources(pictures)


class _OfSources(Thumbnails):
    """Each picture is read when it is asked for, and only the last few thousand thumbnails are kept."""

    def __init__(self, pictures: Pictures) -> None:
        self._pictures = pictures
        self._urls: Recent[str] = Recent(_CACHED_BYTES, len)

    def pictures(self, rows: Rows, side: int) -> list[Image.Image | None]:
        return [self._picture(row, side) for row in rows.tolist()]

    def data_urls(self, rows: Rows, side: int) -> list[str | None]:
        return [self._urls.get((row, side)) or self._data_url(row, side) for row in rows.tolist()]

    def _picture(self, row: int, side: int) -> Image.Image | None:
        try:
            return self._pictures.open(row, side)
        except BadPicture:
            return None

    def _data_url(self, row: int, side: int) -> str | None:
        if (picture := self._picture(row, side)) is None:
            return None
        if max(picture.size) <= _LARGEST_ICON:
            return self._urls.put((row, side), _data_url("png", png_bytes(picture)))
        file = io.BytesIO()
        picture.save(file, "JPEG", quality=80, optimize=True)
        return self._urls.put((row, side), _data_url("jpeg", file.getvalue()))


class _OfStack(Thumbnails):
    def __init__(self, images: Any, n_rows: int) -> None:
        stack = as_array(images, "images")
        if stack.ndim == 4 and stack.shape[3] == 1:
            stack = stack[..., 0]
        if stack.ndim < 3 or stack.shape[3:] not in ((), (3,), (4,)) or 0 in stack.shape[1:]:
            hint = " Put the channels last, with images.transpose(0, 2, 3, 1)." if stack.ndim == 4 else ""
            raise UserError(
                f"images must have the shape (n, h, w), (n, h, w, 3) or (n, h, w, 4), not {stack.shape}.{hint}"
            )
        if stack.dtype.kind not in "fiub":
            raise WrongType(f"images must hold pixel values, not {stack.dtype}.")
        _check_count(len(stack), n_rows)
        self._held = HeldArray(stack)

        # All share one range, so that a dark picture stays darker than a bright one.
        sample = stack[:: max(1, n_rows // _SAMPLE)]
        finite = sample[np.isfinite(sample)]
        self._black, self._white = float(finite.min(initial=0)), float(finite.max(initial=0))
        if stack.dtype == np.uint8 and stack.ndim == 4:
            self._white = 255.0

    def pictures(self, rows: Rows, side: int) -> list[Image.Image]:
        self._held.check()
        return [self._picture(row, side) for row in rows.tolist()]

    def data_urls(self, rows: Rows, side: int) -> list[str]:
        return [_data_url("png", png_bytes(picture)) for picture in self.pictures(rows, side)]

    def _picture(self, position: int, side: int) -> Image.Image:
        unit = (self._held.values[position].astype(np.float64) - self._black) / (self._white - self._black or 1)
        picture = Image.fromarray(np.rint(255 * np.nan_to_num(unit.clip(0, 1))).astype(np.uint8))
        picture.thumbnail((side, side))
        return picture


def _check_count(count: int, n_rows: int) -> None:
    if count != n_rows:
        raise UserError(f"images has {count:,} pictures, but the data has {n_rows:,} rows.")


def _data_url(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def png_bytes(picture: Image.Image) -> bytes:
    file = io.BytesIO()
    picture.save(file, "PNG", compress_level=3)
    return file.getvalue()
