"""The marks on the graph's nodes: selected, faulty, changed and frozen."""

from math import cos, radians, sin

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from editor.graph.fonts import GraphFont
from editor.theme import Theme
from params.net.diff.comparison import ChangeKind
from params.schema.findings import Severity

RADIUS = 5
CHANGE_MARKS = {  # a sign and a colour, so that neither has to tell the kind alone
    ChangeKind.ADDED: ("+", "#1a9c4b"),
    ChangeKind.REMOVED: ("−", "#cf2e2e"),
    ChangeKind.RENAMED: ("→", "#9a5cf0"),
    ChangeKind.CHANGED: ("Δ", "#e07b00"),
}


def paint_snowflake(painter: QPainter, centre: QPointF) -> None:
    """The mark of a frozen layer. It is drawn, since not every font has the character."""

    def step(length: float, degrees: int) -> QPointF:
        return QPointF(sin(radians(degrees)), cos(radians(degrees))) * length

    lines = []
    for angle in range(0, 360, 60):
        fork = centre + step(3.6, angle)
        lines.append(QLineF(centre, centre + step(6.5, angle)))
        lines += (QLineF(fork, fork + step(2.3, angle + turn)) for turn in (-55, 55))
    painter.setPen(QPen(QColor("white"), 0.9))
    painter.drawLines(lines)


def paint_selected(painter: QPainter, box: QRectF, colours: Theme) -> None:
    painter.setPen(QPen(QColor(colours.base), 4.5))
    painter.drawRoundedRect(box.adjusted(-1, -1, 1, 1), RADIUS, RADIUS)
    painter.setPen(QPen(QColor(colours.accent), 2.6))
    painter.drawRoundedRect(box.adjusted(-2, -2, 2, 2), RADIUS + 1, RADIUS + 1)


def paint_severity(
    painter: QPainter, box: QRectF, colours: Theme, font: GraphFont, severity: Severity
) -> None:
    badge = QRectF(box.left() - 10, box.top() + 4, 16, 16)
    painter.setPen(QPen(QColor(colours.base), 1.5))
    painter.setBrush(QColor(colours.severity(severity)))
    painter.drawEllipse(badge)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    font.draw(painter, badge, "!", Qt.AlignmentFlag.AlignCenter)


def paint_changes(
    painter: QPainter, box: QRectF, colours: Theme, font: GraphFont, kinds: set[ChangeKind]
) -> None:
    """A badge on the right edge for each kind. A folded block may hide several."""
    for place, kind in enumerate(kind for kind in ChangeKind if kind in kinds):
        sign, colour = CHANGE_MARKS[kind]
        badge = QRectF(box.right() - 6, box.top() + 4 + 16 * place, 16, 16)
        painter.setPen(QPen(QColor(colours.base), 1.5))
        painter.setBrush(QColor(colour))
        painter.drawRoundedRect(badge, 4, 4)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.setPen(QColor("white"))
        font.draw(painter, badge, sign, Qt.AlignmentFlag.AlignCenter)
