"""The top level of a net's file."""

from __future__ import annotations

from typing import Annotated, Self

from params.schema.choice import Choice, naming
from params.schema.declarations.blob import BlobShape
from params.schema.declarations.layer import LayerParameter
from params.schema.declarations.legacy import V1LayerParameter
from params.schema.declarations.state import NetState
from params.schema.dialect import CAFFE, MYCAFFE, Dialect
from params.schema.markers import (
    Category,
    Description,
    FilePath,
    InMyCaffe,
    Only,
)
from params.schema.parameter import Parameter

_NET = Category("Net")
_INPUTS = Category("Inputs")
_FINE_TUNING = Category("Fine-tuning")
_OTHER = Category("Other")


@naming(mycaffe="MODEL_TYPE", fallback="DEFAULT")
class ModelType(Choice):
    DEFAULT = 0, "An ordinary net, which needs no special handling."
    LLAMA = 1, "A Llama language model, which has a text generation loop of its own."


class NetParameter(Parameter, frozen=True, kw_only=True):
    name: Annotated[
        str, Description("A title that appears in logs and saved weights. Nothing refers to it."), _NET
    ] = ""
    layer: Annotated[
        tuple[LayerParameter, ...],
        Description(
            "The layers, in the order in which they run. Each must come after those whose tops it reads."
        ),
        InMyCaffe(aliases=("layers",)),
        _NET,
    ] = ()
    layers: Annotated[
        tuple[V1LayerParameter, ...],
        Description(
            "The layers in the old V1 format, which Caffe upgrades on loading. "
            "A file cannot mix them with layer."
        ),
        Only(CAFFE),
        _NET,
    ] = ()
    state: Annotated[
        NetState | None,
        Description(
            "The phase, level and stages that decide which layers take part. A solver or program can "
            "override the phase and level, and add stages."
        ),
        InMyCaffe(default=NetState()),
        _NET,
    ] = None
    input: Annotated[
        tuple[str, ...],
        Description("Names the blobs that the program feeds in: the older way of writing an Input layer."),
        _INPUTS,
    ] = ()
    input_shape: Annotated[
        tuple[BlobShape, ...],
        Description("The size of each input, in the same order. Give this or input_dim."),
        _INPUTS,
    ] = ()
    input_dim: Annotated[
        tuple[int, ...],
        Description(
            "Exactly four numbers for each input: batch, channels, height, width. "
            "Other ranks need input_shape."
        ),
        _INPUTS,
    ] = ()
    enable_lora: Annotated[
        bool,
        Description(
            "Turn on the low-rank adapters that layers declare in weight_adapter, for cheap fine-tuning."
        ),
        Only(MYCAFFE),
        _FINE_TUNING,
    ] = False
    enable_lora_only: Annotated[
        bool,
        Description(
            "Train and save nothing but the adapters, so that frozen base weights need no memory for "
            "gradients."
        ),
        Only(MYCAFFE),
        _FINE_TUNING,
    ] = False
    base_weight_file: Annotated[
        str,
        Description("Tells the host program where the pretrained weights are that fine-tuning starts from."),
        FilePath(),
        Only(MYCAFFE),
        _FINE_TUNING,
    ] = ""
    base_tokenizer_file: Annotated[
        str,
        Description(
            "Tells the host program where the tokeniser is that those pretrained weights were made with."
        ),
        FilePath(),
        Only(MYCAFFE),
        _FINE_TUNING,
    ] = ""
    model_type: Annotated[
        ModelType,
        Description("Picks the loop that MyCaffe uses when it generates text from the net."),
        Only(MYCAFFE),
        _OTHER,
    ] = ModelType.DEFAULT
    force_backward: Annotated[
        bool,
        Description(
            "Compute gradients even where no weights need them, as saliency maps and DeepDream require."
        ),
        _OTHER,
    ] = False
    debug_info: Annotated[
        bool,
        Description(
            "Log the mean magnitude of every blob and gradient on each pass. "
            "Slow, but it shows where a NaN starts."
        ),
        _OTHER,
    ] = False
    enable_memory_stats: Annotated[
        bool,
        Description(
            "Measure how much GPU memory each layer takes as the net is built, which slows the set-up."
        ),
        Only(MYCAFFE),
        _OTHER,
    ] = False
    project_id: Annotated[
        int,
        Description(
            "The database key of the project that the net belongs to. MyCaffe fills it in as it runs."
        ),
        Only(MYCAFFE),
        InMyCaffe(key="ProjectID", ignored=True),
        _OTHER,
    ] = 0
    solver_count: Annotated[
        int,
        Description("How many solvers train side by side, one on each GPU. MyCaffe fills it in as it runs."),
        Only(MYCAFFE),
        InMyCaffe(ignored=True),
        _OTHER,
    ] = 1
    solver_rank: Annotated[
        int,
        Description(
            "Which of the parallel solvers owns this net, with 0 for the root. "
            "MyCaffe fills it in as it runs."
        ),
        Only(MYCAFFE),
        InMyCaffe(ignored=True),
        _OTHER,
    ] = 0

    def with_own_blocks(self, dialect: Dialect) -> Self:
        return self.clone(layer=tuple(layer.with_own_blocks(dialect) for layer in self.layer))
