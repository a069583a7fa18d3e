"""The panes, and how they share the window."""

from PySide6.QtCore import Qt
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

_SHARES = (
    (200, 800),
    (620, 380),
    (740, 260),
)  # layers and centre; those and the preview; all that and the grid


def _tabs(**panes: QWidget) -> QTabWidget:
    tabs = QTabWidget()
    tabs.setAccessibleName(f"{', '.join(panes)} tabs")
    for title, pane in panes.items():
        tabs.addTab(pane, title)
    if len(panes) == 1:
        tabs.tabBar().setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return tabs


class Workspace(QSplitter):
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
        self._lent_to_source = False
        session.loaded.connect(self._suit_file)
        session.changed.connect(self._count_problems)
        self._count_problems()

    def show_pane(self, pane: QWidget) -> None:
        group = next(group for group in self._groups if group.indexOf(pane) >= 0)
        group.setCurrentWidget(pane)
        for splitter, shares in zip(self._splitters, _SHARES, strict=True):
            if any(
                size == 0 and (part is group or part.isAncestorOf(group))
                for size, part in zip(splitter.sizes(), map(splitter.widget, range(2)), strict=True)
                if part
            ):
                splitter.setSizes([100 * share for share in shares])
        pane.setFocus()

    def shown_layers(self) -> list[int]:
        """The layers in the pane that has the focus or, if that shows none, in the list or the graph."""
        focus, snapshot = self.window().focusWidget(), self._session.snapshot
        if focus and self.layers.isAncestorOf(focus):
            return self.layers.view.layers
        if focus and self.summary.isAncestorOf(focus):
            return self.summary.view.layers
        if focus and self.graph.isAncestorOf(focus):
            return list(snapshot.wiring.active)
        return sorted({*self.layers.view.layers, *snapshot.wiring.active})

    @property
    def sizes_of_all(self) -> list[list[int]]:
        return [splitter.sizes() for splitter in self._splitters]

    def share_out(self, width: int, height: int, remembered: list[object] | None = None) -> None:
        """Give each pane its remembered size or, without one, its usual share of the window."""
        totals = width * _SHARES[2][0] // 1000, height, width
        for index, splitter in enumerate(self._splitters):
            sizes = remembered[index] if remembered and len(remembered) == len(_SHARES) else None
            usable = (
                isinstance(sizes, list)
                and len(sizes) == 2
                and all(isinstance(size, int) for size in sizes)
                and any(sizes)
            )
            splitter.setSizes(
                sizes
                if usable and isinstance(sizes, list)
                else [totals[index] * share // 1000 for share in _SHARES[index]]
            )

    def _suit_file(self) -> None:
        """A solver has no graph, so its text is shown."""
        is_net = self._session.snapshot.kind is FileKind.NET
        if not is_net or self._lent_to_source:
            self.centre.setCurrentWidget(self.graph if is_net else self.source)
        self._lent_to_source = not is_net
        faulty = any(problem.severity is Severity.ERROR for problem in self._session.problems)
        self.below.setCurrentWidget(self.problems if faulty or not is_net else self.preview)

    def _count_problems(self) -> None:
        count = sum(problem.severity is not Severity.NOTE for problem in self._session.problems)
        self.below.setTabText(self.below.indexOf(self.problems), f"Problems ({count:,})")
