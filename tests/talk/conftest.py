import pytest

from storage import case_messages


@pytest.fixture
def said(context):
    def of(case):
        return [(x.kind, x.text) for x in case_messages.of_case(context.db, case.id)]

    return of


@pytest.fixture
def wait(context):
    """Makes all that has happened so many hours older."""

    def hours(count):
        times = {
            "cases": ("created", "last_arrival"),
            "events": ("created",),
            "case_messages": ("created",),
            "broadcasts": ("created",),
            "farmers": ("awaiting_since",),
        }
        for table, columns in times.items():
            earlier = ", ".join(f"{x} = {x} - {count * 3600}" for x in columns)
            context.db.execute(f"UPDATE {table} SET {earlier}")

    return hours
