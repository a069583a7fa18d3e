"""Opening and closing windows: files, recent files, examples, and the nets that a solver names."""

import os
from functools import partial
from pathlib import Path

from editor.dialogs import choose_file, show_error
from editor.markup import menu_text
from editor.storage.opening import example_names, find_named_net, named_nets
from editor.window.actions import Action, StandardKey
from editor.window.commands.base import Commands, WindowContext
from editor.window.commands.files import NET_FILES
from editor.window.commands.weights import WEIGHTS_FILES
from params.schema.schema import FileKind

_TOPIC = "solver"


class OpenCommands(Commands):
    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._offered_net = ""  # remembered so that a dismissed notice does not return with each edit
        self._recent_menu = context.menus["file/recent"]
        self._recent_menu.aboutToShow.connect(self._list_recent_files)
        self._session.loaded.connect(self._forget_offer)
        self._session.changed.connect(self._offer_solver_net)

    def actions(self) -> list[Action]:
        application = self._application
        examples = [
            Action(
                f"file.open_example.{Path(name).stem}",
                name,
                "file/examples",
                partial(application.open_example, name, self._window),
            )
            for name in example_names()
        ]
        return [
            Action("file.new", "&New", "file/open", application.new_net, [StandardKey.New]),
            Action("file.open", "&Open…", "file/open", self._open, [StandardKey.Open]),
            *examples,
            Action("file.close", "&Close", "file/close", self._window.close, [StandardKey.Close]),
            Action("file.quit", "&Quit", "file/close", application.close_all, [StandardKey.Quit, "Ctrl+Q"]),
            Action(
                "net.open_from_solver",
                "&Open Solver's Net",
                "net/open",
                self._open_solver_nets,
                enabled=lambda: self._session.snapshot.kind is FileKind.SOLVER,
            ),
        ]

    def _open(self) -> None:
        filters = f"{NET_FILES};;{WEIGHTS_FILES}"
        if path := choose_file(self._window, "Open", self._dialog_folder(), filters):
            self._application.open(path, self._window)

    def _list_recent_files(self) -> None:
        menu = self._recent_menu
        menu.clear()
        for path in self._settings.recent_files:
            menu.addAction(menu_text(os.fspath(path)), partial(self._application.open, path, self._window))
        if menu.isEmpty():
            menu.addAction("No recent files").setEnabled(False)

    def _forget_offer(self) -> None:
        self._offered_net = ""

    def _offer_solver_net(self) -> None:
        net = next(iter(named_nets(self._session.committed)), "")
        if not net:
            self._notices.withdraw(_TOPIC)
        elif net != self._offered_net:
            self._notices.post(_TOPIC, f"This solver trains {net}.", [("Open Net", self._open_solver_nets)])
        self._offered_net = net

    def _open_solver_nets(self) -> None:
        solver, names = self._session.path, named_nets(self._session.snapshot)
        if not names:
            show_error(self._window, "This solver does not specify a net file.")
        for name in names:
            if solver is None and name in example_names():
                self._application.open_example(name)
            elif path := find_named_net(name, solver or self._dialog_folder().absolute() / "solver"):
                self._application.open(path)
            else:
                show_error(self._window, f"Cannot find {name} in the solver's folder or its parent folders.")
