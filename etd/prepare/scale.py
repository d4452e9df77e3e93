"""Each example scaled by its own readings, so that no row informs another."""

import numpy as np

from etd.prepare.settings import Scaling


def scale_rows(kwh: np.ndarray, scaling: Scaling) -> np.ndarray:
    """Open gaps become zero. The cap at mean + 2 sd follows Zheng et al. 2018."""
    values = np.nan_to_num(kwh)
    if scaling == "capped_minmax":
        cap = values.mean(axis=1, keepdims=True) + 2 * values.std(axis=1, keepdims=True)
        np.minimum(values, cap, out=values)
    if scaling != "none":
        values -= values.min(axis=1, keepdims=True)
        highest = values.max(axis=1, keepdims=True)
        values /= np.where(highest > 0, highest, 1)
    return values
