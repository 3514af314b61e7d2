"""Writes the reviewed photos out, in a layout that `import` and `train` read."""

from contextlib import closing
from pathlib import Path

from bot.config.settings import Settings
from bot.retraining.examples import photo_cases
from inference.data.samples import Sample
from inference.data.writing import write_zip
from inference.errors import InputError
from inference.files import replacing
from storage.database import connect
from storage.media import Media


def export_reviewed(settings: Settings, path: Path) -> int:
    """Writes a zip, and returns its number of photos. Nothing in it says whose a photo is."""
    with closing(connect(settings.database)) as db:
        cases = [x for x in photo_cases(db, Media(settings.data), most=None) if x.reviewed]
    if not cases:
        raise InputError("There are no reviewed photos to export yet.")
    samples, groups = [], dict[int | str, int]()
    for case in cases:
        # One farmer's photos stay in one split. An import is known again by its file's name.
        group = groups.setdefault(case.farmer or case.key, len(groups) + 1)
        source, stem = ("farmers", case.key) if case.farmer else ("imported", case.path.stem)
        name = f"{case.label}/{stem}.jpg"
        samples.append(Sample(case.path, name, case.label, source, str(group), "", case.boxes))
    with replacing(path) as draft:
        draft.touch(mode=0o600)
        write_zip(samples, draft)
    return len(samples)
