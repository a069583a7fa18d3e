"""The list of suggestions under the cursor. The text keeps the focus, and the list borrows a few keys."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QFrame, QLabel, QListWidget, QVBoxLayout

from editor.markup import plain
from editor.source.cursor_context import CursorContext, bearings_at
from editor.source.editing import EditableText
from editor.source.suggestions import Suggestion, completion, suggestions, typed_part

_WIDTH = 380
_ROWS = 8
_STEPS: dict[int, int] = {
    Qt.Key.Key_Up: -1,
    Qt.Key.Key_Down: 1,
    Qt.Key.Key_PageUp: -_ROWS,
    Qt.Key.Key_PageDown: _ROWS,
}
_ACCEPTING = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Tab)
_GOING_ON = ("", "/", ".", "-")  # these keep the list open, but do not open it


class Completer(QFrame):
    def __init__(self, text: EditableText) -> None:
        super().__init__(text)
        self.hide()
        self._text = text
        self._offered: list[Suggestion] = []
        self._list = QListWidget()
        self._list.setAccessibleName("Suggestions")
        self._list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._list.setFrameShape(QFrame.Shape.NoFrame)
        self._list.setUniformItemSizes(True)
        self._list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._list.setFont(text.font())
        self._about = QLabel()
        self._about.setTextFormat(Qt.TextFormat.RichText)
        self._about.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._about.setWordWrap(True)
        self._about.setMargin(6)
        self._about.setMinimumHeight(1)  # in a low pane it is cut short, and never covers the list
        self._about.setFont(QApplication.font())
        self.setObjectName("completer")
        self.setStyleSheet("#completer { border: 1px solid palette(mid); background: palette(window); }")
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(1, 1, 1, 1)
        self._layout.setSpacing(0)
        self._layout.addWidget(self._list)
        self._layout.addWidget(self._about)
        self._list.currentRowChanged.connect(self._describe)
        self._list.clicked.connect(self._accept)
        text.edited.connect(self._edited)
        text.navigated.connect(self.hide)
        text.verticalScrollBar().valueChanged.connect(self.hide)
        text.installEventFilter(self)

    def offer(self, *, asked: bool = True) -> bool:
        """Returns whether there is anything to offer. Unasked, it keeps quiet once a word is complete."""
        snapshot, caret = self._text.session.snapshot, self._text.caret
        self._offered = []
        if context := bearings_at(snapshot, caret):
            typed = typed_part(snapshot.text, context, caret)
            self._offered = suggestions(snapshot, context, typed)
            if not asked and self._offered and self._would_intrude(context, typed):
                self._offered = []
        if self._offered:
            self._list.clear()
            self._list.addItems([plain(suggestion.word) for suggestion in self._offered])
            self._list.setCurrentRow(0)
        self.setVisible(bool(self._offered))
        return bool(self._offered)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if self.isHidden():
            return False
        if event.type() in (QEvent.Type.FocusOut, QEvent.Type.Resize):
            self.hide()
        if not isinstance(event, QKeyEvent) or event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier:
            return False
        key = event.key()
        if key not in (*_STEPS, *_ACCEPTING, Qt.Key.Key_Escape):
            return False
        if event.type() == QEvent.Type.KeyPress:
            if key in _STEPS:
                row = self._list.currentRow() + _STEPS[key]
                self._list.setCurrentRow(min(max(row, 0), len(self._offered) - 1))
            elif key in _ACCEPTING:
                self._accept()
            else:
                self.hide()
        event.accept()  # also keeps the key from the window's shortcuts
        return True

    def _would_intrude(self, context: CursorContext, typed: str) -> bool:
        """An open list takes the Return key, so it must not be there when the user means a new line."""
        if context.field is None:
            return not typed
        return self._offered[0].word == typed or context.field.key == "top"

    def _edited(self, typed: str | None) -> None:
        if (typed and typed.isalnum()) or typed in ("_", '"') or (not self.isHidden() and typed in _GOING_ON):
            self.offer(asked=False)
        else:
            self.hide()

    def _describe(self, row: int) -> None:
        if row < 0:
            return
        self.ensurePolished()  # sizes are wrong until then
        self._about.setText(self._offered[row].describe())
        text, width = self._text, min(_WIDTH, self._text.width())
        list_height = self._list.sizeHintForRow(0) * min(len(self._offered), _ROWS)
        self._list.setFixedHeight(list_height)
        height = self._layout.totalHeightForWidth(width)
        context = bearings_at(text.session.snapshot, text.caret)
        word = text.cursorRect(text.cursor_at(context.start if context else text.caret))
        word.translate(text.viewport().pos())
        room_below = text.height() - word.bottom() - 2
        # Judged by the list alone, so that it does not change sides as descriptions come and go.
        below = room_below >= min(2 * list_height + 40, word.top())
        height = min(height, room_below if below else word.top())
        direction = QVBoxLayout.Direction
        self._layout.setDirection(direction.TopToBottom if below else direction.BottomToTop)
        left = max(min(word.left() - 4, text.width() - width), 0)
        self.setGeometry(left, word.bottom() + 2 if below else word.top() - height, width, height)

    def _accept(self) -> None:
        text, chosen = self._text, self._offered[self._list.currentRow()]
        self.hide()
        document = text.settle()
        if context := bearings_at(text.session.snapshot, text.caret):
            edit, caret = completion(document, context, text.caret, chosen)
            text.commit(f"Complete {chosen.word}", [edit], caret)
            if chosen.field and edit.text != chosen.word:
                self.offer(asked=False)
