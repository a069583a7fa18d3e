"""The main window."""

from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import QByteArray, QEvent, QObject, QPoint, QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QWidget

from editor.collector import promote_live_objects
from editor.folding import HUGE_NET
from editor.markup import plain
from editor.session import Session
from editor.storage.recovery import Untitled
from editor.widgets import stack
from editor.window.actions import ActionRegistry
from editor.window.commands.animation import AnimationCommands
from editor.window.commands.answer import AnswerCommands
from editor.window.commands.base import Application, Commands, WindowContext
from editor.window.commands.compare import CompareCommands
from editor.window.commands.edit import EditCommands
from editor.window.commands.export import ExportCommands
from editor.window.commands.files import UNTITLED, FileCommands
from editor.window.commands.help import HelpCommands
from editor.window.commands.layers import LayerCommands
from editor.window.commands.net import NetCommands
from editor.window.commands.onnx import OnnxCommands
from editor.window.commands.opening import OpenCommands
from editor.window.commands.preview_export import PreviewExportCommands
from editor.window.commands.rewrites import RewriteCommands
from editor.window.commands.view import ViewCommands
from editor.window.commands.weights import WeightsCommands
from editor.window.dropped_files import DroppedFiles, sort_dropped
from editor.window.live_thumbnails import LiveThumbnails
from editor.window.menus import Menus
from editor.window.notices import Notices
from editor.window.remembered_files import RememberedFiles
from editor.window.state_bar import StateBar
from editor.window.workspace import Workspace
from params.net.snapshot import Snapshot

_DEFAULT_SIZE = QSize(1440, 900)
_FRAME_SIZE = QSize(16, 48)
_CASCADE_STEP = 28
_STATUS_TIMEOUT_MS = 8000


class MainWindow(QMainWindow):
    """The window of one file. It owns the file's `Session`, the panes that show it, and the commands.

    It only assembles these parts and handles window events. What the menus do is in `commands/`.
    """

    closed = Signal()

    def __init__(self, application: Application, other_windows: int = 0) -> None:
        super().__init__()
        self._application, self._settings = application, application.settings
        self.session = session = Session(Snapshot.parse(""), parent=self)
        self.notices = Notices()
        self.setCentralWidget(centre := QWidget())
        # Given its parent later, every widget in it would be styled again.
        self.panes = Workspace(session, self._settings, centre)
        self.commands = ActionRegistry(self)
        self.menus = Menus(self, self.commands)
        context = WindowContext(application, self, session, self.panes, self.notices, self.menus)
        self._command_groups = self._add_commands(context)
        self.remembered_files = RememberedFiles(context, self.weights)
        self.thumbnails = LiveThumbnails(session, self.panes.graph.view, self.panes.preview)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setAcceptDrops(True)
        stack(centre, self.notices, self.panes).setStretch(1, 1)
        centre.setAutoFillBackground(False)
        self._build_menus_and_bars()
        self._restore_geometry(other_windows)
        self.commands.commit_requested.connect(self._commit_pending_edit)
        self.panes.summary_export_requested.connect(self.commands["export.summary"].trigger)
        self.panes.rearranged.connect(self.commands.refresh)
        self.files.renamed.connect(self._refresh)
        self.files.renamed.connect(self.remembered_files.remember)
        self.files.saved.connect(self.remembered_files.keep_nearby_files)
        self.files.recovery.describe_untitled = self._describe_untitled
        session.status_message.connect(self._show_status)
        session.changed.connect(self._refresh)
        session.selection_changed.connect(self._refresh)
        session.history.indexChanged.connect(self._refresh)
        session.history.cleanChanged.connect(self._refresh)
        self._refresh()

    def _add_commands(self, context: WindowContext) -> list[Commands]:
        """Create every group of commands and register its actions. A new group is one line of this list."""
        self.files = FileCommands(context)
        self.weights = WeightsCommands(context)
        self.answer = AnswerCommands(context)
        self.layer_commands = LayerCommands(context)
        net = NetCommands(context, self.files)
        rewrites = RewriteCommands(context, self.files, net, self.weights)
        groups = [
            self.files,
            self.weights,
            self.answer,
            self.layer_commands,
            net,
            OpenCommands(context),
            ExportCommands(context, self.files),
            PreviewExportCommands(context, self.files),
            OnnxCommands(context, self.files, rewrites),
            AnimationCommands(context, self.files),
            EditCommands(context, self.layer_commands),
            ViewCommands(context),
            rewrites,
            CompareCommands(context),
            HelpCommands(context),
        ]
        for group in groups:
            for action in group.actions():
                self.commands.add(action)
        self.commands.bind_keys()
        return groups

    def _build_menus_and_bars(self) -> None:
        toolbar = self.addToolBar("Toolbar")
        toolbar.setMovable(False)
        toolbar.toggleViewAction().setVisible(False)
        self.menus.populate(toolbar)
        self.state_bar = StateBar(self.session, self.commands, toolbar, self.statusBar())
        self.panes.preview.device_changed.connect(self.state_bar.show_device)
        self.panes.layer_menu_requested.connect(self.menus.show_layer_context_menu)

    def load(self, snapshot: Snapshot, path: Path | None, name: str = UNTITLED) -> None:
        """Show another file in this window. While it has no path, Save As proposes `name`."""
        self.notices.clear()
        self.files.untitled_name = name
        self.panes.preview.source_folder = Path(name).parent if Path(name).is_absolute() else None
        self.session.load(snapshot, path)
        self.weights.offer_nearby_weights()
        self.panes.focus_main_pane()
        if len(snapshot.layers) > HUGE_NET:
            promote_live_objects()

    def _describe_untitled(self) -> Untitled:
        shapes = dict(self.session.committed.shapes)
        return Untitled(self.files.untitled_name, replace(self.remembered_files.in_use, weights=""), shapes)

    @property
    def is_reusable(self) -> bool:
        """Whether it holds nothing of the user's, so that a file may open in its place."""
        return (
            self.session.path is None
            and self.session.history.count() == 0
            and self.session.history.isClean()
            and self.session.snapshot is self.session.committed
        )

    def _commit_pending_edit(self) -> None:
        """Commit the value being typed. If it is invalid, say so in a notice, which "Saved" cannot hide."""
        self.notices.withdraw("refused")
        connection = self.session.status_message.connect(lambda reason: self.notices.post("refused", reason))
        self.session.commit_requested.emit()
        QObject.disconnect(connection)

    def _refresh(self) -> None:
        self.commands.refresh()
        self.setWindowTitle(self.files.title)
        self.setWindowModified(not self.session.history.isClean())

    def _show_status(self, text: str) -> None:
        self.statusBar().showMessage(plain(text), _STATUS_TIMEOUT_MS)

    def _restore_geometry(self, other_windows: int) -> None:
        if not self.restoreGeometry(QByteArray.fromBase64(self._settings.get("geometry", "").encode())):
            self.resize((self.screen().availableSize() - _FRAME_SIZE).boundedTo(_DEFAULT_SIZE))
        elif other_windows:
            room = self.screen().availableGeometry().bottomRight() - self.geometry().bottomRight()
            offset = max(min(_CASCADE_STEP * other_windows, room.x(), room.y()), 0)
            self.move(self.pos() + QPoint(offset, offset))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        dropped = sort_dropped(paths, has_net=bool(self.session.snapshot.layers))
        net_window: MainWindow = self  # the other files go to the net that is dropped with them
        for path in dropped.nets:
            if isinstance(opened := self._application.open(path, self), MainWindow):
                net_window = opened
        net_window._preview_with(dropped)

    def _preview_with(self, dropped: DroppedFiles) -> None:
        had_selection = bool(self.session.selection)
        for path in dropped.inputs:
            self.panes.show_pane(self.panes.preview)
            self.panes.preview.open_input(path)
        for path in dropped.labels:
            self.answer.load_labels(path)
        for path in dropped.weights:
            if not had_selection:  # a photo has just selected the first layer, in place of the answer
                self.session.select(())
            self.weights.load(path)

    def changeEvent(self, event: QEvent) -> None:
        # Not every file system reports changes, so check the file whenever the window is activated.
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow() and self.session.path:
            self.files.watcher.schedule_check()
        super().changeEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.files.confirm_close():
            event.ignore()
            return
        self._settings.set("geometry", bytes(self.saveGeometry().toBase64().data()).decode())
        self.panes.store_changes()
        self.session.history.blockSignals(True)  # it signals once more as it is destroyed
        self.files.release_file()
        self.shutdown()
        self.closed.emit()

    def shutdown(self) -> None:
        """Stop the background work of the commands and the panes. The recovery file is left in place."""
        for group in self._command_groups:
            group.shutdown()
        self.thumbnails.shutdown()
        self.panes.properties.view.rows.weights.close()
        self.panes.preview.shutdown()
