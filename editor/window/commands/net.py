"""How the text is read: its phase, level and stages, its dialect, and its input sizes."""

from collections.abc import Container, Mapping
from functools import partial
from pathlib import Path

from editor.dialogs import Form, choose_file, show_error
from editor.window.actions import Action
from editor.window.commands.base import Commands, WindowContext
from editor.window.commands.files import FileCommands
from params.net.own_proto import proto_to_offer
from params.net.shapes import Shape, format_shape, known, parse_shape
from params.net.snapshot import Snapshot
from params.net.state import State
from params.schema.declarations.state import Phase
from params.schema.dialect import Dialect
from params.schema.schema import schema_of

_MAX_SIZE_FIELDS = 12
_TOPIC = "own-proto"


def phases_of(dialect: Dialect) -> list[Phase]:
    if dialect is Dialect.MYCAFFE:
        return [Phase.TRAIN, Phase.TEST, Phase.RUN]
    return [Phase.TRAIN, Phase.TEST]


class NetCommands(Commands):
    """Changes how the text is read, and remembers the chosen dialect and sizes for each file."""

    def __init__(self, context: WindowContext, files: FileCommands) -> None:
        super().__init__(context)
        session = self._session
        self._saved_schema = session.committed.schema  # the dialect that the file would open in
        session.loaded.connect(self._note_dialect)
        session.changed.connect(self._remember_dialect)
        session.history.cleanChanged.connect(self._remember_dialect)
        session.loaded.connect(self._offer_own_proto)
        session.changed.connect(self._withdraw_offer)
        files.renamed.connect(self._copy_file_settings)

    def actions(self) -> list[Action]:
        return [
            Action("net.properties", "Net &Properties", "net/open", self._show_properties),
            *map(self._phase_action, phases_of(Dialect.MYCAFFE)),
            Action("net.stages", "Level and S&tages…", "net/state", self._set_stages, enabled=self._is_net),
            *map(self._dialect_action, Dialect),
            Action("net.dialect.custom", "Custom caffe.proto…", "net/dialect", self._choose_proto),
            Action(
                "net.set_input_sizes",
                "Set Input &Sizes…",
                "net/sizes",
                self.set_input_sizes,
                enabled=lambda: self._session.snapshot.layers,
            ),
        ]

    def _set_phase(self, phase: Phase) -> None:
        state = self._session.snapshot.state
        self._session.view(state=State(phase, state.level, state.stages))

    def _phase_action(self, phase: Phase) -> Action:
        session = self._session
        return Action(
            f"net.phase.{phase.name.lower()}",
            phase.name,
            "net/phase",
            partial(self._set_phase, phase),
            enabled=lambda: phase in phases_of(session.snapshot.dialect),
            checked=lambda: session.snapshot.state.phase is phase,
        )

    def _dialect_action(self, dialect: Dialect) -> Action:
        return Action(
            f"net.dialect.{dialect.id}",
            dialect.title,
            "net/dialect",
            lambda: self._session.view(dialect=schema_of(dialect)),
            checked=lambda: self._session.snapshot.schema is schema_of(dialect),
        )

    def _show_properties(self) -> None:
        self._session.select(())
        self._panes.show_pane(self._panes.properties)

    def _note_dialect(self) -> None:
        self._saved_schema = self._session.committed.schema

    def _remember_dialect(self) -> None:
        """Store a changed dialect once the text is saved, so that an unsaved conversion leaves no trace."""
        session = self._session
        is_saved = session.history.isClean() and not session.is_converting
        if session.committed.schema is not self._saved_schema and session.path and is_saved:
            self._note_dialect()
            self._settings.remember(session.path, dialect=self._saved_schema.id)

    def _copy_file_settings(self, old_path: Path | None) -> None:
        """After Save As, remember the dialect and sizes under the new name too."""
        if self._session.path:
            dialect_was_chosen = bool(old_path and self._settings.of_file(old_path).get("dialect"))
            self._settings.remember(
                self._session.path,
                dialect=self._saved_schema.id if dialect_was_chosen else None,
                shapes=dict(self._session.committed.shapes),
            )
            self._remember_dialect()

    def _set_stages(self) -> None:
        snapshot = self._session.snapshot
        rules = [
            rule for layer in snapshot.layers for rule in (*layer.parameter.include, *layer.parameter.exclude)
        ]
        stages = ", ".join(dict.fromkeys(stage for rule in rules for stage in (*rule.stage, *rule.not_stage)))

        def accept(values: dict[str, str]) -> None:
            if not values["Level"].strip().removeprefix("-").isdecimal():
                raise ValueError("The level must be a whole number.")
            chosen = tuple(filter(None, map(str.strip, values["Stages"].split(","))))
            self._session.view(state=State(snapshot.state.phase, int(values["Level"]), chosen))

        intro = f"Stages used in this net: {stages}." if stages else "This net does not use stages."
        values = {"Stages": ", ".join(snapshot.state.stages), "Level": str(snapshot.state.level)}
        Form(self._window, "Level and Stages", intro, values).fill(accept)

    def _choose_proto(self) -> None:
        filters = "Protocol definitions (*.proto)"
        if path := choose_file(self._window, "Open Custom caffe.proto", self._dialog_folder(), filters):
            self._use_proto(path)

    def _use_proto(self, path: Path) -> None:
        from params.schema.proto import ProtoError, load_proto

        try:
            self._session.view(dialect=load_proto(path))
        except ProtoError as error:
            show_error(self._window, error)

    def _offer_own_proto(self) -> None:
        """Offer the caffe.proto of the fork that an opened file belongs to."""
        path = self._session.path
        if path and (proto := proto_to_offer(self._session.committed, path)):
            fork = proto.parents[3].name
            text = f"This file seems to be for a fork, and {fork} above it has a caffe.proto."
            self._notices.post(_TOPIC, text, [("Use That caffe.proto", partial(self._use_proto, proto))])

    def _withdraw_offer(self) -> None:
        if self._session.committed.schema.proto:
            self._notices.withdraw(_TOPIC)

    def set_input_sizes(self, required: Mapping[str, Shape] | None = None, remark: str = "") -> bool:
        """Ask for the `required` sizes, or for all that can be set. Returns False on Cancel.

        With a `remark` on where they come from, the required sizes are filled in as far as they are known.
        """
        snapshot = self._session.committed
        shapes = required or settable_shapes(snapshot.viewed(shapes={}), snapshot.shapes)

        def accept(values: dict[str, str]) -> None:
            others = {blob: shape for blob, shape in snapshot.shapes.items() if blob not in values}
            given = others | {blob: parse_shape(text) for blob, text in values.items() if text.strip()}
            self._session.view(shapes=given)
            if self._session.path:
                self._settings.remember(self._session.path, shapes=given)

        intro = "Enter the sizes that the file does not specify, such as 1,3,224,224. "
        if required:
            intro += f"The new Input layer needs them. {remark}"
        else:
            intro += "They are remembered for this file, but not saved in it."
        values = {blob: ",".join(map(str, snapshot.shapes.get(blob, ()))) for blob in shapes}
        if remark:
            values |= {
                blob: ",".join(str(size or "?") for size in shape) for blob, shape in shapes.items() if shape
            }
        placeholders = {blob: format_shape(shape) for blob, shape in shapes.items()}
        return Form(self._window, "Set Input Sizes", intro, values, placeholders).fill(accept)


def settable_shapes(snapshot: Snapshot, already_set: Container[str]) -> dict[str, Shape]:
    """The blobs whose size the user may set: inputs, those already set, and where unknown sizes begin."""
    unwritten = snapshot.wiring.missing[:_MAX_SIZE_FIELDS]
    found: dict[str, Shape] = {snapshot.layers[index].bottoms[slot]: None for index, slot in unwritten}
    for layer, outcome in zip(snapshot.layers, snapshot.outcomes, strict=True):
        if outcome is None:
            continue
        for top, shape in zip(layer.tops, outcome.tops, strict=True):
            first_unknown = (
                known(shape) is None
                and top not in layer.bottoms
                and (outcome.weights is None or all(known(bottom) is not None for bottom in outcome.bottoms))
            )
            if top in already_set or not layer.bottoms or (first_unknown and len(found) < _MAX_SIZE_FIELDS):
                found.setdefault(top, shape)
    return found
