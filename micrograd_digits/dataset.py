"""A user's examples and targets, checked once, before any work is done with them."""

import math
from typing import Any

from .engine import Value
from .ops import number
from .shapes import flatten, is_array, is_nested


class Rows:
    """Rows of equal size and finite numbers. Each keeps its shape, and its whole numbers."""

    def __init__(self, name: str, rows: Any) -> None:
        self.name = name
        self.rows: Any
        if is_array(rows):
            import numpy as np

            rows = np.asarray(rows)
            if rows.dtype.kind in "biuf":
                self.rows = rows.astype(float if rows.dtype.kind == "f" else int, copy=False)
                finite = np.isfinite(self.rows)
                if not finite.all():
                    self._check(first := int(np.argwhere(~finite)[0][0]), self.rows[first])
                return
        if not is_nested(rows):
            raise TypeError(f"{name} must be a list or an array of rows, got {rows!r:.60}")
        self.rows = []
        for i, row in enumerate(rows):
            try:
                self.rows.append(_plain(row))
            except (TypeError, OverflowError) as error:
                raise type(error)(f"{name}[{i}]: {error}") from None
        sizes = [self._check(i, row) for i, row in enumerate(self.rows)]
        for i, size in enumerate(sizes):
            if size != sizes[0]:
                raise ValueError(f"{name}[{i}] has {size} numbers, but {name}[0] has {sizes[0]}")

    def _check(self, i: int, row: Any) -> int:
        flat = flatten(row)
        if not all(map(math.isfinite, flat)):
            bad = next(x for x in flat if not math.isfinite(x))
            raise ValueError(f"{self.name}[{i}] holds {bad}: every number must be finite")
        return len(flat)

    def distinct(self) -> list[int]:
        """Where each different row first appears."""
        rows = self.rows.tolist() if is_array(self.rows) else self.rows
        first: dict[Any, int] = {}
        for i, row in enumerate(rows):
            first.setdefault(row if isinstance(row, (int, float)) else tuple(flatten(row)), i)
        return list(first.values())

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, i: int) -> Any:
        row = self.rows[i]
        return row.item() if getattr(row, "shape", None) == () else row


class Dataset:
    """Examples `X` and targets `Y`: as many of one as of the other, and at least one."""

    def __init__(self, X: Any, Y: Any) -> None:
        self.X, self.Y = Rows("X", X), Rows("Y", Y)
        if len(self.X) != len(self.Y):
            raise ValueError(f"X has {len(self.X)} rows, but Y has {len(self.Y)}")
        if not self.X:
            raise ValueError("the data set is empty")

    def __len__(self) -> int:
        return len(self.X)

    def __getitem__(self, i: int) -> tuple[Any, Any]:
        return self.X[i], self.Y[i]


def _plain(x: Any) -> Any:
    """`x` in Python's ints and floats, or 64-bit arrays, so that arithmetic on it cannot wrap."""
    if isinstance(x, Value):
        if x.op:
            raise TypeError(f"data cannot be the result of {x.op}: compute it inside the model")
        return x.data
    if is_array(x):
        import numpy as np

        return np.array(_plain(np.asarray(x).tolist()))
    if isinstance(x, (list, tuple)) or is_nested(x):
        return [part if type(part) is float or type(part) is int else _plain(part) for part in x]
    return int(x) if number(x).is_integer() and hasattr(x, "__index__") else float(x)


def blame(error: Exception, place: str, advice: str = "") -> None:
    """Put `place` in front of an error's message, and keep its kind and its traceback."""
    if isinstance(error, (ValueError, ArithmeticError)) and len(error.args) == 1:
        error.args = (f"{place}: {error}{advice}",)
    else:
        error.add_note(f"in {place}")
