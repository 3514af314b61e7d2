from itertools import combinations
from string import Formatter

import pytest
from fontTools.ttLib import TTFont

from bot.channels.telegram.rendering import utf16_length
from bot.content.catalogues import read_catalogue, sentences
from bot.content.language import LANGUAGES, _, speaking
from bot.content.loader import content
from bot.content.names import picture_words
from inference.labels import RICE_LABELS
from inference.media.lettering import font_file, plate
from tests.support.chat import Chatter, buttons, clip_result, photo_result, words

TRANSLATED = sorted(LANGUAGES.keys() - {"en"})
CHART_WORDS = ("Number of scans", "Confirmed by a person", "Model only", "The period before")


def _slots(sentence):
    commands = {f"/{x}" for x in ("settings", "export", "forget", "report", "field", "help")}
    names = {name for _, name, _, _ in Formatter().parse(sentence) if name}
    return names | {command for command in commands if command in sentence}


@pytest.fixture(scope="module")
def wanted():
    return sentences()


@pytest.mark.parametrize("language", TRANSLATED)
def test_catalogues_are_complete(language, wanted):
    catalogue = read_catalogue(language)
    assert "odel-written" in catalogue.header_comment
    translations = {x.id: x.string for x in catalogue if x.id and not x.fuzzy}
    assert translations.keys() == set(wanted)
    for sentence, translation in translations.items():
        assert translation and _slots(translation) == _slots(sentence), sentence
    for first, second in combinations(content().problems.values(), 2):
        assert translations[first.name] != translations[second.name]


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_answer_fits_under_its_picture(context, language):
    farmer = Chatter(context, 101, language=language)
    farmer.says("/field " + "ক" * 40)
    cards = [farmer.scans(clip_result(*RICE_LABELS[1:11]))]
    for label in RICE_LABELS:
        cards.append(farmer.scans(photo_result(label, "hispa", "tungro", verdict="unsure")))
        cards.append(farmer.taps(farmer.scans(clip_result(label)), -1))
    for card in cards:
        assert utf16_length(words(card)) <= 1024
        assert all(len(button.action.encode()) <= 64 - 12 for button in buttons(card))


@pytest.mark.parametrize("language", LANGUAGES)
def test_fonts_have_every_letter_that_pictures_show(language):
    with speaking(language):
        texts = [*picture_words().values(), *map(_, CHART_WORDS)]
    letters = {path: TTFont(path).getBestCmap() for path in set(map(font_file, texts))}
    for text in texts:
        assert all(ord(x) in letters[font_file(text)] for x in f"{text}: 0123456789%"), text


@pytest.mark.parametrize(("joined", "apart"), [("ক্ষ", "কষ"), ("क्ष", "कष")])
def test_conjuncts_are_shaped_into_one_letter(joined, apart):
    assert plate(joined, 80, (0, 0, 0)).shape[1] < 0.9 * plate(apart, 80, (0, 0, 0)).shape[1]


def test_language_follows_telegram_until_it_is_chosen(context):
    def report(language):
        return Chatter(context, 101, language=language).says("/report").text

    with speaking("zh"):
        chinese = _("No scans in this period.")
    assert report("fr") == "No scans in this period."
    assert report("zh-hans") == report(None) == chinese != "No scans in this period."
    farmer = Chatter(context, 101)
    farmer.taps(farmer.says("/language"), "中文")
    assert report("en") == chinese
