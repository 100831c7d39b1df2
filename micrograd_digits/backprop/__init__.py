"""Backpropagation by hand, set beside autodiff. Start reading at `formulas.py`."""

from .models import deltas

__all__ = ["deltas"]
