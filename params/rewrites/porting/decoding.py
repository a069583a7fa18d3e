"""The layers that a deploy net needs in order to make sense of what a loss was trained on."""

from collections.abc import Callable, Iterator
from typing import Any

from params.net.layer import Layer
from params.net.snapshot import Snapshot
from params.rewrites.layer_editor import LayerEditor
from params.rewrites.naming import all_names, blob_names, fresh_name
from params.rewrites.porting.pipeline import RewritePipeline, list_names
from params.schema.declarations.activation import SoftmaxParameter
from params.schema.declarations.arrangement import ReshapeParameter
from params.schema.declarations.blob import BlobShape
from params.schema.declarations.detection import DetectionOutputParameter, NonMaximumSuppressionParameter
from params.schema.declarations.layer import LayerParameter
from params.schema.declarations.multibox import ConfLossType, MultiBoxLossParameter
from params.schema.writing import entries_for
from params.syntax.style import NewEntry

# Training does not settle these. They are the values of the published SSD models.
_NMS_THRESHOLD, _TOP_K, _KEEP_TOP_K, _CONFIDENCE_THRESHOLD = 0.45, 400, 200, 0.01


class _NewLayers:
    """Collects layers to add, each with a top of its own name."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._schema, self._taken = snapshot.schema, all_names(snapshot)
        self.layers: list[LayerParameter] = []

    def add(self, kind: str, name: str, *bottoms: str, **blocks: Any) -> str:
        self._taken.add(name := fresh_name(name, self._taken))
        written = self._schema.spelling(self._schema.layer_types[kind])
        defaults = LayerParameter.defaults(self._schema.dialect)
        self.layers.append(defaults.clone(name=name, type=written, bottom=bottoms, top=(name,), **blocks))
        return name

    def entries(self) -> Iterator[NewEntry]:
        return (NewEntry("layer", entries_for(layer, self._schema.layer)) for layer in self.layers)


_Decoder = Callable[[Layer, _NewLayers], str]  # returns a note, or nothing if it cannot decode this loss
_DECODERS: dict[str, _Decoder] = {}


def _decoder(loss_type: str) -> Callable[[_Decoder], _Decoder]:
    return lambda function: _DECODERS.setdefault(loss_type, function)


def add_decoders(pipeline: RewritePipeline, losses: list[Layer]) -> None:
    """Add a pass that ends the deployed net with what its losses imply, unless it has that already."""
    if not (losses := [loss for loss in losses if loss.traits.decoded_by]):
        return
    snapshot = pipeline.snapshot
    blobs, new = blob_names(snapshot), _NewLayers(snapshot)
    by_predictions = {loss.bottoms[: loss.traits.prediction_bottoms]: loss for loss in losses}
    for predictions, loss in by_predictions.items():
        decoder = loss.traits.decoded_by
        if decoder in snapshot.contents.layer_index.of_type or not blobs.issuperset(predictions):
            continue
        note = _DECODERS[loss.type_name](loss, new) if decoder in snapshot.schema.layer_types else ""
        pipeline.notes.append(
            note
            or f"The outputs {list_names(predictions)} are raw: {loss.name} does not say how to decode them."
        )
    layer_editor = LayerEditor(snapshot)
    for entry in new.entries():
        layer_editor.insert(len(snapshot.layers) - 1, entry)
    pipeline.apply(layer_editor.edits())


@_decoder("MultiBoxLoss")
def _detections(loss: Layer, new: _NewLayers) -> str:
    """The loss applies its activation itself, so without one here the scores would be no probabilities."""
    settings = loss.settings(MultiBoxLossParameter)
    if len(loss.bottoms) != 4 or not settings.num_classes or loss.has_bad_values:
        return ""
    offsets, raw, priors, _ = loss.bottoms
    if settings.conf_loss_type is ConfLossType.LOGISTIC:
        scores = new.add("Sigmoid", f"{raw}_sigmoid", raw)
    else:
        by_prior = ReshapeParameter(shape=BlobShape(dim=(0, -1, settings.num_classes)))
        scores = new.add("Reshape", f"{raw}_reshape", raw, reshape_param=by_prior)
        scores = new.add("Softmax", f"{raw}_softmax", scores, softmax_param=SoftmaxParameter(axis=2))
        scores = new.add("Flatten", f"{raw}_flatten", scores)
    detection = DetectionOutputParameter(
        num_classes=settings.num_classes,
        share_location=settings.share_location,
        background_label_id=settings.background_label_id,
        code_type=settings.code_type,
        variance_encoded_in_target=settings.encode_variance_in_target,
        nms_param=NonMaximumSuppressionParameter(nms_threshold=_NMS_THRESHOLD, top_k=_TOP_K),
        keep_top_k=_KEEP_TOP_K,
        confidence_threshold=_CONFIDENCE_THRESHOLD,
    )
    name = new.add(
        "DetectionOutput", "detection_out", offsets, scores, priors, detection_output_param=detection
    )
    return (
        f"Added {name}, with the activation and the box coding of {loss.name}. Its thresholds are SSD's "
        f"usual ones: confidence {_CONFIDENCE_THRESHOLD}, overlap {_NMS_THRESHOLD}, {_KEEP_TOP_K} boxes."
    )
