"""One layer of a net."""

from __future__ import annotations

from typing import Annotated, Self

from params.schema.declarations.blob import StoredBlobs
from params.schema.declarations.blocks import LayerBlocks
from params.schema.declarations.learning import ParamSpec, WeightAdapterParameter
from params.schema.declarations.state import MaxBottomCount, NetStateRule, Phase
from params.schema.dialect import MYCAFFE, Dialect
from params.schema.fields import message_of
from params.schema.markers import (
    Category,
    Description,
    InMyCaffe,
    Only,
    Real,
    Required,
    Scale,
    Usual,
)
from params.schema.type_lookup import find_layer_type

LAYER = Category("Layer")
PHASE_RULES = Category("Phase rules")
TRAINING = Category("Training")
OTHER = Category("Other")

# The fields that V1 layers have too.
Name = Annotated[
    str,
    Description(
        "Caffe finds a layer's trained weights by this name; wiring does not use it. If you rename the layer "
        "here, the loaded weights are renamed with it."
    ),
    LAYER,
]
Bottom = Annotated[
    tuple[str, ...],
    Description(
        "The blobs that the layer reads, in order. "
        "Each must be an input of the net or a top of an earlier layer."
    ),
    LAYER,
]
Top = Annotated[
    tuple[str, ...],
    Description(
        "The blobs that the layer writes, in order. "
        "Repeating a bottom's name overwrites it in place, which not every type can do."
    ),
    LAYER,
]
Include = Annotated[
    tuple[NetStateRule, ...],
    Description(
        "The layer is in the net only if one of these rules matches. It cannot have exclude rules as well."
    ),
    PHASE_RULES,
]
Exclude = Annotated[
    tuple[NetStateRule, ...],
    Description(
        "The layer is left out of the net if one of these rules matches. "
        "It cannot have include rules as well."
    ),
    PHASE_RULES,
]
LossWeight = Annotated[
    tuple[Real, ...],
    Description(
        "How much each top counts in the total loss: one for each top, or none. "
        "With none, only a loss layer's first top counts, as 1."
    ),
    TRAINING,
]


class LayerParameter(LayerBlocks, frozen=True, kw_only=True):
    name: Name = ""
    type: Annotated[
        str,
        Description(
            "What the layer computes, and so which blocks it reads. "
            "Caffe needs the exact case: ReLU, not relu."
        ),
        Required(MYCAFFE),
        LAYER,
    ] = ""
    bottom: Bottom = ()
    top: Top = ()
    include: Include = ()
    exclude: Exclude = ()
    phase: Annotated[
        Phase | None,
        Description(
            "Makes the layer behave as in this phase, whatever the net's. "
            "It does not remove the layer; include does that."
        ),
        InMyCaffe(unset=Phase.NONE, refuses=(Phase.ALL,)),
        PHASE_RULES,
    ] = None
    max_bottom_count: Annotated[
        tuple[MaxBottomCount, ...],
        Description(
            "Drops the later bottoms, such as labels, when MyCaffe derives its RUN net from this one."
        ),
        Only(MYCAFFE),
        PHASE_RULES,
    ] = ()
    param: Annotated[
        tuple[ParamSpec, ...],
        Description(
            "How each learned blob is trained or shared, in order: weights, then biases. "
            "There cannot be more than the layer has blobs."
        ),
        TRAINING,
    ] = ()
    loss_weight: Annotated[LossWeight, Usual(0.001, 10, Scale.LOG)] = ()
    propagate_down: Annotated[
        tuple[bool, ...],
        Description(
            "False stops the gradient from flowing back into a bottom. Give one for each bottom, or none."
        ),
        TRAINING,
    ] = ()
    freeze_learning: Annotated[
        bool,
        Description(
            "Keep all the layer's weights as they are in training. "
            "Some types then also save the memory for their gradients."
        ),
        Only(MYCAFFE),
        TRAINING,
    ] = False
    weight_adapter: Annotated[
        WeightAdapterParameter | None,
        Description(
            "Fine-tunes an InnerProduct or Linear layer through a small add-on instead of its own weights."
        ),
        Only(MYCAFFE),
        InMyCaffe(default=WeightAdapterParameter()),
        TRAINING,
    ] = None
    connect_loss_event: Annotated[
        bool,
        Description("Have the net's loss layer tell this layer each loss that it computes."),
        Only(MYCAFFE),
        TRAINING,
    ] = False
    blobs: Annotated[StoredBlobs, OTHER] = ()
    use_halfsize: Annotated[
        bool,
        Description(
            "Hold the layer's values as 16-bit floats where its type can: half the memory, at lower "
            "precision."
        ),
        Only(MYCAFFE),
        OTHER,
    ] = False
    group_start: Annotated[
        bool,
        Description("Tells MyCaffe's model viewer to begin a new group of layers here. No result changes."),
        Only(MYCAFFE),
        OTHER,
    ] = False
    solver_count: Annotated[
        int,
        Description("How many solvers train side by side, one on each GPU. MyCaffe fills it in as it runs."),
        Only(MYCAFFE),
        InMyCaffe(ignored=True),
        OTHER,
    ] = 1
    solver_rank: Annotated[
        int,
        Description(
            "Which of the parallel solvers owns this layer, with 0 for the root. "
            "MyCaffe fills it in as it runs."
        ),
        Only(MYCAFFE),
        InMyCaffe(ignored=True),
        OTHER,
    ] = 0

    def with_own_blocks(self, dialect: Dialect) -> Self:
        kind = find_layer_type(self.type, Dialect.MYCAFFE) or find_layer_type(self.type, Dialect.FORKS)
        if kind and kind.blocks:
            attribute = kind.blocks[0]
            in_caffe = message_of(LayerParameter, Dialect.FORKS).by_attribute.get(attribute)
            in_mycaffe = message_of(LayerParameter, Dialect.MYCAFFE).by_attribute.get(attribute)
            missing = getattr(self, attribute) is None
            if (
                missing
                and in_caffe
                and in_mycaffe
                and in_caffe.message.defaults != in_mycaffe.message.defaults
            ):
                return self.clone(**{attribute: message_of(in_caffe.message.cls, dialect).defaults})
        return self
