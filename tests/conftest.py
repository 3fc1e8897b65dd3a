import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets, which is not part of the repository."""
    folder = os.environ.get("STUDIOLO_TEST_DATA")
    if not folder:
        pytest.skip("STUDIOLO_TEST_DATA is not set")
    return Path(folder)
