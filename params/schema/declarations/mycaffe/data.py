"""Constants, and layers that regroup or relabel a batch."""

from __future__ import annotations

from typing import Annotated, ClassVar

from params.schema.declarations.blob import BlobShape
from params.schema.dialect import MYCAFFE
from params.schema.markers import (
    LABEL_MAPPING,
    AtLeast,
    Description,
    FilePath,
    InMyCaffe,
    UnusedWhen,
    UsedWhen,
)
from params.schema.parameter import Parameter


class ConstantParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    output_shape: Annotated[BlobShape, Description("The shape of the top, which the values must fill.")] = (
        BlobShape()
    )
    valuef: Annotated[
        tuple[float, ...],
        Description("The values in row order, one to a key. A single value fills the whole top."),
    ] = ()
    binary_data_file: Annotated[
        str,
        Description(
            "A blob saved in MyCaffe's binary form, whose values replace valuef. Write ~ for a space in the "
            "path."
        ),
        FilePath(),
    ] = ""


class DataSequenceParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    k: Annotated[
        int,
        Description(
            "At 0 the tops are an anchor and one partner. Above 0 they are an anchor, a match and this many "
            "non-matches."
        ),
        AtLeast(0),
    ] = 0
    balance_matches: Annotated[
        bool,
        Description(
            "With a k of 0, let the partner be a match and a non-match by turns, as a contrastive loss needs."
        ),
    ] = True
    output_labels: Annotated[
        bool, Description("Add a last top that holds the labels of each group's members.")
    ] = True
    cache_size: Annotated[
        int,
        Description(
            "How many items of each class are kept to draw partners from. Make it several times the batch "
            "size."
        ),
        AtLeast(1),
    ] = 256
    label_count: Annotated[
        int,
        Description(
            "The number of classes. At 0 they are found in the first batch, which must then hold every one."
        ),
    ] = 0
    label_start: Annotated[
        int,
        Description("The lowest label, from which the others count up. Unused when label_count is 0."),
        UnusedWhen("label_count", 0),
    ] = 0


class LabelMappingParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = MYCAFFE

    mapping: Annotated[
        tuple[str, ...],
        Description(
            "One rule, written OLD->NEW; adding ?boost=N limits it to images with that boost. Repeat the "
            "key for more."
        ),
        InMyCaffe(form=LABEL_MAPPING),
    ] = ()
    update_database: Annotated[
        bool,
        Description(
            "Write the new labels into the database, not just into memory. Every project that uses the data "
            "source then sees them."
        ),
    ] = False
    reset_database_labels: Annotated[
        bool,
        Description(
            "With update_database, first restore the labels that the data came with. This too affects every "
            "project."
        ),
        UsedWhen("update_database", True),
    ] = False
    label_boosts: Annotated[
        str,
        Description(
            "Labels, separated by commas, that are to be drawn equally often. An outdated setting for the "
            "first version of the image database."
        ),
    ] = ""
