"""Read, check, change and run Caffe and MyCaffe nets.

    net = netwright.open("net.prototxt")
    net = net.apply(netwright.set_fields(net, "pool1", {"pooling_param.stride": 3}))
    net.save("net.prototxt")

The names are those of the modules `nets`, `parameters` and `running`. Each is imported on first use, so
NumPy is loaded only to run a net or to read weights, and Qt never.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"

# Spelt out, so that looking for another name does not import NumPy.
_RUNNING = (
    "Blobs",
    "ClassScore",
    "Detection",
    "Export",
    "Model",
    "carry_weights",
    "export",
    "extract",
    "load_weights",
    "rewrite_model",
    "run",
    "save_weights",
)

if TYPE_CHECKING:
    from netwright.nets import *  # noqa: F403
    from netwright.parameters import *  # noqa: F403
    from netwright.running import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        if name == "__all__":
            return _public_names()
        if name in _RUNNING:
            return getattr(import_module("netwright.running"), name)
        if not name.startswith("_"):
            for part in ("nets", "parameters"):
                module = import_module(f"netwright.{part}")
                if name in module.__all__:
                    return getattr(module, name)
        raise AttributeError(f"module 'netwright' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return ["__version__", *_public_names()]

    def _public_names() -> list[str]:
        nets, parameters = import_module("netwright.nets"), import_module("netwright.parameters")
        return [*nets.__all__, *parameters.__all__, *_RUNNING]
