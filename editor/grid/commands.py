"""The edits that the property grid makes to the selected layers."""

import re
from collections.abc import Callable, Sequence

from editor.grid.row import MIXED, GridRow, Role
from editor.grid.rows import distinct_layers
from editor.grid.stepping import Value, ValuesByLayer
from editor.session import Session
from params.net.layer import Format
from params.net.snapshot import Snapshot
from params.rewrites.adding import change_type
from params.rewrites.copying import paste_block
from params.rewrites.naming import blob_names, fresh_name, rename_blob, rename_layer, rename_top
from params.rewrites.values import checked_literal, set_literal
from params.schema.fields import Field, Kind
from params.schema.spelling import guess
from params.schema.values import literal_from_input, spell_value
from params.syntax.edits import TextEdit
from params.syntax.literals import BadLiteral
from params.syntax.nodes import Node
from params.syntax.patch import EditError, Patch
from params.syntax.paths import FieldPath
from params.syntax.style import NewEntry

EDIT_ERRORS = (EditError, BadLiteral)
_LIST_SEPARATOR = re.compile(r"\s*[,×]\s*|(?<=\d)(?<!\b0)x|\s+")  # the x of 3x5, but not of 0x10


def takes_whole_list(row: GridRow) -> bool:
    """Whether the list is typed as one text. Only integers are: `0,5` could be a decimal comma."""
    return (
        row.role is Role.LIST and row.field is not None and row.field.kind is Kind.INT and len(row.nodes) > 1
    )


def is_editable(row: GridRow) -> bool:
    return (
        row.scalar_field is not None
        or takes_whole_list(row)
        or (row.role is Role.UNKNOWN and not row.build_children)
    )


class GridCommands:
    """Turns a change to a row into text edits on every selected layer, and applies them as one undo step.

    With no layer selected it edits the file's top level. A change that cannot be made raises one of
    `EDIT_ERRORS`, with the reason.
    """

    def __init__(self, session: Session) -> None:
        self._session = session

    @property
    def _layers(self) -> list[int | None]:
        """The selected layers that have a block in the file, or `[None]` for the top level."""
        snapshot = self._session.committed
        return [index for index in self._session.selection if snapshot.layers[index].entry] or [None]

    def wiring_key(self, row: GridRow) -> str:
        """`name`, `type`, `top` or `bottom` where the row is that field of a layer."""
        keys = tuple(key for key, _ in row.path)
        if self._layers == [None]:
            return "top" if keys == ("input",) else ""
        return keys[-1] if keys in (("name",), ("type",), ("top",), ("bottom",), ("layer", "name")) else ""

    def suggestions(self, row: GridRow) -> list[str]:
        snapshot, key = self._session.committed, self.wiring_key(row)
        if key == "type":
            return sorted(map(snapshot.schema.spelling, snapshot.schema.layer_types.values()), key=str.lower)
        earlier = snapshot.layers[: self._layers[0]] if key == "bottom" else ()
        return list(dict.fromkeys(top for layer in reversed(earlier) for top in layer.tops))

    def values_by_layer(self, row: GridRow) -> ValuesByLayer:
        """What each selected layer has in this row, set or by default. Empty where they all agree."""
        if row.text != MIXED or len(row.texts) < 2:
            return {}
        snapshot, layers = self._session.snapshot, [index for index in self._layers if index is not None]
        texts = dict(zip(distinct_layers(snapshot, layers), row.texts, strict=True))
        return {index: texts[snapshot.layers[index].signature] for index in layers}

    def preview_edits(self, row: GridRow, typed: Value | None) -> None:
        """Show a value without committing it; None ends the preview. Wiring is checked but not shown."""
        edits = [] if typed is None else self._edits(row, typed)
        self._session.preview_edits(edits, show=not self.wiring_key(row))

    def commit(self, row: GridRow, typed: Value) -> None:
        self._session.apply(f"Set {row.path[-1][0]}", self._edits(row, typed))

    def reset(self, row: GridRow, parts: Sequence[GridRow]) -> None:
        """Unset `parts`, which are `row` itself or some of the rows below it."""

        def remove(patch: Patch, layer: int | None) -> None:
            for part in reversed(parts):  # from the back, so that the indices of a list stay right
                patch.remove(part.path)

        self._apply(f"{'Remove' if row.is_element else 'Reset'} {row.path[-1][0]}", remove)

    def add(self, row: GridRow) -> None:
        """Append a copy of its last element to a list, or a default to an empty one."""
        field = row.field
        assert field is not None
        *above, (key, _) = row.path
        path = (*above, (key, None))

        def append(patch: Patch, layer: int | None) -> None:
            patch.add(path, self._new_element(row, field, patch.block.find_all(path)))

        self._apply(f"Add {key}", append)

    def move(self, row: GridRow, to: int) -> None:
        self._apply(f"Reorder {row.path[-1][0]}", lambda patch, _: patch.move(row.path, to))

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
        if row and is_editable(row) and "{" not in text:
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

    def _apply(self, title: str, change: Callable[[Patch, int | None], object]) -> None:
        self._session.commit_requested.emit()
        self._session.apply(title, self._patched(change))

    def _patched(self, change: Callable[[Patch, int | None], object]) -> list[TextEdit]:
        edits = []
        for layer in self._layers:
            patch = Patch(self._session.committed.node(layer))
            change(patch, layer)
            edits += patch.edits()
        return edits

    def _edits_by_layer(self, row: GridRow, values: ValuesByLayer) -> list[TextEdit]:
        snapshot, edits = self._session.committed, []
        assert row.field is not None
        for layer, text in values.items():
            patch = Patch(snapshot.node(layer))
            set_literal(patch, snapshot.message(layer), row.path, literal_from_input(row.field, text))
            edits += patch.edits()
        return edits

    def _edits(self, row: GridRow, typed: Value) -> list[TextEdit]:
        if not isinstance(typed, str):
            return self._edits_by_layer(row, typed)
        snapshot, field = self._session.committed, row.field
        if field is None:
            raw = checked_literal(typed)
            return self._patched(lambda patch, _: patch.set(row.path, raw))
        if takes_whole_list(row):
            literals = [literal_from_input(field, word) for word in _LIST_SEPARATOR.split(typed.strip())]
            return self._patched(lambda patch, _: patch.set_all(row.path, literals))
        if (wiring_edits := self._wiring_edits(snapshot, row, typed)) is not None:
            return wiring_edits
        if not typed.strip() and not self.wiring_key(row):  # an emptied value is unset
            return self._patched(lambda patch, _: patch.remove(row.path))
        literal = literal_from_input(field, typed)
        return self._patched(
            lambda patch, layer: set_literal(patch, snapshot.message(layer), row.path, literal)
        )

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
