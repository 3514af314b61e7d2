"""The page's own words, which its templates and scripts show by name."""

from typing import Any

from bot.chat.handlers import welcome
from bot.content.language import _, speaking


def page_words(language: str) -> dict[str, Any]:
    with speaking(language):
        return {
            "welcome": _("Take a photo of the sick plant."),
            "close": _("Go close"),
            "daylight": _("Use daylight"),
            "still": _("Hold still"),
            "kept": _("We keep your photos and answers, also for training. You can erase them."),
            "describe": _("Describe the problem"),
            "camera": _("Take a photo"),
            "film": _("Film"),
            "choose": _("Choose"),
            "report": _("Report"),
            "menu": _("Menu"),
            "type": _("Type here"),
            "send": _("Send"),
            "listen": _("Listen"),
            "cancel": _("Cancel"),
            "retry": _("Try again"),
            "sending": _("Sending…"),
            "waiting": _("Waiting. It is saved on this phone."),
            "keepOpen": _("Waiting. Keep this page open."),
            "working": _("Looking at it…"),
            "offline": _("No connection. You can still take photos. They will be sent later."),
            "serverDown": _("The server is not answering. Your photos will be sent later."),
            "noCookies": _("This page needs cookies. Allow them and open it again."),
            "tooLarge": _("This is too large. Send a shorter clip."),
            "tooMany": _("That is a lot of files in one hour. Please send this one again later."),
            "failed": _("Something went wrong on my side. Please try again later."),
            "erased": _("All your data is erased."),
            "noLocation": _(
                "This browser will not give your location. Type it, like 23.81, 90.41."
            ),
            "needsKey": _("Type the key that your adviser gave you."),
            "wrongKey": _("That is not the right key."),
            "open": _("Open"),
            "commands": {name: _(words) for name, words in welcome.commands_for(None).items()},
        }
