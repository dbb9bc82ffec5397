"""Spreads large copies over threads. Their cost is mostly page faults, which need no interpreter lock."""

import os
from collections.abc import Callable, Sequence
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_MOST_THREADS = 8
_BYTES_PER_THREAD = 1 << 23


def spread(work: Callable[[_Item], _Result], items: Sequence[_Item], total_bytes: int) -> list[_Result]:
    """`work` of each item, in order."""
    threads = min(os.cpu_count() or 1, _MOST_THREADS, len(items), total_bytes // _BYTES_PER_THREAD)
    if threads < 2:
        return list(map(work, items))
    try:
        from concurrent.futures import ThreadPoolExecutor

        pool = ThreadPoolExecutor(threads)
        results = pool.map(work, items)
    except RuntimeError:
        # No thread can start while the interpreter exits, which is when some programs save.
        return list(map(work, items))
    with pool:
        return list(results)
