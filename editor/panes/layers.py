"""The Layers pane: every layer of every phase, in file order."""

from functools import lru_cache
from typing import Any

from PySide6.QtCore import QEvent, QObject, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFocusEvent, QFont, QFontMetrics, QKeyEvent, QPainter, QShowEvent
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from editor.graph.drawing import severity_by_layer
from editor.graph.node_painter import worst_within
from editor.markup import layer_tooltip, plain
from editor.outline_tooltip import block_tooltip
from editor.panes.outline_table import INDENT, OutlineModel, OutlineTable, Row, outline_rows
from editor.panes.table import ROOT, Index
from editor.session import Session
from editor.theme import family_colour, theme
from editor.widgets import FilterBox, stack
from params.net.blocks.block import OutlineEntry, enclosing
from params.net.costs import format_count
from params.net.frozen import is_frozen
from params.net.patterns import search_layers
from params.net.snapshot import Snapshot
from params.schema.findings import Severity
from params.wording import counted

_NOTE_SHARE = 0.38  # of a row, which a long name leaves to the type


class LayersPane(QWidget):
    """A filter box over the outline of all layers, with types and problems. It updates only in sight."""

    def __init__(self, session: Session, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.session = session
        self.marks: dict[int, Severity] = {}
        self._listed: object = None  # what the rows were made from
        self._appearance: object = None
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
        # Most edits change nothing that this list shows.
        appearance = (
            self.marks,
            [(_name(snapshot, row), self.note(row), self.is_excluded(row)) for row in view.visible_rows],
        )
        if appearance != self._appearance:
            self._appearance = appearance
            view.viewport().update()

    def _go_to_first(self) -> None:
        """Select the layer that the filter names or, if it names none, the first that passes."""
        layers, shown = self.session.snapshot.layers, self.shown_layers()
        exact = [index for index in shown if layers[index].name == self.filter.text().strip()]
        self.session.select((exact or shown)[:1])
        self.view.setFocus()

    def note(self, row: Row) -> str:
        """What stands at the right of a row: a layer's type, or a block's totals."""
        snapshot = self.session.snapshot
        if isinstance(row, int):
            note, frozen = plain(snapshot.layers[row].type_name), is_frozen(snapshot, row)
        else:
            note, frozen = counted(row.block.layer_count(snapshot), "layer"), row.block.is_frozen(snapshot)
            if (costs := self.view.folding.costs(row.block)) and costs.parameters:
                note += f" · {format_count(costs.parameters)}"
        return f"❄ {note}" if frozen else note

    def is_excluded(self, row: Row) -> bool:
        return isinstance(row, int) and self.session.snapshot.outcomes[row] is None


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
    """Paints a row: a layer's colour or a block's arrow, the name and the note. Layers left out are dim."""

    def __init__(self, pane: LayersPane) -> None:
        super().__init__(pane)
        self._pane = pane

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        pane, colours, line = self._pane, theme(), option.rect
        row, snapshot = pane.view.rows[index.row()], pane.session.snapshot
        severity = pane.marks.get(row) if isinstance(row, int) else worst_within(row.block.layers, pane.marks)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(line, QColor(colours.selection))
        if severity:
            painter.fillRect(QRect(0, line.top(), 3, line.height()), QColor(colours.severity(severity)))
        painter.setOpacity(0.45 if pane.is_excluded(row) else 1)
        line = line.adjusted(pane.view.nesting(row) * INDENT, 0, 0, 0)
        if isinstance(row, int):
            colour = QColor(family_colour(snapshot.layers[row].type)).lighter(130 if colours.dark else 100)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colour)
            painter.drawRoundedRect(QRectF(line.left() + 7, line.center().y() - 3.5, 9, 9), 2, 2)
        else:
            painter.setPen(QColor(colours.text))
            painter.drawText(
                line.adjusted(7, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, "▾" if row.is_open else "▸"
            )
        painter.setPen(QColor(colours.severity(severity) if severity else colours.text))
        around = (
            enclosing(pane.view.folding.blocks, row) if isinstance(row, int) and pane.view.is_outline else []
        )
        name, prefix = _name(snapshot, row) or "(no name)", around[-1].name if around else ""
        _paint_words(painter, line.adjusted(21, 0, -4, 0), name, pane.note(row), prefix)
        painter.restore()


@lru_cache(maxsize=512)  # measuring costs more than drawing
def _fitted(name_font: QFont, width: int, name: str, note: str, prefix: str) -> tuple[str, str, QFont]:
    """A row's name and note as they fit a width, and the note's font.

    The note is smaller, and always keeps some of the row, so that a long name does not hide the type.
    A name that does not fit first loses `prefix`, which the row of its block shows.
    """
    name_metrics, note_font = QFontMetrics(name_font), QFont(name_font)
    note_font.setPointSizeF(name_font.pointSizeF() * 0.88)
    note_metrics = QFontMetrics(note_font)
    too_long = name_metrics.horizontalAdvance(name) + note_metrics.horizontalAdvance(note) + 7 > width
    if too_long and prefix and name.startswith(prefix) and name != prefix:
        name = "…" + name.removeprefix(prefix)
    room = max(width - name_metrics.horizontalAdvance(name) - 7, round(width * _NOTE_SHARE))
    if note_metrics.horizontalAdvance(note) > room:
        note = note_metrics.elidedText(note.partition(" · ")[0], Qt.TextElideMode.ElideRight, room)
    name_room = width - note_metrics.horizontalAdvance(note) - 5
    name = name_metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, name_room)
    return name, note, note_font


def _paint_words(painter: QPainter, place: QRect, name: str, note: str, prefix: str) -> None:
    name, note, note_font = _fitted(painter.font(), place.width(), name, note, prefix)
    painter.drawText(place, Qt.AlignmentFlag.AlignVCenter, name)
    painter.setFont(note_font)
    painter.setPen(QColor(theme().muted))
    painter.drawText(place, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, note)
