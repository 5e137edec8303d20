import os

import pytest

posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX links, modes or terminals")
