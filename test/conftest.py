import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings and labelled images, which is not part of the project."""
    if not os.environ.get("SONARSEG_DATA"):
        pytest.skip("SONARSEG_DATA does not name the folder of real data")
    return Path(os.environ["SONARSEG_DATA"])
