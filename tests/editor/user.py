"""Someone at the editor: finds things by their accessible names, and sends real key and mouse events."""

from PySide6.QtCore import QEvent, QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDropEvent, QHelpEvent, QKeySequence, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QApplication, QDialog, QToolTip, QWidget

from editor.app import Editor
from editor.grid.model import VALUE
from params.files import encode

LEFT = Qt.MouseButton.LeftButton
NO_KEYS = Qt.KeyboardModifier.NoModifier


class User:
    def __init__(self, qtbot, folder):
        self.qtbot = qtbot
        self.folder = folder
        self.editor = Editor()
        # In this layout the list, the graph or the text, and the preview are all in sight at once.
        self.editor.settings.set("layout", "Structure")
        self.editor.settings.set("thumbnails", False)  # they would run every net that is opened
        self.window = None
        self.surprises = []
        self.last_dialog = ""
        self._answers = []
        # A dialog that nobody expects would block the test for ever.
        self._dialog_poll = QTimer(interval=5)
        self._dialog_poll.timeout.connect(self._answer_dialog)
        self._dialog_poll.start()

    def leave(self):
        self._dialog_poll.stop()
        for window in list(self.editor.windows):
            window.session.commit_requested.emit()
            window.session.history.setClean()
            window.close()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        assert not self.surprises
        assert not self._answers, "an expected dialog never came"

    def open(self, net, name="net.prototxt"):
        """`net` is a path, or the text or bytes for a new file."""
        if isinstance(net, str | bytes):
            (self.folder / name).write_bytes(encode(net) if isinstance(net, str) else net)
            net = self.folder / name
        self.path = net
        return self.face(self.editor.open(net, self.window))

    def face(self, window):
        if window is not self.window:
            window.resize(1400, 900)
        self.window = window
        window.activateWindow()
        self.qtbot.waitUntil(window.isActiveWindow)
        return self

    @property
    def session(self):
        return self.window.session

    @property
    def text(self):
        return self.session.snapshot.text

    @property
    def selected(self):
        return [self.session.snapshot.layers[index].name for index in self.session.selection]

    def widget(self, name, within=None):
        if within is None and name in ("Layers", "Source", "Summary", "Changes"):
            getattr(self.window.panes, name.lower())  # it is made when first asked for
        found = [w for w in (within or self.window).findChildren(QWidget) if w.accessibleName() == name]
        return next((w for w in found if w.isVisible()), found[0])

    def index_of(self, name):
        return [layer.name for layer in self.session.snapshot.layers].index(name)

    def _focus(self):
        # PySide 6.8 and 6.9 invalidate the focused child as soon as nothing refers to the popup.
        popup = self._popup = QApplication.activePopupWidget()
        return (popup and (popup.focusWidget() or popup)) or QApplication.focusWidget() or self.window

    def press(self, *keys):
        for key in keys:
            combination = QKeySequence(key)[0]
            QTest.keyClick(self._focus(), combination.key(), combination.keyboardModifiers())
            QApplication.processEvents()
        return self

    def type(self, text):
        for character in text:
            QTest.keyClicks(self._focus(), character)
        return self

    def click(self, view, point, keys=NO_KEYS):
        QTest.mouseClick(view.viewport(), LEFT, keys, point)
        QApplication.processEvents()
        return self

    def hold(self, view, point, keys=NO_KEYS):
        QTest.mousePress(view.viewport(), LEFT, keys, point)

    def move(self, view, point, keys=NO_KEYS):
        place = QPointF(point)
        event = QMouseEvent(
            QEvent.Type.MouseMove,
            place,
            view.viewport().mapToGlobal(place),
            Qt.MouseButton.NoButton,
            LEFT,
            keys,
        )
        QApplication.sendEvent(view.viewport(), event)

    def release(self, view, point, keys=NO_KEYS):
        QTest.mouseRelease(view.viewport(), LEFT, keys, point)

    def drag(self, view, start, end, keys=NO_KEYS):
        self.hold(view, start, keys)
        self.move(view, (start + end) / 2, keys)
        self.move(view, end, keys)
        self.release(view, end, keys)
        return self

    def select_layer(self, name, keys=NO_KEYS):
        view = self.widget("Layers")
        if not view.isVisible():
            self.choose("view.layers")
        while block := view.is_outline and view.folding.folded_around(self.index_of(name)):
            view.folding.set_open(block, True)
        index = view.model().index(view.rows.index(self.index_of(name)), 0)
        view.scrollTo(index)
        view.setFocus()
        return self.click(view, view.visualRect(index).center(), keys)

    @property
    def grid(self):
        return self.widget("Properties")

    def row(self, *labels):
        """The row that these labels lead to, opening each on the way. The first may lie at any depth."""
        row = next(row for row in self.grid.visible_rows() if row.label == labels[0])
        for label in labels[1:]:
            index = self.grid.rows.index_of(row)
            if not self.grid.isExpanded(index):
                self.grid.scrollTo(index)
                self.click(self.grid, QPoint(3, self.grid.visualRect(index).center().y()))
            row = next(child for child in row.children if child.label == label)
        return row

    def value_point(self, *labels):
        index = self.grid.rows.index_of(self.row(*labels), VALUE)
        self.grid.scrollTo(index)
        cell = self.grid.visualRect(index)
        return QPoint(cell.left() + 12, cell.center().y())

    def click_value(self, *labels):
        return self.click(self.grid, self.value_point(*labels))

    def click_name(self, *labels):
        return self.click(self.grid, QPoint(self.grid.columnWidth(0) - 24, self.value_point(*labels).y()))

    def type_into(self, *labels_then_text):
        return (
            self.click_value(*labels_then_text[:-1])
            .press("Ctrl+A")
            .type(labels_then_text[-1])
            .press("Return")
        )

    def hover(self, view, point):
        """The tooltip that shows there."""
        QApplication.sendEvent(
            view.viewport(), QHelpEvent(QEvent.Type.ToolTip, point, view.viewport().mapToGlobal(point))
        )
        text = QToolTip.text()
        QToolTip.hideText()
        return text

    def choose(self, action_id):
        """Choose a menu entry by its id."""
        action = self.window.commands[action_id]
        assert action.isEnabled()
        action.trigger()
        return self.face(self.window) if self.window in self.editor.windows else self

    def will(self, *answers):
        """What to do with each coming dialog: a button's title, or a function of the dialog."""
        self._answers += answers
        return self

    def _answer_dialog(self):
        dialog = QApplication.activeModalWidget()
        if not isinstance(dialog, QDialog):
            return
        try:
            assert self._answers, f"unexpected dialog: {words_in(dialog)}"
            answer = self._answers.pop(0)
            self.last_dialog = words_in(dialog)
            answer(dialog) if callable(answer) else push(dialog, answer)
        except Exception as error:
            self.surprises.append(error)
            dialog.reject()

    def add_layer(self, search):
        return self.will(picking(search)).press("Ctrl+L").face(self.window)

    def drop(self, *paths):
        """Drop files on the window."""
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        self.window.dropEvent(QDropEvent(QPointF(9, 9), Qt.DropAction.CopyAction, data, LEFT, NO_KEYS))
        return self


def push(parent, title):
    button = next(
        b
        for b in parent.findChildren(QAbstractButton)
        if b.text().replace("&", "") == title and b.isVisible()
    )
    QTest.mouseClick(button, LEFT)


def words_in(parent):
    texts = (getattr(w, "toPlainText", getattr(w, "text", None)) for w in parent.findChildren(QWidget))
    return " ".join(text() for text in texts if callable(text))


def filling(**lines):
    """An answer that fills in a form."""

    def fill(form):
        for label, text in lines.items():
            form.lines[label].selectAll()
            QTest.keyClicks(form.lines[label], text)
        push(form, "OK")

    return fill


def picking(search):
    """An answer to the list of layer types."""

    def pick(palette):
        QTest.keyClicks(palette.search, search)
        QTest.keyClick(palette.search, Qt.Key.Key_Return)

    return pick


def naming(path):
    """An answer to a file dialog."""

    def name(dialog):
        line = dialog.findChild(QWidget, "fileNameEdit")
        for view in dialog.findChildren(QAbstractItemView):
            view.clearSelection()
        line.setText(str(path))
        QTest.keyClick(line, Qt.Key.Key_Return)

    return name
