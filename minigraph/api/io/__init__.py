"""Files and records."""

from minigraph.api.io import gfile
from minigraph.api.train.producers import match_filenames_once
from minigraph.formats.file_ops import matching_files, read_file, write_file
from minigraph.formats.graphs.message_files import write_graph
from minigraph.formats.records import TFRecordCompressionType, TFRecordOptions, TFRecordWriter, tf_record_iterator
from minigraph.formats.serializing_ops import (
    deserialize_many_sparse,
    parse_tensor,
    serialize_many_sparse,
    serialize_sparse,
    serialize_tensor,
)
from minigraph.ops.queues import PaddingFIFOQueue, PriorityQueue, QueueBase, RandomShuffleQueue

__all__ = [
    "PaddingFIFOQueue",
    "PriorityQueue",
    "QueueBase",
    "RandomShuffleQueue",
    "TFRecordCompressionType",
    "TFRecordOptions",
    "TFRecordWriter",
    "deserialize_many_sparse",
    "gfile",
    "match_filenames_once",
    "matching_files",
    "parse_tensor",
    "read_file",
    "serialize_many_sparse",
    "serialize_sparse",
    "serialize_tensor",
    "tf_record_iterator",
    "write_file",
    "write_graph",
]
