"""Datasets that remember their input, in memory or in a file."""

from __future__ import annotations

import os

from minigraph.formats import files
from minigraph.formats.records import TFRecordWriter, tf_record_iterator
from minigraph.framework import errors
from minigraph.framework.errors import OpError
from minigraph.runtime.data.sources import Context, Cursor, Element, Source, dataset_op, pull


def _in_memory(source: Source) -> Source:
    complete: list[list[Element]] = []

    def elements(context: Context) -> Cursor:
        if complete:
            yield from complete[0]
            return
        cursor, seen = source.open(context), []
        while (element := (yield from pull(cursor))) is not None:
            seen.append(element)
            yield element
        complete[:] = [seen]

    return source if source.rows and source.rows.is_plain else Source(elements, source.cardinality)


def _in_file(source: Source, path: str) -> Source:
    """A record for each element: a list of serialized tensors. The file gets its name only when it is complete."""
    from minigraph.formats import protos
    from minigraph.formats.graphs.tensors import read_tensor, write_tensor

    def read() -> Cursor:
        for record in tf_record_iterator(path):
            yield [read_tensor(each) for each in protos.AttrValue.FromString(record).list.tensor]

    def write(cursor: Cursor) -> Cursor:
        temporary = f"{path}.tmp{os.urandom(8).hex()}"
        try:
            with TFRecordWriter(temporary) as writer:
                while (element := (yield from pull(cursor))) is not None:
                    if any(x.dtype == object and not all(isinstance(y, bytes) for y in x.flat) for x in element):
                        raise errors.UnimplementedError(None, None, "A cache file holds only dense tensors.")
                    message = protos.AttrValue()
                    for array in element:
                        write_tensor(message.list.tensor.add(), array)
                    writer.write(message.SerializeToString())
                    yield element
            with files.accessing(path):
                files.publish(temporary, path)
        finally:
            files.remove_if_present(temporary)

    def elements(context: Context) -> Cursor:
        try:
            yield from read() if os.path.exists(path) else write(source.open(context))
        except OpError as error:
            yield error

    return Source(elements, source.cardinality)


@dataset_op("CacheDataset")
def cache(input_dataset: Source, filename: bytes) -> Source:
    return _in_file(input_dataset, f"{files.local_path(filename)}.tfrecord") if filename else _in_memory(input_dataset)
