"""Uses the console over HTTP, as a browser without JavaScript would."""

import html
import re

import aiohttp
from yarl import URL


class Shown:
    def __init__(self, response, source):
        self.status, self.url, self.headers = response.status, response.url, response.headers
        self.source = source
        self.text = " ".join(html.unescape(re.sub(r"<[^>]*>", " ", source)).split())

    def values(self, name):
        return re.findall(rf'name="{re.escape(name)}" value="([^"]*)"', self.source)

    def action(self, part):
        actions = map(html.unescape, re.findall(r'action="([^"]*)"', self.source))
        return next(action for action in actions if part in action)

    @property
    def cases(self):
        return [int(x) for x in re.findall(r'href="/admin/cases/(\d+)', self.source)]


class Officer:
    def __init__(self, address):
        self.http = aiohttp.ClientSession(address, cookie_jar=aiohttp.CookieJar(unsafe=True))
        self.token = ""

    async def sign_in(self, link):
        page = await self.send("POST", URL(link).path)
        self.token = next(iter(page.values("token")), "")
        return page

    async def send(self, method, path, **options):
        address = path if path.startswith("/admin") else f"/admin{path}"
        async with self.http.request(method, address, **options) as response:
            return Shown(response, (await response.read()).decode(errors="replace"))

    async def get(self, path=""):
        return await self.send("GET", path)

    async def post(self, path, **fields):
        lists = {name: x if isinstance(x, list) else [x] for name, x in fields.items()}
        data = [(name, str(x)) for name, values in lists.items() for x in values]
        return await self.send("POST", path, data=[("token", self.token), *data])

    async def upload(self, path):
        form = aiohttp.FormData()
        form.add_field("file", path.read_bytes(), filename=path.name)
        return await self.send("POST", f"/imports?token={self.token}", data=form)

    async def judge(self, case_id, label):
        page = await self.get(f"/cases/{case_id}")
        return await self.post(page.action("verdict"), seen=page.values("seen")[0], label=label)
