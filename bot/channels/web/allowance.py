"""Bounds the files that come from one network address, as a browser can change its cookie.

A whole village may share an address, so it gets the hourly limit of many farmers. Browsers that
have been known for a day count apart from new ones, so a flood of new cookies cannot lock them out.
Addresses are held only in memory, for an hour.
"""

import time
from collections import Counter, deque
from ipaddress import ip_address, ip_network

from aiohttp import web

from bot.channels.web.access import Rejection, sender
from bot.chat.context import WEB
from bot.config.settings import is_loopback
from bot.jobs.service import Service
from storage import farmers

FARMERS_PER_ADDRESS = 20
KNOWN_AFTER_SECONDS = 86400
_HOUR = 3600
Group = tuple[str, bool]
"""An address, and whether the browser is a known one."""


class Allowance:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._taken: deque[tuple[float, Group]] = deque()
        self._counts: Counter[Group] = Counter()

    async def take(self, request: web.Request, files: int) -> None:
        """Programs have no limit. A browser that drops its cookie still sends an `Origin`."""
        channel, account = sender(request)
        if channel != WEB and "Origin" not in request.headers:
            return
        farmer = await self._service.store.read(farmers.find, WEB, account)
        known = farmer is not None and time.time() - farmer.created > KNOWN_AFTER_SECONDS
        group, now = (address_of(request), known), time.monotonic()
        while self._taken and self._taken[0][0] < now - _HOUR:
            self._counts -= Counter([self._taken.popleft()[1]])
        if self._counts[group] + files > FARMERS_PER_ADDRESS * self._service.settings.hourly_scans:
            raise Rejection(429, "Too many files have come from your network in one hour.")
        self._taken.extend([(now, group)] * files)
        self._counts[group] += files


ALLOWANCE = web.AppKey("allowance", Allowance)


def address_of(request: web.Request) -> str:
    """Only a proxy on this machine is believed. One IPv6 subscriber has a whole /64 network."""
    peer = request.remote or ""
    forwarded = ",".join(request.headers.getall("X-Forwarded-For", ())).rpartition(",")[2].strip()
    try:
        address = ip_address(forwarded if forwarded and is_loopback(peer) else peer)
    except ValueError:
        return peer
    if address.version == 4:
        return str(address)
    return str(address.ipv4_mapped or ip_network((int(address), 64), strict=False))
