"""The running editor: its windows and its startup."""

import os
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtCore import QMessageLogContext, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtWidgets import QApplication, QWidget

import resources
from compute.kernels.warming import warm_up
from compute.results.answers import answer_layer
from editor.dialogs import ask, show_error
from editor.excepthook import report_exceptions
from editor.file_open_events import FileOpenEvents
from editor.interrupts import exit_on_interrupt
from editor.storage.opening import (
    FIRST_EXAMPLE,
    example_files,
    read_example,
    read_file,
    remembered_shapes,
    schema_named,
)
from editor.storage.recovery import RecoveryFile, UnsavedEdits, abandoned_recovery_files
from editor.storage.settings import Settings
from editor.theme import follow_system
from editor.window.commands.files import UNTITLED
from editor.window.main_window import MainWindow
from editor.window.recovering import recover_edits
from params.files import FileError, is_weights_file, read_text, same_file
from params.net.snapshot import Snapshot

if TYPE_CHECKING:
    from compute.weights import Weights

# Each call from Qt into Python waits up to this many seconds for a busy worker thread to release the GIL.
_SWITCH_INTERVAL = 0.0002
_CHORES_DELAY_MS = 250  # the first paint goes ahead of writing the settings and loading Qt's image plugins


class Editor:
    """The running application: the open windows, one for each file, and the settings that they share.

    It decides which window a file opens in, and offers to recover unsaved edits at startup.
    """

    def __init__(self) -> None:
        self.settings = Settings()
        self.windows: list[MainWindow] = []

    def show(
        self,
        snapshot: Snapshot,
        path: Path | None,
        name: str = UNTITLED,
        near: QWidget | None = None,
    ) -> MainWindow:
        """Show a net in the window `near` if that holds nothing of the user's, or else in a new window."""
        if isinstance(near, MainWindow) and near.is_reusable:
            near.load(snapshot, path, name)
            return near
        window = MainWindow(self, len(self.windows))
        window.load(snapshot, path, name)
        window.closed.connect(partial(self.windows.remove, window))
        self.windows.append(window)
        window.show()
        return window

    def open_unsaved(
        self,
        snapshot: Snapshot,
        name: str,
        source: QWidget | None = None,
        weights: "Weights | None" = None,
        *,
        save: bool = False,
    ) -> MainWindow:
        """Show a generated net and its `weights` in a new window, marked as modified.

        It takes along the photo, preparation and class names of the window `source`. Save As proposes
        `name`, and with `save` it starts at once.
        """
        window = self.show(snapshot, None, name)
        window.session.history.resetClean()
        if isinstance(source, MainWindow):
            carried = replace(source.remembered_files.in_use, weights="")
            if _input_blobs(snapshot).isdisjoint(_input_blobs(source.session.snapshot)):
                carried = replace(carried, inputs=(), image_options=None)  # it starts in the middle
            if (last := answer_layer(snapshot)) is not None:
                window.session.select([last])
            window.remembered_files.use(carried)
            if weights and weights is source.session.weights and (file := source.session.weights_file):
                window.session.note_weights_file(weights, file)
        window.session.set_weights(weights)
        if save:
            window.files.save_as()
        return window

    def _open_weights(self, path: Path, near: QWidget | None) -> MainWindow | None:
        """Show the net that a weights file holds, as an untitled net with those weights."""
        window = near if isinstance(near, MainWindow) and near.is_reusable else self.new_net()
        if (found := window.weights.read_with_net(path)) is None:
            if window is not near and len(self.windows) > 1:
                window.close()
            return None
        weights, extracted = found
        window.load(extracted.net, None, os.fspath(path.with_name(f"{path.stem}_extracted.prototxt")))
        window.session.set_weights(weights)
        window.notices.post("extracted", " ".join((f"This net was read from {path.name}.", *extracted.notes)))
        self.settings.note_recent(path)
        return window

    def new_net(self) -> MainWindow:
        return self.show(Snapshot.parse(""), None)

    def window_of(self, path: Path) -> MainWindow | None:
        """The window that has a file open, under whatever name."""
        return next((w for w in self.windows if w.session.path and same_file(w.session.path, path)), None)

    def open(self, path: Path, near: QWidget | None = None) -> MainWindow | None:
        path = path.absolute()
        if is_weights_file(path):
            return self._open_weights(path, near)
        if window := self.window_of(path):
            window.raise_()
            window.activateWindow()
            return window
        try:
            window = self.show(read_file(path, self.settings), path, near=near)
        except FileError as error:
            show_error(near, error)
            return None
        self.settings.note_recent(path)
        return window

    def open_example(self, name: str, near: QWidget | None = None) -> MainWindow:
        """Open an untitled copy of an example, with its first pooling layer selected."""
        window = self.show(read_example(name), None, name, near)
        layers = window.session.snapshot.layers
        pooling = [index for index, layer in enumerate(layers) if layer.parameter.pooling_param is not None]
        window.session.select(pooling[:1])
        if (trained := example_files(name)).weights:
            window.remembered_files.use(trained)
        return window

    def weights_files_elsewhere(self, asking: QWidget) -> set[Path]:
        """The weights files that the other windows rely on."""
        others = [window.session for window in self.windows if window is not asking]
        return {path for each in others for path in (each.weights_file, *each.original_weights_files) if path}

    def close_all(self) -> None:
        """Close every window. Modified ones go first, so that Cancel leaves the others open."""
        for window in sorted(self.windows, key=lambda window: not window.isWindowModified()):
            if not window.close():
                return

    def welcome(self) -> MainWindow:
        window = self.open_example(FIRST_EXAMPLE)
        text = "This is a small trained example. To open your own net, drop it on this window."
        window.notices.post(
            "welcome",
            text,
            [
                ("Open…", window.commands["file.open"].trigger),
                ("Recent Files", window.menus["file/recent"]),
                ("Examples", window.menus["file/examples"]),
            ],
        )
        return window

    def offer_recovery(self) -> None:
        for file, unsaved in list(abandoned_recovery_files()):
            near, name = next(iter(self.windows), None), unsaved.title
            if unsaved.weights and unsaved.weights.operations:
                name += " and its weights"
            if host := file.other_host:
                text = f"Netwright on {host} has unsaved edits to {name}. It may still be running there."
            else:
                text = f"Netwright closed unexpectedly with unsaved edits to {name}."
            answer = ask(near, text, ["Recover", "Discard", "Ask Next Time"])
            if answer == "Recover":
                self._recover(file, unsaved, near)
            elif answer == "Discard":
                file.discard()
            else:
                file.release()

    def _recover(self, file: RecoveryFile, unsaved: UnsavedEdits, near: QWidget | None) -> None:
        """Open the file as it is now, and apply the recovered edits as one undo step."""
        path = Path(unsaved.path) if unsaved.path else None
        try:
            on_disk = read_text(path) if path else ""
        except FileError:
            on_disk = ""
        shapes = remembered_shapes(path, self.settings) if path else {}
        snapshot = Snapshot.parse(on_disk, schema_named(unsaved.dialect), shapes=shapes)
        window = self.window_of(path) if path else None
        if window and window.session.history.isClean():
            window.load(snapshot, window.session.path)
        else:  # other edits to the same file must not be replaced
            window = self.show(snapshot, path, near=near)
        recover_edits(window, unsaved)
        # If the file has changed since the edits began, saving must ask first, even after another crash.
        window.files.watcher.known_checksum = unsaved.checksum
        window.files.recovery.adopt(file)
        window.files.recovery.write()
        window.files.check_disk()


def _input_blobs(snapshot: Snapshot) -> set[str]:
    layers = (snapshot.layers[index] for index in snapshot.wiring.active)
    return {top for layer in layers if not layer.bottoms for top in layer.tops}


def start_application() -> QApplication:
    """Create the QApplication. Without a display, exit with a message rather than let Qt abort."""
    messages: list[str] = []

    def on_message(kind: QtMsgType, context: QMessageLogContext, message: str) -> None:
        messages.append(message)
        if kind == QtMsgType.QtFatalMsg:
            cause = f" Qt says: {messages[0].strip()}" if len(messages) > 1 else ""
            print(f"Error: The editor needs a display, and none can be opened.{cause}", file=sys.stderr)
            print("The other commands work without one: see 'netwright --help'.", file=sys.stderr, flush=True)
            os._exit(1)

    qInstallMessageHandler(on_message)
    app = QApplication(["netwright"])
    qInstallMessageHandler(None)
    app.setApplicationName("Netwright")
    follow_system(app)
    sys.setswitchinterval(_SWITCH_INTERVAL)
    return app


def show_icon(app: QApplication) -> None:
    from PySide6.QtGui import QIcon, QPixmap

    app.setWindowIcon(QIcon(QPixmap(os.fspath(Path(resources.__file__).with_name("icon.svg")))))


def run(nets: Sequence[tuple[Snapshot, Path]], paths: Sequence[Path] = ()) -> int:
    """Show nets that are already read, and open `paths`, telling of any failure in a dialog.

    Weights that come with a single net are loaded into it.
    """
    app, editor = start_application(), Editor()
    report_exceptions(editor.windows)
    exit_on_interrupt(app, editor.windows)
    for snapshot, path in nets:
        if not editor.window_of(path):
            editor.show(snapshot, path)
            QTimer.singleShot(_CHORES_DELAY_MS, partial(editor.settings.note_recent, path))
    if len(nets) == len(paths) == 1 and is_weights_file(paths[0]):
        editor.windows[0].weights.load(paths[0])
    else:
        for path in paths:
            editor.open(path)
    if not editor.windows:
        editor.welcome()
    if sys.platform == "darwin":
        FileOpenEvents(app, lambda path: editor.open(path, app.activeWindow()))
    QTimer.singleShot(0, editor.offer_recovery)
    QTimer.singleShot(_CHORES_DELAY_MS, partial(show_icon, app))
    warm_up()
    return app.exec()
