"""The node's publishers."""

from time import monotonic
from typing import Any

from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from sonarseg_ros.core.types import Side
from sonarseg_ros.messages.driver import Fields
from sonarseg_ros.nodes.conversion import filled, message_class
from sonarseg_ros.nodes.inputs import OVERRIDABLE

_KEPT, _PASSING = DurabilityPolicy.TRANSIENT_LOCAL, DurabilityPolicy.VOLATILE
_FOR_EACH_SIDE = {
    "labels": ("sensor_msgs/msg/Image", 128, _PASSING),
    "detections": ("vision_msgs/msg/Detection2DArray", 1000, _PASSING),
    "classes": ("sensor_msgs/msg/Image", 32, _PASSING),
    "altitude": ("sensor_msgs/msg/Range", 32, _PASSING),
    "usable_range": ("sensor_msgs/msg/Range", 32, _PASSING),
}
TOPICS = {f"{side.value}/{name}": topic for side in Side for name, topic in _FOR_EACH_SIDE.items()} | {
    "contacts": ("vision_msgs/msg/Detection3DArray", 2000, _KEPT),
    "tagged_contacts": ("vision_msgs/msg/Detection3DArray", 2000, _KEPT),
    "objects": ("vision_msgs/msg/Detection3DArray", 1, _KEPT),
    "modem_packets": ("std_msgs/msg/UInt8MultiArray", 32, _PASSING),
    "contact_fix": ("sensor_msgs/msg/NavSatFix", 1000, _PASSING),
    "coverage": ("nav_msgs/msg/OccupancyGrid", 1, _KEPT),
    "label_info": ("vision_msgs/msg/LabelInfo", 1, _KEPT),
    "class_info": ("vision_msgs/msg/LabelInfo", 1, _KEPT),
    "waterfall": ("sensor_msgs/msg/Image", 1, _PASSING),
    "cloud": ("sensor_msgs/msg/PointCloud2", 32, _PASSING),
    "markers": ("visualization_msgs/msg/MarkerArray", 100, _PASSING),
}
"""Type, depth and durability of each private topic. All are reliable and keep the last, so no reader can block them."""


class Outputs:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._publishers: dict[str, Any] = {
            name: node.create_publisher(
                message_class(type_name),
                f"~/{name}",
                QoSProfile(depth=depth, durability=durability),
                qos_overriding_options=OVERRIDABLE,
            )
            for name, (type_name, depth, durability) in TOPICS.items()
        }

    def send(self, name: str, fields: Fields) -> None:
        self.publish(name, filled(self._publishers[name].msg_type(), fields))

    def publish(self, name: str, message: Any) -> None:
        self._publishers[name].publish(message)

    def listeners(self, name: str) -> int:
        return self._publishers[name].get_subscription_count()

    def close(self, patience: float = 3.5) -> None:
        """What was flushed last would be lost with its publisher, so wait for Fast DDS's next call for receipts."""
        deadline = monotonic() + patience
        for publisher in self._publishers.values():
            publisher.wait_for_all_acked(Duration(seconds=max(deadline - monotonic(), 0.001)))
            self._node.destroy_publisher(publisher)
