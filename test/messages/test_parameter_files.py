from contextlib import nullcontext

import pytest

from sonarseg_ros.core.settings import SettingError
from sonarseg_ros.parameters import check_file_was_applied, read_parameter_file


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
        "/driver: {ros__parameters: {gain: 3}}\n/**: {ros__parameters: {detection.sensitivity: 0.7, autostart: on}}",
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
        ("/**: {ros__parameters: {qos_overrides./odom.subscription.reliabilty: reliable}}", "reliabilty is not"),
        ("", "ros__parameters"),
        ("/a/sonarseg: {ros__parameters: {}}\n/b/sonarseg: {ros__parameters: {}}", "/a/sonarseg and /b/sonarseg"),
        ("/**:\n\tros__parameters: 1", "line 2"),
    ],
)
def test_a_bad_file_is_refused_with_the_reason(read, text, reason):
    with pytest.raises(SettingError, match=f"given.yaml: .*{reason}"):
        read(text)


@pytest.mark.parametrize(
    ("sections", "given", "refused"),
    [
        ({"sonarseg_node": "input.range"}, [], True),
        ({"sonarseg": "input.range", "/**": "use_sim_time"}, ["use_sim_time"], True),
        ({"/stern/sonarseg": "input.range"}, ["input.range"], False),
        ({"/bow/sonarseg": "input.range", "/**": "cnn.threads"}, ["cnn.threads"], False),
        ({"navsat_transform": "datum", "sonarseg_player": "rate"}, [], False),
    ],
)
def test_a_file_that_ros_ignored_for_its_heading_is_refused(tmp_path, sections, given, refused):
    path = tmp_path / "given.yaml"
    path.write_text("\n".join(f"{node}: {{ros__parameters: {{{name}: 1}}}}" for node, name in sections.items()))
    with pytest.raises(SettingError, match="this node is /stern/sonarseg") if refused else nullcontext():
        check_file_was_applied(path, "/stern/sonarseg", given)
