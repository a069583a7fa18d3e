"""Where the frameworks differ about a whole layer: its type, its rules, and what spans its blocks."""

from collections.abc import Callable

from params.net.rules.learned import scales_and_shifts
from params.net.rules.recurrent import NEED_CUDNN
from params.net.shapes import format_shape, known
from params.rewrites.naming import fresh_name
from params.rewrites.porting.conversion import BlockContext
from params.rewrites.porting.old_layers import word_of
from params.schema.declarations.loss import LossParameter, NormalizationMode
from params.schema.declarations.lrn import NormRegion
from params.schema.declarations.normalization import ScaleParameter
from params.schema.declarations.state import Phase
from params.schema.declarations.transformation import ColorOrder
from params.schema.fields import Kind
from params.schema.layer_type import LayerType
from params.schema.values import spell_value
from params.schema.writing import entries_for
from params.syntax.literals import shown
from params.syntax.style import NewEntry

_LARGEST_CUDNN_LRN = 16
_STATISTICS = 3  # BatchNorm's first blobs

Rule = Callable[[BlockContext, LayerType], None]
_RULES: dict[str, Rule] = {}


def _rule(*type_names: str) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        _RULES.update(dict.fromkeys(type_names, rule))
        return rule

    return register


def translate_layer(layer: BlockContext) -> None:
    written = word_of(layer.node, "type")
    kind = layer.source.layer_type(written)
    if kind is None or kind.name not in layer.target.layer_types:
        layer.refuse(
            f"{layer.target.dialect.title} has no layer type {shown(kind.name if kind else written)}"
        )
        layer.omit(*layer.message.by_attribute)  # its keys would only repeat that
        return
    if layer.target.layer_type(written) is not kind:
        layer.put("type", f'"{layer.target.spelling(kind)}"')
    if layer.from_mycaffe == layer.to_mycaffe:
        return
    for attribute in layer.source.blocks(kind)[:1]:
        layer.changes.setdefault(attribute, {})  # its defaults count even where the block is not written
    if layer.from_mycaffe:
        _phases(layer)
        _cudnn_requests(layer)
    if rule := _RULES.get(kind.name):
        rule(layer, kind)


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
            layer.tell("Dropped a rule about the RUN phase, which Caffe does not have")


def _cudnn_requests(layer: BlockContext) -> None:
    """Caffe picks cuDNN by itself where it can, and aborts on a request for it where it cannot."""
    for node in layer.node.children() if "CUDNN" in layer.node.text.upper() else ():
        field = layer.message.by_key.get(node.key)
        if field and field.kind is Kind.MESSAGE and word_of(node, "engine").upper() == "CUDNN":
            layer.omit(f"{field.attribute}.engine")
            layer.tell("Dropped engine: CUDNN, which a Caffe without cuDNN refuses")


@_rule("Convolution", "Deconvolution", "InnerProduct", "Embed")
def _weighted(layer: BlockContext, kind: LayerType) -> None:
    attribute = kind.blocks[0]
    if "bias_term" in layer.node.text:
        settings = layer.settings(attribute)
        if not settings.bias_term and not layer.node.find(f"{attribute}.bias_filler"):
            layer.omit(f"{attribute}.bias_filler")


@_rule("Pooling")
def _pooling(layer: BlockContext, _: LayerType) -> None:
    if layer.to_mycaffe and len(layer.node.values("top")) > 1:
        layer.put("pooling_param.engine", "CAFFE")  # only then does MyCaffe write a mask


@_rule("LRN")
def _lrn(layer: BlockContext, _: LayerType) -> None:
    """Keep the layer off cuDNN where the target would go there, and fail or come to other numbers."""
    settings = layer.settings("lrn_param")
    if settings.norm_region is NormRegion.WITHIN_CHANNEL:
        misled = layer.from_mycaffe and settings.k != 1  # only Caffe on cuDNN uses k within a channel
    else:
        misled = layer.to_mycaffe and settings.local_size > _LARGEST_CUDNN_LRN
    if misled:
        layer.put("lrn_param.engine", "CAFFE")


@_rule("Interp")
def _interp(layer: BlockContext, _: LayerType) -> None:
    """The frameworks zoom to different sizes, but read a height and a width alike."""
    settings = layer.settings("interp_param")
    if settings.zoom_factor in (None, 1):
        return
    if (size := _output_size(layer)) is None:
        layer.refuse(
            "zoom_factor gives n · factor in MyCaffe and (n − 1) · factor + 1 in the forks, and the input "
            "has no one known size. Give its size, or use height and width"
        )
        return
    layer.omit("interp_param.zoom_factor", "interp_param.shrink_factor")
    layer.put("interp_param.height", str(size[0]))
    layer.put("interp_param.width", str(size[1]))
    layer.tell(
        f"zoom_factor became a fixed size of {format_shape(size)}, since the frameworks zoom differently. "
        "Change it if the input's size changes"
    )


def _output_size(layer: BlockContext) -> tuple[int, ...] | None:
    """The top's height and width, if they are known and the same in each phase that has the layer."""
    snapshot = layer.snapshot
    index = snapshot.layer_at(layer.node.start)
    assert index is not None
    outcomes = [
        analysis.outcomes[index] for analysis in (snapshot.analysis, snapshot.other_phase) if analysis
    ]
    sizes = {known(top and top[2:]) for outcome in outcomes if outcome for top in outcome.tops}
    return sizes.pop() if len(sizes) == 1 else None


@_rule("BatchNorm")
def _batch_norm(layer: BlockContext, _: LayerType) -> None:
    """Caffe divides the statistics by the third blob. On cuDNN, MyCaffe does not, and leaves it at 1."""
    if layer.to_mycaffe:
        layer.put("batch_norm_param.engine", "CAFFE")
        return
    switches = [f"batch_norm_param.{key}" for key in ("scale_bias", "scale_filler", "bias_filler")]
    specs = layer.node.values("param")
    # MyCaffe sets all the rates itself. Caffe does so only given exactly three blocks, or none.
    for spec in specs[_STATISTICS:]:
        layer.editor.remove(spec)
    if specs and len(specs) < _STATISTICS:
        frozen = NewEntry("param", (NewEntry("lr_mult", "0"), NewEntry("decay_mult", "0")))
        layer.editor.add(layer.node, *[frozen] * (_STATISTICS - len(specs)))
    settings = layer.settings("batch_norm_param")
    if not scales_and_shifts(settings, layer.source.dialect):
        layer.drop(*switches)
        return
    layer.omit(*switches)
    layer.editor.insert_after(layer.node, _scale_layer(layer))
    layer.tell(
        "scale_bias became an added Scale layer, so weights that were trained in MyCaffe will not load"
    )


def _scale_layer(layer: BlockContext) -> NewEntry:
    parameter, settings = layer.value, layer.settings("batch_norm_param")
    fields = layer.target.layer.by_key
    name = fresh_name(f"{parameter.name}_scale", layer.names)
    layer.names.add(name)
    top = spell_value(fields["top"], "".join(parameter.top[:1]))
    drafts = [NewEntry("name", spell_value(fields["name"], name)), NewEntry("type", '"Scale"')]
    drafts += NewEntry("bottom", top), NewEntry("top", top)
    for key in ("include", "exclude"):
        rules = (rule for rule in getattr(parameter, key) if rule.phase is not Phase.RUN)
        for rule in rules:
            in_caffe = rule.clone(phase=rule.phase if rule.phase in (Phase.TRAIN, Phase.TEST) else None)
            drafts.append(NewEntry(key, entries_for(in_caffe, fields[key].message)))
    for spec in parameter.param[_STATISTICS:] if any(s.name for s in parameter.param[_STATISTICS:]) else ():
        drafts.append(NewEntry("param", (NewEntry("name", spell_value(fields["name"], spec.name)),)))
    own = fields["scale_param"].message
    scale = ScaleParameter(bias_term=True, filler=settings.scale_filler, bias_filler=settings.bias_filler)
    try:
        drafts.append(NewEntry("scale_param", entries_for(scale, own)))
    except ValueError as error:
        layer.refuse(str(error).rstrip("."))
    return NewEntry("layer", tuple(drafts))


@_rule("LSTM", "RNN")
def _recurrent(layer: BlockContext, kind: LayerType) -> None:
    settings = layer.settings("recurrent_param")
    if layer.to_mycaffe:
        states = (2 if kind.name == "LSTM" else 1) * settings.expose_hidden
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


@_rule("SoftmaxWithLoss", "SigmoidCrossEntropyLoss", "InfogainLoss", "MultiBoxLoss")
def _normalised_loss(layer: BlockContext, kind: LayerType) -> None:
    """Write out the divisor wherever `normalize` or a default decided it."""
    settings: LossParameter | None = layer.value.loss_param
    if settings is None:
        return
    layer.omit("loss_param.normalize")
    sigmoid = kind.name == "SigmoidCrossEntropyLoss"
    if settings.normalization is not None:
        return
    if layer.from_mycaffe:
        mode = NormalizationMode.VALID if sigmoid else None
    elif settings.normalize is not None:
        mode = NormalizationMode.VALID if settings.normalize else NormalizationMode.BATCH_SIZE
    else:
        mode = NormalizationMode.BATCH_SIZE if sigmoid else None
    if mode:
        layer.put("loss_param.normalization", mode.name)


@_rule("ImageData")
def _image_list(layer: BlockContext, kind: LayerType) -> None:
    """The list and the batch size live in another block in each framework."""
    here, there = ("data_param", "image_data_param")[:: 1 if layer.from_mycaffe else -1]
    settings, fields = layer.settings(here), layer.target.layer.by_key[there].message.by_key
    moved = [
        NewEntry(key, spell_value(fields[key], getattr(settings, key))) for key in ("source", "batch_size")
    ]
    if layer.from_mycaffe:
        layer.omit("data_param")
        for draft in moved:
            layer.put(f"image_data_param.{draft.key}", draft.value)
    else:
        layer.omit("image_data_param.source", "image_data_param.batch_size")
        layer.put("data_param", tuple(moved))
    if layer.settings("image_data_param").is_color:
        _colour_order(layer, kind)
    else:
        layer.omit("transform_param.color_order")


@_rule("Data", "AnnotatedData", "VideoData")
def _colour_order(layer: BlockContext, kind: LayerType) -> None:
    """Caffe's images are blue first, and MyCaffe's red first unless it is told otherwise."""
    if layer.to_mycaffe:
        layer.put("transform_param.color_order", "BGR")
        return
    layer.omit("transform_param.color_order")
    if layer.settings("transform_param").color_order is ColorOrder.BGR:
        return
    if kind.name in ("ImageData", "VideoData"):
        layer.refuse("Caffe loads colour images as BGR, but this layer gives RGB")
    else:
        layer.tell("Store colour images as RGB in the database, though Caffe's tools write BGR")
