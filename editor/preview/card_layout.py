"""Where each card goes: large pictures above, details below, and the variants of a comparison beside."""

from collections.abc import Sequence
from itertools import pairwise
from math import ceil

from msgspec.structs import replace
from PySide6.QtCore import QRectF

import editor.preview.painters  # noqa: F401 (registers the painters)
from compute.preview.cards import Card, Explanation, Role
from editor.preview.card_painter import COLOUR_BAR_ROOM, PlacedCard, painter_for
from editor.preview.pen import Fonts

_DETAIL_ROLES = (Role.DETAIL, Role.DISTRIBUTION)
_LEAST_ASPECT_BESIDE = 2  # in a squarer pane, details beside the pictures would leave much of it empty
_MOST_SQUEEZE = 1.2  # of details below their least widths
# These are in lines of text.
_LEAST_DETAILS, _MOST_DETAILS = 10.5, 26
_LEAST_PICTURES = 9
_LEAST_BESIDE = 16  # the width of details that stand beside the pictures
_LEAST_HISTOGRAM = 5
_VARIANT_WIDTH = 5.2


def arrange(cards: Sequence[Card], room: QRectF, fonts: Fonts) -> list[PlacedCard]:
    """Place the cards that fit. The pictures take the room first; optional cards are the first to go."""
    strips = [card for card in cards if card.full_width]
    variants = [card for card in cards if card.role is Role.VARIANT]
    rest = [card for card in cards if not card.full_width and card.role is not Role.VARIANT]
    pictures = [card for card in rest if card.role not in _DETAIL_ROLES]
    details = [card for card in rest if card.role in _DETAIL_ROLES]
    if not pictures:
        pictures, details = details, []
    above, placed_strips = _take_strips(strips, room, fonts)
    if above.height() < (_LEAST_PICTURES + _LEAST_DETAILS) * fonts.normal.line:
        above, placed_strips = room, []
    below = _details_below(pictures, variants, details, above, fonts)
    is_wide = above.width() > _LEAST_ASPECT_BESIDE * above.height()
    beside = _details_beside(pictures, variants, details, above, fonts) if is_wide or not below else []
    options = [option for option in (below, beside) if option]
    chosen = max(options, key=_merit) if options else _pictures(pictures, variants, above, fonts)
    spare = above.bottom() - max((each.frame.bottom() for each in chosen), default=above.top())
    return chosen + [_fill(each.card, each.frame.translated(0, -spare), fonts) for each in placed_strips]


def _merit(placed: Sequence[PlacedCard]) -> float:
    """The size of the smallest picture, counting for less with every detail that is left out."""
    large = [each.body for each in placed if each.card.role not in (*_DETAIL_ROLES, Role.VARIANT)]
    details = sum(each.card.role in _DETAIL_ROLES for each in placed)
    return min((min(body.width(), body.height()) for body in large), default=0) * (1 + details / 3)


def _take_strips(strips: Sequence[Card], room: QRectF, fonts: Fonts) -> tuple[QRectF, list[PlacedCard]]:
    """Place cards across the foot of the room, and return what is left of it."""
    placed: list[PlacedCard] = []
    for card in reversed(strips):
        height = _text_height(card, room.width(), fonts)
        frame = QRectF(room.left(), room.bottom() - height, room.width(), height)
        placed.insert(0, _fill(card, frame, fonts))
        room = room.adjusted(0, 0, 0, -height - 4)
    return room, placed


def _details_below(
    pictures: Sequence[Card], variants: Sequence[Card], details: Sequence[Card], room: QRectF, fonts: Fonts
) -> list[PlacedCard]:
    """Place the details in a row under the pictures. Empty if the room is too low for that."""
    line = fonts.normal.line
    if not details:
        return _pictures(pictures, variants, room, fonts)
    height = room.height() - max(_LEAST_DETAILS * line, 0.36 * room.height())
    if height < _LEAST_PICTURES * line:
        return []
    upper = _pictures(pictures, variants, QRectF(room.left(), room.top(), room.width(), height), fonts)
    top = round(max(each.frame.bottom() for each in upper) + line / 2)
    lower = QRectF(room.left(), top, room.width(), min(room.bottom() - top, _MOST_DETAILS * line))
    return upper + _detail_row(details, lower, fonts)


def _details_beside(
    pictures: Sequence[Card], variants: Sequence[Card], details: Sequence[Card], room: QRectF, fonts: Fonts
) -> list[PlacedCard]:
    """Place the details right of the pictures, as suits a wide, low pane. Empty if they do not fit."""
    line = fonts.normal.line
    needed = [card for card in details if not card.optional] or details[:1]
    least = sum(painter_for(card).widths(card, room.height(), line)[0] + line for card in needed)
    width = room.width() - max(least, _LEAST_BESIDE * line)
    if not details or width < _LEAST_PICTURES * line * len(pictures):
        return []
    left = _pictures(pictures, variants, QRectF(room.left(), room.top(), width, room.height()), fonts)
    rest = QRectF(room)
    rest.setLeft(round(max(each.frame.right() for each in left) + line))
    rest.setHeight(min(room.height(), _MOST_DETAILS * line))
    return left + _detail_row(details, rest, fonts)


def _pictures(
    cards: Sequence[Card], variants: Sequence[Card], room: QRectF, fonts: Fonts
) -> list[PlacedCard]:
    if not variants:
        return _picture_grid(cards, room, fonts)
    line = fonts.normal.line
    side = max(_VARIANT_WIDTH * line, room.width() / 9)
    columns = ceil(len(variants) / 3)
    strip = min(columns * (side + line / 2), room.width() / 3)
    placed = _picture_grid(cards, room.adjusted(0, 0, -strip - line / 2, 0), fonts)
    column = QRectF(room)
    column.setLeft(max(each.frame.right() for each in placed) + line)
    column.setWidth(min(column.width(), 2 * strip))
    return placed + _variants(variants, column, fonts)


def _variants(cards: Sequence[Card], room: QRectF, fonts: Fonts) -> list[PlacedCard]:
    """Small pictures, in as many columns as make them largest."""
    gap, title = 6, fonts.normal.line

    def side(columns: int) -> float:
        rows = ceil(len(cards) / columns)
        return min((room.width() + gap) / columns - gap, (room.height() + 2) / rows - title - 2)

    columns = max(range(1, len(cards) + 1), key=side)
    size = max(int(side(columns)), 1)
    width = (room.width() + gap) / columns - gap  # a title may be wider than its picture
    placed = []
    for index, card in enumerate(cards):
        row, column = divmod(index, columns)
        frame = QRectF(
            round(room.left() + column * (width + gap)),
            room.top() + row * (size + title + 2),
            width,
            size + title,
        )
        placed.append(PlacedCard(card, frame, QRectF(frame.left(), frame.top() + title, size, size)))
    return placed


def _picture_grid(cards: Sequence[Card], room: QRectF, fonts: Fonts) -> list[PlacedCard]:
    """One row, or more where that makes the smallest picture much larger."""

    def in_rows(count: int) -> list[PlacedCard]:
        placed: list[PlacedCard] = []
        across, top = ceil(len(cards) / count), room.top()
        for first in range(0, len(cards), across):
            band = QRectF(room.left(), top, room.width(), room.height() / count - (4 if count > 1 else 0))
            placed += _row(cards[first : first + across], band, fonts)
            top = round(placed[-1].frame.bottom() + 4)
        return placed

    def smallest(placed: Sequence[PlacedCard]) -> float:
        maps = [each for each in placed if painter_for(each.card).is_zoomable] or placed
        return min(min(each.body.width(), each.body.height()) for each in maps)

    single = in_rows(1)
    if len(cards) < 2:
        return single
    double = in_rows(2)
    return double if smallest(double) > 1.2 * smallest(single) else single


def _detail_row(cards: Sequence[Card], room: QRectF, fonts: Fonts) -> list[PlacedCard]:
    """Place the details in a row. An explanation at its end gets the histogram under it.

    Where the row is too narrow, the explanation's main lines go across its foot instead.
    """
    histograms = [card for card in cards if card.role is Role.DISTRIBUTION]
    others = [card for card in cards if card.role is not Role.DISTRIBUTION]
    text = others[-1] if len(others) > 1 else None
    if not isinstance(text, Explanation) or text.tables:
        return _row(cards, room, fonts)
    line = fonts.normal.line
    if (
        sum(painter_for(card).widths(card, room.height(), line)[0] for card in others)
        > _MOST_SQUEEZE * room.width()
    ):
        above, strip = _take_strips([replace(text, title="", remarks=())], room, fonts)
        return _row(others[:-1], above, fonts) + strip
    placed = _row(others, room, fonts)
    last = placed[-1]
    split = last.frame.top() + _text_height(last.card, last.body.width(), fonts) + 6
    if histograms and room.bottom() - split >= _LEAST_HISTOGRAM * line:
        upper, lower = QRectF(last.frame), QRectF(last.frame)
        upper.setBottom(split)
        lower.setTop(split)
        lower.setBottom(min(room.bottom(), split + lower.width() / 1.5))
        placed[-1:] = _fill(last.card, upper, fonts), _fill(histograms[0], lower, fonts)
    return placed


def _row(cards: Sequence[Card], room: QRectF, fonts: Fonts) -> list[PlacedCard]:
    """Place the cards side by side. While they do not fit, optional ones are left out, the last first."""
    line, cards = fonts.normal.line, list(cards)
    while True:
        height = min(_fill(card, room, fonts).body.height() for card in cards)
        least, best, most = zip(
            *(painter_for(card).widths(card, height, line) for card in cards), strict=True
        )
        free = room.width() - _gap(fonts) * (len(cards) - 1)
        optional = [index for index, card in enumerate(cards) if card.optional]
        if sum(least) <= free or not optional or len(cards) == 1:
            break
        del cards[optional[-1]]
    placed, left = [], room.left()
    for card, width in zip(cards, _distribute(free, [0] * len(cards), least, best, most), strict=True):
        full = _fill(card, QRectF(round(left), room.top(), max(int(width), 1), room.height()), fonts)
        spare = full.body.height() - painter_for(card).height(card, width, full.body.height())
        placed.append(_fill(card, full.frame.adjusted(0, 0, 0, -spare), fonts))
        left += int(width) + _gap(fonts)
    return placed


def _gap(fonts: Fonts) -> float:
    return round(0.8 * fonts.normal.line)


def _fill(card: Card, frame: QRectF, fonts: Fonts) -> PlacedCard:
    """The card in this frame, with room for its title above the body, and its colour bar or footer below."""
    painter = painter_for(card)
    has_bar = painter.colour_scale(card) is not None
    foot = fonts.small.line + 1 if has_bar or (painter.has_footer and any(card.footers)) else 0
    if has_bar:
        foot += COLOUR_BAR_ROOM
    body = frame.adjusted(0, fonts.normal.line + 2 if card.title else 0, 0, -foot)
    body.setHeight(max(int(body.height()), 1))
    return PlacedCard(card, frame, body, has_bar)


def _text_height(card: Card, width: float, fonts: Fonts) -> float:
    """The height that an explanation's title and lines take. Any other card gets three lines."""
    title = fonts.normal.line + 2 if card.title else 0
    if not isinstance(card, Explanation):
        return title + 3 * fonts.normal.line
    return title + 6 + sum(fonts.normal.wrapped_height(text, width) for text in (*card.lines, *card.remarks))


def _distribute(room: float, *stages: Sequence[float]) -> list[float]:
    """Widths that fill the room. `stages` are ever wider sets of widths, between which it interpolates."""
    for lower, upper in pairwise(stages):
        if room < sum(upper):
            part = max(room - sum(lower), 0) / (sum(upper) - sum(lower) or 1)
            return [low + (high - low) * part for low, high in zip(lower, upper, strict=True)]
    return list(stages[-1])
