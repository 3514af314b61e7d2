"""`paddyscan admin`."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from bot.cli.options import start

if TYPE_CHECKING:
    from sqlite_utils import Database

    from bot.config.settings import Settings

commands = typer.Typer(help="Add, list and remove the console's people.", no_args_is_help=True)
Name = Annotated[str, typer.Argument(help="The person's name.")]


@commands.command("add")
def add(
    name: Name,
    role: Annotated[
        Literal["expert", "admin"] | None,
        typer.Option(help="A new person is an admin unless this says otherwise."),
    ] = None,
    telegram: Annotated[
        int | None, typer.Option(min=1, help="Their Telegram id, to work from a chat too.")
    ] = None,
) -> None:
    """Print a sign-in link that works once, for a new person or a known one."""
    from bot.chat import team

    with _database(settings := start()) as db:
        link = team.sign_in_link(db, settings, team.enrol(db, name, role, telegram))
    print(link)


@commands.command("list")
def list_() -> None:
    """List the experts and admins."""
    from storage import staff

    with _database(start()) as db:
        lines = [f"{member.role:8}{member.title}" for member in staff.active(db)]
    print("\n".join(lines) or "Nobody yet. Add someone with `paddyscan admin add NAME`.")


@commands.command("remove")
def remove(name: Name) -> None:
    """Remove a person, which signs them out. Their verdicts stay."""
    from bot.chat import team

    with _database(start()) as db:
        member = team.dismiss(db, name)
    print(f"Removed {member.title}.")


@contextmanager
def _database(settings: "Settings") -> Iterator["Database"]:
    from storage.database import connect, transaction

    with closing(connect(settings.database)) as db, transaction(db):
        yield db
