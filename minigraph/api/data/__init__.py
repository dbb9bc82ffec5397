"""Input pipelines."""

from __future__ import annotations

from typing import Any

from minigraph.api.data import experimental
from minigraph.api.data.dataset import Dataset, DatasetSpec
from minigraph.api.data.iterator import Iterator
from minigraph.api.data.options import Options
from minigraph.api.data.readers import FixedLengthRecordDataset, TextLineDataset, TFRecordDataset

__all__ = [
    "Dataset",
    "DatasetSpec",
    "FixedLengthRecordDataset",
    "Iterator",
    "Options",
    "TFRecordDataset",
    "TextLineDataset",
    "experimental",
    "get_output_classes",
    "get_output_shapes",
    "get_output_types",
    "make_initializable_iterator",
    "make_one_shot_iterator",
]


def get_output_classes(dataset_or_iterator: Any) -> Any:
    """`Tensor` or `SparseTensor`, for each part of an element."""
    return dataset_or_iterator.output_classes


def get_output_shapes(dataset_or_iterator: Any) -> Any:
    """The static shape of each part of an element."""
    return dataset_or_iterator.output_shapes


def get_output_types(dataset_or_iterator: Any) -> Any:
    """The type of each part of an element."""
    return dataset_or_iterator.output_types


def make_initializable_iterator(dataset: Any, shared_name: str | None = None) -> Any:
    """An iterator that starts when its `initializer` runs."""
    return dataset.make_initializable_iterator(shared_name)


def make_one_shot_iterator(dataset: Any) -> Any:
    """An iterator that needs no initializing."""
    return dataset.make_one_shot_iterator()
