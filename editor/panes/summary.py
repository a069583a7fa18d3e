"""The Summary pane: shapes and costs of every layer, sortable, with totals."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QSizePolicy, QWidget

from editor.markup import plain, plain_label
from editor.panes.outline_table import OutlineModel, OutlineTable, Row, outline_rows
from editor.panes.table import ROOT, Index
from editor.session import Session
from editor.widgets import stack
from params.net.blocks.block import Block, OutlineEntry
from params.net.snapshot import Snapshot
from params.net.summary import COLUMNS, Summary, SummaryRow

_Role = Qt.ItemDataRole
_SAMPLED_ROWS = 60


class SummaryPane(QWidget):
    """The shapes and costs of layers and blocks, with totals. It updates only while visible.

    Sorted by a column, it ranks all layers, with no blocks.
    """

    export_requested = Signal()

    def __init__(self, session: Session, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._session = session
        self._outline: list[OutlineEntry] = []
        self._model = _SummaryModel()
        self.view = self._model.view = OutlineTable("Summary", self._model, session)
        self.view.hint = "No layers."
        self.view.setAlternatingRowColors(True)
        self.view.setHorizontalScrollMode(OutlineTable.ScrollMode.ScrollPerPixel)
        header = self.view.horizontalHeader()
        header.setSortIndicatorShown(True)
        header.setSortIndicatorClearable(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setStretchLastSection(True)
        header.sortIndicatorChanged.connect(self._list_rows)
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
        session.selection_changed.connect(self._follow_selection)
        self.view.folding.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._follow_selection()

    def _follow_selection(self) -> None:
        if self.isVisible():
            self._refresh()
            self.view.sync_selection()

    def _refresh(self) -> None:
        snapshot, model = self._session.snapshot, self._model
        if not self.isVisible() or (
            model.snapshot is snapshot and self._outline is self.view.folding.outline
        ):
            return
        old_row_count = len(self.view.rows)
        if model.snapshot is not snapshot:
            summary = Summary(snapshot)
            model.take(snapshot, summary)
            totals = (f"{summary.total_text(c)} {c.title.lower()}" for c in COLUMNS if c.total)
            self.totals.setText("Total: " + " · ".join(totals))
        self._list_rows()
        if old_row_count != len(self.view.rows):
            self._fit_columns(self.view.rows[:: len(self.view.rows) // _SAMPLED_ROWS + 1])

    def _fit_columns(self, rows: list[Row]) -> None:
        width = self.fontMetrics().horizontalAdvance
        for number, column in enumerate(COLUMNS):
            widest = max((width(self._model.text(row, number)) for row in rows), default=0)
            self.view.setColumnWidth(number, min(max(widest + 14, width(column.title) + 24), 260))

    def _list_rows(self) -> None:
        header, by_layer = self.view.horizontalHeader(), self._model.by_layer
        self._outline = self.view.folding.outline
        if 0 <= header.sortIndicatorSection() < len(COLUMNS):
            ranked = sorted(
                by_layer.values(),
                key=_sort_key(header.sortIndicatorSection()),
                reverse=header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder,
            )
            self.view.set_rows([row.index for row in ranked], is_outline=False)
        else:
            rows = outline_rows(self._outline, len(self._session.snapshot.layers))
            self.view.set_rows(
                [row for row in rows if not isinstance(row, int) or row in by_layer], is_outline=True
            )
        self.view.viewport().update()


def _sort_key(section: int) -> Callable[[SummaryRow], Any]:
    column = COLUMNS[section]

    def key(row: SummaryRow) -> Any:
        if column.number is None:
            return column.text(row).lower()
        number = column.number(row)
        return -1 if number is None else number

    return key


class _SummaryModel(OutlineModel):
    """The summary as a table. A block's row has its output and the totals of its layers."""

    view: OutlineTable

    def __init__(self) -> None:
        super().__init__()
        self.snapshot: Snapshot | None = None
        self.by_layer: dict[int, SummaryRow] = {}
        self._by_block: dict[range, SummaryRow] = {}

    def take(self, snapshot: Snapshot, summary: Summary) -> None:
        self.snapshot, self.by_layer, self._by_block = snapshot, {row.index: row for row in summary.rows}, {}

    def text(self, row: Row, section: int) -> str:
        column = COLUMNS[section]
        if isinstance(row, int):
            text = column.text(self.by_layer[row]) if row in self.by_layer else ""
        elif section == 0:
            text = f"{'▾' if row.is_open else '▸'} {row.block.title}"
        elif section == 1:
            text = row.block.description
        else:
            text = column.text(self._block_row(row.block)) if row.block.output in self.by_layer else ""
        return plain("    " * self.view.nesting(row) + text if section == 0 else text)

    def _block_row(self, block: Block) -> SummaryRow:
        if block.layers not in self._by_block:
            output = self.by_layer[block.output]
            costs = block.costs({i: self.by_layer[i].costs for i in block.layers if i in self.by_layer})
            self._by_block[block.layers] = replace(
                output,
                outcome=replace(output.outcome, weights=()),
                costs=replace(costs, receptive_field=output.costs.receptive_field),
            )
        return self._by_block[block.layers]

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        if role == _Role.DisplayRole:
            return COLUMNS[section].title
        return _alignment(section) if role == _Role.TextAlignmentRole else None

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        row = self.rows[index.row()]
        if role == _Role.DisplayRole:
            return self.text(row, index.column())
        return _alignment(index.column()) if role == _Role.TextAlignmentRole else None


def _alignment(section: int) -> Qt.AlignmentFlag:
    """The columns are right-aligned from the first one that has a total."""
    among_numbers = any(column.total for column in COLUMNS[: section + 1])
    return Qt.AlignmentFlag.AlignVCenter | (
        Qt.AlignmentFlag.AlignRight if among_numbers else Qt.AlignmentFlag.AlignLeft
    )
