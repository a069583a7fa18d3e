"""Checking and converting what a script passes to `Snapshot`, so that a wrong argument gets a clear error."""

from collections.abc import Iterable, Mapping, Sequence
from operator import index
from types import MappingProxyType

from msgspec.structs import replace

from params.net.shapes import GivenShapes
from params.net.state import State
from params.schema.declarations.state import Phase
from params.schema.dialect import Dialect, as_dialect
from params.schema.schema import Schema, schema_of


def as_schema(dialect: Dialect | Schema | str) -> Schema:
    return dialect if isinstance(dialect, Schema) else schema_of(as_dialect(dialect))


def as_phase(phase: Phase | str) -> Phase:
    """A phase, given as itself or by its name in any case."""
    if isinstance(phase, Phase):
        return phase
    if not isinstance(phase, str):
        raise TypeError(f"A phase must be a Phase or its name, not {type(phase).__name__}.")
    if phase.upper() not in Phase.__members__:
        raise ValueError(f"Unknown phase {phase!r}. Choose TRAIN or TEST, or RUN for MyCaffe.")
    return Phase[phase.upper()]


def as_state(
    state: State, phase: Phase | str | None, level: int | None, stages: Iterable[str] | str | None
) -> State:
    """`state`, with each of the other arguments in place of its own unless that is None."""
    if not isinstance(state, State):
        raise TypeError(f"state must be a State, not {type(state).__name__}. To choose a phase, use phase=.")
    if phase is not None:
        state = replace(state, phase=as_phase(phase))
    if level is not None:
        if not isinstance(level, int):
            raise TypeError(f"level must be an integer, not {type(level).__name__}.")
        state = replace(state, level=level)
    if stages is not None:
        state = replace(state, stages=(stages,) if isinstance(stages, str) else tuple(stages))
    return state


def as_shapes(shapes: Mapping[str, Sequence[int]]) -> GivenShapes:
    """A read-only copy of the shapes, by blob name."""
    try:
        copied = {blob: tuple(map(index, shape)) for blob, shape in shapes.items()}
    except (AttributeError, TypeError):
        raise TypeError('shapes must map blob names to sizes, as in {"data": (1, 3, 224, 224)}.') from None
    for blob, shape in copied.items():
        if any(size < 0 for size in shape):
            raise ValueError(f"The shape of {blob} has a negative size: {shape}.")
    return MappingProxyType(copied)
