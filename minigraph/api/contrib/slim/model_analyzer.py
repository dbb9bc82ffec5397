"""`slim.model_analyzer`: the sizes of a model's variables and tensors."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

__all__ = ["analyze_ops", "analyze_vars", "tensor_description"]


def tensor_description(var: Any) -> str:
    """A type and a shape, such as `(float32 3x4)`."""
    sizes = (
        "?" if var.shape.rank is None else "x".join("?" if size is None else str(size) for size in var.shape.as_list())
    )
    return f"({var.dtype.name} {sizes})"


def analyze_ops(graph: Any, print_info: bool = False) -> int:
    """The number of elements in all the tensors whose shapes the graph knows."""
    sizes = {op: sum(x.shape.num_elements() or 0 for x in op.outputs) for op in graph.get_operations()}
    if print_info:
        for op, size in sizes.items():
            print(op.name, "\t->", ", ".join(map(tensor_description, op.outputs)), f"[{size}]")
    return sum(sizes.values())


def analyze_vars(variables: Iterable[Any], print_info: bool = False) -> tuple[int, int]:
    """The number of elements in the variables, and of bytes."""
    total_size = total_bytes = 0
    for each in variables:
        size = each.shape.num_elements() or 0
        total_size, total_bytes = total_size + size, total_bytes + size * each.dtype.size
        if print_info:
            print(each.name, tensor_description(each), f"[{size}, bytes: {size * each.dtype.size}]")
    if print_info:
        print(f"Total size of variables: {total_size}\nTotal bytes of variables: {total_bytes}")
    return total_size, total_bytes
