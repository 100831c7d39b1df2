"""One call of a user's function of Values, in the interpreter."""

from collections.abc import Callable
from typing import Any

from .dataset import Dataset, blame
from .engine import Value, grad
from .ops import is_number
from .shapes import flatten, nest_like

Function = Callable[..., Any]


class Interpreter:
    """One call of `fn` at `numbers`, on each row of `data` if there is any."""

    def __init__(self, fn: Function, numbers: Any, data: Dataset | None) -> None:
        self.fn, self.numbers, self.data = fn, numbers, data
        self.point = list(map(float, flatten(numbers)))

    def total(self) -> tuple[float, list[float]]:
        """The value and the gradient, summed over the rows."""
        value, gradient = self.row(0)
        for i in range(1, len(self.data or ())):
            row_value, row_gradient = self.row(i)
            value += row_value
            gradient = [a + b for a, b in zip(gradient, row_gradient, strict=True)]
        return value, gradient

    def row(self, i: int) -> tuple[float, list[float]]:
        leaves = [Value(x) for x in self.point]
        try:
            row = self.data[i] if self.data else ()
            result = as_result(self.fn(nest_like(self.numbers, leaves), *row))
            return result.data, grad(result, leaves)
        except Exception as error:
            if self.data:
                blame(error, f"row {i}")
            raise


def as_result(result: Any) -> Value:
    """What a user's function returned, as the one Value to differentiate."""
    if isinstance(result, Value):
        return result
    if is_number(result) and result == 0:  # what max(0, v) may return
        return Value(0.0)
    if getattr(result, "size", None) == 1 and isinstance(result.item(), Value):
        return result.item()  # type: ignore[no-any-return]
    raise TypeError(
        f"the function must return one Value, got {type(result).__name__} {result!r:.60}. A plain "
        "number has no gradient: avoid .data, and use md.maximum and md.minimum for max and min"
    )
