"""The Layers pane: every layer of every phase, in file order."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QEvent, QObject, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from editor.graph.drawing import severity_by_layer
from editor.markup import layer_tooltip, plain
from editor.panes.table import ROOT, Index, LayerTable
from editor.session import Session
from editor.theme import family_colour, theme
from editor.widgets import FilterBox, stack
from params.net.frozen import is_frozen
from params.net.patterns import search_layers
from params.net.snapshot import Snapshot
from params.schema.findings import Severity


class LayersPane(QWidget):
    """A filter box over the list of all layers, with each one's type and a mark for its problems."""

    def __init__(self, session: Session, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.session = session
        self.marks: dict[int, Severity] = {}
        self._shown = session.snapshot
        self.filter = FilterBox("Filter layers")
        self.filter.setToolTip("A part of a name or type, a glob such as conv*, or a type such as type:ReLU")
        self.filter.installEventFilter(self)
        model = _LayersModel(session)
        self.view = LayerTable("Layers", model, session)
        model.layers = self.view.layers
        self.view.horizontalHeader().hide()
        self.view.horizontalHeader().setStretchLastSection(True)
        self.view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.view.setItemDelegate(_LayerDelegate(self))
        stack(self, self.filter, self.view)
        self.filter.textChanged.connect(self._apply_filter)
        self.filter.accepted.connect(self._go_to_first)
        session.loaded.connect(self._reset)
        session.changed.connect(self._refresh)
        self._refresh()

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
        shown = set(self.view.layers)
        self.session.select(index for index in self.session.selection if index in shown)

    def _refresh(self) -> None:
        snapshot, text, view = self.session.snapshot, self.filter.text(), self.view
        before, old_marks = self._shown, self.marks
        self._shown, self.marks = snapshot, severity_by_layer(self.session.problems)
        view.hint = "No layer matches the filter." if snapshot.layers else "No layers."
        if text:
            view.set_layers(search_layers(snapshot, text))
        elif len(view.layers) != len(snapshot.layers):
            view.set_layers(list(range(len(snapshot.layers))))
        # Most edits change nothing that this list shows.
        if (
            old_marks != self.marks
            or len(before.layers) != len(snapshot.layers)
            or any(_appearance(before, i) != _appearance(snapshot, i) for i in view.visible_layers)
        ):
            view.viewport().update()

    def _go_to_first(self) -> None:
        self.session.select(self.view.layers[:1])
        self.view.setFocus()


def _appearance(snapshot: Snapshot, index: int) -> object:
    """Everything that a layer's row shows, to tell whether it needs repainting."""
    layer = snapshot.layers[index]
    return (
        layer.name,
        layer.type_name,
        layer.type is None,
        snapshot.outcomes[index] is None,
        is_frozen(snapshot, index),
    )


class _LayersModel(QAbstractTableModel):
    """The names and tooltips of the listed layers."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.layers: list[int] = []

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.layers)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 1

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.DisplayRole:
            return plain(self._session.snapshot.layers[self.layers[index.row()]].name)
        if role == Qt.ItemDataRole.ToolTipRole:
            return layer_tooltip(self._session.snapshot, self.layers[index.row()], self._session.problems)
        return None


class _LayerDelegate(QStyledItemDelegate):
    """Paints a layer's row: its colour, name and type, dimmed if the phase leaves it out."""

    def __init__(self, pane: LayersPane) -> None:
        super().__init__(pane)
        self._pane = pane

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        number, snapshot, colours = self._pane.view.layers[index.row()], self._pane.session.snapshot, theme()
        layer, line, metrics = snapshot.layers[number], option.rect, option.fontMetrics
        severity, excluded = self._pane.marks.get(number), snapshot.outcomes[number] is None
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(line, QColor(colours.selection))
        if severity:
            painter.fillRect(QRect(0, line.top(), 3, line.height()), QColor(colours.severity(severity)))
        painter.setOpacity(0.45 if excluded else 1)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(family_colour(layer.type)).lighter(130 if colours.dark else 100))
        painter.drawRoundedRect(QRectF(9, line.center().y() - 3.5, 9, 9), 2, 2)
        place = line.adjusted(25, 0, -8, 0)
        name, kind = plain(layer.name) or "(no name)", plain(layer.type_name)
        if is_frozen(snapshot, number):
            kind = f"❄ {kind}"
        name = metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, place.width())
        painter.setPen(QColor(colours.severity(severity) if severity else colours.text))
        painter.drawText(place, Qt.AlignmentFlag.AlignVCenter, name)
        if (room := place.width() - metrics.horizontalAdvance(name) - 8) > 30:
            painter.setPen(QColor(colours.muted))
            painter.drawText(
                place,
                Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight,
                metrics.elidedText(kind, Qt.TextElideMode.ElideRight, room),
            )
        painter.restore()
