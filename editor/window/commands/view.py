"""The View menu: layouts, panes, zoom, the preview's device and the theme."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from editor.theme import THEME_CHOICES, choose_theme
from editor.window.actions import Action, StandardKey
from editor.window.commands.base import Commands, WindowContext
from editor.window.layouts import LAYOUT_NAMES
from editor.window.pane_tabs import CLOSE_KEY, MAXIMISE_KEY
from params.net.measures import Measure

if TYPE_CHECKING:
    from compute.device import Preference


class ViewCommands(Commands):
    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._device: Preference = "auto"
        self._panes.graph.view.show_thumbnails(self._settings.get("thumbnails", True))
        self._panes.graph.view.minimap.is_wanted = self._settings.get("minimap", True)

    def actions(self) -> list[Action]:
        panes, graph = self._panes, self._panes.graph.view
        show_pane = [
            Action(f"view.{name.lower()}", title, "view/panes", partial(panes.go_to_pane, name), [key])
            for name, title, key in (
                ("Layers", "&Layers", "Ctrl+1"),
                ("Graph", "&Graph", "Ctrl+2"),
                ("Source", "&Source", "Ctrl+3"),
                ("Summary", "S&ummary", "Ctrl+4"),
                ("Properties", "&Properties", "Ctrl+5"),
                ("Preview", "Pre&view", "Ctrl+6"),
                ("Problems", "Pro&blems", "Ctrl+7"),
            )
        ]
        return [
            *map(self._layout_action, LAYOUT_NAMES),
            Action("view.reset_layout", "&Reset Layout", "view/layouts", panes.reset_layout),
            *show_pane,
            Action(
                "view.maximise_pane",
                "&Maximise Pane",
                "view/arrange",
                lambda: panes.toggle_maximised(panes.active_pane),
                [MAXIMISE_KEY],
                checked=lambda: panes.is_maximised,
            ),
            Action(
                "view.close_pane",
                "&Close Pane",
                "view/arrange",
                lambda: panes.close_pane(panes.active_pane),
                [CLOSE_KEY],
            ),
            Action("view.zoom_in", "Zoom &In", "view/zoom", graph.zoom_in, [StandardKey.ZoomIn, "Ctrl+="]),
            Action("view.zoom_out", "Zoom &Out", "view/zoom", graph.zoom_out, [StandardKey.ZoomOut]),
            Action("view.actual_size", "&Actual Size", "view/zoom", graph.actual_size, ["Ctrl+0"]),
            Action("view.zoom_to_fit", "Zoom to &Fit", "view/zoom", graph.fit, ["Ctrl+9"]),
            Action(
                "view.thumbnails",
                "&Thumbnails in the Graph",
                "view/graph",
                self._toggle_thumbnails,
                checked=lambda: graph.wants_thumbnails,
            ),
            Action(
                "view.minimap",
                "Minimap",
                "view/graph",
                self._toggle_minimap,
                checked=lambda: graph.minimap.is_wanted,
            ),
            *self._folding_actions(),
            *map(self._colour_action, (None, *Measure)),
            self._device_action("auto", "Automatic"),
            self._device_action("cpu", "CPU"),
            self._device_action("gpu", "GPU"),
            *map(self._theme_action, THEME_CHOICES),
        ]

    def _folding_actions(self) -> list[Action]:
        folding, group = self._panes.graph.view.folding, "view/blocks"
        is_net, selected = self._is_net, self._has_selection
        return [
            Action(
                "view.show_blocks",
                "Show Blocks",
                group,
                lambda: folding.show_blocks(not folding.shows_blocks),
                enabled=is_net,
                checked=lambda: folding.shows_blocks,
            ),
            Action("view.fold_block", "Fold Block", group, folding.fold_current, ["Ctrl+["], selected),
            Action("view.open_block", "Open Block", group, folding.open_current, ["Ctrl+]"], selected),
            Action(
                "view.fold_all",
                "Fold All Blocks",
                group,
                partial(self._set_all_open, False),
                ["Ctrl+Alt+["],
                is_net,
            ),
            Action(
                "view.open_all",
                "Open All Blocks",
                group,
                partial(self._set_all_open, True),
                ["Ctrl+Alt+]"],
                is_net,
            ),
        ]

    def _set_all_open(self, is_open: bool) -> None:
        graph = self._panes.graph.view
        graph.folding.set_all_open(is_open)
        if not graph.folding.blocks:
            self._session.status_message.emit("This net has no blocks." if graph.folding.shows_blocks else "")
        elif not is_open and graph.isVisible():
            graph.scroll_to_input()

    def _colour_action(self, measure: Measure | None) -> Action:
        graph = self._panes.graph.view
        return Action(
            f"view.colour.{measure.value if measure else 'type'}",
            measure.title if measure else "Layer Type",
            "view/colour",
            partial(graph.colour_by, measure),
            checked=lambda: graph.measure is measure,
        )

    def _toggle_minimap(self) -> None:
        graph = self._panes.graph.view
        graph.minimap.is_wanted = not graph.minimap.is_wanted
        graph.viewport().update()
        self._settings.set("minimap", graph.minimap.is_wanted)

    def _device_action(self, device: Preference, title: str) -> Action:
        def run() -> None:
            self._device = device
            self._panes.preview.set_device(device)

        return Action(
            f"view.device.{device}", title, "view/device", run, checked=lambda: self._device == device
        )

    def _toggle_thumbnails(self) -> None:
        graph = self._panes.graph.view
        graph.show_thumbnails(not graph.wants_thumbnails)
        self._settings.set("thumbnails", graph.wants_thumbnails)

    def _layout_action(self, name: str) -> Action:
        return Action(
            f"view.layout.{name.lower()}",
            f"{name} Layout",
            "view/layouts",
            partial(self._panes.switch_layout, name),
            [f"Alt+{LAYOUT_NAMES.index(name) + 1}"],
            checked=lambda: self._panes.layout_name == name,
        )

    def _theme_action(self, choice: str) -> Action:
        def run() -> None:
            self._settings.set("theme", choice)
            choose_theme(choice)

        return Action(
            f"view.theme.{choice}",
            f"&{choice.capitalize()}",
            "view/theme",
            run,
            checked=lambda: self._settings.get("theme", "system") == choice,
        )
