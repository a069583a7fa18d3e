"""Which errors in a data layer stop a run, given that its tops are supplied and not computed."""

from collections.abc import Container

from compute.engine.dependencies import net_inputs
from compute.errors import ComputeError
from compute.inputs.hooks import result_note
from compute.inputs.sizes import shape_at
from params.net.layer import Layer
from params.net.shape_context import LayerInference
from params.net.shapes import known
from params.net.snapshot import Snapshot
from params.schema.findings import Finding, Severity

_NOT_NEEDED_TO_FEED = ("source", "batch_size", "param", "loss_weight", "propagate_down")
_PREPARING_BLOCKS = ("transform_param", "image_data_param")


def check_fed_layers(snapshot: Snapshot, target: int | None, arrays: Container[str]) -> list[str]:
    """Raises ComputeError for an error that leaves an input's size or values in doubt; notes the others.

    `arrays` are the blobs supplied as arrays, which do not depend on their layer's settings.
    """
    notes = {}
    for blob, (index, slot) in net_inputs(snapshot, target).items():
        layer, outcome = snapshot.layers[index], snapshot.outcomes[index]
        name = layer.name or f"of type {layer.type_name}"
        is_label = slot > 0 and not layer.traits.is_input
        for finding in (*layer.findings, *(outcome.findings if outcome else ())):
            if finding.severity is not Severity.ERROR and not finding.damaging:
                continue
            if blob not in arrays and not is_label and _affects_feeding(finding):
                cause = f"Layer {name} cannot be fed: {finding.message}"
                if _affects_values(layer, finding):
                    raise ComputeError(cause, index)
                if known(shape_at(snapshot, (index, slot))) is None:
                    raise ComputeError(f"{cause} An array or --shape can give the size of {blob}.", index)
            notes[index] = f"layer {name} has an error that does not affect this run; check lists it"
    return list(notes.values())


def result_warnings(layer: Layer, outcome: LayerInference | None) -> list[str]:
    """Notes for a layer whose top is not what its settings suggest, or not what the framework gives."""
    if hook := result_note.of(layer):
        return [hook(layer)]
    if outcome and any(finding.code == "half-result" for finding in outcome.findings):
        return [f"{layer.name} holds only half of its bidirectional result, as it does in MyCaffe"]
    return []


def _affects_feeding(finding: Finding) -> bool:
    return finding.damaging or not any(key in _NOT_NEEDED_TO_FEED for key, _ in finding.path)


def _affects_values(layer: Layer, finding: Finding) -> bool:
    key = finding.path[0][0] if finding.path else ""
    # A key that is not known may be a misspelt transform_param.
    prepares = layer.type is not None and not (layer.traits.is_input or layer.traits.runs_user_code)
    return key in _PREPARING_BLOCKS or (prepares and key not in layer.message.by_key)
