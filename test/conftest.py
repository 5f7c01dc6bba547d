import os
import re
from pathlib import Path

import pytest

_ONLY_FROM_PIP = re.compile(r"No module named '(mcap|onnx|playwright|pyxtf|skfuzzy|torch)'")


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector):
    """Under `colcon test` the libraries are rosdep's, which has none of these."""
    report = (yield).get_result()
    if os.environ.get("COLCON") and report.failed and (missing := _ONLY_FROM_PIP.search(str(report.longrepr))):
        report.outcome, report.longrepr = "skipped", (str(collector.fspath), 1, f"needs {missing[1]}, from pip")


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings and labelled images, which is not part of the project."""
    if not os.environ.get("SONARSEG_DATA"):
        pytest.skip("SONARSEG_DATA does not name the folder of real data")
    return Path(os.environ["SONARSEG_DATA"])
