"""Write any cell of a table as short, readable text."""

import datetime
from typing import Any

import numpy as np
import pandas as pd

MAX_TEXT = 500
MISSING_TEXT = "missing"
_ITEMS_SHOWN = 6


def cell_text(cell: Any, length: int = MAX_TEXT) -> str:
    if isinstance(cell, str):
        text = cell
    elif isinstance(cell, bytes):  # FITS files hold text as bytes.
        text = cell.decode(errors="replace")
    elif isinstance(cell, list | tuple | np.ndarray) and np.iterable(cell):
        more = f", … {len(cell):,} values" if len(cell) > _ITEMS_SHOWN else ""
        text = f"[{', '.join(cell_text(item) for item in cell[:_ITEMS_SHOWN])}{more}]"
    elif pd.isna(cell) is True or pd.isna(cell) is np.True_:
        return MISSING_TEXT
    elif isinstance(cell, float | np.floating):
        return number_text(float(cell))
    elif isinstance(cell, datetime.datetime) and cell.tzinfo is None and cell.time() == datetime.time():
        return cell.date().isoformat()
    else:
        text = str(cell)
    # Half of a surrogate pair, as broken file names have, cannot be sent as UTF-8.
    return shortened(text, length).encode(errors="replace").decode()


def number_text(number: float) -> str:
    if np.isinf(number):
        return "∞" if number > 0 else "-∞"
    # A number that was typed or measured has few digits, and keeps them all. A computed one has sixteen or so.
    if float(typed := f"{number:.13g}") == number and abs(number) < 1e13:
        return typed
    return f"{number:.2f}".rstrip("0").rstrip(".") if 1e4 <= abs(number) < 1e15 else f"{number:.6g}"


def label_text(label: Any) -> str:
    """Return an index label, with its levels side by side."""
    return ", ".join(map(cell_text, label)) if isinstance(label, tuple) else cell_text(label)


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"
