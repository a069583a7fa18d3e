"""Descriptors of messages and fields, as in protobuf, built from the parameter classes for each dialect."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from functools import cache, cached_property
from types import MappingProxyType, NoneType, UnionType
from typing import Annotated, Any, ClassVar, Union, get_args, get_origin

from msgspec import UNSET, Struct

from params.schema import markers
from params.schema.choice import NAMINGS, Choice, Naming
from params.schema.dialect import CAFFE, EVERY, Dialect
from params.schema.markers import Condition


class Declaration(Struct, frozen=True, kw_only=True):
    """The root of the parameter classes: the settings that describe a class as a whole."""

    known_to: ClassVar[Dialect] = EVERY  # only these have the fields that it declares, in a subclass too
    mycaffe_name: ClassVar[str] = ""
    leading: ClassVar[tuple[str, ...]] = ()  # the most used fields, which are listed first

    def __repr__(self) -> str:
        """A constructor call that gives only the fields that differ from their defaults."""
        defaults = type(self)()
        given = (name for name in self.__struct_fields__ if getattr(self, name) != getattr(defaults, name))
        arguments = ", ".join(f"{name}={getattr(self, name)!r}" for name in given)
        return f"{type(self).__name__}({arguments})"


class Kind(Enum):
    """The type of a field's values. Each member's value is the name that users see."""

    BOOL = "true or false"
    INT = "whole number"
    FLOAT = "number"
    STRING = "text"
    ENUM = "choice"
    MESSAGE = "block"


class Option(Struct, frozen=True):
    """One choice of an enum or of a string with a fixed vocabulary."""

    name: str
    number: int
    description: str
    value: object  # what the attribute holds
    spellings: tuple[str, ...]  # what the dialect reads; the first is what we write


class Field(Struct, frozen=True, kw_only=True, eq=False):
    """One field of a message in one dialect: its key in the text, its type, its default and its limits."""

    key: str
    attribute: str | None  # None for a field of a user's .proto that no class declares
    kind: Kind
    type_name: str
    dialect: Dialect
    description: str
    default: Any = None  # the value in effect when the key is missing; None or () if there is none
    unset: Any = None  # what the attribute holds when the key is missing
    repeated: bool = False  # the text may give the key several times
    holds_list: bool = False  # the attribute is a tuple
    required: bool = False
    ignored: bool = False  # MyCaffe has the property, but never reads it from text
    dropped: bool = False  # MyCaffe reads it, but loses it before a layer sees it
    form: markers.TextForm | None = None
    aliases: tuple[str, ...] = ()  # other keys that the dialect reads
    miswritten: str = ""  # a key that MyCaffe writes for it but never reads back
    minimum: float | None = None
    maximum: float | None = None
    step: float | None = None
    usual: markers.Usual | None = None
    sides: markers.Sides | None = None
    conditions: tuple[Condition, ...] = ()
    never_used: bool = False
    category: str = ""
    is_path: bool = False
    options: tuple[Option, ...] = ()
    any_case: bool = False
    fallback: str = ""  # the option that MyCaffe silently takes for an unknown word
    nested: Callable[[], Message] | None = None

    @property
    def takes_effect(self) -> bool:
        """Whether a value in the text reaches the layer."""
        return not (self.ignored or self.dropped)

    @property
    def message(self) -> Message:
        assert self.nested is not None, f"{self.key} is not a block"
        return self.nested()

    def __repr__(self) -> str:
        label = "repeated " if self.repeated else ""
        return f"<Field {self.key}: {label}{self.type_name} in {self.dialect.id}>"


class Message:
    """One kind of block, such as PoolingParameter, as one dialect defines it.

    It lists the block's fields, most used first, and names the class (`cls`) that holds their values.
    Reading, writing and the property grid all work from it. `message_of` returns the one for a class.
    """

    def __init__(
        self, name: str, cls: type[Declaration], dialect: Dialect, fields: Callable[[], Iterable[Field]]
    ) -> None:
        self.name = name
        self.cls = cls
        self.dialect = dialect
        self._fields = fields  # called late: messages refer to each other, and most are never needed

    @cached_property
    def fields(self) -> tuple[Field, ...]:
        return tuple(self._fields())

    @cached_property
    def by_key(self) -> Mapping[str, Field]:
        return MappingProxyType({key: field for field in self.fields for key in (*field.aliases, field.key)})

    @cached_property
    def by_attribute(self) -> Mapping[str, Field]:
        return MappingProxyType({field.attribute: field for field in self.fields if field.attribute})

    @cached_property
    def by_miswritten_key(self) -> Mapping[str, Field]:
        """The fields that MyCaffe writes under a key that it does not read, by that key."""
        return MappingProxyType({field.miswritten: field for field in self.fields if field.miswritten})

    @cached_property
    def required(self) -> tuple[Field, ...]:
        return tuple(field for field in self.fields if field.required)

    @cached_property
    def overrides(self) -> MappingProxyType[str, Any]:
        """The attributes whose default in this dialect is not the class's."""
        class_defaults = self.cls()
        return MappingProxyType(
            {
                name: f.unset
                for name, f in self.by_attribute.items()
                if f.unset != getattr(class_defaults, name)
            }
        )

    @cached_property
    def defaults(self) -> Declaration:
        return self.cls(**self.overrides)

    def __repr__(self) -> str:
        return f"<Message {self.name} in {self.dialect.id}>"


@cache
def message_of(cls: type[Declaration], dialect: Dialect) -> Message:
    name = cls.__name__
    if dialect is Dialect.MYCAFFE:
        name = vars(cls).get("mycaffe_name") or name  # a base class's name is not inherited

    def fields() -> Iterable[Field]:
        class_defaults = cls()
        for attribute, owner in declaring_classes(cls).items():
            if dialect not in cls.known_to or dialect not in owner.known_to:
                continue
            declared = annotation_of(owner, attribute)
            only = declared.markers.get(markers.Only)
            if only is None or dialect in only.dialects:
                yield _field(name, attribute, declared, getattr(class_defaults, attribute), dialect)

    return Message(name, cls, dialect, fields)


class Annotation(Struct):
    """A field's type annotation, taken apart."""

    base: Any  # the type of one value
    markers: dict[type, Any]
    holds_list: bool = False
    optional: bool = False
    conditions: tuple[Condition, ...] = ()  # the only markers of which there can be several


@cache
def declaring_classes(cls: type[Declaration]) -> dict[str, type[Declaration]]:
    """The class that declares each attribute: the leading fields first, then its own, then inherited ones."""
    attributes = set(cls.__struct_fields__)
    found: dict[str, type[Declaration]] = {}
    for owner in cls.__mro__:
        for name in getattr(owner, "__annotations__", ()):
            if name in attributes:
                found.setdefault(name, owner)
    return {name: found[name] for name in (*cls.leading, *found)}


class _AnnotatedAsTuple:
    """Stands in for `Annotated` while an annotation is evaluated, which it makes twice as fast."""

    def __class_getitem__(cls, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        return arguments


@cache
def annotation_of(owner: type[Declaration], attribute: str) -> Annotation:
    """The annotation of an attribute that `owner` itself declares. Evaluating it may import a module."""
    namespace = vars(sys.modules[owner.__module__])
    hint = eval(owner.__annotations__[attribute], namespace, {"Annotated": _AnnotatedAsTuple})
    declared = Annotation(hint, {})
    origin: Any
    while isinstance(hint, tuple) or get_origin(hint):
        if isinstance(hint, tuple):
            origin, arguments = Annotated, hint
        else:
            origin, arguments = get_origin(hint), get_args(hint)
        if origin is Annotated:
            hint, *given = arguments
            declared.markers = {type(marker): marker for marker in given} | declared.markers
            declared.conditions += tuple(marker for marker in given if isinstance(marker, Condition))
        elif origin in (Union, UnionType):
            hint = next(argument for argument in arguments if argument is not NoneType)
            declared.optional = True
        else:
            hint = arguments[0]
            declared.holds_list = True
    declared.base = hint
    return declared


_SCALARS = {
    bool: (Kind.BOOL, "bool"),
    int: (Kind.INT, "int32"),
    float: (Kind.FLOAT, "float"),
    str: (Kind.STRING, "string"),
}
_NO_DIFFERENCE = markers.InMyCaffe()


def _field(owner: str, attribute: str, declared: Annotation, unset: object, dialect: Dialect) -> Field:
    marker = declared.markers.get
    mycaffe = dialect is Dialect.MYCAFFE
    difference = marker(markers.InMyCaffe, _NO_DIFFERENCE) if mycaffe else _NO_DIFFERENCE
    if difference.default is not UNSET:
        unset = difference.default
    fallback = marker(markers.Unset) if difference.unset is UNSET else markers.Unset(difference.unset)
    between = marker(markers.Between)
    limits = between or marker(markers.AtLeast)
    usual = marker(markers.Usual)
    if between and not usual:
        usual = markers.Usual(between.minimum, between.maximum)
    required = marker(markers.Required)
    return Field(
        key=difference.key or attribute,
        attribute=attribute,
        dialect=dialect,
        description=declared.markers[markers.Description].text,
        default=fallback.value if fallback and unset in (None, ()) else unset,
        unset=unset,
        repeated=declared.holds_list and not (dialect in CAFFE and markers.SingleInCaffe in declared.markers),
        holds_list=declared.holds_list,
        required=required is not None and dialect in required.dialects,
        ignored=difference.ignored,
        dropped=difference.dropped,
        form=difference.form,
        aliases=difference.aliases,
        miswritten=difference.miswritten,
        minimum=getattr(limits, "minimum", None),
        maximum=getattr(limits, "maximum", None),
        step=getattr(marker(markers.Step), "size", None),
        usual=usual,
        sides=marker(markers.Sides),
        conditions=tuple(condition for condition in declared.conditions if dialect in condition.dialects),
        never_used=markers.NeverUsed in declared.markers,
        category=getattr(marker(markers.Category), "title", ""),
        is_path=markers.FilePath in declared.markers,
        **_type_attributes(owner, declared, dialect, difference),
    )


def _type_attributes(
    owner: str, declared: Annotation, dialect: Dialect, difference: markers.InMyCaffe
) -> dict[str, Any]:
    base = declared.base
    if vocabulary := declared.markers.get(markers.OneOf):
        attributes = _choice_attributes(owner, vocabulary.choices, dialect, difference, as_strings=True)
        return attributes if difference.enum else attributes | {"kind": Kind.STRING, "type_name": "string"}
    if base in _SCALARS:
        kind, name = _SCALARS[base]
        if width := declared.markers.get(markers.Width):
            name = width.mycaffe if dialect is Dialect.MYCAFFE and width.mycaffe else width.caffe
        return {"kind": kind, "type_name": name}
    if issubclass(base, Choice):
        return _choice_attributes(owner, base, dialect, difference, as_strings=False)
    nested = message_of(base, dialect)
    return {"kind": Kind.MESSAGE, "type_name": f"message:{nested.name}", "nested": lambda: nested}


def _choice_attributes(
    owner: str, choices: type[Choice], dialect: Dialect, difference: markers.InMyCaffe, as_strings: bool
) -> dict[str, Any]:
    mycaffe = dialect is Dialect.MYCAFFE
    names = NAMINGS.get(choices, Naming())
    name = names.caffe or choices.__name__
    if mycaffe and names.mycaffe:
        name = names.mycaffe
    options = []
    for member in choices:
        word = member.name
        if as_strings:  # `_11point` stands for a word that is no Python name
            word = word.removeprefix("_")
        spellings = member.mycaffe_spellings if mycaffe and member.mycaffe_spellings is not None else (word,)
        if difference.lenient:
            spellings = (*spellings, str(member.value))
        if dialect in member.known_to and spellings and member not in difference.refuses:
            options.append(
                Option(word, member.value, member.description, word if as_strings else member, spellings)
            )
    return {
        "kind": Kind.ENUM,
        "type_name": "enum:" + (name.removeprefix(".") if "." in name else f"{owner}.{name}"),
        "options": tuple(options),
        "any_case": mycaffe and (names.any_case or difference.lenient),
        "fallback": names.fallback if mycaffe else "",
    }
