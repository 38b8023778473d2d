"""The widget's traits, and the wiring between them, the exploration and the views."""

from pathlib import Path
from typing import Any

import anywidget
import numpy as np
import traitlets
from IPython.display import display

from .._methods.settings import METHODS, METRICS, Settings
from .._scene.details import RowDetails
from .._scene.frames import pack_mask, unpack_mask
from .._table.table import Table
from .background import Chore, log
from .coloring import Coloring
from .exploration import Exploration
from .presence import Presence
from .publisher import Publisher
from .status_feed import StatusFeed
from .still import Still
from .trait_types import Checked, Derived, Interpreted, choice, flag, number, refusing, whole_number

STATIC = Path(__file__).parent.parent / "static"
PARAMETERS = ("method", "perplexity", "exaggeration", "n_neighbors", "min_dist", "metric", "standardize")
FRAME_SECONDS = 1 / 40
SWITCH_SECONDS = 0.2


class SyncedWidget(anywidget.AnyWidget):
    """Until `_connect` has run, the traits only check and hold their values."""

    # Given paths, anywidget would keep every widget alive for good, as a listener for changes to the files.
    _esm = (STATIC / "widget.js").read_text(encoding="utf-8")
    _css = (STATIC / "widget.css").read_text(encoding="utf-8")

    method = Checked("tsne", choice, METHODS, help="'tsne', 'umap' or 'pca'.")
    perplexity = Checked(30.0, number, 1, help="t-SNE: about how many neighbours each point attends to.")
    exaggeration = Checked(1.0, number, 0.1, 100, help="t-SNE: the factor on attraction after the early phase.")
    n_neighbors = Checked(15, whole_number, 2, help="UMAP: the size of a neighbourhood, the point included.")
    min_dist = Checked(0.1, number, 0, 1, help="UMAP: how tightly points may pack.")
    metric = Checked("euclidean", choice, METRICS, help="The distance between rows.")
    standardize = Checked(False, flag, help="Whether each feature is scaled to unit variance.")

    color = Interpreted(help="A column name, one value per row, 'map_fidelity', 'map_group' or None.")
    point_size: Checked[float | None] = Checked(None, number, 0.1, 100, help="In pixels; None is automatic.")
    opacity: Checked[float | None] = Checked(None, number, 0, 1, help="From 0 to 1; None is automatic.")
    height = Checked(520, whole_number, 100, 10_000, help="The height of the view, in pixels.")
    selection = Interpreted(help="The selected rows, as a sorted list of positions in the data.")

    status: Derived[str] = Derived(
        lambda self: self._exploration.level.runner.state.status,
        help="'preparing', 'running', 'paused', 'converged', 'failed' or 'closed'.",
    )

    _selection = traitlets.Bytes().tag(
        sync=True, from_view=True, from_json=lambda bits, _: bytes(bits) if isinstance(bits, memoryview) else bits
    )
    _paced = Checked(True, flag, help="Whether a watched run is slowed down for the eye.")
    _edits = Checked(0, whole_number, 0, help="Counts the view's editing messages, for hosts that react to traits.")
    _frame = Derived(lambda self: self._publisher.frame()).tag(sync=True)
    _run = Derived(lambda self: self._publisher.run()).tag(sync=True)
    _scene = Derived(lambda self: self._publisher.scene()).tag(sync=True)
    _colors = Derived(lambda self: self._publisher.colors()).tag(sync=True)
    _playground = Derived(lambda self: self._publisher.describe_playground()).tag(sync=True)

    _connected = False

    def _connect(self, table: Table, details: RowDetails, settings: Settings, **traits: Any) -> None:
        """Build the parts, then open the comm. If anything is refused, nothing is left running."""
        with refusing():
            self._exploration = Exploration(table, details, settings, on_change=self._changed, paced=self._wants_pace)
        self._coloring = Coloring(self._exploration, self.color, self._changed)
        self._presence = Presence(self._exploration.suspend)
        self._publisher = Publisher(self._exploration, self._coloring, self._presence, self.send_state)
        self._still = Still(self._exploration, self._coloring, self._publisher.identity)
        self._status_feed = StatusFeed(self.status, self._notify_status)
        self._updater = Chore("publisher", self._flush, rest=FRAME_SECONDS)
        self._owns_layout = "layout" not in traits
        self._connected = True
        try:
            self.selection = traits.pop("selection", [])
            super().__init__(**traits)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Stop the run for good and remove the view. The results stay readable."""
        if self._connected and not self._exploration.closed:
            self._exploration.close()
            self._updater.stop()
            for part in (self._presence, self._coloring, self._still):
                part.close()
            self._flush()
            super().close()
            if self._owns_layout:
                self.layout.close()

    def __del__(self) -> None:
        """ipywidgets holds every open widget, so one that is collected has nothing left to close."""

    def __repr__(self) -> str:
        if not self._connected:
            return super().__repr__()
        return f"EmbeddingWidget({self._exploration.table.n_rows:,} rows, method={self.method!r})"

    # From traits to the exploration.

    @traitlets.validate(*PARAMETERS)
    def _check_parameter(self, proposal: traitlets.Bunch) -> Any:
        if self._connected:
            with refusing():
                self._exploration.level.check(**{**self._parameters(), proposal.trait.name: proposal.value})
        return proposal.value

    @traitlets.observe(*PARAMETERS)
    def _apply_parameters(self, change: traitlets.Bunch) -> None:
        if self._connected:
            self._exploration.apply(self._parameters)
            if change.name == "method":
                # A map that the method already has is back by the time the assignment returns.
                self._exploration.level.runner.current(SWITCH_SECONDS)

    @traitlets.validate("color")
    def _choose_color(self, proposal: traitlets.Bunch) -> Any:
        # Building the scale is the check, so it is kept here and not built again by an observer.
        if self._connected:
            with refusing():
                self._coloring.choose(proposal.value)
            self._changed()
        return proposal.value

    @traitlets.validate("selection")
    def _read_selection(self, proposal: traitlets.Bunch) -> Any:
        with refusing():
            return self._exploration.table.positions(proposal.value).tolist()

    @traitlets.observe("selection")
    def _apply_selection(self, _change: traitlets.Bunch) -> None:
        self._selection = pack_mask(self._exploration.select(self.selection))
        self._changed()

    @traitlets.validate("_selection")
    def _check_bitmask(self, proposal: traitlets.Bunch) -> Any:
        with refusing():
            return pack_mask(unpack_mask(proposal.value, self._exploration.table.n_rows))

    @traitlets.observe("_selection")
    def _apply_bitmask(self, _change: traitlets.Bunch) -> None:
        mask = unpack_mask(self._selection, self._exploration.table.n_rows)
        if not np.array_equal(mask, self._exploration.selection):
            self.selection = mask

    def _parameters(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in PARAMETERS}

    # From the exploration to traits, observers and views.

    def _mirror_level(self) -> None:
        """Make the traits say what another level of the map, or a restored one, has brought with it."""
        settings, selection = self._exploration.level.settings, self._exploration.selection
        self._coloring.follow_groups()
        with self.hold_trait_notifications():
            for name in PARAMETERS:
                setattr(self, name, getattr(settings, name))
            self.selection = selection
        self._flush()

    def _changed(self) -> None:
        """Safe on any thread, the worker's too: it only leaves a note."""
        self._status_feed.note(lambda: self.status)
        self._updater.request()

    def _flush(self) -> None:
        if getattr(self.comm, "_closed", False):
            # marimo closes the comm of a cell that it runs again, so the view's farewell never arrives.
            self._presence.forget_views()
        elif self.comm is not None:
            self._publisher.publish()
        self._coloring.follow_map()
        self._still.follow_map()
        self._status_feed.deliver()

    def _notify_status(self, old: str, new: str) -> None:
        try:
            # Not through the instance: a `hold_trait_notifications` on another thread replaces that method.
            traitlets.HasTraits.notify_change(
                self, traitlets.Bunch(name="status", old=old, new=new, owner=self, type="change")
            )
        except Exception as error:
            self._report_observer(error, "status")

    def _report_observer(self, error: Exception, name: str) -> None:
        text = f"An observer of {name} raised {type(error).__name__}: {error}"
        log.error(text, exc_info=error)
        self._alert(text)

    def _alert(self, text: str) -> None:
        self.send({"type": "alert", "text": text})

    def _wants_pace(self) -> bool:
        return self._paced and self._presence.watched and not self._presence.awaited

    def set_state(self, sync_data: dict[str, Any]) -> None:
        """Take the view's changes one by one. A refused one is undone there, with the reason."""
        for name in sync_data.keys() & self.trait_names(from_view=True):
            before = getattr(self, name)
            try:
                super().set_state({name: sync_data[name]})
            except Exception as error:
                if getattr(self, name) is before:
                    self._alert(str(error))
                else:
                    self._report_observer(error, name.lstrip("_"))
                self.send_state(name)

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        self._presence.expect_view()
        data, metadata = super()._repr_mimebundle_(**kwargs) or ({}, {})
        self._exploration.level.runner.current()
        return ({**data, "image/png": png} if (png := self._still.png()) else data), metadata

    def _ipython_display_(self) -> None:
        if self.comm is not None:
            self._presence.expect_view()
            data, metadata = super()._repr_mimebundle_() or ({}, {})
            display(data, metadata=metadata, raw=True)
        if self._presence.in_kernel:
            self._still.display()
