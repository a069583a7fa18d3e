"""The cards that show a net's answer: the photo with what was found in it, and lists of classes."""

from msgspec import Struct

from compute.preview.cards import Card, HeatMap

Fractions = tuple[float, float, float, float]  # left, top, right and bottom, as fractions of a picture


class Pixels(Struct, frozen=True):
    data: bytes
    height: int
    width: int


class MarkedBox(Struct, frozen=True):
    corners: Fractions
    label: int  # decides the colour
    caption: str
    is_weak: bool = False


class Photo(Card, frozen=True, kw_only=True):
    """A picture at its own proportions."""

    rgb: Pixels
    seen: Fractions = (0, 0, 1, 1)  # the part that the net was given; the rest is dimmed
    boxes: tuple[MarkedBox, ...] = ()  # the best first
    classes: Pixels | None = None  # laid over the part seen: each place's class, modulo 256
    clear_class: int | None = None  # the background, which is left uncoloured
    heat: HeatMap | None = None  # laid over the part seen

    def spoken(self) -> tuple[str, ...]:
        return *super().spoken(), *(box.caption for box in self.boxes)


class ClassRow(Struct, frozen=True):
    label: int
    name: str
    value: str
    share: float  # the length of its bar, from 0 to 1


class ClassList(Card, frozen=True, kw_only=True):
    rows: tuple[ClassRow, ...]
    is_legend: bool = False  # each row has the colour that its class has in the photo
    clear_class: int | None = None
    lacks_names: bool = False
    remark: str = ""  # under a legend

    def spoken(self) -> tuple[str, ...]:
        return *super().spoken(), *(f"{row.name} {row.value}" for row in self.rows)
