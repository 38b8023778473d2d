"""Record the manual's film and screenshots from the real widget in JupyterLab. It needs the `test` extra and ffmpeg.

python scripts/record_demo.py
"""

import base64
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import Page, expect

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))
from support.map_view import MapView  # noqa: E402
from support.notebook import Notebook, open_lab  # noqa: E402
from support.sample_files import write_sample_files  # noqa: E402

IMAGES = ROOT / "docs" / "images"
FRAMES_A_SECOND = 12
MOST_BYTES = 2_000_000

SET_UP = """
import os
from pathlib import Path

import anndata
import pandas as pd
from sklearn.datasets import load_digits
from embedding_widget import EmbeddingWidget

os.chdir({folder!r})
df = pd.read_csv("customers.csv")

def make(data, height=400, **options):
    return EmbeddingWidget(data, height=height, layout={{"width": "920px"}}, **options)

# Compile now, so that the film does not.
warm = make(df, selection=range(100)).wait()
warm.explain(by="map_cluster")
warm.close()
"""
# Each screenshot has its widget, and the buttons that are pressed for it.
SCREENSHOTS = {
    "widget": ("make(load_digits(as_frame=True).frame, color='target')", []),
    "tables": ("make(df, n_clusters=5)", ["Profile"]),
    "cells": ("make(anndata.read_h5ad('pbmc.h5ad'), batch='batch', n_clusters=5)", ["Profile"]),
    "texts": ("make(pd.read_csv('tickets.csv'), color='category', height=340)", ["Select doubtful rows"]),
    "pictures": ("make(sorted(Path('photos').glob('*.jpg')), n_clusters=3, selection=range(300))", ["Table"]),
}

# A recording has no mouse pointer of its own.
DRAW_POINTER = """() => {
  const pointer = document.createElement("div");
  pointer.style = "position: fixed; left: 0; top: -1px; z-index: 9999; pointer-events: none; translate: -50px 0";
  pointer.innerHTML =
    '<svg width="16" height="22"><path d="M1 1v16l4.5-4 3 7 2.5-1-3-7h6z" fill="#1c2128" stroke="#fff"/></svg>';
  document.body.append(pointer);
  addEventListener("pointermove", (event) => (pointer.style.translate = `${event.x}px ${event.y}px`), true);
}"""


@contextmanager
def filming(page: Page) -> Iterator[list[dict]]:
    """Gathers what the browser paints as PNG, since the noise of a video codec would double the size of a GIF."""
    frames: list[dict] = []
    session = page.context.new_cdp_session(page)

    def keep(frame: dict) -> None:
        frames.append(frame)
        session.send("Page.screencastFrameAck", {"sessionId": frame["sessionId"]})

    session.on("Page.screencastFrame", keep)
    session.send("Page.startScreencast", {"format": "png"})
    yield frames
    session.send("Page.stopScreencast")


def glide(view: MapView, path: np.ndarray, seconds: float) -> None:
    """Move the mouse along a path of page coordinates in that time, however slowly the browser answers."""
    began = time.monotonic()
    share = 0.0
    while share < 1:
        share = min(1.0, (time.monotonic() - began) / seconds)
        view.page.mouse.move(*(float(np.interp(share, np.linspace(0, 1, len(path)), axis)) for axis in path.T))


def drag_slider(view: MapView, name: str, *goals: float) -> None:
    """To each goal in turn, as a share of its track."""
    slider = view.slider(name)
    box = slider.bounding_box()
    shares = np.array([int(slider.input_value()) / int(slider.get_attribute("max")), *goals])
    stops = np.c_[box["x"] + 8 + shares * (box["width"] - 16), np.full(len(shares), box["y"] + box["height"] / 2)]
    view.page.mouse.move(*stops[0].tolist(), steps=5)
    view.page.mouse.down()
    for leg in pairwise(stops):
        glide(view, np.array(leg), 1)
        view.page.wait_for_timeout(900)
    view.page.mouse.up()


def lasso(view: MapView, centre: np.ndarray, radius: float) -> None:
    box, angles = view.canvas.bounding_box(), np.linspace(0, 1.95 * np.pi, 40)
    loop = radius * (1.1 + 0.07 * np.sin(3 * angles))[:, None] * np.c_[np.cos(angles), np.sin(angles)]
    path = np.array([box["x"], box["y"]]) + centre + loop
    view.page.mouse.move(*path[0].tolist(), steps=5)
    view.page.mouse.down()
    glide(view, path, 1.2)
    view.page.mouse.up()


def perform(view: MapView) -> None:
    view.page.wait_for_timeout(300)
    view.button("Play").click()
    view.converged()
    drag_slider(view, "Resolution", 0.1)
    drag_slider(view, "Perplexity", 0.8)
    view.converged()
    lasso(view, *view.circle_around(view.legend.last.locator("[title]").last.get_attribute("title")))
    expect(view.root.locator(".ew-explanation button").first).to_be_visible()
    view.page.wait_for_timeout(300)


def write_gif(frames: list[dict], box: dict[str, float], path: Path) -> None:
    times = [frame["metadata"]["timestamp"] for frame in frames]
    durations = [*(later - earlier for earlier, later in pairwise(times)), 2.5]
    crop = ":".join(str(round(box[side])) for side in ("width", "height", "x", "y"))
    filters = (
        f"fps={FRAMES_A_SECOND},crop={crop},split[a][b];[a]palettegen=max_colors=64[palette];"
        "[b][palette]paletteuse=dither=none:diff_mode=rectangle"
    )
    with TemporaryDirectory() as folder:
        for number, frame in enumerate(frames):
            Path(folder, f"{number}.png").write_bytes(base64.b64decode(frame["data"]))
        lines = [f"file {number}.png\nduration {seconds:.4f}\n" for number, seconds in enumerate(durations)]
        # ffmpeg ignores the last file's duration, so that file comes twice.
        Path(folder, "list.txt").write_text("".join(lines) + f"file {len(frames) - 1}.png\n")
        command = ["ffmpeg", "-v", "error", "-y", "-f", "concat", "-i", "list.txt", "-lavfi", filters, str(path)]
        subprocess.run(command, cwd=folder, check=True)


def take_screenshots(notebook: Notebook) -> None:
    for name, (source, buttons) in SCREENSHOTS.items():
        view = notebook.show(f"w = {source}.wait(); w").converged()
        for button in buttons:
            view.button(button).click()
        view.page.mouse.move(0, 0)
        view.page.wait_for_timeout(2000)
        view.root.screenshot(path=IMAGES / f"{name}.png")
        notebook.clear()


def main() -> None:
    if shutil.which("ffmpeg") is None:
        sys.exit("ffmpeg is not on PATH.")
    with TemporaryDirectory() as folder:
        write_sample_files(Path(folder))
        with open_lab(viewport={"width": 1160, "height": 1200}, device_scale_factor=1.5) as notebook:
            notebook.execute(SET_UP.format(folder=folder))
            take_screenshots(notebook)

        with open_lab(viewport={"width": 1160, "height": 760}) as notebook:
            notebook.execute(SET_UP.format(folder=folder))
            view = notebook.show("make(df, height=440, autostart=False)")
            expect(view.state).to_have_text("Paused")
            view.at_rest().page.evaluate(DRAW_POINTER)
            with filming(view.page) as frames:
                perform(view)
            box = view.root.bounding_box()

    write_gif(frames, box, IMAGES / "demo.gif")
    if (size := (IMAGES / "demo.gif").stat().st_size) > MOST_BYTES:
        sys.exit(f"demo.gif has {size:,} bytes, which is more than {MOST_BYTES:,}.")


if __name__ == "__main__":
    main()
