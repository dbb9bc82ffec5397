"""The process's one pool of native threads. `pool_code` writes what the threads run."""

from __future__ import annotations

import ctypes
import math
import os
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from minigraph_kernels import disk_cache
from minigraph_kernels.cpu import jit, pool_code
from minigraph_kernels.cpu.target import host_target

_lock = threading.Lock()
_library: jit.Library | None = None
_threads = 1


def fork_address() -> int:
    """The address of `void fork(ptr kernel, ptr args, i64 tasks, i64 threads)`, valid for the life of the process.

    It runs `void kernel(ptr args, i64 task, i64 tasks)` for every task below `tasks`, on at most `threads` threads
    including the caller, and returns when all are done. No task may wait for another, since one thread may run them
    all. Workers flush denormals; the caller keeps its own floating-point mode.
    """
    with _lock:
        return _load()["pool_fork"]


def ensure_threads(count: int) -> None:
    """Starts workers until a fork can use `count` threads, the caller included, as far as the system allows."""
    global _threads
    count = min(count, pool_code.MAX_THREADS)
    if count <= _threads:
        return
    with _lock:
        if count > _threads:
            ctypes.CFUNCTYPE(None, ctypes.c_int64)(_load()["pool_request"])(count - 1)
            _threads = count


def available_cpus() -> int:
    """How many threads can run at once, given the affinity mask and the container's CPU quota."""
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cpus, *_cgroup_quotas(Path("/proc/self/cgroup"), Path("/sys/fs/cgroup"))])


def _cgroup_quotas(membership: Path, mount: Path) -> Iterator[int]:
    """The quota, in whole CPUs, of each control group around this process that has one."""
    try:
        lines = os.fsdecode(membership.read_bytes()).splitlines()
    except OSError:
        return
    for line in lines:
        controllers, _, group = line.partition(":")[2].partition(":")
        if not controllers:
            top, files = mount, ["cpu.max"]
        elif "cpu" in controllers.split(","):
            top, files = mount / "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        innermost = Path(group.lstrip("/"))
        for folder in (innermost, *innermost.parents):
            # A container sees only some of these folders, and "max" or -1 means no limit.
            with suppress(OSError, ValueError):
                quota, period = (int(word) for name in files for word in (top / folder / name).read_text().split())
                if quota > 0 and period > 0:
                    yield math.ceil(quota / period)


def _load() -> jit.Library:
    global _library
    if _library is None:
        target = host_target()
        key = f"pool {disk_cache.toolchain_key(target)}"
        code = disk_cache.load(key)
        if code is None:
            code = jit.compile_object(pool_code.module_text(target), target)
            disk_cache.store(key, code)
        _library = jit.link([code], ["pool_fork", "pool_request", "pool_forget_workers"])
        # Workers run this code until the process ends, which is after the interpreter has cleared its modules.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(_library))
    return _library


def _reset_in_child() -> None:
    global _lock, _threads
    _lock = threading.Lock()
    _threads = 1
    if _library is not None:
        ctypes.CFUNCTYPE(None)(_library["pool_forget_workers"])()


os.register_at_fork(after_in_child=_reset_in_child)
