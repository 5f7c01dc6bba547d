import pytest

from sonarseg_ros import Config
from sonarseg_ros.core.settings import SettingError


def test_an_update_is_a_copy_with_numbers_made_alike():
    config = Config().updated({"detection.sensitivity": 1, "mounting.position": [1, 2, 3.5]})
    assert (config.detection.sensitivity, config.mounting.position) == (1.0, (1.0, 2.0, 3.5))
    assert type(config.detection.sensitivity) is float and Config().detection.sensitivity == 0.5


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("detection.sensitivty", 0.5, "did you mean detection.sensitivity"),
        ("stdf", True, "did you mean method.stdf"),
        ("detection.sensitivity", 2, "detection.sensitivity must be from 0 to 1"),
        ("detection.sensitivity", float("nan"), "must be a number"),
        ("detection.sensitivity", True, "must be a number"),
        ("method.max_cells", 100.5, "must be a whole number"),
        ("method.stdf", "no", "must be true or false"),
        ("mounting.position", [1, 2], "list of 3 numbers"),
        ("mounting.position", 1.0, "list of numbers"),
    ],
)
def test_a_bad_setting_is_refused_with_the_reason(name, value, reason):
    with pytest.raises(SettingError, match=reason):
        Config().updated({name: value})
