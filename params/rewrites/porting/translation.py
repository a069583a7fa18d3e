"""Translating a file to another dialect entry by entry, by comparing the two dialects' declarations."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from params.net.snapshot import Snapshot
from params.rewrites.naming import all_names
from params.rewrites.porting.conversion import BlockContext, Changes, Conversion, Report, read_block
from params.rewrites.porting.differences import (
    BLOCK_RULES,
    LEFT_IN_SOLVER,
    SAFE_TO_DROP,
    is_switched_off,
    switch_optional,
)
from params.rewrites.porting.old_layers import word_of
from params.schema.declarations.filler import FillerParameter
from params.schema.declarations.layer import LayerParameter
from params.schema.dialect import Dialect
from params.schema.fields import Field, Kind, Message
from params.schema.schema import Schema
from params.schema.values import option_for, read_value, spell_value
from params.schema.writing import entries_for
from params.syntax.batch_editor import BatchEditor
from params.syntax.edits import TextEdit
from params.syntax.literals import BadLiteral, shown
from params.syntax.nodes import Node
from params.syntax.style import NewEntry

_UNREADABLE_TO_MYCAFFE = frozenset(" \t\r\n#\"'")
_ZEROS = FillerParameter(type="constant")


class Translation:
    """Walks a file's blocks, collecting the edits for the target dialect and reporting what is lost."""

    def __init__(self, snapshot: Snapshot, target: Schema, report: Report) -> None:
        self._snapshot, self._target, self._report = snapshot, target, report
        self._editor = BatchEditor(snapshot.document)
        self._conversion = Conversion(snapshot, target, self._editor, report, all_names(snapshot))
        self._from_mycaffe = snapshot.dialect is Dialect.MYCAFFE
        self._to_mycaffe = target.dialect is Dialect.MYCAFFE

    def edits(self, top_level: Changes) -> list[TextEdit]:
        snapshot = self._snapshot
        root, target = snapshot.node(None), self._target.roots[snapshot.kind]
        self._block(root, snapshot.message(None), target, top_level, f"the {snapshot.kind.value}")
        return self._editor.finish()

    def _block(self, node: Node, source: Message, target: Message, inherited: Changes, place: str) -> None:
        if source.cls is LayerParameter:
            place = word_of(node, "name") or "an unnamed layer"
        changes = dict(inherited)
        optional = ("option" in source.by_attribute) != ("option" in target.by_attribute)
        if rule := switch_optional if optional else BLOCK_RULES.get(source.cls):
            rule(BlockContext(node, source, changes, place, self._conversion))
        seen: set[str] = set()
        given: set[str] = set()  # those that the result has
        for child in node.children():
            if self._editor.is_removed(child):
                continue
            field = source.by_key.get(child.key)
            if field is None or not field.takes_effect:
                self._unknown_entry(child, target, place)
                continue
            name = field.attribute or field.key
            other, change = target.by_attribute.get(name), changes.get(name, {})
            if name in seen and not (field.repeated and (other is None or other.repeated)):
                self._drop_ignored(child, place, f"a second {child.key}")
            elif change is None or (self._from_mycaffe and child.literal == '""'):
                self._editor.remove(child)
                continue
            elif isinstance(change, NewEntry):
                self._editor.replace(child, [change])
                given.add(name)
            elif self._entry(child, field, other, change, place):
                given.add(name)
            seen.add(name)
        if missing := list(_missing_entries(source, target, changes, given)):
            self._editor.add(node, *missing)

    def _entry(self, node: Node, field: Field, other: Field | None, changes: Changes, place: str) -> bool:
        """Translate one entry, and return whether the result still has it."""
        if node.entry.is_list:  # only between Caffe and its forks, which spell alike
            for value in node.children():
                self._entry(value, field, other, changes, place)
            return True
        if (field.kind is Kind.MESSAGE) != node.entry.is_block or node.literal == "":
            self._report.refuse(f"{node.key} has no readable value", place)
            return True
        if other is None or not other.takes_effect:
            return self._without_counterpart(node, field, place)
        if field.kind is Kind.MESSAGE:
            if "option" in field.message.by_attribute and is_switched_off(read_block(node, field.message)):
                self._drop_ignored(node, place, f"the inactive {node.key}")
                return False
            self._block(node, field.message, other.message, changes, place)
        elif (literal := self._literal(node, field, other, place)) is None:
            self._editor.remove(node)
            return False
        else:
            self._editor.set(node, literal)
        self._editor.rename(node, other.key)
        return True

    def _unknown_entry(self, node: Node, target: Message, place: str) -> None:
        if node.key in LEFT_IN_SOLVER and node.key in target.by_key and node.literal and self._from_mycaffe:
            self._report.note(f"MyCaffe ignored {node.key}, which Caffe will read", place)
            self._editor.set(node, spell_value(target.by_key[node.key], node.literal.strip("\"'")))
        else:
            self._drop_ignored(node, place, node.key)

    def _drop_ignored(self, node: Node, place: str, what: str) -> None:
        """Remove an entry that MyCaffe ignores, since Caffe would reject it or act on it."""
        if self._from_mycaffe:
            self._editor.remove(node)
            self._report.note(f"Dropped {shown(what)}, which MyCaffe ignored", place)
        else:
            self._report.refuse(f"{self._snapshot.dialect.title} does not read {shown(what)}", place)

    def _without_counterpart(self, node: Node, field: Field, place: str) -> bool:
        if self._to_mycaffe and node.key in LEFT_IN_SOLVER and " " not in (node.literal or ""):
            self._report.note(f"MyCaffe ignores {node.key} and must be given the net itself", place)
            return True
        if field.attribute in SAFE_TO_DROP or _has_no_effect(node, field):
            self._editor.remove(node)
            self._report.drop(_describe(node), place)
        else:
            self._report.refuse(
                f"{self._target.dialect.title} has no counterpart for {_describe(node)}", place
            )
        return False

    def _literal(self, node: Node, field: Field, other: Field, place: str) -> str | None:
        """A spelling of the same value for the target; None where it can go, or has been refused."""
        literal = node.literal or ""
        try:
            value = read_value(field, literal)
        except BadLiteral as bad:
            if not bad.tolerated:
                self._report.refuse(f"{node.key}: {bad}", place)
                return None
            meant = field.fallback or bad.repair or ""
            value = read_value(field, meant)
            self._report.note(f"Read {_describe(node)} as {meant}", place)
        if self._to_mycaffe and isinstance(value, str):
            if not value:
                return None  # MyCaffe takes empty text for no key
            if not _UNREADABLE_TO_MYCAFFE.isdisjoint(value):
                self._report.refuse(
                    f"MyCaffe cannot read a space, a quote or # as in {_describe(node)}", place
                )
                return None
        if not option_for(other, value) and (other.kind is Kind.ENUM or option_for(field, value)):
            self._without_counterpart(node, field, place)
            return None
        return literal if _reads_as(other, literal, value) else spell_value(other, value)


def _describe(node: Node) -> str:
    return f"{node.key}: {shown(node.literal)}" if node.literal else node.key


def _reads_as(field: Field, literal: str, value: Any) -> bool:
    try:
        return bool(read_value(field, literal) == value)
    except BadLiteral:
        return False


def _has_no_effect(node: Node, field: Field) -> bool:
    """Whether an entry only states the default, or is an inactive block."""
    if node.literal is not None:
        return _reads_as(field, node.literal, field.default)
    value, default = read_block(node, field.message), field.default
    return bool(value == (default or field.message.defaults)) or is_switched_off(value)


def _missing_entries(
    source: Message, target: Message, changes: Changes, given: set[str]
) -> Iterator[NewEntry]:
    """The entries that the target needs and the text lacks."""
    for name, change in changes.items():
        if name in given or change is None:
            continue
        if isinstance(change, NewEntry):
            yield change
        elif (other := target.by_attribute.get(name)) and (field := source.by_attribute.get(name)):
            inner = tuple(_missing_entries(field.message, other.message, change, set()))
            if inner:
                yield NewEntry(other.key, inner)
    for name, entry in _differing_defaults(source, target):
        if name not in given and name not in changes:
            yield entry


@cache
def _differing_defaults(source: Message, target: Message) -> tuple[tuple[str, NewEntry], ...]:
    """The source's defaults that the target does not share, written for the target."""
    entries = []
    for name, other in target.by_attribute.items():
        if (field := source.by_attribute.get(name)) is None or not other.takes_effect or field.repeated:
            continue
        if field.nested and field.message.cls is FillerParameter:
            if (filler := field.default or _ZEROS) != (other.default or _ZEROS):
                entries.append((name, NewEntry(other.key, entries_for(filler, other.message))))
        # None on either side is only another way to store that the key is not given.
        elif not field.nested and field.unset not in (None, "", ()) and other.unset not in (None, ()):
            readable = other.kind is not Kind.ENUM or option_for(other, field.unset)
            if readable and (field.unset != other.unset or (other.required and not field.required)):
                entries.append((name, NewEntry(other.key, spell_value(other, field.unset))))
    return tuple(entries)
