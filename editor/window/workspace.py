"""The panes, and how they share the window."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from editor.graph.pane import GraphPane
from editor.grid.pane import PropertiesPane
from editor.panes.changes import ChangesPane
from editor.panes.layers import LayersPane
from editor.panes.problems import ProblemsPane
from editor.panes.summary import SummaryPane
from editor.preview.pane import PreviewPane
from editor.session import Session
from editor.source.pane import SourcePane
from editor.storage.settings import Settings
from editor.window.layouts import LAYOUT_NAMES, default_layout, store_layout, stored_layout
from editor.window.pane_area import PaneArea
from params.schema.findings import Severity
from params.schema.schema import FileKind

_MIN_LAYERS_WIDTH = 140
_MIN_PROPERTIES_WIDTH = 240  # for a name and its value
_STORE_DELAY_MS = 400  # so that the settings are not written at every step of a drag


class Workspace(PaneArea):
    """The panes of a window, in the layout that the user chose. All of them show the same `Session`."""

    def __init__(self, session: Session, settings: Settings, parent: QWidget) -> None:
        self.layers = LayersPane(session)
        self.layers.setMinimumWidth(_MIN_LAYERS_WIDTH)
        self.graph = GraphPane(session)
        self.source = SourcePane(session)
        self.summary = SummaryPane(session)
        self.properties = PropertiesPane(session)
        self.properties.setMinimumWidth(_MIN_PROPERTIES_WIDTH)
        self.preview = PreviewPane(session)
        self.problems = ProblemsPane(session)
        self.changes = ChangesPane(session)
        panes = {
            "Layers": self.layers,
            "Graph": self.graph,
            "Source": self.source,
            "Summary": self.summary,
            "Properties": self.properties,
            "Preview": self.preview,
            "Problems": self.problems,
            "Changes": self.changes,
        }
        chosen = settings.get("layout", "")
        self.layout_name = chosen if chosen in LAYOUT_NAMES else LAYOUT_NAMES[0]
        super().__init__(panes, stored_layout(settings, self.layout_name), parent)
        self._session, self._settings = session, settings
        self._store_timer = QTimer(self, singleShot=True, interval=_STORE_DELAY_MS)
        self._store_timer.timeout.connect(self._store_layout)
        self.rearranged.connect(self._store_timer.start)
        self.set_aside(["Changes"])
        session.loaded.connect(self._choose_tabs)
        session.changed.connect(self._count_problems)
        self._count_problems()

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
        self.open_pane(next(name for name, each in self._panes.items() if each is pane))
        pane.setFocus()

    def focus_main_pane(self) -> None:
        """Give the focus to the graph or the text if one is in sight, or else to the first pane that is."""
        names = [name for name in ("Graph", "Source") if name in self.front_panes] or self.front_panes
        self._panes[names[0]].setFocus()

    def show_searchable_pane(self) -> SourcePane | GraphPane:
        """The pane that Find works in: Source if it is in sight, unless the graph has the focus."""
        if self.source.isVisible() and not self.has_focus(self.graph):
            return self.source
        if self._session.snapshot.kind is not FileKind.NET:
            self.open_pane("Source")
            return self.source
        self.open_pane("Graph")
        return self.graph

    def has_focus(self, pane: QWidget) -> bool:
        focus = self.window().focusWidget()
        return focus is not None and pane.isAncestorOf(focus)

    def shown_layers(self) -> list[int]:
        """The layers shown by the focused pane or, if it shows no layers, by the list or the graph."""
        active = self._session.snapshot.wiring.active
        if self.has_focus(self.layers):
            return self.layers.shown_layers()
        if self.has_focus(self.summary):
            return self.summary.view.layers
        if self.has_focus(self.graph):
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
