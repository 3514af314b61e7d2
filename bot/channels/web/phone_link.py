"""Shows the page's address as a QR code, for a phone's camera to read off the terminal."""

import socket
import sys
from ipaddress import IPv4Address, IPv4Network

import psutil
import segno
from yarl import URL

from bot.config.settings import Settings, is_loopback

_EVERY_ADDRESS = ("0.0.0.0", "::")
# Home routers give out the first, and containers' own networks mostly the last.
_LOCAL_NETWORKS = [IPv4Network(x) for x in ("192.168.0.0/16", "10.0.0.0/8", "172.16.0.0/12")]


def show_phone_link(settings: Settings, port: int) -> None:
    """The code holds the key, so it goes only to a terminal and never into a log."""
    if not sys.stdout.isatty():
        return
    if link := phone_link(settings, port):
        print(f"Point a phone's camera at this to open {link.with_query(None)}")
        segno.make_qr(str(link)).terminal(compact=True)
    else:
        print("To open it on a phone, set PADDYSCAN_HOST=0.0.0.0 and PADDYSCAN_KEY.")


def phone_link(settings: Settings, port: int) -> URL | None:
    """None if no phone can reach this server."""
    host = _local_address() if settings.host in _EVERY_ADDRESS else settings.host
    if settings.public_url:
        link = URL(str(settings.public_url))
    elif host and not is_loopback(host):
        link = URL.build(scheme="http", host=host, port=port, path="/")
    else:
        return None
    return link.with_query(key=settings.key.get_secret_value()) if settings.key else link


def _local_address() -> str | None:
    running = [name for name, status in psutil.net_if_stats().items() if status.isup]
    own = [
        IPv4Address(x.address)
        for name, addresses in psutil.net_if_addrs().items()
        for x in addresses
        if name in running and x.family == socket.AF_INET
    ]
    return next((str(x) for network in _LOCAL_NETWORKS for x in own if x in network), None)
