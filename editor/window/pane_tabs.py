"""The tabs of one group of panes: they can be dragged away, and have buttons to maximise and close."""

from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QApplication, QHBoxLayout, QTabBar, QTabWidget, QToolButton, QWidget

from editor.keys import key_name
from editor.theme import theme
from editor.window.layouts import Group, Side

MAXIMISE_KEY = "Ctrl+M"
CLOSE_KEY = "Ctrl+Shift+W"
_EDGE_SHARE = 0.25  # a pane that is dropped this close to an edge goes beside the group

# Icons, as strokes (x1, y1, x2, y2) from the centre of a button.
_Strokes = tuple[tuple[int, int, int, int], ...]
_CROSS: _Strokes = ((-3, -3, 3, 3), (-3, 3, 3, -3))
_OUTWARDS: _Strokes = ((-4, 4, 4, -4), (0, -4, 4, -4), (4, -4, 4, 0), (-4, 0, -4, 4), (-4, 4, 0, 4))
_INWARDS: _Strokes = (
    (5, -5, 1, -1),
    (1, -5, 1, -1),
    (1, -1, 5, -1),
    (-5, 5, -1, 1),
    (-5, 1, -1, 1),
    (-1, 1, -1, 5),
)


class _CornerButton(QToolButton):
    def __init__(self, name: str, key: str, strokes: _Strokes) -> None:
        super().__init__()
        self.setFixedSize(QSize(20, 24))
        self.setAutoRaise(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.describe(name, key, strokes)

    def describe(self, name: str, key: str, strokes: _Strokes) -> None:
        self._strokes = strokes
        self.setAccessibleName(name)
        self.setToolTip(f"{name} ({key_name(key)})")
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(theme().muted if self.isEnabled() else theme().border), 1.1))
            painter.translate(QPointF(self.rect().center()) + QPointF(0.5, 0.5))
            for stroke in self._strokes:
                painter.drawLine(*stroke)


class DraggableTabBar(QTabBar):
    """Reports the drag of its current tab, in global coordinates. Escape cancels the drag."""

    dragged = Signal(QPoint)
    dropped = Signal(QPoint)
    drag_ended = Signal()
    middle_clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._pressed_at: QPoint | None = None
        self._dragging = False

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        point = event.position().toPoint()
        if self.tabAt(point) < 0:
            return
        if event.button() == Qt.MouseButton.LeftButton:
            self._pressed_at = point
        elif event.button() == Qt.MouseButton.MiddleButton:
            self.middle_clicked.emit(self.tabAt(point))
        event.accept()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed_at is None:
            super().mouseMoveEvent(event)
            return
        distance = (event.position().toPoint() - self._pressed_at).manhattanLength()
        if not self._dragging and distance >= QApplication.startDragDistance():
            self._dragging = True
            self.setCursor(Qt.CursorShape.ClosedHandCursor)
            self.grabKeyboard()
        if self._dragging:
            self.dragged.emit(event.globalPosition().toPoint())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        was_dragging = self._dragging
        self._end_drag()
        if was_dragging:
            self.dropped.emit(event.globalPosition().toPoint())

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and self._dragging:
            if event.type() == QEvent.Type.KeyPress and event.key() == Qt.Key.Key_Escape:
                self._end_drag()
            event.accept()  # no shortcut may rearrange the panes under the drag
            return True
        return super().event(event)

    def _end_drag(self) -> None:
        self._pressed_at = None
        if self._dragging:
            self._dragging = False
            self.releaseKeyboard()
            self.unsetCursor()
            self.drag_ended.emit()


class PaneTabs(QTabWidget):
    """Shows one `Group`. Its tabs are in the order of `group.panes`; those of closed panes are invisible."""

    def __init__(self, group: Group, parent: QWidget) -> None:
        super().__init__(parent)
        self.group = group
        self.bar = DraggableTabBar()
        self.setTabBar(self.bar)
        self.setAccessibleName(f"{', '.join(group.panes)} tabs")
        self.setUsesScrollButtons(False)
        self.bar.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        if len(group.panes) == 1:
            self.bar.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.maximise_button = _CornerButton("Maximise pane", MAXIMISE_KEY, _OUTWARDS)
        self.close_button = _CornerButton("Close pane", CLOSE_KEY, _CROSS)
        row = QHBoxLayout(corner := QWidget())
        row.setContentsMargins(0, 0, 2, 2)
        row.setSpacing(0)
        row.addWidget(self.maximise_button)
        row.addWidget(self.close_button)
        self.setCornerWidget(corner)

    @property
    def front(self) -> str:
        return self.group.panes[self.currentIndex()]

    def show_as_maximised(self, maximised: bool) -> None:
        if maximised:
            self.maximise_button.describe("Restore panes", MAXIMISE_KEY, _INWARDS)
        else:
            self.maximise_button.describe("Maximise pane", MAXIMISE_KEY, _OUTWARDS)

    def drop_place(self, point: QPoint) -> tuple[Side | int, QRect]:
        """Where a pane that is dropped at `point` goes (see `Layout.move`), and the area to mark for it."""
        width, height, count = self.width(), self.height(), self.count()
        if point.y() < self.bar.height():
            tabs = [(i, self.bar.tabRect(i)) for i in range(count) if self.isTabVisible(i)]
            following = ((i, tab.left()) for i, tab in tabs if point.x() < tab.center().x())
            index, x = next(following, (count, tabs[-1][1].right()))
            return index, QRect(max(x - 2, 0), 0, 4, self.bar.height())
        across, down = point.x() / width, point.y() / height
        edges = (
            (across, Side.LEFT, QRect(0, 0, width // 2, height)),
            (1 - across, Side.RIGHT, QRect(width // 2, 0, width // 2, height)),
            (down, Side.ABOVE, QRect(0, 0, width, height // 2)),
            (1 - down, Side.BELOW, QRect(0, height // 2, width, height // 2)),
        )
        distance, side, half = min(edges, key=lambda edge: edge[0])
        return (side, half) if distance < _EDGE_SHARE else (count, self.rect())
