import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from inference.models.loaded import Models
from inference.models.registry import Registry
from inference.pipelines.warm_up import warm_up
from tests.support import toys

_LOAD_IN_TORCH = (
    "from inference.models.backbone import Backbone; from inference.tokens import DINOV2_SMALL;"
    " from inference.models.second_look.model import VISION_TOWER;"
    " Backbone(DINOV2_SMALL); VISION_TOWER.build()"
)


@pytest.fixture(scope="module", autouse=True)
def _cached(tmp_path_factory):
    warm_up(Models(Registry(tmp_path_factory.mktemp("none")).live_paths(), "cpu"), "photo")


@pytest.mark.parametrize("arguments", [("-m", "bot", "scan", "a.jpg"), ("-c", _LOAD_IN_TORCH)])
def test_cached_models_open_no_connection_and_leave_no_trace(tmp_path, arguments):
    """The scan takes a second look. The other command loads the backbones as a GPU does."""
    (tmp_path / "a.jpg").write_bytes(toys.photo("not_rice"))
    (home := tmp_path / "home").mkdir()
    cache = Path(os.environ["XDG_CACHE_HOME"])
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        address = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        env = {x: y for x, y in os.environ.items() if "TELEMETRY" not in x and "PROXY" not in x}
        env |= dict.fromkeys(("http_proxy", "https_proxy", "all_proxy"), address)
        env |= {
            "HOME": str(home),
            "PADDYSCAN_DATA": str(tmp_path / "data"),
            "HF_HUB_ETAG_TIMEOUT": "1",
        }
        subprocess.run([sys.executable, *arguments], cwd=tmp_path, env=env, check=True)
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()
    assert list(home.iterdir()) == []
    assert not list(cache.glob("Microsoft"))
