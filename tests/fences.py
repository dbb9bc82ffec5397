"""Puts each buffer of a step right against memory that cannot be touched, so that a stray access kills the test."""

import ctypes
import mmap

import numpy as np

from minigraph.ir import Block, Node
from minigraph.ir.primitives import Copy
from minigraph.passes import ProgramPass, default_pipeline, memory
from minigraph.runtime import feeds, storage
from minigraph_kernels.cpu import executable
from minigraph_kernels.cpu.llvm import Function, Reg, constant
from minigraph_kernels.cpu.support import Support
from minigraph_kernels.schedule import Place

_protect = ctypes.CDLL(None).mprotect
_protect.argtypes = (ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int)


def fenced_bytes(count, at_end):
    """They are all ones, which as a float is NaN, so that reading what nobody wrote shows too."""
    room = count + -count % mmap.PAGESIZE
    whole = np.frombuffer(mmap.mmap(-1, room + 2 * mmap.PAGESIZE), np.uint8)
    whole[:] = 255
    for start in (0, mmap.PAGESIZE + room):
        assert _protect(whole.ctypes.data + start, mmap.PAGESIZE, 0) == 0
    return np.ndarray(count, np.uint8, whole, mmap.PAGESIZE + (room - count) * at_end)


class CopyFetches(ProgramPass):
    """Keeps kernels from writing straight into the arrays that NumPy allocates."""

    name = "copy-fetches"

    def __call__(self, program):
        body = program.body
        copies = [Node(Copy(), [result]) for result in body.results]
        results = [
            copy.result if port.kind == "fetch" else copy.operands[0] for copy, port in zip(copies, program.outputs)
        ]
        return program.with_body(Block(body.parameters, (*body.nodes, *copies), tuple(results)))


def fenced_pipeline(monkeypatch, at_end):
    cells = {}

    def fenced_copy(array):
        copy = np.ndarray(array.shape, array.dtype, fenced_bytes(array.nbytes, at_end))
        copy[...] = array
        return copy

    @ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64)
    def allocate(cell, count, keep):
        old, cells[cell] = cells.get(cell), fenced_bytes(count, at_end)
        if keep:
            cells[cell][: len(old)] = old[:count]
        ctypes.c_void_p.from_address(cell).value = cells[cell].ctypes.data

    def reserve(support):
        f = Function(support.module, "i1", ["ptr", "i64", "i1"])
        address = Reg("ptr", 1, f"inttoptr (i64 {ctypes.cast(allocate, ctypes.c_void_p).value} to ptr)")
        f.call("void", address, *f.parameters[:2], f.convert("zext", f.parameters[2], "i64"))
        f.ret(constant("i1", 1))
        return support.module.add("reserve", f)

    convert = feeds.Feed.convert
    monkeypatch.setattr(Support, "reserve", property(reserve))
    monkeypatch.setattr(executable, "_free_cells", lambda *_: None)
    monkeypatch.setattr(
        memory, "place_scratch", lambda buffers, _: {b: Place("cell", i) for i, b in enumerate(buffers)}
    )
    monkeypatch.setattr(storage, "aligned_copy", fenced_copy)
    monkeypatch.setattr(feeds.Feed, "convert", lambda self, value: fenced_copy(convert(self, value)))
    return default_pipeline().insert_before("plan-memory", CopyFetches())
