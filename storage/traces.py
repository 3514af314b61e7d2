"""Removes what erased rows leave in the data folder. Each step raises if it must be tried again."""

import logging
import shutil
import sqlite3
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from sqlite_utils import Database

from storage import DATABASE, backups, erasures, farmers, jobs, outbox
from storage.database import compact, connect, is_damage, transaction
from storage.erasures import Erasure
from storage.media import Media

log = logging.getLogger(__name__)


def sweep_after_crash(db: Database, media: Media) -> None:
    """Deals with files that were written but never recorded. No job may be running."""
    media.clear_incoming(keep={job.source for job in jobs.pending(db)})
    if farmers.forgotten(db) & media.owners():
        erasures.add(db)
    # An admin's table of cases names every farmer, and no erasure would find it.
    for owner, table in media.tables():
        if not any(table.name in entry.message for entry in outbox.of_farmer(db, owner)):
            table.unlink()


def remove_files(db: Database, media: Media, due: Sequence[Erasure]) -> None:
    with ExitStack() as steps:  # It runs them all, last first, even if some fail.
        for erasure in due:
            if erasure.stem:
                steps.callback(media.remove, erasure.stem)
        for farmer_id in farmers.forgotten(db) & media.owners():
            steps.callback(media.erase, farmer_id)


def remove_copies(db: Database, data: Path, due: Sequence[Erasure]) -> None:
    """Covers the data that restores replaced, and what killed backups and restores left."""
    requested = any(erasure.requested for erasure in due)
    with ExitStack() as steps:
        steps.callback(backups.remove_unfinished, data)
        for folder in backups.replaced_folders(data):
            steps.callback(_visit_copy, db, folder, requested)


def _visit_copy(live: Database, folder: Path, requested: bool) -> None:
    try:
        if (folder / DATABASE).exists():
            _erase_in_copy(live, folder, requested)
            return
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            raise
    if requested:
        log.warning("Deleting %s, as its database cannot be read to erase a part of it.", folder)
        shutil.rmtree(folder)


def _erase_in_copy(live: Database, folder: Path, requested: bool) -> None:
    with closing(connect(folder / DATABASE)) as db:
        with transaction(db):
            erasures.erase_again(db, erasures.erased_rows(live))
            if requested:
                _erase_absent_farmers(db, live)
                db.execute("DELETE FROM outbox")  # Receipts and tables of cases may wait in it.
        if due := erasures.due(db):
            remove_files(db, media := Media(folder), due)
            sweep_after_crash(db, media)
            if (scratch := folder / "models" / backups.SCRATCH).exists():
                shutil.rmtree(scratch)
            compact(db)
            with transaction(db):
                erasures.finish(db, due)


def _erase_absent_farmers(copy: Database, live: Database) -> None:
    """The same person can have another id in the copy, so ids alone would miss them."""
    for farmer_id, *address in copy.execute("SELECT id, channel, account FROM farmers").fetchall():
        if farmers.find(live, *address) is None:
            farmers.erase(copy, farmer_id)
