"""The schema of each dialect, and telling a net from a solver or a label map."""

from collections.abc import Iterable, Mapping
from enum import Enum
from functools import cache, cached_property
from types import MappingProxyType

from params.schema.declarations.label_map import LabelMap
from params.schema.declarations.net import NetParameter
from params.schema.declarations.solver import SolverParameter
from params.schema.dialect import Dialect
from params.schema.fields import Message, message_of
from params.schema.layer_type import Count, LayerType
from params.schema.type_lookup import find_layer_type, layer_types_of


class FileKind(Enum):
    NET = "net"
    SOLVER = "solver"
    LABEL_MAP = "label map"


class Schema:
    """Everything that a file may contain in one dialect: the top-level messages and the layer types.

    `schema_of` returns a built-in one. `load_proto` makes one from a user's `caffe.proto`, with that file's
    messages and the layer types of the forks' dialect.
    """

    def __init__(self, dialect: Dialect, roots: dict[FileKind, Message], proto: str = "") -> None:
        self.dialect = dialect
        self.roots = MappingProxyType(roots)
        self.proto = proto  # the path of the user's file, if this is one

    def __repr__(self) -> str:
        return f"<Schema {self.id!r}>"

    @property
    def id(self) -> str:
        return self.proto or self.dialect.id

    @property
    def net(self) -> Message:
        return self.roots[FileKind.NET]

    @cached_property
    def layer(self) -> Message:
        """The fields of a modern layer. The oldest .proto files have none, so the built-in ones stand in."""
        return (self.net.by_key.get("layer") or schema_of(self.dialect).net.by_key["layer"]).message

    @property
    def layer_types(self) -> Mapping[str, LayerType]:
        return layer_types_of(self.dialect)

    def layer_type(self, written: str) -> LayerType | None:
        """The type that this dialect reads `written` as, or None if it knows none."""
        return find_layer_type(written, self.dialect)

    def spelling(self, kind: LayerType) -> str:
        """The name to write for a type: Caffe's if this dialect reads it, or else MyCaffe's."""
        if self.layer_type(kind.name) is kind:
            return kind.name
        written = kind.mycaffe.written or kind.name
        return written if self.layer_type(written) is kind else (kind.mycaffe.accepted or (written,))[0]

    def blocks(self, kind: LayerType) -> tuple[str, ...]:
        """The LayerParameter attributes that a type reads, its own first."""
        own = kind.mycaffe.blocks if self.dialect is Dialect.MYCAFFE else None
        return kind.blocks if own is None else own

    def bottoms(self, kind: LayerType) -> Count:
        if self.dialect is Dialect.MYCAFFE and kind.mycaffe.bottoms:
            return kind.mycaffe.bottoms
        return kind.bottoms

    def tops(self, kind: LayerType) -> Count:
        if self.dialect is Dialect.MYCAFFE and kind.mycaffe.tops:
            return kind.mycaffe.tops
        return kind.tops


@cache
def schema_of(dialect: Dialect) -> Schema:
    return Schema(
        dialect,
        {
            FileKind.NET: message_of(NetParameter, dialect),
            FileKind.SOLVER: message_of(SolverParameter, dialect),
            # Stock Caffe has no label maps, and MyCaffe reads SSD's.
            FileKind.LABEL_MAP: message_of(LabelMap, Dialect.FORKS),
        },
    )


_NET_KEYS = frozenset(
    ("layer", "layers", "input", "input_shape", "input_dim", "name", "force_backward", "state")
)


def file_kind(keys: Iterable[str]) -> FileKind | None:
    """The kind of file that has these top-level keys; None if no dialect knows any of them."""
    present = set()
    for key in keys:
        if key in _NET_KEYS:
            return FileKind.NET
        present.add(key)
    if not present:
        return FileKind.NET
    for kind in (FileKind.SOLVER, FileKind.LABEL_MAP, FileKind.NET):
        if any(present & schema_of(dialect).roots[kind].by_key.keys() for dialect in Dialect):
            return kind
    return None
