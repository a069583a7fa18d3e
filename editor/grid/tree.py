"""Showing the grid's rows. What the mouse and the keyboard do to them is in `view`."""

from collections.abc import Iterator

from PySide6.QtCore import QModelIndex, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QPainter, QResizeEvent
from PySide6.QtWidgets import QStyleOptionViewItem, QTreeView, QWidget

from editor.grid.model import NAME, VALUE, GridModel, Index
from editor.grid.painting import buttons, paint_row
from editor.grid.row import GridRow
from editor.grid.visibility import RowVisibility
from editor.session import Session
from params.net.checks.problems import Problem
from params.schema.findings import Severity


class GridTree(QTreeView):
    """A two-column tree of the selected layers' fields, which follows the session and paints its own rows."""

    current_row_changed = Signal()

    def __init__(self, session: Session, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._session = session
        self.rows = GridModel(session, self)
        self.visibility = RowVisibility(self, self.rows)
        self.setAccessibleName("Properties")
        self.setModel(self.rows)
        self.setHeaderHidden(True)
        self.setFrameShape(QTreeView.Shape.NoFrame)
        self.setUniformRowHeights(True)
        self.setIndentation(14)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        session.changed.connect(self.refresh)
        session.selection_changed.connect(self.refresh)
        session.revealed.connect(self._reveal)

    @property
    def current_row(self) -> GridRow | None:
        return self.rows.row_at(self.currentIndex()) if self.currentIndex().isValid() else None

    def refresh(self) -> None:
        before = self.current_row
        changed = self.rows.refresh()
        if before is not self.current_row:
            self.setCurrentIndex(QModelIndex())  # Qt would move on to some neighbour of a row that is gone
            self._session.focus_field(())
        if changed is None or self.visibility.filter_text:
            self.visibility.apply()
            self.viewport().update()
        for row in changed or ():
            self.viewport().update(self._full_width(self.visualRect(self.rows.index_of(row))))
        self.current_row_changed.emit()

    def visible_rows(self) -> Iterator[GridRow]:
        return self.visibility.visible_rows()

    def go_to(self, row: GridRow) -> None:
        self.setCurrentIndex(self.rows.index_of(row, VALUE))
        self.scrollTo(self.rows.index_of(row))

    def toggle_expanded(self, row: GridRow) -> None:
        index = self.rows.index_of(row)
        self.setExpanded(index, not self.isExpanded(index))

    def indent_of(self, row: GridRow) -> int:
        return self.indentation() * len(row.label_path)

    def button_at(self, point: QPoint) -> str | None:
        """The symbol of the row's button that is under `point`, if any."""
        if not (index := self.indexAt(point)).isValid():
            return None
        row = self.rows.row_at(index)
        rects = buttons(row, self._full_width(self.visualRect(index)), row is self.current_row)
        return next((symbol for symbol, rect in rects.items() if rect.contains(point)), None)

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        self.viewport().update()
        self._session.focus_field(self.rows.row_at(current).path)
        self.current_row_changed.emit()

    def drawRow(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row, expanded = self.rows.row_at(index), self.isExpanded(index)
        found = {problem.severity for problem in self.rows.problems_of(row, with_children=not expanded)}
        severity = next((level for level in (Severity.ERROR, Severity.WARNING) if level in found), None)
        paint_row(
            painter,
            row,
            self._full_width(option.rect),
            self.indent_of(row) + 2,
            self.columnWidth(NAME),
            current=row is self.current_row,
            expanded=expanded,
            severity=severity,
        )

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.setColumnWidth(NAME, self.viewport().width() // 2)

    def _full_width(self, cell: QRect) -> QRect:
        return QRect(0, cell.top(), self.viewport().width(), cell.height())

    def _reveal(self, problem: Problem) -> None:
        """Go to the innermost row that has the problem."""
        row = self.rows.root
        while not row.scalar_field:
            inner = next((child for child in row.children if problem in self.rows.problems_of(child)), None)
            if inner is None:
                break
            row = inner
        if row.parent:
            self.go_to(row)
