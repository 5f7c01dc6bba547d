"""Start the node and the player, listen to the node over DDS, and save its last waterfall and its map."""

import argparse
import subprocess
import sys
from pathlib import Path
from time import monotonic

import cv2
import numpy as np
import rclpy
from nav_msgs.msg import OccupancyGrid, Odometry
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection3DArray

PINGS, LEGS, SIZE = 2400, 3, 768
PATIENCE = 900
NODE = {"output.waterfall_width": SIZE, "output.waterfall_height": SIZE, "output.waterfall_pings": SIZE}
NODE |= {"output.waterfall_rate": 1, "log.replay": True}
GREENS = np.array([(245, 245, 245), (200, 230, 205), (150, 205, 165), (105, 180, 130), (70, 155, 100)], np.uint8)


def start(executable, parameters):
    arguments = [word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")]
    return subprocess.Popen([executable, "--ros-args", *arguments])


def spin_until(listener, processes, condition):
    deadline = monotonic() + PATIENCE
    while not condition():
        if monotonic() > deadline or any(process.poll() for process in processes):
            sys.exit("the demo failed; the messages above say why")
        rclpy.spin_once(listener, timeout_sec=0.1)


def count_of(found, name):
    return int(next(result.hypothesis.score for result in found.results if result.hypothesis.class_id == name))


def print_objects(objects):
    for found in objects:
        place, size, score = found.bbox.center.position, found.bbox.size, found.results[0].hypothesis.score
        print(
            f"object {count_of(found, 'number'):2} at ({place.x:5.1f}, {place.y:5.1f}) m: "
            f"{size.x:4.1f} x {size.y:3.1f} m, {size.z:3.1f} m high, looks {count_of(found, 'looks')}, "
            f"score {score:.2f}"
        )


def draw_map(grid, objects, track):
    """North is up, and darker ground was searched more often."""
    info = grid.info
    passes = np.maximum(np.array(grid.data).reshape(info.height, info.width), 0) // 25
    cells = np.argwhere(passes)[:, ::-1]
    middle, zoom = (cells.min(axis=0) + cells.max(axis=0)) / 2, 0.92 * SIZE / np.ptp(cells, axis=0).max()
    to_pixels = np.array([(zoom, 0, SIZE / 2 - zoom * middle[0]), (0, -zoom, SIZE / 2 + zoom * middle[1])])
    chart = GREENS[cv2.warpAffine(passes.astype(np.uint8), to_pixels, (SIZE, SIZE), flags=cv2.INTER_NEAREST)]

    def pixel(point):
        x, y = (
            (point.x - info.origin.position.x) / info.resolution,
            (point.y - info.origin.position.y) / info.resolution,
        )
        return (to_pixels @ (x - 0.5, y - 0.5, 1)).round().astype(int).tolist()

    def write(text, x, y):
        cv2.putText(chart, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (20, 30, 40), 1, cv2.LINE_AA)

    metre = zoom / info.resolution
    cv2.polylines(chart, [np.array([pixel(point) for point in track])], False, (30, 70, 140), 1, cv2.LINE_AA)
    for found in objects:
        (x, y), radius = pixel(found.bbox.center.position), max(round(found.bbox.size.x * metre / 2), 5)
        cv2.circle(chart, (x, y), radius, (220, 40, 30), 2, cv2.LINE_AA)
        write(str(count_of(found, "number")), x + radius + 3, y - 3)
    cv2.line(chart, (16, SIZE - 12), (16 + round(20 * metre), SIZE - 12), (20, 30, 40), 2)
    write("20 m", 16, SIZE - 18)
    return chart


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path)
    picture = parser.parse_args().picture
    picture.parent.mkdir(parents=True, exist_ok=True)

    rclpy.init()
    listener = rclpy.create_node("demo")
    labels, waterfalls, lists, grids, track = [], [], [], [], []
    subscriptions = [
        listener.create_subscription(Image, "sonarseg/port/labels", labels.append, 100),
        listener.create_subscription(Image, "sonarseg/starboard/labels", labels.append, 100),
        listener.create_subscription(Image, "sonarseg/waterfall", waterfalls.append, 1),
        listener.create_subscription(Detection3DArray, "sonarseg/objects", lists.append, 1),
        listener.create_subscription(OccupancyGrid, "sonarseg/coverage", grids.append, 1),
    ]
    listener.create_subscription(Odometry, "odom", lambda message: track.append(message.pose.pose.position), 100)
    processes = [start("sonarseg_node", NODE | {"log.directory": picture.parent.resolve()})]
    try:
        spin_until(listener, processes, lambda: all(listener.count_publishers(s.topic_name) for s in subscriptions))
        processes.append(start("sonarseg_player", {"rate": 200, "pings": PINGS, "legs": LEGS}))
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
    objects = lists[-1].detections
    print_objects(objects)
    if not cv2.imwrite(str(picture), np.hstack([pixels, draw_map(grids[-1], objects, track)])[..., ::-1]):
        sys.exit(f"cannot write {picture}")
    print(
        f"The node labelled {sum(block.height for block in labels) // 2} pings a side. Its waterfall and map: {picture}"
    )


if __name__ == "__main__":
    main()
