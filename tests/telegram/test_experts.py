"""The flows between several people, which the page cannot show."""

from tests.support import toys
from tests.support.bot_api import Person
from tests.support.chat import ADMIN


async def test_a_farmer_asks_an_expert_and_gets_the_verdict_and_a_note(serve, api, rina):
    admin = Person(api, ADMIN)
    async with serve():
        photo = rina.upload(toys.photo("brown_spot"))
        card = await rina.changes(await rina.reads(), "expert")
        assert "An expert will look at this" in card.text
    async with serve():
        assert "Only admins" in (await rina.says("/review")).text
        review = await admin.says("/review")
        assert "Rina" in review.text and review.file == card.file
        await admin.changes(review, "Sheath blight")
        verdict = await rina.reads()
        assert verdict.text.startswith("Sheath blight") and "An expert says so." in verdict.text
        assert verdict.reply_to == photo and verdict.file != card.file

        await admin.says("Drain the field for <2 days>")
        assert "Drain the field for <2 days>" in (await rina.reads()).text
        assert (await rina.changes(card, 0)).text.startswith("Sheath blight")
        assert "Sheath blight: 1" in (await rina.says("/report")).text
        assert "No case is waiting" in (await admin.says("/review")).text


async def settle(api, user_id, latitude):
    farmer = Person(api, user_id, name=f"Farmer{user_id}")
    farmer.send(location={"latitude": latitude, "longitude": 90.0})
    farmer.send(text="/help")  # Its answer marks the end of the replies to the location.
    while "Go close" not in (await farmer.reads()).text:
        pass
    return farmer


async def test_neighbours_who_opted_in_are_warned_of_an_outbreak_once_an_admin_agrees(server, api):
    admin = Person(api, ADMIN)
    near, far, not_asking = [await settle(api, *x) for x in ((1001, 24), (1002, 25), (1003, 24))]
    for farmer in (near, far):
        await farmer.changes(await farmer.says("/settings"), "Warn")
    for number in range(3):
        assert admin.unread() == []
        witness = await settle(api, 101 + number, 24 + number / 100)
        await witness.changes(await witness.shows(toys.photo("brown_spot")), 0)
    proposal = await admin.reads()
    assert "Possible outbreak: Brown spot" in proposal.text and near.unread() == []

    yes = proposal.action("Yes")
    assert "Farmers warned: 1" in (await admin.changes(proposal, "Yes")).text
    assert "already decided" in await admin.taps(proposal, None, yes)
    warning = await near.reads()
    assert "Found in your area: Brown spot" in warning.text and "Farmer1" not in warning.text
    for farmer in (near, far, not_asking):
        assert "Go close" in (await farmer.says("/help")).text
