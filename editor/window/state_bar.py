"""The toolbar's right end, which always shows how the text is read, and the status line."""

from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtWidgets import QComboBox, QPushButton, QSizePolicy, QStatusBar, QToolBar, QWidget

from editor.markup import menu_text, plain, plain_label
from editor.session import Session
from editor.window.net_commands import NetCommands
from editor.window.weights_commands import WeightsCommands
from params.net.costs import format_count, parameter_count
from params.schema.declarations.state import Phase
from params.schema.dialect import Dialect
from params.schema.findings import Severity
from params.schema.schema import FileKind, schema_of

_OWN_PROTO = "Your caffe.proto…"
_TOTALS_DELAY_MS = 120  # so that they are not summed at every step of a drag


def phases_of(dialect: Dialect) -> list[Phase]:
    return [Phase.TRAIN, Phase.TEST] + [Phase.RUN] * (dialect is Dialect.MYCAFFE)


class StateBar(QObject):
    def __init__(
        self,
        session: Session,
        net: NetCommands,
        weights: WeightsCommands,
        toolbar: QToolBar,
        status: QStatusBar,
    ) -> None:
        super().__init__(toolbar)
        self._session, self._net = session, net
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
        status.addPermanentWidget(weights.progress)
        status.addPermanentWidget(self.device)
        self._timer = QTimer(self, singleShot=True, interval=_TOTALS_DELAY_MS)
        self._timer.timeout.connect(self._sum_up)
        self.phase.textActivated.connect(lambda name: net.set_phase(Phase[name]))
        self.dialect.activated.connect(self._dialect_chosen)
        self.stages.clicked.connect(net.choose_stages)
        self.weights.clicked.connect(weights.choose)
        session.changed.connect(self._refresh)
        session.selection_changed.connect(self._timer.start)
        self._refresh()

    def _dialect_chosen(self, index: int) -> None:
        if index < len(Dialect):
            self._net.set_schema(schema_of(list(Dialect)[index]))
        elif self.dialect.itemText(index) == _OWN_PROTO:
            self._net.load_proto()
        self._shown = None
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
        self.dialect.addItems(
            [*(dialect.title for dialect in Dialect), *[plain(Path(proto).name)] * bool(proto), _OWN_PROTO]
        )
        self.dialect.setCurrentIndex(len(Dialect) if proto else list(Dialect).index(snapshot.dialect))
        self._label(
            self.stages,
            ", ".join([*state.stages, *[f"level {state.level}"] * bool(state.level)]) or "Stages…",
        )
        self._label(self.weights, weights.path.name if weights and weights.path else "Weights…")

    @staticmethod
    def _label(button: QPushButton, text: str) -> None:
        button.setText(
            menu_text(button.fontMetrics().elidedText(plain(text), Qt.TextElideMode.ElideMiddle, 180))
        )

    def _sum_up(self) -> None:
        snapshot = self._session.snapshot
        parts = [snapshot.kind.value.capitalize()]
        if snapshot.kind is FileKind.NET:
            parameters, complete = parameter_count(snapshot)
            parts = [
                _counted(len(snapshot.wiring.active), "layer"),
                f"{'' if complete else 'at least '}{format_count(parameters)} parameters",
            ]
        for severity in (Severity.ERROR, Severity.WARNING):
            if count := sum(problem.severity is severity for problem in self._session.problems):
                parts.append(_counted(count, severity.value))
        if selected := len(self._session.selection):
            parts.append(f"{selected:,} selected")
        self.totals.setText(" · ".join(parts))


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
