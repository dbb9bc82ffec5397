"""More datasets, and transformations for `Dataset.apply`."""

from minigraph.api.data.dataset import DatasetSpec as DatasetStructure
from minigraph.api.data.experimental.choosing import Counter, RandomDataset, choose_from_datasets, sample_from_datasets
from minigraph.api.data.experimental.consuming import (
    Optional,
    SparseTensorStructure,
    TensorArrayStructure,
    TensorStructure,
    TFRecordWriter,
    cardinality,
    from_variant,
    get_next_as_optional,
    get_single_element,
    get_structure,
    to_variant,
)
from minigraph.api.data.experimental.consuming import OptionalSpec as OptionalStructure
from minigraph.api.data.experimental.reading import (
    CsvDataset,
    make_batched_features_dataset,
    make_csv_dataset,
    parse_example_dataset,
)
from minigraph.api.data.experimental.resampling import rejection_resample
from minigraph.api.data.experimental.transforms import (
    Reducer,
    bucket_by_sequence_length,
    copy_to_device,
    dense_to_sparse_batch,
    enumerate_dataset,
    group_by_reducer,
    group_by_window,
    ignore_errors,
    map_and_batch,
    parallel_interleave,
    prefetch_to_device,
    scan,
    shuffle_and_repeat,
    take_while,
    unbatch,
    unique,
)
from minigraph.api.data.options import DistributeOptions, MapVectorizationOptions, OptimizationOptions, ThreadingOptions
from minigraph.api.data.readers import SqlDataset
from minigraph.framework.specs import TypeSpec as Structure
from minigraph.runtime.data.sources import AUTOTUNE
from minigraph.runtime.data.sources import INFINITE as INFINITE_CARDINALITY
from minigraph.runtime.data.sources import UNKNOWN as UNKNOWN_CARDINALITY

map_and_batch_with_legacy_function = map_and_batch

__all__ = [
    "AUTOTUNE",
    "INFINITE_CARDINALITY",
    "UNKNOWN_CARDINALITY",
    "Counter",
    "CsvDataset",
    "DatasetStructure",
    "DistributeOptions",
    "MapVectorizationOptions",
    "OptimizationOptions",
    "Optional",
    "OptionalStructure",
    "RandomDataset",
    "Reducer",
    "SparseTensorStructure",
    "SqlDataset",
    "Structure",
    "TFRecordWriter",
    "TensorArrayStructure",
    "TensorStructure",
    "ThreadingOptions",
    "bucket_by_sequence_length",
    "cardinality",
    "choose_from_datasets",
    "copy_to_device",
    "dense_to_sparse_batch",
    "enumerate_dataset",
    "from_variant",
    "get_next_as_optional",
    "get_single_element",
    "get_structure",
    "group_by_reducer",
    "group_by_window",
    "ignore_errors",
    "make_batched_features_dataset",
    "make_csv_dataset",
    "map_and_batch",
    "map_and_batch_with_legacy_function",
    "parallel_interleave",
    "parse_example_dataset",
    "prefetch_to_device",
    "rejection_resample",
    "sample_from_datasets",
    "scan",
    "shuffle_and_repeat",
    "take_while",
    "to_variant",
    "unbatch",
    "unique",
]
