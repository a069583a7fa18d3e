"""The small picture of the whole graph in a corner of its view."""

from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QTransform
from PySide6.QtWidgets import QWidget

from editor.graph.drawing import Drawing
from editor.graph.zoomable_view import ZoomableView
from editor.theme import theme

_HEIGHT = 132
_MIN_WIDTH, _MAX_WIDTH = 40, 96
_WIDTH_SCALE = 0.08
_PADDING = 5
_MARGIN = 6
_MIN_PATCH = QSizeF(1, 1)
_MIN_WINDOW = 5  # pixels, so that the part in view can be seen in a net of any length


class Minimap(QWidget):
    """Shows which part of the graph is in view. A click or a drag goes to another part.

    Nets are far longer than they are wide, so the two directions have scales of their own.
    """

    def __init__(self, view: ZoomableView, drawing: Callable[[], Drawing]) -> None:
        super().__init__(view)
        self._view, self._drawing = view, drawing
        self.is_wanted = True
        self.current: int | None = None  # the layer to point out
        self._is_dragging = False
        self._patches_source: object = None
        self._kept_patches: list[tuple[QRectF, QColor]] = []
        self.setAccessibleName("Minimap")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.hide()

    def follow_view(self) -> None:
        """Take its place in the corner if some of the graph is out of sight, and otherwise hide."""
        view, layout = self._view, self._drawing().layout
        content = QRectF(layout.left, 0, layout.right - layout.left, layout.row_tops[-1])
        is_cut_off = not view.visible_area.adjusted(-24, -24, 24, 24).contains(content)
        # Beside a single column it would lie on the thumbnails, and tell no more than the scroll bar does.
        covers_thumbnails = layout.is_single_column and layout.with_thumbnails
        has_room = view.viewport().height() > 2 * _HEIGHT and not covers_thumbnails
        self.setVisible(
            self._is_dragging or bool(self.is_wanted and layout.stacks and is_cut_off and has_room)
        )
        size = QSize(min(max(round(content.width() * _WIDTH_SCALE), _MIN_WIDTH), _MAX_WIDTH), _HEIGHT)
        corner = view.viewport().size() - size - QSize(_MARGIN, _MARGIN)
        self.setGeometry(corner.width(), corner.height(), size.width(), size.height())

    @property
    def _inner(self) -> QRectF:
        return QRectF(self.rect()).adjusted(_PADDING, _PADDING, -_PADDING, -_PADDING)

    def _scene_to_map(self) -> QTransform:
        bounds, inner = self._view.bounds, self._inner
        across, down = inner.width() / bounds.width(), inner.height() / bounds.height()
        left, top = inner.left() - bounds.left() * across, inner.top() - bounds.top() * down
        return QTransform(across, 0, 0, down, left, top)

    def _patches(self, drawing: Drawing) -> list[tuple[QRectF, QColor]]:
        """The nodes as small rectangles. They are kept, since most repaints leave them as they are."""
        if (source := (drawing, drawing.heat, self.size())) != self._patches_source:
            layout, patches, to_map = drawing.layout, [], self._scene_to_map()
            for row in layout.rows[:: len(layout.rows) // _HEIGHT + 1]:  # no more than there are pixels
                for node in row[:: len(row) // _MIN_WIDTH + 1]:
                    patch = to_map.mapRect(QRectF(*layout.box(node)))
                    patch.setSize(patch.size().expandedTo(_MIN_PATCH))
                    patches.append((patch, QColor(drawing.node_colour(node))))
            self._patches_source, self._kept_patches = source, patches
        return self._kept_patches

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, drawing = theme(), self._drawing()
        layout, outline = drawing.layout, QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(colours.border))
            painter.setBrush(QColor(colours.window))
            painter.drawRoundedRect(outline, 4, 4)
            for patch, colour in self._patches(drawing):
                painter.fillRect(patch, colour)
            window = self._scene_to_map().mapRect(self._view.visible_area)
            spare = max(_MIN_WINDOW - window.height(), 0) / 2
            tint = QColor(colours.accent)
            painter.setPen(QPen(tint, 1.2))
            tint.setAlpha(35)
            painter.setBrush(tint)
            painter.drawRoundedRect(
                window.adjusted(0, -spare, 0, spare) & outline.adjusted(1, 1, -1, -1), 2, 2
            )
            if self.current is not None and self.current in layout.node_of:
                painter.setPen(QColor(colours.base))
                painter.setBrush(QColor(colours.accent))
                painter.drawEllipse(
                    self._scene_to_map().mapRect(QRectF(*layout.layer_box(self.current))).center(), 3, 3
                )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._is_dragging = True
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        view, inner = self._view, self._inner
        bounds, offset = view.bounds, event.position() - inner.topLeft()
        x = bounds.left() + offset.x() / inner.width() * bounds.width()
        y = bounds.top() + min(max(offset.y() / inner.height(), 0), 1) * bounds.height()
        if view.visible_area.width() >= self._drawing().layout.right - self._drawing().layout.left:
            x = view.visible_area.center().x()
        view.scroll_point_to(QPointF(x, y), QRectF(view.viewport().rect()).center())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._is_dragging = False
        self.follow_view()
