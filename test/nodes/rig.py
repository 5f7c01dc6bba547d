"""The real node in a process of its own, and this process as its drivers and listeners."""

import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from time import monotonic
from uuid import uuid4

import numpy as np
import rclpy
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.srv import DescribeParameters, SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile, ReliabilityPolicy
from std_srvs.srv import Trigger

from sonarseg_ros.core.types import Side
from sonarseg_ros.messages.driver import DRIVER_TOPICS, driver_messages
from sonarseg_ros.nodes.conversion import filled, message_class
from sonarseg_ros.nodes.outputs import TOPICS
from sonarseg_ros.products.log.records import read_log

PATIENCE = float(os.environ.get("SONARSEG_PATIENCE", 240))
"""Seconds. Only a failing test waits this long."""
ROOT = Path(__file__).resolve().parents[2]
SERVICES = {"change_state": ChangeState, "get_state": GetState, "reset": Trigger, "clear": Trigger}
SERVICES |= {"set_parameters": SetParameters, "describe_parameters": DescribeParameters}
OFTEN = {"diagnostics_period": 0.1}
ON_THE_RIGS_CLOCK = {"use_sim_time": True}
"""It moves only in `pause`, so that a stalled machine cannot flush the node and change its labels."""
DISPLAYS = ("waterfall", "cloud", "markers")


def pixels(image):
    return (
        np.frombuffer(image.data, np.uint8)
        .reshape(image.height, image.width, -1)
        .squeeze(2 if image.encoding == "mono8" else ())
    )


def nanoseconds(message):
    return message.header.stamp.sec * 10**9 + message.header.stamp.nanosec


def _is_of_pings(driver):
    return driver[0].endswith("/ping")


class Rig:
    """Has a namespace and a DDS participant of its own, so that no test hears, or remembers, another's node."""

    def __init__(self, folder, drivers=None, reliable=True, displays=False):
        self.folder, self.namespace = folder, f"/rig_{uuid4().hex[:8]}"
        context = rclpy.Context()
        context.init()
        self.node = rclpy.create_node("rig", context=context, namespace=self.namespace, start_parameter_services=False)
        self.heard = defaultdict(list)
        self.health = {}
        self.processes = []
        self._executor = SingleThreadedExecutor(context=context)
        self._executor.add_node(self.node)
        self._clock, self._seconds = self.node.create_publisher(message_class("rosgraph_msgs/Clock"), "clock", 1), 0
        reliability = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        self.drivers = {
            topic: self.node.create_publisher(
                message_class(name), topic, QoSProfile(depth=2000, reliability=reliability)
            )
            # Pings last: once the node has found their drivers, it knows the others.
            for topic, name in sorted((DRIVER_TOPICS if drivers is None else drivers).items(), key=_is_of_pings)
        }
        for name in TOPICS:
            if displays or name not in DISPLAYS:
                self.listen(name)
        self._clients = {name: self.node.create_client(kind, f"sonarseg/{name}") for name, kind in SERVICES.items()}
        # Made last: discovery keeps order, so once this hears the node, the node knows the readers above.
        self.node.create_subscription(message_class("diagnostic_msgs/DiagnosticArray"), "/diagnostics", self._note, 10)

    def listen(self, name, into=None):
        type_name, _, durability = TOPICS[name]
        qos = QoSProfile(depth=2000, durability=durability)
        self.node.create_subscription(
            message_class(type_name), f"sonarseg/{name}", self.heard[into or name].append, qos
        )

    def _note(self, array):
        for status in array.status:
            if status.hardware_id == f"{self.namespace[1:]}/sonarseg":
                self.report = array
                self.health[status.name.partition(": ")[2]] = status

    def value(self, part, key):
        return next((pair.value for pair in self.health[part].values if pair.key == key), None)

    def says(self, part, words):
        return part in self.health and words in self.health[part].message

    def spawn(self, executable, parameters=None, arguments=(), environment=None, prelude=""):
        """`prelude` is code that runs first, to plant a fault."""
        given = [word for name, value in (parameters or {}).items() for word in ("-p", f"{name}:={value}")]
        code = f"{prelude}\nfrom sonarseg_ros.nodes.main import run_{executable} as run; run()"
        remaps = ["-r", f"__ns:={self.namespace}", "-r", "/clock:=clock"]
        command = [sys.executable, "-c", code, "--ros-args", *remaps, *given, *arguments]
        variables = os.environ | {"ROS_HOME": str(self.folder), "ROS_PYTHON_CHECK_FIELDS": "1"} | (environment or {})
        with (self.folder / "output.txt").open("a") as output:
            process = subprocess.Popen(command, cwd=ROOT, env=variables, stdout=output, stderr=output)
        self.processes.append(process)
        return process

    def spawn_listener(self, *names):
        """Another process that subscribes to these topics."""
        subscribe = "node.create_subscription(message_class({!r}), 'sonarseg/{}', id, 1)"
        lines = ["import rclpy", "from sonarseg_ros.nodes.conversion import message_class", "rclpy.init()"]
        lines += ["node = rclpy.create_node('listener')", *(subscribe.format(TOPICS[name][0], name) for name in names)]
        return self.spawn("node", prelude="\n".join([*lines, "rclpy.spin(node)"]))

    def start(self, parameters=None, bare=False, **options):
        self.health.clear()
        # Fast DDS drops best-effort messages to a process that has stalled for half a second.
        inputs = (f"{self.namespace}/{topic}" for topic in DRIVER_TOPICS if topic != "/tf")
        lossless = {f"qos_overrides.{topic}.subscription.reliability": "reliable" for topic in inputs}
        given = OFTEN | ON_THE_RIGS_CLOCK | lossless | (parameters or {})
        self.process = self.spawn("node", None if bare else given, **options)
        self.await_connection()
        return self

    def await_connection(self):
        """Until each side knows the other. Pings sent sooner would be lost."""
        self.health.clear()
        self.until(lambda: self.says("node", "active") and not self.says("node", "not"), "the node to be active")
        for topic, publisher in self.drivers.items():
            if topic != "/tf":
                self.until(publisher.get_subscription_count, f"a subscription to {topic}")
        for side in {topic.partition("/")[0] for topic in self.drivers if topic.endswith("/ping")}:
            self.until(lambda side=side: self.says(side, "nothing arrives"), f"the node to find the {side} driver")
        self.until(lambda: self.heard["label_info"], "the label info")

    def await_delivery(self):
        """Send empty pings until one arrives.

        For about a second after kill -9, Fast DDS still writes to the dead node's shared memory, matched or not.
        """
        driver = self.drivers["starboard/ping"]
        self.until(lambda: driver.publish(driver.msg_type()) or int(self.value("starboard", "dropped")), "a delivery")

    @property
    def output(self):
        return (self.folder / "output.txt").read_text()

    def until(self, condition, what="a condition"):
        deadline = monotonic() + PATIENCE
        while not condition():
            health = {name: status.message for name, status in self.health.items()}
            assert monotonic() < deadline, f"gave up waiting for {what}\n{health}\n{self.output}"
            assert not any(process.poll() for process in self.processes), f"a process failed\n{self.output}"
            self._executor.spin_once(timeout_sec=0.05)

    def await_reports(self, count):
        for _ in range(count):
            self.health.clear()
            self.until(lambda: self.health, "diagnostics")

    def ask(self, name, **fields):
        client = self._clients[name]
        self.until(lambda: self.health and client.service_is_ready(), name)
        return client.call_async(client.srv_type.Request(**fields))

    def call(self, name, **fields):
        reply = self.ask(name, **fields)
        self.until(reply.done, name)
        return reply.result()

    def send(self, topic, fields):
        if topic in self.drivers:
            self.drivers[topic].publish(filled(self.drivers[topic].msg_type(), fields))

    def play(self, messages):
        """Send (topic, time, fields), never far ahead of the labels, so that a slow machine loses none."""
        start, sent = {side: self.rows(side) for side in Side}, dict.fromkeys(Side, 0)
        for topic, _, fields in messages:
            self.send(topic, fields)
            if topic.endswith("/ping"):
                side = Side(topic.partition("/")[0])
                sent[side] += 1
                self.until(lambda side=side: self.rows(side) - start[side] >= sent[side] - 72, f"{side.value} labels")

    def play_pings(self, pings):
        self.play(driver_messages(pings))

    def rows(self, side, topic="labels"):
        return sum(image.height for image in self.heard[f"{side.value}/{topic}"])

    def await_pings(self, count, sides=Side):
        """Until the node has taken this many from DDS."""
        self.until(lambda: all(int(self.value(side.value, "pings")) >= count for side in sides), f"{count} pings")

    def pause(self, pings, sides=Side):
        """Once the node has these pings, let time pass, which flushes it."""
        self.await_pings(pings, sides)
        self._seconds += 100
        tick = filled(self._clock.msg_type(), {"clock": {"sec": self._seconds}})
        self.until(lambda: self._clock.publish(tick) or nanoseconds(self.report) >= self._seconds * 10**9, "the clock")

    def await_rows(self, rows, sides=Side, topic="labels", pause=True):
        if pause and any(self.rows(side) < rows for side in sides):
            self.pause(rows, sides)
        self.until(lambda: all(self.rows(side, topic) >= rows for side in sides), f"{rows} rows of {topic}")
        assert [self.rows(side, topic) for side in sides] == [rows] * len(sides)

    def await_contacts(self):
        """Until the topics have caught up with the log, which is written before the labels are published."""
        wanted = {str(contact.id) for contact in self.log().contacts}
        self.until(lambda: wanted <= {id for side in Side for id in self.boxes(side)}, "detections")
        return wanted

    def labels(self, side, topic="labels"):
        return np.vstack([pixels(image) for image in self.heard[f"{side.value}/{topic}"]])

    def boxes(self, side):
        """By id: first and last ping, first and last sample, worked out from the topics as a subscriber would."""
        blocks = self.heard[f"{side.value}/labels"]
        origins = dict(zip(map(nanoseconds, blocks), np.cumsum([0] + [b.height for b in blocks]), strict=False))
        boxes = {}
        for array in self.heard[f"{side.value}/detections"]:
            for found in array.detections if nanoseconds(array) in origins else []:
                box, y = found.bbox, origins[nanoseconds(array)] + found.bbox.center.position.y
                x = box.center.position.x
                boxes[found.id] = y - box.size_y / 2, y + box.size_y / 2 - 1, x - box.size_x / 2, x + box.size_x / 2 - 1
        return boxes

    def contacts(self, topic="contacts"):
        return {found.id: found for array in self.heard[topic] for found in array.detections}

    def log(self, index=-1):
        return read_log(sorted(self.folder.glob("sonarseg/*.jsonl"), key=lambda path: path.stat().st_mtime)[index])

    def stop(self, number):
        """Signal the node, listen until it has gone, and return its exit status."""
        self.processes.remove(self.process)
        self.process.send_signal(number)
        self.until(lambda: self.process.poll() is not None, "the node to exit")
        return self.process.returncode

    def close(self):
        self._executor.shutdown()
        self.node.destroy_node()
        self.node.context.shutdown()
        for process in self.processes:
            process.kill()
            process.wait()
