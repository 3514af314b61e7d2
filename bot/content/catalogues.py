"""Brings the translation catalogues in line with the source: `python -m bot.content.catalogues`."""

from pathlib import Path

from babel.messages import Catalog
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import write_po

from bot.content.language import CATALOGUES, LANGUAGES, read_catalogue
from bot.content.loader import content

_ROOT = Path(__file__).parents[2]
_MARKERS = dict.fromkeys(("_", "N_", "MediaError"))


def sentences() -> list[str]:
    """Everything that a farmer or an admin may be told."""
    marked = (
        str(sentence)
        for package in ("bot", "inference")
        for _, _, sentence, _, _ in extract_from_dir(_ROOT / package, keywords=_MARKERS)
    )
    return list(dict.fromkeys([*marked, *content().sentences()]))


def update_catalogues() -> None:
    template = Catalog()
    for sentence in sentences():
        template.add(sentence)
    for language in LANGUAGES.keys() - {"en"}:
        catalogue = read_catalogue(language)
        catalogue.update(template, no_fuzzy_matching=True, update_creation_date=False)
        with (CATALOGUES / f"{language}.po").open("wb") as file:
            write_po(file, catalogue, width=0, ignore_obsolete=True)


if __name__ == "__main__":
    update_catalogues()
