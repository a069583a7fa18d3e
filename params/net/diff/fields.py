"""The fields in which two layers, or the top levels of two files, differ."""

import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import zip_longest
from typing import Any

from msgspec import Struct

from params.net.effective import effective_value
from params.net.snapshot import Snapshot
from params.schema.declarations.filler import FillerParameter
from params.schema.declarations.kernel import PoolingParameter
from params.schema.declarations.learning import ParamSpec
from params.schema.dialect_hints import ROUNDING_SPELLINGS
from params.schema.fields import Field, Kind, Message
from params.schema.values import display_value
from params.schema.windows import window_of
from params.schema.writing import entries_for
from params.syntax.patch import EditError
from params.syntax.style import inline

# Fields that only say in an older way what another field says.
_NEWER_FIELD = {
    "concat_dim": "axis",
    "slice_dim": "axis",
    "normalize": "normalization",
    "solver_type": "type",
}
_REFUSAL_CODES = ("bad-value", "both-forms", "solver-setting")
_HAVE_OLDER_FORMS = {"concat_param.axis", "slice_param.axis", "loss_param.normalization", "type"}
# These are compared as wiring and as layers, not as values.
_STRUCTURE = frozenset(("name", "type", "bottom", "top"))
_NET_STRUCTURE = frozenset(("layer", "layers", "input", "input_shape", "input_dim"))
_UNSET = (None, (), "")


class FieldChange(Struct, frozen=True):
    """One field whose value in effect differs."""

    path: str
    old: object  # as JSON holds it: a number, a bool, text, a list of these, or None if there is no value
    new: object
    undo: tuple[tuple[str, object], ...] = ()  # the values to set in the new file to give it the old meaning


class Side(Struct, frozen=True):
    """A block of one of the two files, and the layer that holds it."""

    snapshot: Snapshot
    layer: int | None
    block: Any
    message: Message
    is_implied: bool = False  # left out, where that means other values than an empty block

    def field(self, attribute: str) -> Field | None:
        return self.message.by_attribute.get(attribute)

    def raw(self, attribute: str) -> Any:
        return getattr(self.block, attribute, None)

    def value(self, attribute: str) -> Any:
        """The attribute, or the dialect's default for it."""
        value, field = self.raw(attribute), self.field(attribute)
        return field.default if field and value in (None, ()) else value

    def inside(self, field: Field, block: Any) -> "Side":
        """A block of this one, which takes its defaults if the file leaves it out."""
        own = self.field(field.attribute or "") or field
        values = block or own.default or own.message.defaults
        return Side(self.snapshot, self.layer, values, own.message, bool(own.default and not block))


def layer_changes(old: Snapshot, old_index: int, new: Snapshot, new_index: int) -> list[FieldChange]:
    """The settings that differ. The name, the type, the bottoms and the tops are left to the caller."""
    first, second = (
        Side(net, index, net.layers[index].parameter, net.schema.layer)
        for net, index in ((old, old_index), (new, new_index))
    )
    return list(_block_changes(first, second, prefix="", skipped=_STRUCTURE))


def top_level_changes(old: Snapshot, new: Snapshot) -> list[FieldChange]:
    first, second = (Side(net, None, net.contents.top_level, net.message(None)) for net in (old, new))
    return list(_block_changes(first, second, prefix="", skipped=_NET_STRUCTURE))


def _block_changes(old: Side, new: Side, prefix: str, skipped: Iterable[str] = ()) -> Iterator[FieldChange]:
    same_rules = old.snapshot.schema is new.snapshot.schema
    fields = (
        new.message.by_attribute if same_rules else {**old.message.by_attribute, **new.message.by_attribute}
    )
    if isinstance(new.block, PoolingParameter):
        yield from _rounding_change(old, new, prefix)
        skipped = ROUNDING_SPELLINGS
    for attribute, field in fields.items():
        if attribute in skipped:
            continue
        path = prefix + field.key
        if attribute in _NEWER_FIELD:
            yield from _older_form_change(old, new, field, path)
            continue
        if not same_rules and _is_only_a_default(old, new, attribute):
            continue
        if field.kind is Kind.MESSAGE:
            if old.raw(attribute) != new.raw(attribute) or not same_rules:
                yield from _nested_changes(old, new, field, path, is_own_block=not prefix)
        elif window_of(new.message, field) or window_of(old.message, field):
            if field.sides:
                yield from _window_change(old, new, field, prefix)
        else:
            yield from _value_change(old, new, field, prefix)


def _older_form_change(old: Side, new: Side, field: Field, path: str) -> Iterator[FieldChange]:
    """An older field counts through its newer one. It counts by itself where the framework refuses it."""
    before, after = old.raw(field.attribute or ""), new.raw(field.attribute or "")
    if before != after and (_is_refused(old, path) or _is_refused(new, path)):
        undo = None if before == field.unset else before
        yield FieldChange(path, _plain(field, before), _plain(field, after), ((path, undo),))


def _is_refused(side: Side, path: str) -> bool:
    return any(
        problem.code in _REFUSAL_CODES and ".".join(key for key, _ in problem.path) == path
        for problem in side.snapshot.problems_by_layer.get(side.layer, ())
    )


def _is_only_a_default(old: Side, new: Side, attribute: str) -> bool:
    """Whether neither file sets a field that only one of their dialects has, or gives a default."""
    fields = old.field(attribute), new.field(attribute)
    if any(
        field and side.raw(attribute) != field.unset for side, field in zip((old, new), fields, strict=True)
    ):
        return False
    return None in fields or (old.value(attribute) is None) != (new.value(attribute) is None)


def _nested_changes(
    old: Side, new: Side, field: Field, path: str, is_own_block: bool
) -> Iterator[FieldChange]:
    attribute = field.attribute or ""
    before, after = old.raw(attribute), new.raw(attribute)
    if field.holds_list:
        pairs = [(f"{path}[{at}]", *pair) for at, pair in enumerate(zip_longest(before or (), after or ()))]
    elif before or after or _is_read_by(old, attribute) or _is_read_by(new, attribute):
        pairs = [(path, before, after)]
    else:
        return
    # Leaving out one of these means its defaults. Leaving out another, such as an include rule, means more.
    has_defaults = field.message.cls in (ParamSpec, FillerParameter) or (
        is_own_block and new.layer is not None and not field.holds_list
    )
    for place, first, second in pairs:
        if (first and second) or (has_defaults and not _goes_with_type(old, new, attribute)):
            inner = (
                old.inside(field, first or _implied(old, field)),
                new.inside(field, second or _implied(new, field)),
            )
            yield from _block_changes(*inner, prefix=f"{place}.")
        else:
            texts = _block_text(old.field(attribute), first), _block_text(new.field(attribute), second)
            yield FieldChange(place, *texts, ((place, first),))


def _goes_with_type(old: Side, new: Side, attribute: str) -> bool:
    """Whether the block came or went with a new layer type. Its defaults mean nothing to the other type."""
    if old.layer is None or new.layer is None:
        return False
    before, after = old.snapshot.layers[old.layer], new.snapshot.layers[new.layer]
    if before.type_name == after.type_name:
        return False
    if attribute == "param":  # those of statistics and those of learned blobs are not counterparts
        return before.traits.holds_statistics != after.traits.holds_statistics
    return any(
        one.raw(attribute) and _is_read_by(one, attribute) and not _is_read_by(other, attribute)
        for one, other in ((old, new), (new, old))
    )


def _is_read_by(side: Side, attribute: str) -> bool:
    """Whether the layer reads this block, whose defaults may then differ between dialects."""
    if side.layer is None:
        return False
    return attribute in side.snapshot.schema.blocks(side.snapshot.layers[side.layer].traits)


def _implied(side: Side, field: Field) -> ParamSpec | None:
    """The `param` block that the framework supplies for statistics, which are never learned."""
    holds_statistics = side.layer is not None and side.snapshot.layers[side.layer].traits.holds_statistics
    return ParamSpec(lr_mult=0) if holds_statistics and field.message.cls is ParamSpec else None


def _value_change(old: Side, new: Side, field: Field, prefix: str) -> Iterator[FieldChange]:
    attribute, path = field.attribute or "", prefix + field.key
    before, after = old.value(attribute), new.value(attribute)
    older = [key for key, newer in _NEWER_FIELD.items() if newer == attribute and new.field(key)]
    if path in _HAVE_OLDER_FORMS or (
        attribute == "use_global_stats" and not _trains(old) and not _trains(new)
    ):
        before, after = _derived(old, path, before), _derived(new, path, after)
    if attribute == "dilation":  # one value stands for every axis
        before, after = _sizes(before), _sizes(after)
    if before == after or _comparable(before) == _comparable(after):
        return
    own = new.field(attribute)
    left_out = before in _UNSET or (own and not older and not new.is_implied and before == own.default)
    undo = ((path, None if left_out else before), *((prefix + key, None) for key in older))
    yield FieldChange(path, _plain(old.field(attribute) or field, before), _plain(field, after), undo)


def _trains(side: Side) -> bool:
    """Whether the net is also run in TRAIN, where a value that follows the phase is another one."""
    return bool(side.snapshot.contents.layer_index.of_kind(lambda kind: kind.is_loss))


def _derived(side: Side, path: str, otherwise: Any) -> Any:
    with suppress(EditError):  # the dialect lacks the field, or it cannot be read
        return next(iter(effective_value(side.snapshot, side.layer, path).values), otherwise)
    return otherwise


def _window_change(old: Side, new: Side, square: Field, prefix: str) -> Iterator[FieldChange]:
    """`pad: 1`, `pad: 1 pad: 1` and `pad_h: 1 pad_w: 1` are one value."""
    assert square.sides is not None
    attributes = square.attribute or "", square.sides.height, square.sides.width

    def sizes(side: Side) -> tuple[int, ...]:
        height, width = map(side.raw, attributes[1:])
        return _sizes((height or 0, width or 0) if height or width else side.value(attributes[0]))

    if (before := sizes(old)) != (after := sizes(new)):
        undo = tuple(
            (prefix + field.key, None if old.raw(name) in _UNSET else old.raw(name))
            for name in attributes
            if (field := new.field(name))
        )
        yield FieldChange(prefix + square.key, _plain(square, before), _plain(square, after), undo)


def _sizes(value: Any) -> tuple[int, ...]:
    """A size for each axis, or just one if they are all equal."""
    sizes = value if isinstance(value, tuple) else (value,)
    return sizes[:1] if len(set(sizes)) == 1 else sizes


def _rounding_change(old: Side, new: Side, prefix: str) -> Iterator[FieldChange]:
    """Each dialect has a field of its own for it."""
    before, after = old.block.rounds_up, new.block.rounds_up
    if before == after:
        return
    # A user's caffe.proto may have no such field. Then the other file has it, since that one rounds down.
    side = new if any(map(new.field, ROUNDING_SPELLINGS)) else old
    fields = {key: field for key in ROUNDING_SPELLINGS if (field := side.field(key))}
    written = (
        key for key, field in fields.items() if old.raw(key) != field.unset or new.raw(key) != field.unset
    )
    key = next(written, next(iter(fields)))
    down, up = ROUNDING_SPELLINGS[key]
    undo: dict[str, object] = {prefix + other: None for other in fields}
    if not before:
        undo[prefix + key] = down
    yield FieldChange(prefix + key, up if before else down, up if after else down, tuple(undo.items()))


def _comparable(value: Any) -> Any:
    """The value as the framework holds it: `0.1` and `0.10000000149` are one 32-bit float."""
    if isinstance(value, tuple):
        return tuple(map(_comparable, value)) or None
    if isinstance(value, float):
        with suppress(OverflowError):
            return struct.pack("f", value + 0.0)
    return None if value == "" else value


def _plain(field: Field, value: Any) -> object:
    if value in _UNSET:
        return None
    if isinstance(value, tuple):
        return _plain(field, value[0]) if len(value) == 1 else [_plain(field, one) for one in value]
    return display_value(field, value) if field.kind in (Kind.ENUM, Kind.STRING) else value


def _block_text(field: Field | None, block: Any) -> str | None:
    if field is None or block is None:
        return None
    return " ".join(("{", *map(inline, entries_for(block, field.message)), "}"))
