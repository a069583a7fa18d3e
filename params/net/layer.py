"""One layer as read from the text, whatever its format, before it is wired to others."""

import builtins
from collections.abc import Hashable, Iterator, Sequence
from enum import Enum
from functools import cache, lru_cache, reduce
from sys import intern
from typing import TypeVar, cast

from msgspec import Struct
from msgspec.structs import replace

from params.net import legacy
from params.schema.declarations.layer import LayerParameter
from params.schema.declarations.legacy import V1LayerParameter
from params.schema.declarations.state import Phase
from params.schema.dialect import Dialect
from params.schema.fields import Field, Kind, Message, message_of
from params.schema.findings import Finding, Fix, Severity
from params.schema.forks import FORK_OF_TYPE
from params.schema.layer_type import UNKNOWN_TYPE, LayerType
from params.schema.parameter import Parameter
from params.schema.read_errors import syntax_findings
from params.schema.reading import Reader
from params.schema.schema import Schema, schema_of
from params.schema.spelling import Guess, guess_slip
from params.syntax.document import LINE_END
from params.syntax.edits import TextEdit
from params.syntax.paths import FieldPath, PathStep
from params.syntax.tree import Entry, Item

ParameterT = TypeVar("ParameterT", bound=Parameter)
_TYPE: FieldPath = (("type", 0),)
_UNCLOSED = "unclosed-block"
_IDENTITY_KEYS = ("type", "bottom", "top", "layer")
_WIRING_KEYS = frozenset(("name", "bottom", "top"))


class Format(Enum):
    MODERN = "layer"
    V1 = "V1 layers"
    V0 = "V0 layers"
    TOP_LEVEL_INPUT = "input"  # the net's own input fields, which Caffe turns into a first layer


class Layer(Struct, frozen=True, eq=False, gc=False):
    parameter: LayerParameter  # in the modern form
    type: LayerType | None  # for a sure slip in the type's name, the type that was meant
    schema: Schema
    format: Format
    entry: Entry | None = None
    findings: tuple[Finding, ...] = ()
    has_bad_values: bool = False  # its settings could not all be read, so nothing is derived from them
    signature: Hashable = None  # equal for layers that do the same to equal bottoms
    padding: int | None = None  # set on a V0 padding layer, which is folded into its readers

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
        """Whether not even its type and its blobs can be trusted."""
        return self.has_bad_values and any(
            finding.damaging
            and (not finding.path or finding.path[0][0] in _IDENTITY_KEYS or finding.code == _UNCLOSED)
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
        return cast(ParameterT, field.message.defaults) if field else cls.defaults(self.schema.dialect)


@cache
def block_attribute(cls: type[Parameter]) -> str:
    """The attribute of LayerParameter that holds a block of this class."""
    fields = (field for dialect in Dialect for field in message_of(LayerParameter, dialect).fields)
    return next(
        f.attribute for f in fields if f.attribute and f.kind is Kind.MESSAGE and f.message.cls is cls
    )


def read_layers(item: Item, field: Field, schema: Schema) -> tuple[Layer, ...]:
    """The layers of a top-level item: one, unless they are written as a list."""
    assert item.entry is not None
    own = (
        [
            syntax_problem
            for syntax_problem in item.syntax_problems
            if syntax_problem.start >= item.entry.start
        ]
        if item.syntax_problems
        else ()
    )
    syntax_problems = tuple(syntax_findings(own, schema.dialect)) if own else ()
    if not item.entry.is_list:
        return (_read_layer(item, item.entry, field, schema, syntax_problems),)
    return tuple(
        _read_layer(item, entry, field, schema, syntax_problems * (not index))
        for index, entry in enumerate(item.entry.children)
    )


def _read_layer(
    item: Item, entry: Entry, field: Field, schema: Schema, syntax_problems: tuple[Finding, ...]
) -> Layer:
    reader = Reader(item.text)
    reader.check_layout(field.message, entry, ())
    parameter = reader.block(field.message, entry.children)
    findings = reader.findings
    if syntax_problems and syntax_problems[-1].code == _UNCLOSED:
        findings = [
            *syntax_problems[:-1],
            _where_unclosed(syntax_problems[-1], item, findings, field.message),
        ]
    elif syntax_problems:
        # Past a broken brace, entries lie in the wrong blocks and their faults are only echoes.
        findings = [*syntax_problems] if syntax_problems[-1].damaging else [*syntax_problems, *findings]
    layout, padding = Format.MODERN, None
    if type(parameter) is V1LayerParameter:
        layout = Format.V0 if parameter.layer else Format.V1
        padding = legacy.padding_of(parameter)
        parameter = legacy.modernised(parameter)
        findings = _misnamed_block(entry, findings, schema) or findings
    kind = schema.layer_type(parameter.type)
    meant = guess_type(parameter.type, schema) if kind is None and not schema.proto else None
    if meant and meant.certain:
        kind = schema.layer_type(meant.word)
        if bare := next((f for f in findings if (f.code, f.path) == ("unquoted-text", _TYPE)), None):
            findings[findings.index(bare)] = _with_modern_type(bare, parameter.type, meant.word)
            parameter = parameter.clone(type=meant.word)
    if schema.dialect is Dialect.FORKS and not schema.proto:
        findings += _fork_type_note(kind) or fork_notes(
            entry.children, schema_of(Dialect.CAFFE).net.by_key[entry.key].message, field.message
        )
    text = item.text
    settings = [text[child.start : child.end] for child in entry.children if child.key not in _WIRING_KEYS]
    in_place = [*map(str.__eq__, parameter.top, parameter.bottom)]
    # One shared string, because its hash is kept and each look-up then compares by identity.
    signature = intern(f"{entry.key} {len(parameter.top)} {in_place} {settings}")
    has_bad_values = bool(findings) and any(finding.damaging for finding in findings)
    return Layer(parameter, kind, schema, layout, entry, tuple(findings), has_bad_values, signature, padding)


def _with_modern_type(finding: Finding, written: str, meant: str) -> Finding:
    """One finding for a type that lacks its quotes and is misspelt too, as old names are."""
    assert finding.span is not None
    fix = Fix(f'Write "{meant}"', True, (TextEdit(*finding.span, f'"{meant}"'),))
    return replace(
        finding, message=f'In a layer block the type {written} is written "{meant}".', fixes=(fix,)
    )


def _misnamed_block(entry: Entry, findings: list[Finding], schema: Schema) -> list[Finding]:
    """One finding for all that is wrong in a modern layer that is headed `layers`."""
    written = next((child.literal or "" for child in entry.children if child.key == "type"), "")
    refused = next((finding for finding in findings if finding.path == _TYPE), None)
    bare = written.strip('"')
    if refused is None or bare == written or bare in legacy.V1_TYPES or not schema.layer_type(bare):
        return []
    text = f"A type in quotes, {written}, belongs in a layer block; layers is the old format."
    fix = Fix("Write layer", edits=(TextEdit(entry.start, entry.start + len(entry.key), "layer"),))
    fixes = (fix,) * (entry.start < entry.value_start) + tuple(
        replace(f, certain=False) for f in refused.fixes
    )
    return [replace(refused, message=text, fixes=fixes, damaging=True)]


def _where_unclosed(
    syntax_problem: Finding, item: Item, findings: list[Finding], message: Message
) -> Finding:
    """The layer is a '}' short. A key that has fallen into an inner block shows which block lacks it."""
    assert item.entry is not None
    for finding in findings:
        if finding.code in ("unknown-field", "given-twice") and len(finding.path) > 1 and finding.span:
            *outer, (block, _), (key, _) = finding.path
            holder = reduce(_nested_message, outer, message)
            if key in holder.by_key:
                text = f"The {block} block above {key} is never closed: a '}}' is missing."
                fix = Fix(f"Close {block}", edits=(TextEdit(finding.span[0], finding.span[0], "} "),))
                return replace(finding, code=_UNCLOSED, message=text, fixes=(fix,), damaging=True)
    line_end = found[0] if (found := LINE_END.search(item.text)) else " "
    closing = TextEdit(item.entry.end, item.entry.end, line_end + "}")
    return replace(syntax_problem, fixes=(Fix("Close it", edits=(closing,)),))


def _nested_message(message: Message, step: PathStep) -> Message:
    field = message.by_key.get(step[0])
    return field.message if field and field.kind is Kind.MESSAGE else message


@lru_cache(maxsize=1024)
def guess_type(written: str, schema: Schema) -> Guess | None:
    if any(schema_of(dialect).layer_types.get(written) for dialect in Dialect):
        return None  # no slip, but another dialect's type
    if written in FORK_OF_TYPE and schema.dialect is not Dialect.MYCAFFE:
        return None
    if (modern := legacy.V1_TYPES.get(written)) and schema.layer_type(modern):
        return Guess(modern, True)
    meant = guess_slip(written, _type_names(schema), coined=True)
    if meant and schema.dialect is Dialect.FORKS and not schema_of(Dialect.CAFFE).layer_type(meant.word):
        return Guess(meant.word, False)  # each fork spells the types that it adds in its own way
    return meant


@lru_cache(maxsize=16)
def _type_names(schema: Schema) -> tuple[str, ...]:
    return tuple(map(schema.spelling, schema.layer_types.values()))


def _fork_type_note(kind: LayerType | None) -> list[Finding]:
    if kind is None or Dialect.CAFFE in kind.known_to:
        return []
    return [
        Finding(
            Severity.NOTE,
            "needs-fork",
            f"Stock Caffe would refuse the layer type {kind.name}.",
            (("type", None),),
        )
    ]


def fork_notes(
    entries: Sequence[Entry], stock: Message, fork: Message, path: FieldPath = ()
) -> Iterator[Finding]:
    """Name the keys that only a fork knows."""
    for entry in entries:
        here: FieldPath = (*path, (entry.key, None))
        if (field := stock.by_key.get(entry.key)) is None:
            if entry.key in fork.by_key:
                span = entry.start, entry.start + len(entry.key)
                yield Finding(
                    Severity.NOTE, "needs-fork", f"Stock Caffe would refuse {entry.key}.", here, span
                )
        elif entry.is_block and field.kind is Kind.MESSAGE:
            yield from fork_notes(entry.children, field.message, fork.by_key[entry.key].message, here)
