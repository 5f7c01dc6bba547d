"""Start the node and the player, listen to the node over DDS, and save its last waterfall."""

import argparse
import subprocess
import sys
from pathlib import Path
from time import monotonic

import cv2
import numpy as np
import rclpy
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection3DArray

PINGS = 768
PATIENCE = 900
SIZE = {"output.waterfall_width": 1280, "output.waterfall_height": PINGS, "output.waterfall_rate": 1}


def start(executable, parameters):
    arguments = [word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")]
    return subprocess.Popen([executable, "--ros-args", *arguments])


def spin_until(listener, processes, condition):
    deadline = monotonic() + PATIENCE
    while not condition():
        if monotonic() > deadline or any(process.poll() for process in processes):
            sys.exit("the demo failed; the messages above say why")
        rclpy.spin_once(listener, timeout_sec=0.1)


def print_contacts(message):
    for contact in message.detections:
        place, size, result = contact.bbox.center.position, contact.bbox.size, contact.results[0].hypothesis
        print(
            f"contact {int(contact.id[-6:]):2} at ({place.x:5.1f}, {place.y:5.1f}) m: "
            f"{size.x:4.1f} x {size.y:3.1f} m, {size.z:3.1f} m high, score {result.score:.2f}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path)
    picture = parser.parse_args().picture
    picture.parent.mkdir(parents=True, exist_ok=True)

    rclpy.init()
    listener = rclpy.create_node("demo")
    labels, waterfalls = [], []
    subscriptions = [
        listener.create_subscription(Image, "sonarseg/port/labels", labels.append, 100),
        listener.create_subscription(Image, "sonarseg/starboard/labels", labels.append, 100),
        listener.create_subscription(Image, "sonarseg/waterfall", waterfalls.append, 1),
        listener.create_subscription(Detection3DArray, "sonarseg/contacts", print_contacts, 100),
    ]
    processes = [start("sonarseg_node", SIZE | {"log.directory": picture.parent.resolve()})]
    try:
        spin_until(listener, processes, lambda: all(listener.count_publishers(s.topic_name) for s in subscriptions))
        processes.append(start("sonarseg_player", {"rate": 100, "pings": PINGS}))
        spin_until(listener, processes, lambda: processes[1].poll() == 0)
        ended = monotonic()
        # The tail is flushed 2 s after the last ping, and drawn within another second.
        spin_until(listener, processes, lambda: monotonic() > ended + 4 and labels and waterfalls)
        spin_until(listener, processes, lambda: waterfalls[-1].header.stamp == labels[-1].header.stamp)
    finally:
        for process in processes:
            process.terminate()
        while any(process.poll() is None for process in processes):
            rclpy.spin_once(listener, timeout_sec=0.1)

    last = waterfalls[-1]
    pixels = np.frombuffer(last.data, np.uint8).reshape(last.height, last.width, 3)
    if not cv2.imwrite(str(picture), pixels[..., ::-1]):
        sys.exit(f"cannot write {picture}")
    print(f"The node labelled {sum(block.height for block in labels) // 2} pings a side. Its waterfall: {picture}")


if __name__ == "__main__":
    main()
