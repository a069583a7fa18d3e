"""The values of a field that are worth comparing. It imports no NumPy, so a window can ask at once."""

from math import isclose, isfinite

from msgspec.structs import replace

from compute.preview.request import Comparison
from params.net.change import Rewrite
from params.net.effective import EffectiveValue, effective_value
from params.net.field_paths import fields_along
from params.net.layer import Format
from params.net.snapshot import Snapshot
from params.rewrites.modes import settle_conflicts
from params.rewrites.sides import set_sizes
from params.rewrites.values import set_fields, set_literal
from params.schema.fields import Field, Kind
from params.schema.values import literal_from_input
from params.schema.windows import window_of
from params.syntax.patch import EditError, Patch
from params.syntax.paths import FieldPath, format_path

_COUNT = 6
_MOST_CHOICES = 9
_LARGEST_COUNTED = 12  # a greater whole number is doubled and halved instead


def comparable_fields(snapshot: Snapshot, index: int) -> list[FieldPath]:
    """The choices and numbers in the blocks that the layer's type reads, most used first."""
    layer = snapshot.layers[index]
    blocks = (layer.schema.layer.by_attribute.get(name) for name in layer.schema.blocks(layer.traits))
    paths = (
        ((block.key, None), (field.key, None))
        for block in blocks
        if block
        for field in block.message.fields
        if (window := window_of(block.message, field)) is None or field is window.square
        if field.key != "engine"  # the preview is the same with each
    )
    return [path for path in paths if comparison_for(snapshot, index, path)]


def comparison_for(snapshot: Snapshot, index: int, path: FieldPath) -> Comparison | None:
    """A field's choices, or a range around its value. None for a field that has neither."""
    found = _value(snapshot, index, path)
    if found and found.field and found.field.sides and not found.values:
        # It is given as a height and a width.
        height = _value(snapshot, index, (*path[:-1], (found.field.sides.height, None)))
        found = replace(found, values=height.values) if height else found
    if found is None or (field := found.field) is None or path[0][0] == "type":
        return None
    if field.kind is Kind.BOOL:
        values = ["false", "true"]
    elif field.options:
        values = [option.name for option in field.options[:_MOST_CHOICES]]
    elif field.kind is Kind.INT and found.values:
        values = [str(number) for number in _whole_numbers(field, found.values[0])]
    elif field.kind is Kind.FLOAT and found.values and isfinite(found.values[0]):
        values = [f"{number:.7g}".replace("e-0", "e-") for number in _numbers(field, found.values[0])]
    else:
        return None
    return Comparison(path, tuple(values)) if len(values) > 1 else None


def with_value(snapshot: Snapshot, index: int, path: FieldPath, value: str) -> Rewrite:
    """Write a value, and remove what it replaces or rules out. Raises EditError."""
    if snapshot.layers[index].format is Format.V0 or len(path) < 2:
        return set_fields(snapshot, index, {format_path(path): value})
    node, message, block = snapshot.node(index), snapshot.message(index), path[:-1]
    *_, holder, field = fields_along(message, path)
    patch, window = Patch(node), window_of(holder.message, field)
    if window and field is window.square and path[-1][1] is None:
        set_sizes(patch, block, window, [value], as_pair=False)
    else:
        set_literal(patch, message, path, literal_from_input(field, value))
    settle_conflicts(patch, block, holder.message, node.find(block), None)
    return Rewrite(f"Set {field.key}", patch.edits())


def is_in_effect(snapshot: Snapshot, index: int, path: FieldPath, value: str) -> bool:
    found = _value(snapshot, index, path)
    if found is None or found.field is None or len(found.values) != 1:
        return False
    if found.field.kind is Kind.FLOAT:
        return isclose(found.values[0], float(value), rel_tol=1e-6)
    return found.texts[0].lower() == value.lower()


def _value(snapshot: Snapshot, index: int, path: FieldPath) -> EffectiveValue | None:
    try:
        return effective_value(snapshot, index, path) if path else None
    except EditError:
        return None


def _whole_numbers(field: Field, value: int) -> list[int]:
    step = int(field.step or 1)
    if value > _LARGEST_COUNTED and step == 1:
        candidates = [value // 4, value // 2, value, value * 3 // 2, value * 2]
    else:
        candidates = [value + step * distance for distance in range(-2, _COUNT)]
    return [number for number in candidates if _is_allowed(field, number)][:_COUNT]


def _numbers(field: Field, value: float) -> list[float]:
    if not value:
        candidates = [0, 0.1, 0.25, 0.5, 1, 2]
    elif abs(value) < 0.1:
        candidates = [value * factor for factor in (0.1, 0.3, 1, 3, 10, 100)]
    elif field.maximum == 1:
        candidates = sorted({0.1, 0.25, 0.5, 0.75, 0.9, value})
    else:
        candidates = [float(f"{value * factor:.2g}") for factor in (1 / 3, 2 / 3, 4 / 3, 2, 4)] + [value]
    return sorted({number for number in candidates if _is_allowed(field, number)})


def _is_allowed(field: Field, number: float) -> bool:
    low = 0 if field.minimum is None and field.type_name.startswith("uint") else field.minimum
    return (low is None or number >= low) and (field.maximum is None or number <= field.maximum)
