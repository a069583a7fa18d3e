"""One row of the grid."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from functools import cached_property

from params.schema.fields import Field, Kind, Message
from params.schema.reference import NOT_SET
from params.syntax.nodes import Node
from params.syntax.paths import FieldPath

MIXED = "(several values)"
MAX_VALUES_SHOWN = 32  # a longer list is cut short, and edited by its elements
_NUMBERS = (Kind.INT, Kind.FLOAT)
_CHOSEN_KEYS = ("type", "bottom")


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
        layers: Sequence[int | None] = (),
        path: FieldPath = (),
        field: Field | None = None,
        owner: Message | None = None,
        nodes: Sequence[Node] = (),
        explanation: str = "",
        unused: str = "",
        is_wiring: bool = False,
        starts_expanded: bool = False,
        build_children: Callable[[], Iterator[GridRow]] | None = None,
    ) -> None:
        self.role = role
        self.label = label
        self.text = text
        self.texts = texts  # what `text` sums up: one for each of `layers`
        self.layers = layers  # of the selected layers with equal settings, one stands for all
        self.path = path
        self.field = field
        self.owner = owner  # the message that has the field
        self.nodes = nodes  # where it is written, for the first of the selected layers that sets it
        self.explanation = explanation
        self.unused = unused  # when the field has no effect, if it has none now: `unless type is uniform`
        self.is_wiring = is_wiring  # it is a layer's name, type, bottom or top, which has no default
        self.pair_paths: Sequence[FieldPath] = ()  # where the height and width go, if it is a square's size
        self.sides: Sequence[GridRow] = ()  # its two boxes, if it is shown as height × width
        self.side: int | None = None  # on such a box: 0 for the height, 1 for the width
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

    def drop_children(self) -> None:
        """Break the cycles between rows and their parents, which would keep a whole snapshot alive."""
        for child in vars(self).pop("children", ()):
            child.parent = None
            child.drop_children()

    @property
    def is_set(self) -> bool:
        return bool(self.nodes) or any(side.nodes for side in self.sides)

    @property
    def paths(self) -> tuple[FieldPath, ...]:
        """Every key that the row stands for."""
        return (self.path, *self.pair_paths)

    @property
    def label_path(self) -> tuple[str, ...]:
        """The labels from the root to this row. They identify it from one selection to the next."""
        return (*self.parent.label_path, self.label) if self.parent else ()

    @property
    def is_section(self) -> bool:
        """Whether the row is a top-level heading or block, which is painted as a shaded bar."""
        is_top_level = self.parent is not None and self.parent.parent is None
        return is_top_level and self.role in (Role.HEADING, Role.BLOCK)

    @property
    def is_element(self) -> bool:
        return self.field is not None and bool(self.path) and self.path[-1][1] is not None

    @property
    def scalar_field(self) -> Field | None:
        """The field, if this row is edited as one value. So is a list with at most one element."""
        is_single = self.role is Role.VALUE or (self.role is Role.LIST and len(self.nodes) <= 1)
        return self.field if is_single and self.field and self.field.kind is not Kind.MESSAGE else None

    @property
    def takes_several(self) -> bool:
        """Whether several numbers can be typed at once: a whole list, or a height and a width."""
        is_short_list = self.role is Role.LIST and len(self.nodes) <= MAX_VALUES_SHOWN
        is_whole = is_short_list or bool(self.sides) or self.side is not None
        return is_whole and self.field is not None and self.field.kind in _NUMBERS

    @property
    def number_field(self) -> Field | None:
        """The field, if this row is stepped and dragged as one number."""
        field = self.field if self.sides else self.scalar_field
        return field if field and field.kind in _NUMBERS else None

    @property
    def is_editable(self) -> bool:
        is_unknown_value = self.role is Role.UNKNOWN and not self.build_children
        return self.scalar_field is not None or self.takes_several or is_unknown_value

    @property
    def has_slider(self) -> bool:
        return self.number_field is not None and self.number_field.usual is not None

    @property
    def is_flag(self) -> bool:
        """Whether the row is a check box. A flag that is neither true nor false yet is a choice instead."""
        return self.scalar_field is not None and self.scalar_field.kind is Kind.BOOL and self.text != NOT_SET

    @property
    def is_switch(self) -> bool:
        """Whether the row is a flag or a choice."""
        field = self.scalar_field
        return field is not None and (field.kind is Kind.BOOL or bool(field.options))

    @property
    def has_drop_down(self) -> bool:
        if self.is_wiring:
            return self.scalar_field is not None and self.scalar_field.key in _CHOSEN_KEYS
        return self.is_switch and not self.is_flag
