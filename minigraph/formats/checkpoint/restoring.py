"""What the restore ops do: check that a checkpoint has what is wanted of it, and read that."""

import difflib
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from numpy.typing import NDArray

from minigraph.formats.buffers import transferable
from minigraph.formats.checkpoint.parallel import spread
from minigraph.formats.checkpoint.reader import Reader
from minigraph.formats.checkpoint.region import parse_slice
from minigraph.framework import errors
from minigraph.framework.dtypes import DType
from minigraph.framework.shapes import TensorShape, unknown_shape

# Finding near names takes time in proportion to the size of the checkpoint.
_MOST_SEARCHES = 20


class Wanted(NamedTuple):
    """A tensor, or with `spec` a slice of one, that is to have `shape`, or if `reshapes` only as many elements."""

    name: str
    spec: str
    dtype: DType
    shape: TensorShape = unknown_shape()
    reshapes: bool = False


def check_fit(reader: Reader, wanted: Sequence[Wanted]) -> None:
    """Lists every mismatch in one error: a `NotFoundError` if a key is missing, else an `InvalidArgumentError`."""
    missing = list(dict.fromkeys(each.name for each in wanted if each.name not in reader))
    problems = list(dict.fromkeys(text for each in wanted if each.name in reader for text in _misfits(reader, each)))
    if not missing and not problems:
        return
    asked = {each.name for each in wanted}
    unused = [name for name in reader.names() if name not in asked]
    hints = itertools.chain((near_names(name, unused) for name in missing[:_MOST_SEARCHES]), itertools.repeat(""))
    problems[:0] = [f"Key {name} not found in checkpoint.{hint}" for name, hint in zip(missing, hints)]
    cause = (
        "a Variable name or other graph key that is missing from"
        if missing
        else "a mismatch between the current graph and the graph from"
    )
    message = "\n  ".join([f"Restoring failed, because of {cause} the checkpoint {reader.prefix}:", *problems])
    raise (errors.NotFoundError if missing else errors.InvalidArgumentError)(None, None, message)


def near_names(name: str, names: Sequence[str]) -> str:
    """A sentence, after a space, with those of `names` that `name` may have meant. It is empty if there are none."""
    rescoped = [other for other in names if other.endswith("/" + name) or name.endswith("/" + other)]
    near = list(dict.fromkeys(rescoped + difflib.get_close_matches(name, names)))[:3]
    return f" The checkpoint has {', '.join(map(repr, near))}." if near else ""


def _misfits(reader: Reader, wanted: Wanted) -> Iterator[str]:
    name, part = wanted.name, parse_slice(wanted.spec)
    dtype, shape = reader.dtype(name), reader.shape(name)
    if dtype != wanted.dtype.base_dtype:
        yield f"{name} has dtype {wanted.dtype.base_dtype.name} in the graph, but {dtype.name} in the checkpoint."
    expected = TensorShape(part.full_shape) if part else wanted.shape
    if wanted.reshapes and not part:
        fits = expected.num_elements() in (None, math.prod(shape))
    else:
        fits = expected.is_compatible_with(shape)
    if not fits:
        yield f"{name} has shape {expected.as_list()} in the graph, but {list(shape)} in the checkpoint."


def read_tensors(reader: Reader, wanted: Sequence[Wanted]) -> list[NDArray[Any]]:
    """Reads tensors that have passed `check_fit`, into arrays that a session may keep."""

    def read(each: Wanted) -> NDArray[Any]:
        part = parse_slice(each.spec)
        index = part and list(map(slice, part.region.start, part.region.stop))
        return reader.read(each.name, index, allocate=transferable)

    sizes = {each.name: math.prod(reader.shape(each.name)) * each.dtype.numpy_dtype.itemsize for each in wanted}
    return spread(read, wanted, sum(sizes.values()))
