"""The data behind the sample files of version 2. Formulas, so that no library's random numbers decide if they fit."""

import numpy as np
import pandas as pd
from scipy import sparse

ROW = np.arange(60)


def scrambled(*keys, modulus=97):
    return sum((key + 3 * place) ** 2 * (7 + 4 * place) for place, key in enumerate(keys)) * 31 % modulus


def people():
    """It has all that is read otherwise today: a stand-in, "NA", dates, an order, a blank row and a total."""
    table = pd.DataFrame(
        {
            "age": np.where(ROW % 11 == 0, -999, 20 + scrambled(ROW, modulus=41)),
            "pay": np.where(ROW == 5, "?", (scrambled(ROW + 1) * 10).astype(str)),
            "town": np.array(["Oslo", "NA", "oslo ", "Lima", None])[ROW % 5],
            "since": np.array(["01/02/2020", "01/03/2020", "01/04/2020"])[ROW % 3],
            "often": pd.Categorical.from_codes(ROW % 4, ["never", "rarely", "weekly", "daily"], ordered=True),
            "zip": 10_000 + scrambled(ROW + 2) * 800,
            "height": np.where(ROW % 13 == 1, np.nan, 150.5 + scrambled(ROW + 3, modulus=43)),
        }
    )
    table.loc[59, ["age", "zip", "height"]] = table[["age", "zip", "height"]][:59].sum()
    return table.reindex([*range(30), 99, *range(30, 60)]).reset_index(drop=True)


def counts():
    return np.floor(40 / (1 + scrambled(ROW[:, None], np.arange(40), ROW[:, None] * np.arange(40), modulus=89)) ** 0.9)


def houses():
    """Version 2 took this table for counts, and dropped its rows with gaps."""
    table = pd.DataFrame(counts()).add_prefix("room ")
    return table.assign(
        year=np.where(ROW % 9 == 0, np.nan, 1950 + scrambled(ROW, modulus=53)), price=ROW % 7 * 9e4 + 5e4
    )


def texts():
    vectors = np.sin(scrambled(ROW[:, None], np.arange(16), ROW[:, None] * np.arange(16))).round(3)
    return pd.DataFrame({"text": [f"this is text number {row}" for row in ROW], "vector": list(vectors)})


# Each file's data, its arguments, and what `prepare` and `missing` must read after a restore.
SAMPLES = {
    "auto-table": (people, {"prepare": "auto"}, ("auto", "impute")),
    "plain": (people, {}, (None, "drop")),
    "named-category": (people, {"features": ["height", "town"], "metric": "cosine"}, (None, "drop")),
    "auto-counts": (houses, {"prepare": "auto"}, ("counts", "drop")),
    "sparse-counts": (lambda: sparse.csr_array(counts()), {"prepare": "auto"}, ("auto", "drop")),
    "auto-vectors": (texts, {"prepare": "auto", "missing": "impute"}, (None, "impute")),
}
