"""The Source pane."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QContextMenuEvent, QHelpEvent, QKeyEvent, QKeySequence, QShowEvent, QUndoCommand
from PySide6.QtWidgets import QMenu, QToolTip, QVBoxLayout, QWidget

from editor.keys import key_name
from editor.markup import menu_text
from editor.session import Session
from editor.source.bars import FindBar, LineBar
from editor.source.completer import Completer
from editor.source.decorations import DecoratedText, layer_span, problems_between
from editor.source.tooltips import problems_html, tooltip_html, word_html
from editor.source.typing_edits import comments_toggled
from params.net.checks.problems import Problem
from params.net.snapshot import Snapshot
from params.schema.findings import Fix
from params.syntax.edits import TextEdit
from params.syntax.nodes import node_at

_MAX_FIXES = 12
_NATIVE = QKeySequence.SequenceFormat.NativeText


class SourcePane(QWidget):
    """The text editor with its find bar, completions, tooltips and context menu.

    It keeps the text and the cursor in step with the session, and offers its commands to the window.
    """

    def __init__(self, session: Session, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._session = session
        self.text = text = DecoratedText(session)
        text.setAccessibleName("Source")
        text.setAccessibleDescription("Tab indents. To move on, press Escape and then Tab.")
        text.setPlaceholderText(f"Type a net here. {key_name('Ctrl+Space')} suggests what can come next.")
        self.setFocusProxy(text)
        self._completer = Completer(text)
        self._find_bar, self._line_bar = FindBar(text), LineBar(text)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        for widget in (self._find_bar, self._line_bar, text):
            layout.addWidget(widget)

        self._selection_is_new = True  # made while the pane was hidden
        self._is_selecting = False
        self._pending_reveal: Problem | None = None  # asked for while the pane was hidden
        self._last_change: list[TextEdit] = []
        self._history_index = 0
        self._redoable: QUndoCommand | None = None
        session.changed.connect(self._follow_text)
        session.selection_changed.connect(self._follow_selection)
        session.revealed.connect(self.reveal)
        session.history.indexChanged.connect(self._follow_history)
        text.navigated.connect(self._select_layer_at_cursor)
        text.edited.connect(self._select_layer_at_cursor)
        for watched in (text, text.viewport(), text.gutter):
            watched.installEventFilter(self)

    def find(self) -> None:  # type: ignore[override]  # QWidget's is a static look-up by window id
        self._line_bar.hide()
        self._find_bar.open()

    def replace(self) -> None:
        self._line_bar.hide()
        self._find_bar.open(replacing=True)

    def find_next(self) -> None:
        self._find_bar.find_next()

    def find_previous(self) -> None:
        self._find_bar.find_previous()

    def go_to_line(self) -> None:
        self._find_bar.hide()
        self._line_bar.open()

    def complete(self) -> None:
        self.text.setFocus()
        self.text.ensureCursorVisible()
        if not self._completer.offer():
            self._session.status_message.emit("No suggestions.")

    def show_fixes(self) -> None:
        menu = self._fix_menu(self.text.caret)
        if menu.isEmpty():
            menu.deleteLater()
            self._session.status_message.emit("No fixes are available for this line.")
        else:
            self.text.ensureCursorVisible()
            menu.popup(self.text.viewport().mapToGlobal(self.text.cursorRect().bottomLeft()))
            menu.setActiveAction(menu.actions()[0])

    def toggle_comment(self) -> None:
        self.text.change_lines("Toggle comment", comments_toggled)

    def cut(self) -> None:
        self.text.cut()

    def copy(self) -> None:
        self.text.copy()

    def paste(self) -> None:
        self.text.paste()

    def select_all(self) -> None:
        self.text.selectAll()

    def delete(self) -> None:
        self.text.erase()

    def showEvent(self, event: QShowEvent) -> None:
        self._follow_text()
        self._remember_history()
        if self._selection_is_new:
            self._follow_selection()
        if self._pending_reveal:
            self.reveal(self._pending_reveal)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if kind == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            parts = self._tooltip_parts(self.text.viewport().mapFromGlobal(event.globalPos()))
            QToolTip.showText(event.globalPos(), tooltip_html(parts), self.text)
            return True
        if kind == QEvent.Type.ContextMenu and isinstance(event, QContextMenuEvent):
            self._show_menu(event)
            return True
        is_escape = isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape
        if is_escape and self._completer.isHidden():
            event.accept()  # keeps the key from the window's shortcuts
            if kind == QEvent.Type.KeyPress:
                self._find_bar.hide()
                self._line_bar.hide()
            return kind == QEvent.Type.ShortcutOverride
        return False

    def _follow_text(self) -> None:
        if not self.isVisible():
            self._pending_reveal = None  # its offsets are out of date
            return
        self._last_change = self.text.show_document(self._session.snapshot.document)
        if not self.text.is_editing:
            self._completer.hide()
        self.text.refresh()

    def _follow_selection(self) -> None:
        self._selection_is_new = not self.isVisible()
        if self._selection_is_new:
            self._pending_reveal = None
            return
        layer = self._session.current
        self.text.refresh()
        if layer is not None and not self.text.is_editing and not self._is_selecting:
            start, end = layer_span(self._session.snapshot, layer)
            top = self.text.verticalScrollBar().value()
            if not start <= self.text.caret <= end:
                with self.text.programmatic_change():
                    self.text.set_cursor(start)
                self._completer.hide()
            self.text.verticalScrollBar().setValue(top)
            self.text.scroll_to(start, end)

    def _select_layer_at_cursor(self) -> None:
        snapshot, offset = self._session.snapshot, self.text.anchor
        layer = snapshot.layer_at(offset)
        if layer is None and node_at(snapshot.document, offset).parent is None:
            return  # between two layers, the last one stays
        self._is_selecting = True
        try:
            self._session.select(() if layer is None else (layer,))
        finally:
            self._is_selecting = False

    def reveal(self, problem: Problem) -> None:
        """Put the cursor on a problem: now, or when the pane is next shown."""
        self._pending_reveal = None if self.isVisible() else problem
        if self.isVisible():
            with self.text.programmatic_change():
                self.text.go_to(problem.start)

    def _follow_history(self, index: int) -> None:
        """After an undo or a redo, but not after a new step, the cursor goes to the change."""
        if not self.isVisible():
            return
        undone = index < self._history_index and self._session.history.canRedo()
        redone = self._redoable is not None and self._redoable is self._session.history.command(index - 1)
        if (undone or redone) and self._last_change:
            first = self._last_change[0]
            self.text.go_to(first.start + len(first.text))
        self._remember_history()

    def _remember_history(self) -> None:
        history = self._session.history
        self._history_index, self._redoable = history.index(), history.command(history.index())

    def _tooltip_parts(self, point: QPoint) -> list[str]:
        text = self.text
        row = next((row for row in text.rows() if row.box.top() <= point.y() < row.box.bottom()), None)
        if row is None:
            return []
        if point.x() < 0:
            return problems_html(problems_between(self._session, row.start, row.end))
        offset = text.offset_at(point)
        if point.x() < text.box_of(row, offset, offset).left():
            offset = max(offset - 1, row.start)  # the nearest gap between characters lay to the right
        if point.x() > text.box_of(row, row.start, row.end).right() + text.fontMetrics().averageCharWidth():
            return []
        problems = problems_html(problems_between(self._session, offset, offset))
        return problems + word_html(self._session.snapshot, offset)

    def _fix_menu(self, offset: int) -> QMenu:
        """A menu of the fixes for the problems at an offset, and then for the others on its line."""
        session, block = self._session, self.text.cursor_at(offset).block()
        row = map(self.text.offset_map.offset, (block.position(), block.position() + block.length() - 1))
        problems = sorted(problems_between(session, *row), key=lambda one: not one.start <= offset <= one.end)
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        offers = [(problem, fix) for problem in problems for fix in problem.fixes]
        for problem, fix in offers[:_MAX_FIXES]:
            menu.addAction(menu_text(fix.title), partial(self._fix, session.snapshot, problem, fix))
        return menu

    def _fix(self, snapshot: Snapshot, problem: Problem, fix: Fix) -> None:
        if self._session.snapshot is snapshot:  # the file can be reloaded while the menu is open
            self._session.fix(problem, fix)

    def _show_menu(self, event: QContextMenuEvent) -> None:
        text, history, at = self.text, self._session.history, event.globalPos()
        if event.reason() == QContextMenuEvent.Reason.Mouse:
            offset = text.offset_at(text.viewport().mapFromGlobal(at))
            if not text.span[0] <= offset <= text.span[1]:
                text.set_cursor(offset)
        else:
            offset, at = text.caret, text.viewport().mapToGlobal(text.cursorRect().bottomLeft())
        menu, has_selection = self._fix_menu(offset), text.textCursor().hasSelection()
        keys = QKeySequence.StandardKey

        def add(title: str, key: QKeySequence.StandardKey, run: Callable[[], None], enabled: bool) -> None:
            menu.addAction(f"{title}\t{QKeySequence(key).toString(_NATIVE)}", run).setEnabled(enabled)

        menu.addSeparator()
        add(f"&Undo {history.undoText()}", keys.Undo, text.undo, history.canUndo())
        add(f"&Redo {history.redoText()}", keys.Redo, text.redo, history.canRedo())
        menu.addSeparator()
        add("Cu&t", keys.Cut, self.cut, has_selection)
        add("&Copy", keys.Copy, self.copy, has_selection)
        add("&Paste", keys.Paste, self.paste, text.canPaste())
        add("&Delete", keys.Delete, self.delete, has_selection)
        menu.addSeparator()
        add("Select &All", keys.SelectAll, self.select_all, True)
        menu.popup(at)
