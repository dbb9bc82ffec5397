"""Compiles many elementwise loops into one module, and runs them on NumPy arrays with denormals flushed."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pytest

from minigraph_kernels.cpu import jit, scalars
from minigraph_kernels.cpu.llvm import Function, Module
from minigraph_kernels.cpu.target import Target, flush_denormals, host_target, restore_float_mode
from minigraph_kernels.elements import Element

SKYLAKE = Target.of("x86_64-unknown-linux-gnu", "skylake-avx512", "+avx2,+fma,+f16c,+avx512f")
NEOVERSE = Target.of("aarch64-unknown-linux-gnu", "neoverse-n1", "+neon")
BASELINE = Target.of("x86_64-unknown-linux-gnu", "x86-64")
MAX_LANES = 32


def runnable_target(name):
    host = host_target()
    if name == "host":
        return host
    if not host.is_x86:
        pytest.skip("Baseline x86-64 code does not run here.")
    return Target.of(host.triple, "x86-64")


@dataclass
class Map:
    """`body(f, target, registers)` gives a register of type `result`."""

    sources: list[Element]
    result: Element
    lanes: int
    body: Callable


def applying(function, element, lanes, arity=1, is_predicate=False):
    sources = [Element.BOOL, element, element] if function == "select" else [element] * arity
    result = Element.BOOL if is_predicate else element
    return Map(sources, result, lanes, lambda f, target, xs: scalars.apply(f, target, function, element, xs))


def compile_maps(maps, target):
    module = Module()
    for number, each in enumerate(maps.values()):
        f = Function(module, "void", ["i64", "ptr", *["ptr"] * len(each.sources)])
        count, output, *inputs = f.parameters
        mode = flush_denormals(f, target)
        with f.loop(0, count, each.lanes) as loop:
            operands = [
                scalars.from_memory(
                    f, target, source, f.load(data, scalars.memory_type(source), loop.index, each.lanes)
                )
                for source, data in zip(each.sources, inputs)
            ]
            result = each.body(f, target, operands)
            assert (result.scalar, result.lanes) == (scalars.register_type(each.result), each.lanes)
            f.store(scalars.to_memory(f, target, each.result, result), output, loop.index)
        restore_float_mode(f, target, mode)
        f.ret()
        module.export(f"map{number}", f)
    return jit.compile_object(module.text(), target)


def load_maps(maps, target):
    """Returns `run(key, *arrays)`."""
    names = {key: f"map{number}" for number, key in enumerate(maps)}
    library = jit.link([compile_maps(maps, target)], list(names.values()))

    def run(key, *arrays):
        size, result = len(arrays[0]), maps[key].result
        inputs = [np.concatenate([array, np.zeros(MAX_LANES, array.dtype)]) for array in arrays]
        output = np.empty(size + MAX_LANES, np.int64 if result is Element.OBJECT else result.numpy)
        signature = ctypes.CFUNCTYPE(None, ctypes.c_int64, *[ctypes.c_void_p] * (1 + len(inputs)))
        signature(library[names[key]])(size, *(array.ctypes.data for array in (output, *inputs)))
        return output[:size]

    return run


def ulps(actual, exact):
    """The error in units of the last place. Infinite for a wrong NaN, infinity or sign of zero."""
    info = np.finfo(actual.dtype)
    with np.errstate(all="ignore"):
        rounded = exact.astype(actual.dtype)
        spacing = np.ldexp(np.ones_like(exact), np.frexp(exact)[1] - info.nmant - 1)
        error = np.abs(actual - exact) / spacing
        error[~np.isfinite(error) | (exact == 0)] = np.inf
        same_sign = np.signbit(actual) == np.signbit(exact)
        is_flushed = (np.abs(exact) <= info.tiny) & (np.abs(actual) <= info.tiny) & (exact != 0)
        is_special = (np.isinf(rounded) | (exact == 0)) & (actual == rounded)
        error[(is_flushed | is_special) & same_sign | np.isnan(actual) & np.isnan(exact)] = 0
    return error
