"""The completion popup of the source pane."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QFrame, QLabel, QListWidget, QVBoxLayout

from editor.markup import plain
from editor.source.cursor_context import CursorContext, context_at
from editor.source.editing import EditableText
from editor.source.suggestions import Suggestion, completion, suggestions, typed_part
from editor.widgets import modifiers_of

_WIDTH = 380
_ROWS = 8
_STEPS: dict[int, int] = {
    Qt.Key.Key_Up: -1,
    Qt.Key.Key_Down: 1,
    Qt.Key.Key_PageUp: -_ROWS,
    Qt.Key.Key_PageDown: _ROWS,
}
_ACCEPT_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Tab)
_CONTINUING_TEXTS = ("", "/", ".", "-")  # these keep the list open, but do not open it


class Completer(QFrame):
    """Lists completions under the cursor, with a description of the current one.

    The text keeps the focus; the popup takes only the keys that move in the list, accept or dismiss it.
    """

    def __init__(self, text: EditableText) -> None:
        super().__init__(text)
        self.hide()
        self._text = text
        self._suggestions: list[Suggestion] = []
        self._list = QListWidget()
        self._list.setAccessibleName("Suggestions")
        self._list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._list.setFrameShape(QFrame.Shape.NoFrame)
        self._list.setUniformItemSizes(True)
        self._list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._list.setFont(text.font())
        self._description = QLabel()
        self._description.setTextFormat(Qt.TextFormat.RichText)
        self._description.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._description.setWordWrap(True)
        self._description.setMargin(6)
        self._description.setMinimumHeight(1)  # in a low pane it is cut short, and never covers the list
        self._description.setFont(QApplication.font())
        self.setObjectName("completer")
        self.setStyleSheet("#completer { border: 1px solid palette(mid); background: palette(window); }")
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(1, 1, 1, 1)
        self._layout.setSpacing(0)
        self._layout.addWidget(self._list)
        self._layout.addWidget(self._description)
        self._list.currentRowChanged.connect(self._describe)
        self._list.clicked.connect(self._accept)
        text.edited.connect(self._edited)
        text.navigated.connect(self.hide)
        text.verticalScrollBar().valueChanged.connect(self.hide)
        text.installEventFilter(self)

    def offer(self, *, requested: bool = True) -> bool:
        """Show the completions at the cursor, and return whether there are any.

        Unless the user asked for them, they stay hidden once the word is complete.
        """
        snapshot, caret = self._text.session.snapshot, self._text.caret
        self._suggestions = []
        if context := context_at(snapshot, caret):
            typed = typed_part(snapshot.text, context, caret)
            self._suggestions = suggestions(snapshot, context, typed)
            if not requested and self._suggestions and self._return_means_new_line(context, typed):
                self._suggestions = []
        if self._suggestions:
            self._list.clear()
            self._list.addItems([plain(suggestion.word) for suggestion in self._suggestions])
            self._list.setCurrentRow(0)
        self.setVisible(bool(self._suggestions))
        return bool(self._suggestions)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if self.isHidden():
            return False
        if event.type() in (QEvent.Type.FocusOut, QEvent.Type.Resize):
            self.hide()
        if not isinstance(event, QKeyEvent) or modifiers_of(event):
            return False
        key = event.key()
        if key not in (*_STEPS, *_ACCEPT_KEYS, Qt.Key.Key_Escape):
            return False
        if event.type() == QEvent.Type.KeyPress:
            if key in _STEPS:
                row = self._list.currentRow() + _STEPS[key]
                self._list.setCurrentRow(min(max(row, 0), len(self._suggestions) - 1))
            elif key in _ACCEPT_KEYS:
                self._accept()
            else:
                self.hide()
        event.accept()  # also keeps the key from the window's shortcuts
        return True

    def _return_means_new_line(self, context: CursorContext, typed: str) -> bool:
        """Whether Return probably means a new line here. An open popup would take that key."""
        if context.field is None:
            return not typed
        return self._suggestions[0].word == typed or context.field.key == "top"

    def _edited(self, typed: str | None) -> None:
        if (
            (typed and typed.isalnum())
            or typed in ("_", '"')
            or (not self.isHidden() and typed in _CONTINUING_TEXTS)
        ):
            self.offer(requested=False)
        else:
            self.hide()

    def _describe(self, row: int) -> None:
        if row < 0:
            return
        self.ensurePolished()  # sizes are wrong until then
        self._description.setText(self._suggestions[row].describe())
        text, width = self._text, min(_WIDTH, self._text.width())
        list_height = self._list.sizeHintForRow(0) * min(len(self._suggestions), _ROWS)
        self._list.setFixedHeight(list_height)
        height = self._layout.totalHeightForWidth(width)
        context = context_at(text.session.snapshot, text.caret)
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
        text, chosen = self._text, self._suggestions[self._list.currentRow()]
        self.hide()
        document = text.sync_document()
        if context := context_at(text.session.snapshot, text.caret):
            edit, caret = completion(document, context, text.caret, chosen)
            text.commit(f"Complete {chosen.word}", [edit], caret)
            if chosen.field and edit.text != chosen.word:
                self.offer(requested=False)
