"""The ops that take elements out of a dataset."""

from __future__ import annotations

import contextlib
import itertools
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from minigraph.formats.records import TFRecordWriter
from minigraph.framework import DType, Operation, Tensor, TensorShape, dtypes, errors
from minigraph.framework.errors import OpError
from minigraph.ir.scalars import Array
from minigraph.ops.core import TypeList, host_op, scalar
from minigraph.ops.core.declaration import Body, HostOpDef
from minigraph.ops.core.hosting import boxed, invalid, require
from minigraph.ops.core.resources import Resource, handle_of, host_context, resolve, resource_op
from minigraph.ops.core.signature import InputType
from minigraph.runtime.data.running import Closure, Runner
from minigraph.runtime.data.sources import Context, Cursor, Element, Source, source_in
from minigraph.runtime.storage import Storage

_TYPES: dict[str, InputType] = {
    "iterator": dtypes.resource,
    "dataset": dtypes.variant,
    "optional": dtypes.variant,
    "components": TypeList("Toutput_types"),
    "initial_state": TypeList("Tstate"),
    "captured": TypeList("Targuments"),
    **dict.fromkeys(["string_handle", "filename", "compression_type"], dtypes.string),
}
_serials = itertools.count()
_by_handle: weakref.WeakValueDictionary[bytes, Position] = weakref.WeakValueDictionary()


def _checked(item: Element | OpError) -> Element:
    if not isinstance(item, OpError):
        return item
    raise item


@dataclass(eq=False)
class DatasetFactory:
    """The dataset of a one-shot iterator. It is no input of the op, or every step would make it again."""

    tensor: Tensor
    fusions: frozenset[str]


class Position(Resource):
    """The state of an iterator. One that is given a `dataset` starts by itself."""

    def __init__(
        self, types: Sequence[DType], shapes: Sequence[TensorShape], dataset: DatasetFactory | None = None
    ) -> None:
        self.types, self.shapes, self._dataset = tuple(types), shapes, dataset
        self._context: Context | None = None
        self._cursor: Cursor | None = None
        self._lock = threading.RLock()
        self.handle = b"iterator %d" % next(_serials)
        _by_handle[self.handle] = self

    def start(self, source: Source, storage: Storage, fusions: frozenset[str] = frozenset()) -> None:
        self.release()
        with self._lock:
            context = Context(storage, fusions=fusions)
            context.lasting, self._context = (self._context or context).lasting, context
            self._cursor = source.open(context)

    def _start_once(self) -> None:
        if self._dataset is None:
            raise errors.FailedPreconditionError(
                None,
                None,
                "GetNext() failed because the iterator has not been initialized. Ensure that you have run the "
                "initializer operation for this iterator before getting the next element.",
            )
        storage, tensor = host_context.get().variables, self._dataset.tensor
        [dataset] = _checked(Runner(tensor.graph, storage, [], [tensor]).apply([]))
        self.start(source_in(dataset), storage, self._dataset.fusions)

    def advance(self) -> Element | None:
        """The next element, or None at the end."""
        with self._lock:
            if self._cursor is None:
                self._start_once()
            assert self._cursor is not None
            try:
                item = next(self._cursor, None)
            except BaseException:
                # The generators that this passed through are finished, which must not look like the end of the data.
                message = "The iterator was interrupted while it made an element. Initialize it again."
                self._cursor = iter(lambda: errors.FailedPreconditionError(None, None, message), None)
                raise
        return None if item is None or isinstance(item, errors.OutOfRangeError) else _checked(item)

    def next(self) -> Element:
        if (element := self.advance()) is None:
            raise errors.OutOfRangeError(None, None, "End of sequence")
        return element

    def release(self) -> None:
        if self._context is not None:
            self._context.stop()


@resource_op("IteratorV2")
def iterator(
    *,
    output_types: tuple[DType, ...],
    output_shapes: tuple[TensorShape, ...],
    shared_name: str = "",
    container: str = "",
) -> Position:
    return Position(output_types, output_shapes)


@resource_op("OneShotIterator")
def one_shot_iterator(
    *,
    dataset_factory: Any = None,
    output_types: tuple[DType, ...],
    output_shapes: tuple[TensorShape, ...],
    shared_name: str = "",
    container: str = "",
) -> Position:
    if not isinstance(dataset_factory, DatasetFactory):
        raise errors.UnimplementedError(None, None, "A one-shot iterator in a graph file cannot run: feed its outputs.")
    return Position(output_types, output_shapes, dataset_factory)


@host_op("MakeIterator", out=None, types=_TYPES, blocks=True)
def make_iterator(dataset: Array, iterator: Array) -> None:
    resolve(iterator, Position).start(source_in(dataset), host_context.get().variables)


def _output_shapes(op: Operation) -> Sequence[TensorShape]:
    shapes: Sequence[TensorShape] = op.attrs["output_shapes"]
    return shapes


def _element_op(op_type: str) -> Callable[[Body], HostOpDef[list[Tensor]]]:
    return host_op(op_type, out=lambda attrs: attrs["output_types"], types=_TYPES, shape=_output_shapes, blocks=True)


@_element_op("IteratorGetNext")
def get_next(iterator: Array, *, output_types: tuple[DType, ...], output_shapes: tuple[TensorShape, ...]) -> Element:
    return resolve(iterator, Position).next()


@host_op("IteratorToStringHandle", out=dtypes.string, types=_TYPES, shape=scalar)
def to_string_handle(iterator: Array) -> bytes:
    return resolve(iterator, Position).handle


@host_op("IteratorFromStringHandleV2", out=dtypes.resource, types=_TYPES, shape=scalar)
def from_string_handle(
    string_handle: Array, *, output_types: tuple[DType, ...] = (), output_shapes: tuple[TensorShape, ...] = ()
) -> Array:
    require(string_handle.ndim == 0, "string_handle must be a scalar")
    found = _by_handle.get(string_handle.item())
    if found is None:
        raise invalid(f"{string_handle.item()!r} is not the handle of an iterator: run `string_handle()` for one.")
    if output_types and output_types != found.types:
        raise invalid(f"Data type mismatch: expected {output_types}, but the iterator gives {found.types}.")
    if not all(map(TensorShape.is_compatible_with, output_shapes, found.shapes)):
        raise invalid(f"Incompatible shapes: expected {output_shapes}, but the iterator gives {found.shapes}.")
    return handle_of(found)


@contextlib.contextmanager
def _reading(dataset: Array) -> Iterator[tuple[Context, Iterator[Element]]]:
    context = Context(host_context.get().variables)
    try:
        yield context, map(_checked, source_in(dataset).open(context))
    finally:
        context.stop()


@_element_op("ReduceDataset")
def reduce(
    dataset: Array,
    initial_state: list[Array],
    captured: list[Array],
    *,
    f: Any = None,
    output_types: tuple[DType, ...],
    output_shapes: tuple[TensorShape, ...],
) -> Element:
    state: Element = initial_state
    with _reading(dataset) as (context, elements):
        apply = Closure(f, captured).bind(context, may_end=True)
        for element in elements:
            state = _checked(apply([*state, *element]))
    return state


@_element_op("DatasetToSingleElement")
def single_element(
    dataset: Array, *, output_types: tuple[DType, ...], output_shapes: tuple[TensorShape, ...]
) -> Element:
    with _reading(dataset) as (_, elements):
        found = list(itertools.islice(elements, 2))
    require(len(found) == 1, "Dataset had more than one element." if found else "Dataset was empty.")
    return found[0]


@host_op("DatasetToTFRecord", out=None, types=_TYPES, blocks=True)
def to_records(dataset: Array, filename: Array, compression_type: Array) -> None:
    kind = compression_type.item().decode(errors="replace")
    require(kind in ("", "ZLIB", "GZIP"), f"Unsupported compression_type: {kind!r}.")
    with _reading(dataset) as (_, elements), TFRecordWriter(filename.item(), kind) as writer:
        for [record] in elements:
            writer.write(record.item())


@host_op("DatasetCardinality", out=dtypes.int64, types=_TYPES, shape=scalar)
def cardinality(dataset: Array) -> Array:
    return np.array(min(source_in(dataset).cardinality, np.iinfo(np.int64).max), np.int64)


@host_op("IteratorGetNextAsOptional", out=dtypes.variant, types=_TYPES, shape=scalar, blocks=True)
def get_next_as_optional(iterator: Array) -> Array:
    return boxed(Maybe(resolve(iterator, Position).advance()))


class Maybe:
    """The value of an optional."""

    def __init__(self, element: Element | None) -> None:
        self.element = element


@host_op("OptionalFromValue", out=dtypes.variant, types=_TYPES, shape=scalar, blocks=True)
def optional_from_value(components: list[Array]) -> Array:
    return boxed(Maybe(components))


@host_op("OptionalNone", out=dtypes.variant, shape=scalar)
def optional_none() -> Array:
    return boxed(Maybe(None))


@host_op("OptionalHasValue", out=dtypes.bool, types=_TYPES, shape=scalar)
def optional_has_value(optional: Array) -> Array:
    return np.array(optional.item().element is not None)


@_element_op("OptionalGetValue")
def optional_get_value(
    optional: Array, *, output_types: tuple[DType, ...], output_shapes: tuple[TensorShape, ...]
) -> Element:
    element: Element | None = optional.item().element
    if element is None:
        raise invalid("The given optional does not have a value.")
    return element
