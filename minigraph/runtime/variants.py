"""Decides which sizes a step is specialized on, and which become its arguments."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from minigraph.ir import Shape, sizes
from minigraph.ir.core import Guard

Shapes: TypeAlias = tuple[tuple[int, ...], ...]


def generalize(history: Sequence[Shapes]) -> tuple[list[Shape], dict[str, int]]:
    """Shapes that cover all those seen so far, which have the same ranks, and the latest value of each symbol.

    A size that never changed stays a constant, and sizes that always changed together share a symbol.
    """
    symbols: dict[tuple[int, ...], str] = {}

    def size(seen: tuple[int, ...]) -> sizes.Size:
        return seen[0] if len(set(seen)) == 1 else sizes.symbol(symbols.setdefault(seen, f"n{len(symbols)}"))

    shapes = [tuple(map(size, zip(*versions))) for versions in zip(*history)]
    return shapes, {name: seen[-1] for seen, name in symbols.items()}


@dataclass(frozen=True)
class Coverage:
    """The shapes that one version of a step is right for."""

    shapes: Sequence[Shape]
    guards: Sequence[Guard]

    def accepts(self, actual: Shapes) -> bool:
        values: dict[str, int] = {}
        for pattern, shape in zip(self.shapes, actual):
            for size, extent in zip(pattern, shape):
                name = sizes.symbol_name(size)
                if extent != (values.setdefault(name, extent) if name else size):
                    return False
        return all((sizes.evaluate(size, values) == 0) == is_zero for size, is_zero in self.guards)
