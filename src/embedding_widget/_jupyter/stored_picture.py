"""The picture that stands in for the view where there is no kernel, as on GitHub or after nbconvert.

It is an output of its own, which a live view hides. Were it part of the widget's output, each update would
rebuild the view, and JupyterLab without a kernel would show an error in its place.
"""

import base64
import html
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import ipywidgets
from IPython.display import display, update_display

from .._exploration.cache import same
from .._exploration.panes import MapSource, is_busy
from .._exploration.runtime.background import BackgroundTask
from .._exploration.runtime.locks import Lock
from .._export.drawing.panels import Panel
from .._export.picture import HINT, Picture, draw_picture
from .._scene.style import Look
from .presence import Presence

# How long showing a finished map waits for colours that are still being worked out.
COLOR_SECONDS = 3.0

_pictures: "weakref.WeakValueDictionary[int, StoredPicture]" = (
    weakref.WeakValueDictionary()
)  # The key is a widget's id.


class StoredPicture:
    def __init__(
        self,
        source: MapSource,
        presence: Presence,
        identity: str,
        send: Callable[[dict[str, Any]], None],
        look: Callable[[], Look],
    ) -> None:
        self._source, self._presence, self._name, self._send = source, presence, f"ew-still-{identity}", send
        self._look = look
        self._updater = BackgroundTask("stored picture", self.update, rest=0.5)
        self._lock = Lock()
        self._displayed = False
        self._subject: object = None
        self._picture = Picture(b"", {})

    def stand_in_for(self, widget: object) -> None:
        """A box does not display its children, so IPython is asked to say when one is shown."""
        if self._presence.in_kernel:
            _pictures[id(widget)] = self
            self._presence.shell.display_formatter.mimebundle_formatter.for_type(ipywidgets.Box, _show_box)

    def first_png(self) -> bytes:
        """Draw a new output. It waits for the colours, since a tool such as nbconvert may take no later update."""
        for pane in self._source.panes():
            if pane.level.run.current().converged:
                self._source.colorings.wait(pane.state, COLOR_SECONDS)
        return self._draw()

    def display(self) -> None:
        self.first_png()
        with self._lock:
            self._displayed = True
            display(self._bundle(), raw=True, display_id=self._name)

    def display_after_cell(self) -> None:
        self._presence.expect_display()
        self._presence.after_cell(self.display)

    def update(self, *, even_if_unchanged: bool = False) -> None:
        with self._lock:
            shown = self._picture.png
            if self._displayed and (self._draw() is not shown or even_if_unchanged):
                update_display(self._bundle(), raw=True, display_id=self._name)
                self.offer_to_views()

    def settle(self) -> None:
        """Renew the picture from the running cell, with the colours of the finished map."""
        if self._displayed:
            for pane in self._source.panes():
                self._source.colorings.wait(pane.state, None)
            self.update(even_if_unchanged=True)

    def offer_to_views(self) -> None:
        """After a reload the host no longer knows the output by its id, so a view has to renew it."""
        if self._displayed:
            self._send({"type": "still", "data": self._bundle()})

    def refresh(self) -> None:
        if self._displayed and not (self._picture.png and is_busy(self._source.panes())):
            self._updater.request()

    def close(self) -> None:
        self._updater.stop()
        self.update()

    def _draw(self) -> bytes:
        """Return the map as a PNG, which is empty before the first picture."""
        with self._lock:
            panes, colorings = self._source.panes(), self._source.colorings
            positions = [pane.level.run.report.snapshot.positions for pane in panes]
            scales, look = [colorings.scale(pane.state) for pane in panes], self._look()
            subject = (positions, scales, panes[0].state.level.selection, panes[0].placed, vars(look))
            if not same(subject, self._subject) and all(each is not None for each in positions):
                self._picture = draw_picture([Panel.of(pane, colorings, exact=False) for pane in panes], look)
                self._subject = subject
            return self._picture.png

    def _bundle(self) -> dict[str, Any]:
        picture, name = self._picture, self._name
        if not (png := base64.b64encode(picture.png).decode()):
            return {
                "text/html": f'<span class="{name}">No picture was stored yet. Run the cell for the live map.</span>'
            }
        panes = self._source.panes()
        methods = " and ".join(dict.fromkeys(pane.level.method.label for pane in panes))
        text = f"{methods} map{'s' * (len(panes) > 1)} of {len(panes[0].level.rows):,} rows. {HINT}"
        source = f"data:image/png;base64,{png}"
        markup = f'<img class="{name}" alt="Embedding: {text}" style="max-width: 100%" src="{source}">'
        # The reader's browser has fonts that this machine lacks.
        if notes := " · ".join(f"{number}\N{NO-BREAK SPACE}{label}" for number, label in picture.footnotes.items()):
            markup, text = f'{markup}<p class="{name}">{html.escape(notes)}</p>', f"{text}\n{notes}"
        return {"text/html": markup, "image/png": png, "text/plain": text}


def _show_box(box: Any) -> Any:
    for picture in _pictures_in(box):
        picture.display_after_cell()
    return box._repr_mimebundle_()


def _pictures_in(widget: Any) -> Iterator[StoredPicture]:
    if (picture := _pictures.get(id(widget))) is not None:
        yield picture
    for child in widget.children if isinstance(widget, ipywidgets.Box) else ():
        yield from _pictures_in(child)
