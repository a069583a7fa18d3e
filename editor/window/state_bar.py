"""The toolbar's controls for phase, stages, dialect and weights, and the totals in the status bar."""

from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtWidgets import QComboBox, QPushButton, QSizePolicy, QStatusBar, QToolBar, QWidget

from editor.markup import menu_text, plain, plain_label
from editor.session import Session
from editor.window.actions import ActionRegistry
from editor.window.commands.net import phases_of
from params.net.costs import format_count, parameter_count
from params.schema.dialect import Dialect
from params.schema.findings import Severity
from params.schema.schema import FileKind
from params.wording import counted

_TOTALS_DELAY_MS = 120  # so that they are not summed at every step of a drag


class StateBar(QObject):
    def __init__(
        self, session: Session, actions: ActionRegistry, toolbar: QToolBar, status: QStatusBar
    ) -> None:
        super().__init__(toolbar)
        self._session, self._actions = session, actions
        self._shown: object = None
        self.phase, self.dialect = QComboBox(), QComboBox()
        self.stages, self.weights = QPushButton(), QPushButton()
        self.totals, self.device = plain_label(muted=True), plain_label(muted=True)
        spacer = QWidget()
        spacer.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        for widget in (
            spacer,
            plain_label("Phase"),
            self.phase,
            self.stages,
            plain_label("  Dialect"),
            self.dialect,
            self.weights,
        ):
            toolbar.addWidget(widget)
        for name, control in (
            ("Phase", self.phase),
            ("Level and stages", self.stages),
            ("Dialect", self.dialect),
            ("Weights", self.weights),
            ("Status", self.totals),
        ):
            control.setAccessibleName(name)
        self.dialect.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.totals.setContentsMargins(8, 0, 0, 0)
        status.addWidget(self.totals)
        status.addPermanentWidget(self.device)
        self._timer = QTimer(self, singleShot=True, interval=_TOTALS_DELAY_MS)
        self._timer.timeout.connect(self._update_totals)
        self.phase.activated.connect(self._phase_chosen)
        self.dialect.activated.connect(self._dialect_chosen)
        self.stages.clicked.connect(lambda: actions.run("net.stages"))
        self.weights.clicked.connect(lambda: actions.run("weights.load"))
        session.changed.connect(self._refresh)
        session.selection_changed.connect(self._timer.start)
        self._refresh()

    def _phase_chosen(self) -> None:
        if self.phase.currentText() != self._session.snapshot.state.phase.name:
            self._actions.run(f"net.phase.{self.phase.currentText().lower()}")

    def _dialect_chosen(self) -> None:
        if action_id := self.dialect.currentData():
            self._actions.run(action_id)
        self._shown = None  # after Cancel, the box must show the dialect in use again
        self._refresh()

    def _refresh(self) -> None:
        snapshot, weights = self._session.snapshot, self._session.weights
        self._timer.start()
        if (shown := (snapshot.schema, snapshot.state, id(weights))) == self._shown:
            return
        self._shown, state, proto = shown, snapshot.state, snapshot.schema.proto
        self.phase.clear()
        self.phase.addItems(
            [phase.name for phase in dict.fromkeys((*phases_of(snapshot.dialect), state.phase))]
        )
        self.phase.setCurrentText(state.phase.name)
        self.dialect.clear()
        for dialect in Dialect:
            self.dialect.addItem(dialect.title, f"net.dialect.{dialect.id}")
        if proto:
            self.dialect.addItem(plain(Path(proto).name))
        self.dialect.addItem(self._actions["net.dialect.custom"].text(), "net.dialect.custom")
        self.dialect.setCurrentIndex(len(Dialect) if proto else list(Dialect).index(snapshot.dialect))
        stages = [*state.stages, f"level {state.level}"] if state.level else state.stages
        self._set_elided_text(self.stages, ", ".join(stages) or "Stages…")
        self._set_elided_text(self.weights, weights.path.name if weights and weights.path else "Weights…")

    @staticmethod
    def _set_elided_text(button: QPushButton, text: str) -> None:
        button.setText(
            menu_text(button.fontMetrics().elidedText(plain(text), Qt.TextElideMode.ElideMiddle, 180))
        )

    def _update_totals(self) -> None:
        snapshot = self._session.snapshot
        parts = [snapshot.kind.value.capitalize()]
        if snapshot.kind is FileKind.NET:
            parameters, complete = parameter_count(snapshot)
            parts = [
                counted(len(snapshot.wiring.active), "layer"),
                f"{'' if complete else 'at least '}{format_count(parameters)} parameters",
            ]
        for severity in (Severity.ERROR, Severity.WARNING):
            if count := sum(problem.severity is severity for problem in self._session.problems):
                parts.append(counted(count, severity.value))
        if selected := len(self._session.selection):
            parts.append(f"{selected:,} selected")
        self.totals.setText(" · ".join(parts))
