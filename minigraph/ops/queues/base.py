"""`QueueBase`: the methods that add a queue's ops to the graph."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from minigraph.framework.conversion import convert_to_tensor
from minigraph.framework.dtypes import DType
from minigraph.framework.operation import Operation
from minigraph.framework.scopes import name_scope
from minigraph.framework.shapes import TensorShape, unknown_shape
from minigraph.framework.tensor import Tensor
from minigraph.ops import arrays
from minigraph.ops.queues import ops


class QueueBase:
    """An element is a tensor for each of `dtypes`: a list, a dictionary if there are `names`, or one tensor alone."""

    def __init__(
        self, dtypes: Sequence[DType], shapes: Sequence[Any] | None, names: Sequence[str] | None, queue_ref: Tensor
    ) -> None:
        for what, given in ("shapes", shapes), ("names", names):
            if given is not None and len(given) != len(dtypes):
                raise ValueError(f"Queue {what} must have the same length as dtypes, {len(dtypes)}, but are {given}.")
        self.dtypes, self.names, self.queue_ref = dtypes, names, queue_ref
        self.shapes = [unknown_shape() for _ in dtypes] if shapes is None else [*map(TensorShape, shapes)]
        self._short_name = queue_ref.op.name.rpartition("/")[2]

    @staticmethod
    def from_list(index: Any, queues: list[QueueBase]) -> QueueBase:
        """The queue that the scalar `index` picks in each step."""
        if not (queues and isinstance(queues, list) and all(isinstance(queue, QueueBase) for queue in queues)):
            raise TypeError("A list of queues expected")
        first, shapes = queues[0], queues[0].shapes
        for queue in queues:
            if (queue.dtypes, queue.names) != (first.dtypes, first.names):
                raise TypeError("Queues do not have matching component dtypes and names.")
            shapes = [a.most_specific_compatible_shape(b) for a, b in zip(shapes, queue.shapes)]
        picked = arrays.gather(arrays.stack([queue.queue_ref for queue in queues]), index)
        return QueueBase(first.dtypes, shapes, first.names, picked)

    @property
    def name(self) -> str:
        """The name of the op that stands for the queue."""
        return self.queue_ref.op.name

    def _listed(self, vals: Any) -> list[Any]:
        if isinstance(vals, Mapping) != bool(self.names):
            raise ValueError("A queue takes a dictionary if it has names, and only then.")
        if self.names and sorted(vals) != sorted(self.names):
            raise ValueError(f"The keys to enqueue, {sorted(vals)}, do not match the names {sorted(self.names)}.")
        listed = (
            [vals[name] for name in self.names] if self.names else vals if isinstance(vals, list | tuple) else [vals]
        )
        if len(listed) < len(self.dtypes):
            raise ValueError(f"An element of this queue has {len(self.dtypes)} components, but got {len(listed)}.")
        # As in TensorFlow, values beyond the last component are dropped.
        return list(listed[: len(self.dtypes)])

    def _components(self, values: list[Any]) -> list[Tensor]:
        return [convert_to_tensor(value, self.dtypes[i], f"component_{i}") for i, value in enumerate(values)]

    def enqueue(self, vals: Any, name: str | None = None) -> Operation:
        """An op that adds one element, once there is room. On a closed queue it raises `CancelledError`."""
        values = self._listed(vals)
        with name_scope(name, f"{self._short_name}_enqueue", [self.queue_ref, *values]) as scope:
            components = self._components(values)
            for component, shape in zip(components, self.shapes):
                component.shape.assert_is_compatible_with(shape)
            return ops.enqueue(self.queue_ref, components, name=scope)

    def enqueue_many(self, vals: Any, name: str | None = None) -> Operation:
        """An op that adds an element for each row of the components."""
        values = self._listed(vals)
        with name_scope(name, f"{self._short_name}_EnqueueMany", [self.queue_ref, *values]) as scope:
            components, rows = self._components(values), unknown_shape(1)
            for component, shape in zip(components, self.shapes):
                rows = rows.merge_with(component.shape.with_rank_at_least(1)[:1])
                component.shape[1:].assert_is_compatible_with(shape)
            return ops.enqueue_many(self.queue_ref, components, name=scope)

    def _element(self, components: list[Tensor], leading: list[None]) -> Any:
        for component, shape in zip(components, self.shapes):
            component.set_shape(TensorShape(leading).concatenate(shape))
        if self.names:
            return dict(zip(self.names, components))
        return components[0] if len(components) == 1 else components

    def dequeue(self, name: str | None = None) -> Any:
        """The next element, once there is one. A closed and empty queue raises `OutOfRangeError`."""
        return self._element(ops.dequeue(self.queue_ref, self.dtypes, name=name or f"{self._short_name}_Dequeue"), [])

    def dequeue_many(self, n: Any, name: str | None = None) -> Any:
        """The next `n` elements, stacked. A closed queue that has fewer raises `OutOfRangeError`, and keeps them."""
        name = name or f"{self._short_name}_DequeueMany"
        return self._element(ops.dequeue_many(self.queue_ref, n, self.dtypes, name=name), [None])

    def dequeue_up_to(self, n: Any, name: str | None = None) -> Any:
        """Like `dequeue_many`, but a closed queue gives its last elements even if they are fewer."""
        name = name or f"{self._short_name}_DequeueUpTo"
        return self._element(ops.dequeue_up_to(self.queue_ref, n, self.dtypes, name=name), [None])

    def close(self, cancel_pending_enqueues: bool = False, name: str | None = None) -> Operation:
        """An op that ends the input. Enqueues that wait already go through, unless it cancels them."""
        return ops.close(self.queue_ref, cancel_pending_enqueues, name or f"{self._short_name}_Close")

    def is_closed(self, name: str | None = None) -> Tensor:
        """Whether the input has ended."""
        return ops.is_closed(self.queue_ref, name or f"{self._short_name}_Is_Closed")

    def size(self, name: str | None = None) -> Tensor:
        """The number of elements."""
        return ops.size(self.queue_ref, name or f"{self._short_name}_Size")
