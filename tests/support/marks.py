import os

import pytest

posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX links, modes or terminals")
real_windows = pytest.mark.skipif(
    "WINEPREFIX" in os.environ, reason="needs Windows itself, not Wine"
)
