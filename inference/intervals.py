import math

_Z = 1.96


def wilson(hits: int, total: int) -> tuple[float, float]:
    """The 95% interval of a share. Importing SciPy for it would add a second to every start."""
    if not total:
        return 0.0, 1.0
    centre = (hits + _Z**2 / 2) / (total + _Z**2)
    reach = _Z * math.sqrt(hits * (total - hits) / total + _Z**2 / 4) / (total + _Z**2)
    return max(0.0, centre - reach), min(1.0, centre + reach)
