"""How a kind of card is sized and drawn. The painters are in `editor.preview.painters`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Generic, TypeVar

from msgspec import Struct
from PySide6.QtCore import QPointF, QRectF

from compute.preview.cards import Card, Scale
from compute.preview.request import ViewOptions
from editor.preview.pen import Fonts, Pen
from editor.preview.zoom import Zoom
from params.syntax.paths import FieldPath

COLOUR_BAR_ROOM = 10  # in pixels, between a body and its footer

CardT = TypeVar("CardT", bound=Card)
PainterT = TypeVar("PainterT", bound="CardPainter[Any]")


class PlacedCard(Struct, frozen=True):
    card: Card
    frame: QRectF  # the title, the body, the colour bar and the footer
    body: QRectF
    has_colour_bar: bool = False


class ViewState(Struct, frozen=True):
    """What the user has chosen for all cards at once."""

    zoom: Zoom
    options: ViewOptions
    playing: bool = False
    pointer: QPointF | None = None


class ChooseChannel(Struct, frozen=True):
    channel: int


class ChooseCell(Struct, frozen=True):
    """A cell of the output."""

    row: int
    column: int


class ChooseLabels:
    """What a click on a list of unnamed classes asks for."""


class TakeVariant(Struct, frozen=True):
    """Write one of the compared values into the file."""

    path: FieldPath
    value: str


class Hotspot(Struct, frozen=True):
    """A part of a card that takes clicks. The canvas emits its `action`, which may be any object."""

    box: QRectF
    action: object
    tip: str = ""


class CardPainter(ABC, Generic[CardT]):
    """Draws the body of one kind of card, between its title and its footer. Register it with `paints`."""

    widths_in_lines: ClassVar[tuple[float, float, float]] = 7, 12, 24  # minimum, preferred and maximum
    has_footer: ClassVar[bool] = True  # without one, the body takes its room too
    is_zoomable: ClassVar[bool] = False
    follows_pointer: ClassVar[bool] = False

    @abstractmethod
    def draw(self, pen: Pen, placed: PlacedCard, card: CardT, view: ViewState) -> None: ...

    def widths(self, card: CardT, height: float, line: float) -> tuple[float, float, float]:
        """The minimum, preferred and maximum width in pixels. `line` is the height of a line of text."""
        minimum, preferred, maximum = self.widths_in_lines
        return minimum * line, preferred * line, maximum * line

    def height(self, card: CardT, width: float, available: float) -> float:
        return available

    def hotspots(self, placed: PlacedCard, card: CardT, fonts: Fonts) -> Sequence[Hotspot]:
        return ()

    def colour_scale(self, card: CardT) -> Scale | None:
        """The scale of the card's colour bar, if it needs room for one."""
        return None


_PAINTERS: dict[type[Card], CardPainter[Any]] = {}


def paints(kind: type[Card]) -> Callable[[type[PainterT]], type[PainterT]]:
    """Register a class as the painter of a kind of card, and of its subclasses without their own."""

    def register(painter: type[PainterT]) -> type[PainterT]:
        _PAINTERS[kind] = painter()
        return painter

    return register


def painter_for(card: Card) -> CardPainter[Any]:
    for kind in type(card).__mro__:
        if kind in _PAINTERS:
            return _PAINTERS[kind]
    raise LookupError(f"No painter is registered for {type(card).__name__}.")
