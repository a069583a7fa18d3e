"""Conversion rules for whole layers: their types, their phase rules, and settings that span blocks."""

from collections.abc import Callable

from params.net.rules.loss import normalization_mode
from params.net.rules.normalization import BATCH_NORM_STATISTICS, batch_norm_eps, scales_and_shifts
from params.net.rules.recurrent import NEED_CUDNN
from params.net.shapes import format_shape, known
from params.rewrites.naming import fresh_name
from params.rewrites.porting.conversion import BlockContext
from params.rewrites.porting.old_layers import word_of
from params.schema.declarations.loss import LossParameter
from params.schema.declarations.lrn import CUDNN_LARGEST_SIZE, NormRegion
from params.schema.declarations.normalization import ScaleParameter
from params.schema.declarations.state import Phase
from params.schema.declarations.transformation import ColorOrder
from params.schema.fields import Kind
from params.schema.layer_type import LayerType
from params.schema.values import spell_value
from params.schema.writing import entries_for
from params.syntax.literals import shown, spell_float
from params.syntax.style import NewEntry

LayerRule = Callable[[BlockContext, LayerType], None]
_LAYER_RULES: dict[str, LayerRule] = {}
StandIn = Callable[[BlockContext, LayerType], str]
_STAND_INS: dict[str, StandIn] = {}


def conversion_rule(*type_names: str) -> Callable[[LayerRule], LayerRule]:
    """Register a function that adapts layers of these types when converting to or from MyCaffe."""

    def register(rule: LayerRule) -> LayerRule:
        _LAYER_RULES.update(dict.fromkeys(type_names, rule))
        return rule

    return register


def stand_in(*type_names: str) -> Callable[[StandIn], StandIn]:
    """Register a function that adapts layers of a type which the target lacks, and names their new type."""

    def register(rule: StandIn) -> StandIn:
        _STAND_INS.update(dict.fromkeys(type_names, rule))
        return rule

    return register


def translate_layer(layer: BlockContext) -> None:
    written = word_of(layer.node, "type")
    kind = layer.source.layer_type(written)
    if kind and kind.name not in layer.target.layer_types and kind.name in _STAND_INS:
        kind = layer.target.layer_types[_STAND_INS[kind.name](layer, kind)]
    if kind is None or kind.name not in layer.target.layer_types:
        layer.refuse(
            f"{layer.target.dialect.title} has no layer type {shown(kind.name if kind else written)}"
        )
        layer.omit(*layer.message.by_attribute)  # its keys would only repeat that
        return
    if layer.target.layer_type(written) is not kind:
        layer.put("type", f'"{layer.target.spelling(kind)}"')
    if layer.from_mycaffe == layer.to_mycaffe:
        if kind.holds_statistics:  # NVIDIA's has a scale, like MyCaffe's
            _LAYER_RULES[kind.name](layer, kind)
        return
    for attribute in layer.source.blocks(kind)[:1]:
        layer.changes.setdefault(attribute, {})  # its defaults count even where the block is not written
    if layer.from_mycaffe:
        _implied_name(layer, kind)
        _phases(layer)
        _cudnn_requests(layer)
    if rule := _LAYER_RULES.get(kind.name):
        rule(layer, kind)


def _implied_name(layer: BlockContext, kind: LayerType) -> None:
    """MyCaffe names a layer without a name after its type, and Caffe needs that name to find its weights."""
    if kind.has_weights and not word_of(layer.node, "name"):
        name = layer.snapshot.layers[_index_of(layer)].name
        layer.put("name", spell_value(layer.target.layer.by_key["name"], name))


def _index_of(layer: BlockContext) -> int:
    index = layer.snapshot.layer_at(layer.node.start)
    assert index is not None
    return index


def _phases(layer: BlockContext) -> None:
    if "phase" not in layer.node.text:
        return
    if layer.value.phase is Phase.NONE:
        layer.omit("phase")
    for key in ("include", "exclude"):
        rules = list(zip(layer.node.children(key), getattr(layer.value, key), strict=False))
        running = [node for node, rule in rules if rule.phase is Phase.RUN]
        if key == "include" and running and len(running) == len(rules):
            layer.refuse(
                "Caffe has no RUN phase. Deploy the net first, or remove the layers that only RUN has"
            )
        for node in running:
            layer.editor.remove(node)
            layer.note("Dropped a rule about the RUN phase, which Caffe does not have")


def _cudnn_requests(layer: BlockContext) -> None:
    """Caffe picks cuDNN by itself where it can, and aborts on a request for it where it cannot."""
    if "CUDNN" not in layer.node.text.upper():
        return
    for node in layer.node.children():
        field = layer.message.by_key.get(node.key)
        if field and field.kind is Kind.MESSAGE and word_of(node, "engine").upper() == "CUDNN":
            layer.omit(f"{field.attribute}.engine")
            layer.note("Dropped engine: CUDNN, which a Caffe without cuDNN refuses")


@conversion_rule("Convolution", "Deconvolution", "InnerProduct", "Embed")
def _weighted(layer: BlockContext, kind: LayerType) -> None:
    attribute = kind.blocks[0]
    if "bias_term" in layer.node.text:
        settings = layer.settings(attribute)
        if not settings.bias_term and not layer.node.find(f"{attribute}.bias_filler"):
            layer.omit(f"{attribute}.bias_filler")


@stand_in("DepthwiseConvolution", "ConvolutionDepthwise")
def _grouped_convolution(layer: BlockContext, kind: LayerType) -> str:
    """The first has a Convolution's settings. The second makes a group of each channel, whatever they say."""
    if kind.name == "ConvolutionDepthwise":
        if (channels := _output_size(layer, slice(1, 2))) is None:
            layer.refuse("The number of channels is unknown or differs by phase. Specify the input's shape")
        else:
            layer.put("convolution_param.num_output", str(channels[0]))
            layer.put("convolution_param.group", str(channels[0]))
    layer.note(f"{kind.name} became a grouped Convolution, which loads the same weights")
    return "Convolution"


@conversion_rule("Pooling")
def _pooling(layer: BlockContext, _: LayerType) -> None:
    if layer.to_mycaffe and len(layer.node.values("top")) > 1:
        layer.put("pooling_param.engine", "CAFFE")  # only then does MyCaffe write a mask


@conversion_rule("LRN")
def _lrn(layer: BlockContext, _: LayerType) -> None:
    """Keep the layer off cuDNN where the target would use it, and fail or come to other numbers."""
    settings = layer.settings("lrn_param")
    if settings.norm_region is NormRegion.WITHIN_CHANNEL:
        # Only Caffe on cuDNN uses k within a channel.
        needs_caffe_engine = layer.from_mycaffe and settings.k != 1
    else:
        needs_caffe_engine = layer.to_mycaffe and settings.local_size > CUDNN_LARGEST_SIZE
    if needs_caffe_engine:
        layer.put("lrn_param.engine", "CAFFE")


@conversion_rule("Interp")
def _interp(layer: BlockContext, _: LayerType) -> None:
    """The frameworks zoom to different sizes, but read a height and a width alike."""
    settings = layer.settings("interp_param")
    if settings.zoom_factor in (None, 1):
        return
    if (size := _output_size(layer, slice(2, None))) is None:
        layer.refuse(
            "zoom_factor gives n · factor in MyCaffe and (n − 1) · factor + 1 in the forks, and the input "
            "size is unknown or differs by phase. Specify its shape, or use height and width"
        )
        return
    layer.omit("interp_param.zoom_factor", "interp_param.shrink_factor")
    layer.put("interp_param.height", str(size[0]))
    layer.put("interp_param.width", str(size[1]))
    layer.note(
        f"zoom_factor became a fixed size of {format_shape(size)}, since the frameworks zoom differently. "
        "Change it if the input's size changes"
    )


def _output_size(layer: BlockContext, axes: slice) -> tuple[int, ...] | None:
    """The top's sizes on these axes, if they are known and the same in each phase that has the layer."""
    snapshot, index = layer.snapshot, _index_of(layer)
    outcomes = [
        analysis.outcomes[index] for analysis in (snapshot.analysis, snapshot.other_phase) if analysis
    ]
    sizes = {known(top and top[axes]) for outcome in outcomes if outcome for top in outcome.tops}
    return sizes.pop() if len(sizes) == 1 else None


@conversion_rule("BatchNorm")
def _batch_norm(layer: BlockContext, _: LayerType) -> None:
    """Caffe divides the statistics by the third blob. On cuDNN, MyCaffe does not, and leaves it at 1."""
    settings, dialect = layer.settings("batch_norm_param"), layer.source.dialect
    if layer.to_mycaffe:
        layer.put("batch_norm_param.engine", "CAFFE")
    if layer.to_mycaffe != layer.from_mycaffe:
        layer.note(
            "Each framework stores BatchNorm's statistics its own way, so the weights need converting too"
        )
    if not (layer.from_mycaffe or scales_and_shifts(settings, dialect)):
        return
    if (eps := batch_norm_eps(settings, dialect)) != settings.eps:
        layer.put("batch_norm_param.eps", spell_float(eps))
    switches = [f"batch_norm_param.{key}" for key in ("scale_bias", "scale_filler", "bias_filler")]
    specs = layer.node.values("param")
    # MyCaffe sets all the rates itself. Caffe does so only given exactly three blocks, or none.
    for spec in specs[BATCH_NORM_STATISTICS:]:
        layer.editor.remove(spec)
    if specs and len(specs) < BATCH_NORM_STATISTICS:
        frozen = NewEntry("param", (NewEntry("lr_mult", "0"), NewEntry("decay_mult", "0")))
        layer.editor.add(layer.node, *[frozen] * (BATCH_NORM_STATISTICS - len(specs)))
    if not scales_and_shifts(settings, dialect):
        layer.drop(*switches)
        return
    layer.omit(*switches)
    layer.editor.insert_after(layer.node, _scale_layer(layer))
    layer.note("scale_bias became an added Scale layer, which only the converted weights fill")


def _scale_layer(layer: BlockContext) -> NewEntry:
    parameter, settings = layer.value, layer.settings("batch_norm_param")
    fields = layer.target.layer.by_key
    name = fresh_name(f"{layer.snapshot.layers[_index_of(layer)].name}_scale", layer.names)
    layer.names.add(name)
    top = spell_value(fields["top"], "".join(parameter.top[:1]))
    entries = [NewEntry("name", spell_value(fields["name"], name)), NewEntry("type", '"Scale"')]
    entries += NewEntry("bottom", top), NewEntry("top", top)
    for key in ("include", "exclude"):
        rules = (rule for rule in getattr(parameter, key) if rule.phase is not Phase.RUN)
        for rule in rules:
            in_caffe = rule.clone(phase=rule.phase if rule.phase in (Phase.TRAIN, Phase.TEST) else None)
            entries.append(NewEntry(key, entries_for(in_caffe, fields[key].message)))
    scale_specs = parameter.param[BATCH_NORM_STATISTICS:]
    if any(spec.name for spec in scale_specs):
        for spec in scale_specs:
            entries.append(NewEntry("param", (NewEntry("name", spell_value(fields["name"], spec.name)),)))
    own = fields["scale_param"].message
    scale = ScaleParameter(bias_term=True, filler=settings.scale_filler, bias_filler=settings.bias_filler)
    try:
        entries.append(NewEntry("scale_param", entries_for(scale, own)))
    except ValueError as error:
        layer.refuse(str(error).rstrip("."))
    return NewEntry("layer", tuple(entries))


@conversion_rule("LSTM", "RNN")
def _recurrent(layer: BlockContext, kind: LayerType) -> None:
    settings = layer.settings("recurrent_param")
    if layer.to_mycaffe:
        states = kind.states if settings.expose_hidden else 0
        if len(layer.node.values("bottom")) > 2 + states:
            layer.refuse("MyCaffe reads a static input along another axis")
        return
    layer.drop(*(f"recurrent_param.{key}" for key in NEED_CUDNN))
    layer.omit("recurrent_param.expose_hidden_input", "recurrent_param.expose_hidden_output")
    if settings.use_cudnn(layer.source.dialect):
        layer.refuse(f"On cuDNN, {kind.name} has other weights and formulas than Caffe's")
    elif settings.takes_state != settings.gives_state:
        layer.refuse("Caffe exposes the first and the last state together, or neither")
    elif settings.takes_state != settings.expose_hidden:
        layer.put("recurrent_param.expose_hidden", str(settings.takes_state).lower())


@conversion_rule("SoftmaxWithLoss", "SigmoidCrossEntropyLoss", "InfogainLoss", "MultiBoxLoss")
def _normalised_loss(layer: BlockContext, kind: LayerType) -> None:
    """Write out the divisor wherever `normalize` or a default decided it."""
    settings: LossParameter | None = layer.value.loss_param
    if settings is None:
        return
    layer.omit("loss_param.normalize")
    if settings.normalization is not None:
        return
    mode = normalization_mode(kind, settings, layer.source.dialect)
    target_default = normalization_mode(kind, settings.clone(normalize=None), layer.target.dialect)
    set_by_normalize = settings.normalize is not None and not layer.from_mycaffe
    if set_by_normalize or mode is not target_default:
        layer.put("loss_param.normalization", mode.name)


@conversion_rule("ImageData")
def _image_list(layer: BlockContext, kind: LayerType) -> None:
    """The list and the batch size live in another block in each framework."""
    source_block = "data_param" if layer.from_mycaffe else "image_data_param"
    target_block = "image_data_param" if layer.from_mycaffe else "data_param"
    settings, fields = layer.settings(source_block), layer.target.layer.by_key[target_block].message.by_key
    moved = [
        NewEntry(key, spell_value(fields[key], getattr(settings, key))) for key in ("source", "batch_size")
    ]
    if layer.from_mycaffe:
        layer.omit("data_param")
        for entry in moved:
            layer.put(f"image_data_param.{entry.key}", entry.value)
    else:
        layer.omit("image_data_param.source", "image_data_param.batch_size")
        layer.put("data_param", tuple(moved))
    if layer.settings("image_data_param").is_color:
        _colour_order(layer, kind)
    else:
        layer.omit("transform_param.color_order")


@conversion_rule("Data", "AnnotatedData", "VideoData")
def _colour_order(layer: BlockContext, kind: LayerType) -> None:
    """Caffe's images are blue first, and MyCaffe's red first unless it is told otherwise."""
    if layer.to_mycaffe:
        layer.put("transform_param.color_order", "BGR")
        return
    layer.omit("transform_param.color_order")
    if layer.settings("transform_param").color_order is ColorOrder.BGR:
        return
    if kind.decodes_images:
        layer.refuse("Caffe loads colour images as BGR, but this layer gives RGB")
    else:
        layer.note("Store colour images as RGB in the database, though Caffe's tools write BGR")
