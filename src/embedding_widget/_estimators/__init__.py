"""The scikit-learn face: the widget's engine, stepped to its end."""

from .manifold import TSNE, UMAP
from .pca import PCA

__all__ = ["PCA", "TSNE", "UMAP"]
