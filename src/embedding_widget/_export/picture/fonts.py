"""Find a font for any text: the one that is bundled, or else one that is installed and has all its letters."""

import os
import unicodedata
from contextlib import suppress
from functools import cache, lru_cache
from importlib import resources
from io import BytesIO
from pathlib import Path

from PIL import ImageFont, features

FONT_FOLDERS = (
    "/usr/share/fonts",
    "/usr/local/share/fonts",
    "~/.local/share/fonts",
    "~/.fonts",
    "/System/Library/Fonts",
    "/Library/Fonts",
    "~/Library/Fonts",
    f"{os.environ.get('WINDIR', 'C:/Windows')}/Fonts",
)
_NO_LETTER = "\U0010fffd"  # No font has this one, so it gives the box that stands for any missing letter.
_PROBE_SIZE = 16

# The installed fonts that have served so far are tried first. None is the bundled font.
_useful: list[Path | None] = [None]
_nowhere: set[str] = set()


def font_for(text: str, size: int) -> ImageFont.FreeTypeFont | None:
    """Return None if this machine cannot draw the text."""
    letters = {letter for letter in text if not letter.isspace() and unicodedata.category(letter) not in ("Cf", "Mn")}
    # Without raqm, Pillow would set Arabic and Hebrew from left to right.
    needs_shaping = any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in letters)
    if letters & _nowhere or (needs_shaping and not features.check("raqm")):
        return None
    for path in _useful:
        if all(_has(path, letter) for letter in letters):
            return load_font(size, path)
    # One pass over the installed fonts takes a while, so it looks for a single letter and remembers a failure.
    letter = max(letter for letter in letters if not _has(None, letter))
    having = [path for path in _installed() if _has(path, letter)]
    if not having:
        _nowhere.add(letter)
    found = next((path for path in having if all(_has(path, each) for each in letters)), None)
    _useful.extend([found] if found else [])
    return load_font(size, found) if found else None


@lru_cache(maxsize=32)
def load_font(size: int, path: Path | None = None) -> ImageFont.FreeTypeFont:
    """Without a path this is the bundled font, since Pillow's own has hardly more than ASCII."""
    source = str(path) if path else BytesIO((resources.files(__package__) / "font" / "DejaVuSans.ttf").read_bytes())
    return ImageFont.truetype(source, size)


@cache
def _has(path: Path | None, letter: str) -> bool:
    with suppress(OSError):  # A font may be damaged, or come only in other sizes.
        font = load_font(_PROBE_SIZE, path)
        return any(drawn := bytes(font.getmask(letter))) and drawn != bytes(font.getmask(_NO_LETTER))
    return False


@cache
def _installed() -> list[Path]:
    """Return the font files, with plain sans-serif ones first. macOS's LastResort has a box for each script."""
    files = [path for folder in FONT_FOLDERS for path in Path(os.path.expanduser(folder)).rglob("*.[oOtT][tT][fFcC]")]
    usable = [path for path in files if "LastResort" not in path.name]
    return sorted(usable, key=lambda path: ("Sans" not in path.name, "Regular" not in path.name, len(path.name), path))
