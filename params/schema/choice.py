"""The base class for the enums of parameter classes, whose members carry descriptions."""

from collections.abc import Callable
from enum import Enum
from typing import Self, TypeVar

from msgspec import Struct

from params.schema.dialect import EVERY, Dialect


class Choice(Enum):
    """A member is `number, description[, dialects that know it[, MyCaffe's spellings]]`.

    The number is Caffe's where Caffe has the member. MyCaffe's spellings are all that it reads, the
    usual one first. None given means the member's name; `()` means that it cannot read the member.
    """

    description: str
    known_to: Dialect
    mycaffe_spellings: tuple[str, ...] | None

    def __new__(
        cls,
        number: int,
        description: str = "",
        known_to: Dialect = EVERY,
        mycaffe_spellings: tuple[str, ...] | None = None,
    ) -> Self:
        member = object.__new__(cls)
        member._value_ = number
        member.description = description
        member.known_to = known_to
        member.mycaffe_spellings = mycaffe_spellings
        return member

    def __repr__(self) -> str:
        return f"{type(self).__name__}.{self.name}"


class Naming(Struct, frozen=True, kw_only=True):
    """An enum's name in each framework, and how MyCaffe reads it.

    A name without a dot is nested in the message that uses the enum.
    """

    caffe: str = ""  # a leading dot marks a top-level name
    mycaffe: str = ""
    any_case: bool = False  # MyCaffe reads it in any case
    fallback: str = ""  # the member that MyCaffe silently takes for an unknown word


NAMINGS: dict[type[Choice], Naming] = {}
_ChoiceType = TypeVar("_ChoiceType", bound=type[Choice])


def naming(
    *, caffe: str = "", mycaffe: str = "", any_case: bool = False, fallback: str = ""
) -> Callable[[_ChoiceType], _ChoiceType]:
    """Attach a `Naming` to an enum, which cannot hold class attributes of its own."""

    def attach(choices: _ChoiceType) -> _ChoiceType:
        NAMINGS[choices] = Naming(caffe=caffe, mycaffe=mycaffe, any_case=any_case, fallback=fallback)
        return choices

    return attach
