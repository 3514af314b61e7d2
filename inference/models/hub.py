"""Fetches public weights from huggingface.co once. Later calls open no connection."""

from pathlib import Path

from huggingface_hub import hf_hub_download, try_to_load_from_cache

WEIGHTS = "model.safetensors"


def hub_file(repository: str, name: str = WEIGHTS) -> Path:
    cached = try_to_load_from_cache(repository, name)
    return Path(cached if isinstance(cached, str) else hf_hub_download(repository, name))
