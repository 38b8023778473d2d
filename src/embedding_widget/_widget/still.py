"""The picture that stands in for the view where there is no kernel, as on GitHub or after nbconvert.

It is an output of its own, which a live view hides. Were it part of the widget's output, each update would
rebuild the view, and JupyterLab without a kernel would show an error in its place.
"""

import base64
import threading
from typing import Any

from IPython.display import display, update_display

from .._export.still import still_png
from .background import Chore
from .coloring import Coloring
from .exploration import Exploration


class Still:
    def __init__(self, exploration: Exploration, coloring: Coloring, identity: str) -> None:
        self._exploration, self._coloring, self._name = exploration, coloring, f"ew-still-{identity}"
        self._updater = Chore("still picture", self.update, rest=0.5)
        self._lock = threading.RLock()
        self._displayed = False
        self._subject: tuple[object, ...] = ()
        self._png = b""

    def png(self) -> bytes:
        """The map as it is now; empty before the first picture."""
        with self._lock:
            level, scale, selection = self._exploration.level, self._coloring.scale, self._exploration.selection
            positions = level.runner.state.snapshot.positions
            subject = (positions, scale, selection)
            if positions is not None and list(map(id, subject)) != list(map(id, self._subject)):
                self._subject, self._png = subject, still_png(level.spread(positions), scale, selection)
            return self._png

    def display(self) -> None:
        self._exploration.level.runner.current()
        with self._lock:
            display(self._bundle(), raw=True, display_id=self._name)
            self._displayed = True

    def update(self, *, even_if_unchanged: bool = False) -> None:
        with self._lock:
            shown = self._png
            if self._displayed and (self.png() is not shown or even_if_unchanged):
                update_display(self._bundle(), raw=True, display_id=self._name)

    def follow_map(self) -> None:
        if self._displayed and not (self._png and self._exploration.level.runner.state.busy):
            self._updater.request()

    def close(self) -> None:
        self._updater.stop()
        self.update()

    def _bundle(self) -> dict[str, Any]:
        if not (png := base64.b64encode(self.png()).decode()):
            return {"text/html": f'<span class="{self._name}">The map is being prepared.</span>'}
        image = f'<img class="{self._name}" alt="Embedding" style="max-width: 100%" src="data:image/png;base64,{png}">'
        return {"text/html": image, "image/png": png}
