"""Reads answers to the yes-or-no checks of release 0.3.0 as answers to the key."""

_SAME_AS = {
    ("ooze", "yes"): ("ooze", "cloudy"),
    ("ooze", "no"): ("ooze", "clear"),
    ("tug", "yes"): ("tug", "slides"),
    ("pointed_ends", "yes"): ("spot_shape", "eye"),
    ("round_spots", "yes"): ("spot_shape", "round"),
    ("glowing_lines", "yes"): ("lines", "glowing"),
    ("dark_lines", "yes"): ("lines", "dark"),
    ("neck_band", "yes"): ("neck", "band"),
    ("green_stalk", "yes"): ("neck", "green"),
    ("waterline", "yes"): ("stem_marks", "pale_low"),
    ("bands", "yes"): ("leaf_edge", "bands"),
    ("patches", "yes"): ("leaf_colour", "orange"),
    ("balls", "yes"): ("heads", "balls"),
    ("twisted_leaf", "yes"): ("leaf_shape", "twisted"),
    ("scrapes", "yes"): ("top_insects", "spiny"),
    ("fold", "yes"): ("leaf_shape", "folded"),
    ("tap", "yes"): ("base_insects", "brown"),
}


def from_yes_no(check: str, answer: str) -> tuple[str, str] | None:
    """The question and option that say the same. Most noes leave several options open."""
    return _SAME_AS.get((check, answer))
