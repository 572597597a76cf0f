"""The interval of a share, on the core install."""

import math
from statistics import NormalDist

_Z = NormalDist().inv_cdf(0.975)


def wilson(share: float, size: float) -> tuple[float, float]:
    """Wilson's 95% interval for a share of independent cases. SciPy's takes only whole sizes.

    >>> [round(end, 3) for end in wilson(0.9, 30)]
    [0.744, 0.965]
    """
    centre = share + _Z**2 / (2 * size)
    margin = _Z * math.sqrt(share * (1 - share) / size + (_Z / (2 * size)) ** 2)
    scale = 1 + _Z**2 / size
    low = (centre - margin) / scale if share > 0 else 0.0
    high = (centre + margin) / scale if share < 1 else 1.0
    return low, high
