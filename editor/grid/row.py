"""One row of the grid."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from functools import cached_property

from params.schema.fields import Field, Kind, Message
from params.syntax.nodes import Node
from params.syntax.paths import FieldPath

MIXED = "(several values)"


class Role(Enum):
    """What a row stands for."""

    HEADING = auto()
    BLOCK = auto()
    LIST = auto()
    VALUE = auto()
    UNKNOWN = auto()  # in the file, but not in the dialect
    DERIVED = auto()  # follows from the settings, and is read-only


class GridRow:
    """One row of the property grid: a heading, a field, an element of a list, or a derived value.

    Rows form a tree. The children of a row are built when they are first asked for.
    """

    def __init__(
        self,
        role: Role,
        label: str,
        text: str = "",
        *,
        texts: Sequence[str] = (),
        path: FieldPath = (),
        field: Field | None = None,
        owner: Message | None = None,
        nodes: Sequence[Node] = (),
        explanation: str = "",
        starts_expanded: bool = False,
        build_children: Callable[[], Iterator[GridRow]] | None = None,
    ) -> None:
        self.role = role
        self.label = label
        self.text = text
        self.texts = texts  # what `text` sums up: one for each of `distinct_layers`
        self.path = path
        self.field = field
        self.owner = owner  # the message that has the field
        self.nodes = nodes  # where it is written, for the first of the selected layers that sets it
        self.explanation = explanation
        self.starts_expanded = starts_expanded  # expanded until the user says otherwise
        self.build_children = build_children
        self.parent: GridRow | None = None
        self.position = 0

    @cached_property
    def children(self) -> list[GridRow]:
        return self.adopt(list(self.build_children()) if self.build_children else [])

    @property
    def children_are_built(self) -> bool:
        return "children" in vars(self)

    def adopt(self, children: list[GridRow]) -> list[GridRow]:
        for position, child in enumerate(children):
            child.parent, child.position = self, position
        return children

    @property
    def is_set(self) -> bool:
        return bool(self.nodes)

    @property
    def label_path(self) -> tuple[str, ...]:
        """The labels from the root to this row. They identify it from one selection to the next."""
        return (*self.parent.label_path, self.label) if self.parent else ()

    @property
    def is_element(self) -> bool:
        return self.parent is not None and self.parent.role is Role.LIST

    @property
    def scalar_field(self) -> Field | None:
        """The field, if this row is edited as one value. So is a list with at most one element."""
        is_single = self.role is Role.VALUE or (self.role is Role.LIST and len(self.nodes) <= 1)
        return self.field if is_single and self.field and self.field.kind is not Kind.MESSAGE else None

    @property
    def number_field(self) -> Field | None:
        """The field, if this row is edited as one number."""
        field = self.scalar_field
        return field if field and field.kind in (Kind.INT, Kind.FLOAT) else None
