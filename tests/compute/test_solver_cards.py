import pytest

from compute.preview.cards import Role
from compute.preview.chart_cards import Stroke
from compute.preview.solver_cards import solver_preview
from params.net.snapshot import Snapshot
from params.schema.declarations.solver_choices import LearningRatePolicy


def solver(settings, dialect="caffe", max_iter=4_000_000):
    return Snapshot.parse(f"base_lr: 0.01 max_iter: {max_iter} display: 20 {settings}", dialect)


def test_a_drop_is_upright_among_millions_of_iterations():
    preview = solver_preview(solver('lr_policy: "multistep" gamma: 0.5 stepvalue: 1234567'))
    chart = preview.card(Role.PICTURE)
    rates = dict(chart.lines[0].points)
    assert (rates[0], rates[1234566], rates[1234567], rates[3999999]) == (0.01, 0.01, 0.005, 0.005)
    assert chart.reading(2_000_000) == "iteration 2,000,000: 0.005"
    assert not preview.takes_input


def test_the_iterations_of_the_drops_can_be_told_apart():
    preview = solver_preview(solver('lr_policy: "multistep" gamma: 0.5 stepvalue: 1000 stepvalue: 1350'))
    assert "2 drops, at 1,000; 1,350" in preview.cards[-1].remarks


def test_a_drop_at_every_iteration_is_sampled():
    preview = solver_preview(solver('lr_policy: "step" gamma: 0.9 stepsize: 1', max_iter=2_000_000_000))
    assert len(preview.card(Role.PICTURE).lines[0].points) < 1000
    assert "1,999,999,999 drops" in preview.cards[-1].remarks[1]


def test_the_saved_curve_is_shown_only_where_it_differs():
    saved = solver('lr_policy: "poly" power: 1')
    chart = solver_preview(solver('lr_policy: "poly" power: 2'), saved).card(Role.PICTURE)
    assert [(line.stroke, line.label) for line in chart.lines] == [
        (Stroke.SAVED, "as saved: power 1"),
        (Stroke.CURRENT, "power 2"),
    ]
    assert chart.reading(2_000_000) == "iteration 2,000,000: 0.0025 (as saved: 0.005)"
    unchanged = solver_preview(solver('lr_policy: "poly" power: 1 gamma: 3'), saved)
    assert len(unchanged.card(Role.PICTURE).lines) == 1


@pytest.mark.parametrize("policy", [policy.name for policy in LearningRatePolicy if policy.name != "plateau"])
def test_every_policy_of_mycaffe_has_a_curve_and_a_formula(policy):
    preview = solver_preview(solver(f'lr_policy: "{policy}" gamma: 0.001 power: 1', "mycaffe"))
    assert len(preview.card(Role.PICTURE).lines[0].points) > 400
    assert preview.cards[-1].lines[1].startswith("= 0.01")


@pytest.mark.parametrize(
    ("snapshot", "reason"),
    [
        (solver(""), "needs an lr_policy"),
        (solver('lr_policy: "step"'), "needs a stepsize"),
        (solver('lr_policy: "sigmoid_inv" stepsize: 5'), "Caffe has no lr_policy sigmoid_inv"),
        (solver('lr_policy: "fixed"', max_iter=0), "Set max_iter"),
        (solver('lr_policy: "plateau"', "caffe-forks"), "follows the loss"),
    ],
)
def test_without_a_curve_the_reason_is_given(snapshot, reason):
    (card,) = solver_preview(snapshot).cards
    assert reason in card.lines[0]


@pytest.mark.parametrize(
    ("settings", "remark"),
    [
        ('"sigmoid_inv" gamma: 0.01 stepsize: 100', "jumps back to base_lr"),
        ('"sigmoid" gamma: -0.000001 stepsize: 100', "negative gamma"),
        ('"step" gamma: 0 stepsize: 100', "reaches 0"),
        ('"step" stepsize: 5000000', "before the first drop"),
    ],
)
def test_a_surprising_curve_is_explained(settings, remark):
    assert remark in solver_preview(solver(f"lr_policy: {settings}", "mycaffe")).cards[-1].remarks[-1]
