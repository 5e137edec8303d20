import os

import pytest

posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX links, modes or terminals")
windows = pytest.mark.skipif(os.name != "nt", reason="needs Windows")
real_windows = pytest.mark.skipif(
    os.name != "nt" or "WINEPREFIX" in os.environ, reason="needs Windows itself, not Wine"
)
