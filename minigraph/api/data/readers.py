"""Datasets of the records in files."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from minigraph.api.data.arguments import int64
from minigraph.api.data.dataset import Dataset
from minigraph.framework import Tensor, TensorSpec, dtypes, nest
from minigraph.framework.conversion import convert
from minigraph.ops import arrays
from minigraph.runtime.data import databases, origins

_RECORD = TensorSpec((), dtypes.string)


def compression(kind: Any) -> Tensor:
    return convert("" if kind is None else kind, dtypes.string, "compression_type")


class _FileDataset(Dataset):
    def __init__(self, filenames: Any, read: Callable[[Tensor], Tensor], num_parallel_reads: Any) -> None:
        if not isinstance(filenames, Dataset):
            paths = nest.map_structure(lambda x: os.fspath(x) if isinstance(x, os.PathLike) else x, filenames)
            flat = arrays.reshape(convert(paths, dtypes.string), [-1], "flat_filenames")
            filenames = Dataset.from_tensor_slices(flat)
        elif filenames.output_types != dtypes.string or not filenames.output_shapes.is_compatible_with(()):
            raise TypeError("`filenames` must be a `tf.data.Dataset` of scalar `tf.string` elements.")

        def open_file(path: Tensor) -> Dataset:
            return Dataset(read(path), _RECORD)

        if num_parallel_reads is None:
            records = filenames.flat_map(open_file)
        else:
            records = filenames.interleave(open_file, num_parallel_reads)._with_idle_ops(3)
        super().__init__(records._variant_tensor, _RECORD, [records])


class TextLineDataset(_FileDataset):
    """The lines of text files, without their ends. `num_parallel_reads` files take turns."""

    def __init__(
        self, filenames: Any, compression_type: Any = None, buffer_size: Any = None, num_parallel_reads: Any = None
    ) -> None:
        def read(path: Tensor) -> Tensor:
            return origins.text_lines(path, compression(compression_type), int64(buffer_size, "buffer_size", 0))

        super().__init__(filenames, read, num_parallel_reads)


class TFRecordDataset(_FileDataset):
    """The records of record files. `num_parallel_reads` files take turns."""

    def __init__(
        self, filenames: Any, compression_type: Any = None, buffer_size: Any = None, num_parallel_reads: Any = None
    ) -> None:
        def read(path: Tensor) -> Tensor:
            return origins.records(path, compression(compression_type), int64(buffer_size, "buffer_size", 0))

        super().__init__(filenames, read, num_parallel_reads)


class FixedLengthRecordDataset(_FileDataset):
    """The pieces of `record_bytes` bytes that files have between their header and their footer."""

    def __init__(
        self,
        filenames: Any,
        record_bytes: Any,
        header_bytes: Any = None,
        footer_bytes: Any = None,
        buffer_size: Any = None,
        compression_type: Any = None,
        num_parallel_reads: Any = None,
    ) -> None:
        def read(path: Tensor) -> Tensor:
            return origins.fixed_length_records(
                path,
                int64(header_bytes, "header_bytes", 0),
                int64(record_bytes, "record_bytes"),
                int64(footer_bytes, "footer_bytes", 0),
                int64(buffer_size, "buffer_size", 0),
                compression(compression_type),
            )

        super().__init__(filenames, read, num_parallel_reads)


class SqlDataset(Dataset):
    """The rows of a query, each a tuple of scalars. `driver_name` is "sqlite", and the database is only read."""

    def __init__(self, driver_name: Any, data_source_name: Any, query: Any, output_types: Any) -> None:
        specs = nest.map_structure(lambda dtype: TensorSpec((), dtype), output_types)
        path = os.fspath(data_source_name) if isinstance(data_source_name, os.PathLike) else data_source_name
        rows = databases.query_rows(driver_name, path, query, [spec.dtype for spec in nest.flatten(specs)])
        super().__init__(rows, tuple(specs) if isinstance(specs, list) else specs)
