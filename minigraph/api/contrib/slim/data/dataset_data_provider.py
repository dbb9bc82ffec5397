"""The samples of a `Dataset`, one for each run."""

from __future__ import annotations

from typing import Any

from minigraph.api.contrib.slim.data.data_provider import DataProvider
from minigraph.api.contrib.slim.data.parallel_reader import parallel_read

__all__ = ["DatasetDataProvider"]


class DatasetDataProvider(DataProvider):
    """Has the items of the data set's decoder, and each record's key as the item `record_key`."""

    def __init__(
        self,
        dataset: Any,
        num_readers: int = 1,
        reader_kwargs: Any = None,
        shuffle: bool = True,
        num_epochs: int | None = None,
        common_queue_capacity: int = 256,
        common_queue_min: int = 128,
        record_key: str = "record_key",
        seed: int | None = None,
        scope: str | None = None,
    ) -> None:
        items = list(dataset.decoder.list_items())
        if record_key in items:
            raise ValueError(f"The decoder has an item {record_key!r}, so record_key must be another name.")
        reading = dataset.data_sources, dataset.reader, num_epochs, num_readers, reader_kwargs, shuffle
        key, record = parallel_read(*reading, None, common_queue_capacity, common_queue_min, seed, scope)
        tensors = dict(zip(items, dataset.decoder.decode(record, items)))
        super().__init__({**tensors, record_key: key}, dataset.num_samples)
