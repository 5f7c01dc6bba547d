"""Parts of the node on their own. Within one process, a message is delivered before `publish` returns."""

import os
from time import monotonic, sleep
from uuid import uuid4

import pytest
import rclpy
from nodes.rig import PATIENCE
from rclpy.qos import QoSProfile, ReliabilityPolicy
from std_msgs.msg import Float32

from sonarseg_ros.core.types import Side
from sonarseg_ros.files.contact_log import LogWriter, read_log
from sonarseg_ros.nodes.coverage import Coverage
from sonarseg_ros.nodes.inputs import Input

TYPES = ("std_msgs/msg/Float32",)
RELIABLE, BEST_EFFORT = ReliabilityPolicy.RELIABLE, ReliabilityPolicy.BEST_EFFORT


@pytest.fixture
def node(ros):
    context = rclpy.Context()
    context.init()
    node = rclpy.create_node("inputs", context=context, namespace=f"/inputs_{uuid4().hex[:8]}")
    yield node
    node.destroy_node()
    context.shutdown()


def until(condition):
    deadline = monotonic() + PATIENCE
    while not condition():
        assert monotonic() < deadline
        sleep(0.01)


def advertise(node, reliability):
    before = node.count_publishers("depth")
    publisher = node.create_publisher(Float32, "depth", QoSProfile(depth=1, reliability=reliability))
    until(lambda: node.count_publishers("depth") > before)
    return publisher


def await_reliability(node, source, wanted):
    source.follow_publishers()
    until(
        lambda: (
            [each.qos_profile.reliability for each in node.get_subscriptions_info_by_topic(source.topic)] == [wanted]
        )
    )


def test_a_reliable_driver_is_heard_reliably_until_a_best_effort_one_joins(node):
    advertise(node, RELIABLE)
    source = Input(node, "depth", TYPES)
    await_reliability(node, source, RELIABLE)
    advertise(node, BEST_EFFORT)
    await_reliability(node, source, BEST_EFFORT)


@pytest.mark.skipif(os.environ.get("ROS_DISTRO") == "humble", reason="Humble does not number messages")
def test_a_late_reliable_driver_is_heard_reliably_once_a_message_is_lost(node):
    source = Input(node, "depth", TYPES)
    driver = advertise(node, RELIABLE)
    await_reliability(node, source, BEST_EFFORT)
    until(driver.get_subscription_count)
    for burst in 1, 1200:
        for _ in range(burst):
            driver.publish(Float32())
        list(source.take())
    assert source.lost == 200
    await_reliability(node, source, RELIABLE)


def test_a_silence_that_never_ends_is_logged_and_one_that_ends_is_logged_once(tmp_path):
    log = LogWriter(tmp_path, "sonarseg", 1, {})
    coverage = Coverage(Side.PORT, log)
    coverage.note_ping(0, 100.0)
    for time in range(100, 125):
        coverage.note_silence(1, time)
    assert [(gap.start, gap.end, gap.reason) for gap in read_log(log.path).gaps] == [(100, 122, "silence")]
    coverage.note_ping(1, 125.0)
    assert [(gap.start, gap.end) for gap in read_log(log.path).gaps] == [(100, 125)]
