"""`paddyscan content`."""

from pathlib import Path
from typing import Annotated

import typer

from bot.cli.options import start
from inference.errors import InputError

commands = typer.Typer(help="Review and check advice and translations.", no_args_is_help=True)


@commands.command("export")
def export(
    out: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    language: Annotated[
        list[str] | None,
        typer.Option(help="Only this language, which may be a new one, such as th. Repeatable."),
    ] = None,
) -> None:
    """Write the content and translations out, for an agronomist or a translator to review."""
    start()

    from bot.content.language import languages
    from bot.content.overrides import is_language
    from bot.content.review import write_review

    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} is in use. Name a new or empty folder.")
    for code in language or []:
        if not is_language(code):
            raise InputError(f"{code!r} is not a language's code, such as th for Thai.")
    write_review(out, language or [code for code in languages() if code != "en"])
    print(f"Wrote {out}. Start with review.html.")


@commands.command("check")
def check(
    folder: Annotated[
        Path | None,
        typer.Argument(exists=True, file_okay=False, help="Instead of the data folder's content."),
    ] = None,
) -> None:
    """Check your own content files, and count what is not yet translated."""
    from bot.config.settings import load_settings
    from bot.content.catalogues import sentences
    from bot.content.language import languages, translations
    from bot.content.overrides import read_overrides

    overrides = read_overrides(folder or load_settings().data / "content")
    overrides.use()
    problems, questions = len(overrides.content.problems), len(overrides.content.questions)
    print(f"No faults in {problems} problems and {questions} questions.")
    english = set(sentences())
    for code, name in languages().items():
        if code != "en" and (missing := english - translations(code).keys()):
            print(f"{name} ({code}): {len(missing)} of {len(english)} sentences stay in English.")
