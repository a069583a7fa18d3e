"""The table of the Layers and Summary panes, whose rows are layers and blocks."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import groupby

from PySide6.QtCore import QAbstractTableModel, QItemSelection, QItemSelectionModel, QPoint, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QTableView

from editor.folding import Folding, block_selection
from editor.panes.table import ROOT, Index, Table
from editor.session import Selection, Session
from params.net.blocks.block import OutlineEntry, enclosing

Row = int | OutlineEntry  # a layer's index, or a block
INDENT = 12
_ARROW_WIDTH = 24


def outline_rows(outline: Sequence[OutlineEntry], layer_count: int) -> list[Row]:
    """All layers in file order, each block before its first layer, and without those of folded blocks."""
    rows: list[Row] = []
    done = 0
    for entry in outline:
        rows += range(done, entry.block.layers.start)
        rows.append(entry)
        done = entry.block.layers.start if entry.is_open else entry.block.layers.stop
    rows += range(done, layer_count)
    return rows


class OutlineModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[Row] = []

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)


class OutlineTable(Table):
    """Its selection is kept in step with the session's. A block's row stands for all the block's layers."""

    def __init__(self, name: str, model: OutlineModel, session: Session) -> None:
        self._syncing = True
        super().__init__(name, model)
        self._session, self._model = session, model
        self.folding = Folding.of(session)
        self.is_outline = False  # otherwise its rows are filtered or sorted, and none is indented
        self._syncing = False
        self.setSelectionMode(QTableView.SelectionMode.ExtendedSelection)

    @property
    def rows(self) -> list[Row]:
        return self._model.rows

    @property
    def layers(self) -> list[int]:
        """The layers that have a row, or whose folded block has."""
        return [layer for row in self.rows if _is_leaf(row) for layer in _selection_for(row)]

    @property
    def visible_numbers(self) -> range:
        """The numbers of the rows in sight."""
        first = max(self.rowAt(0), 0)
        fitting = self.viewport().height() // self.verticalHeader().defaultSectionSize() + 2
        return range(first, min(first + fitting, len(self.rows)))

    def nesting(self, row: Row) -> int:
        if isinstance(row, OutlineEntry):
            return row.depth
        return len(enclosing(self.folding.blocks, row)) if self.is_outline else 0

    def set_rows(self, rows: list[Row], *, is_outline: bool) -> None:
        """Show these rows. Where they are the same as before, nothing is repainted."""
        self.is_outline = is_outline
        if rows != self.rows:
            position, was_syncing = self.verticalScrollBar().value(), self._syncing
            self._syncing = True
            self._model.beginResetModel()
            self._model.rows = rows
            self._model.endResetModel()
            self._syncing = was_syncing
            self.updateGeometries()
            self.verticalScrollBar().setValue(position)
            self.sync_selection(scroll=False)

    def sync_selection(self, *, scroll: bool = True) -> None:
        if self._syncing:
            return
        wanted, current, model = set(self._session.selection), self._session.current, self._model
        numbers = [
            number
            for number in self._numbers_around(wanted)
            if wanted.issuperset(_layers_of(self.rows[number]))
        ]
        selection = QItemSelection()
        for run in _consecutive_runs(numbers):
            selection.select(model.index(run[0], 0), model.index(run[-1], model.columnCount() - 1))
        self._syncing = True
        self.setAutoScroll(False)
        if leading := [number for number in numbers if _leads_to(self.rows[number], current)]:
            self.selectionModel().setCurrentIndex(
                model.index(leading[0], 0), QItemSelectionModel.SelectionFlag.NoUpdate
            )
            if scroll:  # the row may be current already, if opening its block has just added it
                self.scrollTo(self.currentIndex())
        self.setAutoScroll(True)
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self._syncing = False

    def _numbers_around(self, layers: set[int]) -> range:
        """The numbers of all the rows that may stand for some of these layers alone."""
        if not (layers and self.is_outline):
            return range(len(self.rows) if layers else 0)
        first = bisect_left(self.rows, min(layers), key=_first_layer)
        return range(first, bisect_right(self.rows, max(layers), key=_first_layer))

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        super().selectionChanged(selected, deselected)
        if self._syncing:
            return
        spans = self.selectionModel().selection()
        numbers = [
            number
            for span in map(spans.at, range(spans.count()))
            for number in range(span.top(), span.bottom() + 1)
        ]
        # The order of selecting matters: it is the order of a new layer's bottoms, and the last is current.
        current, earlier = self.currentIndex().row(), self._session.selection
        numbers.sort(reverse=current == min(numbers, default=0))  # a range may be selected upwards
        places = {layer: place for place, layer in enumerate(earlier)}
        # Among other rows, an open block's counts for nothing: a range may start inside the block before it.
        chosen = {
            n: _selection_for(self.rows[n]) for n in numbers if len(numbers) == 1 or _is_leaf(self.rows[n])
        }
        order = sorted(chosen, key=lambda n: (n == current, places.get(chosen[n][-1], len(earlier))))
        self._syncing = True
        self._session.select(layer for number in order for layer in chosen[number])
        self._syncing = False

    def _block_at(self, point: QPoint) -> OutlineEntry | None:
        row = self.rows[number] if (number := self.rowAt(point.y())) >= 0 else None
        return row if isinstance(row, OutlineEntry) else None

    def _is_on_arrow(self, entry: OutlineEntry, point: QPoint) -> bool:
        return point.x() - self.columnViewportPosition(0) < entry.depth * INDENT + _ARROW_WIDTH

    def _toggle(self, entry: OutlineEntry) -> None:
        self.folding.set_open(entry.block, not entry.is_open)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        entry = self._block_at(point)
        if entry and event.button() == Qt.MouseButton.LeftButton and self._is_on_arrow(entry, point):
            self._toggle(entry)
        else:
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if entry := self._block_at(event.position().toPoint()):
            self._toggle(entry)
        else:
            super().mouseDoubleClickEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Left and Right fold and open blocks, as in a tree."""
        number, key = self.currentIndex().row(), event.key()
        row = self.rows[number] if number >= 0 and self.is_outline and self.folding.blocks else None
        if row is None or key not in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            super().keyPressEvent(event)
        elif isinstance(row, OutlineEntry) and row.is_open == (key == Qt.Key.Key_Left):
            self._toggle(row)
        elif key == Qt.Key.Key_Left:
            self.folding.fold_current()


def _is_leaf(row: Row) -> bool:
    return isinstance(row, int) or not row.is_open


def _selection_for(row: Row) -> Selection:
    return (row,) if isinstance(row, int) else block_selection(row.block)


def _leads_to(row: Row, layer: int | None) -> bool:
    return row == layer if isinstance(row, int) else layer in row.block.layers


def _consecutive_runs(rows: Iterable[int]) -> list[list[int]]:
    """Ascending row numbers, grouped into runs of consecutive ones."""
    return [[row for _, row in run] for _, run in groupby(enumerate(rows), lambda pair: pair[1] - pair[0])]


def _layers_of(row: Row) -> Sequence[int]:
    return (row,) if isinstance(row, int) else row.block.layers


def _first_layer(row: Row) -> int:
    return _layers_of(row)[0]
