"""The value that the framework uses for a field, whether the file, a default or another field decides it."""

from collections.abc import Callable, Sequence
from enum import Enum
from functools import partial
from typing import Any

from msgspec import Struct

from params.net.field_paths import fields_along, is_declared, written_path
from params.net.layer import Layer
from params.net.rules.loss import normalization_of
from params.net.rules.shape import chosen_axis, old_slice_axis
from params.net.snapshot import Snapshot
from params.schema.declarations.arrangement import ConcatParameter, SliceParameter
from params.schema.declarations.solver import SolverParameter
from params.schema.declarations.state import Phase
from params.schema.declarations.transformation import TransformationParameter
from params.schema.dialect import Dialect
from params.schema.fields import Field, Kind, message_of
from params.schema.reading import Reader
from params.schema.values import display_value, read_value
from params.schema.windows import Window, window_of
from params.schema.writing import entries_for
from params.syntax.literals import BadLiteral
from params.syntax.nodes import Node
from params.syntax.patch import EditError
from params.syntax.paths import FieldPath, as_path, format_path
from params.syntax.style import copies_of, inline

_NO_VALUE = (None, (), "")


class Origin(Enum):
    SET = "set"  # the file gives it
    DEFAULT = "default"
    DERIVED = "derived"  # another field, the layer's type or the phase decides it


class EffectiveValue(Struct, frozen=True):
    """The values in effect for one field, and where they come from."""

    field: Field | None  # None for a key that the dialect does not declare; its values are then raw text
    values: tuple[Any, ...]  # typed; empty if there is none, and several only for a repeated field
    origin: Origin
    nodes: tuple[Node, ...] = ()  # where the values are written, if they are set

    @property
    def texts(self) -> list[str]:
        """Each value as a person would type it."""
        if self.field is None:
            return list(self.values)
        if self.field.kind is not Kind.MESSAGE:
            return [display_value(self.field, value) for value in self.values]
        if self.nodes:
            return [" ".join(map(inline, copies_of(node.entry.children))) for node in self.nodes]
        texts = (" ".join(map(inline, entries_for(block, self.field.message))) for block in self.values)
        return [text for text in texts if text]


def effective_value(snapshot: Snapshot, layer: int | None, path: FieldPath | str) -> EffectiveValue:
    """The value in effect for a field of a layer or, with None, of the file's top level.

    Raises EditError if there is no such field or list element, or if what is written cannot be read.
    """
    path = written_path(snapshot, layer, as_path(path))
    block, message = snapshot.node(layer), snapshot.message(layer)
    nodes = block.find_all(path)
    if nodes and not is_declared(message, path):
        return EffectiveValue(None, tuple(node.value_text for node in nodes), Origin.SET, tuple(nodes))
    fields = fields_along(message, path)
    field = fields[-1]
    if not nodes:
        nodes = [node for key in field.aliases for node in block.find_all((*path[:-1], (key, path[-1][1])))]
    if field.key == "use_imagedb_mean" and block.find_all((*path[:-1], ("mean_file", None))):
        return EffectiveValue(field, (True,), Origin.DERIVED)  # MyCaffe sets it, whatever the file says
    if nodes and not any(step.ignored for step in fields):
        used = tuple(nodes if field.repeated else nodes[:1])
        return EffectiveValue(field, tuple(_read(field, node) for node in used), Origin.SET, used)
    if derived := derived_values(snapshot, [layer], fields)[0]:
        return EffectiveValue(field, derived, Origin.DERIVED)
    _, missing = block.trace(path)
    _require_place_in_list(snapshot, layer, path, missing, fields)
    return EffectiveValue(field, default_values(fields, block_is_missing=len(missing) > 1), Origin.DEFAULT)


def solver_type_name(node: Node) -> str:
    """The `type` that an old `solver_type` stands for."""
    fields = message_of(SolverParameter, Dialect.CAFFE).by_key
    try:
        old = read_value(fields["solver_type"], node.literal or "?").name
    except BadLiteral as bad:
        raise EditError(f"solver_type: {bad}.") from bad
    return next(option.name for option in fields["type"].options if option.name.upper() == old)


def _read(field: Field, node: Node) -> Any:
    if field.kind is Kind.MESSAGE and not node.literal:
        return Reader(node.document.text[node.base : node.end]).block(field.message, node.entry.children)
    if not node.literal:
        raise EditError(f"{field.key} has no value.")
    try:
        return read_value(field, node.literal)
    except BadLiteral as bad:
        raise EditError(f"{field.key}: {bad}.") from bad


def _require_place_in_list(
    snapshot: Snapshot, layer: int | None, path: FieldPath, missing: FieldPath, fields: list[Field]
) -> None:
    """Raise EditError if the steps of a path that the file lacks name an element that does not exist."""
    if missing and missing[0][0] == "param" and (missing[0][1] or 0) < learned_blob_count(snapshot, layer):
        missing = (("param", None), *missing[1:])  # a learned blob without a param block has its defaults
    past_end_of_list = any(index for _, index in missing)
    in_empty_list = missing and missing[0][1] == 0 and fields[-len(missing)].default == ()
    if past_end_of_list or in_empty_list:
        raise EditError(f"There is no {format_path(path)}.")


def default_values(fields: Sequence[Field], *, block_is_missing: bool) -> tuple[Any, ...]:
    """The default of the last of `fields`. Each of the others is the block that holds the next."""
    field = fields[-1]
    default = field.default
    # A block that is left out can have a default of its own, such as MyCaffe's xavier filler.
    if block_is_missing and fields[-2].default and field.attribute:
        inherited = getattr(fields[-2].default, field.attribute)
        if inherited not in _NO_VALUE:
            if field.holds_list:
                return tuple(inherited)
            default = inherited
    return () if default in _NO_VALUE else (default,)


def learned_blob_count(snapshot: Snapshot, layer: int | None) -> int:
    outcome = None if layer is None else snapshot.outcomes[layer]
    return len(outcome.weights or ()) if outcome else 0


def derived_values(
    snapshot: Snapshot, layers: Sequence[int | None], fields: Sequence[Field]
) -> list[tuple[Any, ...]]:
    """For each layer, the values of an unset field that follows another field, the type or the phase.

    They are empty where the default applies.
    """
    if None in layers:
        is_solver_type = [field.key for field in fields] == ["type"]
        if is_solver_type and snapshot.dialect is not Dialect.MYCAFFE:
            old = snapshot.node(None).find("solver_type")
            return [(solver_type_name(old),) if old else ()]
    elif derive := _derivation(snapshot, fields):
        return [tuple(derive(snapshot.layers[index])) for index in layers if index is not None]
    return [()] * len(layers)


def _derivation(snapshot: Snapshot, fields: Sequence[Field]) -> Callable[[Layer], Sequence[object]] | None:
    """How a layer's value for a field is worked out. None for the many fields that only have a default."""
    mycaffe = snapshot.dialect is Dialect.MYCAFFE
    match [field.key for field in fields]:
        case ["name"]:
            return lambda layer: [layer.name] if layer.name else []
        case ["loss_param", "normalization"]:
            return lambda layer: [normalization_of(layer)]
        case [_, "use_global_stats"]:
            return lambda layer: [layer.phase_in(snapshot.state.phase) is not Phase.TRAIN]
        case ["transform_param", "use_imagedb_mean"]:
            return lambda layer: [True] if layer.settings(TransformationParameter).mean_file else []
        case ["concat_param", "axis"]:
            return lambda layer: [chosen_axis(None, layer.settings(ConcatParameter).concat_dim)]
        case ["slice_param", "axis"]:
            return lambda layer: [chosen_axis(None, old_slice_axis(layer.settings(SliceParameter), mycaffe))]
        case [_, _] if window := window_of(fields[0].message, fields[1]):
            return partial(_from_other_form, window, fields[0], fields[1])
    return None


def _from_other_form(window: Window, holder: Field, field: Field, layer: Layer) -> Sequence[object]:
    """`pad_h` from `pad`, `pad` from `pad_h` and `pad_w`, and likewise for any size that has two forms."""
    block = getattr(layer.parameter, holder.attribute or "", None)
    if field is window.square:
        height, width = _given(block, window.height), _given(block, window.width)
        if not (height and width):
            return ()
        return height if height == width else height + width
    listed = _given(block, window.square)
    return listed[-1:] if field is window.width and window.per_axis else listed[:1]


def _given(block: object, field: Field) -> tuple[object, ...]:
    value = getattr(block, field.attribute or "", field.unset)
    if value == field.unset:
        return ()
    return value if isinstance(value, tuple) else (value,)
