"""`sonarseg convert`."""

import sys
from argparse import Namespace

from sonarseg_ros.deck.output_folder import staged
from sonarseg_ros.deck.reading import options_from, parameters_from
from sonarseg_ros.files.bags.writer import write_bag
from sonarseg_ros.files.recordings import open_recording
from sonarseg_ros.files.rows import RecordingError

_BAG = ("metadata.yaml", "*.db3", "*.mcap", "*.db3.zstd", "*.mcap.zstd")


def run(arguments: Namespace) -> int:
    source, out = arguments.source, arguments.out
    options = options_from(arguments, parameters_from(arguments))
    if out.resolve() in (source.resolve(), source.resolve().parent):
        raise ValueError(f"--out {out} holds the input; a bag needs a folder of its own")
    with staged(out, arguments.overwrite, _BAG) as (stage, scratch):
        bag = scratch / "bag" / out.resolve().name  # Its files are named after their folder.
        try:
            recording = open_recording(source, options)
            if not (count := write_bag(bag, recording.pings(), arguments.storage)):
                raise RecordingError("it holds no intact ping")
        except RecordingError as error:
            raise RecordingError(f"{source}: {error}") from None
        for path in list(bag.iterdir()):
            path.rename(stage / path.name)
    for text in (*(f"skipped: {skipped.what}" for skipped in recording.skipped), *recording.notes):
        print(f"sonarseg: warning: {source}: {text}", file=sys.stderr)
    print(f"{count} ping messages: {out}")
    return 0
