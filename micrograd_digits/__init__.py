"""A scalar autograd engine for people who learn or teach backpropagation."""

import importlib
from typing import TYPE_CHECKING, Any

from . import examples, losses, nn
from .custom import primitive
from .engine import Value, grad
from .functional import value_and_grad
from .losses import half_squared_error, softmax
from .nn import MLP, Layer, Module, Neuron
from .ops import (
    cos,
    dot,
    exp,
    log,
    maximum,
    minimum,
    relu,
    sigmoid,
    sin,
    softplus,
    sqrt,
    tanh,
    where,
)
from .optim import SGD, Adam
from .storage import load, save
from .training import fit

if TYPE_CHECKING:
    from .backprop import compare, deltas, gradcheck
    from .viz import draw_dot, draw_network, explain, explore, render

# These load at first use, which keeps `import micrograd_digits` quick.
_LAZY = dict.fromkeys(["compare", "deltas", "gradcheck"], ".backprop") | dict.fromkeys(
    ["draw_dot", "draw_network", "explain", "explore", "render"], ".viz"
)


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_LAZY[name], __name__), name)


def __dir__() -> list[str]:
    return __all__


def _picture(value: Value) -> str | None:
    from .viz import notebook_svg

    return notebook_svg(value)


# A notebook shows a Value as its graph. It is set here so that the engine imports no pictures.
Value._repr_svg_ = _picture  # type: ignore[attr-defined]

__all__ = [
    "MLP",
    "SGD",
    "Adam",
    "Layer",
    "Module",
    "Neuron",
    "Value",
    "compare",
    "cos",
    "deltas",
    "dot",
    "draw_dot",
    "draw_network",
    "examples",
    "exp",
    "explain",
    "explore",
    "fit",
    "grad",
    "gradcheck",
    "half_squared_error",
    "load",
    "log",
    "losses",
    "maximum",
    "minimum",
    "nn",
    "primitive",
    "relu",
    "render",
    "save",
    "sigmoid",
    "sin",
    "softmax",
    "softplus",
    "sqrt",
    "tanh",
    "value_and_grad",
    "where",
]
