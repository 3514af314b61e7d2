"""Pixels in, findings out. It knows nothing of chats or SQL."""

import os

# Both libraries read these as they load, so they are set before any module here can import them.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
