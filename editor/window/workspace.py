"""The panes, and how they share the window."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, Qt, QTimer, Signal
from PySide6.QtWidgets import QWidget

from editor.callbacks import guard_callbacks
from editor.graph.pane import GraphPane
from editor.grid.pane import PropertiesPane
from editor.panes.problems import ProblemsPane
from editor.preview.pane import PreviewPane
from editor.session import Session
from editor.storage.settings import Settings
from editor.window.deferred_pane import DeferredPane
from editor.window.layouts import LAYOUT_NAMES, default_layout, store_layout, stored_layout
from editor.window.pane_area import PaneArea
from params.net.checks.problems import Problem
from params.schema.findings import Severity
from params.schema.schema import FileKind

if TYPE_CHECKING:
    from editor.panes.changes import ChangesPane
    from editor.panes.layers import LayersPane
    from editor.panes.summary import SummaryPane
    from editor.source.pane import SourcePane

_MIN_LAYERS_WIDTH = 140
_MIN_PROPERTIES_WIDTH = 240  # for a name and its value
_STORE_DELAY_MS = 400  # so that the settings are not written at every step of a drag


class Workspace(PaneArea):
    """The panes of a window, in the layout that the user chose. All of them show the same `Session`."""

    layer_menu_requested = Signal(QPoint)  # in global coordinates
    summary_export_requested = Signal()
    revert_requested = Signal(object)  # the changes of one row of the Changes pane

    def __init__(self, session: Session, settings: Settings, parent: QWidget) -> None:
        self._session, self._settings = session, settings
        self._layers = DeferredPane(self._create_layers)
        self._layers.setMinimumWidth(_MIN_LAYERS_WIDTH)
        self.graph = GraphPane(session)
        self._source = DeferredPane(self._create_source)
        self._summary = DeferredPane(self._create_summary)
        self.properties = PropertiesPane(session)
        self.properties.setMinimumWidth(_MIN_PROPERTIES_WIDTH)
        self.preview = PreviewPane(session)
        self.problems = ProblemsPane(session)
        self._changes = DeferredPane(self._create_changes)
        panes = {
            "Layers": self._layers,
            "Graph": self.graph,
            "Source": self._source,
            "Summary": self._summary,
            "Properties": self.properties,
            "Preview": self.preview,
            "Problems": self.problems,
            "Changes": self._changes,
        }
        chosen = settings.get("layout", "")
        self.layout_name = chosen if chosen in LAYOUT_NAMES else LAYOUT_NAMES[0]
        super().__init__(panes, stored_layout(settings, self.layout_name), parent)
        self._store_timer = QTimer(self, singleShot=True, interval=_STORE_DELAY_MS)
        self._store_timer.timeout.connect(self._store_layout)
        self.rearranged.connect(self._store_timer.start)
        self.set_aside(["Changes"])
        self._offer_layer_menu(self.graph.view)
        session.revealed.connect(self._reveal_in_new_source)
        session.loaded.connect(self._choose_tabs)
        session.changed.connect(self._count_problems)
        self._count_problems()

    @property
    def layers(self) -> LayersPane:
        return self._layers.pane()

    @property
    def source(self) -> SourcePane:
        return self._source.pane()

    @property
    def summary(self) -> SummaryPane:
        return self._summary.pane()

    @property
    def changes(self) -> ChangesPane:
        return self._changes.pane()

    def _create_layers(self) -> LayersPane:
        from editor.panes.layers import LayersPane

        guard_callbacks()
        pane = LayersPane(self._session)
        self._offer_layer_menu(pane.view)
        return pane

    def _create_source(self) -> SourcePane:
        from editor.source.pane import SourcePane

        guard_callbacks()
        return SourcePane(self._session)

    def _create_summary(self) -> SummaryPane:
        from editor.panes.summary import SummaryPane

        guard_callbacks()
        pane = SummaryPane(self._session)
        pane.export_requested.connect(self.summary_export_requested)
        return pane

    def _create_changes(self) -> ChangesPane:
        from editor.panes.changes import ChangesPane

        guard_callbacks()
        pane = ChangesPane(self._session)
        pane.revert_requested.connect(self.revert_requested)
        return pane

    def _reveal_in_new_source(self, problem: Problem) -> None:
        """The Source pane must hear of a problem even before it is first shown, to open at that place."""
        if not self._source.is_created:
            self.source.reveal(problem)

    def _offer_layer_menu(self, view: QWidget) -> None:
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        view.customContextMenuRequested.connect(partial(self._request_layer_menu, view))

    def _request_layer_menu(self, view: QWidget, point: QPoint) -> None:
        self.layer_menu_requested.emit(view.mapToGlobal(point))

    def switch_layout(self, name: str) -> None:
        """Show one of `LAYOUT_NAMES` as the user left it. New windows will open in it too."""
        self.store_changes()
        self.layout_name = name
        self._settings.set("layout", name)
        self.arrange(stored_layout(self._settings, name))
        self._suit_kind_of_file()

    def reset_layout(self) -> None:
        self.arrange(default_layout(self.layout_name))
        self._suit_kind_of_file()
        self._store_layout()

    def store_changes(self) -> None:
        """Write a change of the layout to the settings now, if one is waiting."""
        if self._store_timer.isActive():
            self._store_layout()

    def _store_layout(self) -> None:
        self._store_timer.stop()
        store_layout(self._settings, self.layout_name, self.pane_layout)

    def show_pane(self, pane: QWidget) -> None:
        """Bring a pane into sight, even if it was closed, and give it the focus."""
        self.go_to_pane(next(name for name, each in self._panes.items() if each.isAncestorOf(pane)))

    def go_to_pane(self, name: str) -> None:
        """As `show_pane`, for one of `PANE_NAMES`."""
        self.open_pane(name)
        self._panes[name].setFocus()

    def focus_main_pane(self) -> None:
        """Give the focus to the graph or the text if one is in sight, or else to the first pane that is."""
        names = [name for name in ("Graph", "Source") if name in self.front_panes] or self.front_panes
        self._panes[names[0]].setFocus()

    def show_searchable_pane(self) -> SourcePane | GraphPane:
        """The pane that Find works in: Source if it is in sight, unless the graph has the focus."""
        if self._source.isVisible() and not self.has_focus("Graph"):
            return self.source
        if self._session.snapshot.kind is not FileKind.NET:
            self.open_pane("Source")
            return self.source
        self.open_pane("Graph")
        return self.graph

    def has_focus(self, name: str) -> bool:
        focus = self.window().focusWidget()
        return focus is not None and self._panes[name].isAncestorOf(focus)

    def shown_layers(self) -> list[int]:
        """The layers shown by the focused pane or, if it shows no layers, by the list or the graph."""
        active = self._session.snapshot.wiring.active
        if self.has_focus("Layers"):
            return self.layers.shown_layers()
        if self.has_focus("Summary"):
            return self.summary.view.layers
        if self.has_focus("Graph"):
            return self.graph.view.shown_layers()
        return sorted({*self.layers.shown_layers(), *active})

    def deselect_hidden(self) -> bool:
        """Deselect the layers that the focused pane does not show. Returns whether any stay selected."""
        selection, shown = self._session.selection, set(self.shown_layers())
        self._session.select(index for index in selection if index in shown)
        if selection and not self._session.selection:
            self._session.status_message.emit("None of the selected layers is shown in this pane.")
        return bool(self._session.selection)

    def _choose_tabs(self) -> None:
        """Pick the tabs that suit a newly opened file: those the user chose, or Problems if it has errors."""
        self.set_aside(["Changes"])
        for group in self.pane_layout.groups:
            self.bring_to_front(group.front)
        self._suit_kind_of_file()
        if any(problem.severity is Severity.ERROR for problem in self._session.problems):
            self.bring_to_front("Problems")
        elif (tabs := self.tabs_of("Problems")).front == "Problems":
            self.bring_to_front(tabs.group.panes[0])

    def _suit_kind_of_file(self) -> None:
        """A file that is not a net, such as a solver, has no layers to list, draw or sum up."""
        is_net = self._session.snapshot.kind is FileKind.NET
        hidden = [] if is_net else ["Layers", "Graph", "Summary"]
        if "Changes" in self._set_aside:  # it appears only when a comparison is asked for
            hidden.append("Changes")
        self.set_aside(hidden)

    def _count_problems(self) -> None:
        count = self.problems.rows.rowCount()
        self.set_title("Problems", f"Problems ({count:,})")
