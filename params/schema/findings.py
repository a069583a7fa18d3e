"""What a check reports, with offsets relative to one top-level item so that it can be cached."""

from enum import Enum

from msgspec import Struct

from params.schema.dialect import Dialect
from params.syntax.edits import TextEdit
from params.syntax.paths import FieldPath


class Severity(Enum):
    ERROR = "error"  # the framework refuses it
    WARNING = "warning"  # it is accepted, but is almost certainly a mistake
    NOTE = "note"  # it works, but only in a fork


class Fix(Struct, frozen=True):
    """A quick fix for a finding: text edits, changes to fields, or a switch to another dialect."""

    title: str
    certain: bool = False  # it is the one right answer, and so safe to apply unasked
    edits: tuple[TextEdit, ...] = ()  # offsets count from the start of the item
    changes: tuple[tuple[FieldPath | str, str | None], ...] = ()  # a literal to set, or None to remove
    # Changes to other layers than the finding's: each layer's index, a path, and a literal or None.
    elsewhere: tuple[tuple[int, str, str | None], ...] = ()
    dialect: Dialect | None = None
    fixes_syntax: bool = False  # no protobuf parser reads the text without it, whatever the fields are
    withheld: bool = False  # it would be certain, but the file may be for a fork with other rules

    def __repr__(self) -> str:
        certainty = ", certain" if self.certain else ""
        return f"<Fix {self.title!r}{certainty}>"


class Finding(Struct, frozen=True):
    """An error, warning or note from a check. A `Problem` is a finding located in the whole file."""

    severity: Severity
    code: str
    message: str
    path: FieldPath = ()  # from the layer or, outside layers, from the top level
    span: tuple[int, int] | None = None  # within the item; None means wherever `path` leads
    fixes: tuple[Fix, ...] = ()
    damaging: bool = False  # a value was lost or misread, so later checks cannot rely on the values
    evidence_for: Dialect = Dialect(0)  # the dialects in which the text would be right
    harmless: bool = False  # the framework refuses it, but it changes no result, as with a fork's engine

    @property
    def prevents_running(self) -> bool:
        return self.damaging or (self.severity is Severity.ERROR and not self.harmless)

    def __repr__(self) -> str:
        return f"<Finding {self.severity.value} {self.code}: {self.message!r}>"
