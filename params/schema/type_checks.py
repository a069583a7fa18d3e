"""Checking the values that a script puts into a parameter object, which its constructor does not do."""

from collections.abc import Iterable
from enum import Enum
from numbers import Integral, Real
from typing import Any

from params.schema.fields import Declaration, annotation_of, declaring_classes


def checked_value(cls: type[Declaration], name: str, value: Any) -> Any:
    """`value`, with a list turned into a tuple. Raises TypeError if it does not suit the attribute."""
    owner = declaring_classes(cls).get(name)
    if owner is None:
        raise TypeError(f"{cls.__name__} has no field {name}.")
    annotation = annotation_of(owner, name)
    if value is None and annotation.optional:
        return None
    expected = _type_name(annotation.base)
    if not annotation.holds_list:
        if not _is_of_type(value, annotation.base):
            raise TypeError(f"{cls.__name__}.{name} must be {expected}, not {value!r}.")
        return value
    if isinstance(value, str) or not isinstance(value, Iterable):
        raise TypeError(f"{cls.__name__}.{name} is repeated, so it must be a tuple, not {value!r}.")
    elements = tuple(value)
    for element in elements:
        if not _is_of_type(element, annotation.base):
            raise TypeError(f"Each value of {cls.__name__}.{name} must be {expected}, not {element!r}.")
    return elements


def _is_of_type(value: Any, base: type) -> bool:
    if base is bool:
        return value in (True, False)
    if base is int:
        return isinstance(value, Integral) and not isinstance(value, bool)
    if base is float:
        return isinstance(value, Real)
    return isinstance(value, base)


def _type_name(base: type) -> str:
    if issubclass(base, Enum):
        return f"a member of {base.__name__}, such as {next(iter(base))!r}"
    return f"of type {base.__name__}"
