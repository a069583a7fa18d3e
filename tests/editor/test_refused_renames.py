"""A rename that the text allows, but that the loaded weights cannot follow."""

import pytest

from tests.editor.test_changed_weights import open_trained


@pytest.fixture
def refused(user):
    """The layer would start afresh, and MyCaffe would give it the next layer's weights."""
    open_trained(user, "shapes_deploy.prototxt").choose("net.dialect.mycaffe")
    return user.select_layer("conv1").type_into("num_output", "7").type_into("name", "stem")


def test_the_grid_says_why_and_keeps_the_name(refused):
    label = refused.grid.itemDelegate().error_label
    assert (label.isVisible(), "by their order" in label.text()) == (True, True)
    refused.press("Escape")
    assert (refused.selected, label.isVisible()) == (["conv1"], False)
    assert not refused.session.pending_edits
