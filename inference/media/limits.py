"""The largest input we take. Each limit is above what phones send."""

MAX_BYTES = 1000 * 10**6
MAX_JPEG_PIXELS = 210 * 10**6
"""JPEG alone can be decoded at a fraction of its size, so it may be larger."""
MAX_PHOTO_PIXELS = 110 * 10**6
MAX_PIXELS_AT_ONCE = MAX_PHOTO_PIXELS
"""Of all the photos that one process is decoding. Each pixel takes up to 12 bytes."""
MAX_SIDE_RATIO = 16
MIN_SIDE = 16
MAX_CLIP_SECONDS = 120
MAX_CLIP_FRAMES = 7500
MAX_FRAME_PIXELS = 7680 * 4320
