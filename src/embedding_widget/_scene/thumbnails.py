"""Turn a row's picture into a thumbnail that a page can show."""

import base64
import io
from typing import Any

import numpy as np
from PIL import Image

from .._data.arrays import as_array
from .._data.features import HeldArray
from .._numeric.arrays import Rows
from ..errors import UserError, WrongType

THUMBNAIL_SIDE = 128
_SAMPLE = 256


class Thumbnails:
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
        if len(stack) != n_rows:
            raise UserError(f"images has {len(stack):,} pictures, but the data has {n_rows:,} rows.")
        self._held = HeldArray(stack)

        # All share one range, so that a dark picture stays darker than a bright one.
        sample = stack[:: max(1, n_rows // _SAMPLE)]
        finite = sample[np.isfinite(sample)]
        self._black, self._white = float(finite.min(initial=0)), float(finite.max(initial=0))
        if stack.dtype == np.uint8 and stack.ndim == 4:
            self._white = 255.0

    def data_urls(self, rows: Rows) -> list[str]:
        self._held.check()
        return [self._data_url(row) for row in rows.tolist()]

    def _data_url(self, position: int) -> str:
        unit = (self._held.values[position].astype(np.float64) - self._black) / (self._white - self._black or 1)
        picture = Image.fromarray(np.rint(255 * np.nan_to_num(unit.clip(0, 1))).astype(np.uint8))
        picture.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
        return f"data:image/png;base64,{base64.b64encode(png_bytes(picture)).decode()}"


def png_bytes(picture: Image.Image) -> bytes:
    file = io.BytesIO()
    picture.save(file, "PNG", compress_level=3)
    return file.getvalue()
