"""Loads a compiled step, and gives it the memory and the addresses that it needs to run."""

from __future__ import annotations

import ctypes
import functools
import math
import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, NoReturn

import numpy as np
import numpy.typing as npt

from minigraph_kernels.cpu import abi, jit, pool, stacks
from minigraph_kernels.cpu.abi import BindingWord, WorkspaceWord

_METH_FASTCALL = 0x80
_NAME = ctypes.create_string_buffer(b"step")
_NEW_ARRAY_SLOT, _NEW_SCALAR_SLOT = 94, 60
_NEVER_BUSY, _ALWAYS_BUSY = np.zeros(1, np.int64), np.ones(1, np.int64)


def _python_function(name: str, returns: Any, *parameters: Any) -> Any:
    # A prototype of our own leaves the shared `ctypes.pythonapi` entries as other libraries set them.
    return ctypes.PYFUNCTYPE(returns, *parameters)((name, ctypes.pythonapi))


_new_function = _python_function(
    "PyCFunction_NewEx", ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.py_object
)
_free = _python_function("free", None, ctypes.c_void_p)


@functools.cache
def _numpy_functions() -> dict[str, int]:
    from numpy._core import _multiarray_umath  # type: ignore[attr-defined]

    open_capsule = _python_function(
        "PyCapsule_GetPointer", ctypes.POINTER(ctypes.c_void_p), ctypes.py_object, ctypes.c_char_p
    )
    table = open_capsule(_multiarray_umath._ARRAY_API, None)
    return {abi.NEW_ARRAY: table[_NEW_ARRAY_SLOT], abi.NEW_SCALAR: table[_NEW_SCALAR_SLOT]}


def array_at(address: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> npt.NDArray[Any]:
    """A view of a running step's memory, which must not outlive the callback that was given the address."""
    byte_count = math.prod(shape) * dtype.itemsize
    memory = memoryview((ctypes.c_char * byte_count).from_address(address)) if byte_count else None
    return np.ndarray(shape, dtype, memory)


def _free_cells(tables: list[npt.NDArray[np.int64]], *_: object) -> None:
    for pointer in tables[0][:, 0]:
        _free(int(pointer))


class Workspace:
    """The arena and the cells of one call at a time. They grow to fit whichever step runs, and are kept for the next.

    With `busy`, it serves calls that hold the GIL throughout; without, calls that Python guards.
    """

    def __init__(self, busy: npt.NDArray[np.int64] | None = None) -> None:
        self._busy = _NEVER_BUSY if busy is None else busy
        self.words = np.zeros(len(WorkspaceWord), np.int64)
        self.words[WorkspaceWord.BUSY] = self._busy.ctypes.data
        self.words[WorkspaceWord.IS_GUARDED] = busy is None
        self._tables = [np.zeros((0, 2), np.int64)]
        self._threads = 1
        # All that the words point to lives as long as they do. At exit, a daemon thread may still be using it.
        weakref.finalize(self.words, _free_cells, self._tables, self._busy).atexit = False

    def prepare(self, cell_count: int, threads: int) -> None:
        stacks.measure()
        pool.ensure_threads(threads)
        if threads > self._threads:
            self.words[WorkspaceWord.FORK] = pool.fork_address()
            self.words[WorkspaceWord.THREADS] = self._threads = threads
        if len(self._tables[0]) <= cell_count:
            # Another thread's call may come between any two lines here, and must find the table as it left it.
            self.words[WorkspaceWord.BUSY] = _ALWAYS_BUSY.ctypes.data
            self._tables[0] = np.pad(self._tables[0], ((0, cell_count + 1 - len(self._tables[0])), (0, 0)))
            self.words[WorkspaceWord.CELLS] = self._tables[0].ctypes.data
            self.words[WorkspaceWord.BUSY] = self._busy.ctypes.data

    def set_host(self, host: Callable[[bytes], None]) -> None:
        """The caller keeps `host` alive during the call."""
        self.words[WorkspaceWord.HOST] = id(host)

    @property
    def bytes(self) -> int:
        return int(self._tables[0][:, 1].sum())


class Passed(NamedTuple):
    """An input that is one of the call's arguments, counted after the workspace."""

    position: int
    dtype: np.dtype[Any]


class Executable:
    def __init__(self, code: abi.StepCode) -> None:
        self._library = jit.link(code.images, [abi.ENTRY], _numpy_functions())

    def bind(
        self,
        inputs: Sequence[Passed | npt.NDArray[Any]],
        results: Sequence[np.dtype[Any]],
        layout: Sequence[int | None],
        fail: Callable[[bytes], NoReturn],
    ) -> Callable[..., list[Any] | None]:
        """The function `(workspace.words, *arguments)`. It keeps the code and the bound arrays alive."""
        header = {
            BindingWord.ARRAY_TYPE: id(np.ndarray),
            BindingWord.NONE: id(None),
            BindingWord.FAIL: id(fail),
            BindingWord.FLOOR_KEY: stacks.FLOOR_KEY,
            BindingWord.OVERFLOW: id(RecursionError),
            BindingWord.LAYOUT_LENGTH: len(layout),
        }
        words = [
            *(header[word] for word in BindingWord),
            *(
                each.position | each.dtype.num << 32 if isinstance(each, Passed) else each.ctypes.data
                for each in inputs
            ),
            *map(id, results),
            *(-1 if number is None else number for number in layout),
        ]
        # The words are the function's `self`, which it releases after it last reads its `PyMethodDef`. So that is among
        # the words, and not among the referents, which the garbage collector may drop earlier.
        definition = [ctypes.addressof(_NAME), self._library[abi.ENTRY], _METH_FASTCALL, 0]
        binding = np.array(words + definition, np.int64).view(_Binding)
        binding.referents = (self, tuple(inputs), tuple(results), fail)
        function: Callable[..., list[Any] | None] = _new_function(binding[len(words) :].ctypes.data, binding, None)
        return function


class _Binding(np.ndarray[Any, Any]):
    referents: object
