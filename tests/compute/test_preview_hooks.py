import pytest
from msgspec.structs import replace

from compute.preview.cards import Curve, Number, Ranking, Role
from compute.preview.hooks import custom_cards, with_details
from compute.registry import Hook
from tests.compute.test_preview import one


def test_only_an_elementwise_type_gets_a_curve():
    assert isinstance(one("TanH", "", (1, 9)).card(Role.DETAIL), Curve)
    assert isinstance(one("Softmax", "", (1, 9)).card(Role.DETAIL), Ranking)


def test_a_hook_can_add_cards_and_change_the_usual_ones(monkeypatch):
    monkeypatch.setattr(custom_cards, "functions", {})

    @custom_cards("TanH")
    def cards_with_size(view, cards):
        renamed = [replace(card, title="Squashed") if card.role is Role.OUTPUT else card for card in cards]
        return with_details(renamed, Number(title="Size", value=view.top.tensor.size))

    preview = one("TanH", "", (1, 9))
    assert [card.title for card in preview.cards] == ["Input", "Squashed", "Size", "Values"]
    assert preview.card(Role.DETAIL).value == 9


def test_a_type_cannot_have_one_hook_twice():
    hook = Hook()
    hook("ReLU")(min)
    with pytest.raises(ValueError, match="ReLU already has this hook"):
        hook("ReLU")(max)
