"""Progress of long steps."""

import sys

from tqdm import tqdm

LOG_LINE = "{desc}: {n_fmt}/{total_fmt}{unit} [{elapsed}]\n"


def progress(task: str, unit: str, total: int | None = None) -> tqdm:
    """A bar that appears only when a step is slow. A log, which jobs share, gets lines."""
    if sys.stderr.isatty():
        return tqdm(desc=task, total=total, unit=unit, unit_scale=True, delay=3, leave=False)
    seconds = {"delay": 20, "mininterval": 20, "maxinterval": 60}
    return tqdm(desc=task, total=total, unit=unit, bar_format=LOG_LINE, **seconds)
