"""A look at what the compiler makes of a function."""

from typing import Any

from ..dataset import Dataset
from ..evaluation import Function, Interpreter
from .emit import Emitter
from .function import trace_call
from .llvm import Module
from .lower import lower
from .native import target_for


def stages(fn: Function, numbers: Any, X: Any = None, Y: Any = None) -> tuple[str, str, str]:
    """The traced program, the plan and the LLVM IR of `value_and_grad(fn, jit=True)`, as text."""
    traced = trace_call(Interpreter(fn, numbers, None if X is None else Dataset(X, Y)))
    target, module = target_for(traced), Module()
    plan = lower(traced, target.lanes)
    Emitter(module, plan, target).rows()
    return str(traced.program), str(plan), str(module)
