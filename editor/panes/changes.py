"""The Changes pane: how the open net differs from another file, or from itself as last saved."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent
from PySide6.QtWidgets import QHeaderView, QWidget

from editor.markup import plain, plain_label, tooltip
from editor.panes.table import ROOT, Index, Table
from editor.session import Session
from editor.theme import theme
from editor.widgets import stack

if TYPE_CHECKING:
    from compute.weights.distance import BlobChange
    from params.net.diff.comparison import Change
    from params.net.diff.report import ChangeGroup

_TITLES = ("Change", "What", "Where", "")
KIND, WHAT, WHERE, ACTION = range(4)
_Role = Qt.ItemDataRole


class ChangeRow(Struct, frozen=True):
    """One line of the table: a group of like changes, one of its members, or a blob of weights."""

    kind: str
    what: str
    where: str
    changes: tuple[Change, ...] = ()
    is_member: bool = False


class ChangesPane(QWidget):
    """Lists the differences, with like ones gathered. A click selects the layers; the last column reverts."""

    revert_requested = Signal(object)  # the changes of one row

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._groups: Sequence[ChangeGroup] = ()
        self._blobs: Sequence[BlobChange] = ()
        self._expanded: set[tuple[str, str]] = set()
        self.model = _ChangesModel()
        self.view = _ChangesTable(self.model)
        self.heading, self.footer = plain_label(wrap=True), plain_label(muted=True, wrap=True)
        for label in (self.heading, self.footer):
            label.setMargin(6)
        stack(self, self.heading, self.view, self.footer).setStretch(1, 1)
        self.setAccessibleName("Changes")
        self.setFocusProxy(self.view)
        self.view.clicked.connect(self._clicked)
        self.view.row_opened.connect(self._go_to)
        self.view.row_reverted.connect(self._request_revert)

    def begin(self, heading: str, action: str) -> None:
        """Start a new comparison. `action` is what reverting is called in it."""
        self.heading.setText(plain(heading))
        self.model.action = action
        self._expanded.clear()
        self.show_message("Comparing…")

    def show_message(self, message: str) -> None:
        self.show_changes((), (), [])
        self.view.hint = message

    def show_changes(
        self, groups: Sequence[ChangeGroup], blobs: Sequence[BlobChange], summary: list[str]
    ) -> None:
        self._groups, self._blobs = groups, blobs
        self.view.hint = "No differences in meaning."
        self.footer.setText("\n".join(map(plain, summary)))
        self.footer.setVisible(bool(summary))
        self._rebuild_rows()

    def _rebuild_rows(self) -> None:
        rows = []
        for group in self._groups:
            kind = group.kind.value.capitalize()
            rows.append(ChangeRow(kind, group.what, group.where, group.changes))
            if len(group.changes) > 1 and (kind, group.what) in self._expanded:
                rows += (ChangeRow(kind, one.what, one.where, one.changes, True) for one in group.members())
        rows += (ChangeRow("Weights", f"blobs[{blob.slot}]: {blob}", blob.layer) for blob in self._blobs)
        position, current = self.view.verticalScrollBar().value(), self.view.currentIndex().row()
        self.model.show(rows, self._expanded)
        if current >= 0 and rows:
            self.view.selectRow(min(current, len(rows) - 1))
        self.view.verticalScrollBar().setValue(position)

    def _clicked(self, index: QModelIndex) -> None:
        if index.column() == ACTION:
            self._request_revert(index.row())
        else:
            self._go_to(index.row())

    def _go_to(self, number: int) -> None:
        """Select the row's layers, and open or close it if it is a group."""
        row, net = self.model.rows[number], self._session.snapshot
        if row.changes:
            layers = (change.new_index for change in row.changes)
            self._session.select(index for index in layers if index is not None and index < len(net.layers))
        else:
            self._session.select(net.contents.layer_index.by_name.get(row.where, ())[:1])
        if len(row.changes) > 1:
            self._expanded ^= {(row.kind, row.what)}
            self._rebuild_rows()

    def _request_revert(self, number: int) -> None:
        if changes := self.model.rows[number].changes:
            self.revert_requested.emit(changes)


class _ChangesTable(Table):
    row_opened = Signal(int)
    row_reverted = Signal(int)

    def __init__(self, model: QAbstractTableModel) -> None:
        super().__init__("List of changes", model)
        self.setSelectionMode(Table.SelectionMode.SingleSelection)
        header, letter = self.horizontalHeader(), self.fontMetrics().averageCharWidth()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setSectionResizeMode(WHAT, QHeaderView.ResizeMode.Stretch)
        for column, letters in ((KIND, 14), (WHERE, 32), (ACTION, 12)):
            self.setColumnWidth(column, letters * letter)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        row = self.currentIndex().row()
        if row >= 0 and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.row_opened.emit(row)
        elif row >= 0 and event.key() == Qt.Key.Key_Space:
            self.row_reverted.emit(row)
        else:
            super().keyPressEvent(event)


class _ChangesModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[ChangeRow] = []
        self.action = ""
        self._expanded: set[tuple[str, str]] = set()

    def show(self, rows: list[ChangeRow], expanded: set[tuple[str, str]]) -> None:
        self.beginResetModel()
        self.rows, self._expanded = rows, expanded
        self.endResetModel()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(_TITLES)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if role == _Role.DisplayRole and orientation == Qt.Orientation.Horizontal:
            return _TITLES[section]
        return None

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        row, column = self.rows[index.row()], index.column()
        if role == _Role.DisplayRole:
            return plain((self._kind(row), row.what, row.where, self.action if row.changes else "")[column])
        if role == _Role.ToolTipRole:
            return tooltip(f"{self.action} (Space)" if column == ACTION else f"{row.what} ({row.where})")
        if role == _Role.ForegroundRole and column == ACTION:
            return QColor(theme().accent)
        if role == _Role.ForegroundRole and row.is_member and column == WHAT:
            return QColor(theme().muted)
        return None

    def _kind(self, row: ChangeRow) -> str:
        if row.is_member:
            return ""
        if len(row.changes) > 1:
            return f"{row.kind} {'▾' if (row.kind, row.what) in self._expanded else '▸'}"
        return row.kind
