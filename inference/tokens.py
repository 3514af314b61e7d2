"""What a backbone is asked for, and the form in which its tokens travel."""

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

Pixels = NDArray[np.uint8]
"""RGB, shaped (height, width, 3)."""

Tokens = NDArray[np.int8]
"""Shaped (rows, columns, depth): unit-variance features times TOKEN_SCALE."""

TOKEN_SCALE = 12


class BackboneSpec(BaseModel, frozen=True, extra="forbid"):
    name: str
    """A timm model name."""
    layers: tuple[int, ...]
    """The blocks or stages whose outputs are joined into one token."""
    tuning: bytes = Field(b"", exclude=True, repr=False)
    """What fine-tuning changed in the public weights, as safetensors."""


DINOV2_SMALL = BackboneSpec(name="vit_small_patch14_dinov2.lvd142m", layers=(4, 8, 11))
RAW_PIXELS = BackboneSpec(name="pixels", layers=())
"""For a network with a backbone of its own: its tokens are the pixels' bytes, unchanged."""
