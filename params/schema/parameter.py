"""The base of every parameter class."""

from io import TextIOBase
from typing import Any, BinaryIO, Self, cast

from msgspec.structs import replace

from params.schema.dialect import Dialect, as_dialect
from params.schema.fields import Declaration, message_of
from params.schema.findings import Finding, Severity
from params.schema.read_errors import syntax_findings
from params.schema.reading import Reader, assemble
from params.schema.type_checks import checked_value
from params.schema.writing import entries_for, write_changes
from params.syntax.document import Document
from params.syntax.edits import TextEdit
from params.syntax.nodes import Node
from params.syntax.patch import Patch
from params.syntax.style import MYCAFFE_STYLE, NewEntry, Style

_WRAPPER = "layer_param"
_LOSSY_WARNINGS = ("ignored-key", "given-twice", "unknown-choice")


class Parameter(Declaration, frozen=True, kw_only=True):
    """The settings of one block, such as `pooling_param`, as an immutable object.

    A subclass only declares its fields; parsing, writing, copying and saving are all implemented here.
    A new instance has Caffe's defaults. A `dialect` is a `Dialect` or its id, such as "mycaffe".
    """

    @classmethod
    def defaults(cls, dialect: Dialect | str = Dialect.CAFFE) -> Self:
        """What an empty block means in `dialect`."""
        return cast(Self, message_of(cls, as_dialect(dialect)).defaults)

    @classmethod
    def parse(cls, text: str, dialect: Dialect | str = Dialect.CAFFE) -> Self:
        """Read the text between a block's braces. Raises ValueError rather than lose a value."""
        if not isinstance(text, str):
            raise TypeError(f"parse takes prototxt text as a str, not {type(text).__name__}.")
        dialect = as_dialect(dialect)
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
        errors = [f.message for f in findings if f.severity is Severity.ERROR or f.code in _LOSSY_WARNINGS]
        errors += [
            f"{message.name} must give {field.key}." for field in message.required if field not in values
        ]
        if errors:
            raise ValueError(" ".join(errors))
        return cast(Self, assemble(message, values))._after_reading(dialect)

    def to_text(self, dialect: Dialect | str = Dialect.CAFFE) -> str:
        """The values that differ from the dialect's defaults, one a line."""
        return Style().text(self._entries(as_dialect(dialect)))

    def _entries(self, dialect: Dialect) -> tuple[NewEntry, ...]:
        return entries_for(self._checked()._before_writing(dialect), message_of(type(self), dialect))

    def _after_reading(self, dialect: Dialect) -> Self:
        """Fill in MyCaffe's defaults for a missing block, which in an object would mean Caffe's."""
        return self.with_own_blocks(Dialect.MYCAFFE) if dialect is Dialect.MYCAFFE else self

    def _before_writing(self, dialect: Dialect) -> Self:
        """Fill in Caffe's defaults for a missing block, which in MyCaffe's text would mean MyCaffe's."""
        return self.with_own_blocks(Dialect.FORKS) if dialect is Dialect.MYCAFFE else self

    def with_own_blocks(self, dialect: Dialect) -> Self:
        """A copy whose layers have their type's block filled in with `dialect`'s defaults.

        Only a block that is missing, and whose defaults differ between the frameworks, is added.
        """
        return self

    def write(self, block: Node, dialect: Dialect | str = Dialect.CAFFE) -> list[TextEdit]:
        """The smallest edits that give an existing block these values, keeping its layout and comments."""
        if not isinstance(block, Node) or not block.entry.is_block:
            raise TypeError(f"write takes the Node of a block, not {block!r}.")
        dialect = as_dialect(dialect)
        message, patch = message_of(type(self), dialect), Patch(block)
        entries = [child.entry for child in block.children()]
        values: dict[Any, list[Any]] = {}
        for child in block.children():
            Reader(block.document.text[child.base : child.end]).entry(
                message, child.entry, entries, (), values
            )
        old = assemble(message, values)._after_reading(dialect)
        write_changes(patch, (), old, self._checked()._before_writing(dialect), message)
        return patch.edits()

    def clone(self, **changes: Any) -> Self:
        """A copy with these fields changed. Raises TypeError for an unknown field or a wrong type."""
        checked = {name: checked_value(type(self), name, value) for name, value in changes.items()}
        return replace(self, **checked)

    def _checked(self) -> Self:
        """A copy whose values, nested ones included, have passed the checks that `clone` makes."""
        defaults = type(self)()
        changes = {}
        for name in self.__struct_fields__:
            if (value := getattr(self, name)) is not getattr(defaults, name):
                changes[name] = _with_blocks_checked(checked_value(type(self), name, value))
        return replace(self, **changes)

    def copy_from(self, source: "Parameter") -> Self:
        """A clone that has `source`'s values for the fields of their nearest common base class."""
        if not isinstance(source, Parameter):
            raise TypeError(f"copy_from takes a parameter object, not {type(source).__name__}.")
        shared = next(base for base in type(source).__mro__ if isinstance(self, base))
        if not (names := getattr(shared, "__struct_fields__", ())):
            raise TypeError(f"{type(self).__name__} and {type(source).__name__} share no fields.")
        return replace(self, **{name: getattr(source, name) for name in names})

    def save(self, stream: BinaryIO, *, wrapped: bool = False) -> None:
        """Write MyCaffe's binary form. MyCaffe writes a block `wrapped`, but can load it only unwrapped."""
        from params.schema import binary, raw_fields

        _require_binary_stream(stream, "write")
        if raw_fields.has_layout(type(self)):
            stream.write(raw_fields.to_bytes(self._checked()._before_writing(Dialect.MYCAFFE), wrapped))
            return
        entries = self._entries(Dialect.MYCAFFE)
        binary.write_string(stream, MYCAFFE_STYLE.text([NewEntry(_WRAPPER, entries)] if wrapped else entries))

    @classmethod
    def load(cls, stream: BinaryIO) -> Self:
        """Read MyCaffe's binary form, wrapped or not."""
        from params.schema import binary, raw_fields
        from params.schema.miswritten import without_miswritten

        _require_binary_stream(stream, "read")
        if raw_fields.has_layout(cls):
            return cast(Self, raw_fields.read(cls, stream))._after_reading(Dialect.MYCAFFE)
        text = binary.read_string(stream)
        first = Document(text).items[0]
        if first.entry and first.entry.key == _WRAPPER and not first.syntax_problems:
            text = text[first.entry.value_start + 1 : first.entry.end - 1]
        text, values = without_miswritten(message_of(cls, Dialect.MYCAFFE), text)
        return cls.parse(text, Dialect.MYCAFFE).clone(**values)


def _with_blocks_checked(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_with_blocks_checked, value))
    return value._checked() if isinstance(value, Parameter) else value


def _require_binary_stream(stream: object, method: str) -> None:
    if isinstance(stream, TextIOBase) or not hasattr(stream, method):
        raise TypeError(f"Expected a file opened in binary mode or a BytesIO, not {type(stream).__name__}.")
