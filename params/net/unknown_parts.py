"""What is still known about a layer whose type, or one of whose settings, only a fork has."""

from collections.abc import Iterator

from msgspec.structs import replace

from params.net.layer import Layer
from params.net.shape_context import BLOB_COUNT_CODES, LayerInference
from params.net.shapes import Shape
from params.schema.dialect import Dialect
from params.schema.findings import Finding, Severity
from params.schema.forks import (
    HARMLESS_KEYS,
    KEYS_THAT_CHANGE_AXES,
    KEYS_THAT_CHANGE_PLANES,
    SHAPE_KEEPING_TYPES,
    WEIGHTLESS_TYPES,
    fork_of_key,
)

# The rules that lie in a layer's code, which forks often change. A caffe.proto does not show that.
_CODE_RULES = (*BLOB_COUNT_CODES, "param-count", "learned-statistics")
# A fork's own setting can stand in for these.
_REPLACEABLE_CODES = (*BLOB_COUNT_CODES, "missing-value", "no-kernel", "wrong-rank")


def without_rule(layer: Layer, bottoms: tuple[Shape, ...], findings: tuple[Finding, ...]) -> LayerInference:
    """The outcome of a layer whose shape rule is unknown or cannot be trusted."""
    tops = tops_in_place(layer, bottoms)
    if layer.type_name in SHAPE_KEEPING_TYPES and len(bottoms) == len(tops) == 1:
        tops = bottoms
    if layer.type is None:
        learns_nothing = layer.type_name in WEIGHTLESS_TYPES
    else:
        learns_nothing = not (layer.type.has_weights or layer.type.runs_user_code)
    if learns_nothing:
        return LayerInference(bottoms, tops, (), 0, findings=findings)
    return LayerInference(bottoms, tops, findings=findings)


def tops_in_place(layer: Layer, bottoms: tuple[Shape, ...]) -> tuple[Shape, ...]:
    """The shape of each top that is written in place, and so is its bottom's; None for the others."""
    return tuple(
        bottoms[slot] if layer.bottoms[slot : slot + 1] == (top,) else None
        for slot, top in enumerate(layer.tops)
    )


def allowing_for_fork(layer: Layer, outcome: LayerInference) -> LayerInference:
    """The outcome of stock rules, without what the layer's fork may do differently."""
    if layer.schema.dialect is Dialect.MYCAFFE:
        return outcome
    foreign = dict(_foreign_settings(layer))
    if not KEYS_THAT_CHANGE_AXES.isdisjoint(foreign):
        return without_rule(layer, outcome.bottoms, ())
    if not KEYS_THAT_CHANGE_PLANES.isdisjoint(foreign) and len(outcome.bottoms) == 1:
        tops = tuple(top and (*top[:2], *(None for _ in top[2:])) for top in outcome.tops)
        return LayerInference(outcome.bottoms, tops, outcome.weights, fillers=outcome.fillers)
    # Without a .proto, a key that no fork is known to have is more likely a mistake.
    may_replace = not foreign.keys() <= HARMLESS_KEYS and (layer.schema.proto or all(foreign.values()))
    if may_replace and any(finding.code in _REPLACEABLE_CODES for finding in outcome.findings):
        return without_rule(layer, outcome.bottoms, ())
    if not layer.schema.proto or not outcome.findings:
        return outcome
    return replace(outcome, findings=tuple(map(_unless_fork_differs, outcome.findings)))


def _foreign_settings(layer: Layer) -> Iterator[tuple[str, bool]]:
    """The keys in the layer's own blocks that no class declares, each with whether a known fork has it."""
    for block in layer.entry.children if layer.entry else ():
        field = layer.message.by_key.get(block.key)
        if field and field.nested and field.attribute in layer.traits.blocks:
            for child in block.children:
                inner = field.message.by_key.get(child.key)
                if inner is None or inner.attribute is None:
                    yield child.key, fork_of_key(field.message.name, child.key) is not None


def _unless_fork_differs(finding: Finding) -> Finding:
    if finding.code not in _CODE_RULES or finding.severity is not Severity.ERROR:
        return finding
    message = f"{finding.message} That is stock Caffe's rule; your fork may differ."
    return replace(finding, severity=Severity.WARNING, message=message, damaging=True)
