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
    HEADING = auto()
    BLOCK = auto()
    LIST = auto()
    VALUE = auto()
    UNKNOWN = auto()
    FACT = auto()  # derived, and so read-only


class GridRow:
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
        opens: bool = False,
        build: Callable[[], Iterator[GridRow]] | None = None,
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
        self.opens = opens  # expanded until the user says otherwise
        self.build = build
        self.parent: GridRow | None = None
        self.position = 0

    @cached_property
    def children(self) -> list[GridRow]:
        return self.adopt(list(self.build()) if self.build else [])

    def adopt(self, children: list[GridRow]) -> list[GridRow]:
        for position, child in enumerate(children):
            child.parent, child.position = self, position
        return children

    @property
    def is_set(self) -> bool:
        return bool(self.nodes)

    @property
    def address(self) -> tuple[str, ...]:
        """Stays the same from one selection to the next."""
        return (*self.parent.address, self.label) if self.parent else ()

    @property
    def is_element(self) -> bool:
        return self.parent is not None and self.parent.role is Role.LIST

    @property
    def scalar(self) -> Field | None:
        """The field, if this row stands for one value. A list of one value or none does."""
        one = self.role is Role.VALUE or (self.role is Role.LIST and len(self.nodes) <= 1)
        return self.field if one and self.field and self.field.kind is not Kind.MESSAGE else None
