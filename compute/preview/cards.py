"""A preview as cards: plain data, ready to draw. No card knows a type of layer.

The general kinds are here. Any other subclass of `Card` works too, once `editor/preview/painters` has its
painter. A module that defines cards must not import NumPy, since the window imports it at start.
"""

from enum import StrEnum
from math import ceil, isinf, isnan
from typing import SupportsFloat

from msgspec import Struct

from compute.inputs.options import Preprocessing
from compute.preview.pinned import PinnedTensor
from compute.preview.request import Route, Shown, ViewOptions
from params.syntax.paths import FieldPath

# A pixel is one of LEVELS steps along its colour scale, or one of these marks.
LEVELS = 252
GAP, NOT_A_NUMBER, TOO_HIGH, TOO_LOW = range(LEVELS, 256)
HUGE = 3.4e38  # from here on, a value is ±FLT_MAX or infinite
PADDING, OVERHANG = "pad", "out"  # what a table holds for a cell that is not part of the input
Box = tuple[int, int, int, int]  # first row, first column, and one past the last of each


class Scale(Struct, frozen=True):
    low: float
    high: float
    diverging: bool = False  # its middle means no change
    grey: bool = False  # for a factor, such as a gain, that should not be taken for a tensor's values

    def fraction(self, value: float) -> float:
        """Where a value lies, from 0 at the low end to 1 at the high end. On an empty scale it is 0."""
        return (value - self.low) / (self.high - self.low) if self.high > self.low else 0


class Role(StrEnum):
    """What a card is there for. Code finds cards by this; titles are only for people.

    Details and distributions go in the lower row, and variants in a strip. All else is a large picture.
    """

    INPUT = "Input"  # the first bottom
    OTHER_INPUT = "Other input"
    PINNED = "Pinned"
    OUTPUT = "Output"
    WEIGHTS = "Weights"
    PICTURE = "Picture"  # any other large picture
    VARIANT = "Variant"  # the output with another value of a field
    DETAIL = "Detail"  # explains the other cards
    DISTRIBUTION = "Distribution"


class Card(Struct, frozen=True, kw_only=True):
    title: str
    role: Role = Role.DETAIL
    detail: str = ""  # follows the title, muted
    footers: tuple[str, ...] = ()  # alternative wordings, longest first; the first that fits is shown
    optional: bool = False  # left out where room is short
    full_width: bool = False  # a strip of text under all the other cards

    def spoken(self) -> tuple[str, ...]:
        """What a screen reader says of the card."""
        return self.title, self.detail, *self.footers[:1]


class Tiles(Struct, frozen=True):
    """How planes are laid side by side in one picture."""

    count: int
    across: int
    height: int  # in pixels, the gap included
    width: int
    channels: tuple[int, ...] = ()  # the channel of each tile
    dead: frozenset[int] = frozenset()  # the channels that are zero everywhere
    own_scales: bool = False  # each tile spans the colours by itself


class WindowGrid(Struct, frozen=True):
    """Where the output's cells lie on the input, down and across, in the input's cells."""

    first: tuple[float, float]  # the middle of the first window
    stride: tuple[float, float]


class HeatMap(Card, frozen=True, kw_only=True):
    pixels: bytes
    height: int
    width: int
    cells: tuple[int, int]  # rows and columns of the plane; more than the pixels where it was subsampled
    scale: Scale
    marks: tuple[int, ...] = ()  # which of NOT_A_NUMBER, TOO_HIGH and TOO_LOW occur
    window: Box | None = None  # may reach into the padding, and beyond
    region: Box | None = None  # the part that a close-up shows
    covered: Box | None = None  # the part that any window reads, where the rest is to be shaded
    rgb: bytes = b""  # red, green and blue for each pixel, if it is drawn in colour instead
    values: bytes = b""  # float32 for each pixel, or three in colour; empty where it was subsampled
    remark: str = ""  # written across a map that is all one colour
    grid: WindowGrid | None = None  # on an input, where pointing picks the cell of the nearest window
    is_selectable: bool = False  # pointing at it picks the cell to explain, or the channel among tiles
    reading: str = ""  # the value of the cell that is pointed at
    tiles: Tiles | None = None
    axes: tuple[str, str] | None = None  # what rows and columns mean, where they are not height and width

    def spoken(self) -> tuple[str, ...]:
        return *super().spoken(), self.reading


class ColourPicture(Card, frozen=True, kw_only=True):
    pixels: bytes  # red, green and blue
    height: int
    width: int


class Bars(Card, frozen=True, kw_only=True):
    # The lowest and highest value in each bar, as a long vector has several to a bar. None if none is finite.
    spans: tuple[tuple[float, float] | None, ...]
    length: int
    scale: Scale
    highlighted: tuple[int, ...] = ()
    axis: str = ""  # what the bars count, where it is worth saying
    picks_channel: bool = False  # a click on a bar chooses that channel
    first: int = 0  # the index of the first value, where they are a part of the vector

    def bar_of(self, index: int) -> int:
        return (index - self.first) // ceil(self.length / len(self.spans))


class Tokens(Card, frozen=True, kw_only=True):
    """Whole numbers that stand for something, such as words, labels or flags, and so have no magnitude."""

    values: tuple[int, ...]  # the first few hundred
    length: int


class Variant(Card, frozen=True, kw_only=True):
    """The output with one value of a compared field. The title is that value."""

    role: Role = Role.VARIANT
    picture: Card | None  # None where the layer cannot run with it, or has not yet
    remark: str  # the output's shape, or why there is none
    path: FieldPath
    is_current: bool


class Number(Card, frozen=True, kw_only=True):
    value: float


class Ranking(Card, frozen=True, kw_only=True):
    entries: tuple[tuple[int, float], ...]  # index and value, the largest first
    names: tuple[str, ...] = ()  # of the entries' classes, where they are known


class Histogram(Card, frozen=True, kw_only=True):
    role: Role = Role.DISTRIBUTION
    series: tuple[tuple[float, ...], ...]  # each bin's share of the values; the last series is in front
    scale: Scale


class Curve(Card, frozen=True, kw_only=True):
    points: tuple[tuple[float, float], ...]
    across: Scale
    up: Scale


class CellTable(Struct, frozen=True):
    """Numbers in a window."""

    rows: tuple[tuple[float | str, ...], ...]
    highlighted: tuple[int, int] | None = None


class Explanation(Card, frozen=True, kw_only=True):
    tables: tuple[CellTable, ...] = ()  # two are multiplied cell by cell
    lines: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()  # muted, and the first to go where room is short

    def spoken(self) -> tuple[str, ...]:
        return *super().spoken(), *self.lines, *self.remarks


class Extents(Struct, frozen=True):
    """How many items, channels and slices there are to choose from."""

    items: int = 1
    channels: int = 1
    slices: int = 1
    item_name: str = "Item"
    slice_name: str = "Slice"
    can_tile: bool = True
    can_colour: bool = False
    channel_names: tuple[str, ...] = ()  # those of an image


class Preview(Struct, frozen=True, kw_only=True):
    """All that the pane shows for one request."""

    cards: tuple[Card, ...] = ()
    fault: str = ""  # why there are no cards
    is_limit: bool = False  # the fault is only that Netwright does not compute something
    heading: str = ""  # the layer and its settings, for a picture that is shown elsewhere
    route: Route = Route.ALONE
    # Set where the fault is that nobody has said how to prepare the image; it holds what is known of that.
    incomplete_preprocessing: Preprocessing | None = None
    notes: tuple[str, ...] = ()  # the inputs, weights and assumptions behind the picture
    view_options: ViewOptions = ViewOptions()  # with a subject that the layer has
    extents: Extents = Extents()
    offered: tuple[tuple[Shown, str], ...] = ()  # what else could be shown, each with its name
    takes_input: bool = True  # false where the choice of an input means nothing
    inputs: tuple[str, ...] = ()  # the blobs that the net is fed
    kept: PinnedTensor | None = None  # the tensor on show, to pin or export
    device: str = ""  # where it ran
    device_reason: str = ""  # why not on a GPU

    def card(self, role: Role) -> Card:
        """The first card with this role."""
        return next(card for card in self.cards if card.role == role)


def format_value(number: SupportsFloat, digits: int = 4) -> str:
    value = float(number)
    if isnan(value):
        return "NaN"
    size = abs(value)
    if size >= HUGE:
        text = "inf" if isinf(value) else "FLT_MAX"
    elif 10 ** (digits - 1) <= size < 1e6:
        text = f"{size:.0f}"
    else:
        text = f"{size:.{digits}g}".replace("e-0", "e-").replace("e+0", "e").replace("e+", "e")
    return f"−{text}" if value < 0 else text
