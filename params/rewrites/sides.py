"""Reading and writing a height and a width, in whichever form the file and the dialect need."""

from collections.abc import Sequence

from params.schema.values import spell_value
from params.schema.windows import Window
from params.syntax.patch import EditError, Patch
from params.syntax.paths import FieldPath
from params.syntax.style import NewEntry


def sides_in_effect(
    window: Window, listed: Sequence[str], height: Sequence[str], width: Sequence[str]
) -> tuple[str, ...]:
    """The size of each axis, given the literals of the three fields. A side that has none is empty."""
    default = window.square.default
    unset = "" if default in (None, ()) else spell_value(window.square, default)
    if (height and width) or not listed:
        return next(iter(height), unset), next(iter(width), unset)
    return tuple(listed) if window.per_axis and len(listed) > 1 else (listed[0], listed[0])


def set_side(
    patch: Patch, block: FieldPath, window: Window, side: int, literal: str, *, as_pair: bool
) -> None:
    """Set the height (side 0) or the width (1), and keep the other as it is."""
    sizes = [size or literal for size in sides_in_effect(window, *_literals(patch, block, window))]
    sizes[side] = literal
    set_sizes(patch, block, window, sizes, as_pair=as_pair)


def set_sizes(patch: Patch, block: FieldPath, window: Window, sizes: Sequence[str], *, as_pair: bool) -> None:
    """Write one size for all axes, or one each, in the block at a path, and remove the other form.

    With `as_pair`, a square is written as a height and a width too.
    """
    if len(sizes) > 2 and not window.per_axis:
        raise EditError(f"{window.square.key} takes one value, or a height and a width.")
    listed, *pair = _literals(patch, block, window)
    square, height, width = ((*block, (f.key, None)) for f in (window.square, window.height, window.width))
    is_square = len(sizes) <= 2 and sizes[0] == sizes[-1]
    lists_axes = len(sizes) > 2 or (window.per_axis and len(listed) > 1)
    if not (as_pair and len(sizes) <= 2) and (is_square or lists_axes):
        if any(pair) and not listed:  # the new form takes the place of the old
            patch.rename(height if pair[0] else width, window.square.key)
        keeps_list = len(sizes) > 1 and lists_axes
        patch.set_all(square, sizes if keeps_list else sizes[:1]).remove(height).remove(width)
        return
    if listed and not any(pair):
        patch.replace(square, [NewEntry(window.height.key, sizes[0]), NewEntry(window.width.key, sizes[-1])])
    patch.set(height, sizes[0]).set(width, sizes[-1]).remove(square)


def _literals(patch: Patch, block: FieldPath, window: Window) -> list[list[str]]:
    return [
        [node.value_text for node in patch.block.find_all((*block, (field.key, None)))]
        for field in (window.square, window.height, window.width)
    ]
