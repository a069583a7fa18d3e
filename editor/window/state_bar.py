"""The toolbar's controls for layout, phase, dialect and weights, and the status bar's totals and device."""

from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu, QPushButton, QSizePolicy, QStatusBar, QToolBar, QToolButton, QWidget

from editor.markup import menu_text, plain, plain_label, tooltip
from editor.session import Selection, Session
from editor.widgets import ChoiceButton
from editor.window.actions import ActionRegistry
from editor.window.commands.net import phases_of
from editor.window.layouts import LAYOUT_NAMES
from params.net.checks.repeats import grouped
from params.net.costs import format_count, parameter_count
from params.net.snapshot import Snapshot
from params.schema.dialect import Dialect
from params.schema.findings import Severity
from params.schema.schema import FileKind
from params.wording import counted

_TOTALS_DELAY_MS = 120  # so that they are not summed at every step of a drag
_NARROW_TOOLBAR = 1000  # below this width the toolbar shortens its labels


def _spacer() -> QWidget:
    spacer = QWidget()
    spacer.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
    return spacer


class StateBar(QObject):
    def __init__(
        self, session: Session, actions: ActionRegistry, toolbar: QToolBar, status: QStatusBar
    ) -> None:
        super().__init__(toolbar)
        self._session, self._actions = session, actions
        self._shown: object = None
        self._toolbar = toolbar
        self.phase, self.dialect = ChoiceButton("Phase"), ChoiceButton("Dialect")
        self.phase.setToolTip("The phase, level and stages in which the net is shown")
        self.dialect.setToolTip("The fork of Caffe by whose rules the file is read")
        self.weights = QPushButton()
        self.weights.setAccessibleName("Weights")
        self.totals, self.device = plain_label(muted=True), plain_label(muted=True)
        self.totals.setAccessibleName("Status")
        self.device.setAccessibleName("Preview device")
        self.device.setContentsMargins(0, 0, 8, 0)
        toolbar.addWidget(_spacer())
        self._layout_label = toolbar.addWidget(plain_label("Layout", muted=True))
        for name in LAYOUT_NAMES:
            toolbar.addWidget(self._layout_button(name))
        toolbar.addWidget(_spacer())
        self._net_controls = [toolbar.addWidget(self.phase)]
        toolbar.addWidget(self.dialect)
        self._net_controls.append(toolbar.addWidget(self.weights))
        toolbar.installEventFilter(self)
        status.setSizeGripEnabled(False)
        self.totals.setContentsMargins(8, 0, 0, 0)
        status.addWidget(self.totals)
        status.addPermanentWidget(self.device)
        self._timer = QTimer(self, singleShot=True, interval=_TOTALS_DELAY_MS)
        self._timer.timeout.connect(self._update_totals)
        self.phase.activated.connect(lambda: self._run_choice(self.phase))
        self.dialect.activated.connect(lambda: self._run_choice(self.dialect))
        self.weights.clicked.connect(self._show_weights_menu)
        session.changed.connect(self._refresh)
        session.weights_changed.connect(self._refresh)
        session.history.cleanChanged.connect(self._refresh)
        session.selection_changed.connect(self._timer.start)
        self._refresh()

    def _layout_button(self, name: str) -> QToolButton:
        action = self._actions[f"view.layout.{name.lower()}"]
        action.setIconText(name)
        action.setToolTip(
            f"{action.text()} ({action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})"
        )
        button = QToolButton()
        button.setProperty("framed", True)
        button.setDefaultAction(action)
        button.setAccessibleName(f"{name} layout")
        return button

    def show_device(self, line: str, reason: str = "") -> None:
        """Say where the preview runs. `reason` is why that is not a GPU, with the remedy if there is one."""
        self.device.setText(line)
        self.device.setToolTip(tooltip(f"No GPU is used: {reason}.") if reason else "")

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._refresh()
        return False

    def _show_weights_menu(self) -> None:
        menu = QMenu(self.weights)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._actions.refresh()
        menu.addActions([self._actions[each.id] for each in self._actions if each.group == "net/weights"])
        corner = self.weights.mapToGlobal(self.weights.rect().bottomRight())
        menu.popup(corner - QPoint(menu.sizeHint().width(), 0))

    def _run_choice(self, box: ChoiceButton) -> None:
        if action_id := box.currentData():
            self._actions.run(action_id)
        self._shown = None  # after Cancel, the box must show the choice in use again
        self._refresh()

    def _refresh(self) -> None:
        snapshot, file = self._session.snapshot, self._session.weights_file
        name = "changed, not saved" if self._session.has_unsaved_weights else ""
        if file:
            name = file.name
        narrow = self._toolbar.width() < _NARROW_TOOLBAR
        self._timer.start()
        if (shown := (snapshot.schema, snapshot.state, snapshot.kind, name, narrow)) == self._shown:
            return
        self._shown = shown
        self._layout_label.setVisible(not narrow)
        for control in self._net_controls:
            control.setVisible(snapshot.kind is FileKind.NET)
        room = 70 if narrow else 180
        self._list_phases(room)
        self._list_dialects(room)
        if narrow:
            label = self._elided(name, room) or "No weights"
        else:
            label = f"Weights: {self._elided(name, room) or 'none loaded'}"
        self.weights.setText(f"{menu_text(label)} ▾")
        self.weights.setToolTip(tooltip(name or "Load trained weights from a .caffemodel"))

    def _list_phases(self, room: int) -> None:
        snapshot = self._session.snapshot
        state = snapshot.state
        stages = [*state.stages, f"level {state.level}"] if state.level else state.stages
        self.phase.clear()
        for phase in dict.fromkeys((*phases_of(snapshot.dialect), state.phase)):
            if phase is state.phase:
                self.phase.addItem(self._elided(", ".join((phase.name, *stages)), room))
                self.phase.setCurrentIndex(self.phase.count() - 1)
            else:
                self.phase.addItem(phase.name, f"net.phase.{phase.name.lower()}")
        self.phase.addItem("Level and Stages…", "net.stages")

    def _list_dialects(self, room: int) -> None:
        snapshot = self._session.snapshot
        proto = snapshot.schema.proto
        self.dialect.clear()
        for dialect in Dialect:
            self.dialect.addItem(dialect.title, f"net.dialect.{dialect.id}")
        if proto:
            self.dialect.addItem(self._elided(Path(proto).name, room))
        self.dialect.addItem(self._actions["net.dialect.custom"].text(), "net.dialect.custom")
        self.dialect.setCurrentIndex(len(Dialect) if proto else list(Dialect).index(snapshot.dialect))

    def _elided(self, text: str, room: int) -> str:
        return self._toolbar.fontMetrics().elidedText(plain(text), Qt.TextElideMode.ElideMiddle, room)

    def _update_totals(self) -> None:
        snapshot = self._session.snapshot
        parts = [snapshot.kind.value.capitalize()]
        if snapshot.kind is FileKind.NET:
            parameters, complete = parameter_count(snapshot)
            parts = [
                counted(len(snapshot.wiring.active), "layer"),
                f"{'' if complete else 'at least '}{format_count(parameters)} parameters",
            ]
        problems = grouped(self._session.problems)  # as the Problems pane lists them
        for severity in (Severity.ERROR, Severity.WARNING):
            if count := sum(problem.severity is severity for problem in problems):
                parts.append(counted(count, severity.value))
        if selection := self._session.selection:
            parts.append(_describe_selection(snapshot, selection))
        self.totals.setText(" · ".join(parts))


def _describe_selection(snapshot: Snapshot, selection: Selection) -> str:
    """The count of layers beside it leaves out those of other phases, so these are told apart."""
    text = f"{len(selection):,} selected"
    if excluded := sum(snapshot.outcomes[index] is None for index in selection):
        text += f" ({excluded:,} not in {snapshot.state.phase.name})"
    return text
