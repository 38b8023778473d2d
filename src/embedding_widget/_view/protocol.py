"""The payloads that the kernel sends to a view. The requests are declared by their handlers; see `messages.py`.

`make generated` writes both as TypeScript. A row is always a position in the user's data, and a buffer has an entry for
each row, whether or not it is on the map. Buffers are little-endian, and JSON never holds NaN or infinity.
"""

from typing import Literal, NotRequired, TypedDict

from .._exploration.runtime.run import Status


class Progress(TypedDict):
    label: str
    fraction: float


class PaneRun(TypedDict):
    """How far one of several linked maps is."""

    status: Status
    progress: Progress | None
    error: str | None
    scores: dict[str, float | None] | None
    scoring: bool
    adopted: bool


class LiveScores(TypedDict):
    """How true the map is, from a sample. While it moves, they lag a little behind."""

    neighbors: float
    distances: float | None


class Run(TypedDict):
    """How far the map is. Of linked maps, it describes the one that is furthest behind."""

    status: Status
    iteration: int
    loss: float | None
    progress: Progress | None
    error: str | None
    curve: list[tuple[int, float]]  # These are iterations and their losses.
    marks: list[tuple[int, str]]  # These are iterations at which a parameter changed.
    variance: list[float] | None  # PCA gives the share that each axis explains.
    scores: LiveScores | None
    fidelity: float | None  # The mean is known while the map is coloured by it.
    clusters: int | None  # This many are known.
    coloring: Progress | None  # The colours lag behind the map.
    coloring_error: str | None
    panes: NotRequired[list[PaneRun]]


class Method(TypedDict):
    key: str
    label: str
    loss: str
    lens: bool
    runs: bool
    given: bool


class _Control(TypedDict):
    name: str
    label: str
    methods: list[str]
    place: Literal["bar", "settings", "data", "clusters"]


class SliderControl(_Control):
    """The track runs from `low` to `high`, and a typed value from `least` to `most`. `used` is the value in force."""

    kind: Literal["slider"]
    low: float
    high: float
    log: bool
    step: float | None
    whole: bool
    least: float
    most: float | None
    used: float


class Option(TypedDict):
    value: str
    label: str


class ChoiceControl(_Control):
    kind: Literal["choice"]
    options: list[Option]


class FlagControl(_Control):
    kind: Literal["flag"]


Control = SliderControl | ChoiceControl | FlagControl


class Group(TypedDict):
    name: str
    count: int
    off_map: NotRequired[int]


class History(TypedDict):
    """What Undo and Redo would change."""

    undo: str | None
    redo: str | None


class SavedCamera(TypedDict):
    """Where the user has panned and zoomed to, on the map with this id."""

    map: int
    x: float
    y: float
    zoom: float


class Scene(TypedDict):
    """All that changes only by a command. The view names no method or parameter itself, and draws those listed here."""

    id: str  # The stored picture beneath the view has the class `ew-still-<id>`.
    rows: int
    mapped: int
    features: int
    data: int  # This changes when the rows themselves do, and the view then drops what it has cached.
    notices: list[str]
    outdated: str | None  # Linked maps say why they no longer match the main map.
    no_features: str | None  # This says why the map is a plain viewer.
    preparation: str | None  # This is what `prepare` came to.
    summary: str  # One line says what is done to the features.
    is_prepared: bool
    layers: list[str]
    gene_source: str | None
    methods: list[Method]
    controls: list[Control]
    disabled: dict[str, str]  # Each method, control or command that cannot be used gives its reason.
    trail: list[int]  # These are the rows on the map at each level of a drill-down, outermost first.
    groups: list[Group]
    history: History
    camera: SavedCamera | None
    has_pictures: bool
    verdicts: int  # The user has looked at this many labels. One that is kept changes nothing else.
    by_meaning: bool  # A typed text can be encoded, to find the rows that are nearest to it.


class NameLayer(TypedDict):
    """Names on the map. `codes` is as in `Categories`, or None where the names are those of the colours."""

    labels: list[str]
    codes: bytes | None
    examples: list[int]  # Each cluster has a most central row. Other categories have none.


class Names(NameLayer):
    broad: NameLayer | None  # These show from afar.


class _ColorOrigin(TypedDict, total=False):
    computed: Literal["map_cluster", "map_fidelity", "map_group"] | None
    names: Names
    named_by: Literal["map_cluster", "map_group"] | None
    is_feature: bool  # The map was made from this column.
    twin: str | None  # This feature names the same classes.
    gene_source: str | None
    note: str | None
    can_switch: bool  # The values can be shown as a colour bar or as categories.
    separation: list[float]
    separate: list[bool]
    one_batch: NotRequired[list[str | None]]  # For a cluster that is almost all of one batch, this says which.


class Categories(TypedDict):
    """`codes` has a uint16 for each row, and 65535 is a missing value."""

    labels: list[str]
    codes: bytes


class PlainColor(_ColorOrigin):
    kind: Literal["none"]
    palette: list[str]


class CategoryColors(_ColorOrigin, Categories):
    kind: Literal["categories"]
    name: str
    palette: list[str]
    missing: str


class RampColors(_ColorOrigin):
    """The palette is spread evenly over `domain`. `values` has a float64 for each row, with dates in milliseconds."""

    kind: Literal["numbers", "dates"]
    name: str
    palette: list[str]
    missing: str
    domain: tuple[float, float] | None
    values: bytes
    is_expression: NotRequired[bool]  # Rows with a zero lack the gene, and are grey.


Colors = PlainColor | CategoryColors | RampColors


class PaneDescription(TypedDict):
    """One of several linked maps."""

    title: str
    frame: str  # This trait holds its map. Panes with the same one share a camera.
    colors: Colors | None  # Without colours of its own it follows `_colors`.
    shown: bytes | None  # Rows outside this bitmask are grey.
    adoptable: bool


class Placed(TypedDict):
    """The rows of `place`. Both buffers hold float32, and `xy` is NaN for a row without a place."""

    xy: bytes
    novelty: bytes
    labels: list[str]


class Case(TypedDict):
    key: str
    label: str
    lesson: str


class Playground(TypedDict):
    cases: list[Case]
    focus: int  # This row's neighbourhood is shown at first.
    map_silhouette: float | None
    data_silhouette: float | None
    separation: float | None


class Traits(TypedDict):
    """What a view knows of the kernel. Each of `Scene.controls` is a trait too, and not every widget has them all."""

    method: str
    prepare: str | None
    layer: str | None
    point_size: float | None
    opacity: float | None
    height: int
    clusters: int
    case: str
    _revision: tuple[int, int]  # An update holds all that changed after the first revision, up to the second.
    _selection: bytes  # Row `i` is bit `i & 7` of byte `i >> 3`.
    n_clusters: int | None
    _names: bool | None
    _pictures: bool | None
    _paced: bool
    _frame: bytes  # See `encode_frame`.
    _run: Run
    _scene: Scene
    _colors: Colors
    _placed: Placed | None
    _playground: Playground | None
    _panes: list[PaneDescription]


# The results of requests.


class RowDetails(TypedDict):
    label: str
    fields: list[tuple[str, str]]
    image: str | None


class PreviewRow(TypedDict):
    row: int
    label: str
    text: str
    image: str | None


class Preview(TypedDict):
    rows: list[PreviewRow]


class TableColumn(TypedDict):
    key: str
    name: str
    numeric: bool


class Review(TypedDict):
    """A doubtful row's label. `decided` is the one that the user has chosen for it since."""

    old: str
    suggested: str
    decided: str | None


class TableRow(TypedDict):
    row: int
    label: str
    cells: list[str]
    image: str | None
    review: NotRequired[Review]


class Reviewing(TypedDict):
    column: str
    labels: list[str]
    leading: int  # This many columns hold the mapped texts, and stand before the verdict.
    undecided: int


class RowPage(TypedDict):
    columns: list[TableColumn]
    rows: list[TableRow]
    total: int
    order: NotRequired[str]  # Rows that were found in an order of their own say which.
    reviewing: NotRequired[Reviewing]


class Nearest(RowPage):
    distances: list[float]


class Neighborhood(TypedDict):
    """A row's neighbours with their weights, nearest first. `ranks` is the most that the slider can ask for."""

    rows: list[int]
    weights: list[float]
    sigma: float
    rho: float | None
    symbol: str
    ranks: int


class Difference(TypedDict):
    """A number has the two histograms, and a category or a word has a `value`."""

    key: str
    name: str
    kind: Literal["features", "categories", "words"]
    auc: float
    selected: NotRequired[list[float]]
    rest: NotRequired[list[float]]
    value: NotRequired[str]
    shares: list[float] | None  # These shares of the selection and of the rest have the value or express the gene.


class Explanation(TypedDict):
    features: list[Difference]


class FeatureChoice(TypedDict):
    key: str
    name: str
    used: bool
    share: float | None
    reason: str | None  # This says why it cannot be used.
    note: str | None  # This says why it is no default feature.
    alone: bool  # Ticking it replaces all the others.


class BatchChoice(TypedDict):
    key: str
    name: str
    used: bool


class FeatureList(TypedDict):
    features: list[FeatureChoice]
    total: int
    chosen: bool  # The features are not the default ones.


class Column(TypedDict):
    key: str
    name: str
    group: Literal["map", "column", "feature"]


class ColumnList(TypedDict):
    columns: list[Column]
    total: int


class Found(TypedDict):
    count: int
    off_map: NotRequired[int]
    problem: NotRequired[str]  # A condition cannot be read. The text is empty if it is only half typed.


class Completion(TypedDict):
    text: str  # This replaces all that was typed.
    label: str


class ProfileColumn(TypedDict):
    key: str | None  # The map can be coloured by this.
    name: str
    added: bool


class ProfileCell(TypedDict):
    """`heat` runs from -1 to 1. For a gene it is the scaled mean, and `share` gives the size of the dot."""

    text: str
    value: float | None  # The rows can be sorted by this.
    heat: float
    share: float | None


class ProfileRow(TypedDict):
    name: str
    color: str
    size: int
    cells: list[ProfileCell]


class Profile(TypedDict):
    by: str  # This is the key of one of `choices`.
    choices: list[Option]
    columns: list[ProfileColumn]
    rows: list[ProfileRow]
    total: int


class GroupLoss(TypedDict):
    """A group that lost rows to a new one, with its size before and after."""

    name: str
    before: int
    after: int


class Code(TypedDict):
    code: str


# What the kernel says besides its traits.


class Reply(TypedDict):
    """The view takes a request as done once it has the traits up to `revision`."""

    type: Literal["reply"]
    id: str
    revision: int
    result: NotRequired[object]
    error: NotRequired[str]


class Alert(TypedDict):
    """A failure that no request waits for."""

    type: Literal["alert"]
    text: str


class RollCall(TypedDict):
    """Asks each view to answer with `here`."""

    type: Literal["roll_call"]


class Still(TypedDict):
    """The stored picture as a MIME bundle. After a reload the host cannot find its output, so the view renews it."""

    type: Literal["still"]
    data: dict[str, object]


KernelMessage = Reply | Alert | RollCall | Still
