"""Reading a `layer` or `layers` block into a Layer, with findings for what could not be read."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, reduce
from sys import intern

from msgspec.structs import replace

from params.net import legacy
from params.net.layer import Format, Layer
from params.schema.catalog.mycaffe_names import default_name
from params.schema.declarations.legacy import V1LayerParameter
from params.schema.dialect import Dialect
from params.schema.fields import Field, Kind, Message
from params.schema.findings import Finding, Fix, Severity
from params.schema.forks import FORK_OF_TYPE
from params.schema.layer_type import LayerType
from params.schema.read_errors import syntax_findings
from params.schema.reading import Reader
from params.schema.schema import Schema, schema_of
from params.schema.spelling import Guess, guess_typo
from params.syntax.document import LINE_END
from params.syntax.edits import TextEdit
from params.syntax.paths import FieldPath, PathStep
from params.syntax.tree import Entry, Item

_TYPE_PATH: FieldPath = (("type", 0),)
WIRING_KEYS = frozenset(("name", "bottom", "top"))


def read_layers(item: Item, field: Field, schema: Schema) -> tuple[Layer, ...]:
    """The layers of a top-level item: one, unless they are written as a list, or not as blocks."""
    assert item.entry is not None
    if not all(value.is_block for value in item.entry.values()):
        return ()
    syntax_problems: tuple[Finding, ...] = ()
    if item.syntax_problems:
        within = [problem for problem in item.syntax_problems if problem.start >= item.entry.start]
        syntax_problems = tuple(syntax_findings(within, schema.dialect))
    if not item.entry.is_list:
        return (_read_layer(item, item.entry, field, schema, syntax_problems),)
    return tuple(
        _read_layer(item, entry, field, schema, syntax_problems if index == 0 else ())
        for index, entry in enumerate(item.entry.children)
    )


def _read_layer(
    item: Item, entry: Entry, field: Field, schema: Schema, syntax_problems: tuple[Finding, ...]
) -> Layer:
    reader = Reader(item.text)
    reader.check_layout(field.message, entry, ())
    parameter = reader.block(field.message, entry.children)
    findings = reader.findings
    if syntax_problems and syntax_problems[-1].code == "unclosed-block":
        findings = [
            *syntax_problems[:-1],
            _where_unclosed(syntax_problems[-1], item, findings, field.message),
        ]
    elif syntax_problems:
        # Past a broken brace, entries lie in the wrong blocks and their faults only follow from it.
        findings = [*syntax_problems] if syntax_problems[-1].damaging else [*syntax_problems, *findings]
    elif findings:
        findings = [_misplaced_block(finding, item, entry, field.message) or finding for finding in findings]
    layer_format, padding = Format.MODERN, None
    if type(parameter) is V1LayerParameter:
        layer_format = Format.V0 if parameter.layer else Format.V1
        padding = legacy.padding_of(parameter)
        parameter = legacy.upgraded_parameter(parameter)
        written = next((child.literal for child in entry.children if child.key == "type"), None)
        if not parameter.type and written in FORK_OF_TYPE:
            parameter = parameter.clone(type=written)
        findings = _misnamed_block(entry, findings, schema) or findings
    layer_type = schema.layer_type(parameter.type)
    meant = guess_type(parameter.type, schema) if layer_type is None and not schema.proto else None
    if meant and meant.certain:
        layer_type = schema.layer_type(meant.word)
        if unquoted := next((f for f in findings if (f.code, f.path) == ("unquoted-text", _TYPE_PATH)), None):
            findings[findings.index(unquoted)] = _with_modern_type(unquoted, parameter.type, meant.word)
            parameter = parameter.clone(type=meant.word)
    if schema.dialect is Dialect.MYCAFFE and layer_type and not parameter.name:
        parameter = parameter.clone(name=default_name(layer_type))
    if schema.dialect is Dialect.FORKS and not schema.proto:
        findings += _fork_type_note(layer_type, entry) or fork_notes(
            entry.children, schema_of(Dialect.CAFFE).net.by_key[entry.key].message, field.message
        )
    text = item.text
    settings = [text[child.start : child.end] for child in entry.children if child.key not in WIRING_KEYS]
    in_place = [*map(str.__eq__, parameter.top, parameter.bottom)]
    # A rule may go by the names of a data layer's tops, as MyCaffe's MemoryData does.
    tops = len(parameter.top) if parameter.bottom else parameter.top
    # One shared string, because its hash is kept and each look-up then compares by identity.
    signature = intern(f"{entry.key} {tops} {in_place} {settings}")
    has_bad_values = bool(findings) and any(finding.damaging for finding in findings)
    return Layer(
        parameter,
        layer_type,
        schema,
        layer_format,
        entry,
        tuple(findings),
        has_bad_values,
        signature,
        padding,
    )


def _with_modern_type(finding: Finding, written: str, meant: str) -> Finding:
    """One finding for a type that lacks its quotes and is misspelt too, as old names are."""
    assert finding.span is not None
    fix = Fix(f'Change to "{meant}"', True, (TextEdit(*finding.span, f'"{meant}"'),))
    return replace(
        finding, message=f'In a layer block the type {written} is written "{meant}".', fixes=(fix,)
    )


def _misnamed_block(entry: Entry, findings: list[Finding], schema: Schema) -> list[Finding]:
    """One finding for all that is wrong in a modern layer written under the old key `layers`."""
    written = next((child.literal or "" for child in entry.children if child.key == "type"), "")
    refused = next((finding for finding in findings if finding.path == _TYPE_PATH), None)
    unquoted = written.strip('"')
    if (
        refused is None
        or unquoted == written
        or unquoted in legacy.V1_TYPES
        or not schema.layer_type(unquoted)
    ):
        return []
    text = f"A type in quotes, {written}, belongs in a layer block; layers is the old format."
    fix = Fix("Change to layer", edits=(TextEdit(entry.start, entry.start + len(entry.key), "layer"),))
    fixes = tuple(replace(other, certain=False) for other in refused.fixes)
    if entry.start < entry.value_start:  # a layer within a list has no key of its own
        fixes = (fix, *fixes)
    return [replace(refused, message=text, fixes=fixes, damaging=True)]


def _misplaced_block(finding: Finding, item: Item, layer: Entry, message: Message) -> Finding | None:
    """A better finding for one of the layer's own blocks that is written inside another."""
    if finding.code != "unknown-field" or len(finding.path) != 2 or finding.span is None:
        return None
    key, start = finding.path[1][0], finding.span[0]
    if key not in message.by_key or not key.endswith("_param"):
        return None
    outer = next(child for child in layer.children if child.start <= start < child.end)
    inner = next((child for child in outer.children if child.start == start and child.is_block), None)
    if inner is None:
        return None
    outer_gap, inner_gap = (item.text[len(item.text[: e.start].rstrip()) : e.start] for e in (outer, inner))
    moved = item.text[inner.start : inner.end]
    if "\n" in outer_gap and "\n" in inner_gap:
        moved = moved.replace(inner_gap[inner_gap.rindex("\n") :], outer_gap[outer_gap.rindex("\n") :])
    edits: tuple[TextEdit, ...]
    if len(outer.children) == 1 and "#" not in item.text[outer.start : outer.end]:
        edits = (TextEdit(outer.start, outer.end, moved),)
    else:
        after_comment = "#" in item.text[outer.start : start]  # its line must still end
        removal = TextEdit(start if after_comment else start - len(inner_gap), inner.end, "")
        edits = removal, TextEdit(outer.end, outer.end, (outer_gap or " ") + moved)
    is_free = all(child.key != key for child in layer.children)
    fixes = (Fix(f"Move {key} into the layer", edits=edits),) if is_free else finding.fixes
    text = f"{key} is not a field of {outer.key}; it belongs in the layer itself."
    return replace(finding, message=text, fixes=fixes, damaging=True)


def _where_unclosed(
    syntax_problem: Finding, item: Item, findings: list[Finding], message: Message
) -> Finding:
    """Find which block of a layer lacks its '}', from a key that has ended up in an inner block."""
    assert item.entry is not None
    for finding in findings:
        if finding.code in ("unknown-field", "given-twice") and len(finding.path) > 1 and finding.span:
            *outer, (block, _), (key, _) = finding.path
            holder = reduce(_nested_message, outer, message)
            if key in holder.by_key:
                text = f"The {block} block above {key} is never closed: a '}}' is missing."
                fix = Fix(f"Close {block}", edits=(TextEdit(finding.span[0], finding.span[0], "} "),))
                return replace(finding, code="unclosed-block", message=text, fixes=(fix,), damaging=True)
    line_end = found[0] if (found := LINE_END.search(item.text)) else " "
    closing = TextEdit(item.entry.end, item.entry.end, line_end + "}")
    return replace(syntax_problem, fixes=(Fix("Close it", edits=(closing,)),))


def _nested_message(message: Message, step: PathStep) -> Message:
    field = message.by_key.get(step[0])
    return field.message if field and field.kind is Kind.MESSAGE else message


@lru_cache(maxsize=1024)
def guess_type(written: str, schema: Schema) -> Guess | None:
    """The type that an unknown type name is probably a typo for."""
    if any(schema_of(dialect).layer_types.get(written) for dialect in Dialect):
        return None  # not a typo, but another dialect's type
    if written in FORK_OF_TYPE and schema.dialect is not Dialect.MYCAFFE:
        return None
    if (modern := legacy.V1_TYPES.get(written)) and schema.layer_type(modern):
        return Guess(modern, True)
    meant = guess_typo(written, _type_names(schema), coined=True)
    if meant and schema.dialect is Dialect.FORKS and not schema_of(Dialect.CAFFE).layer_type(meant.word):
        return Guess(meant.word, False)  # each fork spells the types that it adds in its own way
    return meant


@lru_cache(maxsize=16)
def _type_names(schema: Schema) -> tuple[str, ...]:
    return tuple(map(schema.spelling, schema.layer_types.values()))


def _fork_type_note(layer_type: LayerType | None, entry: Entry) -> list[Finding]:
    if layer_type is None or Dialect.CAFFE in layer_type.known_to:
        return []
    span = next(((child.start, child.end) for child in entry.children if child.key == "type"), None)
    message = f"Stock Caffe would refuse the layer type {layer_type.name}."
    return [Finding(Severity.NOTE, "needs-fork", message, (("type", None),), span)]


def fork_notes(
    entries: Sequence[Entry], stock: Message, fork: Message, path: FieldPath = ()
) -> Iterator[Finding]:
    """A note for each key that `fork` has and `stock` lacks."""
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
