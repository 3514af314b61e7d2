"""The drawings of the key's options, each in the file `<question>/<option>.svg`."""

from functools import cache
from pathlib import Path

DRAWINGS = Path(__file__).parent


def drawing_path(name: str) -> Path | None:
    """The file of a drawing named like "spot_shape/pointed", or None if there is no such drawing.

    The name is looked up and never joined to a path, so it may come straight from a URL.
    """
    return _paths().get(name)


@cache
def _paths() -> dict[str, Path]:
    return {f"{path.parent.name}/{path.stem}": path for path in DRAWINGS.glob("*/*.svg")}
