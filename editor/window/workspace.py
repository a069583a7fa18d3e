"""The panes, and how they share the window."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QSplitter, QTabWidget, QWidget

from editor.graph.pane import GraphPane
from editor.grid.pane import PropertiesPane
from editor.panes.layers import LayersPane
from editor.panes.problems import ProblemsPane
from editor.panes.summary import SummaryPane
from editor.preview.pane import PreviewPane
from editor.session import Session
from editor.source.pane import SourcePane
from params.schema.findings import Severity
from params.schema.schema import FileKind

# The default sizes of each splitter's two sides, in thousandths.
_DEFAULT_SHARES = (
    (200, 800),  # the Layers list, and the centre tabs
    (620, 380),  # those two, and the tabs below them
    (740, 260),  # all of that, and the Properties pane
)


def _tabs(**panes: QWidget) -> QTabWidget:
    tabs = QTabWidget()
    tabs.setAccessibleName(f"{', '.join(panes)} tabs")
    for title, pane in panes.items():
        tabs.addTab(pane, title)
    if len(panes) == 1:
        tabs.tabBar().setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return tabs


class Workspace(QSplitter):
    """The seven panes of a window, in tabs and splitters. All of them show the same `Session`.

    Layers is on the left and Properties on the right. `centre` holds Graph, Source and Summary, and `below`
    holds Preview and Problems.
    """

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.layers = LayersPane(session)
        self.graph = GraphPane(session)
        self.source = SourcePane(session)
        self.summary = SummaryPane(session)
        self.properties = PropertiesPane(session)
        self.preview = PreviewPane(session)
        self.problems = ProblemsPane(session)
        self.centre = _tabs(Graph=self.graph, Source=self.source, Summary=self.summary)
        self.below = _tabs(Preview=self.preview, Problems=self.problems)
        self._groups = _tabs(Layers=self.layers), self.centre, self.below, _tabs(Properties=self.properties)
        upper, left = QSplitter(), QSplitter(Qt.Orientation.Vertical)
        self._splitters = upper, left, self
        contents = self._groups[:2], (upper, self.below), (left, self._groups[3])
        for splitter, parts in zip(self._splitters, contents, strict=True):
            splitter.setHandleWidth(1)
            for part in parts:
                splitter.addWidget(part)
        upper.setStretchFactor(1, 1)  # the lists at the sides keep their width
        self.setStretchFactor(0, 1)
        self._source_was_forced = False
        session.loaded.connect(self._choose_tabs)
        session.changed.connect(self._count_problems)
        self._count_problems()

    def show_pane(self, pane: QWidget) -> None:
        """Bring a pane to the front, reopen its splitter if it was collapsed, and give it the focus."""
        group = next(group for group in self._groups if group.indexOf(pane) >= 0)
        group.setCurrentWidget(pane)
        for splitter, shares in zip(self._splitters, _DEFAULT_SHARES, strict=True):
            collapsed = (splitter.widget(side) for side, size in enumerate(splitter.sizes()) if size == 0)
            if any(part and part.isAncestorOf(group) for part in collapsed):
                splitter.setSizes([100 * share for share in shares])
        pane.setFocus()

    def show_searchable_pane(self) -> SourcePane | GraphPane:
        """The pane that Find works in: Source if it is visible, or else Graph, brought to the front."""
        if self.source.isVisible():
            return self.source
        self.centre.setCurrentWidget(self.graph)
        return self.graph

    def has_focus(self, pane: QWidget) -> bool:
        focus = self.window().focusWidget()
        return focus is not None and pane.isAncestorOf(focus)

    def shown_layers(self) -> list[int]:
        """The layers shown by the focused pane or, if it shows no layers, by the list or the graph."""
        active = self._session.snapshot.wiring.active
        if self.has_focus(self.layers):
            return self.layers.view.layers
        if self.has_focus(self.summary):
            return self.summary.view.layers
        if self.has_focus(self.graph):
            return list(active)
        return sorted({*self.layers.view.layers, *active})

    def deselect_hidden(self) -> bool:
        """Deselect the layers that the focused pane does not show. Returns whether any stay selected."""
        selection, shown = self._session.selection, set(self.shown_layers())
        self._session.select(index for index in selection if index in shown)
        if selection and not self._session.selection:
            self._session.status_message.emit("None of the selected layers is shown in this pane.")
        return bool(self._session.selection)

    @property
    def splitter_sizes(self) -> list[list[int]]:
        return [splitter.sizes() for splitter in self._splitters]

    def restore_sizes(self, window: QSize, saved: list[object] | None = None) -> None:
        """Size the panes as in `saved`, an earlier `splitter_sizes`. Invalid sizes get their defaults."""
        if not saved or len(saved) != len(self._splitters):
            saved = [None for _ in self._splitters]
        totals = window.width() * _DEFAULT_SHARES[2][0] // 1000, window.height(), window.width()
        for splitter, sizes, total, shares in zip(
            self._splitters, saved, totals, _DEFAULT_SHARES, strict=True
        ):
            match sizes:
                case [int(first), int(second)] if first or second:
                    splitter.setSizes([first, second])
                case _:
                    splitter.setSizes([total * share // 1000 for share in shares])

    def _choose_tabs(self) -> None:
        """Pick the tabs that suit a newly opened file. A solver has no graph, so its text is shown."""
        is_net = self._session.snapshot.kind is FileKind.NET
        if not is_net or self._source_was_forced:
            self.centre.setCurrentWidget(self.graph if is_net else self.source)
        self._source_was_forced = not is_net
        has_errors = any(problem.severity is Severity.ERROR for problem in self._session.problems)
        self.below.setCurrentWidget(self.problems if has_errors or not is_net else self.preview)

    def _count_problems(self) -> None:
        count = sum(problem.severity is not Severity.NOTE for problem in self._session.problems)
        self.below.setTabText(self.below.indexOf(self.problems), f"Problems ({count:,})")
