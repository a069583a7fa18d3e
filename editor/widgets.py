"""Small widgets that several panes use."""

from PySide6.QtCore import QObject, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QAbstractScrollArea,
    QComboBox,
    QLineEdit,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionComboBox,
    QVBoxLayout,
    QWidget,
)

from editor.theme import theme


class FilterBox(QLineEdit):
    """A text box that filters a list. Escape clears it; Enter or Down emits `accepted`."""

    accepted = Signal()

    def __init__(self, prompt: str) -> None:
        super().__init__()
        self.setPlaceholderText(prompt)
        self.setAccessibleName(prompt)
        self.textChanged.connect(self._offer_clearing)
        self.setProperty("filter", True)

    def _offer_clearing(self) -> None:
        self.setClearButtonEnabled(True)  # not before there is text, since its icon is slow to load

    def start_typing(self) -> None:
        """Take the focus, so that the next key replaces the text."""
        self.setFocus()
        self.selectAll()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.text():
            self.clear()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Down):
            self.accepted.emit()
        else:
            super().keyPressEvent(event)


class ChoiceButton(QComboBox):
    """A combo box that looks like a button, and is only as wide as its current choice."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setItemDelegate(QStyledItemDelegate(self))  # the default one ignores the selection colour
        self.currentTextChanged.connect(self.updateGeometry)

    def _label(self) -> str:
        return f"{self.currentText()} ▾"

    def sizeHint(self) -> QSize:
        return self.fontMetrics().size(0, self._label()) + QSize(20, 8)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)
        super().showPopup()

    def paintEvent(self, event: QPaintEvent) -> None:
        self.initStyleOption(option := QStyleOptionComboBox())
        with QPainter(self) as painter:
            self.style().drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option, painter, self)
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self._label())


def modifiers_of(event: QKeyEvent) -> Qt.KeyboardModifier:
    """The keys held down, whether or not the key is on the keypad."""
    # Not `& ~keypad`: on Windows that gives a mask that lacks Ctrl.
    return (event.modifiers() | Qt.KeyboardModifier.KeypadModifier) ^ Qt.KeyboardModifier.KeypadModifier


def stack(pane: QWidget, *widgets: QWidget) -> QVBoxLayout:
    """Fill a pane with widgets, one below the other, on the background colour of a list."""
    pane.setAutoFillBackground(True)
    pane.setBackgroundRole(pane.palette().ColorRole.Base)
    layout = QVBoxLayout(pane)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(0)
    for widget in widgets:
        layout.addWidget(widget)
    return layout


def paint_hint(view: QAbstractScrollArea, text: str) -> None:
    """Draw placeholder text in the middle of an empty view."""
    with QPainter(view.viewport()) as painter:
        painter.setPen(QColor(theme().muted))
        painter.drawText(
            view.viewport().rect().adjusted(16, 8, -16, -8),
            Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap,
            text,
        )


def wrap_viewport(area: QAbstractScrollArea) -> QObject | None:
    """Make the viewport's Python object. While the caller keeps it, `viewport()` need not make one.

    When Qt returns a plain QWidget as such, PySide loads every widget class to look for a more exact one,
    which holds up the first paint. It does not look when the widget comes as a QObject.
    """
    return area.findChild(QObject, "qt_scrollarea_viewport")
