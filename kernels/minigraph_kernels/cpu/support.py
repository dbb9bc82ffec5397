"""The few functions that a compiled schedule calls besides its kernels. Each returns its name in the module."""

from __future__ import annotations

import functools
from collections.abc import Callable

from minigraph_kernels.cpu.abi import WorkspaceWord
from minigraph_kernels.cpu.context import FORK_WORK
from minigraph_kernels.cpu.exchanges import emit_exchange
from minigraph_kernels.cpu.frame import PYTHON_ERROR, SUCCESS, FrameWord
from minigraph_kernels.cpu.llvm import NULL, Function, Index, Module, Reg, constant, i64
from minigraph_kernels.cpu.target import Target, flush_denormals, restore_float_mode

_MOST_TASKS_PER_THREAD = 4
_HUGE_PAGE = 2 << 20
_MADV_HUGEPAGE = 14


def call_with_record(f: Function, function: Reg, record: Reg, words: Index) -> Reg:
    """Calls a Python function on a copy of some words, as bytes. The GIL is held. True if it raised."""
    packed = f.call_external("ptr", "PyBytes_FromStringAndSize", record, f.mul(words, 8))
    before = f.block
    with f.when(f.compare("ne", packed, NULL)):
        returned = f.call_external("ptr", "PyObject_CallOneArg", function, packed)
        for reference in (packed, returned):
            f.call_external("void", "Py_DecRef", reference)
        inside = f.block
    return f.compare("eq", f.phi((NULL, before), (returned, inside)), NULL)


class Support:
    def __init__(self, module: Module, target: Target) -> None:
        self.module, self.target = module, target

    @functools.cached_property
    def launch(self) -> str:
        """`void (frame, kernel, args, work, units, grain)` runs a kernel on as many threads as its work is worth."""
        f = Function(self.module, "void", ["ptr", "ptr", "ptr", "i64", "i64", "i64"])
        frame, kernel, args, work, units, grain = f.parameters
        workspace = f.load(frame, "ptr", FrameWord.WORKSPACE)
        worth = f.divmod(work, FORK_WORK // 2)[0]
        threads = f.min(f.min(f.load(workspace, "i64", WorkspaceWord.THREADS), units), worth)
        with f.when(f.compare("sgt", i64(threads), 1)):
            each = f.min(f.max(f.divmod(work, f.mul(threads, grain))[0], 1), _MOST_TASKS_PER_THREAD)
            tasks = f.mul(threads, f.min(each, f.divmod(units, threads)[0]))
            f.call("void", f.load(workspace, "ptr", WorkspaceWord.FORK), kernel, args, tasks, threads)
            f.ret()
            f.enter(f.new_block())
        f.call("void", kernel, args, 0, 1)
        f.ret()
        return self.module.add("launch", f)

    @functools.cached_property
    def reserve(self) -> str:
        """`i1 (cell, bytes, keep)` makes a cell large enough, and is false if memory ran out."""
        f = Function(self.module, "i1", ["ptr", "i64", "i1"])
        cell, needed, keep = f.parameters
        old, capacity = f.load(cell, "ptr"), f.load(cell, "i64", 1)
        f.ret_if(f.compare("slt", needed, capacity), constant("i1", 1))
        # Growing by a factor makes appending in a loop take constant time on average.
        wanted = f.max(needed, f.add(capacity, f.select(keep, capacity, f.binary("lshr", capacity, 2))))
        is_huge = f.compare("sge", i64(wanted), 2 * _HUGE_PAGE)
        alignment = f.select(is_huge, i64(_HUGE_PAGE), 64)
        size = f.binary("and", i64(f.add(wanted, alignment)), f.binary("sub", i64(0), alignment))
        new = f.call_external("ptr", "aligned_alloc", alignment, size)
        f.ret_if(f.compare("eq", new, NULL), constant("i1", 0))
        if "linux" in self.target.triple:
            with f.when(is_huge):
                f.call_external("i32", "madvise", new, size, constant("i32", _MADV_HUGEPAGE))
        with f.when(keep):
            f.copy(new, old, capacity)
        f.call_external("void", "free", old)
        f.store(new, cell)
        f.store(size, cell, 1)
        f.ret(constant("i1", 1))
        return self.module.add("reserve", f)

    @functools.cached_property
    def exchange(self) -> str:
        return emit_exchange(self.module)

    def _in_python(self, name: str, parameters: list[str], raised: Callable[[Function], Reg]) -> str:
        f = Function(self.module, "i64", parameters)
        restore_float_mode(f, self.target, f.load(f.parameters[0], "i64", FrameWord.FLOAT_MODE))
        state = f.call_external("i32", "PyGILState_Ensure")
        status = f.select(raised(f), i64(PYTHON_ERROR), SUCCESS)
        f.call_external("void", "PyGILState_Release", state)
        flush_denormals(f, self.target)
        f.ret(status)
        return self.module.add(name, f)

    @functools.cached_property
    def call_host(self) -> str:
        """`i64 (frame, record, words)`."""

        def call(f: Function) -> Reg:
            frame, record, words = f.parameters
            host = f.load(f.load(frame, "ptr", FrameWord.WORKSPACE), "ptr", WorkspaceWord.HOST)
            return call_with_record(f, host, record, words)

        return self._in_python("call_host", ["ptr", "ptr", "i64"], call)

    @functools.cached_property
    def poll_signals(self) -> str:
        """`i64 (frame)` runs Python's pending signal handlers, so that Ctrl-C stops a loop."""
        return self._in_python(
            "poll", ["ptr"], lambda f: f.compare("ne", f.call_external("i32", "PyErr_CheckSignals"), 0)
        )
