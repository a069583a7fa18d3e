"""Parameter classes that only MyCaffe has. Each module is imported when it is first named."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "activation",
    "data",
    "forecasting",
    "fusion",
    "learned",
    "liquid",
    "loss",
    "metric",
    "normalization",
    "recurrent",
    "shape",
    "temporal_data",
    "text_data",
    "transformer",
]

if TYPE_CHECKING:
    from params.schema.declarations.mycaffe import (
        activation,
        data,
        forecasting,
        fusion,
        learned,
        liquid,
        loss,
        metric,
        normalization,
        recurrent,
        shape,
        temporal_data,
        text_data,
        transformer,
    )
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return import_module(f"{__name__}.{name}")
