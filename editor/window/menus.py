"""Every action of the window, each as one record."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from msgspec import Struct
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu

from editor.window.state_bar import phases_of
from params.schema.declarations.state import Phase
from params.schema.dialect import Dialect
from params.schema.schema import FileKind, schema_of

if TYPE_CHECKING:
    from compute.device import Preference
    from editor.window.main_window import MainWindow

_Key = QKeySequence.StandardKey


class Action(Struct, frozen=True):
    title: str
    run: Callable[[], object]
    keys: Sequence[str | QKeySequence.StandardKey] = ()
    enabled: Callable[[], object] | None = None
    checked: Callable[[], bool] | None = None


class Submenu(Struct, frozen=True):
    title: str
    entries: Sequence[Entry]


Entry = Action | Submenu | QMenu | None  # None is a separator


def build(menu: QMenu, entries: Sequence[Entry], built: dict[QAction, Action]) -> None:
    for entry in entries:
        if entry is None:
            menu.addSeparator()
        elif isinstance(entry, QMenu):
            menu.addMenu(entry)
        elif isinstance(entry, Submenu):
            build(menu.addMenu(entry.title), entry.entries, built)
        else:
            action = menu.addAction(entry.title)
            keys = (
                sequence
                for key in entry.keys
                for sequence in (
                    [QKeySequence(key)] if isinstance(key, str) else QKeySequence.keyBindings(key)
                )
            )
            action.setShortcuts(
                list({sequence.toString(): sequence for sequence in keys}.values())
            )  # a key given twice is dead
            action.setCheckable(entry.checked is not None)
            action.triggered.connect(lambda _=False, run=entry.run: run())
            built[action] = entry


def all_menus(window: MainWindow) -> list[Submenu]:
    return [_file(window), _edit(window), _view(window), _layer(window), _net(window), _help(window)]


def _is_net(window: MainWindow) -> Callable[[], bool]:
    return lambda: window.session.snapshot.kind is FileKind.NET


def _file(window: MainWindow) -> Submenu:
    files, preview, is_net = window.files, window.panes.preview, _is_net(window)
    return Submenu(
        "&File",
        [
            Action("&New", window.editor.new_net, [_Key.New]),
            Action("&Open…", window.choose_file, [_Key.Open]),
            window.recent_menu,
            window.examples_menu,
            None,
            Action("&Save", files.save, [_Key.Save]),
            Action("Save &As…", files.save_as, [_Key.SaveAs, "Ctrl+Shift+S"]),
            None,
            Action("Export &Graph…", files.export_graph, ["Ctrl+E"], is_net),
            Action("Export S&ummary…", files.export_summary, (), is_net),
            Action("Export Preview &Tensor…", preview.export_tensor, (), is_net),
            Action("Export Preview &Picture…", preview.export_picture, (), is_net),
            None,
            Action("&Close", window.close, [_Key.Close]),
            Action("&Quit", window.editor.close_all, [_Key.Quit, "Ctrl+Q"]),
        ],
    )


def _edit(window: MainWindow) -> Submenu:
    panes, focused = window.panes, window.in_focused_pane

    def in_source(act: Callable[[], None]) -> Callable[[], None]:
        def run() -> None:
            panes.show_pane(panes.source)
            act()

        return run

    return Submenu(
        "&Edit",
        [
            Action("&Undo", window.undo, [_Key.Undo], window.session.history.canUndo),
            Action(
                "&Redo", window.redo, [_Key.Redo, "Ctrl+Shift+Z", "Ctrl+Y"], window.session.history.canRedo
            ),
            None,
            Action("Cu&t", partial(focused, "cut"), [_Key.Cut]),
            Action("&Copy", partial(focused, "copy"), [_Key.Copy]),
            Action("&Paste", partial(focused, "paste"), [_Key.Paste]),
            Action("&Delete", partial(focused, "delete"), ["Del"]),
            Action("Select &All", partial(focused, "select_all"), [_Key.SelectAll]),
            None,
            Action("&Find…", partial(window.search, "find"), [_Key.Find]),
            Action("Find &Next", partial(window.search, "find_next"), ["F3"]),
            Action("Find Pre&vious", partial(window.search, "find_previous"), ["Shift+F3"]),
            Action("R&eplace…", in_source(panes.source.replace), ["Ctrl+H"]),
            Action("&Go to Line…", in_source(panes.source.go_to_line), ["Ctrl+G"]),
            Action("C&omplete", in_source(panes.source.complete), ["Ctrl+Space"]),
            Action("Toggle Co&mment", in_source(panes.source.toggle_comment), ["Ctrl+/"]),
            None,
            Action("Next Pro&blem", panes.problems.go_to_next, ["F8"]),
            Action("Show Fi&xes", window.show_fixes, ["Alt+Return"]),
        ],
    )


def _view(window: MainWindow) -> Submenu:
    panes, graph = window.panes, window.panes.graph.view
    shown = {
        "&Layers": panes.layers,
        "&Graph": panes.graph,
        "&Source": panes.source,
        "S&ummary": panes.summary,
        "&Properties": panes.properties,
        "Pre&view": panes.preview,
        "Pro&blems": panes.problems,
    }
    devices: dict[Preference, str] = {"auto": "GPU if There Is One", "cpu": "CPU", "gpu": "GPU"}
    return Submenu(
        "&View",
        [
            *(
                Action(title, partial(panes.show_pane, pane), [f"Ctrl+{number}"])
                for number, (title, pane) in enumerate(shown.items(), 1)
            ),
            None,
            Action("Zoom &In", graph.zoom_in, [_Key.ZoomIn, "Ctrl+="]),
            Action("Zoom &Out", graph.zoom_out, [_Key.ZoomOut]),
            Action("&Actual Size", graph.actual_size, ["Ctrl+0"]),
            Action("&Fit Graph", graph.fit, ["Ctrl+9"]),
            None,
            Submenu(
                "Preview O&n",
                [
                    Action(title, partial(window.set_device, name), checked=partial(window.uses_device, name))
                    for name, title in devices.items()
                ],
            ),
            Action("&Reset Layout", window.reset_layout),
        ],
    )


def _layer(window: MainWindow) -> Submenu:
    layers, session = window.layer_commands, window.session

    def selected() -> bool:
        return bool(session.selection)

    return Submenu(
        "&Layer",
        [
            Action("&Add Layer…", layers.add, ["Ctrl+L"], _is_net(window)),
            Action("D&uplicate", layers.duplicate, ["Ctrl+D"], selected),
            Action("&Delete Layer", layers.delete, (), selected),
            None,
            Action("&Rename…", layers.rename, ["F2"], selected),
            Action("Rename &Blob…", layers.rename_blob, ["Shift+F2"], _is_net(window)),
            Action("Change &Type…", layers.change_type, ["Ctrl+T"], selected),
            Action(
                "Work in &Place",
                layers.toggle_in_place,
                ["Ctrl+I"],
                selected,
                lambda: bool(layers.layer and layers.layer.in_place),
            ),
            None,
            Action(
                "&Connect First Selected to Second",
                layers.connect_selected,
                ["Ctrl+J"],
                lambda: len(session.selection) == 2,
            ),
            Action("D&isconnect", layers.disconnect_edge, ["Ctrl+Shift+J"], _is_net(window)),
        ],
    )


def _net(window: MainWindow) -> Submenu:
    net, session, is_net = window.net_commands, window.session, _is_net(window)

    def phase(which: Phase) -> Action:
        return Action(
            which.name,
            partial(net.set_phase, which),
            (),
            lambda: which in phases_of(session.snapshot.dialect),
            lambda: session.snapshot.state.phase is which,
        )

    def dialect(which: Dialect) -> Action:
        return Action(
            which.title,
            lambda: net.set_schema(schema_of(which)),
            checked=lambda: session.snapshot.schema is schema_of(which),
        )

    def cut_to_selection() -> None:
        if window.layer_commands.deselect_hidden():
            net.cut()

    return Submenu(
        "&Net",
        [
            Action("Net &Properties", window.show_top_level),
            Action(
                "&Open Named Net",
                window.open_named_nets,
                (),
                lambda: session.snapshot.kind is FileKind.SOLVER,
            ),
            None,
            Submenu("P&hase", [phase(which) for which in phases_of(Dialect.MYCAFFE)]),
            Action("Level and S&tages…", net.choose_stages, (), is_net),
            Submenu("D&ialect", [*map(dialect, Dialect), Action("Your caffe.proto…", net.load_proto)]),
            Action("Give &Sizes…", net.give_sizes, (), lambda: session.snapshot.layers),
            Action("Load &Weights…", window.weights.choose, ["Ctrl+Shift+O"], is_net),
            Action("U&nload Weights", window.weights.unload, (), lambda: session.weights),
            None,
            Action("&Fix Problems…", net.fix_all),
            Action("&Upgrade…", net.upgrade),
            Action("&Deploy…", net.deploy, (), is_net),
            Action("&Cut to Selection…", cut_to_selection, (), lambda: session.selection),
            Submenu(
                "Con&vert To", [Action(f"{which.title}…", partial(net.convert, which)) for which in Dialect]
            ),
        ],
    )


def _help(window: MainWindow) -> Submenu:
    return Submenu(
        "&Help",
        [
            Action("&Mouse and Keys", window.show_gestures, [_Key.HelpContents]),
            Action("&About Netwright", window.show_about),
        ],
    )
