"""Diagnosis by reproduction: a mistake is named only if it gives the user's numbers."""

import math
from collections.abc import Iterable, Iterator
from itertools import tee

from .conventions import Convention, names
from .formulas import dot
from .judge import SLACK, Judge
from .mistakes import MISTAKES, Case, Mistake
from .problem import COST, Numbers, Problem, flat
from .rates import TIMING_MISTAKES

Explanation = dict[str, str]  # mistakes that reproduce the numbers together: name and sentence
Run = tuple[Explanation, Numbers]


def diagnose(
    problem: Problem, judges: list[Judge], conventions: list[Convention]
) -> tuple[Judge, list[Explanation]]:
    """The first judge for whom anything reproduces the given numbers, and everything that does."""
    given = judges[0].given
    if not all(map(math.isfinite, flat(list(given.values())))):
        return judges[-1], []
    # A mistake in one layer lies where the numbers first go wrong, on the way back.
    suspects = (min(map(judge.last_wrong_layer, conventions)) for judge in reversed(judges))
    case = Case(problem, given, next((k for k in suspects if k >= 0), 0))
    runs = [({}, judges[0].truth), *_runs(MISTAKES, case)]
    for judge, timing_runs in zip(judges, tee(_runs(TIMING_MISTAKES, case), 2), strict=False):
        found = [
            explanation
            for mistake, run in runs
            for explanation in reproductions(judge, conventions, mistake, run)
            if not mistake or judge.changes(run)
        ]
        # A rate that is chosen to fit is weaker evidence, so it is tried only if nothing else fits.
        if found := found or _first_fit(judge, conventions, timing_runs):
            return judge, _simplest(found)
    return judges[-1], []


def _runs(table: Iterable[Mistake], case: Case) -> Iterator[Run]:
    for mistake in table:
        for wrote, run in mistake.runs(case):
            if run:
                yield {mistake.name: f"You wrote {wrote}. It should be {mistake.right}."}, run


def reproductions(
    judge: Judge, conventions: list[Convention], mistake: Explanation, run: Numbers
) -> list[Explanation]:
    """`mistake`, with each convention that takes its `run` to the given numbers."""
    fitting = conventions
    for key in sorted(judge.given.keys() - {COST}, key=lambda key: (-key[1], key[0])):
        slack = judge.slack(run, key)
        fitting = [c for c in fitting if all(judge.agreements(key, c, run, slack))]
        if not fitting:  # most runs end here at once, in the output layer
            return []
    return [
        mistake
        | {factor.name: f"In your cost: {factor.sentence}" for factor in of_cost}
        | {factor.name: factor.sentence for factor in convention}
        for of_cost in cost_conventions(judge, conventions, run)
        for convention in fitting
    ]


def cost_conventions(judge: Judge, conventions: list[Convention], run: Numbers) -> list[Convention]:
    """Those under which the given cost is right, for the model or for the weights of `run`."""
    if COST not in judge.given:
        return [()]
    return [
        c
        for c in conventions
        if "sign" not in names(c)
        and any(
            all(judge.agreements(COST, c, numbers, judge.slack(numbers, COST)))
            for numbers in (judge.truth, run)
        )
    ]


def _first_fit(
    judge: Judge, conventions: list[Convention], runs: Iterable[Run]
) -> list[Explanation]:
    for mistake, run in runs:
        if (found := reproductions(judge, conventions, mistake, run)) and _telling(judge, run):
            return found
    return []


def _telling(judge: Judge, run: Numbers) -> bool:
    """False if all that `run` changes, it changes by one factor: some rate fits any factor."""
    changes = judge.changes(run)
    new, old = [x for x, _, _ in changes], [x for _, x, _ in changes]
    factor = dot(new, old) / (dot(old, old) or 1.0)
    return any(abs(x - factor * y) > 2 * (e + SLACK * abs(x - y)) for x, y, e in changes)


def _simplest(found: list[Explanation]) -> list[Explanation]:
    """One explanation for each set of names, less those that hold another and more."""
    distinct: dict[frozenset[str], Explanation] = {}
    for explanation in found:
        distinct.setdefault(frozenset(explanation), explanation)
    return [e for named, e in distinct.items() if not any(other < named for other in distinct)]
