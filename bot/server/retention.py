"""Keeps the media folder within PADDYSCAN_MEDIA_GB. The database's rows always stay."""

import logging
import time
from contextlib import closing

from bot.config.settings import Settings
from bot.retraining import examples
from storage import case_messages, scans
from storage.database import connect
from storage.media import Media

log = logging.getLogger(__name__)
FRESH_SECONDS = 3600
"""A newer file may still be on its way to its farmer."""


def trim_media(settings: Settings) -> None:
    """Deletes the oldest files, but none that retraining reads or that somebody waits on."""
    assert settings.media_gb
    media = Media(settings.data)
    with closing(connect(settings.database)) as db:
        wanted = examples.files_in_use(db, media)
        awaited = scans.awaited_stems(db) | case_messages.awaited_stems(db)
    stored = media.by_stem()
    excess = sum(x.bytes for files in stored.values() for x in files) - settings.media_gb * 10**9
    for stem, files in sorted(stored.items(), key=lambda item: max(x.written for x in item[1])):
        if excess <= 0 or max(x.written for x in files) > time.time() - FRESH_SECONDS:
            break
        for file in files:
            if stem not in awaited and file.path not in wanted:
                file.path.unlink(missing_ok=True)
                excess -= file.bytes
    if excess > 0:
        log.warning("Files that are still needed exceed PADDYSCAN_MEDIA_GB by %d bytes.", excess)
