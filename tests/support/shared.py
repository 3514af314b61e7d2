"""Real photos, phone files and the Bot API's description, which are not ours to ship."""

import os
from pathlib import Path

import pytest

SHARED = Path(os.environ.get("TEST_MATERIAL", Path(__file__).parents[3] / "shared"))
needs_shared = pytest.mark.skipif(
    not SHARED.is_dir(), reason=f"needs real photos and clips in {SHARED} (see docs/development.md)"
)
