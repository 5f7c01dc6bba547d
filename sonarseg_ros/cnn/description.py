"""What a model file says of itself, in its ONNX metadata."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

from sonarseg_ros.cnn.preprocessing import PREPROCESSING, Grid

KEY = "sonarseg"
FORMAT = 1
MAX_CLASSES = 255


def check_class_names(names: Sequence[str]) -> None:
    if not 2 <= len(names) <= MAX_CLASSES:
        raise ValueError(f"there must be 2 to {MAX_CLASSES} classes, not {len(names)}")
    if not all(isinstance(name, str) and name for name in names) or len(set(names)) < len(names):
        raise ValueError(f"each class needs a name of its own: {list(names)}")


@dataclass(frozen=True)
class Description:
    class_names: tuple[str, ...]
    grid: Grid
    network: str
    """With `kernel`, what rebuilds the network for fine-tuning. Inference needs neither."""
    kernel: int
    parameters: int = 0
    flops: int = 0
    """For one pass over 864 pings. The stream makes two."""

    def __post_init__(self) -> None:
        check_class_names(self.class_names)

    def to_metadata(self) -> dict[str, str]:
        return {KEY: json.dumps({"format": FORMAT, "preprocessing": PREPROCESSING, **asdict(self)})}

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, str]) -> "Description":
        if KEY not in metadata:
            raise ValueError("it does not name its classes and preprocessing; make it with `sonarseg export`")
        try:
            found = json.loads(metadata[KEY])
            if "kind" in found:
                raise ValueError(f"it is a {found['kind']}, which belongs in detection.model")
            for key, known in (("format", FORMAT), ("preprocessing", PREPROCESSING)):
                if found[key] != known:
                    raise ValueError(f"its {key} is {found[key]}, and this release knows {known}; update sonarseg_ros")
            facts = (found[key] for key in ("network", "kernel", "parameters", "flops"))
            return cls(tuple(found["class_names"]), Grid(**found["grid"]), *facts)
        except (KeyError, TypeError, json.JSONDecodeError) as error:
            raise ValueError(f"its description is damaged ({error!r})") from error
