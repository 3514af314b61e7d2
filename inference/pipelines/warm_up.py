"""Runs a blank picture through the models, so that the first real one need not wait."""

import numpy as np
from PIL import Image

from inference.media.photos import Photo
from inference.models.loaded import Models
from inference.pipelines.photo import diagnose
from inference.result import Kind


def warm_up(models: Models, kind: Kind) -> None:
    blank = np.zeros((224, 224, 3), np.uint8)
    if kind == "clip":
        models.examine(blank)
    else:
        # It gets no diagnosis, so the second look is loaded too.
        diagnose(models, Photo(Image.fromarray(blank), (224, 224)))
