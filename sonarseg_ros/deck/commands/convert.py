"""`sonarseg convert`."""

import glob
from argparse import Namespace
from itertools import chain

from sonarseg_ros.deck import console
from sonarseg_ros.deck.output_folder import staged
from sonarseg_ros.deck.reading import options_from, parameters_from
from sonarseg_ros.readers.bags.writer import write_bag
from sonarseg_ros.readers.kinds import bag_files
from sonarseg_ros.readers.recordings import open_recording
from sonarseg_ros.readers.rows import RecordingError


def run(arguments: Namespace) -> int:
    source, out = arguments.source, arguments.out
    options = options_from(arguments, parameters_from(arguments))
    if out.resolve() in (source.resolve(), source.resolve().parent):
        raise ValueError(f"--out {out} holds the input; a bag needs a folder of its own")
    if source.is_dir() and not bag_files(source):
        raise RecordingError(f"{source}: the folder is no ROS 2 bag, and convert takes one recording")
    name = out.resolve().name  # A bag's file is named after its folder.
    ours = "metadata.yaml", f"{name}.db3", f"{name}.mcap"
    for path in chain(out.glob("*.db3*"), out.glob("*.mcap*")):
        if path.name not in ours:
            raise FileExistsError(f"--out {out} holds the recording {path.name}; a bag needs a folder of its own")
    with staged(out, arguments.overwrite, tuple(map(glob.escape, ours))) as (stage, scratch):
        bag = scratch / "bag" / name
        try:
            recording = open_recording(source, options)
            if not (count := write_bag(bag, recording.pings(), arguments.storage)):
                raise RecordingError("it holds no intact ping")
        except RecordingError as error:
            raise RecordingError(f"{source}: {error}") from None
        for path in list(bag.iterdir()):
            path.rename(stage / path.name)
    for text in (*(f"skipped: {skipped.what}" for skipped in recording.skipped), *recording.notes):
        console.warn(source, text)
    console.say(f"{count} ping messages: {out}")
    return 0
