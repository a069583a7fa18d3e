"""Where each card goes in the room that there is."""

from collections.abc import Sequence
from itertools import pairwise

from msgspec import Struct
from PySide6.QtCore import QRectF

from compute.preview.cards import Bars, Card, ColourPicture, Explanation, HeatMap, Number, Ranking
from editor.preview.pen import Faces

_WIDEST, _NARROWEST = 1.6, 0.75  # of a map, against its height


class Placed(Struct, frozen=True):
    card: Card
    frame: QRectF  # the title, the body, the colour bar and the footer
    body: QRectF
    has_bar: bool = False


def arrange(cards: Sequence[Card], room: QRectF, faces: Faces) -> list[Placed]:
    """In one row. Optional cards go, the last first, while the others would be cramped."""
    em, cards = faces.normal.line, list(cards)
    height = max(room.height() - 2 * em - 4, 1)
    while True:
        bars = [_has_bar(card, following) for card, following in zip(cards, [*cards[1:], None], strict=False)]
        least, best, most = zip(*(_widths(card, height, em) for card in cards), strict=True)
        free = room.width() - sum(bars) * bar_width(faces) - em * (len(cards) - 1)
        spare = [index for index, card in enumerate(cards) if card.optional]
        if sum(least) <= free or not spare:
            break
        # The histogram says more than a second input.
        del cards[next((i for i in reversed(spare) if i < len(cards) - 1), spare[-1])]
    placed, left = [], room.left()
    for card, has_bar, width in zip(
        cards, bars, _shared(free, [0] * len(cards), least, best, most), strict=True
    ):
        body = QRectF(round(left), room.top() + em + 2, max(round(width), 1), height)
        if isinstance(card, HeatMap | ColourPicture):
            body.setHeight(min(height, round(width / _aspect(card))) if _is_image(card) else height)
        elif isinstance(card, Explanation | Ranking):
            body.setBottom(room.bottom())
        frame = QRectF(body.left(), room.top(), body.width() + has_bar * bar_width(faces), room.height())
        placed.append(Placed(card, frame, body, has_bar))
        left = frame.right() + em
    return placed


def bar_width(faces: Faces) -> float:
    return round(faces.small.width("−0.000")) + 20


def _has_bar(card: Card, following: Card | None) -> bool:
    """Neighbours on one scale share the bar of the last."""
    return isinstance(card, HeatMap) and not (
        isinstance(following, HeatMap) and following.scale == card.scale
    )


def _is_image(card: HeatMap | ColourPicture) -> bool:
    return not (isinstance(card, HeatMap) and card.axes)


def _aspect(card: HeatMap | ColourPicture) -> float:
    height, width = card.cells if isinstance(card, HeatMap) else (card.height, card.width)
    return min(max(width / height, _NARROWEST), _WIDEST) if _is_image(card) else _WIDEST


def _widths(card: Card, height: float, em: float) -> tuple[float, float, float]:
    """The least that is fair to a card, what suits it, and the most that it can use."""
    if isinstance(card, HeatMap | ColourPicture):
        full = height * _aspect(card)
        return min(full, 10 * em if _is_image(card) else 7 * em), full, full
    if isinstance(card, Explanation):
        return 16 * em, 18 * em, 24 * em
    if isinstance(card, Bars):
        return 11 * em, 15 * em, 30 * em
    return (10 * em, 12 * em, 14 * em) if isinstance(card, Number | Ranking) else (7 * em, 12 * em, 24 * em)


def _shared(room: float, *stages: Sequence[float]) -> list[float]:
    """Widths that fill the room, in proportion between the two stages that it lies between."""
    for lower, upper in pairwise(stages):
        if room < sum(upper):
            part = max(room - sum(lower), 0) / (sum(upper) - sum(lower))
            return [low + (high - low) * part for low, high in zip(lower, upper, strict=True)]
    return list(stages[-1])
