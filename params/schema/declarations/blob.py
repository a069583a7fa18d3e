"""Shapes, and tensors and images as Caffe stores them."""

from __future__ import annotations

from typing import Annotated, ClassVar

from params.schema.dialect import CAFFE
from params.schema.markers import (
    Description,
    Double,
    Unset,
    Width,
)
from params.schema.parameter import Parameter


class BlobShape(Parameter, frozen=True, kw_only=True):
    dim: Annotated[
        tuple[int, ...],
        Description(
            "The size of each axis, outermost first. For images that is batch, channels, height, width."
        ),
        Width("int64", mycaffe="int32"),
    ] = ()


class BlobProto(Parameter, frozen=True, kw_only=True):
    """A stored tensor: a layer's weights, a mean image or a solver's history."""

    shape: Annotated[
        BlobShape | None,
        Description("The tensor's axes. It is ignored if num, channels, height or width is given."),
    ] = None
    data: Annotated[
        tuple[float, ...], Description("The values in single precision, with the last axis varying fastest.")
    ] = ()
    diff: Annotated[
        tuple[float, ...],
        Description("One gradient for each value. Snapshots hold them only with snapshot_diff."),
    ] = ()
    double_data: Annotated[
        tuple[Double, ...],
        Description(
            "The values of a net that ran in double precision. Where present, they are used in place of data."
        ),
    ] = ()
    double_diff: Annotated[
        tuple[Double, ...],
        Description(
            "The gradients of a net that ran in double precision. "
            "Where present, they are used in place of diff."
        ),
    ] = ()
    num: Annotated[
        int | None, Description("Axis 0 in the old four-axis form, which shape replaces."), Unset(0)
    ] = None
    channels: Annotated[
        int | None, Description("Axis 1 in the old four-axis form, which shape replaces."), Unset(0)
    ] = None
    height: Annotated[
        int | None, Description("Axis 2 in the old four-axis form, which shape replaces."), Unset(0)
    ] = None
    width: Annotated[
        int | None, Description("Axis 3 in the old four-axis form, which shape replaces."), Unset(0)
    ] = None


class BlobProtoVector(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = CAFFE

    blobs: Annotated[
        tuple[BlobProto, ...],
        Description(
            "Several tensors kept in one file. No net refers to this message; pycaffe's helpers write it."
        ),
    ] = ()


class Datum(Parameter, frozen=True, kw_only=True):
    """One record of an LMDB or LevelDB database."""

    known_to: ClassVar = CAFFE

    channels: Annotated[
        int, Description("Colour planes in the record: 3 for BGR, 1 for grey. An encoded image need not say.")
    ] = 0
    height: Annotated[int, Description("Rows of pixels in the record. An encoded image need not say.")] = 0
    width: Annotated[int, Description("Columns of pixels in the record. An encoded image need not say.")] = 0
    data: Annotated[
        str,
        Description("One byte for each value, plane after plane; or a whole image file, if encoded is true."),
        Width("bytes"),
    ] = ""
    label: Annotated[
        int, Description("The record's class number, which a Data layer gives as its second top.")
    ] = 0
    float_data: Annotated[
        tuple[float, ...],
        Description("Values that do not fit in a byte. They are read only when data is empty."),
    ] = ()
    encoded: Annotated[
        bool, Description("Marks data as a compressed file, such as a JPEG, that OpenCV must decode first.")
    ] = False


StoredBlobs = Annotated[
    tuple[BlobProto, ...],
    Description("The layer's learned values. They belong in a .caffemodel; a .prototxt seldom has any."),
]
