"""`paddyscan evaluate dialogue`."""

from pathlib import Path
from typing import Annotated

import typer

from bot.cli.options import Data, Model, ReportOut, Split, SplitOption, start
from inference.errors import InputError


def evaluate_dialogue(
    data: Data,
    out: ReportOut = Path("evaluation"),
    model: Model = None,
    split: SplitOption = Split.TEST,
    slips: Annotated[float, typer.Option(min=0, max=1, help="The share of wrong answers.")] = 0.15,
    dialogues: Annotated[int, typer.Option(min=1, help="At least this many in each trial.")] = 1000,
) -> None:
    """Measure the key, with simulated farmers who answer its questions about these photos."""
    settings = start()

    from tqdm import tqdm

    from bot.cases.key.simulation import close_pairs
    from bot.cases.key.trials import evidence_of, run_trials
    from bot.content.loader import content
    from inference.data.dataset import read_dataset
    from inference.errors import MediaError
    from inference.evaluation.report import Section, table, write_report
    from inference.models.loaded import Models
    from inference.pipelines.photo import scan_photo

    samples = [x for x in read_dataset(data, unsplit_as=split) if split in (Split.ALL, x.split)]
    paths = settings.registry.live_paths()
    paths = paths._replace(photo=model or paths.photo)
    models = Models(paths, settings.device, large_models=settings.large_models)
    photos = []
    for sample in tqdm([x for x in samples if x.label in content().table()], disable=None):
        try:
            photos.append((sample.label, evidence_of(scan_photo(models, sample.path))))
        except MediaError as error:
            typer.echo(f"{sample.path}: {error}", err=True)
    if not photos:
        raise InputError(f"{data} has no photo of a problem that the key knows in `{split}`.")

    trials = run_trials(photos, slips, dialogues)
    pairs = [[first, second, " ".join(telling)] for first, second, telling in close_pairs()]
    figures = {"photos": len(photos), "slips": slips, "trials": trials, "close_pairs": pairs}
    caveat = "These farmers answer from the key's own table, so the figures flatter it."
    sections = [
        Section("Dialogues", caveat, table(trials)),
        Section("Pairs that one question at most separates", rows=[["", "", "question"], *pairs]),
    ]
    write_report(out / "dialogue", "The key", figures, sections)
    for name, *cells in table(trials):
        print(f"{name:<32}", *(f"{cell:>10}" for cell in cells))
    print(f"{caveat}\nWrote {out / 'dialogue'}.html and .json.")
