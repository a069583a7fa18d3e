"""Finding a layer type by the name that a file gives it."""

from collections.abc import Mapping
from functools import cache
from types import MappingProxyType

from params.schema.catalog import LAYER_TYPES
from params.schema.dialect import Dialect
from params.schema.layer_type import LayerType


@cache
def layer_types_of(dialect: Dialect) -> Mapping[str, LayerType]:
    """The layer types that a dialect knows, by name."""
    return MappingProxyType({kind.name: kind for kind in LAYER_TYPES if dialect in kind.known_to})


def find_layer_type(written: str, dialect: Dialect) -> LayerType | None:
    """The type that a dialect reads `written` as. MyCaffe ignores case and has spellings of its own."""
    if dialect is Dialect.MYCAFFE:
        return _by_mycaffe_spelling().get(written.lower())
    if dialect is Dialect.FORKS:
        return _by_fork_spelling().get(written)
    return layer_types_of(dialect).get(written)


@cache
def _by_fork_spelling() -> dict[str, LayerType]:
    kinds = layer_types_of(Dialect.FORKS).values()
    return {spelling: kind for kind in kinds for spelling in (kind.name, *kind.fork_spellings)}


@cache
def _by_mycaffe_spelling() -> dict[str, LayerType]:
    return {
        spelling: kind
        for kind in layer_types_of(Dialect.MYCAFFE).values()
        for spelling in kind.mycaffe.accepted or (kind.name.lower(),)
    }
