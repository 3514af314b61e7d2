import re

HEALTHY = "healthy"
NOT_RICE = "not_rice"
RICE_LABELS = (
    HEALTHY,
    "leaf_blast",
    "neck_blast",
    "brown_spot",
    "narrow_brown_spot",
    "sheath_blight",
    "bacterial_leaf_blight",
    "bacterial_leaf_streak",
    "bacterial_panicle_blight",
    "leaf_scald",
    "tungro",
    "false_smut",
    "downy_mildew",
    "stem_borer",
    "hispa",
    "leaf_folder",
    "brown_planthopper",
)
_BY_LETTERS = {label.replace("_", ""): label for label in (*RICE_LABELS, NOT_RICE)}


def display_name(label: str) -> str:
    return label.replace("_", " ").capitalize()


def canonical_label(spelling: str) -> str:
    """Reads "Brown Spot", "brownspot" and "brown-spot" alike. A new label becomes snake case."""
    words = re.split(r"[\s_-]+", spelling.strip().lower())
    return _BY_LETTERS.get("".join(words), "_".join(words))
