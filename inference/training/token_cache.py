"""Keeps each view's tokens on disk, so the backbone runs once however often heads are trained."""

import hashlib
import math
import mmap
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from joblib import cpu_count
from numpy.typing import NDArray
from tqdm import tqdm

from inference.files import replacing
from inference.models.runtime import CACHE, cache_name, load_extractor
from inference.tokens import BackboneSpec, Tokens
from inference.training.views import Boxes, View

# Raise this whenever a view's rendering changes.
VIEWS_REVISION = 1


@dataclass(frozen=True)
class CachedView:
    view: View
    path: Path
    boxes: Boxes
    labels: NDArray[np.str_]
    shape: tuple[int, ...]

    def tokens(self) -> Tokens:
        # Not np.load, whose parsing of the header would take longer than a training step.
        with self.path.open("rb") as file:
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return np.frombuffer(content, np.int8)[-math.prod(self.shape) :].reshape(self.shape)


def extract_tokens(
    views: Sequence[View], spec: BackboneSpec, side: int, device: torch.device, cache: Path = CACHE
) -> list[CachedView]:
    """Runs the backbone on those of the views that are not cached yet."""
    folder = cache / "tokens" / f"{cache_name(spec)}.{side}.v{VIEWS_REVISION}"
    paths = [folder / f"{fingerprint(view)}.npy" for view in views]
    missing = {path: view for path, view in zip(paths, views, strict=True) if not path.exists()}
    if missing:
        extract = load_extractor(spec, device, threads=1)

        def store(path: Path, view: View) -> None:
            rendering = view.render(side)
            with replacing(path.with_suffix(".npz")) as draft:
                np.savez(draft, boxes=rendering.boxes, labels=rendering.labels)
            with replacing(path) as draft:
                np.save(draft, extract(rendering.pixels))

        with ThreadPoolExecutor(cpu_count()) as pool:
            stored = pool.map(store, missing, missing.values())
            list(tqdm(stored, "Reading photos", len(missing), unit="view", disable=None))
    shape = np.load(paths[0], mmap_mode="r").shape if paths else ()
    return [_opened(view, path, shape) for view, path in zip(views, paths, strict=True)]


def _opened(view: View, path: Path, shape: tuple[int, ...]) -> CachedView:
    with np.load(path.with_suffix(".npz")) as marks:
        return CachedView(view, path, marks["boxes"], marks["labels"], shape)


def fingerprint(view: View) -> str:
    """Changes whenever the view's photos or boxes do."""
    digest = hashlib.sha256(f"{view.kind} {view.number}".encode())
    for sample in view.samples:
        digest.update(sample.path.read_bytes())
        marks = [(box.label, np.round(box.corners, 4).tolist()) for box in sample.boxes]
        digest.update(repr((sample.name, sample.lesion_free, marks)).encode())
    return digest.hexdigest()[:32]
