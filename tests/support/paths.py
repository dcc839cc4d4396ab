"""Where the tests' data lives."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests" / "data"
SHARED = ROOT.parent / "shared"


def require(available, reason):
    """Skips the test where something optional is missing, but fails in CI, which must run every test."""
    if available:
        return
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def shared(relative):
    """A file of the corpora and conformance kit, which are not ours to commit."""
    require((SHARED / relative).exists(), f"needs ../shared/{relative}")
    return SHARED / relative
