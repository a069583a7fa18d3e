"""The value that a field comes to, whether the file, a default or another field decides it."""

from collections.abc import Sequence

from params.net.rules.arrangement import chosen_axis, old_slice_axis
from params.net.rules.convolution import LIST_KEYS
from params.net.rules.loss import normalization_of
from params.net.snapshot import Snapshot
from params.rewrites.upgrade import solver_type_name
from params.rewrites.values import fields_along, is_declared, own_path
from params.schema.declarations.arrangement import ConcatParameter, SliceParameter
from params.schema.declarations.kernel import KernelParameter
from params.schema.declarations.state import Phase
from params.schema.dialect import Dialect
from params.schema.fields import Field
from params.schema.reference import NOT_SET, default_text
from params.schema.values import display_value, read_value
from params.syntax.literals import BadLiteral
from params.syntax.nodes import Node
from params.syntax.patch import EditError
from params.syntax.paths import as_path, format_path
from params.syntax.style import copies_of, inline


def effective_values(snapshot: Snapshot, layer: int | None, written: str) -> list[str]:
    """What a field comes to, its default included: one text for each of its values."""
    path, block = own_path(snapshot, layer, as_path(written)), snapshot.node(layer)
    if (nodes := block.find_all(path)) and not is_declared(snapshot.message(layer), path):
        return [node.value_text for node in nodes]
    fields = fields_along(snapshot.message(layer), path)
    field = fields[-1]
    if not nodes and field.aliases:
        nodes = [node for key in field.aliases for node in block.find_all((*path[:-1], (key, path[-1][1])))]
    if nodes and not any(step.ignored for step in fields):
        return [_shown(field, node) for node in (nodes if field.repeated else nodes[:1])]
    if decided := _decided_elsewhere(snapshot, layer, [step.key for step in fields]):
        return [display_value(field, value) for value in decided]
    _, missing = block.trace(path)
    if missing and missing[0][0] == "param" and (missing[0][1] or 0) < _learned_blobs(snapshot, layer):
        missing = (("param", None), *missing[1:])
    if any(index for _, index in missing) or (
        missing and missing[0][1] == 0 and fields[-len(missing)].default == ()
    ):
        raise EditError(f"There is no {format_path(path)}.")
    if (
        len(missing) > 1 and (inherited := fields[-2].default) and field.attribute
    ):  # as MyCaffe's xavier filler
        return [display_value(field, getattr(inherited, field.attribute))]
    return [] if default_text(field) == NOT_SET else [default_text(field)]


def _learned_blobs(snapshot: Snapshot, layer: int | None) -> int:
    outcome = None if layer is None else snapshot.outcomes[layer]
    return len(outcome.weights or ()) if outcome else 0


def _decided_elsewhere(snapshot: Snapshot, index: int | None, keys: list[str]) -> Sequence[object]:
    """The values of an unset field that follows another form of itself, the layer's type or the phase."""
    if index is None:
        old = snapshot.node(None).find("solver_type")
        if keys == ["type"] and old and snapshot.dialect is not Dialect.MYCAFFE:
            return [solver_type_name(old)]
        return ()
    layer = snapshot.layers[index]
    match keys:
        case ["loss_param", "normalization"]:
            return [normalization_of(layer)]
        case [_, "use_global_stats"]:
            return [layer.phase_in(snapshot.state.phase) is not Phase.TRAIN]
        case ["concat_param", "axis"]:
            return [chosen_axis(None, layer.settings(ConcatParameter).concat_dim)]
        case ["slice_param", "axis"]:
            mycaffe = snapshot.dialect is Dialect.MYCAFFE
            return [chosen_axis(None, old_slice_axis(layer.settings(SliceParameter), mycaffe))]
        case [block, key] if isinstance(window := getattr(layer.parameter, block, None), KernelParameter):
            return _other_form(window, key)
    return ()


def _other_form(window: KernelParameter, key: str) -> Sequence[int]:
    for setting, list_key in LIST_KEYS.items():
        listed, height, width = window.forms(setting)
        if key in (f"{setting}_h", f"{setting}_w"):
            return listed[:1] if key.endswith("h") else listed[-1:]
        if key == list_key and height is not None and width is not None:
            return list(dict.fromkeys((height, width)))
    return ()


def _shown(field: Field, node: Node) -> str:
    if not node.literal:
        return " ".join(map(inline, copies_of(node.entry.children)))
    try:
        value = read_value(field, node.literal)
    except BadLiteral as bad:
        raise EditError(f"{field.key}: {bad}.") from bad
    return display_value(field, value)
