"""Chooses the FFmpeg filters that give a clip's frames ordinary colours, whatever their tags."""

import av
from av.video.reformatter import ColorPrimaries, ColorTrc

Filters = tuple[tuple[str, str], ...]

# Colour matrices, by their numbers in ITU-T H.273.
_BT709, _UNTAGGED, _BT601, _YCGCO, _BT2020 = 1, 2, 6, 8, 9
_SCALABLE = (_BT709, 4, 5, _BT601, 7, _BT2020)
_WIDE_GAMUTS = (ColorPrimaries.BT2020, ColorPrimaries.SMPTE431, ColorPrimaries.SMPTE432)


def scaling_to_bt709(frame: av.VideoFrame, size: tuple[int, int], pixel_format: str) -> Filters:
    matrix, primaries = _matrix(frame), _primaries(frame)
    is_pq = frame.color_trc == ColorTrc.SMPTE2084
    # The scaler refuses rare tags, even where it need not convert them. Every curve but PQ
    # passes for the ordinary one: HLG is made to, and tone mapping would cost seconds.
    tags = f"color_primaries={primaries}:color_trc={'smpte2084' if is_pq else 'bt709'}"
    retag = ("setparams", tags if frame.format.is_rgb else f"{tags}:colorspace={matrix}")
    scale = "{}:{}:flags=area".format(*size)
    if pixel_format == "gray":
        return retag, ("scale", scale)
    if is_pq:
        scale += ":out_transfer=bt709:out_primaries=bt709:intent=perceptual"
    elif primaries != ColorPrimaries.BT709 or frame.colorspace == _YCGCO:
        true_matrix = _YCGCO if frame.colorspace == _YCGCO else matrix
        return (
            retag,
            ("scale", f"{scale}:out_color_matrix={matrix}"),
            ("colorspace", f"ispace={true_matrix}:all=bt709:range=tv:format=yuv420p"),
        )
    if pixel_format == "yuv420p":
        scale += ":out_color_matrix=bt709:out_range=tv"
        # Players take untagged HD for BT.709 already, and converting it is slow.
        if frame.colorspace == _UNTAGGED and min(frame.width, frame.height) >= 720:
            scale += ":in_color_matrix=bt709"
    return retag, ("scale", scale)


def _matrix(frame: av.VideoFrame) -> int:
    """The frame's own if the scaler knows it, or else the usual one for its gamut."""
    if frame.colorspace in _SCALABLE:
        return int(frame.colorspace)
    return _BT2020 if _primaries(frame) == ColorPrimaries.BT2020 else _BT601


def _primaries(frame: av.VideoFrame) -> int:
    """The narrow gamuts are so alike that converting between them is not worth its time."""
    if frame.color_primaries in _WIDE_GAMUTS:
        return int(frame.color_primaries)
    is_hdr = frame.color_trc in (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)
    untagged_hdr = is_hdr and frame.color_primaries == _UNTAGGED
    return int(ColorPrimaries.BT2020 if untagged_hdr else ColorPrimaries.BT709)
