"""Where the panes are in a window, as plain data, and how that is kept in the settings."""

from enum import Enum

import msgspec
from msgspec import Struct

from editor.storage.settings import Settings

PANE_NAMES = ("Layers", "Graph", "Source", "Summary", "Properties", "Preview", "Problems", "Changes")
LAYOUT_NAMES = ("Preview", "Structure")


class Side(Enum):
    LEFT = "left"
    RIGHT = "right"
    ABOVE = "above"
    BELOW = "below"


class Group(Struct, eq=False):
    """Panes that share one place as tabs. `share` is its height, relative to the others in its column."""

    panes: list[str]
    front: str
    share: float = 1.0


class Column(Struct, eq=False):
    """Groups one below the other. `share` is its width, relative to the other columns."""

    groups: list[Group]
    share: float


class Layout(Struct, eq=False):
    """Columns of groups of panes. A closed pane stays in its group, so that it reopens where it was."""

    columns: list[Column]
    closed: set[str] = set()

    @property
    def groups(self) -> list[Group]:
        return [group for column in self.columns for group in column.groups]

    @property
    def is_valid(self) -> bool:
        panes = [pane for group in self.groups for pane in group.panes]
        return (
            sorted(panes) == sorted(PANE_NAMES)
            and self.closed < set(panes)
            and all(column.groups and 0 < column.share < 1e6 for column in self.columns)
            and all(group.front in group.panes and 0 < group.share < 1e6 for group in self.groups)
        )

    def group_of(self, pane: str) -> Group:
        return next(group for group in self.groups if pane in group.panes)

    def column_of(self, group: Group) -> Column:
        return next(column for column in self.columns if group in column.groups)

    def move(self, pane: str, target: Group, place: Side | int) -> None:
        """Move a pane to one side of a group, or in front of the group's tab with the index `place`."""
        source, column = self.group_of(pane), self.column_of(target)
        if source is target and source.panes == [pane]:
            return
        if isinstance(place, int):
            before = [name for name in target.panes[:place] if name != pane]
            source.panes.remove(pane)
            target.panes.insert(len(before), pane)
            target.front = pane
        elif place in (Side.ABOVE, Side.BELOW):
            source.panes.remove(pane)
            target.share /= 2
            index = column.groups.index(target)
            column.groups.insert(
                index if place is Side.ABOVE else index + 1, Group([pane], pane, target.share)
            )
        else:
            source.panes.remove(pane)
            origin = self.column_of(source)
            if any(group.panes for group in origin.groups):
                share = column.share = column.share / 2
            else:  # the pane had a column to itself, and keeps that width
                share = origin.share
            index = self.columns.index(column)
            self.columns.insert(
                index if place is Side.LEFT else index + 1, Column([Group([pane], pane)], share)
            )
        self._tidy(source)

    def _tidy(self, group: Group) -> None:
        """Mend a group that a pane has left, or remove it if it is empty."""
        column = self.column_of(group)
        if not group.panes:
            column.groups.remove(group)
        elif group.front not in group.panes:
            group.front = group.panes[0]
        if not column.groups:
            self.columns.remove(column)


def default_layout(name: str) -> Layout:
    """One of `LAYOUT_NAMES` as it is shipped. The shares are pixels in a window of 1366×768."""
    properties = Column([_group("Properties")], 330)
    if name == "Preview":
        centre = _group("Preview", "Source", "Summary", "Problems", "Changes")
        return Layout([Column([_group("Graph", "Layers")], 266), Column([centre], 768), properties])
    groups = [
        _group("Graph", "Source", "Summary", share=440),
        _group("Preview", "Problems", "Changes", share=250),
    ]
    return Layout([Column([_group("Layers")], 210), Column(groups, 824), properties])


def _group(*panes: str, share: float = 1.0) -> Group:
    return Group(list(panes), panes[0], share)


def stored_layout(settings: Settings, name: str) -> Layout:
    """The layout as the user left it, or as it is shipped if none is stored or that is damaged."""
    stored = settings.get("layouts", {})
    if name == "Structure" and name not in stored:
        return _with_splitter_sizes(default_layout(name), settings.get("panes", []))
    try:
        layout = msgspec.convert(stored.get(name), Layout)
    except msgspec.ValidationError:
        return default_layout(name)
    return layout if layout.is_valid else default_layout(name)


def store_layout(settings: Settings, name: str, layout: Layout) -> None:
    settings.set("layouts", settings.get("layouts", {}) | {name: msgspec.to_builtins(layout)})


def _with_splitter_sizes(structure: Layout, sizes: list[object]) -> Layout:
    """Carry over the setting `panes`: the sizes of three splitters, from when the panes could not move."""
    match sizes:
        case [[int(layers), int(centre)], [int(upper), int(lower)], [int(), int(properties)]]:
            parts: list[Column | Group] = [*structure.columns, *structure.columns[1].groups]
            for part, size in zip(parts, (layers, centre, properties, upper, lower), strict=True):
                if size > 0:
                    part.share = size
                elif part is not structure.columns[1]:  # it was collapsed
                    groups = part.groups if isinstance(part, Column) else [part]
                    structure.closed.update(pane for group in groups for pane in group.panes)
    return structure if structure.is_valid else default_layout("Structure")
