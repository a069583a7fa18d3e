"""Layers that join, cut, reorder or combine blobs."""

from __future__ import annotations

from typing import Annotated, ClassVar

from params.schema.choice import Choice, naming
from params.schema.declarations.blob import BlobShape
from params.schema.dialect import CAFFE, FORKS, MYCAFFE
from params.schema.markers import (
    AtLeast,
    Description,
    InMyCaffe,
    Only,
    Real,
    UInt,
    Unset,
    UnusedWhen,
    UsedWhen,
    Usual,
    Width,
)
from params.schema.parameter import Parameter


class ConcatParameter(Parameter, frozen=True, kw_only=True):
    axis: Annotated[
        int | None,
        Description(
            "The axis along which the bottoms are laid end to end; all their other axes must agree. "
            "Negative values count from the end."
        ),
        Unset(1),
    ] = None
    concat_dim: Annotated[
        UInt | None,
        Description(
            "The old name of axis. Unlike axis, it cannot be negative. Caffe refuses a block that gives both."
        ),
        Unset(1),
        UnusedWhen("axis", conflicts=True, dialects=CAFFE),
    ] = None


class SliceParameter(Parameter, frozen=True, kw_only=True):
    axis: Annotated[
        int | None,
        Description("The axis that is divided among the tops. Negative values count from the end."),
        Unset(1),
    ] = None
    slice_point: Annotated[
        tuple[UInt, ...],
        Description(
            "The rising indices at which each top after the first begins. "
            "With none, the axis must divide evenly among the tops."
        ),
    ] = ()
    slice_dim: Annotated[
        UInt | None,
        Description(
            "The old name of axis. Unlike axis, it cannot be negative. Caffe refuses a block that gives "
            "both; MyCaffe takes 0 as unset."
        ),
        Unset(1),
        InMyCaffe(unset=0),
        UnusedWhen("axis", conflicts=True, dialects=CAFFE),
    ] = None


class CropParameter(Parameter, frozen=True, kw_only=True):
    axis: Annotated[
        int,
        Description(
            "From this axis on, the first bottom is cut down to the second's size. "
            "2 crops height and width only."
        ),
    ] = 2
    offset: Annotated[
        tuple[UInt, ...],
        Description(
            "Where the kept part starts: one value for all cropped axes, or one each. "
            "With none it starts at 0, and is not centred."
        ),
    ] = ()


class ReshapeParameter(Parameter, frozen=True, kw_only=True):
    shape: Annotated[
        BlobShape | None,
        Description(
            "The new sizes. "
            "A dim of 0 copies the input's, and one dim may be −1 to take whatever is left over."
        ),
        InMyCaffe(default=BlobShape()),
    ] = None
    axis: Annotated[
        int,
        Description(
            "The first input axis that shape replaces; earlier ones are kept. "
            "−1 is the place after the last axis."
        ),
    ] = 0
    num_axes: Annotated[
        int,
        Description(
            "How many input axes shape replaces: −1 is all from axis on, and 0 only inserts new ones."
        ),
        AtLeast(-1),
    ] = -1


class FlattenParameter(Parameter, frozen=True, kw_only=True):
    axis: Annotated[
        int, Description("Where the run of axes that are merged into one begins. 1 keeps the batch apart.")
    ] = 1
    end_axis: Annotated[
        int, Description("Where the run of merged axes ends, itself included. −1 is the last axis.")
    ] = -1


class TileParameter(Parameter, frozen=True, kw_only=True):
    axis: Annotated[
        int, Description("The axis along which whole copies of the input are laid end to end.")
    ] = 1
    tiles: Annotated[
        int | None,
        Description("How many times the input appears in the output. It must be given."),
        AtLeast(1),
        InMyCaffe(unset=0),
    ] = None


class PermuteParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = FORKS | MYCAFFE

    order: Annotated[
        tuple[int, ...],
        Description(
            "The input axis that each output axis comes from; those left out follow in order. "
            "0, 2, 3, 1 puts channels last."
        ),
        Width("uint32", mycaffe="int32"),
        AtLeast(0),
    ] = ()


class ShuffleChannelParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = FORKS

    group: Annotated[
        UInt,
        Description(
            "The channels are cut into this many runs, which are then interleaved. "
            "It must divide their number; 1 changes nothing."
        ),
        AtLeast(1),
    ] = 1


class EltwiseOp(Choice):
    PROD = 0, "Multiply the bottoms together, cell by cell."
    SUM = 1, "Add the bottoms, each times its coeff. This is the join in a residual block."
    MAX = 2, "Keep the largest of the bottoms' values in each cell."
    MIN = 3, "Keep the smallest of the bottoms' values in each cell.", MYCAFFE
    DIV = 4, "Divide the first bottom by the later ones, cell by cell.", MYCAFFE
    SUB = 5, "Take the later bottoms away from the first, cell by cell.", MYCAFFE


class EltwiseParameter(Parameter, frozen=True, kw_only=True):
    operation: Annotated[
        EltwiseOp,
        Description("How the bottoms are combined. Caffe does not broadcast: their shapes must be equal."),
    ] = EltwiseOp.SUM
    coeff: Annotated[
        tuple[Real, ...],
        Description(
            "A factor for each bottom of a SUM: give one each, or none. 1 and −1 subtract the second from "
            "the first."
        ),
        Usual(-2, 2),
        UnusedWhen("operation", (EltwiseOp.PROD, EltwiseOp.MAX, EltwiseOp.MIN, EltwiseOp.DIV)),
        UnusedWhen("operation", EltwiseOp.PROD, conflicts=True),
    ] = ()
    stable_prod_grad: Annotated[
        bool,
        Description(
            "Find PROD's gradient by multiplying the other bottoms. "
            "False divides the top instead: quicker, but NaN at zeros."
        ),
        UsedWhen("operation", EltwiseOp.PROD),
    ] = True
    coeff_blob: Annotated[
        bool,
        Description(
            "Take the last bottom as the factors for the others, instead of as data. Only for SUM and SUB."
        ),
        Only(MYCAFFE),
        UsedWhen("operation", (EltwiseOp.SUM, EltwiseOp.SUB)),
    ] = False
    allow_single_batch_input: Annotated[
        bool,
        Description(
            "Let the second of exactly two bottoms hold one item, which is used for every item of the first."
        ),
        Only(MYCAFFE),
    ] = False


class ReductionOp(Choice):
    SUM = 1, "Add the values up, signs and all."
    ASUM = 2, "Add up the absolute values: the L1 norm."
    SUMSQ = 3, "Add up the squares: the L2 norm before its root is taken."
    MEAN = 4, "Add the values up and divide by their number."
    MIN = 5, "Keep only the smallest of the values.", MYCAFFE
    MAX = 6, "Keep only the largest of the values.", MYCAFFE


class ReductionParameter(Parameter, frozen=True, kw_only=True):
    operation: Annotated[
        ReductionOp, Description("How the values of the removed axes are reduced to one number.")
    ] = ReductionOp.SUM
    axis: Annotated[
        int,
        Description(
            "This axis and all later ones are reduced; a middle axis cannot be reduced alone. 0 leaves a "
            "single number."
        ),
    ] = 0
    coeff: Annotated[
        Real, Description("A factor that every result is multiplied by at the end."), Usual(-2, 2)
    ] = 1.0


@naming(mycaffe="COMPARE_OPERATOR", fallback="MAX")
class CompareOperator(Choice):
    MAX = 0, "Look for the largest values, as Caffe does."
    MIN = 1, "Look for the smallest values, which makes the layer an argmin."


class ArgMaxParameter(Parameter, frozen=True, kw_only=True):
    axis: Annotated[
        int | None,
        Description(
            "The axis that is searched, such as 1 for a class at every pixel. "
            "Left out, each item is searched as one flat list."
        ),
    ] = None
    top_k: Annotated[
        UInt,
        Description(
            "How many winners are given, best first. It cannot exceed the number of values searched."
        ),
        AtLeast(1),
        Usual(1, 20),
    ] = 1
    out_max_val: Annotated[
        bool,
        Description(
            "Give the winning values: in place of their indices if axis is set, and beside them if it is not."
        ),
    ] = False
    operation: Annotated[
        CompareOperator, Description("Whether the largest or the smallest values win."), Only(MYCAFFE)
    ] = CompareOperator.MAX
    enable_cuda_impl: Annotated[
        bool, Description("Search on the GPU instead of copying the input to the CPU first."), Only(MYCAFFE)
    ] = False
