"""Writes the content out for an agronomist or a translator."""

import shutil
from collections.abc import Iterable
from pathlib import Path

import jinja2
from babel.messages import Catalog
from babel.messages.pofile import write_po

from bot.content.catalogues import sentences
from bot.content.language import translations
from bot.content.loader import SHIPPED, content, shipped_files


def write_review(folder: Path, languages: Iterable[str]) -> None:
    """The live content as a page, the shipped files to start from, and a catalogue a language."""
    for file in shipped_files():
        copy = folder / "shipped" / file.relative_to(SHIPPED)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    source = Path(__file__).with_suffix(".html").read_text("utf-8")
    page = jinja2.Template(source, autoescape=True).render(content=content())
    (folder / "review.html").write_text(page, "utf-8")

    (folder / "locales").mkdir(exist_ok=True)
    english = sentences()
    for language in languages:
        catalogue = Catalog(language, project="paddyscan", header_comment="", fuzzy=False)
        known = translations(language)
        for sentence in english:
            catalogue.add(sentence, known.get(sentence, ""))
        with (folder / "locales" / f"{language}.po").open("wb") as po:
            write_po(po, catalogue, width=0)
