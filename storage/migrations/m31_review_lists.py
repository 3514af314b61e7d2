from sqlite_utils import Database

from storage.migrations import migrations

_STATEMENTS = (
    "ALTER TABLE reviews ADD COLUMN ruled_out TEXT NOT NULL DEFAULT ''",
    # Every answered case now has a row, whether or not there was an expert when it came.
    """
    INSERT OR IGNORE INTO reviews (case_id, sampled, doubt, queued, done)
    SELECT id, id % 20 = 0 AND verdict IS NOT NULL,
        CASE WHEN farmer_agreed = 0 THEN confidence WHEN verdict = 'unsure' THEN 1 - confidence
            ELSE 0 END,
        created, (SELECT max(created) FROM events WHERE case_id = cases.id AND action = 'review')
    FROM cases WHERE answered
    """,
    "CREATE INDEX reviews_to_teach ON reviews (doubt) WHERE done IS NULL AND NOT sampled",
    "CREATE INDEX reviews_asked ON reviews (urgent DESC, queued) WHERE done IS NULL AND asked",
    "CREATE INDEX reviews_sampled ON reviews (case_id) WHERE sampled",
    "CREATE INDEX reviews_done ON reviews (done) WHERE done IS NOT NULL",
    "CREATE INDEX findings_label ON findings (label, case_id)",
    "CREATE INDEX findings_reviewed ON findings (case_id, label) WHERE basis = 'expert'",
    "CREATE INDEX cases_unsure ON cases (label) WHERE verdict = 'unsure'",
)


@migrations()
def review_lists(db: Database) -> None:
    for statement in _STATEMENTS:
        db.execute(statement)
