"""Painting one row of the Layers pane."""

from functools import lru_cache

from msgspec import Struct
from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QImage, QPainter

from editor.panes.outline_table import INDENT
from editor.theme import Theme
from params.schema.findings import Severity

_NOTE_SHARE = 0.38  # of a row, which a long name leaves to the type
_EXCLUDED_OPACITY = 0.45
_KEPT_ROWS = 128


class RowLook(Struct, frozen=True):
    """All that the row of a layer or a block shows."""

    name: str
    note: str  # at the right: a layer's type, or a block's totals
    depth: int
    severity: Severity | None
    arrow: str = ""  # a block's
    colour: str = ""  # a layer's
    prefix: str = ""  # the name of the block around a layer, which a name that is too long can do without
    is_excluded: bool = False


@lru_cache(maxsize=_KEPT_ROWS)  # an edit repaints every row in sight, though it changes few
def row_image(
    look: RowLook, is_selected: bool, colours: Theme, font: QFont, size: QSize, pixel_ratio: float
) -> QImage:
    """A layer's colour or a block's arrow, the name and the note. A layer that is left out is dim."""
    image = QImage(size * pixel_ratio, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(pixel_ratio)
    image.fill(QColor(colours.selection if is_selected else colours.base))
    line = QRect(0, 0, size.width(), size.height()).adjusted(look.depth * INDENT, 0, 0, 0)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(font)
        if look.severity:
            painter.fillRect(QRect(0, 0, 3, size.height()), QColor(colours.severity(look.severity)))
        painter.setOpacity(_EXCLUDED_OPACITY if look.is_excluded else 1)
        if look.arrow:
            painter.setPen(QColor(colours.text))
            painter.drawText(line.adjusted(7, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, look.arrow)
        else:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(look.colour).lighter(130 if colours.dark else 100))
            painter.drawRoundedRect(QRectF(line.left() + 7, line.center().y() - 3.5, 9, 9), 2, 2)
        _paint_words(painter, line.adjusted(21, 0, -4, 0), look, colours)
    return image


def _paint_words(painter: QPainter, place: QRect, look: RowLook, colours: Theme) -> None:
    """The note is smaller, and always keeps some of the row, so that a long name does not hide the type."""
    name, note, width = look.name or "(no name)", look.note, place.width()
    note_font = QFont(painter.font())
    note_font.setPointSizeF(note_font.pointSizeF() * 0.88)
    name_metrics, note_metrics = painter.fontMetrics(), QFontMetrics(note_font)
    too_long = name_metrics.horizontalAdvance(name) + note_metrics.horizontalAdvance(note) + 7 > width
    if too_long and look.prefix and name.startswith(look.prefix) and name != look.prefix:
        name = "…" + name.removeprefix(look.prefix)
    room = max(width - name_metrics.horizontalAdvance(name) - 7, round(width * _NOTE_SHARE))
    if note_metrics.horizontalAdvance(note) > room:
        note = note_metrics.elidedText(note.partition(" · ")[0], Qt.TextElideMode.ElideRight, room)
    name_room = width - note_metrics.horizontalAdvance(note) - 5
    name = name_metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, name_room)
    painter.setPen(QColor(colours.severity(look.severity) if look.severity else colours.text))
    painter.drawText(place, Qt.AlignmentFlag.AlignVCenter, name)
    painter.setFont(note_font)
    painter.setPen(QColor(colours.muted))
    painter.drawText(place, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, note)
