"""Turns LLVM text into object code, and object code into addresses in this process.

Any thread may call these functions, and so may a forked child: llvmlite serialises all calls into LLVM.
"""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from functools import cache
from types import MappingProxyType
from typing import Any

from minigraph_kernels.cpu.target import Target, host_target, llvm_binding

# The linker never accepts a name twice, even after the library is gone.
_library_numbers = itertools.count()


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
def _machine(target: Target) -> Any:
    llvm = llvm_binding()
    if target.triple != host_target().triple:
        llvm.initialize_all_targets()
        llvm.initialize_all_asmprinters()
    return llvm.Target.from_triple(target.triple).create_target_machine(
        cpu=target.cpu, features=target.features, opt=2, reloc="pic", codemodel="small"
    )


@cache
def _linker() -> Any:
    return llvm_binding().create_lljit_compiler(_machine(host_target()), use_jit_link=True, suppress_errors=True)


def compile_object(text: str, target: Target) -> bytes:
    """Verifies a module and generates its code. No IR pass runs, since the text is already vectorised."""
    llvm = llvm_binding()
    try:
        machine = _machine(target)
        # A context never frees its constants and types, so each module gets its own.
        with llvm.create_context() as context, llvm.parse_assembly(text, context) as module:
            module.triple = target.triple
            module.data_layout = str(machine.target_data)
            module.verify()
            return bytes(machine.emit_object(module))
    except RuntimeError as error:
        raise JitError(f"Cannot compile for {target.cpu}: {error}") from None


def link(
    objects: Sequence[bytes], exports: Sequence[str], imports: Mapping[str, int] = MappingProxyType({})
) -> Library:
    """Loads objects, which may call each other, the addresses in `imports` and the process's C library."""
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
