"""The Layers pane: every layer of every phase, in file order."""

from typing import Any

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QPainter, QShowEvent
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from editor.markup import layer_tooltip, plain
from editor.outline_tooltip import block_tooltip
from editor.panes.layer_row import RowLook, row_image
from editor.panes.outline_table import OutlineModel, OutlineTable, Row, outline_rows
from editor.panes.table import ROOT, Index
from editor.session import Session
from editor.severities import severity_by_layer, worst_within
from editor.theme import family_colour, theme
from editor.widgets import FilterBox, stack
from params.net.blocks.block import OutlineEntry, enclosing
from params.net.costs import format_count
from params.net.frozen import is_frozen
from params.net.patterns import search_layers
from params.net.snapshot import Snapshot
from params.schema.findings import Severity
from params.wording import counted


class LayersPane(QWidget):
    """A filter box over the outline of all layers, with types and problems. It updates only in sight."""

    def __init__(self, session: Session, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.session = session
        self.marks: dict[int, Severity] = {}
        self._listed: object = None  # what the rows were made from
        self._looks: dict[int, RowLook] = {}  # by row number, for those that have been in sight
        self.filter = FilterBox("Filter layers")
        self.filter.setToolTip("A part of a name or type, a glob such as conv*, or a type such as type:ReLU")
        self.filter.installEventFilter(self)
        self.view = OutlineTable("Layers", _LayersModel(session), session)
        self.view.horizontalHeader().hide()
        self.view.horizontalHeader().setStretchLastSection(True)
        self.view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.view.setItemDelegate(_LayerDelegate(self))
        stack(self, self.filter, self.view)
        self.filter.textChanged.connect(self._apply_filter)
        self.filter.accepted.connect(self._go_to_first)
        session.loaded.connect(self._reset)
        session.changed.connect(self._refresh)
        session.selection_changed.connect(self._follow_selection)
        self.view.folding.changed.connect(self._refresh)

    def shown_layers(self) -> list[int]:
        """The layers that pass the filter."""
        snapshot, text = self.session.snapshot, self.filter.text()
        return search_layers(snapshot, text) if text else list(range(len(snapshot.layers)))

    def showEvent(self, event: QShowEvent) -> None:
        self._follow_selection()

    def _follow_selection(self) -> None:
        if self.isVisible():
            self._refresh()
            self.view.sync_selection()

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.view.setFocus()  # with a focus proxy, Tab would skip the filter

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if (
            event.type() == QEvent.Type.KeyPress
            and isinstance(event, QKeyEvent)
            and event.key() == Qt.Key.Key_Escape
        ):
            self.filter.clear()
            self.view.setFocus()
            self.view.scrollTo(self.view.currentIndex())
            return True
        return False

    def _reset(self) -> None:
        self.filter.clear()
        self.view.scrollToTop()

    def _apply_filter(self) -> None:
        self._refresh()
        shown = set(self.shown_layers())
        self.session.select(index for index in self.session.selection if index in shown)

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        snapshot, text, view = self.session.snapshot, self.filter.text(), self.view
        self.marks = severity_by_layer(self.session.problems)
        view.hint = "No layer matches the filter." if snapshot.layers else "No layers."
        listed = (snapshot, text) if text else (view.folding.outline, len(snapshot.layers))
        if listed != self._listed:
            self._listed = listed
            if text:
                view.set_rows([*self.shown_layers()], is_outline=False)
            else:
                view.set_rows(outline_rows(view.folding.outline, len(snapshot.layers)), is_outline=True)
        earlier, self._looks = self._looks, {}
        if any(self.look(number) != earlier.get(number) for number in view.visible_numbers):
            view.viewport().update()  # most edits change nothing that this list shows

    def _go_to_first(self) -> None:
        """Select the layer that the filter names or, if it names none, the first that passes."""
        layers, shown = self.session.snapshot.layers, self.shown_layers()
        exact = [index for index in shown if layers[index].name == self.filter.text().strip()]
        self.session.select((exact or shown)[:1])
        self.view.setFocus()

    def look(self, number: int) -> RowLook:
        if number not in self._looks:
            row = self.view.rows[number]
            self._looks[number] = self._layer_look(row) if isinstance(row, int) else self._block_look(row)
        return self._looks[number]

    def _layer_look(self, index: int) -> RowLook:
        snapshot = self.session.snapshot
        layer = snapshot.layers[index]
        around = enclosing(self.view.folding.blocks, index) if self.view.is_outline else []
        return RowLook(
            plain(layer.name),
            _note(plain(layer.type_name), is_frozen(snapshot, index)),
            len(around),
            self.marks.get(index),
            colour=family_colour(layer.type),
            prefix=around[-1].name if around else "",
            is_excluded=snapshot.outcomes[index] is None,
        )

    def _block_look(self, entry: OutlineEntry) -> RowLook:
        snapshot, block = self.session.snapshot, entry.block
        totals = counted(block.layer_count(snapshot), "layer")
        if (costs := self.view.folding.costs(block)) and costs.parameters:
            totals += f" · {format_count(costs.parameters)}"
        return RowLook(
            plain(block.title),
            _note(totals, block.is_frozen(snapshot)),
            entry.depth,
            worst_within(block.layers, self.marks),
            arrow="▾" if entry.is_open else "▸",
        )


def _note(text: str, frozen: bool) -> str:
    return f"❄ {text}" if frozen else text


class _LayersModel(OutlineModel):
    """The names and tooltips of the listed layers and blocks."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session

    def columnCount(self, parent: Index = ROOT) -> int:
        return 1

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        row, session = self.rows[index.row()], self._session
        if role == Qt.ItemDataRole.DisplayRole:
            return _name(session.snapshot, row)
        if role == Qt.ItemDataRole.ToolTipRole and isinstance(row, int):
            return layer_tooltip(session.snapshot, row, session.problems)
        if role == Qt.ItemDataRole.ToolTipRole and isinstance(row, OutlineEntry):
            return block_tooltip(session, row.block)
        return None


def _name(snapshot: Snapshot, row: Row) -> str:
    if isinstance(row, OutlineEntry):
        return plain(row.block.title)
    return plain(snapshot.layers[row].name) if row < len(snapshot.layers) else ""  # while hidden, rows lag


class _LayerDelegate(QStyledItemDelegate):
    def __init__(self, pane: LayersPane) -> None:
        super().__init__(pane)
        self._pane = pane

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        pane, line = self._pane, option.rect
        is_selected = QStyle.StateFlag.State_Selected in option.state
        look = pane.look(index.row())
        image = row_image(look, is_selected, theme(), pane.font(), line.size(), pane.devicePixelRatio())
        painter.drawImage(line.topLeft(), image)
