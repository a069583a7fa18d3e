"""Layers that slide a window over their input."""

from __future__ import annotations

from typing import Annotated, ClassVar, Literal

from params.schema.choice import Choice, naming
from params.schema.declarations.engine import Engine, EngineParameter
from params.schema.declarations.filler import BiasFiller, WeightFiller
from params.schema.dialect import CAFFE, FORKS, MYCAFFE, Dialect
from params.schema.markers import (
    AtLeast,
    Description,
    NeverUsed,
    Only,
    Scale,
    Sides,
    SingleInCaffe,
    UInt,
    Unset,
    UnusedWhen,
    UsedWhen,
    Usual,
)

Setting = Literal["kernel", "stride", "pad"]


class KernelParameter(EngineParameter, frozen=True, kw_only=True):
    """Kernel, stride and pad each have two forms: a list, or an `_h` and `_w` pair."""

    kernel_size: Annotated[
        tuple[UInt, ...],
        Description(
            "The window's size: one value for all axes, or one each. Give this or kernel_h and kernel_w."
        ),
        AtLeast(1),
        Sides("kernel_h", "kernel_w", per_axis=True),
    ] = ()
    stride: Annotated[
        tuple[UInt, ...],
        Description(
            "How far the window moves at a time: one value for all axes, or one each. It shrinks a "
            "Convolution's output and enlarges a Deconvolution's. Give this or stride_h and stride_w."
        ),
        AtLeast(1),
        Unset(1),
        Sides("stride_h", "stride_w", per_axis=True),
    ] = ()
    pad: Annotated[
        tuple[UInt, ...],
        Description(
            "Zeros added at both ends of the input or, in a Deconvolution, cells trimmed from the output: "
            "one value for all axes, or one each. Give this or pad_h and pad_w."
        ),
        Unset(0),
        Sides("pad_h", "pad_w", per_axis=True),
    ] = ()
    dilation: Annotated[
        tuple[UInt, ...],
        Description("The distance between the kernel's taps. It widens the window without adding weights."),
        AtLeast(1),
        Unset(1),
    ] = ()
    kernel_h: Annotated[
        UInt | None,
        Description("The window's height in rows. Give it with kernel_w, not kernel_size."),
        AtLeast(1),
    ] = None
    kernel_w: Annotated[
        UInt | None,
        Description("The window's width in columns. Give it with kernel_h, not kernel_size."),
        AtLeast(1),
    ] = None
    stride_h: Annotated[
        UInt | None,
        Description("Rows that the window moves down at a time. Give it with stride_w, not stride."),
        AtLeast(1),
    ] = None
    stride_w: Annotated[
        UInt | None,
        Description("Columns that the window moves along at a time. Give it with stride_h, not stride."),
        AtLeast(1),
    ] = None
    pad_h: Annotated[
        UInt | None,
        Description("Rows of padding above and below the input. Give it with pad_w, not pad."),
        Unset(0),
    ] = None
    pad_w: Annotated[
        UInt | None,
        Description("Columns of padding left and right of the input. Give it with pad_h, not pad."),
        Unset(0),
    ] = None

    def forms(self, setting: Setting) -> tuple[tuple[int, ...], int | None, int | None]:
        """The list form of a setting, and its `_h` and `_w` values."""
        if setting == "kernel":
            return self.kernel_size, self.kernel_h, self.kernel_w
        if setting == "stride":
            return self.stride, self.stride_h, self.stride_w
        return self.pad, self.pad_h, self.pad_w

    def mixes_forms(self, setting: Setting) -> bool:
        """Whether a setting is given both as a list and as `_h` or `_w`, which Caffe refuses."""
        listed, height, width = self.forms(setting)
        return bool(listed) and (height is not None or width is not None)


@naming(mycaffe="PoolingParameter.PoolingMethod")
class PoolMethod(Choice):
    MAX = 0, "The largest value in the window. Padding never wins."
    AVE = 1, "The window's mean. Padding counts as zeros; overhang past the padding does not count."
    STOCHASTIC = (
        2,
        "Training picks a cell with probability in proportion to its value; testing gives Σx²/Σx. GPU only.",
    )


class RoundMode(Choice):
    CEIL = 0, "Keep a last window that hangs over the edge. Caffe's traditional rule."
    FLOOR = 1, "Drop a last window that does not fit, as PyTorch and ONNX do by default."


@naming(mycaffe="PoolingParameter.PoolingReshapeAlgorithm", fallback="DEFAULT")
class PoolingReshapeAlgorithm(Choice):
    DEFAULT = 0, "The same as CAFFE: round the output size up."
    CAFFE = 1, "Round the output size up, keeping a last window that hangs over the edge."
    ONNX = 2, "Round the output size down, dropping a last window that does not fit."


class PoolingParameter(KernelParameter, frozen=True, kw_only=True):
    leading: ClassVar = ("pool", "kernel_size", "stride", "pad", "global_pooling")

    pool: Annotated[PoolMethod, Description("How the cells of a window are reduced to one value.")] = (
        PoolMethod.MAX
    )
    kernel_size: Annotated[
        tuple[UInt, ...],
        Description("The side of the square window. Give this or kernel_h and kernel_w."),
        AtLeast(1),
        SingleInCaffe(),
        Sides("kernel_h", "kernel_w"),
        UnusedWhen("global_pooling", True, conflicts=True, starts_at=2),
    ] = ()
    stride: Annotated[
        tuple[UInt, ...],
        Description("How far the window moves between output cells. Give this or stride_h and stride_w."),
        AtLeast(1),
        Unset(1),
        SingleInCaffe(),
        Sides("stride_h", "stride_w"),
        UnusedWhen("global_pooling", True, conflicts=True),
    ] = ()
    pad: Annotated[
        tuple[UInt, ...],
        Description(
            "Cells added on each side, fewer than the kernel. MAX skips them and AVE counts them as zeros. "
            "Give this or pad_h and pad_w."
        ),
        Unset(0),
        SingleInCaffe(),
        Sides("pad_h", "pad_w"),
        UnusedWhen("global_pooling", True, conflicts=True),
        UnusedWhen("pool", PoolMethod.STOCHASTIC, conflicts=True),
    ] = ()
    global_pooling: Annotated[
        bool,
        Description(
            "Pool each whole channel to one value, whatever its size. Leave kernel, stride and pad unset."
        ),
    ] = False
    round_mode: Annotated[
        RoundMode,
        Description(
            "Whether the output size rounds up or down when the windows do not fit exactly. "
            "Newer than Caffe 1.0."
        ),
        Only(CAFFE),
        UnusedWhen("global_pooling", True),
    ] = RoundMode.CEIL
    ceil_mode: Annotated[
        bool,
        Description(
            "Some forks' spelling of round_mode: false rounds the output size down, as PyTorch does."
        ),
        Only(FORKS),
        UnusedWhen("global_pooling", True),
    ] = True
    reshape_algorithm: Annotated[
        PoolingReshapeAlgorithm,
        Description("Whether the output size rounds up or down when the windows do not fit exactly."),
        Only(MYCAFFE),
        UnusedWhen("global_pooling", True),
    ] = PoolingReshapeAlgorithm.DEFAULT
    dilation: Annotated[
        tuple[UInt, ...],
        Description("Has no effect on pooling: MyCaffe reads it, ignores it and drops it when it saves."),
        Only(MYCAFFE),
        NeverUsed(),
    ] = ()

    @property
    def rounds_up(self) -> bool:
        return (
            self.round_mode is RoundMode.CEIL
            and self.ceil_mode
            and self.reshape_algorithm is not PoolingReshapeAlgorithm.ONNX
        )

    def cudnn_refusal(self) -> str:
        return "cuDNN has no STOCHASTIC pooling" if self.pool is PoolMethod.STOCHASTIC else ""

    def _cudnn_obstacle(self, dialect: Dialect, tops: int, spatial_axes: int) -> str:
        if dialect is Dialect.MYCAFFE:
            return self.cudnn_refusal()
        if tops > 1:
            return "cuDNN cannot write the mask top"
        if self.pool is PoolMethod.MAX:
            return "Caffe never gives MAX pooling to cuDNN"
        return ""


class ConvolutionParameter(KernelParameter, frozen=True, kw_only=True):
    leading: ClassVar = ("num_output", "kernel_size", "stride", "pad", "group", "dilation", "bias_term")

    num_output: Annotated[
        UInt,
        Description("The number of filters, and so of output channels."),
        AtLeast(1),
        Usual(1, 4096, Scale.BINARY),
    ] = 0
    group: Annotated[
        UInt,
        Description(
            "Splits the channels into this many slices that are convolved apart. It must divide the input "
            "channels and num_output; one group per channel is a depthwise convolution."
        ),
        AtLeast(1),
    ] = 1
    bias_term: Annotated[
        bool, Description("Add a learned offset to each output channel. It is not needed before a BatchNorm.")
    ] = True
    weight_filler: WeightFiller = None
    bias_filler: Annotated[BiasFiller, UsedWhen("bias_term", True)] = None
    axis: Annotated[
        int,
        Description(
            "The channel axis. Earlier axes are the batch, and the kernel slides over the later ones."
        ),
    ] = 1
    force_nd_im2col: Annotated[
        bool,
        Description(
            "Use the general N-axis code for 2-D input too. Slower, with the same result; meant for tests."
        ),
    ] = False
    cudnn_workspace_limit: Annotated[
        int,
        Description(
            "Caps the scratch memory that cuDNN may use for this layer. More allows faster algorithms."
        ),
        Only(MYCAFFE),
        UnusedWhen("engine", Engine.CAFFE),
    ] = 1048576
    cudnn_worspace_allow_on_groups: Annotated[
        bool,
        Description("Let cuDNN use scratch memory when group is above 1. The misspelt key is the real one."),
        Only(MYCAFFE),
        UnusedWhen("engine", Engine.CAFFE),
    ] = False
    cudnn_enable_tensor_cores: Annotated[
        bool,
        Description("Let cuDNN use the GPU's tensor cores: faster, at lower precision."),
        Only(MYCAFFE),
        UnusedWhen("engine", Engine.CAFFE),
    ] = False

    def _cudnn_obstacle(self, dialect: Dialect, tops: int, spatial_axes: int) -> str:
        if dialect is Dialect.MYCAFFE:
            return "" if spatial_axes == 2 else "cuDNN needs exactly two spatial axes"
        dilated = self.engine is Engine.DEFAULT and any(step > 1 for step in self.dilation)
        return "Caffe gives no dilated convolution to cuDNN" if dilated else ""
