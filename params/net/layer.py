"""One layer as read from the text, whatever its format, before it is wired to others."""

import builtins
from collections.abc import Hashable
from enum import Enum
from functools import cache
from typing import TypeVar, cast

from msgspec import Struct

from params.schema.declarations.layer import LayerParameter
from params.schema.declarations.state import Phase
from params.schema.dialect import Dialect
from params.schema.fields import Kind, Message, message_of
from params.schema.findings import Finding
from params.schema.layer_type import UNKNOWN_TYPE, LayerType
from params.schema.parameter import Parameter
from params.schema.schema import Schema
from params.syntax.tree import Entry
from params.wording import listed

ParameterT = TypeVar("ParameterT", bound=Parameter)
LAYER_KEYS = ("layer", "layers")  # the top-level keys under which layers are written
_IDENTITY_KEYS = ("type", "bottom", "top", "layer")


class Format(Enum):
    """How a layer is written."""

    MODERN = "layer"
    V1 = "V1 layers"
    V0 = "V0 layers"
    TOP_LEVEL_INPUT = "input"  # the net's own input fields, which Caffe turns into a first layer


class Layer(Struct, frozen=True, eq=False, gc=False):
    """One layer of a file: its settings in modern form, its type, and what was wrong in reading it.

    It does not know its place in the file or other layers, so snapshots share it until its text changes.
    """

    parameter: LayerParameter  # in the modern form
    type: LayerType | None  # None if unknown; for an obvious typo, the type that was meant
    schema: Schema
    format: Format
    entry: Entry | None = None
    findings: tuple[Finding, ...] = ()
    has_bad_values: bool = False  # its settings could not all be read, so nothing is derived from them
    signature: Hashable = None  # equal for layers that do the same to equal bottoms
    padding: int | None = None  # set on a V0 padding layer, which is folded into its readers

    def __repr__(self) -> str:
        bottoms, tops = listed(self.bottoms) or "nothing", listed(self.tops) or "nothing"
        return f"<Layer {self.name!r} {self.type_name}: {bottoms} -> {tops}>"

    @property
    def name(self) -> str:
        return self.parameter.name

    @property
    def type_name(self) -> str:
        return self.type.name if self.type else self.parameter.type

    @property
    def traits(self) -> LayerType:
        """The layer's type or, if that is unknown, a type with no traits."""
        return self.type or UNKNOWN_TYPE

    @property
    def bottoms(self) -> tuple[str, ...]:
        return self.parameter.bottom

    @property
    def tops(self) -> tuple[str, ...]:
        return self.parameter.top

    @property
    def in_place(self) -> bool:
        return bool(self.tops) and self.tops[:1] == self.bottoms[:1]

    @property
    def has_bad_wiring(self) -> bool:
        """Whether its type, bottoms or tops could not be read reliably."""
        return self.has_bad_values and any(
            finding.damaging
            and (not finding.path or finding.path[0][0] in _IDENTITY_KEYS or finding.code == "unclosed-block")
            for finding in self.findings
        )

    @property
    def message(self) -> Message:
        """The fields of the block that this layer is written in."""
        return self.schema.net.by_key[self.entry.key].message if self.entry else self.schema.net

    @property
    def name_path(self) -> str:
        return "layer.name" if self.format is Format.V0 else "name"

    def phase_in(self, net_phase: Phase) -> Phase:
        """A layer's own `phase` overrides the net's."""
        return self.parameter.phase if self.parameter.phase in (Phase.TRAIN, Phase.TEST) else net_phase

    def settings(self, cls: builtins.type[ParameterT]) -> ParameterT:
        """The layer's block of this class or, where it has none, the dialect's defaults."""
        attribute = block_attribute(cls)
        if (block := getattr(self.parameter, attribute)) is not None:
            return cast(ParameterT, block)
        field = self.schema.layer.by_attribute.get(attribute)
        if field is None:
            return cls.defaults(self.schema.dialect)
        return cast(ParameterT, field.default or field.message.defaults)


@cache
def block_attribute(cls: type[Parameter]) -> str:
    """The attribute of LayerParameter that holds a block of this class."""
    fields = (field for dialect in Dialect for field in message_of(LayerParameter, dialect).fields)
    return next(
        f.attribute for f in fields if f.attribute and f.kind is Kind.MESSAGE and f.message.cls is cls
    )
