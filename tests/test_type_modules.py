"""A layer type is filed under the same module name in the catalog, the shape rules and the forwards."""

import importlib
import pkgutil

import pytest

import compute.layers  # noqa: F401 (registers the forward functions)
import params.net.rules.mycaffe  # noqa: F401 (registers the shape rules)
from compute.forward_context import FORWARDS
from params.net.shape_context import SHAPE_RULES
from params.schema import catalog


def catalog_modules():
    """The name of the module that declares each type."""
    return {
        kind.name: module.name
        for module in pkgutil.iter_modules(catalog.__path__)
        for kind in getattr(importlib.import_module(f"{catalog.__name__}.{module.name}"), "TYPES", ())
    }


def test_every_declared_type_is_in_the_catalog():
    assert catalog_modules().keys() == {kind.name for kind in catalog.LAYER_TYPES}


@pytest.mark.parametrize("registry", [SHAPE_RULES, FORWARDS], ids=["rules", "forwards"])
def test_a_function_is_filed_as_its_type_is(registry):
    declared = catalog_modules()
    filed = {name: function.__module__.rpartition(".")[2] for name, function in registry.items()}
    assert filed == {name: declared[name] for name in registry}
