"""The CNN's settings."""

from dataclasses import dataclass

from sonarseg_ros.core.settings import Group, setting


@dataclass(frozen=True)
class Cnn(Group):
    model: str = setting("", "`terrain`, or the path of a file from `sonarseg export`. Empty turns the CNN off.")
    threads: int = setting(1, "The most processor threads that the CNN may use.", limits=(1, 64))
    providers: str = setting(
        "cpu", "ONNX Runtime's execution providers by preference, with commas between, such as `tensorrt,cuda,cpu`."
    )
