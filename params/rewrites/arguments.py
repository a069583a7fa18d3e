"""Checking and resolving what callers pass: the net, and layers and layer types given by name."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import ParamSpec, TypeAlias, TypeVar

from params.net.patterns import TYPE_PREFIX, is_pattern, layers_matching
from params.net.snapshot import Snapshot
from params.schema.layer_type import LayerType
from params.schema.spelling import guess
from params.syntax.patch import EditError

LayerRef: TypeAlias = str | int  # a layer's name, or its index in `Snapshot.layers`
LayerRefs: TypeAlias = LayerRef | Iterable[LayerRef]  # one layer or several; a name may be a pattern
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def takes_net(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Make a public function refuse a first argument that is not a snapshot, such as a file's path."""

    @wraps(function)
    def checked(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        if args and not isinstance(args[0], Snapshot):
            given = type(args[0]).__name__
            raise TypeError(f"The first argument must be a net from netwright.open or parse, not {given}.")
        return function(*args, **kwargs)

    return checked


def find_layers(snapshot: Snapshot, layers: LayerRefs) -> list[int]:
    """The indices of one or more layers, each once and in file order."""
    return sorted(layers_in_order(snapshot, layers))


def layers_in_order(snapshot: Snapshot, layers: LayerRefs) -> list[int]:
    """The indices of one or more layers, each once and in the order given."""
    references = [layers] if isinstance(layers, str) or not isinstance(layers, Iterable) else layers
    indices = list(dict.fromkeys(index for one in references for index in layers_meant(snapshot, one)))
    if not indices:
        raise EditError("No layer was given.")
    return indices


def layers_meant(snapshot: Snapshot, reference: LayerRef, *, by_phase: bool = False) -> list[int]:
    """The one layer that a name or an index means, or the layer blocks that a pattern matches.

    With `by_phase`, only layers that are in the net in this state match. Raises EditError if none does.
    """
    names = snapshot.contents.layer_index.by_name
    if not isinstance(reference, str) or reference in names or not is_pattern(reference):
        return [snapshot.find_layer(reference, by_phase=by_phase)]
    matches = [index for index in layers_matching(snapshot, reference) if snapshot.layers[index].entry]
    if not matches:
        raise EditError(f"No layer matches {reference}.{_pattern_hint(snapshot, reference)}")
    if by_phase and not (matches := [index for index in matches if snapshot.outcomes[index]]):
        raise EditError(f"No layer of the {snapshot.state.phase.name} phase matches {reference}.")
    return matches


def _pattern_hint(snapshot: Snapshot, pattern: str) -> str:
    if pattern.startswith(TYPE_PREFIX):
        meant = guess(pattern.removeprefix(TYPE_PREFIX), snapshot.contents.layer_index.of_type)
        return f" Did you mean {TYPE_PREFIX}{meant.word}?" if meant else ""
    near = [snapshot.layers[index] for index in layers_matching(snapshot, pattern, ignore_case=True)]
    return next((f" Case matters: there is a layer named {layer.name}." for layer in near if layer.entry), "")


def find_type(snapshot: Snapshot, layer_type: LayerType | str) -> LayerType:
    """A layer type of the snapshot's dialect."""
    if isinstance(layer_type, LayerType):
        return layer_type
    if not isinstance(layer_type, str):
        raise TypeError(f"A layer type is a name such as 'ReLU', not {type(layer_type).__name__}.")
    schema = snapshot.schema
    if found := schema.layer_types.get(layer_type) or schema.layer_type(layer_type):
        return found
    meant = guess(layer_type, schema.layer_types)
    hint = f" Did you mean {meant.word}?" if meant else ""
    raise EditError(f"{snapshot.dialect.title} has no layer type {layer_type}.{hint}")
