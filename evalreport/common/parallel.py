"""Mapping on threads, with progress."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Every thread holds its own sort buffers, so more threads cost memory faster than they save time.
CORES = min(os.cpu_count() or 1, 4)

# Called with a stage's name, the steps done and the steps in all. The command draws its progress bar from it.
progress: ContextVar[Callable[[str, int, int], None]] = ContextVar("progress", default=lambda *_: None)
_in_worker: ContextVar[bool] = ContextVar("in_worker", default=False)


@contextmanager
def on_one_thread() -> Iterator[None]:
    token = _in_worker.set(True)
    try:
        yield
    finally:
        _in_worker.reset(token)


def threads_for(rows: int) -> int:
    """NumPy frees the interpreter only inside its loops; on short arrays threads just take turns."""
    return CORES if rows >= 50_000 else 1


def parallel_map(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int = CORES, stage: str = ""
) -> list[Result]:
    """Map in order, on threads unless the caller is on one of them already."""
    items = list(items)

    def in_worker(item: Item) -> Result:
        _in_worker.set(True)
        return function(item)

    def collect(results: Iterable[Result]) -> list[Result]:
        done = []
        for result in results:
            done.append(result)
            if stage:
                progress.get()(stage, len(done), len(items))
        return done

    if threads == 1 or len(items) < 2 or _in_worker.get():
        return collect(map(function, items))
    pool = ThreadPoolExecutor(threads)
    try:
        # The context carries NumPy's error state into the threads.
        futures = [pool.submit(copy_context().run, in_worker, item) for item in items]
        return collect(future.result() for future in futures)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
