"""Pictures as users hold them: paths, bytes, PIL images, arrays, and the records of Hugging Face data sets."""

import io
import os
import re
import stat
import threading
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import numpy as np
import xxhash
from PIL import ExifTags, Image, ImageOps

MOST_PIXELS = 80_000_000
NO_PICTURE = "there is no picture"
_TOO_LARGE = f"the picture has over {MOST_PIXELS // 10**6} million pixels"
_BROKEN = "the picture cannot be read"
_FILE_NAME = re.compile(r"[^\n]+\.(jpe?g|jfif|png|gif|bmp|tiff?|webp|avif|hei[cf]|p[bgp]m)", re.IGNORECASE)
_ADDRESS = re.compile(r"[a-z][a-z\d+.-]+://", re.IGNORECASE)
_SIGNATURE = re.compile(rb"(?s)\xff\xd8\xff|\x89PNG|GIF8[79]a|BM....\0{4}|II\*\0|MM\0\*|RIFF....WEBP|\0...ftyp")
# A user's PIL image may read from its file at first use, which two threads must not do at once.
_LOADING = threading.Lock()


class BadPicture(Exception):
    """Its text says why, in words that can follow "In row 3"."""


def looks_like_picture(cell: object) -> bool:
    """Judged without opening anything."""
    cell = unwrapped(cell)
    if isinstance(cell, bytes):
        return bool(_SIGNATURE.match(cell))
    if isinstance(cell, str):
        return bool(_FILE_NAME.fullmatch(cell.partition("?")[0] if _ADDRESS.match(cell) else cell))
    return isinstance(cell, Image.Image)


class Pictures:
    """Some pictures, of which none is held in memory unless the user holds it there."""

    def __init__(self, cells: Iterable[Any], folder: str) -> None:
        """Relative paths start from `folder`, so that a later change of directory does not lose them."""
        self._cells, self._folder = [unwrapped(cell) for cell in cells], folder

    def __len__(self) -> int:
        return len(self._cells)

    def fault(self, row: int, *, read_header: bool = False) -> str | None:
        """What is wrong with a picture, as far as that shows without decoding it."""
        try:
            source = self._source(row)
            if read_header and isinstance(source, str | bytes):
                _opened(source).close()
        except BadPicture as fault:
            return str(fault)
        return None

    def key(self, row: int) -> bytes:
        """A digest that changes with the picture. A file is known by its path, size and time."""
        source = self._source(row)
        if isinstance(source, str):
            status = os.stat(source)
            source = ascii((source, status.st_size, status.st_mtime_ns)).encode()
        return xxhash.xxh3_128_digest(source) if isinstance(source, bytes) else _digest_of_pixels(source)

    def lasting_key(self, row: int) -> bytes:
        """A digest that is the same on any machine. A file is known by its name alone, so its folder may move."""
        cell = self._cells[row]
        if isinstance(cell, str):
            return re.split(r"[\\/]", cell)[-1].encode(errors="replace")
        if isinstance(cell, bytes):
            return xxhash.xxh3_128_digest(cell)
        try:
            return _digest_of_pixels(self._source(row))
        except BadPicture:
            return b""

    def open(self, row: int, side: int) -> Image.Image:
        """The picture upright and in RGB, shrunk to fit a square of this side."""
        source = self._source(row)
        try:
            if not isinstance(source, str | bytes | Image.Image):
                return _plain(as_picture(np.asarray(source)), side)
            if isinstance(source, Image.Image):
                with _LOADING:
                    source = source.copy()
                return _plain(source, side)
            with _opened(source) as picture:
                picture.draft(None, (side, side))  # A JPEG is decoded many times faster at a fraction of its size.
                return _plain(picture, side)
        except BadPicture:
            raise
        except Exception as error:  # Decoders raise errors of many kinds.
            raise BadPicture(_BROKEN) from error

    def _source(self, row: int) -> Any:
        cell = self._cells[row]
        if isinstance(cell, str) and cell.strip():
            if _ADDRESS.match(cell):
                raise BadPicture("the picture is an address on the web, and those are not fetched; download it first")
            path = os.path.join(self._folder, os.path.expanduser(cell))
            try:
                if stat.S_ISREG(os.stat(path).st_mode):
                    return path
            except (OSError, ValueError):
                pass
            raise BadPicture("the file does not exist")
        if isinstance(cell, Image.Image) and cell.width * cell.height > MOST_PIXELS:
            raise BadPicture(_TOO_LARGE)
        if isinstance(cell, Image.Image) or (isinstance(cell, bytes) and cell) or getattr(cell, "ndim", 0) in (2, 3):
            return cell
        raise BadPicture(NO_PICTURE)


def unwrapped(cell: Any) -> Any:
    """A path as text, any buffer as bytes, and a record as whichever of those it holds."""
    if isinstance(cell, Mapping):
        cell = cell.get("bytes") or cell.get("path")
    if isinstance(cell, bytearray | memoryview):
        return bytes(cell)
    return os.fsdecode(cell) if isinstance(cell, os.PathLike) else cell


def _digest_of_pixels(source: Any) -> bytes:
    try:
        picture = source if isinstance(source, Image.Image) else as_picture(np.asarray(source))
        with _LOADING:
            digest = xxhash.xxh3_128(picture.tobytes())
            turn = picture.getexif().get(ExifTags.Base.Orientation)
            digest.update(repr((picture.mode, picture.size, picture.getpalette(), turn)).encode())
    except Exception as error:
        raise BadPicture(_BROKEN) from error
    return digest.digest()


@cache
def _formats() -> list[str]:
    """Pillow hands these two to another program, which a file of unknown origin should never reach."""
    Image.init()
    return [name for name in Image.ID if name not in ("EPS", "WMF")]


def _opened(source: str | bytes) -> Image.Image:
    try:
        picture = Image.open(source if isinstance(source, str) else io.BytesIO(source), formats=_formats())
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise BadPicture(_TOO_LARGE) from None
    except Exception as error:
        raise BadPicture(_BROKEN) from error
    if picture.width * picture.height > MOST_PIXELS:
        picture.close()
        raise BadPicture(_TOO_LARGE)
    return picture


def as_picture(pixels: Any) -> Image.Image:
    """Values that are not bytes span the picture's own range."""
    if pixels.dtype != np.uint8:
        values = np.nan_to_num(pixels.astype(np.float32), posinf=0, neginf=0)
        values -= min(values.min(), 0)
        pixels = np.rint(values * (255 / (values.max() or 1))).astype(np.uint8)
    return Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)


def _plain(picture: Image.Image, side: int) -> Image.Image:
    picture = ImageOps.exif_transpose(picture) or picture
    if picture.mode.startswith(("I", "F")):  # Pillow would clip 16 bits to 8, which leaves a white picture.
        picture = as_picture(np.asarray(picture))
    picture = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
    picture.thumbnail((side, side), Image.Resampling.BICUBIC)
    if picture.mode == "RGBA":
        # A white drawing would vanish on white.
        drawn = np.asarray(picture.convert("L"))[np.asarray(picture.getchannel("A")) > 127]
        ground = Image.new("RGBA", picture.size, "black" if len(drawn) and drawn.min() > 224 else "white")
        picture = Image.alpha_composite(ground, picture).convert("RGB")
    picture.info.clear()  # A thumbnail must not pass on where a photo was taken.
    return picture
