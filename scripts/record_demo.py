"""Record docs/images/demo.gif and widget.png from the real widget in JupyterLab. It needs the `test` extra and ffmpeg.

python scripts/record_demo.py
"""

import base64
import shutil
import subprocess
import sys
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
from support.notebook import open_lab  # noqa: E402

IMAGES = ROOT / "docs" / "images"
FRAMES_A_SECOND = 12
MOST_BYTES = 2_000_000

SET_UP = """
from sklearn.datasets import load_digits
from embedding_widget import EmbeddingWidget

digits = load_digits(as_frame=True)
df = digits.frame.rename(columns={"target": "digit"})

def make(**options):
    return EmbeddingWidget(df, color="digit", images=digits.images, height=440, layout={"width": "880px"}, **options)

# Compile now, so that the film does not.
warm = make(selection=range(100)).wait()
warm.explain()
warm.close()
"""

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


def drag_perplexity(view: MapView, start: float, end: float) -> None:
    view.move_along("Perplexity", start)
    view.page.wait_for_timeout(300)
    view.page.mouse.down()
    for share in np.linspace(start, end, 14):
        view.move_along("Perplexity", share)
        view.page.wait_for_timeout(40)
    view.page.mouse.up()


def lasso(view: MapView, centre: np.ndarray, radius: float) -> None:
    angles = np.linspace(0, 1.95 * np.pi, 28)
    path = centre + radius * (1 + 0.07 * np.sin(3 * angles))[:, None] * np.c_[np.cos(angles), np.sin(angles)]
    view.move(path[0], steps=8)
    view.page.mouse.down()
    for point in path[1:]:
        view.move(point)
        view.page.wait_for_timeout(15)
    view.page.mouse.up()


def perform(view: MapView) -> None:
    view.page.wait_for_timeout(300)
    view.button("Play").click()
    view.converged()
    slider = view.slider("Perplexity")
    drag_perplexity(view, int(slider.input_value()) / int(slider.get_attribute("max")), 0.4)
    view.converged()
    lasso(view, *view.circle_around("0"))
    expect(view.panel.get_by_role("img", name="Picture of").first).to_be_visible()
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


def main() -> None:
    if shutil.which("ffmpeg") is None:
        sys.exit("ffmpeg is not on PATH.")
    IMAGES.mkdir(exist_ok=True)

    with open_lab(device_scale_factor=2) as notebook:
        notebook.execute(SET_UP)
        view = notebook.show("make().wait()").converged()
        view.root.screenshot(path=IMAGES / "widget.png")

    with open_lab(viewport={"width": 1060, "height": 760}) as notebook:
        notebook.execute(SET_UP)
        view = notebook.show("make(autostart=False)")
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
