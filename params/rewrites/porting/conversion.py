"""The context that a conversion rule gets for one block, and the report that the rules write to."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any, TypeAlias

from msgspec import Struct

from params.net.snapshot import Snapshot
from params.rewrites.porting.pipeline import list_names
from params.schema.dialect import Dialect
from params.schema.fields import Message
from params.schema.reading import Reader
from params.schema.schema import Schema
from params.syntax.batch_editor import BatchEditor
from params.syntax.nodes import Node
from params.syntax.style import NewEntry

# By attribute: the entry to write, None for none at all, or the changes within a nested block.
Changes: TypeAlias = dict[str, "NewEntry | Changes | None"]


class Report:
    """The notes and refusals of one conversion. A repeated message is kept once, with all its layers."""

    def __init__(self) -> None:
        self._notes: dict[str, list[str]] = {}
        self._refusals: dict[str, list[str]] = {}

    def note(self, message: str, place: str) -> None:
        self._notes.setdefault(message, []).append(place)

    def drop(self, what: str, place: str) -> None:
        self.note(f"Dropped {what}, which has no counterpart", place)

    def refuse(self, message: str, place: str) -> None:
        self._refusals.setdefault(message, []).append(place)

    @property
    def notes(self) -> list[str]:
        return list(_sentences(self._notes))

    @property
    def refusals(self) -> list[str]:
        return list(_sentences(self._refusals))


def _sentences(places: dict[str, list[str]]) -> Iterator[str]:
    return (f"{message} (in {list_names(names)})." for message, names in places.items())


def read_block(node: Node, message: Message) -> Any:
    document = node.document
    return Reader(document.items[document.item_at(node.base)].text).block(message, node.entry.children)


class Conversion(Struct, frozen=True):
    """What all the blocks of one conversion share."""

    snapshot: Snapshot
    target: Schema
    editor: BatchEditor
    report: Report
    names: set[str]  # those that an added layer must not take


class BlockContext:
    """One block that is being converted. A rule reads its values here, and records what must change."""

    def __init__(
        self, node: Node, message: Message, changes: Changes, place: str, conversion: Conversion
    ) -> None:
        self.node, self.message, self.changes = node, message, changes
        self.snapshot, self.source, self.target = (
            conversion.snapshot,
            conversion.snapshot.schema,
            conversion.target,
        )
        self.editor, self.names = conversion.editor, conversion.names
        self.from_mycaffe = self.source.dialect is Dialect.MYCAFFE
        self.to_mycaffe = self.target.dialect is Dialect.MYCAFFE
        self._place, self._report = place, conversion.report

    @cached_property
    def value(self) -> Any:
        """The block as the source dialect reads it."""
        return read_block(self.node, self.message)

    def settings(self, attribute: str) -> Any:
        """A nested block as the source reads it or, where there is none, its defaults."""
        field = self.message.by_attribute[attribute]
        node = next(self.node.children(field.key), None)
        return read_block(node, field.message) if node else field.message.defaults

    def put(self, path: str, value: str | tuple[NewEntry, ...], key: str = "") -> None:
        """Write a value at a path of attributes; with `key`, another entry in that one's place."""
        changes, name = self._changes_at(path)
        changes[name] = NewEntry(key or name, value)

    def omit(self, *paths: str) -> None:
        """Leave these entries out of the result, even where a differing default would add them."""
        for path in paths:
            changes, name = self._changes_at(path)
            changes[name] = None

    def drop(self, *paths: str) -> None:
        """Omit these entries, with a note for each one that the text has."""
        self.omit(*paths)
        for path in filter(self.node.find, paths):
            self._report.drop(path.rpartition(".")[2], self._place)

    def note(self, message: str) -> None:
        self._report.note(message, self._place)

    def refuse(self, message: str) -> None:
        self._report.refuse(message, self._place)

    def _changes_at(self, path: str) -> tuple[Changes, str]:
        *above, name = path.split(".")
        changes = self.changes
        for attribute in above:
            inner = changes.setdefault(attribute, {})
            assert isinstance(inner, dict)
            changes = inner
        return changes, name
