"""Writes V1 checkpoints: one table, with each tensor in a protocol buffer."""

from collections.abc import Iterable
from typing import Any

from minigraph.formats import files, protos
from minigraph.formats.checkpoint import naming
from minigraph.formats.checkpoint.bundle_writer import Entry, refusal
from minigraph.formats.table import write_table
from minigraph.formats.tensor_values import set_typed_values
from minigraph.framework import dtypes

# TensorFlow does not read these from this format.
_UNSUPPORTED = (dtypes.bfloat16, dtypes.uint32, dtypes.uint64)
_MOST_BYTES = 2**31 - 1024  # The limit of a protocol buffer.


def write_v1(path: str, entries: Iterable[Entry]) -> None:
    """Replaces the file at `path` atomically. Its directory must exist."""
    listing = protos.SavedTensorSlices(meta={"versions": {"producer": 1}})
    listed: dict[str, Any] = {}
    table = {}
    for entry in entries:
        name, value, dtype = entry.name, entry.value, dtypes.as_dtype(entry.value.dtype)
        if dtype in _UNSUPPORTED or value.nbytes > _MOST_BYTES:
            raise refusal(name, f"the V1 format cannot hold {value.size} elements of type {dtype.name}")
        if name not in listed:
            shape = {"dim": [{"size": size} for size in entry.full_shape or value.shape]}
            listed[name] = listing.meta.tensor.add(name=name, shape=shape, type=dtype.as_datatype_enum)
        extents = [(0, -1)] * value.ndim if entry.start is None else list(zip(entry.start, value.shape))
        region = {"extent": [{} if size < 0 else {"start": start, "length": size} for start, size in extents]}
        listed[name].slice.add(**region)
        if (key := naming.slice_key(name, extents)) in table:
            raise refusal(name, "it is given twice")
        saved = protos.SavedTensorSlices(data={"name": name, "slice": region, "data": {}})
        set_typed_values(saved.data.data, value.ravel())
        table[key] = saved.SerializeToString()
    with files.accessing(path), files.Staging() as staging:
        file = staging.create(beside=path)
        write_table(file, {b"": listing.SerializeToString(), **table})
        files.finish(file)
        files.publish(file.name, path)
        # A V2 checkpoint of the same name would be read in its place.
        for stale in [naming.index_path(path), *naming.existing_data_paths(path)]:
            files.remove_if_present(stale)
