"""Random homework put to `compare`. The tests run a few trials, and the benchmark many."""

import numpy as np
from backprop.learners import backprop, cost, one_row_at_a_time, random_homework

CONVENTIONS = ["sign", "factor-two", "sum-vs-mean"]
MISTAKES = [
    "derivative-of-activation",
    "derivative-of-input",
    "output-derivative-missing",
    "hidden-derivative-missing",
    "extra-output-derivative",
    "raw-error-propagated",
    "wrong-activation",
    "transposed",
    "updated-too-early",
    "weights-already-updated",
    "bias-gradient",
    "last-example-only",
    "softmax-diagonal",
]


def flat(gradients):
    return np.concatenate([g.ravel() for part in gradients for g in part])


def differ(one, other, by):
    one, other = flat(one), flat(other)
    return np.isfinite(one).all() and np.abs(one - other).max() > by * np.abs(other).max()


def mistaken(bugs, count, dtype=np.float64, seed=0):
    """`count` reports on random homework in which each of the `bugs` changes the gradient."""
    rng = np.random.default_rng(seed)
    visible = 1e-9 if dtype is np.float64 else 1e-4  # more than rounding does
    while count:
        hw, way = random_homework(rng, square="transposed" in bugs), int(rng.integers(12))
        with np.errstate(all="ignore"):
            wrong = backprop(hw.astype(dtype), *bugs, way=way)
            without = [backprop(hw, *set(bugs) - {bug}, way=way) for bug in bugs]
            if "weights-already-updated" in bugs:
                hw.lr *= -1 if "sign" in bugs else 1
                hw = hw.stepped(*wrong)
                without[0] = backprop(hw, *bugs, way=way)
        if all(differ(wrong, other, visible) for other in without):
            count -= 1
            yield hw.check(*wrong)


def naming_rate(bugs, count, dtype=np.float64, seed=0):
    reports = mistaken(bugs, count, dtype, seed)
    return sum(set(bugs) <= set(r.mistakes) and not r.ok for r in reports) / count


def correct(count, seed=0):
    """Reports on right answers: in float64 and float32, by the batch and row by row."""
    rng = np.random.default_rng(seed)
    for i in range(count):
        hw, deltas = random_homework(rng), []
        theirs = hw.astype(np.float32) if i % 2 else hw
        with np.errstate(over="ignore"):
            if i % 8 in (2, 3):
                yield hw.check(*one_row_at_a_time(theirs, rng.permutation(len(hw.X))))
            else:
                yield hw.check(*backprop(theirs, deltas=deltas), deltas=deltas, cost=cost(theirs))


def noisy(count, seed=0):
    """Reports on noise: alone, or added to all layers or to one, from 0.1% to 100% of each."""
    rng = np.random.default_rng(seed)
    for i in range(count):
        hw = random_homework(rng)
        dWs, dbs = backprop(hw)
        size = 10 ** rng.uniform(-3, 0)
        for k in [rng.integers(len(dWs))] if i % 3 == 2 else range(len(dWs)):
            for part in (dWs, dbs):
                noise = rng.normal(size=part[k].shape)
                part[k] = part[k] + noise * size * (np.abs(dWs[k]).max() or 1) if i % 3 else noise
        yield hw.check(dWs, dbs)
