"""A source pane on show, with the few moves that its tests share."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from editor.session import Session
from editor.source.pane import SourcePane
from params.net.snapshot import Snapshot

NET = """name: "tiny"
layer {
  name: "data"
  type: "Input"
  top: "data"
  input_param { shape { dim: 1 dim: 3 dim: 8 dim: 8 } }
}
layer {
  name: "pool"
  type: "Pooling"
  bottom: "data"
  top: "pool"
  pooling_param {
    pool: MAX
    kernel_size: 2
  }
}
"""


def long_net(layers):
    relu = 'layer {{\n  name: "r{}"\n  type: "ReLU"\n  bottom: "pool"\n  top: "pool"\n}}\n'
    return NET + "".join(map(relu.format, range(layers)))


class Typist:
    """A ‸ in the text says where the cursor starts."""

    def __init__(self, qtbot, text=NET, dialect=None):
        self.session = Session(Snapshot.parse(text.replace("‸", ""), dialect))
        self.pane = SourcePane(self.session)
        self.view = self.pane.text
        # qtbot holds it only weakly, and the collector must not take a window in mid-paint.
        qtbot.addWidget(self.pane, before_close_func=lambda _: self)
        self.pane.resize(700, 420)
        with qtbot.waitActive(self.pane):
            self.pane.show()
            self.pane.activateWindow()
        self.pane.setFocus()
        self.view.set_cursor(max(text.find("‸"), 0))

    @property
    def text(self):
        return self.session.committed.text

    @property
    def marked(self):
        return f"{self.text[: self.view.caret]}‸{self.text[self.view.caret :]}"

    def press(self, *keys):
        for key in keys:
            combination = QKeySequence(key)[0]
            QTest.keyClick(QApplication.focusWidget(), combination.key(), combination.keyboardModifiers())
        return self

    def type(self, text):
        for character in text:
            if character == "\n":
                self.press("Return")
            elif character.isascii():
                QTest.keyClicks(QApplication.focusWidget(), character)
            else:  # QTest knows only ASCII
                event = QKeyEvent(QEvent.Type.KeyPress, 0, Qt.KeyboardModifier.NoModifier, character)
                QApplication.sendEvent(QApplication.focusWidget(), event)
        return self

    def point(self, word):
        """The middle of a word's first letter, in the viewport."""
        box = self.view.cursorRect(self.view.cursor_at(self.text.index(word)))
        return box.translated(3, 0).center()

    def click(self, widget, point=None):
        QTest.mouseClick(widget, Qt.MouseButton.LeftButton, pos=point or widget.rect().center())

    def named(self, name):
        return next(child for child in self.pane.findChildren(QWidget) if child.accessibleName() == name)
