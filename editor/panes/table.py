"""The tables of the panes. Unlike Qt's list and tree, a table asks its model only for the visible rows."""

from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
)
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView

from editor.widgets import paint_hint, wrap_viewport

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()


class Table(QTableView):
    """A flat table that selects whole rows, and shows a placeholder while it is empty."""

    def __init__(self, name: str, model: QAbstractTableModel) -> None:
        super().__init__()
        self._viewport = wrap_viewport(self)
        self.hint = ""  # shown while there are no rows
        model.setParent(self)
        self.setModel(model)
        self.setAccessibleName(name)
        self.setFrameShape(QTableView.Shape.NoFrame)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.horizontalHeader().setHighlightSections(False)
        rows = self.verticalHeader()
        rows.hide()
        rows.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        rows.setDefaultSectionSize(self.fontMetrics().height() + 9)

    def moveCursor(
        self, action: QAbstractItemView.CursorAction, modifiers: Qt.KeyboardModifier
    ) -> QModelIndex:
        """Home and End go to the first and last row, as in a list. Qt's table would stay in the row."""
        if action in (self.CursorAction.MoveHome, self.CursorAction.MoveEnd):
            row = 0 if action == self.CursorAction.MoveHome else self.model().rowCount() - 1
            return self.model().index(row, max(self.currentIndex().column(), 0))
        return super().moveCursor(action, modifiers)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.model().rowCount():
            paint_hint(self, self.hint)
