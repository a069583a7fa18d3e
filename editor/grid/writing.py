"""Changing one row's field in the text of one layer."""

from collections.abc import Sequence
from contextlib import suppress

from editor.grid.row import GridRow
from editor.grid.typed import number_literal, number_literals
from editor.session import Session
from params.net.effective import effective_value
from params.rewrites.modes import settle_conflicts
from params.rewrites.sides import set_side, set_sizes
from params.rewrites.values import set_literal
from params.schema.fields import Field
from params.schema.values import literal_from_input, read_value
from params.schema.windows import Window, window_of
from params.syntax.literals import BadLiteral
from params.syntax.nodes import Node
from params.syntax.patch import EditError, Patch
from params.syntax.style import NewEntry


class FieldWriter:
    """Sets, removes or reverts the field of a row, in a patch of each layer that it is given.

    It looks at the text as last saved, so that a value which is changed and changed back leaves no trace.
    """

    def __init__(self, session: Session, row: GridRow) -> None:
        assert row.field is not None
        assert row.owner is not None
        self._session, self._row = session, row
        self._field: Field = row.field
        self._owner = row.owner
        self._block = row.path[:-1]
        self._is_mode = any(
            condition.conflicts and condition.attribute == row.field.attribute
            for field in row.owner.fields
            for condition in field.conditions
        )
        self.displaced: dict[str, None] = {}  # the keys that were removed because they conflict

    def set(self, patch: Patch, layer: int | None, typed: str) -> None:
        row, field = self._row, self._field
        if row.takes_several:
            literals = number_literals(field, typed)
        else:
            literals = [(number_literal if row.number_field else literal_from_input)(field, typed)]
        self._add_earlier_blocks(patch)
        window = window_of(self._owner, field)
        if window and (row.sides or row.side is not None or field is not window.square):
            self._set_window(patch, layer, window, literals)
        elif row.takes_several:
            patch.set_all(row.path, literals)
        elif row.is_switch and self._is_saved_value(patch, layer, literals[0]):
            self._restore(patch, layer)
        else:
            set_literal(patch, self._session.committed.message(layer), row.path, literals[0])
        self._settle(patch, layer)

    def remove(self, patch: Patch, layer: int | None) -> None:
        for path in self._row.paths:
            patch.remove(path)
        self._settle(patch, layer)

    def revert(self, patch: Patch, layer: int | None) -> None:
        """Make the field as it was when the file was last saved."""
        self._restore(patch, layer)
        self._settle(patch, layer)

    def _add_earlier_blocks(self, patch: Patch) -> None:
        """Write an empty `param[0]` where `param[1]` is set first, since blocks count by their place."""
        for depth, (key, index) in enumerate(self._block):
            list_path = (*self._block[:depth], (key, None))
            for _ in range(len(patch.block.find_all(list_path)), index or 0):
                patch.add(list_path, ())

    def _set_window(self, patch: Patch, layer: int | None, window: Window, literals: Sequence[str]) -> None:
        if self._field is not window.square:
            side = (window.height, window.width).index(self._field)
            set_side(patch, self._block, window, side, literals[0], as_pair=True)
            return
        saved = self._saved_block(layer)
        was_pair = bool(saved and saved.values(window.height.key) and not saved.values(window.square.key))
        if self._row.side is not None and len(literals) == 1:
            set_side(patch, self._block, window, self._row.side, literals[0], as_pair=was_pair)
        else:
            set_sizes(patch, self._block, window, literals, as_pair=was_pair)

    def _is_saved_value(self, patch: Patch, layer: int | None, literal: str) -> bool:
        """Whether a literal takes a field that is written back to the value in effect when last saved."""
        saved_layer = None if layer is None else self._session.saved_layer(layer)
        if (layer is not None and saved_layer is None) or not patch.block.find(self._row.path):
            return False
        with suppress(EditError, BadLiteral):  # the saved file had no such element, or an unreadable value
            saved = effective_value(self._session.saved, saved_layer, self._row.path)
            may_be_restored = bool(saved.nodes) or not (self._field.required or self._row.is_element)
            return may_be_restored and saved.values == (read_value(self._field, literal),)
        return False

    def _restore(self, patch: Patch, layer: int | None) -> None:
        saved = self._saved_layer(layer)
        for path in self._row.paths:
            entries = [NewEntry.of(node.entry)[0] for node in saved.find_all(path)] if saved else []
            if not entries:
                patch.remove(path)
            elif self._row.is_element:
                patch.set(path, entries[0].value)
            else:
                patch.merge(self._block, entries)
        for depth in range(len(self._block), 0, -1):  # blocks that were written only to hold the field
            path = self._block[:depth]
            block, is_in_list = patch.block.find(path), path[-1][1] is not None
            if block is None or is_in_list or block.value_text[1:-1].strip() or (saved and saved.find(path)):
                break
            patch.remove(path)

    def _settle(self, patch: Patch, layer: int | None) -> None:
        if self._is_mode:
            before = self._session.committed.node(layer).find(self._block)
            removed = settle_conflicts(patch, self._block, self._owner, before, self._saved_block(layer))
            self.displaced |= dict.fromkeys(removed)

    def _saved_layer(self, layer: int | None) -> Node | None:
        if layer is None:
            return self._session.saved.node(None)
        index = self._session.saved_layer(layer)
        return None if index is None else self._session.saved.node(index)

    def _saved_block(self, layer: int | None) -> Node | None:
        saved = self._saved_layer(layer)
        return saved.find(self._block) if saved else None
