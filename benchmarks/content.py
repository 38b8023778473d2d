"""How good the maps of texts and pictures are under each encoder, and how long the encoding takes."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from quality import Yardstick


def _sets(data: Path) -> Iterator[tuple[str, pd.DataFrame, list[str]]]:
    yield "banking77", pd.read_parquet(data / "banking77.parquet").sample(4000, random_state=0), ["category"]
    clinc = pd.read_parquet(data / "clinc150.parquet")
    yield "CLINC's test texts", clinc[(clinc["split"] == "test") & (clinc["intent"] != "oos")], ["intent"]
    for language, texts in pd.read_parquet(data / "xsid.parquet").groupby("language", observed=True):
        yield f"xSID, {language}", texts, ["intent"]
    yield "grocery photos", pd.read_parquet(data / "grocery.parquet"), ["kind", "aisle"]


def encoders(data: Path) -> Iterator[dict[str, Any]]:
    """The accuracy of a label's vote on the default map, under the built-in encoders and the default models."""
    from embedding_widget import EmbeddingWidget

    for name, table, labels in _sets(data):
        rows = [{"Data": name, "Rows": len(table), "Label": label} for label in labels]
        for title, encoder in (("Built-in", "builtin"), ("Pretrained", "auto")):
            began = time.perf_counter()
            widget = EmbeddingWidget(table, encoder=encoder, color=None)
            vectors, seconds = widget.prepared, time.perf_counter() - began
            for row in rows:
                yardstick = Yardstick(vectors, pd.factorize(table[row["Label"]], sort=True)[0])
                row |= {title: yardstick.scores(widget.wait().embedding)["Accuracy"], f"{title}, s": seconds}
            widget.close()
        yield from rows


TABLES = {"encoders": encoders}
