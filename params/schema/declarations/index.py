"""Finds every declared class, for the field reference."""

from importlib import import_module
from pkgutil import walk_packages

from params.schema import declarations
from params.schema.declarations.blocks import LayerBlocks
from params.schema.declarations.engine import OwnCodeParameter
from params.schema.declarations.mycaffe.blocks import MyCaffeBlocks
from params.schema.parameter import Parameter

_BASES = (LayerBlocks, MyCaffeBlocks, OwnCodeParameter)  # no framework has messages of these names


def all_classes() -> list[type[Parameter]]:
    """Every parameter class by name, including those that no net or solver refers to."""
    found: list[type[Parameter]] = []
    for module in walk_packages(declarations.__path__, f"{declarations.__name__}."):
        found += (
            value
            for value in vars(import_module(module.name)).values()
            if isinstance(value, type)
            and issubclass(value, Parameter)
            and value.__module__ == module.name
            and value not in _BASES
        )
    return sorted(found, key=lambda cls: cls.__name__)
