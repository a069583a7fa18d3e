"""Markers that describe a field of a parameter class, written inside its `Annotated[...]`."""

from enum import Enum, auto
from typing import Annotated

from msgspec import UNSET, Struct

from params.schema.choice import Choice
from params.schema.dialect import EVERY, Dialect


class Description(Struct, frozen=True):
    """What the field does and what to watch for."""

    text: str


class Only(Struct, frozen=True):
    """The dialects that know the field, where they are fewer than those that know its class."""

    dialects: Dialect


class Unset(Struct, frozen=True):
    """The value that takes effect while the attribute is None or an empty list.

    For fields whose mere presence matters, such as `pad` beside `pad_h`.
    """

    value: object


class AtLeast(Struct, frozen=True):
    minimum: float


class Between(Struct, frozen=True):
    minimum: float
    maximum: float


class Step(Struct, frozen=True):
    """How far an arrow key moves the value."""

    size: float


class Scale(Enum):
    """How the values of a usual range are spaced."""

    LINEAR = auto()
    LOG = auto()  # by factors, in round decimal numbers
    BINARY = auto()  # by factors, in numbers such as 64, 96 and 128


class Usual(Struct, frozen=True):
    """The range that a number usually lies in, which its slider spans. Other values can still be typed.

    A field that is declared `Between` two limits has those as its usual range.
    """

    low: float
    high: float
    scale: Scale = Scale.LINEAR


class Sides(Struct, frozen=True):
    """The size of a square, which these two fields give instead where height and width differ."""

    height: str
    width: str
    per_axis: bool = False  # the field itself can also list one value for each axis


class Condition(Struct, frozen=True):
    """Makes a field's effect depend on another field of its block. A field can have several."""

    attribute: str
    value: object = None  # one value, or a tuple of them; None stands for any that the file gives
    dialects: Dialect = EVERY
    conflicts: bool = False  # while it has no effect it must not be given, so a switch of mode removes it
    starts_at: object = None  # the value that it gets when it is needed again and has none


class UsedWhen(Condition, frozen=True):
    """The field has an effect only while the other has the value."""


class UnusedWhen(Condition, frozen=True):
    """The field has no effect while the other has the value."""


class NeverUsed(Struct, frozen=True):
    """The framework accepts the field, but no layer looks at it."""


class Category(Struct, frozen=True):
    """The heading under which the grid lists the field."""

    title: str


class OneOf(Struct, frozen=True):
    """A string that names one of these choices."""

    choices: type[Choice]


class FilePath(Struct, frozen=True):
    """A string that names a file or a folder."""


class Required(Struct, frozen=True):
    """These dialects refuse a block that lacks the field."""

    dialects: Dialect


class SingleInCaffe(Struct, frozen=True):
    """A list attribute for which Caffe's text takes one value only."""


class TextForm(Struct, frozen=True):
    """The only way of writing a value that MyCaffe can read."""

    pattern: str  # a regular expression for the whole value, without its quotes
    meaning: str  # completes "MyCaffe reads this only as ..."


WHOLE_NUMBER = TextForm(r"[-+]?[0-9]+", "a whole number")
LABEL_MAPPING = TextForm(
    r"[-+]?[0-9]+->[-+]?[0-9]+(\?(([-+]?[0-9]+)?,)?(?i:boost)=[-+]?[0-9]+)?",
    "OLD->NEW, such as 3->1 or 3->1?boost=1",
)


class InMyCaffe(Struct, frozen=True, kw_only=True):
    """How MyCaffe differs."""

    default: object = UNSET
    unset: object = UNSET  # replaces `Unset`: the attribute stays None, and this value takes effect
    key: str = ""  # the key that it reads, where that is not the attribute's name
    aliases: tuple[str, ...] = ()  # further keys that it reads
    miswritten: str = ""  # a key that it writes and never reads back
    ignored: bool = False  # it has the property, but never takes it from text
    dropped: bool = False  # it reads the value, but loses it in copying the block for the layer
    form: TextForm | None = None  # it reads fewer spellings than the field's type has
    enum: bool = False  # a OneOf string that it reads as an enum, refusing other words
    refuses: tuple[Choice, ...] = ()  # members of the enum that it cannot read under this key
    lenient: bool = False  # under this key it also reads the enum in any case, and by number


class Width(Struct, frozen=True):
    """The stored type of a number, where it is not int32 or float."""

    caffe: str
    mycaffe: str = ""


UInt = Annotated[int, Width("uint32")]
Int64 = Annotated[int, Width("int64")]
Double = Annotated[float, Width("double")]
Real = Annotated[float, Width("float", mycaffe="double")]
