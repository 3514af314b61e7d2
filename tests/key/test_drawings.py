"""The drawings match the key's questions, are safe to serve, and make a numbered picture."""

import re
import tomllib
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest

from bot.content.drawings import DRAWINGS, drawing_path
from bot.content.drawings.sheet import GAP, NUMBER_HEIGHT, SIDE, numbered_sheet, rendered
from inference.media.lettering import INK, plate

QUESTIONS = tomllib.loads((DRAWINGS.parent / "questions.toml").read_text("utf-8"))["questions"]
NAMES = {
    name: [f"{name}/{option}" for option in question["options"]]
    for name, question in QUESTIONS.items()
    if question.get("drawings")
}
FILES = sorted(DRAWINGS.rglob("*.svg"))
SHAPES = {"svg", "g", "defs", "use", "clipPath", "path", "circle", "ellipse", "rect"}
GRADIENTS = {"linearGradient", "radialGradient", "stop"}


def test_each_option_has_its_drawing_and_each_drawing_its_option():
    wanted = {DRAWINGS / f"{name}.svg" for names in NAMES.values() for name in names}
    assert set(FILES) == wanted


@pytest.mark.parametrize("question", NAMES)
def test_the_drawings_of_a_question_show_something_and_differ(question):
    pictures = {name: rendered(name)[::4, ::4].astype(int) for name in NAMES[question]}
    for name, picture in pictures.items():
        assert picture.std(axis=(0, 1)).max() > 20, f"{name} is blank"
    for one, other in combinations(pictures, 2):
        changed = np.abs(pictures[one] - pictures[other]).max(axis=2) > 40
        assert changed.mean() > 0.01, f"{one} looks like {other}"


def test_drawings_are_small_squares_of_shapes_with_no_text_script_style_or_link():
    for path in FILES:
        assert path.stat().st_size < 3000, path
        root = ElementTree.parse(path).getroot()
        assert root.get("viewBox") == "0 0 100 100", path
        own_parts = {f"#{element.get('id')}" for element in root.iterfind(".//*[@id]")}
        for element in root.iter():
            assert element.tag.removeprefix("{http://www.w3.org/2000/svg}") in SHAPES | GRADIENTS
            for attribute, value in element.items():
                assert not attribute.startswith(("on", "style")), path
                links = [value] if "href" in attribute else re.findall(r"url\((.*?)\)", value)
                assert own_parts.issuperset(links), path


def test_a_drawing_is_found_by_its_name():
    assert drawing_path("spot_shape/eye") == DRAWINGS / "spot_shape" / "eye.svg"


@pytest.mark.parametrize(
    "name",
    ["", "spot_shape", "spot_shape/unknown", "stage/../spot_shape/eye", "../advice.toml", "a/\0"],
)
def test_any_other_name_is_no_drawing(name):
    assert drawing_path(name) is None
    with pytest.raises(LookupError, match="no drawing named"):
        numbered_sheet([name])


@pytest.mark.parametrize("count", [2, 3, 5])
def test_the_sheet_numbers_the_drawings_in_reading_order(count):
    names = NAMES["stage"][:count]
    sheet = numbered_sheet(names)
    corners = [(GAP + row * (SIDE + GAP), x) for row in range(3) for x in (GAP, 2 * GAP + SIDE)]
    for number, (name, (top, left)) in enumerate(zip(names, corners, strict=False), 1):
        cell = sheet[top : top + SIDE, left : left + SIDE]
        label = plate(str(number), NUMBER_HEIGHT, INK)
        assert np.array_equal(cell[:NUMBER_HEIGHT, : label.shape[1]], label)
        assert np.array_equal(cell[NUMBER_HEIGHT:], rendered(name)[NUMBER_HEIGHT:])
    assert len(sheet) == top + SIDE + GAP


def test_a_sheet_is_drawn_once_and_no_caller_can_spoil_it():
    sheet = numbered_sheet(NAMES["ooze"])
    assert numbered_sheet(list(NAMES["ooze"])) is sheet
    assert not sheet.flags.writeable
