"""The layers that make and decode SSD's boxes."""

from params.schema.dialect import FORKS, MYCAFFE
from params.schema.layer_type import Family, LayerType, MyCaffeForm

TYPES = (
    LayerType(
        "PriorBox",
        Family.OTHER,
        "Lays SSD's default boxes over each cell of a feature map. Bottoms: the feature map and the image, "
        "of which only the sizes are used.",
        blocks=("prior_box_param",),
        bottoms=(2, 2),
        known_to=FORKS | MYCAFFE,
        starter=(
            "prior_box_param { min_size: 30 max_size: 60 aspect_ratio: 2 variance: 0.1 "
            "variance: 0.1 variance: 0.2 variance: 0.2 }"
        ),
    ),
    LayerType(
        "DetectionOutput",
        Family.OTHER,
        "Decodes SSD's boxes and drops overlapping ones, leaving rows of image, class, score and four "
        "corners. Bottoms: offsets, class probabilities, prior boxes and, to draw on, the optional image.",
        blocks=("detection_output_param", "transform_param"),
        bottoms=(3, 4),
        tops=(1, 2),
        known_to=FORKS | MYCAFFE,
        mycaffe=MyCaffeForm(
            accepted=("detectionoutput", "detection_output"), blocks=("detection_output_param",), tops=(1, 1)
        ),
        starter=(
            "detection_output_param { num_classes: 21 code_type: CENTER_SIZE keep_top_k: 200 "
            "confidence_threshold: 0.01 }"
        ),
        needs_probabilities=True,
    ),
)
