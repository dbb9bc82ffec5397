"""The processor that code is compiled for, and the little IR that differs between processors."""

from __future__ import annotations

import os
import time
from dataclasses import dataclass
from functools import cache
from typing import Any

from minigraph_kernels.cpu.llvm import Function, Index, Reg, constant

_X86_FLUSH_TO_ZERO_AND_DENORMALS_ARE_ZERO = 0x8040
_ARM_FLUSH_TO_ZERO = 1 << 24


@dataclass(frozen=True)
class Target:
    triple: str
    cpu: str
    features: str
    """As LLVM spells them: "+avx2,+fma,-avx512f". The properties below see these, not what `cpu` implies."""
    vector_bytes: int
    vector_registers: int

    @staticmethod
    def of(triple: str, cpu: str, features: str = "") -> Target:
        """The target with the widest vectors that the features allow."""
        enabled = features.split(",")
        if "+avx512f" in enabled:
            return Target(triple, cpu, features, 64, 32)
        if "+avx2" in enabled:
            return Target(triple, cpu, features, 32, 16)
        return Target(triple, cpu, features, 16, 16 if triple.startswith("x86_64") else 32)

    @property
    def is_x86(self) -> bool:
        return self.triple.startswith("x86_64")

    @property
    def is_arm(self) -> bool:
        return self.triple.startswith(("aarch64", "arm64"))

    def has(self, feature: str) -> bool:
        return f"+{feature}," in f"{self.features},"

    @property
    def has_fma(self) -> bool:
        return self.is_arm or self.has("fma")

    @property
    def has_fast_masks(self) -> bool:
        """Elsewhere a masked load is several times slower than a plain one, or is a branch for each lane."""
        return self.has("avx512vl")

    @property
    def has_half_conversions(self) -> bool:
        """Whether instructions convert between float16 and float32."""
        return self.is_arm or self.has("f16c")


@cache
def llvm_binding() -> Any:
    """`llvmlite.binding`, which takes a tenth of a second to import, ready for use."""
    from llvmlite import binding

    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    # Every call into LLVM holds this lock. A child forked during another thread's call would inherit it held, and
    # LLVM's state half changed.
    lock = binding.ffi.lib._lock._lock
    os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)
    return binding


@cache
def host_target() -> Target:
    """The processor that this process runs on."""
    llvm = llvm_binding()
    return Target.of(llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten())


def pause(f: Function, target: Target) -> None:
    """Idles for some tens of nanoseconds, in a loop that waits for another thread."""
    if target.is_x86:
        f.call("void", "llvm.x86.sse2.pause")
    elif target.is_arm:
        # `yield` takes no time at all on most ARM cores.
        f.call("void", "llvm.aarch64.isb", constant("i32", 15))


def nanoseconds(f: Function) -> Index:
    """Reads the monotonic clock."""
    timespec = f.stack("i64", 2)
    f.call_external("i32", "clock_gettime", constant("i32", time.CLOCK_MONOTONIC), timespec)
    return f.add(f.mul(f.load(timespec, "i64"), 10**9), f.load(timespec, "i64", 1))


def flush_denormals(f: Function, target: Target) -> Reg:
    """Makes this thread read and write denormal floats as zero. Returns the previous mode, as an `i64`."""
    if target.is_x86:
        slot = f.stack("i32", 1)
        f.call("void", "llvm.x86.sse.stmxcsr", slot)
        mode = f.convert("zext", f.load(slot, "i32"), "i64")
        flags = _X86_FLUSH_TO_ZERO_AND_DENORMALS_ARE_ZERO
    elif target.is_arm:
        mode = f.call("i64", "llvm.aarch64.get.fpcr")
        flags = _ARM_FLUSH_TO_ZERO
    else:
        return constant("i64", 0)
    restore_float_mode(f, target, f.binary("or", mode, flags))
    return mode


def restore_float_mode(f: Function, target: Target, mode: Reg) -> None:
    """Sets this thread's floating-point mode to one that `flush_denormals` returned."""
    if target.is_x86:
        slot = f.stack("i32", 1)
        f.store(f.convert("trunc", mode, "i32"), slot)
        f.call("void", "llvm.x86.sse.ldmxcsr", slot)
    elif target.is_arm:
        f.call("void", "llvm.aarch64.set.fpcr", mode)
