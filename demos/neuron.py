"""Train one sigmoid neuron, with no bias, to copy the first of its three inputs.

It then predicts for three numbers:  python demos/neuron.py 1 0 0
"""

import sys

import micrograd_digits as md
from micrograd_digits.cli.reading import read_numbers

RATE, STEPS = 1.0, 20_000

neuron = md.examples.neuron()
model = neuron.model()
print("weights before:", *(f"{w:.8f}" for w in model.parameters()))

for _ in range(STEPS):
    cost = sum(0.5 * (t - model(x)) ** 2 for x, t in zip(neuron.X, neuron.Y, strict=True))
    model.zero_grad()
    cost.backward()
    for w in model.parameters():
        w.data -= RATE * w.grad

print("weights after: ", *(f"{w:.8f}" for w in model.parameters()))

try:
    typed = " ".join(sys.argv[1:])
    if not typed and sys.stdin.isatty():
        typed = input("three numbers [1 0 0]: ")
    x = read_numbers(typed.strip() or "1 0 0", 3)
except (ValueError, EOFError, KeyboardInterrupt) as error:
    sys.exit(str(error) or "\nno numbers given")
print(f"output for {x}: {model.predict(x)[0]:.8f}")
