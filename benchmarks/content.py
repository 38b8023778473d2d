"""How good the maps of texts and pictures are under each encoder, and how long the encoding takes."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd


def _sets(data: Path) -> Iterator[tuple[str, pd.DataFrame, list[str]]]:
    yield "banking77", pd.read_parquet(data / "banking77.parquet").sample(4000, random_state=0), ["category"]
    clinc = pd.read_parquet(data / "clinc150.parquet")
    yield "CLINC's test texts", clinc[(clinc["split"] == "test") & (clinc["intent"] != "oos")], ["intent"]
    for language, texts in pd.read_parquet(data / "xsid.parquet").groupby("language", observed=True):
        yield f"xSID, {language}", texts, ["intent"]
    yield "grocery photos", pd.read_parquet(data / "grocery.parquet"), ["kind", "aisle"]


def _accuracies(data: Path, encoder: str) -> Iterator[dict[str, Any]]:
    from datasets import CACHE
    from quality import Yardstick

    from embedding_widget import EmbeddingWidget

    for name, table, labels in _sets(data):
        began = time.perf_counter()
        widget = EmbeddingWidget(table, encoder=encoder, color=None)
        vectors, seconds = widget.prepared, time.perf_counter() - began
        positions, [used] = widget.wait().embedding, widget._level.table.pipeline.encoders.values()
        widget.close()
        for label in labels:
            scores = Yardstick(vectors, pd.factorize(table[label], sort=True)[0], "euclidean", CACHE).scores(positions)
            yield {
                "Data": name,
                "Rows": len(table),
                "Encoder": used.name.rpartition("/")[2],
                "Label": label,
                "Accuracy": round(scores["accuracy"], 3),
                "Seconds to encode": round(seconds, 1),
            }


def builtin(data: Path) -> Iterator[dict[str, Any]]:
    """The accuracy of a label's vote on the default map of texts and pictures, under the built-in encoders."""
    return _accuracies(data, "builtin")


def models(data: Path) -> Iterator[dict[str, Any]]:
    """The same under the default pretrained models. It needs the `models` extra."""
    from embedding_widget._data.encoders.models import INSTALL, has_models

    if not has_models():
        raise SystemExit(f"This table needs: {INSTALL}")
    return _accuracies(data, "auto")


TABLES = {"encoders-builtin": builtin, "encoders-models": models}
