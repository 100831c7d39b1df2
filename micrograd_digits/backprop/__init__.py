"""Backpropagation by hand, set beside autodiff. Start reading at `formulas.py`."""

from .checking import GradientCheck, gradcheck
from .comparison import compare
from .models import deltas
from .report import Report

__all__ = ["GradientCheck", "Report", "compare", "deltas", "gradcheck"]
