"""Actions: what menus, shortcuts and buttons can run, each declared as one record and found by its id."""

from collections.abc import Callable, Iterator, Sequence

from msgspec import Struct
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction, QKeySequence

from editor.keys import platform_key

StandardKey = QKeySequence.StandardKey


class Action(Struct, frozen=True):
    id: str  # such as "file.save"; code and tests use this, never the title
    title: str | Callable[[], str]
    group: str  # its place in the menus: one of the groups in `menus.MENU_BAR`
    run: Callable[[], object]
    keys: Sequence[str | StandardKey] = ()
    enabled: Callable[[], object] | None = None
    checked: Callable[[], bool] | None = None
    # False only for an action that works inside the field being edited, as Paste does.
    commits_pending_edit: bool = True


class ActionRegistry(QObject):
    """The actions of one window, with the QAction that shows each."""

    commit_requested = Signal()  # an action is about to run, and must see what the user is still typing

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._records: dict[str, Action] = {}
        self._qt_actions: dict[str, QAction] = {}

    def add(self, action: Action) -> None:
        if action.id in self._records:
            raise ValueError(f"Two actions have the id {action.id}.")
        qt_action = QAction(self)  # given its text here, PySide would load QIcon, which slows the start
        qt_action.setText(action.title() if callable(action.title) else action.title)
        qt_action.setCheckable(action.checked is not None)
        qt_action.triggered.connect(lambda: self.run(action.id))
        self._records[action.id] = action
        self._qt_actions[action.id] = qt_action

    def bind_keys(self) -> None:
        """Give the actions their shortcuts, once all are added.

        Qt's standard keys differ by desktop, and yield to our own: Qt ignores a key that is bound twice.
        """
        own = {
            action.id: [platform_key(key) for key in action.keys if isinstance(key, str)] for action in self
        }
        taken = {key.toString() for keys in own.values() for key in keys}
        for action in self:
            standard = [key for key in action.keys if isinstance(key, StandardKey)]
            bound = [sequence for key in standard for sequence in QKeySequence.keyBindings(key)]
            others = taken - {key.toString() for key in own[action.id]}
            keys = {key.toString(): key for key in (*bound, *own[action.id]) if key.toString() not in others}
            self[action.id].setShortcuts(list(keys.values()))

    def __iter__(self) -> Iterator[Action]:
        return iter(self._records.values())

    def __getitem__(self, action_id: str) -> QAction:
        return self._qt_actions[action_id]

    def run(self, action_id: str) -> None:
        action = self._records[action_id]
        if action.commits_pending_edit:
            self.commit_requested.emit()
        action.run()
        if action.checked:  # Qt has toggled the check mark, even if nothing changed
            self.refresh()

    def refresh(self) -> None:
        """Bring each action's title, enabled state and check mark up to date."""
        for action in self:
            qt_action = self[action.id]
            if callable(action.title):
                qt_action.setText(action.title())
            if action.enabled:
                qt_action.setEnabled(bool(action.enabled()))
            if action.checked:
                qt_action.setChecked(action.checked())
