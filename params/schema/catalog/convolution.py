"""Convolution and its relatives."""

from params.schema.catalog.starters import FILLERS
from params.schema.dialect import FORKS, MYCAFFE
from params.schema.layer_type import Family, LayerType, MyCaffeForm

TYPES = (
    LayerType(
        "Convolution",
        Family.LEARNED,
        "Slides learned filters over the input, giving one channel per filter. Several bottoms share the "
        "filters, each with its own top.",
        blocks=("convolution_param",),
        bottoms=(1, None),
        tops=(1, None),
        v1="CONVOLUTION",
        v0="conv",
        starter=f"convolution_param {{ num_output: 32 kernel_size: 3 pad: 1 {FILLERS} }}",
        bottom_per_top=True,
        name_stem="conv",
        has_weights=True,
        is_projection=True,
        aliases=("conv", "convolutional"),
        backward_reads_bottom=True,
    ),
    LayerType(
        "Deconvolution",
        Family.LEARNED,
        "A transposed convolution: each input cell adds a learned patch to the output, so that stride "
        "enlarges and pad trims.",
        blocks=("convolution_param",),
        bottoms=(1, None),
        tops=(1, None),
        v1="DECONVOLUTION",
        is_transposed=True,
        starter=f"convolution_param {{ num_output: 32 kernel_size: 4 stride: 2 pad: 1 {FILLERS} }}",
        bottom_per_top=True,
        name_stem="deconv",
        has_weights=True,
        is_projection=True,
        aliases=("deconv", "conv transpose", "transposed convolution", "conv2d transpose"),
        backward_reads_bottom=True,
    ),
    LayerType(
        "ConvolutionDepthwise",
        Family.LEARNED,
        "Convolves each channel with a filter of its own. A faster form of Convolution with one group per "
        "channel, found in MobileNet ports.",
        blocks=("convolution_param",),
        known_to=FORKS,
        starter=f"convolution_param {{ num_output: 32 kernel_size: 3 pad: 1 {FILLERS} }}",
        has_weights=True,
        is_projection=True,
        aliases=("depthwise conv",),
        backward_reads_bottom=True,
    ),
    LayerType(
        "DepthwiseConvolution",
        Family.LEARNED,
        "A Convolution with GPU code made for one group per channel. Set both group and num_output to the "
        "number of input channels.",
        blocks=("convolution_param",),
        bottoms=(1, None),
        tops=(1, None),
        known_to=FORKS,
        starter=f"convolution_param {{ num_output: 32 group: 32 kernel_size: 3 pad: 1 {FILLERS} }}",
        bottom_per_top=True,
        has_weights=True,
        is_projection=True,
        backward_reads_bottom=True,
    ),
    LayerType(
        "ConvolutionOctave",
        Family.LEARNED,
        "Convolves two sets of channels, one at full and one at half resolution, and lets them exchange "
        "features. Bottoms and tops: the high-frequency set, then optionally the low.",
        blocks=("convolution_octave_param", "convolution_param"),
        bottoms=(1, 2),
        tops=(1, 2),
        known_to=MYCAFFE,
        mycaffe=MyCaffeForm(accepted=("convolutionoctave", "convolution_octave")),
        starter=(
            "convolution_octave_param { alpha_in: 0 alpha_out: 0 } convolution_param { "
            f"num_output: 32 kernel_size: 3 stride: 1 pad: 1 {FILLERS} }}"
        ),
        has_weights=True,
        is_projection=True,
    ),
)
