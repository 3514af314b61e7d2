"""What the names of classes, splits and folders in other people's data mean."""

import re
import unicodedata
from collections.abc import Mapping
from functools import cache

from inference.labels import NOT_RICE, RICE_LABELS, canonical_label

SPLITS = ("train", "val", "test")
SKIP = "skip"
"""Mapping a name to this leaves its photos and boxes out."""
UNLABELLED = "unlabelled"
"""The name under which photos with no label and no box can be mapped."""

_SPLIT_SPELLINGS = {"training": "train", "valid": "val", "validation": "val", "testing": "test"}
_PLAIN_FOLDER_WORDS = re.compile(
    r"(jpeg)?images?|imgs?|photos?|pictures?|data(set)?s?|labels?|labell?ed|annotations?|"
    r"instances|obj|set|default"
)
_SYMPTOMS = dict.fromkeys(
    ("dead_heart", "white_head", "black_stem_borer", "white_stem_borer", "yellow_stem_borer"),
    "stem_borer",
)
# Only names that public rice sets use for one thing. "Blight" and "smut" are for the user to map.
_SYNONYMS = {
    "healthy": ("normal", "healthy_leaf", "healthy_rice_leaf", "healthy_plant"),
    "leaf_blast": ("blast",),
    "bacterial_leaf_blight": ("bacterial_blight", "blb"),
    "narrow_brown_spot": ("narrow_brown_leaf_spot",),
    "leaf_folder": ("leaf_roller",),
    "brown_planthopper": ("bph",),
    "sulphur_shortage": ("sulfur_deficiency", "sulphur_deficiency"),
    **{
        f"{nutrient}_shortage": (f"{nutrient}_deficiency",)
        for nutrient in ("nitrogen", "phosphorus", "potassium", "zinc")
    },
    SKIP: (UNLABELLED, "unlabeled"),
}


class Names:
    """Turns a set's class names into labels, and remembers those that it changed."""

    def __init__(self, chosen: Mapping[str, str]) -> None:
        """`chosen` maps more names to labels, and overrules the usual meanings."""
        meanings = {
            **{label: label for label in (*RICE_LABELS, NOT_RICE)},
            **{name: label for label, names in _SYNONYMS.items() for name in names},
            **_SYMPTOMS,
            **chosen,
        }
        self._labels = {_letters(name): canonical_label(x) for name, x in meanings.items()}
        self.renamed: dict[str, str] = {}

    def known(self, name: str) -> str | None:
        letters = _letters(name)
        bare = letters.removeprefix("rice").removesuffix("disease")
        return self._labels.get(letters) or self._labels.get(bare)

    def label(self, name: str) -> str:
        label = self.known(name) or canonical_label(name)
        if label != SKIP and _letters(label) != _letters(name):
            self.renamed[name] = label
        return label


def symptom_named(name: str, label: str) -> str:
    """The finer class, if `name` is one of `label`'s."""
    symptom = canonical_label(name)
    return symptom if _SYMPTOMS.get(symptom) == label else ""


@cache
def split_named(text: str) -> str:
    """Reads "Validation", "train_images", "test2017" and "instances_val". Else it is empty."""
    word = "".join(_telling_words(text))
    split = _SPLIT_SPELLINGS.get(word, word)
    return split if split in SPLITS else ""


@cache
def is_plain_folder(name: str) -> bool:
    """Like "images" or "Annotations": it says what kind of file is inside, and no more."""
    return not _telling_words(name) and bool(_PLAIN_FOLDER_WORDS.search(name.lower()))


def _telling_words(text: str) -> list[str]:
    return [x for x in re.split(r"[\s\d_.-]+", text.lower()) if not _is_filler(x)]


def _is_filler(word: str) -> bool:
    return not word or bool(_PLAIN_FOLDER_WORDS.fullmatch(word))


def _letters(name: str) -> str:
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).lower())
