"""Searching the layer types by name, by what other frameworks call them, and by description."""

import re

from msgspec import Struct

from params.schema.layer_type import LayerType, Preset
from params.schema.schema import Schema


class TypeMatch(Struct, frozen=True):
    """A layer type that a search found, with the starting values that were asked for."""

    kind: LayerType
    preset: Preset | None = None

    @property
    def title(self) -> str:
        return f"{self.kind.name} ({self.preset.title})" if self.preset else self.kind.name


def search_types(schema: Schema, text: str) -> list[TypeMatch]:
    """The dialect's types that match, the best first. Equally good ones keep the catalog's order."""
    candidates = (
        TypeMatch(kind, preset) for kind in schema.layer_types.values() for preset in (None, *kind.presets)
    )
    ranked = [(rank, match) for match in candidates if (rank := _rank(match, text)) is not None]
    return [match for _, match in sorted(ranked, key=lambda pair: pair[0])]


def _rank(match: TypeMatch, text: str) -> int | None:
    """How loosely the text fits, from 0 for a type's very name. None if it does not fit."""
    kind, query = match.kind, _simplified(text)
    if not query:
        return None
    name = "" if match.preset else _simplified(kind.name)
    aliases = [_simplified(alias) for alias in (match.preset or kind).aliases]
    prose = match.title if match.preset else f"{kind.name} {kind.description}"
    fits = (
        query == name and text.strip() == kind.name,
        query in aliases and kind.is_projection,  # `fc` means the usual dense layer, even beside a type FC
        query == name,
        query in aliases,
        name.startswith(query),
        any(alias.startswith(query) for alias in aliases),
        query in name,
        any(query in alias for alias in aliases),
        all(word in prose.lower() for word in text.lower().split()),
    )
    return fits.index(True) if any(fits) else None


def _simplified(name: str) -> str:
    """A name without what frameworks spell differently: `nn.MaxPool2d` and `max pool` give the same."""
    letters = re.sub(r"[\W_]", "", name.lower().rstrip(".").rpartition(".")[2])
    return re.sub(r"(?<=.)[123]d$", "", letters)
