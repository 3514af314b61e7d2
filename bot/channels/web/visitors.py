"""Which farmer is at a browser."""

from aiohttp import web

from bot.channels.web.access import Rejection, incoming, sender
from bot.chat.context import WEB
from bot.chat.conversation import recognise
from bot.chat.messages import Stray
from bot.jobs.service import Service
from storage import farmers
from storage.farmers import Farmer


async def visitor(request: web.Request, service: Service) -> Farmer:
    """Made if they are new. They get no greeting, as the page has its own first screen."""
    if sender(request)[0] != WEB:
        raise Rejection(403, "This page needs its cookie. Allow cookies and open it again.")
    farmer = await service.store.read(farmers.find, *sender(request))
    newcomer = incoming(request, Stray())
    farmer = farmer or await service.transact(lambda context: recognise(context, newcomer))
    assert farmer  # Only Telegram has invitations.
    return farmer
