"""Typed parameters from parsed text, with a finding for all that the framework would not read."""

from collections.abc import Sequence
from typing import Any

from params.schema import read_errors
from params.schema.dialect import Dialect
from params.schema.fields import Declaration, Field, Kind, Message
from params.schema.findings import Finding
from params.schema.mycaffe_syntax import layout_findings
from params.schema.read_errors import MOST_FINDINGS
from params.schema.values import range_complaint, read_value
from params.syntax.literals import BadLiteral
from params.syntax.paths import FieldPath
from params.syntax.tree import Entry

# Large nets repeat their blocks, so those that read without a finding are kept by their text.
_KNOWN_BLOCKS: dict[tuple[Field, str], Declaration] = {}
_MOST_KNOWN_BLOCKS = 20_000
_LONGEST_KNOWN_BLOCK = 2_000
_UNREAD = object()
forget_known_blocks = _KNOWN_BLOCKS.clear


class Reader:
    """Reads the entries of one text, and collects the findings."""

    __slots__ = ("findings", "text")

    def __init__(self, text: str) -> None:
        self.text = text
        self.findings: list[Finding] = []

    def block(self, message: Message, entries: Sequence[Entry], path: FieldPath = ()) -> Any:
        values: dict[Field, list[Any]] = {}
        for entry in entries:
            if len(self.findings) >= MOST_FINDINGS:
                self.findings[MOST_FINDINGS:] = [read_errors.too_many(entry)]
                return assemble(message, values)
            self.entry(message, entry, entries, path, values)
        for field in message.required:
            if field not in values:
                self.findings.append(read_errors.missing_field(field, path))
        return assemble(message, values)

    def entry(
        self,
        message: Message,
        entry: Entry,
        siblings: Sequence[Entry],
        path: FieldPath,
        values: dict[Field, list[Any]],
    ) -> None:
        """Add what one entry gives to `values`."""
        if message.dialect is Dialect.MYCAFFE:
            self.check_layout(message, entry, path)
        field = message.by_key.get(entry.key)
        if field is None:
            finding, field = read_errors.unknown_key(message, entry, siblings, path)
            self.findings += [finding] if finding else []
            if field is None:
                return
        given = values.get(field)
        if given is None:
            given = values[field] = []
        elif not field.repeated:
            self.findings.append(read_errors.given_twice(field, entry, siblings, path))
            return
        if entry.is_list and not field.repeated:
            self.findings.append(read_errors.list_for_single(field, entry, path))
            return
        for element in entry.children if entry.is_list else (entry,):
            value = self._value(field, element, path, len(given))
            if value is _UNREAD:
                continue
            if not field.ignored:
                given.append(value)
            elif value != field.default:
                self.findings.append(read_errors.ignored_key(entry, path))

    def check_layout(self, message: Message, entry: Entry, path: FieldPath) -> None:
        if message.dialect is Dialect.MYCAFFE:
            self.findings += layout_findings(entry, self.text, path)

    def _value(self, field: Field, entry: Entry, path: FieldPath, index: int) -> Any:
        literal = entry.literal
        if literal is None:
            return self._nested(field, entry, (*path, (entry.key, index)))
        if not literal or (literal == '""' and field.dialect is Dialect.MYCAFFE):
            return _UNREAD  # the parser has reported the one; MyCaffe takes the other for no key
        try:
            value = read_value(field, literal)
        except BadLiteral as bad:
            finding, repair = read_errors.bad_literal(field, entry, bad, (*path, (entry.key, index)))
            self.findings.append(finding)
            return _repaired(field, repair)
        if field.minimum is not None and (complaint := range_complaint(field, value)):
            self.findings.append(read_errors.out_of_range(complaint, entry, (*path, (entry.key, index))))
        return value

    def _nested(self, field: Field, entry: Entry, path: FieldPath) -> Any:
        if field.kind is not Kind.MESSAGE:
            self.findings.append(read_errors.block_for_scalar(field, entry, path))
            return _UNREAD
        key = field, self.text[entry.value_start : entry.end]
        if (known := _KNOWN_BLOCKS.get(key)) is not None:
            return known
        before = len(self.findings)
        block = self.block(field.message, entry.children, path)
        if len(self.findings) == before and len(key[1]) <= _LONGEST_KNOWN_BLOCK:
            if len(_KNOWN_BLOCKS) >= _MOST_KNOWN_BLOCKS:
                forget_known_blocks()
            _KNOWN_BLOCKS[key] = block
        return block


def _repaired(field: Field, repair: str | None) -> Any:
    """Carry on with what was surely meant, so that one slip gives one problem."""
    try:
        return read_value(field, repair) if repair else _UNREAD
    except BadLiteral:
        return _UNREAD


def assemble(message: Message, values: dict[Field, list[Any]]) -> Any:
    attributes = message.overrides.copy()
    for field, given in values.items():
        if given and field.attribute:
            attributes[field.attribute] = tuple(given) if field.holds_list else given[0]
    return message.cls(**attributes)
