"""Reading parsed entries into parameter objects, and reporting what the framework would reject."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any

from params.schema import read_errors
from params.schema.dialect import Dialect
from params.schema.fields import Declaration, Field, Kind, Message
from params.schema.findings import Finding
from params.schema.mycaffe_syntax import layout_findings
from params.schema.number_blocks import MIN_RUN_LENGTH, plain_numbers
from params.schema.read_errors import MAX_FINDINGS
from params.schema.unknown_keys import unknown_key
from params.schema.values import range_error, read_value
from params.syntax.literals import BadLiteral
from params.syntax.paths import FieldPath
from params.syntax.tree import Entry

# Large nets repeat their blocks, so those that read without a finding are cached by their text.
_BLOCK_CACHE: dict[tuple[Field, str], Declaration] = {}
_MAX_CACHED_BLOCKS = 20_000
_MAX_CACHED_LENGTH = 2_000
_NO_VALUE = object()
clear_block_cache = _BLOCK_CACHE.clear


class Reader:
    """Reads the entries of one top-level item into parameter objects.

    Bad input never raises: the value is repaired or skipped, and a finding is added to `findings`.
    `text` is the item's text, to which the entries' offsets refer.
    """

    __slots__ = ("findings", "text")

    def __init__(self, text: str) -> None:
        self.text = text
        self.findings: list[Finding] = []

    def block(self, message: Message, entries: Sequence[Entry], path: FieldPath = ()) -> Any:
        """Read a block's entries into an instance of `message.cls`."""
        values: dict[Field, list[Any]] = {}
        one_by_one = entries if len(entries) < MIN_RUN_LENGTH else _without_runs(message, entries, values)
        for entry in one_by_one:
            if len(self.findings) >= MAX_FINDINGS:
                self.findings[MAX_FINDINGS:] = [read_errors.too_many_findings(entry)]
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
            finding, field = unknown_key(message, entry, siblings, path)
            if finding:
                self.findings.append(finding)
            if field is None:
                return
        given = values.get(field)
        if given is None:
            given = values[field] = []
        elif not field.repeated:
            self.findings.append(read_errors.given_twice(field, entry, siblings, path))
            return
        if entry.is_list and not field.repeated:
            self.findings.append(read_errors.list_for_single(entry, path))
            return
        if entry.is_list and (numbers := plain_numbers(field, entry.children)):
            given += numbers
            return
        for element in entry.children if entry.is_list else (entry,):
            value = self._value(field, element, path, len(given))
            if value is _NO_VALUE:
                continue
            if not field.ignored:
                given.append(value)
            elif value != field.default:
                self.findings.append(read_errors.ignored_key(entry, path))
            if field.dropped and value != field.default:
                self.findings.append(read_errors.dropped_value(entry, path))

    def check_layout(self, message: Message, entry: Entry, path: FieldPath) -> None:
        if message.dialect is Dialect.MYCAFFE:
            self.findings += layout_findings(entry, self.text, path)

    def _value(self, field: Field, entry: Entry, path: FieldPath, index: int) -> Any:
        literal = entry.literal
        if literal is None:
            return self._nested(field, entry, (*path, (entry.key, index)))
        # The parser has reported a missing value. MyCaffe treats an empty string as a missing key.
        if not literal or (literal == '""' and field.dialect is Dialect.MYCAFFE):
            return _NO_VALUE
        try:
            value = read_value(field, literal)
        except BadLiteral as bad:
            finding, repair = read_errors.bad_literal(field, entry, bad, (*path, (entry.key, index)))
            self.findings.append(finding)
            return _repaired(field, repair)
        if field.minimum is not None and (error := range_error(field, value)):
            self.findings.append(read_errors.out_of_range(error, entry, (*path, (entry.key, index))))
        return value

    def _nested(self, field: Field, entry: Entry, path: FieldPath) -> Any:
        if field.kind is not Kind.MESSAGE:
            self.findings.append(read_errors.block_for_scalar(field, entry, path))
            return _NO_VALUE
        key = field, self.text[entry.value_start : entry.end]
        if (cached := _BLOCK_CACHE.get(key)) is not None:
            return cached
        before = len(self.findings)
        block = self.block(field.message, entry.children, path)
        if len(self.findings) == before and len(key[1]) <= _MAX_CACHED_LENGTH:
            if len(_BLOCK_CACHE) >= _MAX_CACHED_BLOCKS:
                clear_block_cache()
            _BLOCK_CACHE[key] = block
        return block


def _without_runs(
    message: Message, entries: Sequence[Entry], values: dict[Field, list[Any]]
) -> Iterator[Entry]:
    """The entries to read one by one. Each long run of plain numbers is added to `values` in its turn."""
    for key, alike in groupby(entries, attrgetter("key")):
        run, field = list(alike), message.by_key.get(key)
        if field and (numbers := plain_numbers(field, run)):
            values.setdefault(field, []).extend(numbers)
        else:
            yield from run


def _repaired(field: Field, repair: str | None) -> Any:
    """The value of a repaired literal. Reading on with it keeps one typo from causing more problems."""
    try:
        return read_value(field, repair) if repair else _NO_VALUE
    except BadLiteral:
        return _NO_VALUE


def assemble(message: Message, values: dict[Field, list[Any]]) -> Any:
    """Build a parameter object from the values read, with the dialect's defaults for the rest."""
    attributes = message.overrides.copy()
    for field, given in values.items():
        if given and field.attribute:
            attributes[field.attribute] = tuple(given) if field.holds_list else given[0]
    return message.cls(**attributes)
