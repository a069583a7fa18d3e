"""Conversion rules for parameter blocks: differences that no single field's declaration can express."""

from collections.abc import Callable
from typing import Any

from params.rewrites.porting.conversion import BlockContext
from params.rewrites.porting.layer_differences import translate_layer
from params.schema.declarations.activation import SoftmaxAlgorithm, SoftmaxParameter
from params.schema.declarations.arrangement import (
    ConcatParameter,
    EltwiseOp,
    EltwiseParameter,
    SliceParameter,
)
from params.schema.declarations.database import DataParameter
from params.schema.declarations.filler import FillerParameter
from params.schema.declarations.kernel import ConvolutionParameter, PoolingParameter
from params.schema.declarations.layer import LayerParameter
from params.schema.declarations.net import NetParameter
from params.schema.declarations.state import NetState, NetStateRule, Phase
from params.schema.dialect_hints import ROUNDING_SPELLINGS
from params.schema.fields import Declaration
from params.syntax.style import NewEntry

# Attributes that only one side has, and that change speed, logging, bookkeeping or the order of the data.
SAFE_TO_DROP = frozenset(
    """
    engine cudnn_workspace_limit cudnn_worspace_allow_on_groups cudnn_enable_tensor_cores use_gpu
    enable_cuda_impl backward_compute_type seed random_seed force_refill dilation group_start
    connect_loss_event output_contains_predictions expected_top_shape max_bottom_count loss_scale
    enable_memory_stats base_weight_file base_tokenizer_file model_type
    enable_random_selection enable_pair_selection primary_data display_timing output_image_information
    enable_debug_output data_debug_param data_noise_param score_norm_param rand_skip force_encoded_color
    mean_file crop_size mirror scale sigma_init
    solver_mode layer_wise_reduce snapshot_format snapshot_include_weights snapshot_include_state
    output_average_results enable_clip_gradient_status verbose_optimization_output accuracy_average_window
    use_test_net_for_running adamw_decay lbgfs_corrections plateau_winsize
    """.split()  # noqa: SIM905
)
# MyCaffe ignores these, but without them the solver would be of no use to Caffe again.
LEFT_IN_SOLVER = frozenset(("net", "train_net", "test_net"))

BlockRule = Callable[[BlockContext], None]
BLOCK_RULES: dict[type[Declaration], BlockRule] = {LayerParameter: translate_layer}


def _block_rule(*classes: type[Declaration]) -> Callable[[BlockRule], BlockRule]:
    def register(rule: BlockRule) -> BlockRule:
        BLOCK_RULES.update(dict.fromkeys(classes, rule))
        return rule

    return register


@_block_rule(NetParameter)
def _net(block: BlockContext) -> None:
    name = block.node.find("name")
    if block.to_mycaffe and name and name.literal and " " in name.literal:
        block.put("name", name.literal.replace(" ", "_"))
        block.note("Wrote the name with _ for each space, which MyCaffe cannot read")


@_block_rule(NetState, NetStateRule)
def _any_phase(block: BlockContext) -> None:
    if block.from_mycaffe and block.value.phase in (Phase.NONE, Phase.ALL):
        block.omit("phase")
        if block.value.phase is Phase.ALL:  # MyCaffe then looks no further
            block.drop("min_level", "max_level", "stage", "not_stage")


@_block_rule(FillerParameter)
def _filler(block: BlockContext) -> None:
    """MyCaffe draws from −1 to 1 where a uniform filler has the values that mean 0 to 1."""
    if block.from_mycaffe == block.to_mycaffe or "uniform" not in block.node.text:
        return
    filler = block.value
    if (filler.type, filler.min, filler.max, filler.std) == ("uniform", 0, 1, 1):
        if block.from_mycaffe:
            block.put("min", "-1")
        else:
            block.put("std", "0.5")
        block.note("MyCaffe takes a uniform filler of min 0, max 1 and std 1 for −1 to 1; the range was kept")


@_block_rule(ConvolutionParameter)
def _convolution(block: BlockContext) -> None:
    _window(block)
    _, rows, columns = block.value.forms("pad") if block.to_mycaffe else ((), None, None)
    if (rows is None) != (columns is None):  # Caffe takes the missing one for 0, and MyCaffe throws
        block.put("pad_h" if rows is None else "pad_w", "0")


@_block_rule(EltwiseParameter)
def _coefficients(block: BlockContext) -> None:
    if block.to_mycaffe and block.value.operation is EltwiseOp.MAX and block.value.coeff:
        block.omit("coeff")
        block.note("Dropped coeff, which MAX ignores in Caffe and refuses in MyCaffe")


def _window(block: BlockContext) -> None:
    """MyCaffe lets a pair of `_h` and `_w` override the list, where Caffe refuses to have both."""
    for stem, key in (("kernel", "kernel_size"), ("stride", "stride"), ("pad", "pad")):
        if block.from_mycaffe and f"{stem}_h" in block.node.text and None not in block.value.forms(stem):
            block.drop(key)


@_block_rule(PoolingParameter)
def _pooling(block: BlockContext) -> None:
    _window(block)
    if block.from_mycaffe and block.value.global_pooling:
        block.drop("kernel_size", "kernel_h", "kernel_w")
    known = block.target.layer.by_attribute["pooling_param"].message.by_key
    written = [key for key in ROUNDING_SPELLINGS if key in block.message.by_key and block.node.find(key)]
    if all(key in known for key in written):
        return
    block.omit(*written)
    if not block.value.rounds_up:
        key = next(key for key in ROUNDING_SPELLINGS if key in known)
        block.put(written[0], ROUNDING_SPELLINGS[key][0], key)
        if not block.to_mycaffe:
            block.note("round_mode needs a Caffe that is newer than the 1.0 release")


@_block_rule(SliceParameter, ConcatParameter)
def _old_axis(block: BlockContext) -> None:
    key = "slice_dim" if block.message.cls is SliceParameter else "concat_dim"
    old = getattr(block.value, key)
    if key == "slice_dim" and old == 0 and block.from_mycaffe != block.to_mycaffe:
        # To MyCaffe a slice_dim of 0 means that there is none.
        if block.from_mycaffe:
            block.omit(key)
        else:
            block.put(key, "0", "axis")
    elif key == "slice_dim" and old and block.to_mycaffe and block.value.axis is None:
        block.put(key, str(old), "axis")  # MyCaffe's slice_dim cannot name a last axis of size 1
    elif block.from_mycaffe and old is not None:
        block.drop("axis")


@_block_rule(SoftmaxParameter)
def _softmax(block: BlockContext) -> None:
    settings = block.value
    if block.from_mycaffe and SoftmaxAlgorithm.LOG not in (settings.algorithm, settings.algorithm_train):
        block.drop("algorithm", "algorithm_train")


@_block_rule(DataParameter)
def _database(block: BlockContext) -> None:
    if block.from_mycaffe != block.to_mycaffe and "backend" not in block.changes:
        block.put("backend", "IMAGEDB" if block.to_mycaffe else "LMDB")
        store = "a data set of MyCaffe's image database" if block.to_mycaffe else "an LMDB folder"
        block.note(f"The data is not converted: source must now name {store}")


def is_switched_off(settings: Any) -> bool:
    """Whether a block has MyCaffe's `active` option, and it is off."""
    if not hasattr(settings, "option"):
        return False
    active = getattr(settings, "active", None)
    return not (bool(settings.option and settings.option.active) if active is None else active)


def switch_optional(block: BlockContext) -> None:
    """Add or remove MyCaffe's `active` option. In Caffe a block is active whenever it is present."""
    if block.to_mycaffe:
        block.put("option", (NewEntry("active", "true"),))
    else:
        block.omit("option", "active")
