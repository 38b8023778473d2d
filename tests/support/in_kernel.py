"""What the browser tests' cells take for granted. It runs in the kernel, not under pytest."""

import ipywidgets
import numpy as np
import pandas as pd

from embedding_widget import EmbeddingWidget


def blobs(n: int = 300) -> pd.DataFrame:
    """Three kinds, which differ in `a` and `b` alone, under an index that is not the position."""
    kinds = np.arange(n) % 3
    values = np.random.default_rng(0).normal(size=(n, 4))
    values[:, :2] += np.array([[0, 0], [12, 0], [0, 12]])[kinds]
    frame = pd.DataFrame(values, columns=list("abcd"), index=[f"item-{n - row}" for row in range(n)])
    return frame.assign(kind=np.array(["ant", "bee", "cat"])[kinds], note=[f"note ({row})" for row in range(n)])


def plane(n: int = 400) -> pd.DataFrame:
    """A ring of points, with two landmarks in its empty middle from which a test can work out the camera."""
    random = np.random.default_rng(1)
    angle, radius = random.uniform(0, 2 * np.pi, n), np.sqrt(random.uniform(0.1, 1, n))
    points = np.c_[1.4 * radius * np.cos(angle), radius * np.sin(angle)]
    points[:2] = [[-0.25, -0.1], [0.25, 0.1]]
    marks = pd.Categorical(["first", "second", *["other"] * (n - 2)], ["other", "first", "second"])
    return pd.DataFrame(points, columns=["x", "y"], index=[f"item-{n - row}" for row in range(n)]).assign(mark=marks)


def looping(widget: EmbeddingWidget) -> EmbeddingWidget:
    """Start again whenever it converges, so that a test finds it under way however slow the machine."""
    widget.observe(lambda change: change.new == "converged" and widget.restart(), "status")
    return widget


def close_all() -> None:
    for widget in list(ipywidgets.widgets.widget._instances.values()):
        widget.close()
