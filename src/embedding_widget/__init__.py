"""Live t-SNE, UMAP and PCA in Jupyter."""

import importlib as _importlib
import typing as _typing

if _typing.TYPE_CHECKING:
    from ._analysis.scores import score
    from ._estimators import PCA, TSNE, UMAP
    from ._jupyter.widget import EmbeddingWidget
    from ._playground import playground

__version__ = "0.3.0"
__all__ = ["PCA", "TSNE", "UMAP", "EmbeddingWidget", "playground", "score"]

# Imported on first use: a script need not load the widget stack, nor a notebook scikit-learn.
_HOMES = {
    "EmbeddingWidget": "._jupyter.widget",
    "playground": "._playground",
    "score": "._analysis.scores",
    "PCA": "._estimators",
    "TSNE": "._estimators",
    "UMAP": "._estimators",
}


def __getattr__(name: str) -> _typing.Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(_importlib.import_module(_HOMES[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
