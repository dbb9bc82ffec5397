"""Turns LLVM text into object code, and object code into addresses in this process.

Any thread may call these functions, and so may a forked child. llvmlite serialises all calls into LLVM, but for the one
that generates code, which is safe for modules that share neither a context nor a target machine.
"""

from __future__ import annotations

import ctypes
import itertools
import os
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from types import MappingProxyType
from typing import Any

from minigraph_kernels.cpu import stacks
from minigraph_kernels.cpu.llvm import Module
from minigraph_kernels.cpu.target import Target, host_target, llvm_binding

# The linker never accepts a name twice, even after the library is gone.
_library_numbers = itertools.count()

_SHORTEST_PIECE = 500
"""In instructions, which take LLVM about 20 ms."""
_MOST_PIECES = 8
"""Each thread that compiles keeps some megabytes."""


class JitError(RuntimeError):
    """LLVM rejected generated code, or could not link it."""


class Library:
    """Linked code. Its addresses are valid for as long as this object lives."""

    def __init__(self, tracker: Any, linker: Any) -> None:
        # Attributes are released in this order, and the code must go before the linker that holds it.
        self._tracker = tracker
        self._linker = linker

    def __getitem__(self, name: str) -> int:
        return int(self._tracker[name])


@cache
def _idle_machines(target: Target) -> list[Any]:
    return []


@cache
def _generating() -> threading.RLock:
    """Held while code is generated, which a fork must wait for. It is taken before llvmlite's own lock."""
    llvm_binding()
    lock = threading.RLock()
    os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)
    return lock


def _new_machine(target: Target) -> Any:
    llvm = llvm_binding()
    if target.triple != host_target().triple:
        llvm.initialize_all_targets()
        llvm.initialize_all_asmprinters()
    return llvm.Target.from_triple(target.triple).create_target_machine(
        cpu=target.cpu, features=target.features, opt=2, reloc="pic", codemodel="small"
    )


@cache
def _linker() -> Any:
    return llvm_binding().create_lljit_compiler(_new_machine(host_target()), use_jit_link=True, suppress_errors=True)


def _generate(machine: Any, module: Any) -> bytes:
    """What `machine.emit_object` does, without llvmlite's lock."""
    ffi = llvm_binding().ffi
    with ffi.OutputString() as message:
        buffer = ffi.lib.LLVMPY_TargetMachineEmitToMemory._cfn(machine, module, 1, message)
        if not buffer:
            raise RuntimeError(str(message))
    try:
        return ctypes.string_at(ffi.lib.LLVMPY_GetBufferStart(buffer), ffi.lib.LLVMPY_GetBufferSize(buffer))
    finally:
        ffi.lib.LLVMPY_DisposeMemoryBuffer(buffer)


def _compile(text: str, target: Target) -> bytes | JitError:
    llvm, idle = llvm_binding(), _idle_machines(target)
    try:
        try:
            machine = idle.pop()
        except IndexError:
            machine = _new_machine(target)
        # A context never frees its constants and types, so each module gets its own.
        with llvm.create_context() as context, llvm.parse_assembly(text, context) as module:
            module.triple = target.triple
            module.data_layout = str(machine.target_data)
            module.verify()
            image = _generate(machine, module)
    except RuntimeError as error:
        return JitError(f"Cannot compile for {target.cpu}: {error}")
    idle.append(machine)
    return image


def _compile_all(texts: Sequence[str], target: Target) -> list[bytes]:
    outcomes: dict[str, bytes | JitError] = {}

    def compile_one(text: str) -> None:
        outcomes[text] = _compile(text, target)

    stacks.require_room_for_llvm()
    with _generating():
        helpers = []
        for text in texts[1:] if len(texts) > 1 and stacks.new_threads_fit_llvm() else ():
            helper = threading.Thread(target=compile_one, args=[text], name="minigraph compiler")
            # A process may have run out of threads, or be shutting down.
            with suppress(RuntimeError):
                helper.start()
                helpers.append(helper)
        try:
            compile_one(texts[0])
        finally:
            for helper in helpers:
                helper.join()
        images = []
        for text in texts:
            outcome = outcomes.get(text) or _compile(text, target)
            if isinstance(outcome, JitError):
                raise outcome
            images.append(outcome)
        return images


def compile_object(text: str, target: Target) -> bytes:
    """Verifies a module's text and generates its code. No IR pass runs, since the text is already vectorised."""
    return _compile_all([text], target)[0]


def compile_module(module: Module, target: Target, threads: int) -> list[bytes]:
    """The same on several threads, as several objects. Each function's code is the same however many there are."""
    return _compile_all(module.pieces(max(min(threads, module.length // _SHORTEST_PIECE, _MOST_PIECES), 1)), target)


def link(
    objects: Sequence[bytes], exports: Sequence[str], imports: Mapping[str, int] = MappingProxyType({})
) -> Library:
    """Loads objects, which may call each other, the addresses in `imports` and the process's C library."""
    stacks.require_room_for_llvm()
    builder = llvm_binding().JITLibraryBuilder()
    for image in objects:
        builder.add_object_img(image)
    builder.add_current_process()
    for name, address in imports.items():
        builder.import_symbol(name, address)
    for name in exports:
        builder.export_symbol(name)
    linker = _linker()
    try:
        return Library(builder.link(linker, f"library{next(_library_numbers)}"), linker)
    except RuntimeError as error:
        raise JitError(f"Cannot link: {error}") from None
