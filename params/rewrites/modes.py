"""Settling the fields that conflict with a block's mode, such as a kernel with `global_pooling`."""

from params.schema.conditions import conditions_of, rules_out
from params.schema.fields import Field, Message
from params.schema.values import spell_value
from params.schema.windows import window_of
from params.syntax.nodes import Node
from params.syntax.patch import Patch
from params.syntax.paths import FieldPath
from params.syntax.style import NewEntry


def settle_conflicts(
    patch: Patch, path: FieldPath, message: Message, before: Node | None, saved: Node | None
) -> list[str]:
    """Finish a change to the block at `path`, which was `before`. Returns the keys that were removed.

    What the change rules out is removed. What it allows again comes back as the block `saved` has it or,
    if it is needed and was not saved, with a value to start from.
    """
    ruled_out_before, ruled_out = _ruled_out(message, before), _ruled_out(message, patch.block.find(path))
    removed = []
    for field in ruled_out:
        if field not in ruled_out_before and patch.block.find_all((*path, (field.key, None))):
            patch.remove((*path, (field.key, None)))
            removed.append(field.key)
    # A size that is given in either form needs nothing put back.
    freed = [f for f in ruled_out_before if f not in ruled_out and not _is_given(patch, path, message, f)]
    if saved and freed:
        ruled_out_when_saved = _ruled_out(message, saved)
        keys = {field.key for field in freed if field not in ruled_out_when_saved}
        patch.merge(
            path, [e for node in saved.children() if node.key in keys for e in NewEntry.of(node.entry)]
        )
    for field in freed:
        start = next((c.starts_at for c in field.conditions if c.starts_at is not None), None)
        if start is not None and not _is_given(patch, path, message, field):
            patch.set((*path, (field.key, None)), spell_value(field, start))
    return removed


def _ruled_out(message: Message, block: Node | None) -> list[Field]:
    """The fields that a block must not give in its present mode."""
    return [
        field
        for field in message.fields
        if any(
            condition.conflicts
            and rules_out(condition, mode, block.values(mode.key) if block else (), mode.default)
            for condition, mode in conditions_of(message, field)
        )
    ]


def _is_given(patch: Patch, path: FieldPath, message: Message, field: Field) -> bool:
    window = window_of(message, field)
    forms = (window.square, window.height, window.width) if window else (field,)
    return any(patch.block.find_all((*path, (form.key, None))) for form in forms)
