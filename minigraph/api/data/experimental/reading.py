"""Whole pipelines for files of comma-separated values, and of `Example`s."""

from __future__ import annotations

import collections
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from minigraph.api.data.arguments import int64
from minigraph.api.data.dataset import Dataset
from minigraph.api.data.experimental import transforms
from minigraph.api.data.readers import TFRecordDataset, compression
from minigraph.formats import files
from minigraph.formats.compression import open_stream
from minigraph.formats.files import matches
from minigraph.formats.ops.examples import parse_example
from minigraph.framework import DType, Tensor, TensorSpec, dtypes
from minigraph.framework.conversion import convert
from minigraph.ops.strings.coding import parse_number
from minigraph.ops.strings.separated import check_defaults, split_fields
from minigraph.runtime.data import origins
from minigraph.runtime.data.sources import AUTOTUNE


def _default(given: Any) -> Tensor:
    return convert(np.empty(0, given.numpy_dtype) if isinstance(given, DType) else given, name="record_defaults")


class CsvDataset(Dataset):
    """A tuple of scalars for each record. A default that is only a type makes its column required."""

    def __init__(
        self,
        filenames: Any,
        record_defaults: Sequence[Any],
        compression_type: Any = None,
        buffer_size: Any = None,
        header: Any = False,
        field_delim: Any = ",",
        use_quote_delim: Any = True,
        na_value: Any = "",
        select_cols: Any = None,
    ) -> None:
        defaults = [*map(_default, record_defaults)]
        check_defaults(defaults, None)
        columns = int64(select_cols, "select_cols") if select_cols is not None else np.empty(0, np.int64)
        layout = header, field_delim, use_quote_delim, na_value, columns, defaults
        variant = origins.separated(
            filenames, compression(compression_type), int64(buffer_size, "buffer_size", 0), *layout
        )
        super().__init__(variant, tuple(TensorSpec((), each.dtype.base_dtype) for each in defaults))


def parse_example_dataset(features: Mapping[str, Any], num_parallel_calls: Any = 1) -> transforms.Transformation:
    """Applies `parse_example` to each element, a vector of strings."""
    if features is None:
        raise ValueError("Missing: features was None.")
    return lambda dataset: dataset.map(lambda serialized: parse_example(serialized, features))


def _epochs(dataset: Dataset, count: int | None, shuffle: bool, buffer_size: int, seed: Any) -> Dataset:
    if shuffle:
        dataset = dataset.shuffle(buffer_size, seed)
    return dataset if count == 1 else dataset.repeat(count)


def _with_label(dataset: Dataset, key: str | None) -> Dataset:
    if key is None:
        return dataset
    if key not in dataset.element_spec:
        raise ValueError(f"The label {key!r} must be one of the features.")
    return dataset.map(lambda features: (features, features.pop(key)))


def make_batched_features_dataset(
    file_pattern: Any,
    batch_size: Any,
    features: Mapping[str, Any],
    reader: Any = TFRecordDataset,
    label_key: str | None = None,
    reader_args: Sequence[Any] | None = None,
    num_epochs: int | None = None,
    shuffle: bool = True,
    shuffle_buffer_size: int = 10000,
    shuffle_seed: Any = None,
    prefetch_buffer_size: Any = None,
    reader_num_threads: int | None = None,
    parser_num_threads: int | None = None,
    sloppy_ordering: bool = False,
    drop_final_batch: bool = False,
) -> Dataset:
    """Batches of parsed `Example`s: dictionaries, or with `label_key`, pairs of a dictionary and the labels."""
    paths = Dataset.list_files(file_pattern, shuffle, shuffle_seed)
    records = paths.interleave(lambda path: reader(path, *(reader_args or ())), reader_num_threads or 1)
    if isinstance(records.element_spec, tuple):
        records = records.map(lambda _, value: value)
    records = _epochs(records, num_epochs, shuffle, shuffle_buffer_size, shuffle_seed)
    batches = records.batch(batch_size, drop_final_batch or num_epochs is None).apply(parse_example_dataset(features))
    return _with_label(batches, label_key).prefetch(prefetch_buffer_size)


def _rows(path: str, kind: str | None, delimiter: str, has_quotes: bool) -> Iterator[list[bytes]]:
    with files.reading(path), open_stream(path, kind or "") as stream:
        for record in origins.separated_records(stream, delimiter.encode(), has_quotes):
            yield split_fields(record, delimiter.encode(), has_quotes)


def _inferred_default(fields: Sequence[bytes]) -> Any:
    def fits(field: bytes, dtype: DType) -> bool:
        number = parse_number(field, dtype)
        return number is not None and (dtype.is_integer or abs(number) <= dtype.max)

    for dtype in (dtypes.int32, dtypes.int64, dtypes.float32, dtypes.float64) if fields else ():
        if all(fits(field, dtype) for field in fields):
            return np.zeros(1, dtype.numpy_dtype)
    return [""]


def make_csv_dataset(
    file_pattern: Any,
    batch_size: Any,
    column_names: Sequence[str] | None = None,
    column_defaults: Sequence[Any] | None = None,
    label_name: str | None = None,
    select_columns: Sequence[Any] | None = None,
    field_delim: str = ",",
    use_quote_delim: bool = True,
    na_value: str = "",
    header: bool = True,
    num_epochs: int | None = None,
    shuffle: bool = True,
    shuffle_buffer_size: int = 10000,
    shuffle_seed: Any = None,
    prefetch_buffer_size: Any = None,
    num_parallel_reads: int | None = None,
    sloppy: bool = False,
    num_rows_for_inference: int | None = 100,
    compression_type: str | None = None,
    ignore_errors: bool = False,
) -> Dataset:
    """Batches of columns by name. Names come from the header, and types from the first rows, unless they are given."""
    paths = matches(file_pattern if isinstance(file_pattern, list | tuple) else [file_pattern])
    if not paths:
        raise ValueError(f"No files match {file_pattern}.")

    def rows(path: str) -> Iterator[list[bytes]]:
        return _rows(path, compression_type, field_delim, use_quote_delim)

    if column_names is None:
        headers = {tuple(next(rows(path), ())) for path in paths} if header else set()
        if len(headers) != 1 or () in headers:
            raise ValueError("Cannot infer column names: every file needs the same header line.")
        column_names = [name.decode() for name in headers.pop()]
    names = list(column_names)
    if len(set(names)) != len(names):
        raise ValueError("Cannot have duplicate column names.")
    wanted = names if select_columns is None else select_columns
    chosen = sorted({each if isinstance(each, int) else names.index(each) for each in wanted})
    if len(chosen) != len(wanted) or not all(0 <= each < len(names) for each in chosen):
        raise ValueError(f"select_columns has a duplicate, or a number that is out of range: {select_columns}")
    if column_defaults is None:
        every_row = (row for path in paths for row in itertools.islice(rows(path), int(header), None))
        sample = list(itertools.islice(every_row, num_rows_for_inference))
        if any(len(row) != len(names) for row in sample):
            raise ValueError("Problem inferring types: CSV row has different number of fields than expected.")
        absent = (b"", na_value.encode())
        column_defaults = [_inferred_default([row[i] for row in sample if row[i] not in absent]) for i in chosen]
    if len(column_defaults) != len(chosen):
        raise ValueError("There must be as many column_defaults as columns.")

    def read(path: Tensor) -> Dataset:
        layout = header, field_delim, use_quote_delim, na_value, None if select_columns is None else chosen
        records: Dataset = CsvDataset(path, column_defaults, compression_type, None, *layout)
        return records.apply(transforms.ignore_errors()) if ignore_errors else records

    dataset = Dataset.from_tensor_slices(paths)
    dataset = dataset.shuffle(len(paths), shuffle_seed) if shuffle else dataset
    dataset = _epochs(
        dataset.interleave(read, num_parallel_reads or 1), num_epochs, shuffle, shuffle_buffer_size, shuffle_seed
    )
    batches = dataset.batch(batch_size, num_epochs is None)
    named = batches.map(lambda *columns: collections.OrderedDict(zip([names[i] for i in chosen], columns)))
    return _with_label(named, label_name).prefetch(AUTOTUNE if prefetch_buffer_size is None else prefetch_buffer_size)
