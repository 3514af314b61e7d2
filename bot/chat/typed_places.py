"""Reads coordinates as a farmer types or pastes them."""

import re
import warnings
from urllib.parse import unquote_plus

from geopy import Point

from bot.chat.messages import Place

_PAIR = r"(-?\d{1,2}\.\d+)(?:,\s*|!4d|&mlon=|/)(-?\d{1,3}\.\d+)"
# A pin comes before the middle of the map, which a link also holds.
_IN_LINKS = (rf"(?:!3d|[?&](?:q|query|mlat)=(?:loc:)?){_PAIR}", rf"[@=/:]{_PAIR}")
_DECIMAL_COMMAS = r"(?<![\d.,])(\d{1,3}),(\d+)(?![.\d])"


def place_in(text: str) -> Place | None:
    if re.search(r"https?://|geo:", text):
        pair = next(filter(None, (re.search(x, unquote_plus(text)) for x in _IN_LINKS)), None)
        text = ", ".join(pair.groups()) if pair else ""
    elif len(re.findall(_DECIMAL_COMMAS, text)) == 2:
        text = re.sub(_DECIMAL_COMMAS, r"\1.\2", text)
    # Whole degrees are 100 km apart, so they are more likely a slip than a field.
    if len(text) > 80 or len(re.findall(r"\d\.\d+|\d°\s*\d", text)) < 2:
        return None
    if any(float(degrees) > 180 for degrees in re.findall(r"\d+\.\d+", text)):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):  # It warns of what it then refuses.
            point = Point(text.upper().strip("() "))
    except ValueError:
        return None
    return Place(point.latitude, point.longitude)
