"""Layers that read or write HDF5, window lists and video."""

from __future__ import annotations

from typing import Annotated, ClassVar

from params.schema.choice import Choice, naming
from params.schema.declarations.blob import BlobShape
from params.schema.declarations.data import (
    BatchSize,
    OldCropSize,
    OldMeanFile,
    OldMirror,
    RootFolder,
)
from params.schema.dialect import CAFFE, FORKS, MYCAFFE
from params.schema.markers import (
    Between,
    Description,
    FilePath,
    NeverUsed,
    OneOf,
    Only,
    Scale,
    UInt,
    Unset,
    UsedWhen,
    Usual,
)
from params.schema.parameter import Parameter


class HDF5DataParameter(Parameter, frozen=True, kw_only=True):
    source: Annotated[
        str,
        Description(
            "A text file that lists the .h5 files, one a line; not an .h5 file itself. "
            "Each top is read from the data set of its name."
        ),
        FilePath(),
    ] = ""
    batch_size: Annotated[BatchSize, Usual(1, 512, Scale.BINARY)] = 0
    shuffle: Annotated[
        bool,
        Description(
            "Mix the order of the files, and of the rows within each. "
            "Rows of different files are never mixed."
        ),
    ] = False
    expected_top_shape: Annotated[
        tuple[BlobShape, ...],
        Description(
            "Records the shape that each top ought to have, in order. The layer itself goes by the files."
        ),
        Only(MYCAFFE),
        NeverUsed(),
    ] = ()


class HDF5OutputParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = CAFFE

    file_name: Annotated[
        str,
        Description(
            "The .h5 file that receives the two bottoms, as data and label. An existing file is overwritten."
        ),
        FilePath(),
    ] = ""


class CropMode(Choice):
    warp = 0, "Stretch the window to the square crop, whatever its proportions."
    square = 1, "Widen the window to the smallest square around it first, so that nothing is distorted."


class WindowDataParameter(Parameter, frozen=True, kw_only=True):
    """R-CNN's input: labelled rectangles cut from images."""

    known_to: ClassVar = CAFFE

    source: Annotated[
        str,
        Description(
            "A text file that lists each image and its windows, with their class, overlap and corners."
        ),
        FilePath(),
    ] = ""
    batch_size: Annotated[BatchSize, Usual(1, 512, Scale.BINARY)] = 0
    root_folder: RootFolder = ""
    fg_threshold: Annotated[
        float,
        Description("A window that overlaps an object by this much or more is an example of its class."),
        Usual(0, 1),
    ] = 0.5
    bg_threshold: Annotated[
        float,
        Description(
            "A window that overlaps by less than this is background. "
            "Those between the two thresholds go unused."
        ),
        Usual(0, 1),
    ] = 0.5
    fg_fraction: Annotated[
        float,
        Description("The share of each batch that is drawn from object windows; the rest is background."),
        Between(0, 1),
    ] = 0.25
    context_pad: Annotated[
        UInt,
        Description(
            "Pixels of the surroundings shown on each side of a window, measured after it is resized."
        ),
    ] = 0
    crop_mode: Annotated[
        str, Description("How a window that is not square is fitted to the square output."), OneOf(CropMode)
    ] = "warp"
    cache_images: Annotated[
        bool, Description("Read every image file into memory at set-up, which spares the disk later.")
    ] = False
    scale: Annotated[
        float | None,
        Description(
            "Multiplies every value after the mean is subtracted. This layer reads it here, not in "
            "transform_param; in V1 layers Caffe moves it there, where it has no effect."
        ),
        Unset(1.0),
    ] = None
    mean_file: OldMeanFile = None
    crop_size: OldCropSize = None
    mirror: OldMirror = None


@naming(fallback="WEBCAM")
class VideoType(Choice):
    WEBCAM = 0, "Take live frames from the camera that device_id picks."
    VIDEO = 1, "Take frames from the recording that video_file names."


class VideoDataParameter(Parameter, frozen=True, kw_only=True):
    known_to: ClassVar = FORKS | MYCAFFE

    video_type: Annotated[VideoType, Description("Whether the frames come from a camera or from a file.")] = (
        VideoType.WEBCAM
    )
    device_id: Annotated[
        int,
        Description("Which camera to open, counting from 0. It has nothing to do with GPUs."),
        UsedWhen("video_type", VideoType.WEBCAM),
    ] = 0
    video_file: Annotated[
        str,
        Description("The recording to play. It is needed when video_type is VIDEO, and unused otherwise."),
        FilePath(),
        UsedWhen("video_type", VideoType.VIDEO),
    ] = ""
    skip_frames: Annotated[
        UInt, Description("Frames thrown away for each one that is used, so that a slow net can keep up.")
    ] = 0
    video_width: Annotated[
        UInt, Description("The width in pixels that frames are brought to."), Only(MYCAFFE)
    ] = 400
    video_height: Annotated[
        UInt, Description("The height in pixels that frames are brought to."), Only(MYCAFFE)
    ] = 300
