"""A view onto a large scene that can be panned and zoomed."""

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QNativeGestureEvent, QResizeEvent, QTransform, QWheelEvent
from PySide6.QtWidgets import QAbstractScrollArea, QWidget

from editor.widgets import wrap_viewport

_MAX_SCALE = 4.0
_ZOOM_PER_NOTCH = 1.2
_PIXELS_PER_NOTCH = 90
_MIN_VISIBLE_PIXELS = 60  # pixels of the scene that panning cannot push out


class ZoomableView(QAbstractScrollArea):
    """A scroll area that maps a scene to its viewport by a scale and an origin. Subclasses paint it."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._viewport = wrap_viewport(self)
        self.scale = 1.0
        self.origin = QPointF()  # where the scene's zero lies in the viewport
        self.bounds = QRectF()
        self._syncing_scroll_bar = False
        self.setFrameShape(QAbstractScrollArea.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    @property
    def transform(self) -> QTransform:
        return QTransform(self.scale, 0, 0, self.scale, self.origin.x(), self.origin.y())

    def to_scene(self, point: QPointF) -> QPointF:
        return (point - self.origin) / self.scale

    def to_screen(self, point: QPointF) -> QPointF:
        return point * self.scale + self.origin

    @property
    def visible_area(self) -> QRectF:
        return QRectF(self.to_scene(QPointF()), self.viewport().size().toSizeF() / self.scale)

    def scroll_point_to(self, scene_point: QPointF, screen: QPointF) -> None:
        """Scroll a point of the scene to a point of the viewport, keeping some of the scene visible."""
        wanted, bounds, size = screen - scene_point * self.scale, self.bounds, self.viewport().size()
        x = max(wanted.x(), _MIN_VISIBLE_PIXELS - bounds.right() * self.scale)
        x = min(x, size.width() - _MIN_VISIBLE_PIXELS - bounds.left() * self.scale)
        y = max(wanted.y(), _MIN_VISIBLE_PIXELS - bounds.bottom() * self.scale)
        y = min(y, size.height() - _MIN_VISIBLE_PIXELS - bounds.top() * self.scale)
        self.origin = QPointF(round(x), round(y))
        bar, offset = self.verticalScrollBar(), -round(self.origin.y())
        self._syncing_scroll_bar = True
        bar.setRange(
            min(round(bounds.top() * self.scale), offset),
            max(round(bounds.bottom() * self.scale) - size.height(), offset),
        )
        bar.setPageStep(size.height())
        bar.setSingleStep(_PIXELS_PER_NOTCH // 3)
        bar.setValue(offset)
        self._syncing_scroll_bar = False
        self.viewport().update()

    def pan(self, by: QPointF) -> None:
        self.scroll_point_to(QPointF(), self.origin + by)

    def zoom(self, factor: float, around: QPointF | None = None) -> None:
        around = QRectF(self.viewport().rect()).center() if around is None else around
        fixed = self.to_scene(around)
        self.scale = min(max(self.scale * factor, min(self._fitting_scale(), 0.5)), _MAX_SCALE)
        self.scroll_point_to(fixed, around)

    def zoom_in(self) -> None:
        self.zoom(_ZOOM_PER_NOTCH)

    def zoom_out(self) -> None:
        self.zoom(1 / _ZOOM_PER_NOTCH)

    def fit(self) -> None:
        self.scale = min(self._fitting_scale(), 1.5)
        self.scroll_point_to(self.bounds.center(), QRectF(self.viewport().rect()).center())

    def _fitting_scale(self) -> float:
        size = self.viewport().size()
        return max(
            min(size.width() / max(self.bounds.width(), 1), size.height() / max(self.bounds.height(), 1)),
            1e-6,
        )

    def ensure_visible(self, box: QRectF) -> None:
        """Scroll to a box: by as little as needed if it is near, and to the centre if it is far."""
        area, margin = self.visible_area, 30 / self.scale
        padded = box.adjusted(-margin, -margin, margin, margin)
        if area.contains(box):
            return
        if not area.adjusted(-200, -200, 200, 200).intersects(box):
            sideways = box if not area.left() <= box.left() <= box.right() <= area.right() else area
            self.scroll_point_to(
                QPointF(sideways.center().x(), box.center().y()), QRectF(self.viewport().rect()).center()
            )
            return
        across = max(area.left() - padded.left(), 0) + min(area.right() - padded.right(), 0)
        if area.left() <= box.left() and box.right() <= area.right():
            across = 0
        down = max(area.top() - padded.top(), 0) + min(area.bottom() - padded.bottom(), 0)
        self.pan(QPointF(across, down) * self.scale)

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        if not self._syncing_scroll_bar:
            self.origin.setY(-self.verticalScrollBar().value())
            self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        grown = event.size().width() - event.oldSize().width() if event.oldSize().isValid() else 0
        self.pan(QPointF(grown / 2, 0))

    def wheelEvent(self, event: QWheelEvent) -> None:
        notches = QPointF(event.angleDelta()) / 120
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.zoom(_ZOOM_PER_NOTCH ** notches.y(), event.position())
            return
        by = notches * _PIXELS_PER_NOTCH if event.pixelDelta().isNull() else QPointF(event.pixelDelta())
        self.pan(
            by.transposed() if event.modifiers() & Qt.KeyboardModifier.ShiftModifier and not by.x() else by
        )

    def viewportEvent(self, event: QEvent) -> bool:
        if (
            isinstance(event, QNativeGestureEvent)
            and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture
        ):
            self.zoom(1 + event.value(), event.position())
            return True
        return super().viewportEvent(event)
