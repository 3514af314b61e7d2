"""Writing to one farmer or to many, from the console."""

from storage import case_messages
from tests.support.chat import Chatter, creature_result, photo_result, words
from tests.support.counting import give_total, start_count


async def test_a_question_goes_out_and_its_reply_comes_back_as_text(officer, farmer):
    farmer.taps(farmer.scans(photo_result("hispa")), "expert")
    await officer.post("/cases/1/talk", text="Which leaves?")
    assert "Which leaves?" in words(farmer.inbox()[-1])
    assert (await officer.get("/cases?state=asked")).cases == []
    farmer.says("<b>Old</b> ones")
    assert (await officer.get("/cases?state=asked")).cases == [1]
    page = await officer.get("/cases/1")
    assert "Which leaves?" in page.text and "<b>Old</b> ones" in page.text


async def test_a_farmer_who_never_replied_still_hears_the_verdict_and_its_note(officer, farmer):
    farmer.scans(photo_result("hispa"))
    assert (await officer.post("/cases/1/talk", text="Too soon", kind="note")).status == 400
    await officer.post("/cases/1/talk", text="Which leaves?")
    farmer.inbox()
    await officer.judge(1, "hispa")
    assert "Hispa" in words(farmer.inbox()[-1])
    await officer.post("/cases/1/talk", text="Clip the tips.", kind="note")
    assert "Clip the tips." in words(farmer.inbox()[-1])
    for text in (" ", "x" * 501):
        assert (await officer.post("/cases/1/talk", text=text)).status == 400


async def test_a_voice_note_can_be_played(officer, farmer, context):
    farmer.scans(photo_result("hispa"))
    case_messages.add(context.db, farmer.farmer.id, 1, "voice", job_id=7)
    assert "still arriving" in (await officer.get("/cases/1")).text
    case_messages.store_voice(context.db, 7, stem := context.media.new_stem(farmer.farmer.id), 2)
    context.media.path(f"{stem}.mp3").write_text("sound")
    assert f'<audio src="/admin/media/{stem}.mp3"' in (await officer.get("/cases/1")).source
    assert (await officer.get(f"/media/{stem}.mp3")).source == "sound"


async def test_a_message_is_previewed_with_its_readers_and_sent_once(officer, context):
    near, well, far = people = [Chatter(context, 101 + n) for n in range(3)]
    for person, latitude, label in (
        (near, 24.5, "hispa"),
        (well, 24.5, "healthy"),
        (far, 25, "hispa"),
    ):
        person.has_field("Home", latitude, 89.5)
        person.scans(photo_result(label))
    assert "3 farmers would read" in (await officer.post("/messages", text="Hello")).text
    preview = await officer.post("/messages", text="Come at 9", area="24.5,89.5", label="hispa")
    assert "1 farmer would read" in preview.text and near.inbox() == []
    sent, again = [await officer.post(preview.action("messages/")) for _ in range(2)]
    assert "1 reader" in sent.text and again.status == 400
    assert [[x.text for x in person.inbox()] for person in people] == [["Come at 9"], [], []]


async def test_an_admin_settles_a_proposed_warning_on_the_overview(visitor, officer, context):
    for number in range(3):
        (person := Chatter(context, 101 + number)).has_field("Home", 25.75, 89.28)
        person.taps(person.scans(photo_result("hispa")), 0)
    context.db.execute("UPDATE farmers SET alerts = 1")
    assert "outbreak" not in (await (await visitor("expert")).get()).text
    page = await officer.get()
    assert "Possible outbreak: Hispa · Rangpur" in page.text
    page = await officer.post(page.action("outbreaks"), warn="yes")
    assert "Warned 3 farmers" in page.text and "outbreak" not in page.text
    assert "Found in your area: Hispa" in words(person.inbox()[-1])


async def test_a_note_goes_with_the_verdict_that_it_was_written_for(officer, farmer):
    farmer.scans(photo_result("hispa"))
    await officer.judge(1, "hispa")
    await officer.post("/cases/1/talk", text="Clip the tips.", kind="note")
    await officer.judge(1, "tungro")
    told = words(farmer.inbox()[-1])
    assert "Tungro" in told and "Clip the tips." not in told


async def test_the_same_verdict_again_closes_a_question_and_is_told_once(officer, farmer):
    farmer.scans(photo_result("hispa"))
    await officer.judge(1, "hispa")
    await officer.post("/cases/1/talk", text="Has it spread?")
    farmer.says("No")
    for _ in range(2):
        await officer.judge(1, "hispa")
    assert len(farmer.inbox()) == 1
    assert farmer.scans(photo_result("tungro")).title == "Tungro" and farmer.case.id == 2


async def test_a_case_shows_its_creature_and_its_count(officer, farmer):
    give_total(farmer, start_count(farmer), 400)
    name = farmer.scans(creature_result("spider")).title
    assert "20 per hill" in (await officer.get("/cases/1")).text
    assert name in (await officer.get("/cases/2")).text
    assert name in (await officer.get("/cases")).text
