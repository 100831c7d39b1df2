from dataclasses import replace

import numpy as np
import pytest
from backprop import trials
from backprop.learners import backprop, cost, digits, one_row_at_a_time, random_homework


@pytest.mark.parametrize("bug", trials.CONVENTIONS + trials.MISTAKES)
def test_each_mistake_is_named_on_random_networks(bug):
    assert trials.naming_rate([bug], 60) >= 0.95


def test_mistakes_made_in_float32_are_named():
    rates = [trials.naming_rate([bug], 10, np.float32) for bug in trials.MISTAKES]
    assert np.mean(rates) >= 0.95


@pytest.mark.parametrize("convention", trials.CONVENTIONS)
def test_a_mistake_and_a_convention_are_both_named(convention):
    rates = [trials.naming_rate([bug, convention], 6) for bug in trials.MISTAKES]
    assert np.mean(rates) >= 0.95


def test_a_thousand_correct_answers_raise_no_alarm():
    assert [str(report) for report in trials.correct(1000) if not report or report.mistakes] == []


def test_noise_fails_and_gets_no_name():
    assert [str(report) for report in trials.noisy(120) if report or report.mistakes] == []


@pytest.mark.parametrize("scale", [1e-30, 1e-12, 30])
def test_float32_terms_summed_in_float64_pass_at_any_scale(scale):
    rng = np.random.default_rng(1)
    for _ in range(40):
        hw = random_homework(rng)
        hw = replace(hw, X=hw.X * scale, bs=[b * scale for b in hw.bs])
        with np.errstate(over="ignore"):
            assert hw.check(*one_row_at_a_time(hw.astype(np.float32), range(len(hw.X))))


@pytest.mark.parametrize(
    ("bug", "layer"),
    [
        ("derivative-of-activation", 1),
        ("derivative-of-input", 1),
        ("output-derivative-missing", 1),
        ("hidden-derivative-missing", 0),
        ("raw-error-propagated", 0),
        ("updated-too-early", 0),
        ("bias-gradient", 1),
        ("last-example-only", 1),
        ("sign", 1),
    ],
)
def test_the_digit_network_gets_one_name_and_the_layer(bug, layer):
    report = digits().check(*backprop(digits(), bug))
    assert (report.ok, report.mistakes, report.layer) == (False, [bug], layer)


@pytest.mark.parametrize("lr", [1e-7, 0.0137, 0.2, 1.0])
def test_the_rate_is_recovered(lr):
    hw = replace(digits(), lr=lr)
    right = backprop(hw)
    early = hw.check(*backprop(hw, "updated-too-early"))
    late = hw.stepped(*right).check(*right, cost=cost(hw))
    assert (early.mistakes, late.mistakes) == (["updated-too-early"], ["weights-already-updated"])
    for report in (early, late):
        assert f"η = {lr:.4g}" in " ".join(str(report).split())


def test_the_rate_of_a_wild_step_is_recovered_in_a_relu_network():
    rng = np.random.default_rng(2)
    hw = random_homework(rng, [4, 6, 5, 5, 3], 6, hidden="relu", loss="cross_entropy", lr=23.4)
    right = backprop(hw)
    assert "η = 23.4," in " ".join(str(hw.stepped(*right).check(*right)).split())


def test_a_mistake_that_a_convention_undoes_explains_no_small_error():
    hw = replace(digits(), hidden="relu", bs=[np.full(3, -99.0), np.zeros(2) + 0.5])
    dWs, dbs = backprop(hw)  # only the output's biases have a gradient
    report = hw.check(dWs, [dbs[0], dbs[1] * [1.00015, 0.99985]])
    assert (report.ok, report.mistakes) == (False, [])


def test_a_rate_that_only_scales_the_gradient_is_named_with_a_doubt():
    hw = random_homework(np.random.default_rng(0), [4, 1, 1], 3, loss="half_squared_error", lr=0.5)
    hw = replace(hw, hidden="tanh", output="linear")
    report = hw.check(*backprop(hw, "updated-too-early"))
    assert report.mistakes == ["updated-too-early"]
    assert "stray factor" in " ".join(str(report).split())


def test_every_mistake_that_fits_is_listed():
    # With two outputs, a ½ too many is also a mean over the outputs.
    assert digits().check(*backprop(digits(), "factor-two")).mistakes == [
        "factor-two",
        "sum-vs-mean",
    ]


def test_a_mistake_in_one_middle_layer_is_found():
    rng = np.random.default_rng(3)
    hw = random_homework(rng, [3, 4, 4, 5, 2], 6, hidden="tanh", loss="cross_entropy")
    hw, deltas = replace(hw, reduction="sum"), []
    dWs, dbs = backprop(hw, deltas=deltas)
    a0 = np.tanh(hw.X @ hw.Ws[0] + hw.bs[0])
    d1 = deltas[2] @ hw.Ws[2].T
    d0 = d1 @ hw.Ws[1].T * (1 - a0**2)
    report = hw.check([hw.X.T @ d0, a0.T @ d1, *dWs[2:]], [d0.sum(0), d1.sum(0), *dbs[2:]])
    assert (report.mistakes, report.layer) == (["hidden-derivative-missing"], 1)


@pytest.mark.parametrize("factor", [0.2, 1.001])
def test_an_unknown_mistake_gets_a_layer_and_no_name(factor):
    dWs, dbs = backprop(digits())
    report = digits().check([dWs[0] * factor, dWs[1]], [dbs[0] * factor, dbs[1]])
    assert (report.ok, report.layer, report.mistakes) == (False, 0, [])


def test_a_convention_passes_only_if_it_is_allowed():
    hw = digits()
    flipped = backprop(hw, "sign", "sum-vs-mean", way=1)
    assert hw.check(*flipped).mistakes == ["sign", "sum-vs-mean"]
    assert not hw.check(*flipped) and not hw.check(*flipped, allow=["sign"])
    report = hw.check(*flipped, allow=["sign", "sum-vs-mean"])
    assert report.ok and report.layer is None and report.max_error < 1e-12
    assert hw.check(*backprop(hw), allow="sign").mistakes == []


def test_allowing_a_convention_excuses_no_mistake():
    report = digits().check(*backprop(digits(), "sign", "raw-error-propagated"), allow=["sign"])
    assert (report.ok, report.layer) == (False, 0)
    assert set(report.mistakes) == {"sign", "raw-error-propagated"}
    with pytest.raises(ValueError, match="allow takes conventions"):
        digits().check(*backprop(digits()), allow=["transposed"])
