"""The executables."""

import os
import signal
import sys
from collections.abc import Callable
from threading import Event

# A pool of idle threads would only cost battery. This must come before NumPy and OpenCV are loaded.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.logging import get_logger
from rclpy.signals import SignalHandlerOptions


def _on_signals(action: Callable[[], object]) -> None:
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda *_: action())


def _run(name: str, job: Callable[[], bool]) -> None:
    # Until a job says otherwise there is nothing to save, and compiling may take a minute.
    _on_signals(lambda: os._exit(0))
    try:
        # rclpy's own handlers would end publishing before the flush.
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        succeeded = job()
    except (ValueError, OSError, RuntimeError) as error:
        get_logger(name).fatal(str(error))
        succeeded = False
    rclpy.try_shutdown()
    sys.exit(0 if succeeded else 1)


def _label() -> bool:
    from sonarseg_ros.nodes.node import SUCCESS, SonarsegNode

    node, stop = SonarsegNode(), Event()
    try:
        if node.settings.autostart and node.trigger_configure() != SUCCESS:
            return False
        _on_signals(stop.set)
        if node.settings.autostart and node.trigger_activate() != SUCCESS:
            return False
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        while not stop.is_set():
            executor.spin_once()  # The diagnostics' timer ends each wait within a second.
        return True
    finally:
        node.finish()
        node.destroy_node()


def _play() -> bool:
    from sonarseg_ros.nodes.player import Player

    player, stop = Player(), Event()
    _on_signals(stop.set)
    player.play(stop.is_set)
    player.destroy_node()
    return True


def run_node() -> None:
    _run("sonarseg", _label)


def run_player() -> None:
    _run("sonarseg_player", _play)
