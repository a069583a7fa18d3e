"""The Graph pane: the view, and a bar to find layers in it."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QHBoxLayout, QWidget

from editor.graph.view import GraphView
from editor.markup import plain_label
from editor.session import Selection, Session
from editor.widgets import FilterBox, stack
from params.net.blocks.block import Block, enclosing
from params.net.patterns import search_layers


class GraphPane(QWidget):
    """The graph, with a find bar that selects layers by name or type."""

    def __init__(self, session: Session, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._session = session
        self._found: Selection = ()
        self._opened: list[Block] = []  # to show what was found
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
        self._is_just_typed = False
        self.search.textEdited.connect(lambda: self._select_match(0))
        self.search.textChanged.connect(self._clear_count)
        self.search.accepted.connect(self._accept_search)
        session.changed.connect(self._forget_opened)

    def find(self) -> None:  # type: ignore[override]
        self._bar.show()
        self.search.start_typing()

    def _clear_count(self, text: str) -> None:
        if not text:
            self.found.clear()

    def _forget_opened(self) -> None:
        self._opened = []

    def _accept_search(self) -> None:
        """Go to the next match, except that the first Enter after a layer's whole name stays on it."""
        snapshot, current = self._session.snapshot, self._session.current
        is_whole_name = current is not None and snapshot.layers[current].name == self.search.text().strip()
        if not (self._is_just_typed and is_whole_name):
            self.find_next()
        self._is_just_typed = False

    def find_next(self) -> None:
        self._select_match(1)

    def find_previous(self) -> None:
        self._select_match(-1)

    def _select_match(self, direction: int) -> None:
        snapshot, text, current = self._session.snapshot, self.search.text().strip(), self._session.current
        self._is_just_typed = direction == 0
        matches = (
            [index for index in search_layers(snapshot, text) if snapshot.outcomes[index]] if text else []
        )
        if not matches:
            self.found.setText("No matches" if text else "")
            return
        matches.sort(key=lambda index: _rank(snapshot.layers[index].name, text))
        place = (matches.index(current) + direction) % len(matches) if direction and current in matches else 0
        self.found.setText(f"{place + 1} of {len(matches)}")
        self._select(matches[place])
        self.view.show_readably(matches[place])

    def _select(self, match: int) -> None:
        """Select a match, and fold the blocks that were opened only to show the one before."""
        folding = self.view.folding
        around = enclosing(folding.blocks, match)
        earlier = self._opened if self._session.selection == self._found else []
        self._opened = [block for block in around if block in earlier or not folding.is_open(block)]
        self._found = (match,)
        self._session.select(self._found)
        for block in earlier:
            if block not in around:
                folding.set_open(block, False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._bar.hide()
            self.view.setFocus()
        else:
            super().keyPressEvent(event)


def _rank(name: str, text: str) -> tuple[bool, bool]:
    """Sorts an exact name first, and then one that differs only in case."""
    return name != text, name.lower() != text.lower()
