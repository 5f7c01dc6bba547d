"""`sonarseg process`."""

import os
from argparse import Namespace

from sonarseg_ros.deck import console
from sonarseg_ros.deck.earlier_review import earlier_review
from sonarseg_ros.deck.job import Job
from sonarseg_ros.deck.manifest import write_manifest
from sonarseg_ros.deck.models import load_models
from sonarseg_ros.deck.output_folder import staged
from sonarseg_ros.deck.reading import options_from, parameters_from
from sonarseg_ros.deck.survey import process_survey
from sonarseg_ros.parameters import Parameters
from sonarseg_ros.products.report.settings import Setting, listed_settings
from sonarseg_ros.readers.kinds import find_recordings

_NOT_SETTINGS = {"run", "command", "inputs", "out", "overwrite", "jobs", "labelme"}


def run(arguments: Namespace) -> int:
    parameters = parameters_from(arguments)
    load_models(parameters)  # An unfit one is refused before any work.
    if arguments.labelme and any(arguments.labelme.glob("*")):
        raise FileExistsError(
            f"--labelme {arguments.labelme} is not empty, and may hold your labels; name a new folder"
        )
    job = Job(
        parameters,
        options_from(arguments, parameters),
        nadir=not arguments.no_nadir,
        pixel=arguments.pixel,
        merge_radius=arguments.merge_radius,
        labelme=arguments.labelme,
        settings=_settings(arguments, parameters),
        review=earlier_review(arguments.out),
    )
    # A folder with no recording stands for itself, to be refused like any other bad input.
    found = (path for given in arguments.inputs for path in list(find_recordings(given, arguments.out)) or [given])
    paths = list({path.resolve(): path for path in found}.values())
    cores = arguments.jobs or (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count())
    with staged(arguments.out, arguments.overwrite) as (stage, scratch):
        lines, area, went_well = process_survey(paths, job, stage, scratch, cores or 1)
        if lines:
            write_manifest(stage, arguments.out, job, lines)
    if lines:
        pings, contacts = sum(line.pings for line in lines), sum(len(line.sightings) for line in lines)
        found_as = "contacts" if len(paths) == 1 else "sightings"
        searched = f", {area:,.0f} square metres searched" if area else ""
        console.say(f"{pings} pings, {contacts} {found_as}{searched}: {arguments.out / 'report.html'}")
    return 0 if went_well else 1


def _settings(arguments: Namespace, parameters: Parameters) -> tuple[Setting, ...]:
    options = (
        Setting(f"--{name.replace('_', '-')}", "on" if value is True else str(value))
        for name, value in vars(arguments).items()
        if name not in _NOT_SETTINGS and value is not None and value is not False and value != "auto"
    )
    return *options, *listed_settings([parameters.changed()])
