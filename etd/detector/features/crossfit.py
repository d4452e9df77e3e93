"""Cross-fitting: counts of other meters' labels that never include a meter's own.

The labelled meters are dealt into PARTS parts, and the parts into FOLDS folds. A model that holds
one fold out is given counts without that fold, so no held-out label reaches it through another
meter's features. Each meter's counts also leave out its own part.
"""

from dataclasses import dataclass

import numpy as np

FOLDS = 5
PARTS = 4 * FOLDS


def draw_parts(meter_of_example: np.ndarray, labels: np.ndarray, seed: int) -> np.ndarray:
    """Each example's part. A meter's examples stay together, and thefts are spread evenly."""
    has_theft = np.bincount(meter_of_example, labels) > 0
    shuffled = np.random.default_rng(seed).permutation(len(has_theft))
    return np.argsort(np.lexsort([shuffled, has_theft]))[meter_of_example] % PARTS


@dataclass(frozen=True)
class Tally:
    """Theft and honest counts for groups of examples, such as those that share a category."""

    counts: np.ndarray
    """Groups by parts by (thefts, honest)."""
    groups: np.ndarray
    """Each example's group."""
    parts: np.ndarray
    """Each example's part."""

    def without(self, fold: int) -> np.ndarray:
        """Examples by (thefts, honest), scaled up to the size of a count over all the parts."""
        is_kept = np.arange(PARTS) % FOLDS != fold
        is_own_kept = is_kept[self.parts][:, None]
        own = self.counts[self.groups, self.parts] * is_own_kept
        others = self.counts[:, is_kept].sum(axis=1)[self.groups] - own
        return others.clip(0) * PARTS / (is_kept.sum() - is_own_kept)
