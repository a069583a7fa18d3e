"""The value that the framework uses for a field, whether the file, a default or another field decides it."""

from collections.abc import Sequence
from enum import Enum
from typing import Any

from msgspec import Struct

from params.net.field_paths import fields_along, is_declared, written_path
from params.net.rules.convolution import LIST_KEYS
from params.net.rules.loss import normalization_of
from params.net.rules.shape import chosen_axis, old_slice_axis
from params.net.snapshot import Snapshot
from params.schema.declarations.arrangement import ConcatParameter, SliceParameter
from params.schema.declarations.kernel import KernelParameter
from params.schema.declarations.solver import SolverParameter
from params.schema.declarations.state import Phase
from params.schema.dialect import Dialect
from params.schema.fields import Field, Kind, message_of
from params.schema.reading import Reader
from params.schema.values import display_value, read_value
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
    if derived := _derived_values(snapshot, layer, [step.key for step in fields]):
        return EffectiveValue(field, tuple(derived), Origin.DERIVED)
    return EffectiveValue(field, _default_values(snapshot, layer, path, fields), Origin.DEFAULT)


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


def _default_values(
    snapshot: Snapshot, layer: int | None, path: FieldPath, fields: list[Field]
) -> tuple[Any, ...]:
    _, missing = snapshot.node(layer).trace(path)
    if missing and missing[0][0] == "param" and (missing[0][1] or 0) < _learned_blob_count(snapshot, layer):
        missing = (("param", None), *missing[1:])  # a learned blob without a param block has its defaults
    past_end_of_list = any(index for _, index in missing)
    in_empty_list = missing and missing[0][1] == 0 and fields[-len(missing)].default == ()
    if past_end_of_list or in_empty_list:
        raise EditError(f"There is no {format_path(path)}.")
    field = fields[-1]
    default = field.default
    # A block that is left out can have a default of its own, such as MyCaffe's xavier filler.
    if len(missing) > 1 and fields[-2].default and field.attribute:
        inherited = getattr(fields[-2].default, field.attribute)
        if inherited not in _NO_VALUE:
            if field.holds_list:
                return tuple(inherited)
            default = inherited
    return () if default in _NO_VALUE else (default,)


def _learned_blob_count(snapshot: Snapshot, layer: int | None) -> int:
    outcome = None if layer is None else snapshot.outcomes[layer]
    return len(outcome.weights or ()) if outcome else 0


def _derived_values(snapshot: Snapshot, index: int | None, keys: list[str]) -> Sequence[object]:
    """The values of an unset field that follows another field, the layer's type or the phase."""
    mycaffe = snapshot.dialect is Dialect.MYCAFFE
    if index is None:
        if keys == ["type"] and not mycaffe and (old := snapshot.node(None).find("solver_type")):
            return [solver_type_name(old)]
        return ()
    layer = snapshot.layers[index]
    match keys:
        case ["name"] if layer.name:
            return [layer.name]
        case ["loss_param", "normalization"]:
            return [normalization_of(layer)]
        case [_, "use_global_stats"]:
            return [layer.phase_in(snapshot.state.phase) is not Phase.TRAIN]
        case ["concat_param", "axis"]:
            return [chosen_axis(None, layer.settings(ConcatParameter).concat_dim)]
        case ["slice_param", "axis"]:
            return [chosen_axis(None, old_slice_axis(layer.settings(SliceParameter), mycaffe))]
        case [block, key] if isinstance(window := getattr(layer.parameter, block, None), KernelParameter):
            return _from_other_form(window, key)
    return ()


def _from_other_form(window: KernelParameter, key: str) -> Sequence[int]:
    """`pad_h` from `pad`, `pad` from `pad_h` and `pad_w`, and likewise for the kernel and the stride."""
    for setting, list_key in LIST_KEYS.items():
        listed, height, width = window.forms(setting)
        if key == f"{setting}_h":
            return listed[:1]
        if key == f"{setting}_w":
            return listed[-1:]
        if key == list_key and height is not None and width is not None:
            return [height] if height == width else [height, width]
    return ()
