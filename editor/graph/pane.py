"""The Graph pane: the view, and a bar to find layers in it."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QHBoxLayout, QWidget

from editor.graph.view import GraphView
from editor.markup import plain_label
from editor.session import Session
from editor.widgets import FilterBox, stack
from params.net.patterns import search_layers


class GraphPane(QWidget):
    """The graph, with a find bar that selects layers by name or type."""

    def __init__(self, session: Session, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._session = session
        self.view = GraphView(session)
        self.search = FilterBox("Find a layer by name or type")
        self.found = plain_label(muted=True)
        self._bar = QWidget()
        row = QHBoxLayout(self._bar)
        row.setContentsMargins(0, 0, 10, 0)
        row.addWidget(self.search, 1)
        row.addWidget(self.found)
        self._bar.hide()
        stack(self, self._bar, self.view)
        self.setFocusProxy(self.view)
        self.search.textEdited.connect(lambda: self._select_match(0))
        self.search.accepted.connect(self.find_next)

    def find(self) -> None:  # type: ignore[override]
        self._bar.show()
        self.search.setFocus()
        self.search.selectAll()

    def find_next(self) -> None:
        self._select_match(1)

    def find_previous(self) -> None:
        self._select_match(-1)

    def _select_match(self, direction: int) -> None:
        snapshot, text, current = self._session.snapshot, self.search.text().strip(), self._session.current
        matches = (
            [index for index in search_layers(snapshot, text) if snapshot.outcomes[index]] if text else []
        )
        if not matches:
            self.found.setText("No matches" if text else "")
            return
        exact = next((index for index in matches if snapshot.layers[index].name == text), matches[0])
        place = (
            (matches.index(current) + direction) % len(matches)
            if direction and current in matches
            else matches.index(exact)
        )
        self.found.setText(f"{place + 1} of {len(matches)}")
        self._session.select((matches[place],))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._bar.hide()
            self.view.setFocus()
        else:
            super().keyPressEvent(event)
