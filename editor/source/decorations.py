"""All that is painted around the text: line numbers, tints, matches, brackets and problems."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from operator import attrgetter

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QWidget

from editor.session import Session
from editor.source.colours import match_colour
from editor.source.editing import EditableText
from editor.source.tokens import matching_brackets
from editor.source.view import VisualLine
from editor.theme import theme
from params.net.checks.problems import Problem
from params.net.snapshot import Snapshot
from params.schema.findings import Severity

_MAX_MARKS = 2_000
_MARK_WIDTH = 16
_NUMBER_GAP = 9
_MIN_UNDERLINE_WIDTH = 6
_BY_SEVERITY = (Severity.NOTE, Severity.WARNING, Severity.ERROR)
_START = attrgetter("start")


def problems_between(session: Session, start: int, end: int) -> list[Problem]:
    """The problems that touch a span of the text."""
    problems = session.problems
    first, last = bisect_left(problems, start, key=_START), bisect_right(problems, end, key=_START)
    while first and problems[first - 1].end >= start:
        first -= 1
    return problems[first : min(last, first + _MAX_MARKS)]


def layer_span(snapshot: Snapshot, layer: int) -> tuple[int, int]:
    """The start and end of a layer's text."""
    node = snapshot.node(layer)
    if node.parent is not None:
        return node.start, node.end
    # The top-level input has no block of its own, only a run of keys, which may be misspelt.
    runs = groupby(node.children(), lambda child: child.key.startswith("input"))
    inputs = next((list(run) for is_input, run in runs if is_input), None)
    return (inputs[0].start, inputs[-1].end) if inputs else (0, 0)


def _rows_touching(rows: Sequence[VisualLine], start: int, end: int) -> Sequence[VisualLine]:
    first = max(bisect_right(rows, start, key=_START) - 1, 0)
    return [row for row in rows[first : bisect_right(rows, end, key=_START)] if row.end >= start]


def _translucent(colour: str, alpha: int) -> QColor:
    tint = QColor(colour)
    tint.setAlpha(alpha)
    return tint


class DecoratedText(EditableText):
    """The source editor with its gutter, highlights and underlined problems."""

    def __init__(self, session: Session, parent: QWidget | None = None) -> None:
        super().__init__(session, parent)
        self.search_pattern: re.Pattern[str] | None = None
        self.gutter = _Gutter(self)
        self.blockCountChanged.connect(self._fit_gutter)
        self.verticalScrollBar().valueChanged.connect(self.refresh)
        self.cursorPositionChanged.connect(self.refresh)

    def refresh(self) -> None:
        self.viewport().update()
        self.gutter.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_gutter()

    def paintEvent(self, event: QPaintEvent) -> None:
        area = QRectF(event.rect())
        rows = [row for row in self.rows() if row.box.top() < area.bottom() and row.box.bottom() > area.top()]
        self.highlight_rows(rows)
        with QPainter(self.viewport()) as painter:
            self._paint_backgrounds(painter, rows)
        super().paintEvent(event)
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for problem in self.problems_in(rows):
                painter.setPen(QPen(QColor(theme().severity(problem.severity)), 1.1))
                for box in self._boxes(rows, [(problem.start, problem.end)]):
                    _underline(painter, box, area)

    def problems_in(self, rows: Sequence[VisualLine]) -> list[Problem]:
        """The problems in these lines, the most severe last so that it is painted on top."""
        found = problems_between(self.session, rows[0].start, rows[-1].end) if rows else []
        return sorted(found, key=lambda problem: _BY_SEVERITY.index(problem.severity))

    def selected_rows(self, rows: Sequence[VisualLine]) -> Iterator[VisualLine]:
        """Those of `rows` that belong to a selected layer."""
        if rows:
            snapshot = self.session.snapshot
            first, last = self.source.item_at(rows[0].start), self.source.item_at(rows[-1].end)
            for layer in self.session.selection:
                if (item := snapshot.contents.item_indices[layer]) < 0 or first - 1 <= item <= last:
                    yield from _rows_touching(rows, *layer_span(snapshot, layer))

    def _paint_backgrounds(self, painter: QPainter, rows: Sequence[VisualLine]) -> None:
        colours, caret, width = theme(), self.caret, self.viewport().width()
        tint = _translucent(colours.selection, 80)
        for top, height in {(row.box.top(), row.box.height()) for row in self.selected_rows(rows)}:
            painter.fillRect(QRectF(0, top, width, height), tint)
        if not self.textCursor().hasSelection():
            for row in _rows_touching(rows, caret, caret):
                painter.fillRect(
                    QRectF(0, row.box.top(), width, row.box.height()), _translucent(colours.text, 14)
                )
        if self.search_pattern and rows:
            matches = islice(
                self.search_pattern.finditer(self.source.text, rows[0].start, rows[-1].end), _MAX_MARKS
            )
            for box in self._boxes(rows, {match.span() for match in matches} - {self.span}):
                painter.fillRect(box, match_colour())
        for box in self._boxes(rows, ((at, at + 1) for at in matching_brackets(self.source, caret))):
            painter.fillRect(box, _translucent(colours.accent, 75))

    def _boxes(self, rows: Sequence[VisualLine], spans: Iterable[tuple[int, int]]) -> Iterator[QRectF]:
        for start, end in spans:
            for row in _rows_touching(rows, start, max(start, end - 1)):
                yield self.box_of(row, start, end)

    def _fit_gutter(self) -> None:
        digits = "0" * max(len(str(self.offset_map.line_count)), 2)
        width = _MARK_WIDTH + self.fontMetrics().horizontalAdvance(digits) + _NUMBER_GAP
        if width != self.viewportMargins().left():
            self.setViewportMargins(width, 0, 0, 0)
        self.gutter.setGeometry(0, 0, width, self.viewport().height())


def _underline(painter: QPainter, box: QRectF, area: QRectF) -> None:
    left = int(max(box.left(), area.left() - 4)) // 4 * 4
    right = int(min(max(box.right(), box.left() + _MIN_UNDERLINE_WIDTH), area.right() + 4))
    if left < right:
        painter.drawPolyline([QPointF(x, box.bottom() - 0.7 - x % 4) for x in range(left, right + 2, 2)])


class _Gutter(QWidget):
    """The margin left of the text: line numbers, problem dots and a bar beside the selected layers."""

    def __init__(self, text: DecoratedText) -> None:
        super().__init__(text)
        self._text = text

    def paintEvent(self, event: QPaintEvent) -> None:
        text, colours = self._text, theme()
        rows, current = text.rows(), text.offset_map.line_at(text.caret)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours.window))
            painter.setFont(text.font())
            for row in rows:
                line = text.offset_map.line_at(row.start)
                starts_line = row.start == 0 or text.source.text[row.start - 1] in "\r\n"
                painter.setPen(QColor(colours.text if line == current else colours.muted))
                box = QRectF(0, row.box.top(), self.width() - _NUMBER_GAP, row.box.height())
                painter.drawText(box, Qt.AlignmentFlag.AlignRight, str(line) if starts_line else "↪")
            for row in text.selected_rows(rows):
                bar = QRectF(self.width() - 2, row.box.top(), 2, row.box.height())
                painter.fillRect(bar, QColor(colours.accent))
            most_severe = {
                row.box.top() + row.box.height() / 2: problem.severity
                for problem in text.problems_in(rows)
                for row in _rows_touching(rows, problem.start, problem.start)
            }
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            for middle, severity in most_severe.items():
                painter.setBrush(QColor(colours.severity(severity)))
                painter.drawEllipse(QPointF(_MARK_WIDTH / 2, middle), 3.5, 3.5)
