"""What the adapters need to know that messages do not say."""

from dataclasses import dataclass

from sonarseg_ros.core.settings import Group, setting


@dataclass(frozen=True)
class Input(Group):
    range: float = setting(
        0.0, "Slant range of one side, for pings that carry none. 0 is unknown.", unit="m", limits=(0.0, 50000.0)
    )
    first_range: float = setting(
        0.0, "Slant range of the first sample, for those pings.", unit="m", limits=(0.0, 5000.0)
    )
    sound_speed: float = setting(
        1500.0, "For pings that carry a duration but no sound speed.", unit="m/s", limits=(1300.0, 1700.0)
    )
    image_sides: str = setting(
        "auto",
        "Whether a row of an Image is one side from near to far, or both with nadir in the middle and port on the "
        "left. `auto` takes a single row as one side, and a waterfall as both.",
        choices=("auto", "one", "both"),
    )
    smarc_one_way: bool = setting(
        False, "Whether a Sidescan's `max_duration` is the travel time out, not out and back."
    )


@dataclass(frozen=True)
class NavigationInput(Group):
    frame: str = setting(
        "auto",
        "The odometry's axes. `auto` is NED if its frame's name is `ned` or ends in `_ned` or `/ned`, in any case, and "
        "ENU otherwise.",
        choices=("auto", "enu", "ned"),
    )
    target_frame: str = setting("", "The TF frame of positions, such as `map`. Empty is the odometry's own.")
    base_frame: str = setting("base_link", "The vehicle's TF frame, where no odometry message names it.")
    north: str = setting(
        "auto",
        "How that frame lies against true north: as the fixes show, as `navigation.turn` states, or on the UTM grid.",
        choices=("auto", "stated", "utm"),
    )
    turn: float = setting(
        0.0, "From true east to the frame's east, anticlockwise, if `stated`.", unit="deg", limits=(-180.0, 180.0)
    )
    utm_zone: int = setting(0, "Of the grid. 0 is the zone that holds the fix.", limits=(0, 60))
    max_age: float = setting(
        1.0, "Odometry or altitude further than this from a ping is not used for it.", unit="s", limits=(0.01, 60.0)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.turn and self.north == "auto":  # Whoever gives a turn means it.
            object.__setattr__(self, "north", "stated")
