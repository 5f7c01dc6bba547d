"""From the options that `process` and `convert` share to settings."""

from argparse import Namespace
from dataclasses import fields

from sonarseg_ros.parameters import Parameters, read_parameter_file
from sonarseg_ros.readers.navigation.track import to_degrees
from sonarseg_ros.readers.rows import ReadOptions

_SHORTHANDS = {"range": "input.range", "model": "cnn.model", "sensitivity": "detection.sensitivity"}


def parameters_from(arguments: Namespace) -> Parameters:
    parameters = read_parameter_file(arguments.params_file) if arguments.params_file else Parameters()
    given = {name: getattr(arguments, option, None) for option, name in _SHORTHANDS.items()}
    detector = getattr(arguments, "detector", None)
    given["detection.model"] = "" if detector == "none" else detector
    return parameters.updated({name: value for name, value in given.items() if value is not None})


def options_from(arguments: Namespace, parameters: Parameters) -> ReadOptions:
    track = None
    if arguments.crs:
        to_degrees(arguments.crs)  # A misspelt one is refused before any work.
    if arguments.nav:
        from sonarseg_ros.readers.navigation.corrected_track import CorrectedTrack

        track = CorrectedTrack(arguments.nav, arguments.crs)
    given = {item.name: getattr(arguments, item.name) for item in fields(ReadOptions) if item.name in arguments}
    if getattr(arguments, "no_nadir", False) and arguments.layout == "auto":
        given["layout"] = "starboard"  # A crop has no first return to judge by.
    return ReadOptions(
        **given, track=track, input=parameters.input, navigation=parameters.navigation, datum=parameters.datum
    )
