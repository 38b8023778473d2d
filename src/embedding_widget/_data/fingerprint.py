"""A digest of the user's own values of the features, by which a saved file knows its data."""

import hashlib
from typing import Any

import numpy as np
import pandas as pd
import xxhash

from .._numeric.encoding import canonical_csr
from .columns.content import as_texts
from .columns.dates import as_days
from .columns.features import frame_features
from .columns.kinds import NUMERIC, TIMES
from .features import ALL, Features, array_features
from .pictures import Pictures
from .table import Table


def fingerprint(table: Table) -> str:
    """The same on any machine, and whatever the rules of typing and preparation, since it comes before them.

    A map with no features is known by its coordinates.
    """
    if (choice := table.choice) is None:
        return hashlib.sha256(np.nan_to_num(np.asarray(table.coordinates), nan=np.inf).astype("<f4").data).hexdigest()
    if choice.distances is not None:
        return choice.distances.fingerprint()
    digest, frame, numbers = xxhash.xxh3_128(), table.frame, choice.values
    if table.has_feature_columns:
        places = frame.lookup.find_all(choice.features)
        numbers = frame_features(frame, [place for place in places if frame.stored_kinds[place] in NUMERIC])
        for place in (place for place in places if frame.stored_kinds[place] not in NUMERIC):
            if table.encoded_columns.get(frame.names[place]) == "picture":
                pictures = Pictures(frame.stored(place), table.source.folder)
                digest.update(b"\0".join(map(pictures.lasting_key, range(len(pictures)))))
            elif frame.names[place] in table.encoded_columns:
                digest.update("\0".join(as_texts(frame.stored(place))).encode())
            elif frame.stored_kinds[place] in TIMES:
                digest.update(plain_doubles(as_days(frame.stored(place))).data)
            else:
                codes, distinct = pd.factorize(frame.stored(place))
                digest.update("\0".join(map(str, distinct)).encode(errors="replace") + codes.astype("<i8").tobytes())
    _add_numbers(digest, numbers)
    return digest.hexdigest()


def _add_numbers(digest: Any, numbers: Features) -> None:
    numbers.check()
    digest.update(repr((numbers.n_rows, len(numbers.names))).encode())
    if not numbers.is_sparse:
        for rows in numbers.blocks():
            digest.update(plain_doubles(numbers.read(rows, None)).data)
        return
    # Each part has its own digest, so that the size of a block leaves no trace.
    whole, parts = array_features(numbers.read(ALL, None).tocsr()), [xxhash.xxh3_128() for _ in range(3)]
    for rows in whole.blocks():
        block = canonical_csr(whole.read(rows, None))
        for part, values in zip(parts, (np.diff(block.indptr), block.indices, block.data), strict=True):
            part.update(plain_doubles(values).data)
    digest.update(b"".join(part.digest() for part in parts))


def plain_doubles(values: Any) -> Any:
    """NaN and both infinities have the same bytes here, and so do 0.0 and -0.0."""
    doubles = np.asarray(values, dtype=np.float64)
    return np.ascontiguousarray(np.where(np.isfinite(doubles), doubles + 0.0, np.inf), "<f8")
