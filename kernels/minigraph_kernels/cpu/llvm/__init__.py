"""Writes LLVM IR as text, in SSA form. Text is about twenty times faster to produce than `llvmlite.ir` objects."""

from minigraph_kernels.cpu.llvm.function import Function
from minigraph_kernels.cpu.llvm.module import Module
from minigraph_kernels.cpu.llvm.values import NULL, Index, Reg, constant, i64, like, padded

__all__ = ["NULL", "Function", "Index", "Module", "Reg", "constant", "i64", "like", "padded"]
