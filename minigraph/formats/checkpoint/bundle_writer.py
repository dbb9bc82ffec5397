"""Writes V2 checkpoints so that a kill at any moment leaves the old checkpoint or the new one."""

import contextlib
import itertools
import operator
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from minigraph.formats import files, protos
from minigraph.formats.checkpoint import naming, strings
from minigraph.formats.checkpoint.bundle_reader import BUNDLE_VERSION, CHUNK_SIZE, BundleReader
from minigraph.formats.checkpoint.region import Region, any_overlap, stored_extents
from minigraph.formats.encoding import crc32c, mask_crc, raw_bytes
from minigraph.formats.table import write_table
from minigraph.framework import dtypes, errors, job

_SYNC_BYTES = 1 << 22


@dataclass(frozen=True, eq=False)
class Entry:
    """A tensor to store in the data file `shard`.

    With `full_shape` and `start`, `value` is the piece of the partitioned tensor `name` that begins at `start`.
    """

    name: str
    value: NDArray[Any]
    full_shape: Sequence[int] | None = None
    start: Sequence[int] | None = None
    shard: int = 0


def write_bundle(prefix: files.Path, entries: Iterable[Entry] | Mapping[str, NDArray[Any]]) -> None:
    """Writes a V2 checkpoint, and creates its directory if need be. Entries are consumed one at a time."""
    prefix = files.local_path(prefix)
    if isinstance(entries, Mapping):
        entries = itertools.starmap(Entry, entries.items())
    with files.accessing(prefix), files.Staging() as staging:
        os.makedirs(os.path.dirname(prefix) or os.curdir, exist_ok=True)
        index, shards = _Index(), [staging.create(beside=prefix)]
        for entry in entries:
            value = np.asarray(entry.value)
            stored = index.add(entry, value)
            while len(shards) <= entry.shard:
                shards.append(staging.create(beside=prefix))
            file = shards[entry.shard]
            stored.offset = file.tell()
            stored.crc32c = mask_crc(_write_value(file, entry.name, value))
            stored.size = file.tell() - stored.offset
        index.check_slices()
        for file in shards:
            files.finish(file)
        # Every rank of a job may save the same mirrored variables under one name.
        with files.taking_turns_beside(prefix) if job.is_launched() else contextlib.nullcontext():
            _publish(prefix, [file.name for file in shards], index, staging)


def merge_bundles(sources: Sequence[str], prefix: str, remove_directories: bool = True) -> None:
    """Makes one V2 checkpoint of several, whose data files become its shards."""
    if not sources:
        raise errors.InvalidArgumentError(None, None, f"There are no checkpoints to merge into {prefix}.")
    index, shards = _Index(), list[str]()
    for source in sources:
        reader = BundleReader(source)
        index.include(reader.entries, len(shards))
        shards += [naming.data_path(source, shard, reader.shard_count) for shard in range(reader.shard_count)]
    index.check_slices()
    with files.accessing(prefix), files.Staging() as staging:
        os.makedirs(os.path.dirname(prefix) or os.curdir, exist_ok=True)
        _publish(prefix, shards, index, staging)
        for source in {*map(os.path.abspath, sources)} - {os.path.abspath(prefix)}:
            files.remove_if_present(naming.index_path(source))
            if remove_directories:
                with contextlib.suppress(OSError):
                    os.rmdir(os.path.dirname(source))


class _Index:
    def __init__(self) -> None:
        self._entries: dict[bytes, Any] = {}
        self._regions: dict[str, list[Region]] = {}

    def add(self, entry: Entry, value: NDArray[Any]) -> Any:
        """Lists an entry, and returns the `BundleEntryProto` that is to locate its bytes."""
        if entry.name[:1] in ("", "\0"):
            raise refusal(entry.name, "a name must not be empty or begin with a NUL")
        if entry.shard < 0:
            raise refusal(entry.name, f"there is no shard {entry.shard}")
        if (entry.full_shape is None) != (entry.start is None):
            raise refusal(entry.name, "a slice needs both `full_shape` and `start`")
        dtype = _dtype_of(entry.name, value)
        key = naming.tensor_key(entry.name)
        if entry.full_shape is not None and entry.start is not None:
            full_shape = tuple(map(operator.index, entry.full_shape))
            region = Region(tuple(map(operator.index, entry.start)), value.shape)
            if region != Region.whole(full_shape):
                key = self._add_slice(entry.name, dtype, full_shape, region)
        if key in self._entries:
            raise refusal(entry.name, "it is given twice")
        self._entries[key] = stored = _entry_proto(dtype, value.shape)
        stored.shard_id = entry.shard
        return stored

    def _add_slice(self, name: str, dtype: dtypes.DType, full_shape: tuple[int, ...], region: Region) -> bytes:
        if not region.fits(full_shape):
            raise refusal(name, f"{list(region.shape)} from {list(region.start)} on lies outside {list(full_shape)}")
        described = _entry_proto(dtype, full_shape)
        listing = self._entries.setdefault(naming.tensor_key(name), described)
        if listing is not described and not listing.slices:
            raise refusal(name, "it is given both whole and in slices")
        if (listing.dtype, listing.shape) != (described.dtype, described.shape):
            raise refusal(name, "its slices disagree on its type or full shape")
        extents = list(zip(region.start, region.shape))
        listing.slices.add(extent=[{"start": start, "length": length} for start, length in extents])
        self._regions.setdefault(name, []).append(region)
        return naming.slice_key(name, extents)

    def include(self, entries: Mapping[bytes, Any], first_shard: int) -> None:
        """Lists the entries of another index, whose shards now count from `first_shard`."""
        for key, entry in entries.items():
            name, listing = naming.tensor_name(key), self._entries.setdefault(key, entry)
            if not entry.slices:
                entry.shard_id += first_shard
            if listing is not entry:
                if not (listing.slices and entry.slices) or (listing.dtype, listing.shape) != (
                    entry.dtype,
                    entry.shape,
                ):
                    raise refusal(name, "two of the checkpoints to merge have it")
                listing.slices.extend(entry.slices)
            for extents in map(stored_extents, entry.slices):
                shape = tuple(dim.size for dim in entry.shape.dim)
                self._regions.setdefault(name, []).append(Region.from_extents(extents, shape))

    def check_slices(self) -> None:
        for name, regions in self._regions.items():
            if any_overlap(regions):
                raise refusal(name, "its slices overlap")

    def stage(self, staging: files.Staging, prefix: str, shard_count: int) -> str:
        """Writes the index to a temporary file and returns its path."""
        header = protos.BundleHeaderProto(num_shards=shard_count, version={"producer": BUNDLE_VERSION})
        file = staging.create(beside=prefix)
        write_table(file, {key: proto.SerializeToString() for key, proto in [(b"", header), *self._entries.items()]})
        files.finish(file)
        return file.name


def refusal(name: str, reason: str) -> errors.OpError:
    """The error for a tensor that cannot be saved."""
    return errors.InvalidArgumentError(None, None, f"Cannot save the tensor {name!r}: {reason}.")


def _entry_proto(dtype: dtypes.DType, shape: tuple[int, ...]) -> Any:
    return protos.BundleEntryProto(dtype=dtype.as_datatype_enum, shape={"dim": [{"size": size} for size in shape]})


def _dtype_of(name: str, value: NDArray[Any]) -> dtypes.DType:
    try:
        return dtypes.as_dtype(value.dtype)
    except TypeError:
        raise refusal(name, f"checkpoints have no type for {value.dtype}") from None


def _write_value(file: BinaryIO, name: str, value: NDArray[Any]) -> int:
    """Returns the unmasked checksum."""
    if value.dtype.kind in "OSUT":
        items = [item.encode() if isinstance(item, str) else item for item in value.reshape(-1).tolist()]
        if not all(isinstance(item, bytes) and len(item) <= strings.MAX_LENGTH for item in items):
            raise refusal(name, "an array of objects must hold only strings, each under 4 GiB")
        return strings.write_strings(file, items)
    crc, unsynced = 0, file.tell()
    for chunk in _chunks(value):
        data = raw_bytes(np.ascontiguousarray(chunk if chunk.dtype.isnative else chunk.byteswap()))
        crc = crc32c(data, crc)
        file.write(data.data)
        if file.tell() - unsynced >= _SYNC_BYTES:
            files.start_syncing(file, unsynced)
            unsynced = file.tell()
    return crc


def _chunks(value: NDArray[Any]) -> Iterator[NDArray[Any]]:
    """Yields small views in row-major order, so that an array in another layout is never copied whole."""
    if value.nbytes <= CHUNK_SIZE:
        yield value
    elif rows := CHUNK_SIZE // (value.nbytes // len(value)):
        for start in range(0, len(value), rows):
            yield value[start : start + rows]
    else:
        for row in value:
            yield from _chunks(row)


def _publish(prefix: str, shards: list[str], index: _Index, staging: files.Staging) -> None:
    staged_index = index.stage(staging, prefix, len(shards))
    if os.path.exists(naming.index_path(prefix)):
        _retire_old_index(prefix, shards, index, staging)
    paths = [naming.data_path(prefix, shard, len(shards)) for shard in range(len(shards))]
    for temporary, path in zip(shards, paths):
        os.replace(temporary, path)
    files.sync_directory_of(prefix)
    files.publish(staged_index, naming.index_path(prefix))
    current = {os.path.basename(path) for path in paths}
    for path in naming.existing_data_paths(prefix):
        if os.path.basename(path) not in current:
            files.remove_if_present(path)


def _retire_old_index(prefix: str, shards: list[str], index: _Index, staging: files.Staging) -> None:
    """Frees the names of the data files, which the old index points at.

    The count of shards is part of those names. So the new data gets second names under an unused count, and an
    interim index with that count replaces the old checkpoint by the new in one rename.
    """
    used = {int(path[-5:]) for path in naming.existing_data_paths(prefix)}
    count = next(count for count in itertools.count(len(shards) + 1) if count not in used)
    links = [naming.data_path(prefix, shard, count) for shard in range(len(shards))]
    interim_index = index.stage(staging, prefix, count)
    try:
        try:
            for temporary, link in zip(shards, links):
                os.link(temporary, link)
        except OSError:
            # Without hard links, the best left is a moment with no checkpoint.
            os.remove(naming.index_path(prefix))
            files.sync_directory_of(prefix)
        else:
            files.sync_directory_of(prefix)
            files.publish(interim_index, naming.index_path(prefix))
    finally:
        if os.path.exists(interim_index):
            for link in links:
                files.remove_if_present(link)
