"""How long `compare` takes, and how often it names a mistake: python benchmarks/diagnosis.py"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
from timing import duration, header, peak_bytes, race, row

# The learners are the tests': NumPy code that knows nothing of the table of mistakes.
sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from backprop import trials
from backprop.learners import backprop, digits, random_homework

TRIALS = 300


def times() -> None:
    rng = np.random.default_rng(0)
    network = partial(
        random_homework, rng, hidden="sigmoid", output="sigmoid", loss="half_squared_error"
    )
    header("network, rows", "right", "a known mistake", "noise: all is tried", "peak memory")
    for name, hw in {
        "the digit network, 64": digits(),
        "12-3-2, 640": network([12, 3, 2], 640),
        "64-32-10, 32": network([64, 32, 10], 32),
        "64-32-10, 320": network([64, 32, 10], 320),
        "640-32-10, 32": network([640, 32, 10], 32),
        "4 layers of 8, 8": network([8] * 5, 8),
        "40 layers of 8, 8": network([8] * 41, 8),
    }.items():
        right = backprop(hw)
        answers = {
            "right": right,
            "mistake": backprop(hw, "hidden-derivative-missing"),
            "noise": [[g + rng.normal(size=g.shape) for g in part] for part in right],
        }
        # Each makes the model and the printed report, too.
        work = {key: lambda hw=hw, g=g: str(hw.check(*g)) for key, g in answers.items()}
        best = race(work, rounds=1)
        row(name, *map(duration, best.values()), f"{peak_bytes(work['mistake']) / 1e6:.1f} MB")


def rates() -> None:
    header(f"named, of {TRIALS}", "float64", "float32", "with a convention, both named")
    for bug in trials.CONVENTIONS + trials.MISTAKES:
        alone = [
            trials.naming_rate([bug], TRIALS, dtype, seed=1) for dtype in (np.float64, np.float32)
        ]
        others = [c for c in trials.CONVENTIONS if bug in trials.MISTAKES]
        paired = [trials.naming_rate([bug, c], TRIALS // 3, seed=1) for c in others]
        row(f"`{bug}`", *(f"{x:.1%}" for x in alone), f"{np.mean(paired):.1%}" if paired else "")
    header("answers", "how many", "passed", "given a name")
    for name, reports in {
        "correct": trials.correct(10 * TRIALS, seed=1),
        "noise": trials.noisy(2 * TRIALS, seed=1),
    }.items():
        verdicts = np.array([(report.ok, bool(report.mistakes)) for report in reports])
        row(name, len(verdicts), *verdicts.sum(axis=0))


def main() -> None:
    times()
    rates()


if __name__ == "__main__":
    main()
