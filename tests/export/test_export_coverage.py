"""Whatever Netwright computes, it exports, unless it declares why not."""

import compute.export.layers
import compute.layers  # noqa: F401 (registers the forward functions)
from compute.export.context import exporter, reason_for_no_exporter
from compute.forward_context import FORWARDS
from params.schema.catalog import LAYER_TYPES


def test_a_type_with_a_forward_has_an_exporter_or_a_reason():
    wanted = {kind.name for kind in LAYER_TYPES if kind.name in FORWARDS and not reason_for_no_exporter(kind)}
    assert exporter.functions.keys() == wanted, "Write an @exporter in compute/export/layers/."


def test_an_exporter_is_filed_as_its_forward_is():
    filed = {
        name: function.__module__.replace(".export", "") for name, function in exporter.functions.items()
    }
    assert filed == {name: FORWARDS[name].__module__ for name in filed}
