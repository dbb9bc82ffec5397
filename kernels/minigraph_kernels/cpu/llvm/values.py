"""The operands of instructions: registers, constants and indices."""

from __future__ import annotations

import struct
from typing import NamedTuple, TypeAlias

import numpy as np


def padded(count: int) -> int:
    """The width of the registers that hold `count` lanes."""
    return 1 << (count - 1).bit_length()


def type_text(scalar: str, lanes: int) -> str:
    return scalar if lanes == 1 else f"<{lanes} x {scalar}>"


class Reg(NamedTuple):
    """An SSA value or a constant. One lane means a scalar."""

    scalar: str
    lanes: int
    text: str

    @property
    def type(self) -> str:
        return type_text(self.scalar, self.lanes)

    @property
    def is_float(self) -> bool:
        return self.scalar in ("float", "double")

    @property
    def suffix(self) -> str:
        """The type as the name of an overloaded intrinsic spells it."""
        scalar = {"float": "f32", "double": "f64", "ptr": "p0"}.get(self.scalar, self.scalar)
        return scalar if self.lanes == 1 else f"v{self.lanes}{scalar}"

    def __str__(self) -> str:
        return f"{self.type} {self.text}"


Index: TypeAlias = int | Reg
"""An `i64`. Arithmetic on indices folds Python integers, which is how static shapes reach the code."""

NULL = Reg("ptr", 1, "null")


def constant(scalar: str, value: float, lanes: int = 1) -> Reg:
    if scalar in ("float", "double"):
        with np.errstate(over="ignore"):
            exact = float(np.float32(value)) if scalar == "float" else float(value)
        text = "0x" + struct.pack(">d", exact).hex().upper()
    else:
        bits = int(scalar[1:])
        text = str((int(value) + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1))
    return Reg(scalar, lanes, text if lanes == 1 else f"splat ({scalar} {text})")


def i64(index: Index) -> Reg:
    return index if isinstance(index, Reg) else constant("i64", index)


def like(model: Reg, value: Reg | float) -> Reg:
    """`value`, as a constant of the type of `model` if it is a Python number."""
    return value if isinstance(value, Reg) else constant(model.scalar, value, model.lanes)
