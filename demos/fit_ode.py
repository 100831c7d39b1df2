"""Recover a predator-prey model's four rates from noisy counts, through an Euler loop.

The engine is not only for networks: `value_and_grad` goes straight to SciPy's optimizer.
"""

import random

from scipy.optimize import minimize

import micrograd_digits as md

TRUE_RATES = {"birth": 1.1, "predation": 0.4, "growth": 0.1, "death": 0.4}
DT, STEPS, EVERY = 0.01, 1000, 25


def simulate(rates):
    """The counts at every 25th step. The same code runs on floats and on Values."""
    birth, predation, growth, death = rates
    prey, predators, counts = 6.0, 2.0, []
    for step in range(1, STEPS + 1):
        meetings = prey * predators
        prey += DT * (birth * prey - predation * meetings)
        predators += DT * (growth * meetings - death * predators)
        if step % EVERY == 0:
            counts += [prey, predators]
    return counts


noise = random.Random(0)
observed = [count + noise.gauss(0, 0.1) for count in simulate(TRUE_RATES.values())]


def misfit(rates):
    return md.losses.mean_squared_error(simulate(rates), observed)


guess = [1.0, 0.5, 0.15, 0.5]
result = minimize(md.value_and_grad(misfit), guess, jac=True, bounds=[(0.05, 1.5)] * 4)

print(f"{result.nfev} gradients; mean squared error {result.fun:.4f}\n")
print(f"{'':10} guess  found   true")
for (name, true), first, found in zip(TRUE_RATES.items(), guess, result.x, strict=True):
    print(f"{name:10} {first:5.3f}  {found:5.3f}  {true:5.3f}")
