"""What shows that a file is MyCaffe's.

Most names that MyCaffe adds to Caffe are ordinary ones, such as Mish, Transpose or `engine`, which some fork
has too. So a name counts only if it is listed here.
"""

import re

from params.net.parsed_net import ParsedNet
from params.schema.dialect import Dialect
from params.schema.findings import Finding
from params.schema.schema import schema_of

# A space after the key, the brace on a line of its own, and an indent of three.
_LAYOUT = re.compile(r"\blayer \r?\n\{\r?\n   \w")

_TYPES = """
    AccuracyDecode AccuracyEncoding AccuracyMape CategoricalTrans CausalSelfAttention Cfc Cfc_Unit
    ChannelEmbedding ConvolutionOctave DataNormalizer DataSequence DataTemporal GateAddNorm GlobResNet LeCun
    LstmAttention LstmSimple Ltc_Unit MATH MeanErrorLoss MemoryLoss MultiheadAttentionInterp NHitsBlock
    NHitsStack Normalization1 Normalization2 NumericTrans PositionalEncoder PreTokenizedData QuantileAccuracy
    ReshapeTemporal RevIN Serf SharpeAccuracy SharpeLoss SoftmaxCrossEntropy2Loss TokenizedData
    TokenizedDataPairs TokenizedDataPairsPy TransformerBlock UnPooling1 VarSelNet
"""
_KEYS = """
    enable_lora enable_lora_only base_weight_file base_tokenizer_file enable_memory_stats
    max_bottom_count freeze_learning weight_adapter connect_loss_event use_halfsize group_start
    multiboxloss_param normalization2_param labelmapping_param max_stored_batches
    use_imagedb_mean scale_operator force_positive_range_max
    enable_simple_accuracy enable_last_element_only enable_cuda_impl
    distance_calculation matching_distance_scale centroid_learning output_matches
    cudnn_worspace_allow_on_groups cudnn_enable_tensor_cores
    enable_random_selection primary_data output_image_index one_hot_label_size synchronize_with
    synchronize_target images_per_blob enable_pair_selection balance_matches output_all_labels
    forced_primary_label enable_noise_for_nonmatch data_noise_param display_timing output_image_information
    data_debug_param force_refill coeff_blob allow_single_batch_input expected_top_shape
    min_top_axes bias_grad_scale output_contains_predictions clip_length1 clip_length2
    reshape_algorithm algorithm_train backward_compute_type
    expose_hidden_input expose_hidden_output auto_repeat_hidden_states_across_layers
    use_cudnn_rnn8_if_supported
    adamw_decay lbgfs_corrections accuracy_average_window use_training_net_for_testing
    use_test_net_for_running snapshot_include_weights snapshot_include_state output_average_results
    enable_clip_gradient_status verbose_optimization_output custom_trainer custom_trainer_properties
"""
OWN_TYPES = frozenset(_TYPES.split())
OWN_KEYS = frozenset(_KEYS.split())
# A fork may have any one of the keys of such a group, but MyCaffe alone has them all in one block.
_OWN_KEY_GROUPS = {"recurrent_param": ({"engine", "bidirectional"}, {"engine", "num_layers"})}


def shows_mycaffe(stock: ParsedNet, findings: list[Finding]) -> bool:
    """`stock` is the file as stock Caffe reads it, and `findings` are what it refuses."""
    mycaffe = schema_of(Dialect.MYCAFFE)
    types = map(mycaffe.layer_type, {layer.parameter.type for layer in stock.layers})
    return (
        any(kind.name in OWN_TYPES for kind in types if kind)
        or any(map(_is_own_value, findings))
        or bool(_LAYOUT.search(stock.document.text))
        or _has_own_key(stock)
    )


def _is_own_value(finding: Finding) -> bool:
    """Whether it is about one of MyCaffe's phases, or about a solver's type without quotes."""
    if finding.evidence_for is not Dialect.MYCAFFE:
        return False
    return (finding.code, finding.path[-1][0]) in (("unknown-choice", "phase"), ("unquoted-text", "type"))


def _has_own_key(net: ParsedNet) -> bool:
    distinct = {layer.signature: layer.entry for layer in net.layers}  # like layers have the same keys
    waiting = list(filter(None, (*distinct.values(), *(item.entry for item in net.other_items))))
    while waiting:
        entry = waiting.pop()
        if entry.key in OWN_KEYS:
            return True
        for group in _OWN_KEY_GROUPS.get(entry.key, ()):
            if group <= {child.key for child in entry.children}:
                return True
        waiting += entry.children
    return False
