import os

import pytest
from nodes.rig import Rig

from sonarseg_ros.pipeline import compile_kernels


@pytest.fixture(scope="session")
def ros():
    compile_kernels()  # Each node then finds them cached.
    os.environ.setdefault("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")


@pytest.fixture
def make_rig(ros, tmp_path_factory):
    rigs = []

    def make(*arguments, **options):
        rigs.append(Rig(tmp_path_factory.mktemp("rig"), *arguments, **options))
        return rigs[-1]

    yield make
    for rig in rigs:
        rig.close()
