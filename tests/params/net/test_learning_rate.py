from math import inf, isnan

import pytest

from params.net.learning_rate import Schedule
from params.net.snapshot import Snapshot
from params.schema.dialect import Dialect

# What Caffe 1.0 logged for iterations 0 to 11, with base_lr: 0.02 and max_iter: 12.
LOGGED = {
    '"fixed"': "0.02 0.02 0.02 0.02 0.02 0.02 0.02 0.02 0.02 0.02 0.02 0.02",
    '"step" gamma: 0.3 stepsize: 4': "0.02 0.02 0.02 0.02 0.006 0.006 0.006 0.006 .0018 .0018 .0018 .0018",
    '"step" stepsize: 4': "0.02 0.02 0.02 0.02 0 0 0 0 0 0 0 0",
    '"step" gamma: -0.5 stepsize: 4': "0.02 0.02 0.02 0.02 -0.01 -0.01 -0.01 -0.01 0.005 0.005 0.005 0.005",
    '"exp" gamma: 0.9': "0.02 0.018 0.0162 0.01458 0.013122 0.0118098 0.0106288 0.00956594 0.00860934 "
    "0.00774841 0.00697357 0.00627621",
    '"inv" gamma: 0.2 power: 0.75': "0.02 0.0174439 0.0155394 0.0140585 0.0128699 0.0118921 0.0110717 "
    "0.0103722 0.00976787 0.00923978 0.00877383 0.00835925",
    '"poly" power: 0.5': "0.02 0.0191485 0.0182574 0.0173205 0.0163299 0.0152753 0.0141421 0.0129099 "
    "0.011547 0.01 0.00816497 0.0057735",
    '"sigmoid" gamma: 0.8 stepsize: 5': "0.000359724 0.000783314 0.00166345 0.00335963 0.00620051 0.01 "
    "0.0137995 0.0166404 0.0183365 0.0192167 0.0196403 0.0198367",
    '"sigmoid" gamma: -0.8 stepsize: 5': "0.0196403 0.0192167 0.0183365 0.0166404 0.0137995 0.01 0.00620051 "
    "0.00335963 0.00166345 0.000783314 0.000359724 0.000163251",
    '"multistep" gamma: 0.5 stepvalue: [3, 8]': "0.02 0.02 0.02 0.01 0.01 0.01 0.01 0.01 .005 .005 .005 .005",
    '"multistep" gamma: 0.5 stepvalue: [0, 5, 2, 5, 10]': "0.01 0.01 0.01 0.01 0.01 0.005 0.0025 0.00125 "
    "0.00125 0.00125 0.000625 0.000625",
}


def schedule_of(policy, dialect=Dialect.CAFFE, max_iter=12):
    text = f'net: "n" base_lr: 0.02 max_iter: {max_iter} lr_policy: {policy}'
    return Schedule.of(Snapshot.parse(text).contents.top_level, dialect)


@pytest.mark.parametrize("policy", LOGGED)
def test_the_rates_are_those_that_caffe_logs(policy):
    rates = list(map(schedule_of(policy).rate, range(12)))
    assert rates == pytest.approx(list(map(float, LOGGED[policy].split())), rel=1e-5)


def test_caffes_gamma_has_32_bits_and_mycaffes_64():
    policy = '"exp" gamma: 0.999999'
    assert schedule_of(policy, max_iter=10**7).rate(10**6) == pytest.approx(0.00726053, rel=1e-5)  # as logged
    assert schedule_of(policy, Dialect.MYCAFFE, 10**7).rate(10**6) == pytest.approx(0.00735759, rel=1e-5)


def test_mycaffes_falling_sigmoid_mirrors_the_rising_one_until_that_rounds_to_one():
    falling = schedule_of('"sigmoid_inv" gamma: 0.8 stepsize: 5', Dialect.MYCAFFE, 100)
    mirrored = map(float, LOGGED['"sigmoid" gamma: -0.8 stepsize: 5'].split())
    assert list(map(falling.rate, range(12))) == pytest.approx(list(mirrored), rel=1e-5)
    assert falling.rate(99) == 0.02


def test_an_overflow_gives_what_the_framework_gives():
    steep = '"sigmoid" gamma: 1 stepsize: 5000'
    assert (schedule_of(steep).rate(0), schedule_of(steep, Dialect.MYCAFFE).rate(0)) == (0, 0.02)
    assert schedule_of('"exp" gamma: 10').rate(5000) == inf
    assert isnan(schedule_of('"inv" gamma: -1 power: 0.5').rate(5))


def test_mycaffe_too_needs_a_stepsize():
    snapshot = Snapshot.parse('base_lr: 0.1 max_iter: 9 lr_policy: "sigmoid_inv" stepsize: 0', "mycaffe")
    assert [problem.message for problem in snapshot.problems] == [
        "The sigmoid_inv policy needs a stepsize of at least 1."
    ]
