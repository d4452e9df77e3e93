"""Ordered work on several threads in bounded memory, and its progress."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from tqdm import tqdm

from etd.hardware import thread_count

Item = TypeVar("Item")
Result = TypeVar("Result")
# Each thread holds a block in memory, and one thread feeds them all.
MAX_THREADS = 8


def map_ahead(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like map, working a few items ahead."""
    threads = min(thread_count(), MAX_THREADS)
    if threads == 1:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def progress(task: str, unit: str, total: int | None = None) -> tqdm:
    """A bar that appears only when a step is slow, and writes little to a log."""
    every_s = 0.2 if sys.stderr.isatty() else 10
    return tqdm(
        desc=task,
        total=total,
        unit=unit,
        unit_scale=True,
        delay=3,
        mininterval=every_s,
        leave=False,
    )
