"""A text widget that mirrors a document and is addressed in the document's own offsets."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import cast

from msgspec import Struct
from PySide6.QtCore import QPoint, QRectF, Signal
from PySide6.QtGui import QFontDatabase, QPalette, QTextBlock, QTextCursor, QTextLine
from PySide6.QtWidgets import QFrame, QPlainTextEdit, QWidget

from editor.source.changes import changes, map_offset
from editor.source.colours import SELECTION, UNCOLOURED, highlight_block
from editor.source.offset_map import OffsetMap, utf16_length
from editor.theme import theme
from params.syntax.document import Document
from params.syntax.edits import TextEdit, difference

_MAX_INCREMENTAL_EDITS = 200  # beyond this, replacing the whole text is quicker
_TAB_COLUMNS = 4
_ROWS_ABOVE = 3  # kept in view above a place that is scrolled to


class VisualLine(Struct, frozen=True):
    """A line on screen, or one part of a very long line."""

    block: QTextBlock
    box: QRectF
    start: int
    end: int  # before its line end


def _x_of(line: QTextLine, column: int) -> float:
    return cast(tuple[float, int], line.cursorToX(column))[0]


class TextView(QPlainTextEdit):
    """A text widget that shows a `Document` and is addressed in the document's offsets.

    It never changes the text by itself: `show_document` brings it up to date with a newer document.
    """

    navigated = Signal()  # the cursor went somewhere, other than by following a change
    edit_reverted = Signal(object)  # a TextEdit that Qt made on its own, and that has been reverted

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.source = Document("")
        self.offset_map = OffsetMap()
        self._programmatic = False
        self._rows: list[VisualLine] = []
        self._rows_view: object = None  # the scroll, size and font that `_rows` are for
        self.setUndoRedoEnabled(False)
        self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.setFrameShape(QFrame.Shape.NoFrame)
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        font.setPointSizeF(max(font.pointSizeF(), self.font().pointSizeF()))
        self.setFont(font)
        self.setTabStopDistance(_TAB_COLUMNS * self.fontMetrics().horizontalAdvance(" "))
        palette = QPalette()
        palette.setColor(QPalette.ColorRole.Highlight, SELECTION)
        self.setPalette(palette)
        self.cursorPositionChanged.connect(self._cursor_moved)
        self.document().contentsChange.connect(self._forget_rows)
        self.textChanged.connect(self._revert_own_edit)

    @contextmanager
    def programmatic_change(self) -> Iterator[None]:
        """Within this block, changes to the text and the cursor are not reported as the user's."""
        before, self._programmatic = self._programmatic, True
        try:
            yield
        finally:
            self._programmatic = before

    @property
    def caret(self) -> int:
        return self.offset_map.offset(self.textCursor().position())

    @property
    def anchor(self) -> int:
        return self.offset_map.offset(self.textCursor().anchor())

    @property
    def span(self) -> tuple[int, int]:
        anchor, caret = self.anchor, self.caret
        return min(anchor, caret), max(anchor, caret)

    @property
    def selected(self) -> str:
        return self.source.text[slice(*self.span)]

    def cursor_at(self, anchor: int, caret: int | None = None) -> QTextCursor:
        cursor = QTextCursor(self.document())
        cursor.setPosition(self.offset_map.position(anchor))
        if caret is not None:
            cursor.setPosition(self.offset_map.position(caret), QTextCursor.MoveMode.KeepAnchor)
        return cursor

    def offset_at(self, point: QPoint) -> int:
        return self.offset_map.offset(self.cursorForPosition(point).position())

    def set_cursor(self, anchor: int, caret: int | None = None) -> None:
        self.setTextCursor(self.cursor_at(anchor, caret))

    def go_to(self, anchor: int, caret: int | None = None) -> None:
        """Like `set_cursor`, but somewhere out of view comes to the middle and not to the edge."""
        top = self.verticalScrollBar().value()
        self.set_cursor(anchor, caret)
        if self.verticalScrollBar().value() != top:
            self.centerCursor()

    def scroll_to(self, start: int, end: int) -> None:
        """Show as much of a span as fits, its start first."""
        bar = self.verticalScrollBar()
        first, last = (self.cursor_at(offset).blockNumber() for offset in (start, end))
        if first < bar.value() or last >= bar.value() + bar.pageStep():
            spare = bar.pageStep() - (last - first + 1)
            bar.setValue(first - min(max(spare // 2, 0), _ROWS_ABOVE))

    def show_document(self, document: Document) -> list[TextEdit]:
        """Show another version, keeping the cursor and the scroll. Returns what changed."""
        if document is self.source:
            return []
        edits = changes(self.source, document)
        was_empty, self.source = not self.source.text, document
        if not edits:
            return edits
        self._forget_rows()  # offsets can change though the text on show does not, as from CRLF to LF
        anchor, caret, left = self.anchor, self.caret, self.horizontalScrollBar().value()
        top = self.offset_map.offset(self.firstVisibleBlock().position())
        with self.programmatic_change():
            if was_empty or len(edits) > _MAX_INCREMENTAL_EDITS:
                self.offset_map = OffsetMap(document.text)
                self.setPlainText(self.offset_map.shown)
            else:
                for edit in reversed(edits):
                    if change := self.offset_map.edit(edit):
                        self._replace(change)
            self.set_cursor(map_offset(anchor, edits), map_offset(caret, edits))
            self.verticalScrollBar().setValue(self.cursor_at(map_offset(top, edits)).blockNumber())
            self.horizontalScrollBar().setValue(left)
        self.highlight_rows(self.rows())  # now, since doing it while painting asks for a second paint
        return edits

    def rows(self) -> list[VisualLine]:
        """The lines in view. They are kept until the text or the view changes."""
        view = (
            self.firstVisibleBlock().blockNumber(),
            self.contentOffset(),
            self.viewport().size(),
            self.font(),
        )
        if view != self._rows_view:
            self._rows_view, self._rows = view, self._rows_in_view()
        return self._rows

    def _forget_rows(self) -> None:
        self._rows_view = None

    def _rows_in_view(self) -> list[VisualLine]:
        rows = []
        block, height, offset = self.firstVisibleBlock(), self.viewport().height(), self.offset_map.offset
        corner = self.blockBoundingGeometry(block).translated(self.contentOffset()).topLeft()
        while block.isValid() and corner.y() < height:
            box = QRectF(corner, self.blockBoundingRect(block).size())
            if not block.next().isValid():  # Qt counts the page's margin as part of the last line
                box.setHeight(box.height() - self.document().documentMargin())
            position = block.position()
            rows.append(VisualLine(block, box, offset(position), offset(position + block.length() - 1)))
            block, corner = block.next(), box.bottomLeft()
        return rows

    def box_of(self, row: VisualLine, start: int, end: int) -> QRectF:
        """Where the part of a span that lies in a row is painted."""
        # Colouring a line drops the layouts of those below too, and Qt crashes on a line without one.
        self.blockBoundingRect(row.block)
        line, origin = row.block.layout().lineAt(0), row.block.position()
        left, right = (
            _x_of(line, min(self.offset_map.position(offset) - origin, row.block.length() - 1))
            for offset in (max(start, row.start), min(end, row.end))
        )
        return QRectF(row.box.left() + left, row.box.top(), right - left, line.height())

    def highlight_rows(self, rows: Sequence[VisualLine]) -> None:
        dark = theme().dark
        for row in rows:
            if highlight_block(row.block, dark):
                self.document().markContentsDirty(row.block.position(), row.block.length())

    def _replace(self, change: TextEdit) -> None:
        cursor = QTextCursor(self.document())
        cursor.setPosition(change.start)
        cursor.setPosition(change.end, QTextCursor.MoveMode.KeepAnchor)
        cursor.insertText(change.text)
        for block in (self.document().findBlock(change.start), cursor.block()):
            block.setUserState(UNCOLOURED)

    def _cursor_moved(self) -> None:
        if not self._programmatic and self.document().characterCount() == self.offset_map.length + 1:
            self.navigated.emit()

    def _revert_own_edit(self) -> None:
        """Revert and report an edit that Qt made itself, for a screen reader or a drag out."""
        if self._programmatic:
            return
        expected, found = self.offset_map.shown, self.document().toRawText().replace("\u2029", "\n")
        for change in difference(expected, found):
            start, end, found_end = (
                utf16_length(text)
                for text in (
                    expected[: change.start],
                    expected[: change.end],
                    found[: change.end + change.growth],
                )
            )
            with self.programmatic_change():
                self._replace(TextEdit(start, found_end, expected[change.start : change.end]))
            self.edit_reverted.emit(
                TextEdit(self.offset_map.offset(start), self.offset_map.offset(end), change.text)
            )
