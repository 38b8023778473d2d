"""What a view can ask of the exploration. It acts on the rows of the map, and on no others."""

from .colors import ColorHandlers
from .features import FeatureHandlers
from .groups import GroupHandlers
from .labels import LabelHandlers
from .profile import ProfileHandlers
from .rows import RowHandlers
from .run import RunHandlers
from .selecting import SelectionHandlers


class Handlers(
    RunHandlers,
    RowHandlers,
    FeatureHandlers,
    ColorHandlers,
    SelectionHandlers,
    GroupHandlers,
    LabelHandlers,
    ProfileHandlers,
):
    """Each widget has its own, since they remember what its views were told."""
