"""Checkpoints that the ranks of a job write together, each with its own parts of the variables.

A part is stored as a slice, as those of a partitioned variable are, so any reader can put the whole together.
"""

import os
import shutil
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minigraph.formats.checkpoint import open_again, restoring
from minigraph.formats.checkpoint.bundle_writer import Entry, merge_bundles, write_bundle
from minigraph.formats.checkpoint.region import Region, Slice, parse_slice
from minigraph.formats.checkpoint.saving import entry_for
from minigraph.framework import job
from minigraph.framework.dtypes import DType
from minigraph.framework.shapes import TensorShape


class Part(NamedTuple):
    """What this rank holds of a variable. Its array has the shape `padded`, which may reach past the variable's end."""

    shape: tuple[int, ...]
    start: tuple[int, ...]
    padded: tuple[int, ...]
    is_first_copy: bool

    @property
    def held(self) -> Region:
        """Where in its array the variable's elements are."""
        return Region.whole(Region(self.start, self.padded).intersect(Region.whole(self.shape)).shape)

    def within(self, spec: str) -> Slice:
        """Its place in the stored tensor, of which the variable is the slice `spec`."""
        full_shape, variable = parse_slice(spec) or Slice(self.shape, Region.whole(self.shape))
        return Slice(full_shape, Region(tuple(map(sum, zip(variable.start, self.start))), self.held.shape))


def save_parts(path: str, tensors: Sequence[tuple[str, str, NDArray[Any]]], parts: Sequence[Any]) -> None:
    """Writes at rank 0's `path`. The index, which makes the files a checkpoint, comes after every rank's data."""
    ranks, entries = job.join(), []
    for (name, spec, value), fields in zip(tensors, parts):
        if fields is None:
            entries += [entry_for(name, spec, value)] if ranks.rank == 0 else []
        elif (part := Part(*fields)).is_first_copy and part.held.size:
            full_shape, region = part.within(spec)
            entries.append(Entry(name, value[part.held.index_in(part.held)], full_shape, region.start))
    path = ranks.together("saving a checkpoint", lambda: os.path.abspath(path))[0]
    staging = f"{path}_temp_ranks"
    sources = [os.path.join(staging, f"part-{rank}") for rank in range(ranks.size)]
    try:
        ranks.together("writing its part of a checkpoint", lambda: write_bundle(sources[ranks.rank], entries))
        merge_parts(sources, path, remove_directories=False)
    finally:
        if ranks.rank == 0:
            shutil.rmtree(staging, ignore_errors=True)


def merge_parts(sources: Sequence[str], path: str, remove_directories: bool) -> None:
    ranks = job.join()
    ranks.together(
        "publishing a checkpoint", lambda: None if ranks.rank else merge_bundles(sources, path, remove_directories)
    )


def restore_parts(path: str, tensors: Sequence[tuple[str, str, DType]], parts: Sequence[Any]) -> list[NDArray[Any]]:
    """Reads no more than this rank holds, however the checkpoint was split."""
    reader, wanted = open_again(path), [restoring.Wanted(*each) for each in tensors]
    shapes = [TensorShape(fields and Part(*fields).shape) for fields in parts]
    restoring.check_fit(reader, [each._replace(shape=shape) for each, shape in zip(wanted, shapes)])
    whole = iter(restoring.read_tensors(reader, [each for each, fields in zip(wanted, parts) if fields is None]))

    def read(each: restoring.Wanted, part: Part) -> NDArray[Any]:
        array, region = np.zeros(part.padded, each.dtype.numpy_dtype), part.within(each.spec).region
        if region.size:
            array[part.held.index_in(part.held)] = reader.read(each.name, list(map(slice, region.start, region.stop)))
        return array

    return [next(whole) if fields is None else read(each, Part(*fields)) for each, fields in zip(wanted, parts)]
