"""The four kinds of queue. Those with the same `shared_name` are one queue within a session."""

from __future__ import annotations

from typing import Any

from minigraph.framework.dtypes import DType, as_dtype, int64
from minigraph.framework.scopes import init_scope
from minigraph.framework.seeds import get_seed
from minigraph.framework.shapes import TensorShape
from minigraph.ops.queues import ops
from minigraph.ops.queues.base import QueueBase
from minigraph.ops.random.salting import other_seed


def _listed(given: Any) -> Any:
    return None if given is None else list(given) if isinstance(given, list | tuple) else [given]


def _types(given: Any) -> list[DType]:
    return [as_dtype(each).base_dtype for each in _listed(given)]


def _shapes(given: Any, may_be_partial: bool = False) -> list[TensorShape] | None:
    """One shape stands for a list of one."""
    if given is None:
        return None
    is_one = isinstance(given, TensorShape) or all(size is None or isinstance(size, int) for size in given)
    shapes = [TensorShape(shape) for shape in ([given] if is_one else given)]
    if any(shape.rank is None if may_be_partial else not shape.is_fully_defined() for shape in shapes):
        raise ValueError(f"All shapes must {'have a defined rank' if may_be_partial else 'be fully defined'}: {shapes}")
    return shapes


class FIFOQueue(QueueBase):
    """Gives its elements in the order of their arrival. Only with `shapes` can it give batches."""

    def __init__(
        self,
        capacity: int,
        dtypes: Any,
        shapes: Any = None,
        names: Any = None,
        shared_name: str | None = None,
        name: str = "fifo_queue",
    ) -> None:
        dtypes, shapes = _types(dtypes), _shapes(shapes)
        with init_scope():
            handle = ops.fifo_queue(dtypes, shapes, capacity, shared_name=shared_name, name=name)
        super().__init__(dtypes, shapes, _listed(names), handle)


class PaddingFIFOQueue(QueueBase):
    """A `FIFOQueue` whose shapes may have unknown sizes. A batch is padded there, with zeros or empty strings."""

    def __init__(
        self,
        capacity: int,
        dtypes: Any,
        shapes: Any,
        names: Any = None,
        shared_name: str | None = None,
        name: str = "padding_fifo_queue",
    ) -> None:
        dtypes, shapes = _types(dtypes), _shapes(shapes, may_be_partial=True)
        if shapes is None or len(shapes) != len(dtypes):
            raise ValueError(f"Shapes must be provided for all components, but got {len(dtypes)} dtypes and {shapes}.")
        with init_scope():
            handle = ops.padding_fifo_queue(dtypes, shapes, capacity, shared_name=shared_name, name=name)
        super().__init__(dtypes, shapes, _listed(names), handle)


class RandomShuffleQueue(QueueBase):
    """Gives its elements at random, and until it is closed, keeps `min_after_dequeue` back to mix with later ones."""

    def __init__(
        self,
        capacity: int,
        min_after_dequeue: int,
        dtypes: Any,
        shapes: Any = None,
        names: Any = None,
        seed: int | None = None,
        shared_name: str | None = None,
        name: str = "random_shuffle_queue",
    ) -> None:
        dtypes, shapes = _types(dtypes), _shapes(shapes)
        # Without a seed of its own an op goes by its place in the graph, on which sharers would disagree.
        first, second = get_seed(seed)
        if seed is None and first is not None and shared_name:
            second = other_seed(first, shared_name)
        with init_scope():
            handle = ops.random_shuffle_queue(
                dtypes, shapes, capacity, min_after_dequeue, first, second, shared_name=shared_name, name=name
            )
        super().__init__(dtypes, shapes, _listed(names), handle)


class PriorityQueue(QueueBase):
    """Each element starts with an int64 scalar, which `types` and `shapes` leave out. The lowest goes first."""

    def __init__(
        self,
        capacity: int,
        types: Any,
        shapes: Any = None,
        names: Any = None,
        shared_name: str | None = None,
        name: str = "priority_queue",
    ) -> None:
        types, shapes = _types(types), _shapes(shapes)
        with init_scope():
            handle = ops.priority_queue(types, shapes, capacity, shared_name=shared_name, name=name)
        super().__init__([int64, *types], shapes and [(), *shapes], _listed(names), handle)
