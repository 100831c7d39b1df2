"""`value_and_grad`: a function of Values, as a function of numbers with its gradient."""

from collections.abc import Callable
from typing import Any

from .dataset import Dataset
from .evaluation import Function, Interpreter
from .shapes import nest_like


def value_and_grad(fn: Function, jit: bool = False) -> Callable[..., tuple[float, Any]]:
    """Turn `fn(params) -> Value` into `f(numbers) -> (value, gradient)`.

    `params` and the gradient have the shape of `numbers`: a number, lists, or an array.
    In `f(numbers, X, Y)`, `fn(params, x, y)` is one row's loss, and the rows are summed.

    With `jit`, `fn` is traced at the first call for each shape. The plain numbers that it has
    captured are fixed then, as in JAX. A captured Value's `.data` is read afresh at each call.

    >>> value_and_grad(lambda p: p[0] * p[1] ** 2)([2, 3])
    (18.0, [9.0, 12.0])
    """
    compiled = None
    if jit:
        from .jit.function import CompiledFunction

        compiled = CompiledFunction()

    def f(numbers: Any, X: Any = None, Y: Any = None) -> tuple[float, Any]:
        data = None if X is None and Y is None else Dataset(X, Y)
        interpreter = Interpreter(fn, numbers, data)
        value, gradient = compiled(interpreter) if compiled else interpreter.total()
        return value, nest_like(numbers, gradient)

    return f
