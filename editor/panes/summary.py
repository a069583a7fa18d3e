"""The Summary pane: shapes and costs of every layer, sortable, with totals."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QAbstractTableModel, Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QSizePolicy, QWidget

from editor.markup import plain, plain_label
from editor.panes.table import ROOT, Index, LayerTable
from editor.session import Session
from editor.widgets import stack
from params.net.summary import COLUMNS, Summary, SummaryRow

_Role = Qt.ItemDataRole
_SAMPLED_ROWS = 60


class SummaryPane(QWidget):
    """A sortable table of each layer's shapes and costs, with totals. It updates only while visible."""

    export_requested = Signal()

    def __init__(self, session: Session, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._session = session
        self._stale = True
        self._model = _SummaryModel()
        self.view = LayerTable("Summary", self._model, session)
        self._model.layers = self.view.layers
        self.view.hint = "No layers."
        self.view.setAlternatingRowColors(True)
        self.view.setHorizontalScrollMode(LayerTable.ScrollMode.ScrollPerPixel)
        header = self.view.horizontalHeader()
        header.setSortIndicatorShown(True)
        header.setSortIndicatorClearable(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setStretchLastSection(True)
        header.sortIndicatorChanged.connect(self._sort)
        self.totals = plain_label(wrap=True)
        self.totals.setAccessibleName("Totals")
        self.totals.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        export = QPushButton("Export CSV…")
        export.clicked.connect(self.export_requested)
        footer = QHBoxLayout()
        footer.setContentsMargins(8, 4, 6, 4)
        footer.addWidget(self.totals, 1)
        footer.addWidget(export)
        stack(self, self.view).addLayout(footer)
        self.setFocusProxy(self.view)
        session.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        if self._stale:
            self._refresh()

    def _refresh(self) -> None:
        self._stale = not self.isVisible()
        if self._stale:
            return
        summary, old_row_count = Summary(self._session.snapshot), len(self._model.rows)
        self._model.rows = {row.index: row for row in summary.rows}
        self.totals.setText(
            "Total: " + " · ".join(f"{summary.total_text(c)} {c.title.lower()}" for c in COLUMNS if c.total)
        )
        self._sort()
        if old_row_count != len(summary.rows):
            self._fit_columns(summary.rows[:: len(summary.rows) // _SAMPLED_ROWS + 1])

    def _fit_columns(self, rows: list[SummaryRow]) -> None:
        width = self.fontMetrics().horizontalAdvance
        for number, column in enumerate(COLUMNS):
            widest = max((width(plain(column.text(row))) for row in rows), default=0)
            self.view.setColumnWidth(number, min(max(widest + 14, width(column.title) + 24), 220))

    def _sort(self) -> None:
        header, rows = self.view.horizontalHeader(), list(self._model.rows.values())
        if 0 <= header.sortIndicatorSection() < len(COLUMNS):
            rows.sort(
                key=_sort_key(header.sortIndicatorSection()),
                reverse=header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder,
            )
        self.view.set_layers([row.index for row in rows])
        self.view.viewport().update()


def _sort_key(section: int) -> Callable[[SummaryRow], Any]:
    column = COLUMNS[section]

    def key(row: SummaryRow) -> Any:
        if column.number is None:
            return column.text(row).lower()
        number = column.number(row)
        return -1 if number is None else number

    return key


class _SummaryModel(QAbstractTableModel):
    """The summary's rows as a table, in the order of `layers`."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: dict[int, SummaryRow] = {}
        self.layers: list[int] = []

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.layers)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        if role == _Role.DisplayRole:
            return COLUMNS[section].title
        return _alignment(section) if role == _Role.TextAlignmentRole else None

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        if role == _Role.DisplayRole and (row := self.rows.get(self.layers[index.row()])):
            return plain(COLUMNS[index.column()].text(row))
        return _alignment(index.column()) if role == _Role.TextAlignmentRole else None


def _alignment(section: int) -> Qt.AlignmentFlag:
    """The columns are right-aligned from the first one that has a total."""
    among_numbers = any(column.total for column in COLUMNS[: section + 1])
    return Qt.AlignmentFlag.AlignVCenter | (
        Qt.AlignmentFlag.AlignRight if among_numbers else Qt.AlignmentFlag.AlignLeft
    )
