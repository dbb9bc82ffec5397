"""What the save ops do: write their tensors at once, or take a snapshot to be written later."""

import contextlib
import functools
import os
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minigraph.formats.checkpoint.bundle_writer import Entry, write_bundle
from minigraph.formats.checkpoint.parallel import spread
from minigraph.formats.checkpoint.region import parse_slice
from minigraph.formats.checkpoint.v1_writer import write_v1
from minigraph.framework import errors

_COPY_BYTES = 1 << 24
_postponed: ContextVar[list[Callable[[], None]] | None] = ContextVar("postponed", default=None)


@contextlib.contextmanager
def postponed_writes() -> Iterator[list[Callable[[], None]]]:
    """Within it, a save op only copies its tensors, and adds the function that writes them to the list."""
    writes: list[Callable[[], None]] = []
    token = _postponed.set(writes)
    try:
        yield writes
    finally:
        _postponed.reset(token)


def save_tensors(path: str, tensors: Sequence[tuple[str, str, NDArray[Any]]], version: int) -> None:
    """Stores each (name, slice, value) in a checkpoint of that version of the format."""
    write = write_bundle if version == 2 else write_v1
    writes, values = _postponed.get(), [value for *_, value in tensors]
    if writes is not None:
        values = _copies(values)
    entries = [entry_for(name, spec, value) for (name, spec, _), value in zip(tensors, values)]
    if writes is None:
        write(path, entries)
    else:
        writes.append(functools.partial(write, os.path.join(os.getcwd(), path), entries))


def entry_for(name: str, spec: str, value: NDArray[Any]) -> Entry:
    part = parse_slice(spec)
    if part is None:
        return Entry(name, value)
    if part.region.shape != value.shape:
        message = f"The slice {spec!r} of {name!r} does not match the shape of the tensor to save, {list(value.shape)}."
        raise errors.InvalidArgumentError(None, None, message)
    return Entry(name, value, part.full_shape, part.region.start)


def _copies(values: list[NDArray[Any]]) -> list[NDArray[Any]]:
    copies = [np.empty(value.shape, value.dtype) for value in values]
    runs: list[tuple[NDArray[Any], NDArray[Any]]] = []
    for copy, value in zip(copies, values):
        if value.nbytes > _COPY_BYTES:
            count = min(value.nbytes // _COPY_BYTES, len(value))
            runs += zip(np.array_split(copy, count), np.array_split(value, count))
        else:
            runs.append((copy, value))
    spread(lambda run: np.copyto(*run), runs, sum(value.nbytes for value in values))
    return copies
