"""What several test files share."""

import json
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"
EXPECTED = json.loads((DATA / "expected.json").read_bytes())
WORKED = json.loads((DATA / "worked_examples.json").read_bytes())


def agrees(expected, within=1e-10):
    """|a − b| ≤ within · max(1, |b|)"""
    return pytest.approx(expected, rel=within, abs=within)


def need(found, what):
    """Skip a test whose tool is missing, except under CI, where that is a failure."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
    return found
