"""Requests about the run, the drill-down and the camera."""

import numpy as np

from ..._exploration.state import Camera
from ...errors import UserError
from .. import protocol
from ..messages import action, edit
from .base import BaseHandlers


class RunHandlers(BaseHandlers):
    @action
    def on_pause(self) -> None:
        self._exploration.pause()

    @action
    def on_resume(self) -> None:
        self._exploration.play(True)

    @action
    def on_step(self) -> None:
        self._exploration.step(1, block=False)

    @action
    def on_restart(self) -> None:
        self._exploration.restart()

    @edit
    def on_drill_down(self) -> None:
        self._exploration.drill_down()

    @edit
    def on_back(self, levels: int) -> None:
        self._exploration.back(levels)

    @action
    def on_camera(self, camera: protocol.SavedCamera | None) -> None:
        if camera and not (
            np.isfinite([float(camera[name]) for name in ("x", "y", "zoom")]).all() and camera["zoom"] > 0
        ):
            raise UserError("A camera needs a finite place and a zoom above 0.")
        self._exploration.set_camera(None if camera is None else Camera(**camera))
