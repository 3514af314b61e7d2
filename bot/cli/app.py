"""The `paddyscan` command. Each subcommand imports what it needs, so that --help is instant."""

import sys

import typer

from bot.cli import (
    admin,
    backup,
    content,
    doctor,
    evaluate,
    export,
    import_,
    imports,
    metrics,
    models,
    restore,
    retrain,
    scan,
    serve,
    study,
    train,
    worker,
)
from inference.errors import InputError

app = typer.Typer(
    help="Diagnose rice diseases and pests from photos and clips.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("serve")(serve.serve)
app.command("scan")(scan.scan)
app.command("import")(import_.import_)
app.command("imports")(imports.imports)
app.command("export")(export.export)
app.command("retrain")(retrain.retrain)
app.command("models")(models.models)
app.command("metrics")(metrics.metrics)
app.command("study")(study.study)
app.command("worker")(worker.worker)
app.command("backup")(backup.backup)
app.command("restore")(restore.restore)
app.command("doctor")(doctor.doctor)
app.add_typer(admin.commands, name="admin")
app.add_typer(content.commands, name="content")
app.add_typer(train.commands, name="train")
app.add_typer(evaluate.commands, name="evaluate")


def main() -> None:
    try:
        app()
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
