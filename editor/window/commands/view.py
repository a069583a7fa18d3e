"""The View menu: panes, zoom, the preview's device and the layout."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from editor.window.actions import Action, StandardKey
from editor.window.commands.base import Commands, WindowContext

if TYPE_CHECKING:
    from compute.device import Preference


class ViewCommands(Commands):
    def __init__(self, context: WindowContext) -> None:
        super().__init__(context)
        self._device: Preference = "auto"

    def actions(self) -> list[Action]:
        panes, graph = self._panes, self._panes.graph.view
        show_pane = [
            Action(action_id, title, "view/panes", partial(panes.show_pane, pane), [key])
            for action_id, title, pane, key in (
                ("view.layers", "&Layers", panes.layers, "Ctrl+1"),
                ("view.graph", "&Graph", panes.graph, "Ctrl+2"),
                ("view.source", "&Source", panes.source, "Ctrl+3"),
                ("view.summary", "S&ummary", panes.summary, "Ctrl+4"),
                ("view.properties", "&Properties", panes.properties, "Ctrl+5"),
                ("view.preview", "Pre&view", panes.preview, "Ctrl+6"),
                ("view.problems", "Pro&blems", panes.problems, "Ctrl+7"),
            )
        ]
        return [
            *show_pane,
            Action("view.zoom_in", "Zoom &In", "view/zoom", graph.zoom_in, [StandardKey.ZoomIn, "Ctrl+="]),
            Action("view.zoom_out", "Zoom &Out", "view/zoom", graph.zoom_out, [StandardKey.ZoomOut]),
            Action("view.actual_size", "&Actual Size", "view/zoom", graph.actual_size, ["Ctrl+0"]),
            Action("view.zoom_to_fit", "Zoom to &Fit", "view/zoom", graph.fit, ["Ctrl+9"]),
            self._device_action("auto", "Automatic"),
            self._device_action("cpu", "CPU"),
            self._device_action("gpu", "GPU"),
            Action("view.reset_layout", "&Reset Layout", "view/layout", self._reset_layout),
        ]

    def _device_action(self, device: Preference, title: str) -> Action:
        def run() -> None:
            self._device = device
            self._panes.preview.set_device(device)

        return Action(
            f"view.device.{device}", title, "view/device", run, checked=lambda: self._device == device
        )

    def _reset_layout(self) -> None:
        self._panes.restore_sizes(self._window.size())
