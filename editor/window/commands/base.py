"""The base class of a group of commands, and the parts of the window that commands may use."""

from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from msgspec import Struct
from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from editor.session import Session
from editor.storage.settings import Settings
from editor.window.actions import Action
from editor.window.menus import Menus
from editor.window.notices import Notices
from editor.window.workspace import Workspace
from params.net.snapshot import Snapshot
from params.schema.schema import FileKind

if TYPE_CHECKING:
    from compute.weights import Weights


class Application(Protocol):
    """What a window may ask of the running editor. `near` is reused if it holds nothing of the user's."""

    settings: Settings

    def new_net(self) -> object: ...
    def open(self, path: Path, near: QWidget | None = None) -> object: ...
    def open_example(self, name: str, near: QWidget | None = None) -> object: ...
    def open_unsaved(
        self,
        snapshot: Snapshot,
        name: str,
        source: QWidget | None = None,
        weights: "Weights | None" = None,
        *,
        save: bool = False,
    ) -> object: ...
    def weights_files_elsewhere(self, asking: QWidget) -> set[Path]: ...
    def close_all(self) -> None: ...


class WindowContext(Struct, frozen=True):
    application: Application
    window: QWidget
    session: Session
    panes: Workspace
    notices: Notices
    menus: Menus


class Commands(QObject):
    """A group of related commands. Subclass it, declare `actions`, and add it in `MainWindow._add_commands`.

    A value that is still being typed is committed before an action runs, so `session.committed` is current.
    """

    def __init__(self, context: WindowContext) -> None:
        super().__init__(context.window)
        self._application = context.application
        self._settings = context.application.settings
        self._window = context.window
        self._session = context.session
        self._panes = context.panes
        self._notices = context.notices

    def actions(self) -> list[Action]:
        raise NotImplementedError

    def shutdown(self) -> None:
        """Stop any background work. Called when the window closes."""

    def _dialog_folder(self) -> Path:
        """Where file dialogs start: at the net, at the net that it was made from, or at the latest file."""
        if folder := self._panes.preview.folder():
            return folder
        recent = self._settings.recent_files
        return recent[0].parent if recent else Path()

    def _is_net(self) -> bool:
        return self._session.snapshot.kind is FileKind.NET

    def _has_selection(self) -> bool:
        return bool(self._session.selection)
