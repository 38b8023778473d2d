"""What every encoder offers, and the one loop that drives them all, with the kernel's cache of vectors."""

import time
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import xxhash

from ..._numeric.arrays import Floats
from ..._numeric.work import Progress, Work
from ...errors import UserError
from ..columns.content import Content
from ..pictures import BadPicture, Pictures
from ..recent import Recent

_BATCH_CHARACTERS = 200_000
_LOOKUPS_AT_ONCE = 256
_ENTRY_BYTES = 300  # What a key and its vector cost beyond the numbers.
_vectors: Recent[Floats] = Recent(2**29, lambda vector: vector.nbytes + _ENTRY_BYTES)


class Encoder(ABC):
    """Making one costs nothing. It gives each text or picture a vector that does not depend on the others."""

    batch_size = 256
    side = 512  # Pictures are shrunk to fit a square of this side.
    most_words: int | None = None  # It reads about so many of a text.
    gives_directions = True  # Whether the lengths of its vectors mean nothing.

    @property
    @abstractmethod
    def name(self) -> str:
        """As a saved file names it."""

    @property
    @abstractmethod
    def title(self) -> str:
        """Words that can follow "encoded by"."""

    @property
    def advice(self) -> list[str]:
        """Sentences on its limits, and on how to get a better one. They may grow while it gets ready."""
        return []

    @abstractmethod
    def ready(self) -> Work[Hashable]:
        """Fit, fetch or load whatever `encode` needs. Return a key that is equal for encoders of equal vectors."""

    @abstractmethod
    def encode(self, items: Sequence[Any]) -> Any:
        """A 2-D array of finite numbers for some texts, or for upright pictures in RGB."""


class Encoded(NamedTuple):
    vectors: Floats  # for each of a content's items, and zeros for a picture that could not be read
    faults: dict[int, str]  # why, for each of those


def encode_all(encoder: Encoder, content: Content) -> Work[Encoded]:
    """Only what this kernel has not encoded before is encoded, so work that was cancelled goes on where it stopped."""
    identity, items, label = (yield from encoder.ready()), content.items, f"Encoding {content.medium}s"
    keys: dict[int, Hashable] = {}
    known: dict[int, Floats] = {}
    faults: dict[int, str] = {}
    for at in range(len(items)):
        if at % _LOOKUPS_AT_ONCE == 0:
            yield Progress(f"Reading {content.medium}s", at / len(items))
        try:
            digest = items.key(at) if isinstance(items, Pictures) else xxhash.xxh3_128_digest(items[at].encode())
        except BadPicture as fault:
            faults[at] = str(fault)
            continue
        keys[at] = identity, digest
        if (vector := _vectors.get(keys[at])) is not None:
            known[at] = vector

    batches, spent = _batches([at for at in keys if at not in known], items, encoder.batch_size), 0.0
    for done, batch in enumerate(batches):
        left = _time_left(spent / done * (len(batches) - done)) if spent > 1 else ""
        yield Progress(label + left, done / len(batches))
        began, opened = time.perf_counter(), {}
        for at in batch:
            try:
                opened[at] = items.open(at, encoder.side) if isinstance(items, Pictures) else items[at]
            except BadPicture as fault:
                faults[at] = str(fault)
        if opened:
            vectors = np.asarray(encoder.encode(list(opened.values())), np.float32)
            # A column that is larger than the cache would push itself out, and be encoded again every time.
            _vectors.room = max(_vectors.room, 2 * len(items) * (vectors[0].nbytes + _ENTRY_BYTES))
            known |= {at: _vectors.put(keys[at], vector) for at, vector in zip(opened, vectors, strict=True)}
        spent += time.perf_counter() - began

    if len(widths := {len(vector) for vector in known.values()}) > 1:
        raise unequal_widths(min(widths), max(widths))
    whole = np.zeros((len(items), max(widths, default=0)), np.float32)
    for at, vector in known.items():
        whole[at] = vector
        _vectors.put(keys[at], whole[at])  # The cache then shares this array's memory.
    return Encoded(whole, faults)


def unequal_widths(one: int, other: int) -> UserError:
    return UserError(
        f"The encoder gave vectors of {one:,} numbers, and then of {other:,}. It is called on a few rows at a time, "
        "so fit it beforehand, and pass the function that only transforms."
    )


def _batches(wanted: list[int], items: Sequence[str] | Pictures, size: int) -> list[list[int]]:
    """Texts of one length go together, as a model pads each to the longest. The shuffle keeps the pace even."""
    lengths = {at: 0 if isinstance(items, Pictures) else len(items[at]) for at in wanted}
    batches: list[list[int]] = []
    for at in sorted(wanted, key=lengths.__getitem__):
        if not batches or len(batches[-1]) == size or len(batches[-1]) * lengths[at] > _BATCH_CHARACTERS:
            batches.append([])
        batches[-1].append(at)
    return [batches[at] for at in np.random.default_rng(0).permutation(len(batches))]


def _time_left(seconds: float) -> str:
    """In coarse steps, since the view is sent each new label."""
    if seconds > 5400:
        return f", about {seconds / 3600:.0f} hours left"
    return f", about {seconds / 60:.0f} min left" if seconds > 50 else f", about {seconds // 10 * 10 + 10:.0f} s left"
