"""A preview as a row of cards that are ready to draw. No card knows a type of layer."""

from __future__ import annotations

from math import isinf, isnan
from typing import TYPE_CHECKING

from msgspec import Struct

from compute.inputs.options import Preprocessing
from compute.preview.request import Shown, ViewOptions

if TYPE_CHECKING:
    from compute.arrays import Array, HostArray
    from compute.device import Device
    from params.net.layer import Layer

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


class Card(Struct, frozen=True, kw_only=True):
    title: str
    detail: str = ""  # follows the title, muted
    footers: tuple[str, ...] = ()  # ever shorter wordings, of which the first that fits is shown
    optional: bool = False  # left out where room is short


class Tiles(Struct, frozen=True):
    count: int
    across: int
    height: int  # in pixels, the gap included
    width: int


class HeatMap(Card, frozen=True, kw_only=True):
    pixels: bytes
    height: int
    width: int
    cells: tuple[int, int]  # rows and columns of the plane; more than the pixels where it was thinned out
    scale: Scale
    marks: tuple[int, ...] = ()  # those that occur
    window: Box | None = None  # may reach into the padding, and beyond
    is_output: bool = False  # pointing at it picks the cell to explain, or the channel among tiles
    reading: str = ""  # the value of the cell that is pointed at
    tiles: Tiles | None = None
    axes: tuple[str, str] | None = None  # what rows and columns mean, where they are not height and width


class ColourPicture(Card, frozen=True, kw_only=True):
    pixels: bytes  # red, green and blue
    height: int
    width: int


class Bars(Card, frozen=True, kw_only=True):
    # Each bar spans its values; a long vector has several to a bar. None has only marked values.
    spans: tuple[tuple[float, float] | None, ...]
    length: int
    scale: Scale
    highlighted: tuple[int, ...] = ()


class Number(Card, frozen=True, kw_only=True):
    value: float


class Ranking(Card, frozen=True, kw_only=True):
    entries: tuple[tuple[int, float], ...]  # index and value, the largest first
    names: tuple[str, ...] = ()  # of the entries' classes, where they are known


class Histogram(Card, frozen=True, kw_only=True):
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


class PinnedTensor(Struct, frozen=True, eq=False):
    """A whole tensor, still on its device, for pinning and export."""

    tensor: Array
    device: Device
    name: str
    layer: Layer  # as it was set

    def values(self) -> HostArray:
        return self.device.to_host(self.tensor)


class Extents(Struct, frozen=True):
    """How far each picker goes."""

    items: int = 1
    channels: int = 1
    slices: int = 1
    item_name: str = "Item"
    slice_name: str = "Slice"
    can_tile: bool = True


class Preview(Struct, frozen=True, kw_only=True):
    cards: tuple[Card, ...] = ()
    fault: str = ""  # why there are no cards
    # Set where the fault is that nobody has said how to prepare the image; it holds what is known of that.
    incomplete_preprocessing: Preprocessing | None = None
    notes: tuple[str, ...] = ()  # what the picture rests on
    view_options: ViewOptions = ViewOptions()  # with a subject that the layer has
    extents: Extents = Extents()
    offered: tuple[tuple[Shown, str], ...] = ()  # what else could be shown, each with its name
    inputs: tuple[str, ...] = ()  # the blobs that the net is fed
    kept: PinnedTensor | None = None
    device: str = ""  # where it ran, and why there

    def card(self, title: str) -> Card:
        return next(card for card in self.cards if card.title.startswith(title))


def format_value(value: float, digits: int = 4) -> str:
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
