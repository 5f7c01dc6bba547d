"""Parts of the node on their own. Within one process, a message is delivered before `publish` returns."""

from time import monotonic, sleep
from uuid import uuid4

import pytest
import rclpy
from nodes.rig import PATIENCE
from rclpy.qos import QoSProfile, ReliabilityPolicy
from std_msgs.msg import Float32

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
    driver = advertise(node, BEST_EFFORT)
    source.follow_publishers()
    until(lambda: driver.publish(Float32()) or list(source.take()))
    await_reliability(node, source, BEST_EFFORT)


def test_a_late_reliable_driver_is_heard_reliably_and_the_switch_loses_and_repeats_nothing(node):
    source = Input(node, "depth", TYPES)
    driver, heard = advertise(node, RELIABLE), []
    until(driver.get_subscription_count)
    for number in range(60):
        if number == 20:
            source.follow_publishers()
        driver.publish(Float32(data=float(number)))
        sleep(0.002)
        heard += source.take() if number % 7 == 3 else []
    assert [message.data for message in [*heard, *source.take()]] == list(range(60))
    await_reliability(node, source, RELIABLE)
