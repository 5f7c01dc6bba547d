from functools import partial

import pytest
from core import scenes


@pytest.fixture(params=range(4), ids="seed {}".format)
def seed(request):
    return request.param


@pytest.fixture
def seabed(seed):
    """A test that draws its scene with this runs on several seeds."""
    return partial(scenes.seabed, seed=seed)
