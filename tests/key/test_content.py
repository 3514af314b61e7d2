"""The shipped content, an operator's files over it, and the commands for both."""

import json

import pytest

from bot.cases.key import Evidence
from bot.cases.key.simulation import converse
from bot.content.language import _, languages, speaking, supported
from bot.content.loader import ContentError, content
from bot.content.names import name_of, picture_words
from bot.content.overrides import Follower, read_overrides
from inference.labels import RICE_LABELS

CRABS = """
[problems.crabs]
name = "Crabs"
group = "other_pests"
urgency = "medium"
now = ["Trap them."]
check = "Are there crabs?"
signs = "Cut seedlings."
cause = "Crabs."
next_season = "Plant older seedlings."
source = "Our district office"
stages = ["nursery"]
answers.plant_size = { gone = "always" }
answers.claws = { yes = "always" }
answers.part = { whole = "always" }

[questions.claws]
text = "Do you see crabs?"
default = { no = "always" }
options.yes = { text = "Yes", because = "there are crabs" }
options.no = { text = "No", because = "there are no crabs" }
"""


def po(*pairs):
    return "".join(f'msgid "{english}"\nmsgstr "{other}"\n\n' for english, other in pairs)


def test_the_table_has_a_chance_for_every_problem_question_and_option():
    table, questions = content().table(), content().questions
    assert len(table) == 46 and table.keys() >= set(RICE_LABELS)
    for label, rows in table.items():
        assert rows.keys() == questions.keys()
        for name, row in rows.items():
            assert list(row) == [*questions[name].choices, "unknown"]
            assert sum(row.values()) == pytest.approx(1) and min(row.values()) > 0, label


def test_every_option_fits_a_button_and_every_drastic_step_has_a_question_that_clears_it():
    assert all(len(y.text) <= 28 for x in content().questions.values() for y in x.options.values())
    assert all(x.confirmed_by for x in content().problems.values() if x.drastic)


def test_files_change_one_key_and_add_a_problem_that_the_key_then_finds(folder):
    (folder / "crabs.toml").write_text(CRABS, "utf-8-sig", newline="\r\n")
    (folder / "ours.toml").write_text('[problems.tungro]\nnow = ["Call us."]\ndrastic = ""')
    Follower(folder).refresh()
    tungro = content().problems["tungro"]
    assert (tungro.name, tungro.now, tungro.drastic) == ("Tungro", ("Call us.",), None)
    assert converse("crabs", Evidence(), lambda x: content().usual_answer("crabs", x)).right


def test_a_file_changes_a_threshold(folder):
    before = content().thresholds["rats"]
    (folder / "ours.toml").write_text("[thresholds.rats]\nlook_again_days = 9")
    Follower(folder).refresh()
    assert content().thresholds["rats"] == before.model_copy(update={"look_again_days": 9})


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("a.toml", "[problems.tungro\n", "line 1"),
        ("a.toml", "creatures = 3", "creatures"),
        ("a.toml", '[problem.tungro]\nname = "x"', "problem: Extra"),
        ("a.toml", '[problems.tungro]\nurgency = "soon"', "problems.tungro.urgency"),
        ("a.toml", '[problems.tungro]\nnow = ["Call us.", ""]', "problems.tungro.now.1"),
        ("a.toml", f"[problems.tungro]\nnow = {['x' * 200] * 3}", "problems.tungro: its advice"),
        ("a.toml", '[problems.crabs]\nname = "Crabs"', "problems.crabs.urgency"),
        ("a.toml", '[problems.rats.answers]\ntug = { up = "often" }', "rats.answers.tug: `up`"),
        ("a.toml", '[problems.rats.answers]\ntugs = { cut = "often" }', "rats.answers.tugs"),
        ("a.toml", '[problems.rats.answers]\ntug = { cut = "oft" }', "rats.answers.tug.cut"),
        ("a.toml", CRABS.replace('"always"', '"never"'), "problems.crabs.answers: names no sign"),
        ("a.toml", CRABS + "[problems.hispa]\ngroup = 'none'", "problems.hispa.group"),
        ("a.toml", '[questions.tug.options.x]\ntext = "X"\nbecause = "x"', "no drawing"),
        ("a.toml", "[thresholds.rat]\nlook_again_days = 3", "thresholds.rat"),
        ("thai.po", po(("Back", "กลับ")), "language's code"),
        ("th.po", po(("Signs: {text}", "{ข้อความ}")), '"Signs: {text}"'),
        ("th.po", po(("Signs: {text}", "{text")), '"Signs: {text}"'),
        ("th.po", po(("Back", "x" * 100)), "too long"),
        ("th.po", "Back = x", "th.po"),
    ],
    ids=range(19),
)
def test_a_fault_names_the_file_and_the_entry(folder, name, text, said):
    (folder / name).write_text(text, "utf-8")
    (folder / "z.toml").write_text('[problems.tungro]\ncause = "A virus."')
    with pytest.raises(ContentError) as refused:
        read_overrides(folder)
    assert any(
        line.startswith(str(folder / name)) and said in line
        for line in str(refused.value).splitlines()
    ), refused.value


def test_the_last_good_content_stays_live_across_a_restart_too(folder):
    follower, file = Follower(folder), folder / "ours.toml"
    file.write_text('[problems.rats]\nname = "Field rats"')
    follower.refresh()
    file.write_text('[problems.rats]\nname = "Rät"', "utf-16")
    follower.refresh()
    assert name_of("rats") == "Field rats" and "ours.toml: save it as UTF-8" in follower.fault

    read_overrides(folder / "nothing").use()
    assert name_of("rats") == "Rats"
    (restarted := Follower(folder)).refresh()
    assert name_of("rats") == "Field rats" and restarted.fault

    file.unlink()
    restarted.refresh()
    assert name_of("rats") == "Rats" and restarted.fault is None


def test_a_catalogue_adds_a_language_or_corrects_a_sentence(folder):
    with speaking("id"):
        untouched = _("Not sure")
    (folder / "th.po").write_text(po(("Healthy", "แข็งแรง")), "utf-8")
    (folder / "id.po").write_text(po(("Healthy", "Bugar")), "utf-8")
    (follower := Follower(folder)).refresh()
    assert (supported("th-TH"), languages()["th"]) == ("th", "ไทย")
    with speaking("th"):
        assert (_("Healthy"), _("Not sure")) == ("แข็งแรง", "Not sure")
        assert picture_words()["healthy"] == "Healthy"
    with speaking("id"):
        assert (_("Healthy"), _("Not sure")) == ("Bugar", untouched)

    (folder / "th.po").unlink()
    follower.refresh()
    with speaking("th"):
        assert _("Healthy") == "Healthy" and "th" not in languages()


def test_an_export_can_be_edited_and_put_back(paddyscan, folder, tmp_path):
    (folder / "crabs.toml").write_text(CRABS)
    out = tmp_path / "out"
    paddyscan("content", "export", out, "--language", "th", data=tmp_path)
    assert "Our district office" in (out / "review.html").read_text("utf-8")
    thai = (out / "locales/th.po").read_text("utf-8")
    edited = thai.replace('msgid "Crabs"\nmsgstr ""', 'msgid "Crabs"\nmsgstr "ปู"')
    (folder / "th.po").write_text(edited, "utf-8")
    (out / "shipped").rename(folder / "copies")
    assert read_overrides(folder).translations == {"th": {"Crabs": "ปู"}}

    assert "46 problems" in paddyscan("content", "check", data=tmp_path).stdout
    (folder / "crabs.toml").write_text(CRABS.replace("nursery", "seed"))
    refused = paddyscan("content", "check", data=tmp_path, expect=2)
    assert "crabs.toml: problems.crabs.stages" in refused.stderr


def test_dialogues_are_measured_on_a_folder_of_photos(paddyscan, toy_data, toy_dataset, tmp_path):
    options = ("--split", "val", "--slips", 0, "--dialogues", 10, "--out", tmp_path)
    paddyscan("evaluate", "dialogue", toy_dataset, *options, data=toy_data)
    figures = json.loads((tmp_path / "dialogue.json").read_text("utf-8"))
    assert figures["trials"]["photos"]["right"] > 0.9
    assert figures["trials"]["no photo"]["wrong"] == 0
    assert ["salinity", "drought", "soil"] in figures["close_pairs"]
