"""What the real node costs, over DDS, in a process of its own.

    scripts/run scripts/support/isolated python benchmarks/node_speed.py [start cruise outputs flood latency endurance]

Shares of a core are processor time. Start-up and latency are wall time, and need an idle machine.
"""

import argparse
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from threading import Thread
from time import monotonic, sleep

import numpy as np
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.serialization import serialize_message

from sonarseg_ros.core.types import Ping, Pose, Side
from sonarseg_ros.messages.driver import DRIVER_TOPICS, driver_messages
from sonarseg_ros.nodes.conversion import filled, message_class
from sonarseg_ros.nodes.outputs import TOPICS
from sonarseg_ros.simulation.survey import Scenario, Survey, simulate

PROFILE = Path(__file__).resolve().parents[1] / "config/fastdds_shared_memory.xml"
DISPLAYS = ("waterfall", "cloud", "markers")
PINGS_A_SECOND = 20


@cache
def survey(samples: int) -> Survey:
    return simulate(Scenario(seed=1, pings=1024, samples=samples, ping_rate=PINGS_A_SECOND, wreck=True))


def endless_pings(samples: int) -> Iterator[tuple[Side, Ping]]:
    """The survey forward and back, again and again, as one straight line of 16-bit pings."""
    made = survey(samples)
    rows = {side: made.samples[side].astype(np.uint16) for side in Side}
    order = [*range(len(made.times)), *reversed(range(len(made.times)))]
    for number in range(10**9):
        row, time = order[number % len(order)], made.times[0] + number / PINGS_A_SECOND
        pose = Pose(made.scenario.speed * number / PINGS_A_SECOND, 0.0, made.poses[row].z, datum=made.datum)
        for side in Side:
            yield side, Ping(rows[side][row], time, made.resolution, altitude=made.altitudes[row], pose=pose)


class Bench:
    """The node's drivers and listeners."""

    def __init__(self, process: subprocess.Popen, samples: int, listen: tuple[str, ...]) -> None:
        self.process = process
        self.node = rclpy.create_node("bench", start_parameter_services=False)
        self.rows = dict.fromkeys(Side, 0)
        self.sent: dict[Side, list[float]] = {side: [] for side in Side}
        self.delays: list[float] = []
        self._messages = driver_messages(endless_pings(samples))
        self._drivers = {
            topic: self.node.create_publisher(message_class(name), topic, 1000)
            for topic, name in DRIVER_TOPICS.items()
            if topic != "/tf"
        }
        for name in listen:
            self.node.create_subscription(message_class(TOPICS[name][0]), f"sonarseg/{name}", id, 10, raw=True)
        for side in Side:
            image = message_class("sensor_msgs/Image")
            self.node.create_subscription(image, f"sonarseg/{side.value}/labels", self._label_counter(side), 100)

    def _label_counter(self, side: Side) -> Callable:
        def count(image) -> None:
            self.rows[side] += image.height
            self.delays.append(monotonic() - self.sent[side][-1])

        return count

    def connect(self) -> None:
        while not all(driver.get_subscription_count() for driver in self._drivers.values()):
            if self.process.poll() is not None:
                raise SystemExit("the node did not start")
            sleep(0.01)

    def prepared(self, pings: int) -> Iterator[tuple[str, bytes]]:
        for topic, _, fields in self._messages:
            if topic in self._drivers:
                yield topic, serialize_message(filled(self._drivers[topic].msg_type(), fields))
                pings -= topic == "starboard/ping"
                if not pings:
                    return

    def play(self, messages, rate: float, ahead: float = np.inf) -> None:
        """At this many pings a second, but never more than `ahead` rows before the labels."""
        due = monotonic()
        for topic, data in messages:
            if topic.endswith("/ping"):
                self.sent[Side(topic.partition("/")[0])].append(monotonic())
            self._drivers[topic].publish(data)
            if topic == "starboard/ping":
                due += 1 / rate
                sleep(max(due - monotonic(), 0))
                while len(self.sent[Side.PORT]) - min(self.rows.values()) > ahead and self.process.poll() is None:
                    sleep(0.005)

    def lost(self) -> int:
        deadline = monotonic() + 20
        while (missing := sum(len(self.sent[side]) - self.rows[side] for side in Side)) and monotonic() < deadline:
            sleep(0.1)
        return missing

    def processor_time(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def megabytes(self, kind: str = "VmHWM") -> float:
        lines = Path(f"/proc/{self.process.pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(kind)) * 1024e-6


@contextmanager
def running(
    samples: int = 7000,
    listen: tuple[str, ...] = (),
    model: str = "",
    reliable: tuple[str, ...] = (),
) -> Iterator[Bench]:
    with tempfile.TemporaryDirectory() as home:
        command = ["sonarseg_node", "--ros-args", "--log-level", "error", "-p", f"cnn.model:='{model}'"]
        command += [
            word
            for name in reliable
            for word in ("-p", f"qos_overrides./{name}/ping.subscription.reliability:=reliable")
        ]
        bench = Bench(subprocess.Popen(command, env=os.environ | {"ROS_HOME": home}), samples, listen)
        executor = SingleThreadedExecutor()
        executor.add_node(bench.node)
        listening = Thread(target=executor.spin)
        listening.start()
        try:
            bench.connect()
            sleep(2)
            yield bench
        finally:
            bench.process.terminate()
            bench.process.wait()
            executor.shutdown()
            listening.join()
            bench.node.destroy_node()


def start() -> None:
    timings = []
    for _ in range(5):
        with tempfile.TemporaryDirectory() as home:
            began = monotonic()
            node = subprocess.Popen(["sonarseg_node"], env=os.environ | {"ROS_HOME": home}, stderr=subprocess.PIPE)
            with node:
                assert node.stderr and any(b"ready for pings" in line for line in node.stderr)
                timings.append(monotonic() - began)
                node.terminate()
                node.communicate()
    print(f"start to ready, 5 runs: {min(timings):.2f} to {max(timings):.2f} s")


def _cruise(name: str, samples: int, seconds: int, **options) -> None:
    with running(samples, **options) as bench:
        bench.play(bench.prepared(600), 200)
        messages = list(bench.prepared(seconds * PINGS_A_SECOND))
        sleep(1)
        before, began = bench.processor_time(), monotonic()
        bench.play(messages, PINGS_A_SECOND)
        share = (bench.processor_time() - before) / (monotonic() - began)
        print(f"2 x {samples} at 20 pings/s, {name}: {share:.1%} of a core, {bench.megabytes():.0f} MB at most")


def cruise() -> None:
    for samples in (500, 7000, 20_000):
        _cruise("with navigation", samples, 32)


def outputs() -> None:
    for name in DISPLAYS:
        _cruise(f"with ~/{name}", 7000, 32, listen=(name,))
    _cruise("with the CNN", 7000, 64, model="terrain")


def flood() -> None:
    with running() as bench:
        messages = list(bench.prepared(10_000))
        before = bench.processor_time()
        bench.play(messages, 500)
        seconds = bench.sent[Side.PORT][-1] - bench.sent[Side.PORT][0]
        lost = bench.lost()
        share = (bench.processor_time() - before) / seconds
        print(f"2 x 7000 at {10_000 / seconds:.0f} pings/s: {lost} of 20000 lost, {share:.0%} of a core")


def latency() -> None:
    # At this pace no further ping is sent within the target, so the last one sent is the one that closed the block.
    with running(listen=DISPLAYS, model="terrain") as bench:
        bench.play(list(bench.prepared(1024)), 10)
        median, worst = 1000 * np.percentile(bench.delays, [50, 100])
        print(f"ping to labels, CNN and RViz outputs on: median {median:.0f} ms, worst {worst:.0f} ms")


def endurance() -> None:
    with running(listen=DISPLAYS, reliable=("port", "starboard")) as bench:
        for _ in range(10):
            before = bench.processor_time()
            # Slow enough to leave time for drawing, which would otherwise be shed.
            bench.play(bench.prepared(20_000), 800, ahead=400)
            cost, memory = (bench.processor_time() - before) / 40_000, bench.megabytes("VmRSS")
            print(
                f"{len(bench.sent[Side.PORT]):7} pings a side: {cost * 1e6:.0f} us a ping, {memory:.0f} MB", flush=True
            )
        print(f"endurance, 2 x 7000 with RViz outputs on: {bench.lost()} lost")


def main() -> None:
    measures = {measure.__name__: measure for measure in (start, cruise, outputs, flood, latency, endurance)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measures", nargs="*", help="default: all")
    parser.add_argument("--shared-memory", action="store_true", help=f"use config/{PROFILE.name}")
    arguments = parser.parse_args()
    if unknown := set(arguments.measures) - set(measures):
        parser.error(f"there is no measure {', '.join(unknown)}")
    if arguments.shared_memory:
        os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"] = str(PROFILE)
    rclpy.init()
    for name in arguments.measures or measures:
        measures[name]()


if __name__ == "__main__":
    main()
