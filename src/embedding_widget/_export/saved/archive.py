"""The container: an .npz with a JSON header. A file of an older version is upgraded as it is read."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from ...errors import UserError
from ..files import FilePath, replacing

FORMAT = "embedding-widget"
VERSION = 3

# A part of the work is a dict that holds JSON values, with its arrays by name in another.
Entry: TypeAlias = dict[str, Any]
Arrays: TypeAlias = dict[str, Any]


def write_archive(path: FilePath, header: Entry, arrays: Arrays) -> None:
    text = json.dumps({"format": FORMAT, "version": VERSION, **header})
    with replacing(path) as file:
        np.savez_compressed(file, header=np.frombuffer(text.encode(), np.uint8), **arrays)


def read_archive(path: FilePath) -> tuple[Entry, Arrays]:
    """Return the header and the arrays in the layout of the newest version."""
    with Path(path).expanduser().open("rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                # numpy stops reading where an array's own header says, which may be before the checksum.
                require(archive.zip is not None and archive.zip.testzip() is None, "a checksum is wrong")
                arrays = dict(archive)
        except Exception as error:  # One flipped bit can make zipfile or a decompressor raise nearly anything.
            raise UserError(f"{path} is truncated or damaged, or is not an .npz file ({error}).") from error
    with parsing(path):
        header = json.loads(bytes(arrays["header"]))
        require(header["format"] == FORMAT, "format")
        version = int(header["version"])
        if version <= VERSION:
            return _from_version_1(header, arrays) if version == 1 else (header, arrays)
    raise UserError(
        f"{path} has format version {version}, which is newer than this release reads ({VERSION}). "
        "Upgrade embedding-widget."
    )


@contextmanager
def parsing(path: FilePath) -> Iterator[None]:
    """Around code that reads the content, so that whatever it misses or cannot use is blamed on the file."""
    try:
        yield
    except (LookupError, AttributeError, TypeError, ValueError, OverflowError) as error:
        raise UserError(f"{path} was not written by save(), or is damaged (bad or missing: {error}).") from error


def require(condition: object, part: str) -> None:
    if not condition:
        raise ValueError(part)


def _from_version_1(header: Mapping[str, Any], arrays: Arrays) -> tuple[Entry, Arrays]:
    """In version 1 all levels had one table, never prepared, and a drill-down was just the rows on its map."""
    table = {"fingerprint": header["fingerprint"], "features": header["features"], "reading": {"prepare": None}}
    maps = [{**entry, **table, "bookmark": {}} for entry in header["maps"]]
    scopes = {f"scope_{depth}": arrays[f"rows_{depth}"] for depth in range(1, len(maps))}
    added = {"maps": maps, "group_slots": range(len(header["groups"])), "clusters_asked": False}
    return {**header, **added}, {**arrays, **scopes}
