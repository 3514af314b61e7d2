"""The wheel holds all that it needs to work away from the checkout."""

import json
import subprocess
import sys
from pathlib import Path

import aiohttp

from inference.models.registry import SHIPPED, version_of
from tests.support import toys


async def test_an_installed_wheel_scans_and_serves(launch, tmp_path, monkeypatch):
    pip, site = (sys.executable, "-m", "pip", "--quiet"), tmp_path / "site"
    checkout = Path(__file__).parents[1]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, checkout], check=True)
    (wheel,) = tmp_path.glob("paddyscan-*.whl")
    subprocess.run([*pip, "install", "--no-deps", "--target", site, wheel], check=True)
    monkeypatch.setenv("PYTHONPATH", str(site))
    where = (
        "import bot, inference, storage; print(bot.__file__, inference.__file__, storage.__file__)"
    )
    found = subprocess.check_output([sys.executable, "-c", where], cwd=tmp_path, text=True)
    assert found.count(str(site)) == 3

    (tmp_path / "a.jpg").write_bytes(toys.photo("not_rice", 0))
    scan = [site / "bin/paddyscan", "scan", "a.jpg", "--json", "--out", "out"]
    monkeypatch.setenv("PADDYSCAN_DATA", str(tmp_path / "data"))
    result = json.loads(subprocess.check_output(scan, cwd=tmp_path))
    assert result["model"] == version_of(SHIPPED / "photo.safetensors")
    assert result["verdict"] == "not_rice" and (tmp_path / result["output"]).exists()

    address = (await (await launch("serve")).logs("Ready at")).split()[-1]
    jar = aiohttp.CookieJar(unsafe=True)
    async with aiohttp.ClientSession(address, cookie_jar=jar, raise_for_status=True) as http:
        assert "page.js" in await (await http.get("/")).text()
        await http.get("/static/page.js")
        chat = await (await http.get("/chat", headers={"Accept-Language": "id"})).json()
        assert chat["words"]["send"] == "Kirim"
