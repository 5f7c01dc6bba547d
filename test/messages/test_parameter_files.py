import pytest

from sonarseg_ros.core.settings import SettingError
from sonarseg_ros.parameters import read_parameter_file


@pytest.fixture
def read(tmp_path):
    def read_text(text, encoding="utf-8"):
        (tmp_path / "given.yaml").write_bytes(text.encode(encoding))
        return read_parameter_file(tmp_path / "given.yaml")

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        "/**:\n  ros__parameters:\n    detection:\n      sensitivity: 0.7\n",
        "sonarseg: {ros__parameters: {detection.sensitivity: 7e-1, use_sim_time: true}}",
        "auv: {bow: {sonarseg: {ros__parameters: {detection.sensitivity: 0.7}}}}",
        "renamed: {ros__parameters: {detection.sensitivity: 0.7, qos_overrides: {/odom: {subscription: {depth: 5}}}}}",
        "/driver: {ros__parameters: {gain: 3}}\n/auv/sonarseg: {ros__parameters: {detection.sensitivity: 0.7}}",
        "\ufeff/**:\r\n  ros__parameters:\r\n    detection.sensitivity: 0.7  # 0.5 was too few, ±\r\n",
    ],
)
def test_the_ways_that_ros_files_are_written(read, text):
    assert read(text).detection.sensitivity == 0.7


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("/**: {ros__parameters: {detection.sensitivty: 0.7}}", "did you mean detection.sensitivity"),
        ("/**: {ros__parameters: {detection.sensitivity: 7}}", "from 0 to 1"),
        ("/**: {ros__parameters: {detection.sensitivity: '0,7'}}", "must be a number"),
        ("/**: {ros__parameters: {datum: [143.5, 7.5]}}", "latitude, longitude"),
        ("detection: {sensitivity: 0.7}", "ros__parameters"),
        ("", "ros__parameters"),
        ("/a/sonarseg: {ros__parameters: {}}\n/b/sonarseg: {ros__parameters: {}}", "/a/sonarseg and /b/sonarseg"),
        ("/**:\n\tros__parameters: 1", "line 2"),
    ],
)
def test_a_bad_file_is_refused_with_the_reason(read, text, reason):
    with pytest.raises(SettingError, match=f"given.yaml: .*{reason}"):
        read(text)
