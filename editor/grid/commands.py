"""The edits that the property grid makes to the selected layers."""

from collections.abc import Callable, Sequence

from msgspec import Struct
from PySide6.QtCore import QObject, Signal

from editor.grid.row import MIXED, GridRow, Role
from editor.grid.stepping import Value, ValuesByLayer
from editor.grid.writing import FieldWriter
from editor.markup import plain
from editor.session import Session
from params.net.block_values import layers_with
from params.net.change import Rewrite
from params.net.layer import Format
from params.net.sharing import weight_sharers
from params.net.snapshot import Snapshot
from params.rewrites.adding import change_type
from params.rewrites.copying import paste_block
from params.rewrites.naming import blob_names, fresh_name, rename_blob, rename_layer, rename_top
from params.rewrites.values import checked_literal
from params.schema.fields import Field, Kind
from params.schema.spelling import guess
from params.schema.values import spell_value
from params.syntax.edits import TextEdit, inverse
from params.syntax.literals import BadLiteral
from params.syntax.nodes import Node
from params.syntax.patch import EditError, Patch
from params.syntax.paths import FieldPath
from params.syntax.style import NewEntry
from params.wording import listed

EDIT_ERRORS = (EditError, BadLiteral)
_Change = Callable[[Patch, int | None], object]  # makes an edit in the patch of one layer


class SharedEdit(Struct, frozen=True):
    """The last edit again, for the layers that share weights with those that got it."""

    snapshot: Snapshot  # the one that it applies to
    layers: Sequence[int]
    rewrite: Rewrite


class _Switch(Struct, frozen=True):
    """The last change of a flag or a choice, and the edits that take it back."""

    key: object  # the text that it left, the layers, the field and the value that it had
    undo: Sequence[TextEdit]


class GridCommands(QObject):
    """Turns a change to a row into text edits on every selected layer, and applies them as one undo step.

    With no layer selected it edits the file's top level. A change that cannot be made raises one of
    `EDIT_ERRORS`, with the reason.
    """

    shared_edit_offered = Signal(object)  # a SharedEdit

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self._last_switch: _Switch | None = None

    @property
    def _layers(self) -> list[int | None]:
        """The selected layers that have a block in the file, or `[None]` for the top level."""
        snapshot = self._session.committed
        return [index for index in self._session.selection if snapshot.layers[index].entry] or [None]

    def wiring_key(self, row: GridRow) -> str:
        """`name`, `type`, `top` or `bottom` where the row is that field of a layer."""
        if self._layers == [None]:
            return "top" if [key for key, _ in row.path] == ["input"] else ""
        is_v0_type = len(row.path) > 1 and row.path[-1][0] == "type"  # it has names of its own
        return row.path[-1][0] if row.is_wiring and not is_v0_type else ""

    def suggestions(self, row: GridRow) -> list[str]:
        """The layer types, or the blobs in reach of a bottom with the nearest first."""
        snapshot, key, index = self._session.committed, self.wiring_key(row), self._layers[0]
        if key == "type":
            return sorted(map(snapshot.schema.spelling, snapshot.schema.layer_types.values()), key=str.lower)
        if key != "bottom" or index is None:
            return []
        outcomes = snapshot.outcomes  # a layer of the present phase cannot read those of another
        earlier = (snapshot.layers[i] for i in reversed(range(index)) if outcomes[i] or not outcomes[index])
        return list(dict.fromkeys(top for layer in earlier for top in layer.tops))

    def values_by_layer(self, row: GridRow) -> ValuesByLayer:
        """What each selected layer has in this row, set or by default. Empty where they all agree."""
        if row.text != MIXED or len(row.texts) != len(row.layers):
            return {}
        layers = self._session.snapshot.layers
        texts = {layers[i].signature: t for i, t in zip(row.layers, row.texts, strict=True) if i is not None}
        signatures = {index: layers[index].signature for index in self._layers if index is not None}
        return {index: texts[signature] for index, signature in signatures.items() if signature in texts}

    def preview_edits(self, row: GridRow, typed: Value | None) -> None:
        """Show a value without committing it; None ends the preview. Wiring is checked but not shown."""
        edits = [] if typed is None else self._edits(row, typed, self._writer(row))
        self._session.preview_edits(edits, show=not self.wiring_key(row))

    def commit(self, row: GridRow, typed: Value) -> None:
        session, title, writer = self._session, f"Set {row.path[-1][0]}", self._writer(row)
        before, old_value, last = session.committed.text, row.text, self._last_switch
        if last and last.key == (before, self._layers, row.path, typed):
            self._last_switch = None
            session.apply(title, last.undo)  # switching back puts every line and comment where it was
            return
        if isinstance(typed, str) and self._is_layer_name(row):
            self._rename(typed)
            return
        edits = self._edits(row, typed, writer)
        session.apply(title, edits)
        if row.is_switch:
            key = (session.committed.text, self._layers, row.path, old_value)
            self._last_switch = _Switch(key, inverse(before, edits))
        if writer and isinstance(typed, str):
            self._report_displaced(row, writer)
            self._offer_to_sharers(title, row, self._typing(writer, typed))

    def reset(self, row: GridRow, parts: Sequence[GridRow]) -> None:
        """Unset `parts`, which are `row` itself or some of the rows below it."""
        if self.wiring_key(row) in ("name", "type"):
            raise EditError(f"A layer's {row.label} has no default to go back to. Type another.")
        writers = [(part.path, self._writer(part)) for part in parts]

        def remove(patch: Patch, layer: int | None) -> None:
            for path, writer in reversed(writers):  # from the back, so that the indices of a list stay right
                if writer:
                    writer.remove(patch, layer)
                else:
                    patch.remove(path)

        self._apply(f"{'Remove' if row.is_element else 'Reset'} {row.path[-1][0]}", row, remove)

    def revert(self, row: GridRow) -> None:
        """Make a field as it was when the file was last saved."""
        session = self._session
        if self._is_layer_name(row):
            session.commit_requested.emit()
            saved = None if (layer := self._layers[0]) is None else session.saved_layer(layer)
            if saved is not None and (name := session.saved.layers[saved].name):
                self._rename(name)
                return
        self._apply(f"Revert {row.path[-1][0]}", row, FieldWriter(session, row).revert)

    def _is_layer_name(self, row: GridRow) -> bool:
        return self.wiring_key(row) == "name"

    def _rename(self, name: str) -> None:
        """Rename the layer. Its trained weights follow or, if they no longer fit, it starts afresh."""
        session, layer = self._session, self._layers[0]
        assert layer is not None
        afresh = name != session.committed.layers[layer].name and session.weights_misfit(layer)
        session.rewrite(rewrite := rename_layer(session.committed, layer, name, afresh=afresh))
        notes = [f"{name} starts afresh, since its trained weights did not fit."] if afresh else []
        if message := " ".join((*notes, *rewrite.notes)):
            session.status_message.emit(message)

    def add(self, row: GridRow) -> None:
        """Append a copy of its last element to a list, or a default to an empty one."""
        field = row.field
        assert field is not None
        *above, (key, _) = row.path
        path = (*above, (key, None))

        def append(patch: Patch, layer: int | None) -> None:
            patch.add(path, self._new_element(row, field, patch.block.find_all(path)))

        self._apply(f"Add {key}", row, append, (*above, (key, len(row.nodes) if key == "param" else None)))

    def move(self, row: GridRow, to: int) -> None:
        *above, (key, index) = row.path

        def move(patch: Patch, layer: int | None) -> None:
            if max(index or 0, to) < len(patch.block.find_all((*above, (key, None)))):
                patch.move(row.path, to)

        self._apply(f"Reorder {row.path[-1][0]}", row, move)

    def clipboard_text(self, row: GridRow, hidden: Sequence[GridRow]) -> str:
        """A block as prototxt, without the `hidden` rows below it, or a value as it is shown."""
        if row.role is not Role.BLOCK or row.field is None:
            return row.text
        if not row.nodes:
            return f"{row.field.key} {{ }}\n"
        patch = Patch(row.nodes[0])
        for part in reversed(hidden):
            patch.remove(part.path[len(row.path) :])
        return f"{row.field.key} {patch.block.value_text}\n"

    def paste(self, row: GridRow | None, text: str) -> None:
        if row and row.is_editable and "{" not in text:
            self.commit(row, text.strip())
            return
        onto_block = row is not None and row.field is not None and row.field.kind is Kind.MESSAGE
        path: FieldPath = row.path if row and onto_block else ()
        self._session.rewrite(paste_block(self._session.committed, self._layers, text, path))

    def _new_element(self, row: GridRow, field: Field, present: list[Node]) -> str | tuple[NewEntry, ...]:
        snapshot, key = self._session.committed, self.wiring_key(row)
        if key in ("top", "bottom"):
            names = self.suggestions(row) or [fresh_name("blob", blob_names(snapshot))]
            return spell_value(field, names[0])
        if present:
            return NewEntry.of(present[-1].entry)[0].value
        if field.kind is Kind.MESSAGE:
            return ()
        if field.default != ():
            return spell_value(field, field.default)
        placeholders = {
            Kind.BOOL: True,
            Kind.STRING: field.key,
            Kind.ENUM: field.options[0].value if field.options else (),
        }
        return spell_value(field, placeholders.get(field.kind, 1))

    def _writer(self, row: GridRow) -> FieldWriter | None:
        return FieldWriter(self._session, row) if row.field else None

    def _apply(self, title: str, row: GridRow, change: _Change, path: FieldPath = ()) -> None:
        """Make a change in those of the selected layers that have `path`, or else the row's."""
        self._session.commit_requested.emit()
        self._session.apply(title, self._patched(change, self._layers_with(path or row.path)))
        self._offer_to_sharers(title, row, change)

    def _layers_with(self, path: FieldPath) -> Sequence[int | None]:
        return layers_with(self._session.committed, self._layers, path)

    def _patched(self, change: _Change, layers: Sequence[int | None]) -> list[TextEdit]:
        edits = []
        for layer in layers:
            patch = Patch(self._session.committed.node(layer))
            change(patch, layer)
            edits += patch.edits()
        return edits

    def _edits(self, row: GridRow, typed: Value, writer: FieldWriter | None) -> list[TextEdit]:
        if not isinstance(typed, str):
            assert writer is not None
            texts: dict[int | None, str] = dict(typed.items())
            return self._patched(lambda patch, layer: writer.set(patch, layer, texts[layer]), list(texts))
        if writer is None:
            raw = checked_literal(typed)
            return self._patched(lambda patch, _: patch.set(row.path, raw), self._layers)
        if (wiring_edits := self._wiring_edits(self._session.committed, row, typed)) is not None:
            return wiring_edits
        change = self._typing(writer, typed, may_unset=not self.wiring_key(row))
        return self._patched(change, self._layers_with(row.path))

    @staticmethod
    def _typing(writer: FieldWriter, typed: str, *, may_unset: bool = True) -> _Change:
        if may_unset and not typed.strip():  # an emptied value is unset
            return writer.remove
        return lambda patch, layer: writer.set(patch, layer, typed)

    def _report_displaced(self, row: GridRow, writer: FieldWriter) -> None:
        if writer.displaced:
            message = f"Removed {listed(writer.displaced)}, which this {row.label} does not allow."
            self._session.status_message.emit(plain(message))

    def _offer_to_sharers(self, title: str, row: GridRow, change: _Change) -> None:
        """Offer a change of the weights' settings to the layers that share them and would differ."""
        snapshot, layers = self._session.committed, [index for index in self._layers if index is not None]
        if not layers or (holder := snapshot.message(layers[0]).by_key.get(row.path[0][0])) is None:
            return
        is_setting = holder.kind is Kind.MESSAGE and not holder.category
        if not (is_setting or holder.key == "param") or row.path[-1][0] == "name":
            return
        sharers = weight_sharers(snapshot, layers, row.path[0][1])
        try:
            edits = {index: self._patched(change, [index]) for index in sharers}
        except EDIT_ERRORS:  # they are written differently, so the same edit does not exist
            return
        if differing := [index for index in sharers if edits[index]]:
            rewrite = Rewrite(title, [edit for index in differing for edit in edits[index]])
            self.shared_edit_offered.emit(SharedEdit(snapshot, differing, rewrite))

    def _wiring_edits(self, snapshot: Snapshot, row: GridRow, typed: str) -> list[TextEdit] | None:
        """The edits for a new name, top or type, which change more than one value. None for other rows."""
        key, layer, slot = self.wiring_key(row), self._layers[0], row.path[-1][1] or 0
        if key == "top" and layer is None:
            node = snapshot.node(None).find(row.path)
            return list(rename_blob(snapshot, node.value_text.strip("\"'"), typed).edits) if node else None
        if layer is None:
            return None
        if key == "name":
            return list(rename_layer(snapshot, layer, typed).edits)
        if key == "top" and slot < len(snapshot.layers[layer].tops):
            return list(rename_top(snapshot, layer, slot, typed).edits)
        return self._type_edits(snapshot, typed.strip()) if key == "type" else None

    def _type_edits(self, snapshot: Snapshot, typed: str) -> list[TextEdit] | None:
        schema, indices = snapshot.schema, [index for index in self._layers if index is not None]
        kinds = schema.layer_types.values()
        kind = schema.layer_type(typed) or next(
            (k for k in kinds if typed.lower() in (k.name.lower(), k.v1.lower() or None)), None
        )
        if kind is None and (schema.proto or snapshot.layers[indices[0]].format is not Format.MODERN):
            return None
        if kind is None:
            suggestion = guess(typed, map(schema.spelling, kinds))
            raise EditError(
                f"{schema.dialect.title} has no layer type {typed}."
                + (f" Did you mean {suggestion.word}?" if suggestion else "")
            )
        return list(change_type(snapshot, indices, kind).edits)
