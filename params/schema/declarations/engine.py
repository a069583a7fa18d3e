"""The choice between a framework's own code and cuDNN."""

from __future__ import annotations

from typing import Annotated

from params.schema.choice import Choice, naming
from params.schema.dialect import MYCAFFE, Dialect, as_dialect
from params.schema.markers import Description, Only
from params.schema.parameter import Parameter

NO_CUDNN_CODE = "this layer has no cuDNN code"


@naming(mycaffe="EngineParameter.Engine")
class Engine(Choice):
    DEFAULT = 0, "Let the framework choose: cuDNN where it is built in and supports these settings."
    CAFFE = 1, "Always use the framework's own code. It needs no cuDNN and gives repeatable results."
    CUDNN = 2, "Ask for NVIDIA's cuDNN library. A Caffe built without cuDNN refuses the net."


MyCaffeEngine = Annotated[
    Engine,
    Description("Whether MyCaffe's own code or cuDNN runs the layer. Caffe offers no such choice here."),
    Only(MYCAFFE),
]


class OwnCodeParameter(Parameter, frozen=True, kw_only=True):
    """The base of blocks that tell which code runs their layer. Unless overridden, it is never cuDNN."""

    def use_caffe_reason(
        self, dialect: Dialect | str = Dialect.CAFFE, *, tops: int = 1, spatial_axes: int = 2
    ) -> str:
        """Why the framework's own code runs in a build that has cuDNN; empty when cuDNN runs."""
        return self._cudnn_obstacle(as_dialect(dialect), tops, spatial_axes)

    def use_cudnn(
        self, dialect: Dialect | str = Dialect.CAFFE, *, tops: int = 1, spatial_axes: int = 2
    ) -> bool:
        """Whether the layer is handed to cuDNN, which may still refuse its settings."""
        return not self.use_caffe_reason(dialect, tops=tops, spatial_axes=spatial_axes)

    def cudnn_refusal(self) -> str:
        """Why cuDNN fails on these settings if it is handed the layer; empty if it accepts them."""
        return ""

    def _cudnn_obstacle(self, dialect: Dialect, tops: int, spatial_axes: int) -> str:
        return NO_CUDNN_CODE


class EngineParameter(OwnCodeParameter, frozen=True, kw_only=True):
    """The base of blocks that offer a choice of engine."""

    engine: Annotated[
        Engine,
        Description(
            "Which implementation runs the layer. It changes speed and memory use, rarely the result."
        ),
    ] = Engine.DEFAULT

    def use_caffe_reason(
        self, dialect: Dialect | str = Dialect.CAFFE, *, tops: int = 1, spatial_axes: int = 2
    ) -> str:
        reason = super().use_caffe_reason(dialect, tops=tops, spatial_axes=spatial_axes)
        return "engine is CAFFE" if self.engine is Engine.CAFFE else reason

    def _cudnn_obstacle(self, dialect: Dialect, tops: int, spatial_axes: int) -> str:
        return ""
