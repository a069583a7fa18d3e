"""The base of every parameter class."""

from typing import Any, BinaryIO, Self, cast

from msgspec.structs import replace

from params.schema import binary
from params.schema.dialect import Dialect
from params.schema.fields import Declaration, message_of
from params.schema.findings import Finding, Severity
from params.schema.read_errors import syntax_findings
from params.schema.reading import Reader, assemble
from params.schema.writing import entries_for, write_changes
from params.syntax.document import Document
from params.syntax.edits import TextEdit
from params.syntax.nodes import Node
from params.syntax.patch import Patch
from params.syntax.style import MYCAFFE_STYLE, NewEntry, Style

_WRAPPER = "layer_param"
_LOSSY = ("ignored-key", "given-twice", "unknown-choice")


class Parameter(Declaration, frozen=True, kw_only=True):
    """An immutable block of settings. Subclasses declare fields; all conversion is here."""

    @classmethod
    def defaults(cls, dialect: Dialect = Dialect.CAFFE) -> Self:
        """What an empty block means in `dialect`."""
        return cast(Self, message_of(cls, dialect).defaults)

    @classmethod
    def parse(cls, text: str, dialect: Dialect = Dialect.CAFFE) -> Self:
        """Read what stands between a block's braces. Raises ValueError rather than lose a value."""
        message = message_of(cls, dialect)
        items = Document(text).items
        entries = [item.entry for item in items if item.entry]
        values: dict[Any, list[Any]] = {}
        findings: list[Finding] = []
        for item in items:
            reader = Reader(item.text)
            if item.entry:
                reader.entry(message, item.entry, entries, ((message.name, None),), values)
            findings += *syntax_findings(item.syntax_problems, dialect), *reader.findings
        faults = [f.message for f in findings if f.severity is Severity.ERROR or f.code in _LOSSY]
        faults += [
            f"{message.name} must give {field.key}." for field in message.required if field not in values
        ]
        if faults:
            raise ValueError(" ".join(faults))
        return cast(Self, assemble(message, values))._as_read(dialect)

    def to_text(self, dialect: Dialect = Dialect.CAFFE) -> str:
        """The values that differ from the dialect's defaults, one a line."""
        return Style().text(self._drafts(dialect))

    def _drafts(self, dialect: Dialect) -> tuple[NewEntry, ...]:
        return entries_for(self._for_writing(dialect), message_of(type(self), dialect))

    def _as_read(self, dialect: Dialect) -> Self:
        """A missing block stands for Caffe's defaults, so those that MyCaffe implies are filled in."""
        return self.with_own_blocks(Dialect.MYCAFFE) if dialect is Dialect.MYCAFFE else self

    def _for_writing(self, dialect: Dialect) -> Self:
        """MyCaffe must be told the Caffe defaults that a missing block stands for."""
        return self.with_own_blocks(Dialect.FORKS) if dialect is Dialect.MYCAFFE else self

    def with_own_blocks(self, dialect: Dialect) -> Self:
        """Give each layer in this its type's block, where it has none and the frameworks' defaults differ."""
        return self

    def write(self, block: Node, dialect: Dialect = Dialect.CAFFE) -> list[TextEdit]:
        """The edits that make an existing block say this, leaving all else in it as it is."""
        message, patch = message_of(type(self), dialect), Patch(block)
        entries = [child.entry for child in block.children()]
        values: dict[Any, list[Any]] = {}
        for child in block.children():
            Reader(block.document.text[child.base : child.end]).entry(
                message, child.entry, entries, (), values
            )
        old = assemble(message, values)._as_read(dialect)
        write_changes(patch, (), old, self._for_writing(dialect), message)
        return patch.edits()

    def clone(self, **changes: Any) -> Self:
        return replace(self, **changes)

    def copy_from(self, source: "Parameter") -> Self:
        """A clone that has `source`'s values for the fields of their nearest common base class."""
        shared = next(base for base in type(source).__mro__ if isinstance(self, base))
        if not (names := getattr(shared, "__struct_fields__", ())):
            raise TypeError(f"{type(self).__name__} and {type(source).__name__} share no fields.")
        return replace(self, **{name: getattr(source, name) for name in names})

    def save(self, stream: BinaryIO, *, wrapped: bool = False) -> None:
        """Write MyCaffe's binary form. MyCaffe writes it `wrapped`, but loads only the plain one rightly."""
        binary.require_text_form(type(self).__name__)
        drafts = self._drafts(Dialect.MYCAFFE)
        binary.write_string(stream, MYCAFFE_STYLE.text([NewEntry(_WRAPPER, drafts)] if wrapped else drafts))

    @classmethod
    def load(cls, stream: BinaryIO) -> Self:
        """Read MyCaffe's binary form, wrapped or not."""
        binary.require_text_form(cls.__name__)
        text = binary.read_string(stream)
        first = Document(text).items[0]
        if first.entry and first.entry.key == _WRAPPER and not first.syntax_problems:
            text = text[first.entry.value_start + 1 : first.entry.end - 1]
        return cls.parse(text, Dialect.MYCAFFE)
