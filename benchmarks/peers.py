"""One training job, written for each peer. A peer is `peer(job, epochs) -> run`.

`run()` trains from the same start each time, and returns the costs and the first
layer's weights. The peers get their shuffled order, and their compiling, for free.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import casadi
import jax
import jax.numpy as jnp
import numpy as np
import torch
from threadpoolctl import threadpool_limits

import micrograd_digits as md

jax.config.update("jax_enable_x64", True)

Run = Callable[[], tuple[Any, Any]]
BETA1, BETA2, EPS = 0.9, 0.999, 1e-8


@dataclass
class Job:
    """Full-batch descent on ½ Σ (t − a)² or, given `batch`, Adam on cross-entropy."""

    sizes: tuple[int, ...]
    rows: int
    activation: str = "sigmoid"
    batch: int | None = None

    def __post_init__(self) -> None:
        rng = np.random.default_rng(0)
        self.X = rng.random((self.rows, self.sizes[0]))
        self.Y = rng.random((self.rows, self.sizes[-1]))
        self.labels = self.Y.argmax(axis=1)
        if self.batch:
            self.Y = np.eye(self.sizes[-1])[self.labels]
        self.lr = 0.001 if self.batch else 0.01 / self.rows
        self.per_epoch = self.rows // (self.batch or self.rows)
        self.bias = len(self.sizes) > 2  # the single neuron has none
        model = self.model()
        self.start = [np.array(W).T.copy() for W in model.weights()]
        self.start += [np.array(b) for b in model.biases() or []]

    def model(self) -> md.MLP:
        output = "linear" if self.batch else "sigmoid"
        options: Any = {"activation": self.activation, "output": output, "bias": self.bias}
        return md.MLP(self.sizes[0], self.sizes[1:], init="xavier", seed=0, **options)

    def batches(self, epochs: int) -> Any:
        """The rows of each step, as `fit(seed=0)` takes them."""
        keys = np.frombuffer(random.Random(0).randbytes(8 * self.rows * epochs), np.uint64)
        return keys.reshape(epochs, -1).argsort(axis=1).reshape(-1, self.batch)

    def __str__(self) -> str:
        kind = "" if self.activation == "sigmoid" else f", {self.activation}"
        rows = f"Adam, batches of {self.batch}" if self.batch else f"{self.rows:,} rows"
        return f"{'-'.join(map(str, self.sizes))}{kind}, {rows.replace('1 rows', '1 row')}"


def ours(job: Job, epochs: int) -> Run:
    model = job.model()
    parameters = model.parameters()
    start = [p.data for p in parameters]

    def run() -> tuple[Any, Any]:
        for p, data in zip(parameters, start, strict=True):
            p.data = data
        options: Any = {"optimizer": md.SGD(parameters, job.lr)}
        if job.batch:
            options = {"optimizer": md.Adam(parameters, job.lr), "loss": md.losses.cross_entropy}
        Y = job.labels if job.batch else job.Y
        history = md.fit(
            model, job.X, Y, epochs=epochs, batch_size=job.batch, seed=0, jit=True, **options
        )
        return history, np.transpose([[w.data for w in n.w] for n in model.layers[0].neurons])

    return run


def step(xp: Any, job: Job, params: list[Any], x: Any, t: Any) -> tuple[Any, list[Any]]:
    """The cost and its gradient, by hand, in the array library `xp`."""
    depth, a = len(job.sizes) - 1, [x]
    for k in range(depth):
        z = a[-1] @ params[k]
        if job.bias:
            z += params[depth + k]
        kind = job.activation if k < depth - 1 else "linear" if job.batch else "sigmoid"
        a.append(z if kind == "linear" else ACTIVATIONS[xp.__name__][kind](z))
    if job.batch:
        shifted = a[-1] - xp.amax(a[-1], 1, keepdims=True)
        powers = xp.exp(shifted)
        total = powers.sum(1, keepdims=True)
        cost, delta = xp.log(total).sum() - (t * shifted).sum(), powers / total - t
    else:
        error = a[-1] - t
        cost, delta = 0.5 * (error * error).sum(), error * SLOPES["sigmoid"](a[-1])
    weights, biases = [], []
    for k in reversed(range(depth)):
        weights.append(a[k].T @ delta)
        if job.bias:
            biases.append(delta.sum(0))
        if k:
            delta = delta @ params[k].T * SLOPES[job.activation](a[k])
    return cost, weights[::-1] + biases[::-1]


SLOPES = {"sigmoid": lambda a: a * (1 - a), "tanh": lambda a: 1 - a * a, "relu": lambda a: a > 0}
ACTIVATIONS: dict[str, dict[str, Any]] = {
    "numpy": {
        "sigmoid": lambda z: 1 / (1 + np.exp(-z)),
        "tanh": np.tanh,
        "relu": lambda z: np.maximum(z, 0),
    },
    "torch": {"sigmoid": torch.sigmoid_, "tanh": torch.tanh_, "relu": torch.relu_},
    "jax.numpy": {"sigmoid": jax.nn.sigmoid, "tanh": jnp.tanh, "relu": jax.nn.relu},
}


def update(xp: Any, job: Job, state: Any, grads: list[Any], t: Any) -> None:
    """In place, where the library can."""
    params, means, squares = state
    for k, g in enumerate(grads):
        if job.batch:
            means[k] = BETA1 * means[k] + (1 - BETA1) * g
            squares[k] = BETA2 * squares[k] + (1 - BETA2) * g * g
            g = means[k] / (xp.sqrt(squares[k] * (1 / (1 - BETA2**t))) + EPS)
        g *= job.lr / (1 - BETA1**t) if job.batch else job.lr
        params[k] -= g


def fresh_state(job: Job, array: Callable[[Any], Any]) -> list[list[Any]]:
    moments = job.start if job.batch else []
    return [[array(p.copy()) for p in job.start], *([array(0 * p) for p in moments] for _ in "mv")]


def by_hand(xp: Any, threads: int) -> Callable[[Job, int], Run]:
    """NumPy or PyTorch. For PyTorch this is quicker than its autograd and optimizers."""

    def peer(job: Job, epochs: int) -> Run:
        X, Y = xp.asarray(job.X), xp.asarray(job.Y)
        batches = xp.asarray(job.batches(epochs)) if job.batch else [None] * epochs

        def run() -> tuple[Any, Any]:
            state, costs = fresh_state(job, xp.asarray), []
            with threadpool_limits(threads), torch.inference_mode():
                torch.set_num_threads(threads)
                for t, rows in enumerate(batches, start=1):
                    data = (X, Y) if rows is None else (X[rows], Y[rows])
                    cost, grads = step(xp, job, state[0], *data)
                    update(xp, job, state, grads, t)
                    costs.append(float(cost))
            return costs, state[0][0]

        return run

    return peer


def with_jax(autodiff: bool) -> Callable[[Job, int], Run]:
    """`jit` around `scan`, with JAX's gradient or the one by hand."""

    def peer(job: Job, epochs: int) -> Run:
        @jax.jit
        def train(state: Any, X: Any, Y: Any, batches: Any) -> Any:
            def one(carry: Any, rows: Any) -> Any:
                state, t = carry
                data = (X, Y) if rows is None else (X[rows], Y[rows])
                if autodiff:
                    cost, grads = jax.value_and_grad(lambda p: step(jnp, job, p, *data)[0])(
                        state[0]
                    )
                else:
                    cost, grads = step(jnp, job, state[0], *data)
                update(jnp, job, state, grads, t)
                return (state, t + 1), cost

            (state, _), costs = jax.lax.scan(one, (state, 1.0), batches, epochs * job.per_epoch)
            return costs, state[0][0]

        batches = jnp.asarray(job.batches(epochs)) if job.batch else None
        args = fresh_state(job, jnp.asarray), jnp.asarray(job.X), jnp.asarray(job.Y), batches
        return lambda: jax.block_until_ready(train(*args))

    return peer


GCC = {
    "jit": True,
    "compiler": "shell",
    "jit_options": {"flags": ["-O3", "-march=native"]},
}


def with_casadi(options: dict[str, Any]) -> Callable[[Job, int], Run | None]:
    """An unrolled step, folded over the epochs: only for small full-batch sigmoid networks."""

    def peer(job: Job, epochs: int) -> Run | None:
        if (
            job.batch
            or job.activation != "sigmoid"
            or job.rows * sum(p.size for p in job.start) > 4000
        ):
            return None
        flat = np.concatenate([p.ravel("F") for p in job.start])
        p, X = casadi.SX.sym("p", flat.size), casadi.SX.sym("X", *job.X.shape)
        parts = casadi.vertsplit(p, [0, *np.cumsum([q.size for q in job.start]).tolist()])
        a, depth = X, len(job.sizes) - 1
        for k in range(depth):
            z = a @ casadi.reshape(parts[k], *job.start[k].shape)
            z += casadi.repmat(parts[depth + k].T, job.rows, 1) if job.bias else 0
            a = 1 / (1 + casadi.exp(-z))
        cost = 0.5 * casadi.sumsqr(a - job.Y)
        results = casadi.substitute([p - job.lr * casadi.gradient(cost, p), cost], [X], [job.X])
        one = casadi.Function("one", [p], results, options)
        begin = casadi.MX.sym("begin", flat.size)
        path, costs = one.mapaccum(epochs)(begin)
        train = casadi.Function("train", [begin], [costs, path[: job.start[0].size, -1]])

        def run() -> tuple[Any, Any]:
            costs, weights = train(flat)
            return costs.full().ravel(), weights.full().reshape(job.start[0].shape, order="F")

        return run

    return peer


PEERS: dict[str, list[Callable[[Job, int], Run | None]]] = {
    "NumPy": [by_hand(np, 1), by_hand(np, 2)],
    "PyTorch": [by_hand(torch, 1), by_hand(torch, 2)],
    "JAX": [with_jax(autodiff=True), with_jax(autodiff=False)],
    "CasADi": [with_casadi({}), with_casadi(GCC)],
}
