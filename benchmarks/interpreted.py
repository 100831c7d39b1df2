"""Forward and backward beside micrograd 0.1.0, and `fit` beside the same loop by hand."""

import gc
import math
import random
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import micrograd.engine
import micrograd.nn
from timing import duration, header, peak_bytes, race, row

import micrograd_digits as md


def expression(Value: Any) -> list[float]:
    """25 operations."""
    x, y = Value(1.5), Value(-0.75)
    u = x * y - y**3 + 2
    v = (x - y).relu() * 3 - u / 4
    w = 1 - u * v + (v + x).relu()
    out = (w - u) ** 2 / 2 + 5 / w - (-x) * y + v
    out.backward()
    return [out.data, x.grad, y.grad]


def ode(Value: Any) -> list[float]:
    a, b, c, d = rates = [Value(r) for r in (1.1, 0.4, 0.1, 0.4)]
    prey, predators = 10.0, 5.0
    for _ in range(2000):
        meetings = prey * predators
        prey, predators = (
            prey + 0.005 * (a * prey - b * meetings),
            predators + 0.005 * (c * meetings - d * predators),
        )
    out: Any = prey + predators
    out.backward()
    return [out.data, *(r.grad for r in rates)]


def network(library: Any, sizes: list[int], rows: int) -> Callable[[], list[float]]:
    """The same program for both libraries: a ReLU network's squared error over a batch."""
    random.seed(0)
    model = library.MLP(sizes[0], sizes[1:])
    parameters = model.parameters()
    X = [[random.random() for _ in range(sizes[0])] for _ in range(rows)]
    Y = [[random.random() for _ in range(sizes[-1])] for _ in range(rows)]

    def work() -> list[float]:
        model.zero_grad()
        cost: Any = 0
        for x, target in zip(X, Y, strict=True):
            outputs = model(x) if sizes[-1] > 1 else [model(x)]
            cost += sum((a - t) ** 2 for a, t in zip(outputs, target, strict=True))
        cost.backward()
        return [cost.data, parameters[0].grad, parameters[-1].grad]

    return work


def beside_micrograd() -> None:
    sys.setrecursionlimit(100_000)  # micrograd's backward recurses
    jobs: dict[str, list[Callable[[], list[float]]]] = {
        name: [partial(work, md.Value), partial(work, micrograd.engine.Value)]
        for name, work in [("25 operations", expression), ("ODE, 2,000 steps", ode)]
    }
    for sizes, rows in [([12, 3, 2], 64), ([2, 16, 16, 1], 100), ([64, 32, 10], 32)]:
        name = f"{'-'.join(map(str, sizes))}, {rows} rows"
        jobs[name] = [network(library, sizes, rows) for library in (md, micrograd.nn)]
    header("forward and backward", "time", "faster than micrograd", "less peak memory")
    for name, (ours, theirs) in jobs.items():
        assert all(map(math.isclose, ours(), theirs())), name
        memory = peak_bytes(theirs) / peak_bytes(ours)
        best = {}
        for _ in range(3):
            for work in (ours, theirs):
                gc.collect()  # so that neither pays for the other's garbage
                best[work] = min(best.get(work, math.inf), race({"": work}, rounds=2)[""])
        row(name, duration(best[ours]), f"{best[theirs] / best[ours]:.1f}×", f"{memory:.1f}×")


def fit_beside_a_loop() -> None:
    header("`fit`", "per epoch", "against a loop, row by row", "one graph per batch")
    for sizes, rows in [([3, 1], 4), ([12, 3, 2], 64), ([64, 32, 10], 32)]:
        X = [[random.random() for _ in range(sizes[0])] for _ in range(rows)]
        Y = [[random.random() for _ in range(sizes[-1])] for _ in range(rows)]
        epochs = 10 if rows > 4 else 1000
        ways = {f.__name__: partial(train, f, sizes, X, Y, epochs) for f in (fit, by_row, by_batch)}
        ends = [work() for work in ways.values()]
        assert all(math.isclose(end, ends[0]) for end in ends)
        best = race(dict(ways))
        ratios = (f"{best['fit'] / best[other]:.2f}×" for other in ("by_row", "by_batch"))
        row(f"{'-'.join(map(str, sizes))}, {rows} rows", duration(best["fit"] / epochs), *ratios)


def train(way: Any, sizes: list[int], X: Any, Y: Any, epochs: int) -> float:
    model = md.MLP(sizes[0], sizes[1:], activation="sigmoid", output="sigmoid", seed=0)
    way(model, X, Y, md.SGD(model.parameters(), lr=0.01), epochs)
    return model.parameters()[0].data


def fit(model: md.MLP, X: Any, Y: Any, optimizer: md.SGD, epochs: int) -> None:
    md.fit(model, X, Y, optimizer=optimizer, epochs=epochs, progress=False)


def by_row(model: md.MLP, X: Any, Y: Any, optimizer: md.SGD, epochs: int) -> None:
    for _ in range(epochs):
        optimizer.zero_grad()
        for x, y in zip(X, Y, strict=True):
            md.half_squared_error(model(x), y).backward()
        optimizer.step()


def by_batch(model: md.MLP, X: Any, Y: Any, optimizer: md.SGD, epochs: int) -> None:
    for _ in range(epochs):
        optimizer.zero_grad()
        cost: Any = sum(md.half_squared_error(model(x), y) for x, y in zip(X, Y, strict=True))
        cost.backward()
        optimizer.step()


def main() -> None:
    beside_micrograd()
    fit_beside_a_loop()


if __name__ == "__main__":
    main()
