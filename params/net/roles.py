"""What each layer does in training, given its type and its settings."""

from enum import Enum
from typing import Any

from msgspec import Struct

from params.net.analysis import Analysis
from params.net.layer import Layer
from params.net.shape_context import LayerInference
from params.net.shapes import count
from params.schema.declarations.activation import (
    DropoutParameter,
    ELUParameter,
    PowerParameter,
    PReLUParameter,
    ReLUParameter,
)
from params.schema.declarations.arrangement import EltwiseParameter, ReductionParameter
from params.schema.declarations.data import DummyDataParameter
from params.schema.declarations.filler import FillerParameter
from params.schema.declarations.lrn import LRNParameter
from params.schema.declarations.normalization import (
    BatchNormParameter,
    BiasParameter,
    MVNParameter,
    ScaleParameter,
)
from params.schema.declarations.state import Phase


class Start(Enum):
    """What a filler puts in a blob."""

    ZERO = "zero"
    NEGATIVE = "one negative value"
    POSITIVE = "one positive value"
    VARIED = "varied"


class Role(Struct, kw_only=True):
    """All that the checks of training know about a layer, apart from its name and its wiring.

    A field that is named like a trait of `LayerType` means the same, with the layer's settings applied.
    """

    type_name: str = ""
    is_known: bool = True  # its type and settings could be read
    is_loss: bool = False
    is_metric: bool = False
    is_projection: bool = False
    blocked_bottoms: tuple[int, ...] = ()  # those with `propagate_down: false`

    learns: bool = False  # the solver changes at least one of its blobs
    weights: Start | None = None  # None unless it multiplies its input by learned weights
    biases: Start | None = None
    weights_learn: bool = False
    biases_learn: bool = False
    weight_filler: str = ""  # the path of the filler
    shared_name: str = ""  # that of its weights
    has_many_outputs: bool = False
    upsamples_each_channel: bool = False  # it enlarges each plane by itself, with a square kernel

    backward_reads_bottom: bool = False
    backward_reads_sign: bool = False
    backward_reads_top: bool = False
    keeps_zero: bool = False
    keeps_sign: bool = False
    rectifies: bool = False
    is_flat_at_zero: bool = False  # an input of 0 gets no gradient
    is_positive: bool = False
    keeps_positives: bool = False  # it leaves positive values as they are
    shares_memory: bool = False
    multiplies_bottoms: bool = False
    treats_channels_alike: bool = False  # equal channels stay equal, and get equal gradients
    reads_whole_top: bool = False  # its backward pass reads even the outputs that get no gradient
    only_in_training: bool = False  # in phase TEST it changes nothing

    overwrites: bool = False  # it changes its bottom's values in place
    spoils_own_gradient: bool = False  # by working in place
    constant_tops: tuple[Start | None, ...] = ()  # for each top, its value if that is written only once

    holds_statistics: bool = False
    use_global_stats: bool | None = None
    forgets_statistics: bool = False  # each batch replaces the stored ones
    own_phase: Phase | None = None
    sees_one_value: bool = False  # a batch gives it a single value for each channel


LEFT_OUT = Role()


def start_of(filler: FillerParameter | None) -> Start:
    if filler is None or (filler.type == "gaussian" and filler.sparse == 0):
        return Start.ZERO
    if filler.type == "constant":
        value = filler.value
    elif filler.type == "uniform" and filler.min == filler.max:
        value = filler.min
    else:
        return Start.VARIED
    if value == 0:
        return Start.ZERO
    return Start.NEGATIVE if value < 0 else Start.POSITIVE


def role_of(layer: Layer, outcome: LayerInference | None) -> Role:
    if outcome is None:
        return LEFT_OUT
    traits, parameter = layer.traits, layer.parameter
    role = Role(
        type_name=layer.type_name,
        is_projection=traits.is_projection,
        is_metric=traits.is_metric,
        is_loss=any(parameter.loss_weight) if parameter.loss_weight else traits.is_loss,
        blocked_bottoms=tuple(slot for slot, passes in enumerate(parameter.propagate_down) if not passes),
    )
    if layer.type is None or layer.has_bad_values or traits.runs_user_code:
        role.is_known = False
        return role
    role.backward_reads_bottom = traits.backward_reads_bottom
    role.backward_reads_sign = traits.backward_reads_sign
    role.backward_reads_top = traits.backward_reads_top
    role.keeps_zero, role.keeps_sign = traits.keeps_zero, traits.keeps_sign
    role.rectifies, role.is_positive = traits.rectifies, traits.is_positive
    role.treats_channels_alike = (traits.elementwise or traits.keeps_units) and not traits.has_weights
    role.is_flat_at_zero = traits.rectifies or (
        traits.elementwise and traits.keeps_zero and not traits.keeps_sign
    )
    role.keeps_positives = traits.backward_reads_sign
    role.reads_whole_top = traits.gives_probabilities
    role.shares_memory = traits.shares_memory and len(layer.bottoms) == 1
    if len(layer.tops) > 1 and not traits.copies_bottom:
        role.shares_memory = False
    # A layer that is wrong in place even going forward has its finding already.
    role.overwrites = layer.in_place and not any(finding.code == "in-place" for finding in outcome.findings)
    # The layers that are safe in place keep a copy of what they need.
    role.spoils_own_gradient = role.overwrites and traits.backward_reads_bottom and not traits.in_place
    if traits.is_constant and traits.has_weights:
        role.constant_tops = (Start.VARIED,)
    if parameter.phase in (Phase.TRAIN, Phase.TEST):
        role.own_phase = parameter.phase

    blocks = layer.schema.blocks(traits)
    field = layer.schema.layer.by_attribute.get(blocks[0]) if blocks else None
    settings = (getattr(parameter, blocks[0]) or field.default or field.message.defaults) if field else None
    _apply_settings(role, layer, outcome, settings)
    if traits.has_weights and not traits.holds_statistics:
        _apply_fillers(role, layer, outcome, field.key if field else "", settings)
    return role


def _apply_settings(role: Role, layer: Layer, outcome: LayerInference, settings: object) -> None:
    match settings:
        case ReLUParameter(negative_slope=slope) if slope:
            role.rectifies = role.is_flat_at_zero = False
            role.keeps_sign = slope > 0
            role.spoils_own_gradient = role.overwrites and slope < 0
        case PReLUParameter():
            role.keeps_positives = True
            role.is_flat_at_zero = settings.filler is not None and start_of(settings.filler) is Start.ZERO
        case ELUParameter(alpha=alpha) if alpha < 0:
            role.keeps_sign, role.spoils_own_gradient = False, role.overwrites
        case PowerParameter(power=power, scale=scale, shift=shift):
            has_gradient = power * scale != 0
            role.backward_reads_bottom = has_gradient and power != 1
            role.backward_reads_top = has_gradient and power not in (1, 2)
            # It writes the slope to the bottom's gradient before it reads the top's, which is the same blob.
            role.spoils_own_gradient = role.overwrites and has_gradient
            role.keeps_zero = shift == 0 and power > 0
            role.is_flat_at_zero = shift == 0 and power > 1
            role.keeps_sign = shift == 0 and scale > 0 and power == 1
        case EltwiseParameter():
            role.multiplies_bottoms = role.backward_reads_bottom = settings.operation.name == "PROD"
            role.backward_reads_top = role.multiplies_bottoms and not settings.stable_prod_grad
            role.spoils_own_gradient = role.overwrites and role.multiplies_bottoms
        case ReductionParameter():
            role.backward_reads_bottom = settings.operation.name in ("ASUM", "SUMSQ")
        case MVNParameter():
            role.backward_reads_top = role.reads_whole_top = settings.normalize_variance
        case LRNParameter():
            role.backward_reads_top = settings.norm_region.name == "ACROSS_CHANNELS"
            role.treats_channels_alike = not role.backward_reads_top
        case DropoutParameter():
            role.only_in_training = True
            role.overwrites = role.overwrites and settings.dropout_ratio != 0
        case ScaleParameter():
            role.multiplies_bottoms = len(layer.bottoms) > 1 and not settings.bias_term
            role.keeps_sign = not settings.bias_term
        case DummyDataParameter():
            fillers = settings.data_filler or (FillerParameter(),)
            by_top = (fillers[top % len(fillers)] for top in range(len(layer.tops)))
            role.constant_tops = tuple(start_of(f) if f.type == "constant" else None for f in by_top)
        case BatchNormParameter() if layer.traits.holds_statistics:
            role.holds_statistics, role.use_global_stats = True, settings.use_global_stats
            role.forgets_statistics = settings.moving_average_fraction == 0
            role.learns = bool(settings.scale_bias)
            role.keeps_zero = start_of(settings.bias_filler) is Start.ZERO
            role.treats_channels_alike = True
            shape = outcome.bottoms[0] if outcome.bottoms else None
            role.sees_one_value = shape is not None and count((*shape[:1], *shape[2:])) == 1


def _apply_fillers(role: Role, layer: Layer, outcome: LayerInference, block: str, settings: Any) -> None:
    specs = layer.parameter.param
    rates = [spec.lr_mult != 0 for spec in specs] + [True, True]
    blobs = max(len(specs), 1) if outcome.weights is None else len(outcome.weights)
    role.learns = any(rates[:blobs])
    if layer.parameter.blobs:
        return
    if isinstance(settings, ScaleParameter) and len(layer.bottoms) == 1:
        role.weights = start_of(settings.filler) if settings.filler else Start.POSITIVE
        role.weight_filler = f"{block}.filler"
    elif role.is_projection and hasattr(settings, "weight_filler"):
        role.weights = start_of(settings.weight_filler)
        role.weight_filler = f"{block}.weight_filler"
        role.has_many_outputs = (getattr(settings, "num_output", 0) or 0) > 1
        role.upsamples_each_channel = _upsamples_each_channel(outcome)
    elif type(settings) is BiasParameter and len(layer.bottoms) == 1:
        role.biases, role.biases_learn = start_of(settings.filler), rates[0]
        role.keeps_zero = True  # apart from the biases
    if role.weights:
        role.weights_learn = rates[0]
        role.shared_name = specs[0].name if specs else ""
        if getattr(settings, "bias_term", True):
            role.biases, role.biases_learn = start_of(getattr(settings, "bias_filler", None)), rates[1]


def _upsamples_each_channel(outcome: LayerInference) -> bool:
    if not (outcome.weights and outcome.receptive_field):
        return False
    shape, ((_, row_step), _) = outcome.weights[0], outcome.receptive_field
    return shape is not None and len(shape) == 4 and shape[1] == 1 and shape[2] == shape[3] and row_step < 1


def needs_top(holder: Role, writer: Role) -> bool:
    """Whether a layer's gradient changes when a later one overwrites its top."""
    if holder.backward_reads_sign and holder.overwrites and not writer.keeps_sign:
        return True
    if not holder.backward_reads_top:
        return False
    if holder.is_positive and writer.keeps_positives:
        return False
    # What a rectifier changes gets no gradient, so that part of the top usually does not matter.
    return holder.reads_whole_top or not writer.rectifies


def roles_of(analysis: Analysis) -> list[Role]:
    return analysis.for_each_layer(role_of)
