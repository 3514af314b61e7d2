import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import toys

_LOAD_IN_TORCH = (
    "from inference.models.backbone import Backbone; from inference.tokens import DINOV2_SMALL;"
    " Backbone(DINOV2_SMALL)"
)


@pytest.mark.parametrize("arguments", [("-m", "bot", "scan", "a.jpg"), ("-c", _LOAD_IN_TORCH)])
def test_cached_models_open_no_connection_and_leave_no_trace(toy_data, tmp_path, arguments):
    """The second command loads the backbone as a GPU does."""
    (tmp_path / "a.jpg").write_bytes(toys.photo("brown_spot"))
    (home := tmp_path / "home").mkdir()
    cache = Path(os.environ["XDG_CACHE_HOME"])
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        address = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        env = {x: y for x, y in os.environ.items() if "TELEMETRY" not in x and "PROXY" not in x}
        env |= dict.fromkeys(("http_proxy", "https_proxy", "all_proxy"), address)
        env |= {"HOME": str(home), "PADDYSCAN_DATA": str(toy_data), "HF_HUB_ETAG_TIMEOUT": "1"}
        subprocess.run([sys.executable, *arguments], cwd=tmp_path, env=env, check=True)
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()
    assert list(home.iterdir()) == []
    assert not list(cache.glob("Microsoft"))
