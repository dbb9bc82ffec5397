"""The value of a dataset tensor, and how an op that makes one is declared."""

from __future__ import annotations

import dataclasses
import itertools
import weakref
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from minigraph.framework import DType, Tensor, dtypes
from minigraph.framework.errors import OpError
from minigraph.ir.scalars import Array
from minigraph.ops.core import TypeList, scalar
from minigraph.ops.core.declaration import Attrs, Body, HostOpDef
from minigraph.ops.core.hosting import boxed, require
from minigraph.ops.core.signature import InputType, Signature, TypeAttr
from minigraph.runtime.storage import Storage

INFINITE, UNKNOWN = -1, -2
AUTOTUNE = -1
FUSIONS = MAP_AND_BATCH, SHUFFLE_AND_REPEAT = "map_and_batch_fusion", "shuffle_and_repeat_fusion"
"""TensorFlow's rewrites that change the elements: the batches after an error, and the order that a seed gives."""

Element: TypeAlias = Sequence[Array]
"""The components of an element. Nothing may change them."""
Cursor: TypeAlias = Iterator[Element | OpError]
"""An error is an item like any other, since a pipeline carries on after one, and a generator that raised would not."""


@dataclasses.dataclass(eq=False)
class Context:
    """What the stages of a pipeline share, from one initialization of an iterator to the next."""

    storage: Storage
    memory: weakref.WeakKeyDictionary[Any, Any] = dataclasses.field(default_factory=weakref.WeakKeyDictionary)
    """What a stage keeps from one epoch to the next, by whatever stands for that stage."""
    lasting: weakref.WeakKeyDictionary[Any, Any] = dataclasses.field(default_factory=weakref.WeakKeyDictionary)
    """The same, but handed on to the iterator's next initialization."""
    workers: weakref.WeakSet[Any] = dataclasses.field(default_factory=weakref.WeakSet)
    fusions: frozenset[str] = frozenset()
    """Those of `FUSIONS` that are switched on."""

    def stop(self) -> None:
        for worker in list(self.workers):
            worker.stop()

    def fusing(self, fusions: frozenset[str]) -> Context:
        return self if fusions == self.fusions else dataclasses.replace(self, fusions=fusions)


class Rows(NamedTuple):
    """A dataset that only picks rows of arrays. Its order is worked out many rows at a time, in NumPy."""

    gather: Callable[[Array], Element]
    order: Callable[[Context], Iterator[Array]]
    """Vectors of row numbers, none of them empty."""
    is_plain: bool = False
    """Whether the order is 0, 1, 2 and so on."""
    row_bytes: int = 8


@dataclasses.dataclass(eq=False)
class Source:
    open: Callable[[Context], Cursor]
    cardinality: int = UNKNOWN
    rows: Rows | None = None
    repeated: Callable[[int], Source] | None = None
    """For a shuffle, gives the one stage that it forms with a repeat."""
    is_map: bool = False


def pull(cursor: Cursor) -> Generator[OpError, None, Element | None]:
    """`yield from pull(cursor)` passes errors on, and gives the next element, or None at the end."""
    for item in cursor:
        if not isinstance(item, OpError):
            return item
        yield item
    return None


def joined(group: Sequence[Any], join: Callable[[int, Sequence[Array]], Array]) -> Element | OpError:
    """One element from the position and the values of each component of several items, or else their first error."""
    for item in group:
        if isinstance(item, OpError):
            return item
    try:
        return [*itertools.starmap(join, enumerate(zip(*group)))]
    except OpError as error:
        return error


def source_in(array: Array) -> Source:
    found: Source = array.item()
    require(isinstance(found, Source), f"Expected a dataset, but got {type(found).__name__}.")
    return found


_INPUT_TYPES: dict[str, DType] = {
    "Source": dtypes.variant,
    "int": dtypes.int64,
    "bool": dtypes.bool,
    "bytes": dtypes.string,
}


def _argument(name: str, takes: str, array: Array) -> Any:
    if takes == "Array":
        return array
    require(array.ndim == 0, f"{name} must be a scalar, but has shape {array.shape}.")
    return source_in(array) if takes == "Source" else array.item()


class DatasetOpDef(HostOpDef[Tensor]):
    def run(self, arrays: Sequence[Array], attrs: Attrs) -> Sequence[Any]:
        arguments = [
            [_argument(spec.name, spec.takes, each) for each in given]
            if spec.is_list
            else _argument(spec.name, spec.takes, given)
            for spec, given in zip(self.signature.inputs, self.signature.group(arrays, attrs))
        ]
        return [boxed(self.body(*arguments, **self._own(attrs)))]


def dataset_op(op_type: str, **types: InputType) -> Callable[[Body], HostOpDef[Tensor]]:
    """Declares an op whose body gives a `Source`. Inputs annotated `Source`, `int`, `bool` or `bytes` are scalars.

    An input named `captured` holds the values of the outer tensors that a function uses.
    """

    def declare(body: Body) -> HostOpDef[Tensor]:
        inputs = Signature(op_type, body, TypeAttr("T"), {}).inputs
        scalars = {spec.name: _INPUT_TYPES[spec.takes] for spec in inputs if spec.takes != "Array"}
        every: dict[str, InputType] = {"captured": TypeList("Targuments"), **scalars, **types}
        return DatasetOpDef(op_type, body, dtypes.variant, {"shape": scalar, "types": every}, blocks=False)

    return declare
