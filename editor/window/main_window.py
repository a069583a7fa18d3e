"""One window, for one file."""

from __future__ import annotations

import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QEvent, QPoint, QSize, Qt
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QLineEdit, QMainWindow, QMenu, QMessageBox, QTextEdit, QWidget

from compute.inputs.options import ARRAY_SUFFIXES, IMAGE_SUFFIXES
from editor import __version__
from editor.dialogs import ask, choose_file, complain
from editor.markup import menu_text, plain
from editor.session import Session
from editor.storage.opening import example_names, find_named_net, named_nets
from editor.widgets import stack
from editor.window import menus
from editor.window.file_commands import NET_FILES, FileCommands
from editor.window.gestures import GESTURES
from editor.window.layer_commands import LayerCommands
from editor.window.net_commands import NetCommands
from editor.window.notices import Notices
from editor.window.preview_memory import PreviewMemory
from editor.window.state_bar import StateBar
from editor.window.weights_commands import WeightsCommands
from editor.window.workspace import Workspace
from params.net.snapshot import Snapshot

if TYPE_CHECKING:
    from compute.device import Preference
    from editor.app import Editor

_USUAL_SIZE = QSize(1440, 900)
_ROOM_FOR_FRAME = QSize(16, 48)
_TOLD_MS = 8000
_TEXT_BOX_METHODS = {"select_all": "selectAll", "delete": "del_"}


class MainWindow(QMainWindow):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self.editor = editor
        self.session = session = Session(Snapshot.parse(""), parent=self)
        self.notices = Notices()
        self.panes = Workspace(session)
        self.files = FileCommands(session, self.notices, self)
        self.layer_commands = LayerCommands(session, self.panes, self)
        self.net_commands = NetCommands(session, editor.settings, self)
        self.weights = WeightsCommands(session, self.notices, self)
        self.preview_memory = PreviewMemory(session, self.panes.preview, editor.settings)
        self.recent_menu, self.examples_menu = QMenu("Open &Recent", self), QMenu("Open &Example", self)
        self._actions: dict[QAction, menus.Action] = {}
        self._menus: dict[str, QMenu] = {}
        self._device = "auto"
        self._offered_net = ""
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setAcceptDrops(True)
        self.setCentralWidget(centre := QWidget())
        stack(centre, self.notices, self.panes).setStretch(1, 1)
        centre.setAutoFillBackground(False)
        self._build_menus()
        self._build_bars()
        self._restore_layout()
        self.panes.summary.export_asked.connect(self.files.export_summary)
        self.net_commands.derived.connect(self._open_derived)
        self.files.renamed.connect(self._renamed)
        self.files.renamed.connect(self.net_commands.carry_choices)
        self.files.renamed.connect(self.preview_memory.remember)
        session.status_message.connect(self._tell)
        session.changed.connect(self._offer_named_net)
        for signal in (
            session.changed,
            session.selection_changed,
            session.history.indexChanged,
            session.history.cleanChanged,
        ):
            signal.connect(self._refresh)
        self._refresh()

    def _build_menus(self) -> None:
        for submenu in menus.all_menus(self):
            menu = self._menus[submenu.title] = self.menuBar().addMenu(submenu.title)
            menu.aboutToShow.connect(self._refresh)
            menus.build(menu, submenu.entries, self._actions)
        self.recent_menu.aboutToShow.connect(self._list_recent)
        for name in example_names():
            self.examples_menu.addAction(name, partial(self.editor.open_example, name, self))
        for view in (self.panes.graph.view, self.panes.layers.view):
            view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            view.customContextMenuRequested.connect(partial(self._offer_layer_menu, view))

    def _build_bars(self) -> None:
        toolbar = self.addToolBar("Toolbar")
        toolbar.setMovable(False)
        toolbar.toggleViewAction().setVisible(False)
        for title, short in (
            ("&Open…", "Open"),
            ("&Save", "Save"),
            ("&Undo", "Undo"),
            ("&Redo", "Redo"),
            ("&Add Layer…", "+ Add layer"),
        ):
            self.action(title).setIconText(short)
            toolbar.addAction(self.action(title))
        self.state_bar = StateBar(self.session, self.net_commands, self.weights, toolbar, self.statusBar())
        self.panes.preview.device_changed.connect(self.state_bar.device.setText)

    def action(self, title: str) -> QAction:
        return next(action for action, record in self._actions.items() if record.title == title)

    def load(self, snapshot: Snapshot, path: Path | None, name: str = "untitled.prototxt") -> None:
        self.notices.clear()
        self.files.untitled_name, self._offered_net = name, ""
        self.session.load(snapshot, path)
        self.weights.offer()
        self.panes.centre.currentWidget().setFocus()

    def _offer_named_net(self) -> None:
        net = next(iter(named_nets(self.session.committed)), "")
        if net and net != self._offered_net:
            self.notices.post(
                "solver", f"This solver trains {net}.", [("Open the Net", self.open_named_nets)]
            )
        elif not net:
            self.notices.withdraw("solver")
        self._offered_net = net

    @property
    def is_spare(self) -> bool:
        """Whether it holds nothing of the user's, so that a file may open in its place."""
        return (
            self.session.path is None
            and self.session.history.count() == 0
            and self.session.history.isClean()
            and self.session.snapshot is self.session.committed
        )

    def _refresh(self) -> None:
        history = self.session.history
        for action, record in self._actions.items():
            if record.enabled:
                action.setEnabled(bool(record.enabled()))
            if record.checked:
                action.setChecked(record.checked())
        self.action("&Undo").setText(f"&Undo {history.undoText()}".strip())
        self.action("&Redo").setText(f"&Redo {history.redoText()}".strip())
        self.setWindowTitle(f"{plain(self.files.name).replace('[*]', '[*][*]')}[*] — Netwright")
        self.setWindowModified(not history.isClean())

    def _tell(self, text: str) -> None:
        self.statusBar().showMessage(plain(text), _TOLD_MS)

    def _renamed(self) -> None:
        if self.session.path:
            self.editor.settings.note_recent(self.session.path)
        self._refresh()

    def _open_derived(self, snapshot: Snapshot, ending: str) -> None:
        source = self.session.path or Path(self.files.untitled_name)
        window = self.editor.show(snapshot, None, os.fspath(source.with_stem(source.stem + ending)))
        window.session.history.resetClean()

    def _list_recent(self) -> None:
        self.recent_menu.clear()
        for path in self.editor.settings.recent_files:
            self.recent_menu.addAction(menu_text(os.fspath(path)), partial(self.editor.open, path, self))
        if self.recent_menu.isEmpty():
            self.recent_menu.addAction("No recent files").setEnabled(False)

    def _offer_layer_menu(self, view: QWidget, point: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addActions(self._menus["&Layer"].actions())
        menu.addSeparator()
        menu.addActions([self.action(title) for title in ("Cu&t", "&Copy", "&Paste")])
        menu.popup(view.mapToGlobal(point))

    def choose_file(self) -> None:
        if path := choose_file(
            self, "Open", self.session.path or next(iter(self.editor.settings.recent_files), None), NET_FILES
        ):
            self.editor.open(path, self)

    def open_named_nets(self) -> None:
        solver, names = self.session.path, named_nets(self.session.snapshot)
        if not names:
            complain(self, "This solver names no net file.")
        for name in names:
            if solver is None and name in example_names():
                self.editor.open_example(name)
            elif path := find_named_net(name, solver or Path.cwd() / "solver"):
                self.editor.open(path)
            else:
                complain(self, f"{name} was not found beside the solver, nor from any folder above it.")

    def undo(self) -> None:
        self.session.commit_requested.emit()
        self.session.history.undo()

    def redo(self) -> None:
        self.session.commit_requested.emit()
        self.session.history.redo()

    def in_focused_pane(self, command: str) -> None:
        """Cut, copy, paste, delete and select all work on text, fields or layers, as the focus says."""
        focus, panes = self.focusWidget(), self.panes
        target: object = self.layer_commands
        if isinstance(focus, QLineEdit | QTextEdit):
            target, command = focus, _TEXT_BOX_METHODS.get(command, command)
        elif focus is not None and panes.source.isAncestorOf(focus):
            target = panes.source
        elif focus is panes.properties.view:
            target = focus
        if act := getattr(target, command, None):
            act()

    def search(self, command: str) -> None:
        panes, focus = self.panes, self.focusWidget()
        filtered = next(
            (pane for pane in (panes.properties, panes.layers) if focus and pane.isAncestorOf(focus)), None
        )
        if filtered and command == "find":
            filtered.filter.setFocus()
            filtered.filter.selectAll()
        elif panes.source.isVisible():
            getattr(panes.source, command)()
        else:
            panes.centre.setCurrentWidget(panes.graph)
            getattr(panes.graph, command)()

    def show_fixes(self) -> None:
        panes, focus = self.panes, self.focusWidget()
        if focus is not None and panes.source.isAncestorOf(focus):
            panes.source.show_fixes()
            return
        if focus is not panes.problems:
            panes.show_pane(panes.problems)
            panes.problems.selectRow(
                next(
                    (
                        row
                        for row, p in enumerate(panes.problems.rows.problems)
                        if p.layer == self.session.current
                    ),
                    0,
                )
            )
        panes.problems.show_fixes()

    def show_top_level(self) -> None:
        self.session.select(())
        self.panes.show_pane(self.panes.properties)

    def set_device(self, name: Preference) -> None:
        self._device = name
        self.panes.preview.set_device(name)
        self._refresh()

    def uses_device(self, name: str) -> bool:
        return name == self._device

    def show_gestures(self) -> None:
        QMessageBox.about(self, "Mouse and Keys", GESTURES)

    def show_about(self) -> None:
        ask(
            self,
            f"Netwright {__version__}",
            ["OK"],
            "An editor, checker and previewer for Caffe and MyCaffe nets.",
            QMessageBox.Icon.Information,
        )

    def _restore_layout(self) -> None:
        settings = self.editor.settings
        if not self.restoreGeometry(QByteArray.fromBase64(settings.get("geometry", "").encode())):
            self.resize((self.screen().availableSize() - _ROOM_FOR_FRAME).boundedTo(_USUAL_SIZE))
        elif self.editor.windows:
            room = self.screen().availableGeometry().bottomRight() - self.geometry().bottomRight()
            self.move(
                self.pos() + QPoint(1, 1) * max(min(28 * len(self.editor.windows), room.x(), room.y()), 0)
            )
        self.panes.share_out(self.width(), self.height(), settings.get("panes", []))

    def reset_layout(self) -> None:
        self.panes.share_out(self.width(), self.height())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        for path in (Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()):
            if path.suffix.lower() == ".caffemodel":
                self.weights.load(path)
            elif path.suffix.lower() in IMAGE_SUFFIXES + ARRAY_SUFFIXES:
                self.panes.show_pane(self.panes.preview)
                self.panes.preview.open_input(path)
            else:
                self.editor.open(path, self)

    def changeEvent(self, event: QEvent) -> None:
        # Not every file system reports changes, so coming back to the window looks too.
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow() and self.session.path:
            self.files.watcher.schedule_check()
        super().changeEvent(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.files.may_discard():
            event.ignore()
            return
        self.editor.settings.set("geometry", bytes(self.saveGeometry().toBase64().data()).decode())
        self.editor.settings.set("panes", self.panes.sizes_of_all)
        self.session.history.blockSignals(True)  # it signals once more as it is destroyed
        self.files.watcher.watch(None, "")
        self.files.recovery.close()
        self.weights.close()
        self.panes.preview.shutdown()
        self.editor.windows.remove(self)
