"""Removing the settings within a layer that only training uses."""

from params.net.layer import Layer
from params.net.rules.normalization import scales_and_shifts
from params.rewrites.porting.differences import is_switched_off
from params.rewrites.porting.heads import bottoms_when_run
from params.rewrites.porting.old_layers import word_of
from params.schema.declarations.filler import FillerParameter
from params.schema.declarations.normalization import BatchNormParameter
from params.schema.declarations.state import Phase
from params.schema.dialect import Dialect
from params.schema.fields import Field
from params.syntax.batch_editor import BatchEditor
from params.syntax.nodes import Node
from params.syntax.style import NewEntry, copies_of, inline

_TRAINING_KEYS = frozenset(
    ("include", "exclude", "phase", "loss_weight", "propagate_down", "freeze_learning", "max_bottom_count")
)
_RATES = ("lr_mult", "decay_mult")
_AUGMENTATION = frozenset(
    ("mirror", "distort_param", "distortion_param", "expand_param", "expansion_param", "emit_constraint")
)
# Preprocessing settings that a data layer has outside its transform_param.
_LOADER_KEYS = {
    "image_data_param": ("new_height", "new_width", "is_color"),
    "window_data_param": ("context_pad", "crop_mode"),
    "python_param": ("module", "layer", "param_str"),
}


def strip_training(editor: BatchEditor, layer: Layer, node: Node, notes: list[str]) -> None:
    fields = layer.message.by_key
    for child in node.children():
        if child.key in _TRAINING_KEYS:
            editor.remove(child)
        elif child.key != "param" and child.entry.is_block and (field := fields.get(child.key)):
            _strip_block(editor, layer, child, field, notes)
    if layer.parameter.param:
        # Caffe requires the rates of statistics to be 0.
        _strip_specs(editor, node, keep_rates=layer.traits.holds_statistics)
    if len(bottoms_when_run(layer)) < len(layer.bottoms):
        for bottom in node.values("bottom")[len(bottoms_when_run(layer)) :]:
            editor.remove(bottom)
    if layer.parameter.phase is Phase.TRAIN:
        notes.append(f"{layer.name} was fixed to phase: TRAIN, and now behaves as in testing.")


def _strip_block(editor: BatchEditor, layer: Layer, block: Node, field: Field, notes: list[str]) -> None:
    if not field.nested or layer.traits.generates_data:  # its fillers make its values
        return
    fields = field.message.by_key
    for entry in block.children() if "filler" in block.text else ():
        is_filler = (own := fields.get(entry.key)) and own.nested and own.message.cls is FillerParameter
        if is_filler and not _defines_layer(layer, entry):
            editor.remove(entry)
    if field.message.cls is not BatchNormParameter or not layer.traits.holds_statistics:
        return
    settings = layer.settings(BatchNormParameter)
    if settings.use_global_stats is False and (entry_of_stats := block.find("use_global_stats")):
        editor.set(entry_of_stats, "true")
        notes.append("BatchNorm now uses its stored statistics.")
    # A filler alone switches MyCaffe's scale and shift on, and their weights must still load.
    if scales_and_shifts(settings, layer.schema.dialect) and not settings.scale_bias:
        if switch := block.find("scale_bias"):
            editor.set(switch, "true")
        else:
            editor.add(block, NewEntry("scale_bias", "true"))


def _defines_layer(layer: Layer, filler: Node) -> bool:
    """Whether a filler says what the layer does, so that it must outlast weights that lack the layer."""
    kind, specs = word_of(filler, "type"), layer.parameter.param
    is_frozen = filler.key != "bias_filler" and bool(specs) and specs[0].lr_mult == 0
    is_fixed_value = kind in ("", "constant") and bool(word_of(filler, "value").strip("0."))
    return kind == "bilinear" or (is_frozen and is_fixed_value)


def _strip_specs(editor: BatchEditor, node: Node, keep_rates: bool) -> None:
    """Remove `param` blocks, except up to the last one that names shared weights. Those lose their rates."""
    specs = node.values("param")
    named = max((count for count, spec in enumerate(specs, 1) if spec.find("name")), default=0)
    for spec in specs[named:] if named else node.children("param"):
        editor.remove(spec)
    if keep_rates:
        return
    for spec in specs[:named]:
        for rate in spec.values(*_RATES):
            editor.remove(rate)


def _is_inactive(layer: Layer, entry: Node) -> bool:
    """Whether an entry of transform_param is a block that MyCaffe has switched off."""
    field = layer.schema.layer.by_key["transform_param"].message.by_key.get(entry.key)
    if layer.schema.dialect is not Dialect.MYCAFFE or field is None or not field.attribute:
        return False
    return is_switched_off(getattr(layer.parameter.transform_param, field.attribute, None))


def preprocessing(layer: Layer, node: Node) -> str:
    """What a data layer does to its input, on one line and in the file's own keys."""
    transform = node.find("transform_param")
    entries = [child for child in transform.children() if child.key not in _AUGMENTATION] if transform else []
    entries = [entry for entry in entries if not _is_inactive(layer, entry)]
    for block, keys in _LOADER_KEYS.items():
        entries += holder.values(*keys) if (holder := node.find(block)) else []
    settings_used = list(copies_of(entry.entry for entry in entries))
    loads_images = layer.parameter.data_param is not None
    if (
        layer.schema.dialect is Dialect.MYCAFFE
        and loads_images
        and all(entry.key != "color_order" for entry in settings_used)
    ):
        settings_used.append(NewEntry("color_order", "RGB"))  # MyCaffe's default, which differs from Caffe's
    return " ".join(", ".join(map(inline, settings_used)).splitlines())
