"""A queue as a session holds it: its elements, and the steps that wait at either end, served in order of arrival."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from minigraph.framework import errors
from minigraph.framework.dtypes import DType
from minigraph.framework.shapes import TensorShape, bracketed
from minigraph.ir.scalars import Array
from minigraph.ops.core.hosting import invalid
from minigraph.ops.core.resources import Resource, host_context, wait_for
from minigraph.ops.queues.orders import Element, FirstInFirstOut


@dataclass(eq=False)
class _Waiter:
    """An enqueue with the elements that it has left, or a dequeue with those that it has got."""

    elements: deque[Element] = field(default_factory=deque)
    wanted: int = 0
    takes_fewer: bool = False
    error: errors.OpError | None = None
    is_done: bool = False


class Queue(Resource):
    """`shapes` is empty if the elements may have any."""

    def __init__(
        self, kind: str, order: FirstInFirstOut, capacity: int, types: Sequence[DType], shapes: Sequence[TensorShape]
    ) -> None:
        if shapes and len(shapes) != len(types):
            raise invalid(f"A queue with {len(types)} component types cannot have {len(shapes)} shapes.")
        self._kind, self._title = kind, f"{kind} '{host_context.get().op_name}'"
        self._order, self._types, self._shapes = order, tuple(types), shapes
        self._capacity = capacity if capacity >= 0 else 2**31 - 1
        self._lock = threading.Lock()
        self._wakers: dict[_Waiter, threading.Event] = {}
        self._enqueues: deque[_Waiter] = deque()
        self._dequeues: deque[_Waiter] = deque()
        self._refuses_more = False

    def size(self) -> int:
        with self._lock:
            return len(self._order.items)

    def is_closed(self) -> bool:
        """Enqueues that were waiting when it was told to close come first."""
        return self._refuses_more and not self._enqueues

    def check_types(self, types: Sequence[DType]) -> None:
        if tuple(types) != self._types:
            names = [", ".join(dtype.name for dtype in each) for each in (self._types, types)]
            raise invalid("{} holds components of the types {}, not {}.".format(self._title, *names))

    def _check_shapes(self, components: Sequence[Array], leading: tuple[int, ...]) -> None:
        for position, component in enumerate(components):
            shape = self._shapes[position].sizes if self._shapes else None
            expected = (*leading, *(component.shape[len(leading) :] if shape is None else shape))
            if len(expected) != component.ndim or any(a not in (None, b) for a, b in zip(expected, component.shape)):
                where = f"Shape mismatch in tuple component {position}"
                wanted, found = (bracketed(TensorShape(sizes)) for sizes in (expected, component.shape))
                raise invalid(f"{where}. Expected {wanted}, got {found}")

    def enqueue(self, components: Sequence[Array]) -> None:
        self._check_shapes(components, ())
        self._serve(self._enqueues, _Waiter(deque([[component.copy() for component in components]])))

    def enqueue_many(self, components: Sequence[Array]) -> None:
        if not all(component.ndim for component in components):
            raise invalid("Each component of enqueue_many needs a first axis, but one is a scalar.")
        count = len(components[0])
        self._check_shapes(components, (count,))
        copies = [component.copy() for component in components]
        self._serve(self._enqueues, _Waiter(deque([copy[row, ...] for copy in copies] for row in range(count))))

    def dequeue(self) -> Element:
        return self._serve(self._dequeues, _Waiter(wanted=1))[0]

    def dequeue_many(self, count: int, takes_fewer: bool) -> list[Array]:
        if not self._shapes:
            raise invalid(
                f"{self._kind}'s DequeueMany and DequeueUpTo require the components to have specified shapes."
            )
        if count < 0:
            raise invalid(f"DequeueMany requested {count} < 0 elements")
        elements = self._serve(self._dequeues, _Waiter(wanted=count, takes_fewer=takes_fewer)) if count else ()
        return [
            _batch([element[position] for element in elements], dtype, shape)
            for position, (dtype, shape) in enumerate(zip(self._types, self._shapes))
        ]

    def close(self, cancels_enqueues: bool) -> None:
        with self._lock:
            if self._refuses_more and not cancels_enqueues:
                raise errors.CancelledError(None, None, f"Queue is already closed: {self._title}.")
            self._refuses_more = True
            while cancels_enqueues and self._enqueues:
                self._finish(self._enqueues, errors.CancelledError(None, None, "Enqueue operation was cancelled"))
            self._advance()

    def release(self) -> None:
        with self._lock:
            self._refuses_more = True
            for line, what in (self._enqueues, "Enqueue"), (self._dequeues, "Dequeue"):
                while line:
                    message = f"{what} operation was cancelled, since the session has been closed."
                    self._finish(line, errors.CancelledError(None, None, message))

    def _serve(self, line: deque[_Waiter], waiter: _Waiter) -> deque[Element]:
        with self._lock:
            if line is self._enqueues and self._refuses_more:
                raise errors.CancelledError(None, None, f"{self._title} is closed.")
            line.append(waiter)
            self._advance()
            waker = None if waiter.is_done else self._wakers.setdefault(waiter, threading.Event())
        try:
            if waker:
                wait_for(waker.wait, self._title)
        except BaseException:
            self._withdraw(line, waiter)
            raise
        if waiter.error:
            raise waiter.error
        return waiter.elements

    def _withdraw(self, line: deque[_Waiter], waiter: _Waiter) -> None:
        """A dequeue that times out or is interrupted loses no element."""
        with self._lock:
            if not waiter.is_done:
                line.remove(waiter)
                del self._wakers[waiter]
            if line is self._dequeues:
                self._put_back(waiter)
            self._advance()

    def _put_back(self, waiter: _Waiter) -> None:
        while waiter.elements:
            self._order.put_back(waiter.elements.pop())

    def _finish(self, line: deque[_Waiter], error: errors.OpError | None = None) -> None:
        waiter = line.popleft()
        waiter.is_done, waiter.error = True, error
        if waker := self._wakers.pop(waiter, None):
            waker.set()

    def _advance(self) -> None:
        while (self._enqueues and self._feed_in()) or (self._dequeues and self._hand_out()):
            pass

    def _feed_in(self) -> bool:
        """Serves the first enqueue, and tells whether anything changed."""
        elements = self._enqueues[0].elements
        count = min(len(elements), self._capacity - len(self._order.items))
        for _ in range(count):
            self._order.put(elements.popleft())
        if not elements:
            self._finish(self._enqueues)
        return count > 0 or not elements

    def _hand_out(self) -> bool:
        """Serves the first dequeue, and tells whether anything changed. Batches may exceed the capacity."""
        waiter, order = self._dequeues[0], self._order
        count = waiter.wanted - len(waiter.elements)
        if not self.is_closed():
            count = order.available(count)
        elif count > len(order.items):
            self._put_back(waiter)
            if not (waiter.takes_fewer and order.items):
                sizes = f"requested {waiter.wanted}, current size {len(order.items)}"
                message = f"{self._title} is closed and has insufficient elements ({sizes})"
                self._finish(self._dequeues, errors.OutOfRangeError(None, None, message))
                return True
            count = waiter.wanted = len(order.items)
        waiter.elements.extend(order.take() for _ in range(count))
        if len(waiter.elements) == waiter.wanted:
            self._finish(self._dequeues)
        return count > 0


def _batch(rows: Sequence[Array], dtype: DType, shape: TensorShape) -> Array:
    """Axes of unknown size are padded to the longest."""
    if rows and shape.is_fully_defined():
        return np.stack(rows)
    sizes = [
        max((row.shape[axis] for row in rows), default=0) if size is None else size
        for axis, size in enumerate(shape.sizes or ())
    ]
    batch = np.full((len(rows), *sizes), b"" if dtype.numpy_dtype.kind == "O" else 0, dtype.numpy_dtype)
    for position, row in enumerate(rows):
        batch[position, ...][tuple(map(slice, row.shape))] = row
    return batch
