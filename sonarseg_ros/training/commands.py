"""`sonarseg train`, `evaluate` and `export`. The optional packages load only when one of them runs."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sonarseg_ros.cnn.config import Cnn
from sonarseg_ros.cnn.description import check_class_names
from sonarseg_ros.cnn.model import load_model
from sonarseg_ros.training.detector import command as detector
from sonarseg_ros.training.learning import command as learning
from sonarseg_ros.training.recipes import RECIPES, Recipe

if TYPE_CHECKING:
    from sonarseg_ros.training.dataset import Example

DATA_HELP = "a folder of images, each with NAME.json from LabelMe or masks/NAME.png"


def add_commands(subparsers: Any) -> None:
    _add_train(subparsers.add_parser("train", help="train a network on labelled images"))

    parser = subparsers.add_parser("learn", help="adapt the detector to the verdicts of a review")
    learning.add_options(parser)
    parser.set_defaults(run=_train_extra()(learning.run))

    parser = subparsers.add_parser("train-detector", help="train the object detector on the public data")
    detector.add_options(parser)
    parser.set_defaults(run=_train_extra()(detector.run))

    parser = subparsers.add_parser("evaluate", help="score a model on labelled images")
    parser.add_argument("model", help="`terrain`, or an .onnx file")
    parser.add_argument("data", type=Path, help=DATA_HELP)
    parser.add_argument("--only", type=Path, metavar="FILE", help="image names, one a line, such as a held-out.txt")
    parser.add_argument("--out", type=Path, metavar="DIR", help="write scores.json and side-by-side pictures here")
    parser.add_argument("--whole", action="store_true", help="pass each image at once, not as the stream does")
    parser.add_argument("--threads", type=int, default=Cnn.threads, help="processor threads (%(default)s)")
    parser.add_argument("--providers", default=Cnn.providers, help="ONNX Runtime's execution providers (%(default)s)")
    parser.set_defaults(run=_evaluate)

    parser = subparsers.add_parser("export", help="write a checkpoint as one ONNX file")
    parser.add_argument("checkpoint", type=Path, help="a checkpoint.pt from `sonarseg train`")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the .onnx file to write")
    parser.set_defaults(run=_export)


def _add_train(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help=DATA_HELP)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="each fold gets a folder here")
    parser.add_argument("--classes", help="names with commas between, background first (default: DATA/classes.txt)")
    parser.add_argument("--folds", type=int, default=5, help="parts into which the images are divided (%(default)s)")
    parser.add_argument("--hold-out", default="0", help="folds to hold out in turn: 0 (default), 0,2, each or none")
    parser.add_argument("--images", type=int, metavar="N", help="learn from only N of the images")
    parser.add_argument("--resume", action="store_true", help="carry on from the checkpoints in DIR")
    parser.add_argument("--device", default="auto", help="cpu, cuda, cuda:1, mps... (default: cuda if there is one)")
    parser.add_argument("--threads", type=int, help="processor threads (default: PyTorch's choice)")
    group = parser.add_argument_group("recipe", "The values in brackets are those of the default recipe.")
    group.add_argument("--recipe", choices=RECIPES, default="default", help="The options below change it.")
    for name, value, spec in Recipe().walk():
        option = "--" + name.replace("_", "-")
        group.add_argument(option, type=type(value), choices=spec.choices or None, help=f"{spec.description} ({value})")
    parser.set_defaults(run=_train)


@contextmanager
def _train_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise ValueError(f"this command needs {error.name}: run `pip install '.[train]'` in the clone") from error


def _train(arguments: argparse.Namespace) -> int:
    with _train_extra():
        import torch

        from sonarseg_ros.training.dataset import absorbed_share, find_examples, unused_classes
        from sonarseg_ros.training.evaluation import evaluate, headline, report
        from sonarseg_ros.training.loop import choose_device, train
        from sonarseg_ros.training.metrics import Confusion
        from sonarseg_ros.training.splits import plan_runs

    for name in ("images", "threads"):
        if getattr(arguments, name) is not None and getattr(arguments, name) < 1:
            raise ValueError(f"--{name} must be 1 or more")
    if arguments.threads:
        torch.set_num_threads(arguments.threads)
    recipe, device = _recipe(arguments), choose_device(arguments.device)
    examples = find_examples(arguments.data, _class_names(arguments, recipe))
    if unused := unused_classes(examples):
        print(f"warning: no pixel is labelled {', '.join(unused)}", file=sys.stderr)
    if (share := absorbed_share(examples)) > 0.05:
        first = examples[0].class_names[0]
        print(
            f"warning: the {share:.0%} of pixels that no shape covers count as {first}, the first class; "
            "if they are something else, list `background` before it",
            file=sys.stderr,
        )
    runs = plan_runs(examples, arguments.folds, arguments.hold_out, recipe.seed, arguments.images)
    for name in runs:
        if (arguments.out / name / "checkpoint.pt").exists() and not arguments.resume:
            raise ValueError(f"{arguments.out / name} holds a run already; pass --resume, or another --out")
    confusions = []
    for name, (learnt, held_out) in runs.items():
        path = train(recipe, learnt, held_out, arguments.out / name, device)
        print(f"{path}: learnt from {len(learnt)} images")
        if held_out:
            model = load_model(path)
            confusions.append(evaluate(model, held_out, path.parent))
            print(f"{len(held_out)} held-out images: {report(confusions[-1], model.description)}\n", flush=True)
    if len(confusions) > 1:
        print(f"{len(confusions)} folds together: {headline(Confusion.pooled(confusions))}")
    return 0


def _recipe(arguments: argparse.Namespace) -> Recipe:
    """The preset, then the shape of the model to be fine-tuned, then the options."""
    preset = RECIPES[arguments.recipe]
    options = {name: getattr(arguments, name) for name, _, _ in preset.walk() if getattr(arguments, name) is not None}
    recipe = Recipe(**asdict(preset) | options)
    if not recipe.fine_tunes:
        return recipe
    known = load_model(recipe.start).description
    shape: dict[str, Any] = {"network": known.network, "kernel": known.kernel, **asdict(known.grid)}
    return Recipe(**asdict(preset) | shape | options)


def _class_names(arguments: argparse.Namespace, recipe: Recipe) -> tuple[str, ...]:
    names = _listed_classes(arguments.data)
    if arguments.classes:
        names = tuple(name.strip() for name in arguments.classes.split(","))
    if not names and recipe.fine_tunes:
        names = load_model(recipe.start).class_names
    if not names:
        raise ValueError(f"name the classes, background first, with --classes or in {arguments.data / 'classes.txt'}")
    check_class_names(names)
    return names


def _listed_classes(data: Path) -> tuple[str, ...]:
    path = data / "classes.txt"
    # LabelMe's own lists begin with __ignore__, which is no class.
    return tuple(name for name in _lines(path) if name != "__ignore__") if path.exists() else ()


def _lines(path: Path) -> list[str]:
    try:
        return [line.strip() for line in path.read_text(encoding="utf-8-sig").splitlines() if line.strip()]
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not text in UTF-8") from error


def _evaluate(arguments: argparse.Namespace) -> int:
    with _train_extra():
        from sonarseg_ros.training.dataset import find_examples
        from sonarseg_ros.training.evaluation import evaluate, report

    settings = Cnn(arguments.model, arguments.threads, arguments.providers)
    model = load_model(settings.model, settings.threads, settings.providers)
    listed = _listed_classes(arguments.data)
    if listed and listed != model.class_names:
        raise ValueError(f"classes.txt lists {', '.join(listed)}, but the model has {', '.join(model.class_names)}")
    examples = find_examples(arguments.data, model.class_names)
    if arguments.only:
        examples = _only(examples, arguments.only)
    confusion = evaluate(model, examples, arguments.out, arguments.whole)
    print(f"{len(examples)} images: {report(confusion, model.description)}")
    return 0


def _only(examples: "list[Example]", listing: Path) -> "list[Example]":
    names = set(_lines(listing))
    if not names:
        raise ValueError(f"{listing} names no image")
    if missing := names - {example.name for example in examples}:
        raise ValueError(f"{listing} names images that the folder lacks: {', '.join(sorted(missing))}")
    return [example for example in examples if example.name in names]


def _export(arguments: argparse.Namespace) -> int:
    with _train_extra():
        from sonarseg_ros.training.checkpoint import Checkpoint
        from sonarseg_ros.training.export import export

    if arguments.out.suffix != ".onnx":
        raise ValueError(f"--out must name an .onnx file, not {arguments.out}")
    run = Checkpoint.load(arguments.checkpoint)
    difference = export(run.network, run.description, arguments.out)
    print(
        f"{arguments.out}: {arguments.out.stat().st_size / 1e6:.2f} MB, step {len(run.losses)} of {run.recipe.steps}; "
        f"its probabilities are within {difference:.1g} of PyTorch's"
    )
    return 0
