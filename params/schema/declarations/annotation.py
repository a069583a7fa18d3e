"""SSD's labelled boxes, and the crops that are sampled around them."""

from __future__ import annotations

from typing import Annotated, ClassVar

from params.schema.choice import Choice, naming
from params.schema.declarations.blob import Datum
from params.schema.dialect import EVERY, FORKS, MYCAFFE
from params.schema.markers import (
    AtLeast,
    Between,
    Description,
    FilePath,
    InMyCaffe,
    Scale,
    UInt,
    Usual,
)
from params.schema.parameter import Parameter


@naming(caffe="AnnotatedDatum.AnnotationType", mycaffe="SimpleDatum.ANNOTATION_TYPE")
class AnnotationType(Choice):
    BBOX = 0, "Each object is marked by a rectangle and a class. MyCaffe writes this as 0.", EVERY, ("0",)
    NONE = -1, "No kind is imposed on the records. It is written as -1.", MYCAFFE, ("-1",)


class NormalizedBBox(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = FORKS

    xmin: Annotated[float, Description("The left edge, as a share of the image's width.")] = 0.0
    ymin: Annotated[float, Description("The top edge, as a share of the image's height.")] = 0.0
    xmax: Annotated[float, Description("The right edge, as a share of the image's width.")] = 0.0
    ymax: Annotated[float, Description("The bottom edge, as a share of the image's height.")] = 0.0
    label: Annotated[int, Description("The class number of the object in the box.")] = 0
    difficult: Annotated[
        bool,
        Description(
            "Marks an object that is hard to make out, which training and scoring can be told to skip."
        ),
    ] = False
    score: Annotated[
        float, Description("How sure the detector is of this box. Hand-made boxes have none.")
    ] = 0.0
    size: Annotated[
        float | None,
        Description("The box's area, kept to save working it out again. Left out, it comes from the edges."),
    ] = None


class Annotation(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = FORKS

    instance_id: Annotated[
        int, Description("Tells this object from others of its class in the same image.")
    ] = 0
    bbox: Annotated[
        NormalizedBBox | None, Description("Where the object lies, in coordinates from 0 to 1.")
    ] = None


class AnnotationGroup(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = FORKS

    group_label: Annotated[int, Description("The class number that all objects of this group have.")] = 0
    annotation: Annotated[
        tuple[Annotation, ...], Description("One entry for each object of that class in the image.")
    ] = ()


class AnnotatedDatum(Parameter, frozen=True, kw_only=True):
    """One record of the database that an AnnotatedData layer reads."""

    known_to: ClassVar = FORKS

    datum: Annotated[Datum | None, Description("The image itself, usually as an encoded file.")] = None
    type: Annotated[
        AnnotationType | None,
        Description("The kind of marking that the record has. Left out, the datum's plain label is used."),
    ] = None
    annotation_group: Annotated[
        tuple[AnnotationGroup, ...], Description("The image's objects, in one group for each class.")
    ] = ()


class Sampler(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = FORKS | MYCAFFE

    min_scale: Annotated[
        float,
        Description("The smallest crop to try, as a share of the image's side. It must be above 0."),
        Between(0, 1),
    ] = 1.0
    max_scale: Annotated[
        float,
        Description("The largest crop to try, as a share of the image's side. It cannot be below min_scale."),
        Between(0, 1),
    ] = 1.0
    min_aspect_ratio: Annotated[
        float,
        Description("The narrowest crop to try, as width over height. It must be above 0."),
        AtLeast(0),
        Usual(0.1, 10, Scale.LOG),
    ] = 1.0
    max_aspect_ratio: Annotated[
        float,
        Description("The widest crop to try, as width over height. It cannot be below min_aspect_ratio."),
        AtLeast(0),
        Usual(0.1, 10, Scale.LOG),
    ] = 1.0


class SampleConstraint(Parameter, frozen=True, kw_only=True):
    """What a crop must have in common with some object's box."""

    known_to: ClassVar = FORKS | MYCAFFE
    mycaffe_name: ClassVar = "SamplerConstraint"

    min_jaccard_overlap: Annotated[
        float | None,
        Description("The least that the intersection over union of the crop and an object may be."),
        Usual(0, 1),
    ] = None
    max_jaccard_overlap: Annotated[
        float | None,
        Description("The most that the intersection over union of the crop and an object may be."),
        Usual(0, 1),
    ] = None
    min_sample_coverage: Annotated[
        float | None, Description("The least share of the crop that an object must fill."), Usual(0, 1)
    ] = None
    max_sample_coverage: Annotated[
        float | None, Description("The greatest share of the crop that an object may fill."), Usual(0, 1)
    ] = None
    min_object_coverage: Annotated[
        float | None, Description("The least share of an object that must lie inside the crop."), Usual(0, 1)
    ] = None
    max_object_coverage: Annotated[
        float | None,
        Description("The greatest share of an object that may lie inside the crop."),
        Usual(0, 1),
    ] = None


class BatchSampler(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = FORKS | MYCAFFE

    sampler: Annotated[
        Sampler | None,
        Description(
            "The sizes and proportions that crops are drawn from. Left out, the crop is the whole image."
        ),
        InMyCaffe(default=Sampler()),
    ] = None
    sample_constraint: Annotated[
        SampleConstraint | None,
        Description("How a crop must overlap some object to be accepted. Left out, any crop will do."),
        InMyCaffe(default=SampleConstraint()),
    ] = None
    max_sample: Annotated[
        UInt | None,
        Description("Stop once this many crops have been accepted. Left out, Caffe uses up all the trials."),
        InMyCaffe(unset=0),
    ] = None
    max_trials: Annotated[
        UInt,
        Description("How many random crops are tried for an image before this sampler gives up."),
        Usual(1, 1000, Scale.LOG),
    ] = 100
    use_original_image: Annotated[
        bool,
        Description(
            "Draw the crops from the whole image. There is no other source, so false turns this sampler off."
        ),
    ] = True


class AnnotatedDataParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = FORKS | MYCAFFE

    batch_sampler: Annotated[
        tuple[BatchSampler, ...],
        Description(
            "Each proposes crops of an image, and one of all the accepted crops is picked. "
            "With none, images stay whole."
        ),
    ] = ()
    label_map_file: Annotated[
        str, Description("The label map that pairs class names with their numbers."), FilePath()
    ] = ""
    anno_type: Annotated[
        AnnotationType | None,
        Description("Treat every record as having this kind of marking, whatever the record itself says."),
        InMyCaffe(unset=AnnotationType.NONE),
    ] = None
