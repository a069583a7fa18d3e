"""Blob shapes, in which any size, or the number of axes itself, can be unknown."""

from collections.abc import Iterable, Mapping
from typing import cast

Size = int | None
Dims = tuple[Size, ...]
Shape = Dims | None
GivenShapes = Mapping[str, tuple[int, ...]]  # shapes that the user supplied, by blob name

MAX_COUNT = 2**31 - 1
MAX_AXES = 32


def count(dims: Iterable[Size] | None) -> Size:
    """The number of values in a blob of this shape; None if any size is unknown."""
    if dims is None:
        return None
    total = 1
    for size in dims:
        if size is None:
            return None
        total *= size
    return total


def total(sizes: Iterable[Size]) -> Size:
    """The sum; None if any part is unknown."""
    known = 0
    for size in sizes:
        if size is None:
            return None
        known += size
    return known


def sizes_conflict(first: Size, second: Size) -> bool:
    """Whether two sizes are known to be unequal."""
    return first is not None and second is not None and first != second


def shapes_conflict(first: Shape, second: Shape) -> bool:
    """Whether two shapes are known to be unequal."""
    return (
        first is not None
        and second is not None
        and (len(first) != len(second) or any(map(sizes_conflict, first, second)))
    )


def merged(first: Shape, second: Shape) -> Shape:
    """What is known of a shape that must equal both. Where they clash, nothing is."""
    if first is None or second is None:
        return second if first is None else first
    if len(first) != len(second):
        return None
    return tuple(map(_merged_size, first, second))


def _merged_size(first: Size, second: Size) -> Size:
    if sizes_conflict(first, second):
        return None
    return second if first is None else first


def known(shape: Shape) -> tuple[int, ...] | None:
    """The shape, if all of it is known."""
    return None if shape is None or None in shape else cast("tuple[int, ...]", tuple(shape))


def without_last_ones(dims: Dims, fewest: int = 0) -> Dims:
    """The shape without its last axes of size 1, but with at least `fewest` axes."""
    while len(dims) > fewest and dims[-1] == 1:
        dims = dims[:-1]
    return dims


def format_shape(shape: Shape) -> str:
    if shape is None:
        return "?"
    return "×".join("?" if size is None else str(size) for size in shape) or "scalar"


def format_shapes(shapes: Iterable[Shape] | None) -> str:
    return "?" if shapes is None else ", ".join(map(format_shape, shapes))


def parse_shape(text: str) -> tuple[int, ...]:
    """Read `1,3,224,224`, also with × or x between the sizes."""
    words = text.translate(str.maketrans(",×xX*()[]", "         ")).split()
    if not 0 < len(words) <= MAX_AXES or not all(
        w.isascii() and w.isdigit() and len(w) < 11 and int(w) for w in words
    ):
        raise ValueError(f"'{text}' is not a shape: give positive sizes, such as 1,3,224,224.")
    return tuple(map(int, words))
