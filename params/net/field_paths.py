"""Resolving a path such as `pooling_param.stride` against the fields that a dialect declares."""

from params.net.layer import Format
from params.net.legacy import OLD_TRANSFORM_BLOCKS, OLD_TRANSFORM_KEYS, V0_KEYS, v0_destination
from params.net.snapshot import Snapshot
from params.schema.fields import Field, Kind, Message
from params.schema.spelling import guess
from params.syntax.patch import EditError
from params.syntax.paths import FieldPath


def fields_along(message: Message, path: FieldPath) -> list[Field]:
    """The field of each step. Raises EditError where the dialect has none."""
    fields: list[Field] = []
    for key, index in path:
        if fields and fields[-1].kind is not Kind.MESSAGE:
            raise EditError(f"{fields[-1].key} is not a block, so it cannot hold {key}.")
        message = fields[-1].message if fields else message
        if (field := message.by_key.get(key)) is None:
            meant = guess(key, message.by_key)
            hint = f" Did you mean {meant.word}?" if meant else ""
            raise EditError(f"{message.name} has no field {key} in {message.dialect.title}.{hint}")
        if index and not field.repeated:
            raise EditError(f"{key} holds one value, so there is no {key}[{index}].")
        fields.append(field)
    return fields


def is_declared(message: Message, path: FieldPath) -> bool:
    try:
        return bool(fields_along(message, path))
    except EditError:
        return False


def written_path(snapshot: Snapshot, layer: int | None, path: FieldPath) -> FieldPath:
    """The path as the layer's text has it. Only in an old format does that differ from the modern path."""
    if layer is not None and snapshot.layers[layer].format is Format.V1:
        return _v1_path(snapshot, layer, path)
    if layer is not None and snapshot.layers[layer].format is Format.V0 and path[0][0] != "layer":
        return _v0_path(snapshot, layer, path)
    return path


def _v1_path(snapshot: Snapshot, layer: int, path: FieldPath) -> FieldPath:
    """A key such as `scale` in an old data block overrides the one in `transform_param`."""
    block = OLD_TRANSFORM_BLOCKS.get(snapshot.layers[layer].type_name)
    if block and len(path) == 2 and path[0][0] == "transform_param" and path[1][0] in OLD_TRANSFORM_KEYS:
        old_path = ((block, None), path[1])
        if snapshot.node(layer).find(old_path):
            return old_path
    return path


def _v0_path(snapshot: Snapshot, layer: int, path: FieldPath) -> FieldPath:
    if path[0][0] in ("name", "type"):
        return (("layer", None), *path)
    type_node = snapshot.node(layer).find("layer.type")
    v0_type = type_node.value_text.strip("\"'") if type_node else ""
    modern_keys = tuple(key for key, _ in path[:2])
    for key in V0_KEYS:
        if v0_destination(v0_type, key) == modern_keys:
            return (("layer", None), (key, None), *path[2:])
    return path
