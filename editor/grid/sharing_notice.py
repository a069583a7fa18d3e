"""Offering an edit to the layers that share weights with those that just got it."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton

from editor.grid.commands import SharedEdit
from editor.grid.view import GridView
from editor.markup import plain, plain_label
from editor.session import Session
from params.wording import listed

_MAX_NAMES = 3


class SharingNotice(QFrame):
    """A line under the grid with a button that repeats the last edit. It goes with the next change."""

    def __init__(self, session: Session, view: GridView) -> None:
        super().__init__()
        self._session = session
        self._offer: SharedEdit | None = None
        self._label = plain_label(wrap=True)
        button = QPushButton("Change too")
        button.setToolTip("Make the same edit there (Ctrl+Enter)")
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(7, 5, 5, 5)
        layout.addWidget(self._label, 1)
        layout.addWidget(button)
        self.setProperty("notice", True)
        self.setAccessibleName("Shared weights")
        self.hide()
        # The shortcut of a hidden widget is off, so this one works only while there is an offer.
        QShortcut(QKeySequence("Ctrl+Return"), self, self._accept)
        button.clicked.connect(self._accept)
        view.commands.shared_edit_offered.connect(self._show_offer)
        session.changed.connect(self._drop_if_stale)
        session.selection_changed.connect(self._drop)

    def _show_offer(self, offer: SharedEdit) -> None:
        self._offer, snapshot = offer, offer.snapshot
        names = [
            snapshot.layers[index].name + ("" if snapshot.outcomes[index] else " of another phase")
            for index in offer.layers
        ]
        self._label.setText(plain(f"These weights are shared with {listed(names, _MAX_NAMES)}."))
        self.show()

    def _accept(self) -> None:
        self._session.commit_requested.emit()  # if that changes the text, it also drops the offer
        if self._offer:
            self._session.rewrite(self._offer.rewrite)

    def _drop_if_stale(self) -> None:
        if self._offer and self._offer.snapshot is not self._session.committed:
            self._drop()

    def _drop(self) -> None:
        self._offer = None
        self.hide()
