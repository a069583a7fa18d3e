"""The tables of the panes. Unlike Qt's list and tree, a table asks its model only for the visible rows."""

from collections.abc import Iterable
from itertools import groupby

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
)
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView

from editor.session import Session
from editor.widgets import paint_hint

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()


class Table(QTableView):
    """A flat table that selects whole rows, and shows a placeholder while it is empty."""

    def __init__(self, name: str, model: QAbstractTableModel) -> None:
        super().__init__()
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


class LayerTable(Table):
    """A table with one layer in each row, whose selection is kept in step with the session's."""

    def __init__(self, name: str, model: QAbstractTableModel, session: Session) -> None:
        self._syncing = True
        super().__init__(name, model)
        self._session = session
        self.layers: list[int] = []  # by row
        self._syncing = False
        self.setSelectionMode(QTableView.SelectionMode.ExtendedSelection)
        session.selection_changed.connect(self.sync_selection)

    def set_layers(self, layers: list[int]) -> None:
        """Show these layers. Where they are the same as before, nothing is repainted."""
        if layers != self.layers:
            model, position = self.model(), self.verticalScrollBar().value()
            self._syncing = True
            model.beginResetModel()
            self.layers[:] = layers
            model.endResetModel()
            self._syncing = False
            self.updateGeometries()
            self.verticalScrollBar().setValue(position)
            self.sync_selection()

    @property
    def visible_layers(self) -> list[int]:
        first = max(self.rowAt(0), 0)
        return self.layers[
            first : first + self.viewport().height() // self.verticalHeader().defaultSectionSize() + 2
        ]

    def sync_selection(self) -> None:
        wanted, current, model = set(self._session.selection), self._session.current, self.model()
        if self._syncing:
            return
        selection = QItemSelection()
        for run in _consecutive_runs(row for row, layer in enumerate(self.layers) if layer in wanted):
            selection.select(model.index(run[0], 0), model.index(run[-1], model.columnCount() - 1))
        self._syncing = True
        if current is not None and current in self.layers:
            self.selectionModel().setCurrentIndex(
                model.index(self.layers.index(current), 0), QItemSelectionModel.SelectionFlag.NoUpdate
            )
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self._syncing = False

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        super().selectionChanged(selected, deselected)
        if self._syncing:
            return
        spans = self.selectionModel().selection()
        rows = [
            row
            for span in map(spans.at, range(spans.count()))
            for row in range(span.top(), span.bottom() + 1)
        ]
        # The order of selecting matters: it is the order of a new layer's bottoms, and the last is current.
        current_row, earlier = self.currentIndex().row(), self._session.selection
        rows.sort(reverse=current_row == min(rows, default=0))  # a range may be selected upwards
        places = {layer: place for place, layer in enumerate(earlier)}
        rows.sort(key=lambda row: (row == current_row, places.get(self.layers[row], len(earlier))))
        self._syncing = True
        self._session.select(self.layers[row] for row in rows)
        self._syncing = False


def _consecutive_runs(rows: Iterable[int]) -> list[list[int]]:
    """Ascending row numbers, grouped into runs of consecutive ones."""
    return [[row for _, row in run] for _, run in groupby(enumerate(rows), lambda pair: pair[1] - pair[0])]
