"""Non-modal message bars at the top of the window."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QMenu,
    QProgressBar,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from editor.markup import menu_text, plain, plain_label

Button = tuple[str, Callable[[], object] | QMenu]  # its title, and what it runs or opens


class Notices(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.bars: dict[str, QFrame] = {}
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(0)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)

    def post(
        self, topic: str, text: str, buttons: Sequence[Button] = (), progress: QProgressBar | None = None
    ) -> None:
        """Show a notice, replacing any other on the same topic."""
        self.withdraw(topic)
        bar = self.bars[topic] = QFrame()
        bar.setProperty("notice", True)
        bar.setAccessibleName(plain(text))
        row = QHBoxLayout(bar)
        row.setContentsMargins(10, 3, 4, 3)
        row.addWidget(plain_label(plain(text), wrap=True), 1)
        if progress is not None:
            row.addWidget(progress)
        for title, response in buttons:
            row.addWidget(button := QPushButton(menu_text(title)))
            if isinstance(response, QMenu):
                button.setMenu(response)
            else:
                button.clicked.connect(partial(self._respond, topic, response))
        row.addWidget(dismiss := QToolButton(autoRaise=True))
        dismiss.setText("✕")
        dismiss.setAccessibleName("Dismiss")
        dismiss.clicked.connect(lambda: self.withdraw(topic))
        self._layout.addWidget(bar)
        bar.show()  # the layout would do so only on the next turn of the event loop

    def _respond(self, topic: str, response: Callable[[], object], checked: bool = False) -> None:
        self.withdraw(topic)
        response()

    def withdraw(self, topic: str) -> None:
        if bar := self.bars.pop(topic, None):
            bar.hide()
            bar.deleteLater()

    def clear(self) -> None:
        for topic in list(self.bars):
            self.withdraw(topic)
