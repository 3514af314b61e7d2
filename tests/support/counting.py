"""Steps of a count, as a farmer takes them."""

from tests.support.chat import buttons, photo_result

SPEND = "Do I need to spend money?"
TILLERING = "Making new shoots"


def start_count(farmer, label="brown_planthopper", stage=TILLERING, days_ago=0):
    card = farmer.scans(photo_result(label), days_ago=days_ago)
    return farmer.taps(farmer.taps(card, SPEND), stage)


def tap_number(farmer, card, number):
    return farmer.taps(card, [x.text.rstrip("%") for x in buttons(card)].index(str(number)))


def give_total(farmer, card, total):
    farmer.taps(card, "one total")
    return farmer.says(str(total))


def pass_days(db, days):
    """Makes everything so far that much older."""
    times = {
        "cases": ("created", "answered"),
        "counts": ("created", "finished"),
        "follow_ups": ("asked", "answered"),
    }
    for table, columns in times.items():
        for column in columns:
            db.execute(f"UPDATE {table} SET {column} = {column} - ?", [days * 86400])
