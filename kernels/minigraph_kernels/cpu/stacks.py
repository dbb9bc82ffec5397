"""How large a thread's stack is, so that work that would overflow it raises an error instead."""

from __future__ import annotations

import ctypes
import threading

LEAST_FOR_LLVM = 128 * 1024
_UNKNOWN = 1, 1 << 62
"""The bounds of a stack that anything fits."""
_ATTRIBUTE_WORDS = 16

_libc = ctypes.CDLL(None)
_libc.pthread_self.restype = ctypes.c_void_p
_thread = threading.local()


def _new_key() -> int:
    key = ctypes.c_ulong()
    if _libc.pthread_key_create(ctypes.byref(key), None):
        raise OSError("The process has run out of keys for thread-specific data.")
    return key.value


FLOOR_KEY = _new_key()
"""Native code finds the lowest address of its thread's stack under this key, once `measure` has run there."""


def _bounds() -> tuple[int, int]:
    attributes, floor, size = (ctypes.c_int64 * _ATTRIBUTE_WORDS)(), ctypes.c_size_t(), ctypes.c_size_t()
    describe = getattr(_libc, "pthread_getattr_np", None)
    if describe is None or describe(ctypes.c_void_p(_libc.pthread_self()), attributes):
        return _UNKNOWN
    _libc.pthread_attr_getstack(attributes, ctypes.byref(floor), ctypes.byref(size))
    _libc.pthread_attr_destroy(attributes)
    return floor.value, size.value


def measure() -> int:
    """The size of the calling thread's stack, in bytes."""
    if not hasattr(_thread, "size"):
        floor, size = _bounds()
        _libc.pthread_setspecific(ctypes.c_ulong(FLOOR_KEY), ctypes.c_void_p(floor))
        _thread.size = size
    return int(_thread.size)


def too_small(work: str) -> str:
    return f"This thread's stack is too small to {work}. Start it after `threading.stack_size(1 << 20)`."


def require_room_for_llvm() -> None:
    if measure() < LEAST_FOR_LLVM:
        raise RecursionError(too_small("compile a step"))


def new_threads_fit_llvm() -> bool:
    # The only way to read the setting also resets it.
    size = threading.stack_size()
    threading.stack_size(size)
    return size == 0 or size >= 8 * LEAST_FOR_LLVM
