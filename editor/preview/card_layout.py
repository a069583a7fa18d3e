"""Where each card goes in the room that there is."""

from collections.abc import Sequence
from itertools import pairwise

from PySide6.QtCore import QRectF

import editor.preview.painters  # noqa: F401 (registers the painters)
from compute.preview.cards import Card
from editor.preview.card_painter import PlacedCard, painter_for
from editor.preview.pen import Fonts


def arrange(cards: Sequence[Card], room: QRectF, fonts: Fonts) -> list[PlacedCard]:
    """Place the cards in one row. While they do not fit, optional ones are left out, the last first."""
    em, cards = fonts.normal.line, list(cards)
    height = max(room.height() - 2 * em - 4, 1)
    while True:
        bars = [_has_bar(card, following) for card, following in zip(cards, [*cards[1:], None], strict=False)]
        least, best, most = zip(*(painter_for(card).widths(card, height, em) for card in cards), strict=True)
        free = room.width() - sum(bars) * bar_width(fonts) - em * (len(cards) - 1)
        optional = [index for index, card in enumerate(cards) if card.optional]
        if sum(least) <= free or not optional:
            break
        # The histogram says more than a second input.
        del cards[next((i for i in reversed(optional) if i < len(cards) - 1), optional[-1])]
    placed, left = [], room.left()
    for card, has_bar, width in zip(
        cards, bars, _distribute(free, [0] * len(cards), least, best, most), strict=True
    ):
        painter = painter_for(card)
        body = QRectF(
            round(left), room.top() + em + 2, max(round(width), 1), painter.height(card, width, height)
        )
        if not painter.has_footer:
            body.setBottom(room.bottom())
        beside = bar_width(fonts) if has_bar else 0
        frame = QRectF(body.left(), room.top(), body.width() + beside, room.height())
        placed.append(PlacedCard(card, frame, body, has_bar))
        left = frame.right() + em
    return placed


def bar_width(fonts: Fonts) -> float:
    return round(fonts.small.width("−0.000")) + 20


def _has_bar(card: Card, following: Card | None) -> bool:
    """Whether to draw a colour bar. Neighbours on one scale share that of the last."""
    scale = painter_for(card).colour_scale(card)
    if scale is None:
        return False
    return following is None or painter_for(following).colour_scale(following) != scale


def _distribute(room: float, *stages: Sequence[float]) -> list[float]:
    """Widths that fill the room. `stages` are ever wider sets of widths, between which it interpolates."""
    for lower, upper in pairwise(stages):
        if room < sum(upper):
            part = max(room - sum(lower), 0) / (sum(upper) - sum(lower))
            return [low + (high - low) * part for low, high in zip(lower, upper, strict=True)]
    return list(stages[-1])
