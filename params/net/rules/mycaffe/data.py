"""Data layers as MyCaffe sets them up. What only their data can tell stays unknown."""

from params.net.rules.data import checked_batch_size, declared_shape, transformed
from params.net.rules.mycaffe.parts import needed, require_count
from params.net.shape_context import ShapeContext, mycaffe_rule, shape_rule
from params.net.shapes import Dims, Shape
from params.schema.declarations.annotation import AnnotatedDataParameter
from params.schema.declarations.blob import BlobShape
from params.schema.declarations.data import LabelType, MemoryDataParameter
from params.schema.declarations.database import DataParameter
from params.schema.declarations.file_data import VideoDataParameter
from params.schema.declarations.mycaffe.data import ConstantParameter, DataSequenceParameter
from params.schema.declarations.mycaffe.temporal_data import (
    DataTemporalParameter,
    TargetSource,
    TemporalSource,
)
from params.schema.declarations.mycaffe.text_data import (
    ModelDataParameter,
    PreTokenizedDataParameter,
    TextDataParameter,
    TokenizedDataPairsParameter,
    TokenizedDataParameter,
)
from params.schema.declarations.state import Phase

_BOX_VALUES = 8


@mycaffe_rule("Data")
def database(context: ShapeContext) -> list[Shape]:
    settings = context.settings(DataParameter)
    batch, pairs = checked_batch_size(context, settings), settings.images_per_blob > 1
    if not settings.output_image_index:
        require_count(context, "top", (1, 2), "Without output_image_index")
    if settings.images_per_blob > 2:
        context.error("bad-value", "images_per_blob can only be 1 or 2.", ".images_per_blob")
    labels: Shape = (batch, 2 if pairs and settings.output_all_labels else 1)
    if settings.label_type is LabelType.MULTIPLE and settings.one_hot_label_size:
        labels = (batch, settings.one_hot_label_size, 1, 1)
    elif settings.label_type is LabelType.MULTIPLE:
        labels = None  # even its number of axes depends on how the labels are stored
        if pairs and context.top_count > 1:
            context.error("bad-value", "Pairs of images need label_type: SINGLE.", ".label_type")
    return [(batch, *transformed(context, None, None, None)), labels, labels]


@mycaffe_rule("AnnotatedData")
def annotated_data(context: ShapeContext) -> list[Shape]:
    kind = context.settings(AnnotatedDataParameter).anno_type
    batch = checked_batch_size(context, context.settings(DataParameter))
    boxes = (1, 1, None, _BOX_VALUES) if kind and kind.name == "BBOX" else (None, 1, None, None)
    return [(batch, *transformed(context, None, None, None)), boxes]


@mycaffe_rule("VideoData")
def video_data(context: ShapeContext) -> list[Shape]:
    batch, video = (
        checked_batch_size(context, context.settings(DataParameter)),
        context.settings(VideoDataParameter),
    )
    sizes = (
        context.positive(video.video_height, ".video_height"),
        context.positive(video.video_width, ".video_width"),
    )
    return [(batch, *transformed(context, 3, *sizes)), (batch,)]


@mycaffe_rule("MemoryData")
def memory_data(context: ShapeContext) -> list[Shape]:
    """MyCaffe finds the label and the clip among the tops by their names."""
    settings = context.settings(MemoryDataParameter)
    keys = ("batch_size", "channels", "height", "width")
    dims = tuple(context.positive(getattr(settings, key), f".{key}") for key in keys)
    slots = {top.lower(): slot for slot, top in enumerate(context.layer.tops)}
    tops: list[Shape] = [dims, None, None]
    has_clip = settings.clip_length1 > 0 or settings.clip_length2 > 0
    if has_clip:
        if "clip" not in slots:
            context.refuse("top-count", "With a clip length, MemoryData needs a top named clip.", "top")
        tops[slots["clip"]] = (settings.clip_length1 or 1, settings.clip_length2 or 1)
    if settings.label_type is not LabelType.NONE:
        slot = slots.get("label", slots.get("clip", 0) + 1)
        if slot >= context.top_count:
            fix = context.fix("Use label_type: NONE", {".label_type": "NONE"})
            context.refuse(
                "top-count", "MemoryData needs a top for its labels, or label_type: NONE.", "top", fix
            )
        labels = 1 if has_clip and settings.label_type is LabelType.SINGLE else dims[0]
        tops[slot] = (labels, settings.label_channels, settings.label_height, settings.label_width)
    return tops


@shape_rule("Constant")
def constant(context: ShapeContext) -> list[Shape]:
    if not context.top_count:
        context.refuse("top-count", "Constant needs a top.")
    shape = context.settings(ConstantParameter).output_shape
    return [declared_shape(context, shape or BlobShape(), ".output_shape")]


@shape_rule("DataSequence")
def data_sequence(context: ShapeContext) -> list[Shape]:
    settings = context.settings(DataSequenceParameter)
    images = 2 + max(settings.k, 0)
    fewest = images + 1 if settings.output_labels else images
    if context.top_count < fewest:
        require_count(context, "top", (fewest,), f"With k: {settings.k}")
    tops = [context.bottoms[0]] * images
    return [*tops, (context.padded_to_four()[0], images, 1, 1)] if settings.output_labels else tops


@shape_rule("DataTemporal")
def temporal_data(context: ShapeContext) -> list[Shape]:
    settings = context.settings(DataTemporalParameter)
    batch = context.positive(settings.batch_size, ".batch_size")
    past, future = settings.num_historical_steps, settings.num_future_steps
    in_files = settings.source_type is TemporalSource.PATH_NPY_FILE
    last: Dims = () if in_files else (1,)
    target_steps = past if settings.target_source is TargetSource.HISTORICAL and not in_files else future
    # Each kind of input has a top of numbers and one of categories.
    tops: list[Shape] = [(batch, None), (batch, None), *[(batch, past, None, *last)] * 2]
    if not settings.ignore_future_data:
        tops += [(batch, future or None, None, *last)] * 2
    tops.append((batch, target_steps, 1, *last))
    for wanted in (settings.output_target_historical, settings.output_time, settings.output_mask):
        if wanted:
            tops.append((batch, past, 1, *last))
    if settings.output_item_ids:
        tops.append((batch, 1, 1, 1))
    require_count(context, "top", (len(tops),), "With these settings")
    return tops


def _check_phase(context: ShapeContext, when_run: tuple[int, ...]) -> bool:
    """Whether the phase is RUN, the only one in which a text layer takes its input as bottoms."""
    running = context.phase is Phase.RUN
    require_count(context, "bottom", when_run if running else (0,), f"In phase {context.phase.name}")
    return running


def _sequence_tops(context: ShapeContext, batch: int, steps: int, encoded: list[Shape]) -> list[Shape]:
    """The decoder's input and clip, the encoder's inputs and clip, the vocabulary's size and the target."""
    if batch != 1:
        context.error("bad-value", f"{context.layer.type_name} takes only batch_size: 1.", ".batch_size")
    return [(1, 1, 1), (1, 1), *encoded, (steps, 1), (1,), (1, 1, 1)]


@shape_rule("TextData")
def text_data(context: ShapeContext) -> list[Shape]:
    settings = context.settings(TextDataParameter)
    _check_phase(context, (3, 4))
    orders = settings.enable_normal_encoder_output + settings.enable_reverse_encoder_output
    if not orders:
        context.refuse("missing-value", "TextData needs its normal or its reverse encoder output.", ".")
    require_count(context, "top", (5 + orders,), "With these encoder outputs")
    steps = needed(context, settings.time_steps, ".time_steps")
    return _sequence_tops(context, settings.batch_size, steps, [(steps, 1, 1)] * orders)


@shape_rule("ModelData")
def model_data(context: ShapeContext) -> list[Shape]:
    settings = context.settings(ModelDataParameter)
    _check_phase(context, (3,))
    steps, width = (
        needed(context, settings.time_steps, ".time_steps"),
        context.positive(settings.input_dim, ".input_dim"),
    )
    return _sequence_tops(context, settings.batch_size, steps, [(steps, 1, width)])


@shape_rule("TokenizedData")
def tokenized_data(context: ShapeContext) -> list[Shape]:
    settings, running = context.settings(TokenizedDataParameter), _check_phase(context, (0, 1))
    require_count(context, "top", (2 if running else 3,), f"In phase {context.phase.name}")
    block = context.positive(settings.block_size, ".block_size")
    if not running:
        tokens = (context.positive(settings.batch_size, ".batch_size"), block)
        return [tokens, (1, block), tokens]
    # MyCaffe gives the layer its bottom when it makes the net for RUN.
    batch, steps, *_ = context.padded_to_four() if context.bottoms else (None, None)
    if block and steps and steps > block:
        context.error("shape-mismatch", f"{context.describe(0)} has more than {block} steps.", ".block_size")
    return [(batch, steps)] * 2


@shape_rule("TokenizedDataPairs", "TokenizedDataPairsPy")
def tokenized_pairs(context: ShapeContext) -> list[Shape]:
    settings, running = context.settings(TokenizedDataPairsParameter), _check_phase(context, (0, 2))
    batch = 1 if running else context.positive(settings.batch_size, ".batch_size")
    block = context.positive(settings.block_size, ".block_size")
    return [*[(batch, block)] * 3, (batch, block, 1, 1), (batch, block, block, 1)]


@shape_rule("PreTokenizedData")
def pretokenized_data(context: ShapeContext) -> list[Shape]:
    settings = context.settings(PreTokenizedDataParameter)
    batch = context.positive(settings.batch_size, ".batch_size")
    return [(batch, context.positive(settings.block_size, ".block_size"))] * 2
