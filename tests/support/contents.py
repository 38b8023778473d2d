"""Small sets of texts and pictures whose subjects are known."""

import io

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw
from sklearn.neighbors import NearestNeighbors

WORDS = {
    "parcel": "parcel courier delivery late tracking shipped address package",
    "refund": "refund money payment charged invoice returned price bank",
    "login": "password login account locked reset username expired email",
}
COLORS = {"red": (200, 30, 30), "green": (30, 160, 60), "blue": (40, 60, 210)}


def messages(n=120, seed=0):
    """Each text has four words of its topic among common ones. The rating relates to nothing."""
    rng = np.random.default_rng(seed)
    topic = np.array(list(WORDS))[np.arange(n) % 3]
    common = ["the", "my", "is", "please", "help", "with", "today", "again"]
    words = [[*rng.choice(WORDS[name].split(), 4, replace=False), *rng.choice(common, 3)] for name in topic]
    texts = [" ".join(rng.permutation(each)) for each in words]
    return pd.DataFrame({"topic": topic, "rating": rng.integers(1, 6, n), "text": texts})


def discs(n=30, seed=0):
    """Pictures of a disc in one of three colours, in many sizes; and the colours."""
    rng = np.random.default_rng(seed)
    names, pictures = np.array(list(COLORS))[np.arange(n) % 3], []
    for name in names:
        size = rng.integers(48, 96, 2)
        picture = Image.new("RGB", tuple(size.tolist()), "white")
        box = np.concatenate([size * rng.uniform(0.05, 0.2, 2), size * rng.uniform(0.7, 0.95, 2)])
        ImageDraw.Draw(picture).ellipse(box.tolist(), COLORS[name])
        pictures.append(picture)
    return pictures, names


def as_bytes(picture, kind="PNG", **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def as_files(pictures, folder):
    paths = [folder / f"{row}.png" for row in range(len(pictures))]
    for picture, path in zip(pictures, paths, strict=True):
        picture.save(path)
    return paths


def agreement(points, labels):
    """The share of each row's five nearest that have its label."""
    labels = np.asarray(labels)
    return (labels[NearestNeighbors(n_neighbors=5).fit(points).kneighbors()[1]] == labels[:, None]).mean()


class Counting:
    """An encoder that counts the letters of texts, and notes which it was given."""

    def __init__(self):
        self.seen = []

    def __call__(self, texts):
        self.seen += texts
        return np.array([[text.count(letter) for letter in "abcdefghijklmnopqrstuvwxyz"] for text in texts])
