"""The layers that a deploy net needs in order to make sense of what a loss was trained on."""

from collections.abc import Callable

from params.net.layer import Layer, block_attribute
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
from params.schema.fields import Message
from params.schema.parameter import Parameter
from params.schema.values import spell_value
from params.schema.writing import entries_for
from params.syntax.style import NewEntry

# Training does not settle these. They are the values of the published SSD models.
_NMS_THRESHOLD, _TOP_K, _KEEP_TOP_K, _CONFIDENCE_THRESHOLD = 0.45, 400, 200, 0.01
# OpenCV has no defaults for these, or other ones than Caffe.
_ALWAYS_WRITTEN = ("share_location", "background_label_id", "code_type")


class _NewLayers:
    """Collects layers to add, each with a top of its own name."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._schema, self._taken = snapshot.schema, all_names(snapshot)
        self.entries: list[NewEntry] = []

    def add(self, kind: str, name: str, *bottoms: str, settings: Parameter | None = None) -> str:
        self._taken.add(name := fresh_name(name, self._taken))
        schema = self._schema
        written = schema.spelling(schema.layer_types[kind])
        wiring = LayerParameter.defaults(schema.dialect).clone(
            name=name, type=written, bottom=bottoms, top=(name,)
        )
        entries = entries_for(wiring, schema.layer)
        if settings:
            block = schema.layer.by_attribute[block_attribute(type(settings))]
            entries += (NewEntry(block.key, _block_entries(settings, block.message)),)
        self.entries.append(NewEntry("layer", entries))
        return name


def _block_entries(settings: Parameter, message: Message) -> tuple[NewEntry, ...]:
    entries = entries_for(settings, message)
    unwritten = (
        field
        for key in _ALWAYS_WRITTEN
        if (field := message.by_key.get(key)) and all(e.key != key for e in entries)
    )
    return (*entries, *(NewEntry(f.key, spell_value(f, getattr(settings, f.key))) for f in unwritten))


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
        has_predictions = all(blob in blobs for blob in predictions)
        if decoder in snapshot.contents.layer_index.of_type or not has_predictions:
            continue
        note = _DECODERS[loss.type_name](loss, new) if decoder in snapshot.schema.layer_types else ""
        pipeline.notes.append(
            note
            or f"The outputs {list_names(predictions)} are raw: {loss.name} does not say how to decode them."
        )
    layer_editor = LayerEditor(snapshot)
    for entry in new.entries:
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
        scores = new.add("Reshape", f"{raw}_reshape", raw, settings=by_prior)
        scores = new.add("Softmax", f"{raw}_softmax", scores, settings=SoftmaxParameter(axis=2))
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
    name = new.add("DetectionOutput", "detection_out", offsets, scores, priors, settings=detection)
    return (
        f"Added {name}, with the activation and the box coding of {loss.name}. Its thresholds are SSD's "
        f"usual ones: confidence {_CONFIDENCE_THRESHOLD}, overlap {_NMS_THRESHOLD}, {_KEEP_TOP_K} boxes."
    )
