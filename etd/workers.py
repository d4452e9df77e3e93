"""Ordered work on several threads, in bounded memory."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

from etd.hardware import thread_count

Item = TypeVar("Item")
Result = TypeVar("Result")
# Each thread holds an item in memory, and one thread feeds them all.
MAX_THREADS = 8
BLOCK_CELLS = 1 << 20
THREAD_NAME = "etd-worker"


def map_ahead(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like map, working a few items ahead. Within such work, it starts no further threads."""
    threads = min(thread_count(), MAX_THREADS)
    if threads == 1 or threading.current_thread().name.startswith(THREAD_NAME):
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(threads, THREAD_NAME)
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def one_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """The same items, each made on another thread while the one before it is being used."""
    if thread_count() == 1:
        yield from items
        return
    with ThreadPoolExecutor(1) as pool:
        following = pool.submit(list, islice(items, 1))
        while made := following.result():
            following = pool.submit(list, islice(items, 1))
            yield made.pop()


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`work` should keep each library to one thread."""
    return list(map_ahead(work, items))


def blocks(count: int, cells_each: int) -> list[slice]:
    """Runs of rows that are small enough to compute on at once."""
    size = max(BLOCK_CELLS // max(cells_each, 1), 1)
    return [slice(start, start + size) for start in range(0, count, size)]
