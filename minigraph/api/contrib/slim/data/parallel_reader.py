"""Reading files with several readers at once."""

from __future__ import annotations

from typing import Any

import minigraph as tf
from minigraph.formats.ops.readers import ReaderBase

__all__ = ["ParallelReader", "get_data_files", "parallel_read", "single_pass_read"]


class ParallelReader(ReaderBase):
    """Readers that each have a thread, and put their records in one queue."""

    def __init__(self, reader_class: Any, common_queue: Any, num_readers: int = 4, reader_kwargs: Any = None) -> None:
        if list(common_queue.dtypes) != [tf.string, tf.string]:
            raise TypeError(f"common_queue must hold pairs of strings, but holds {common_queue.dtypes}.")
        self._readers = [reader_class(**reader_kwargs or {}) for _ in range(num_readers)]
        self.num_readers, self.common_queue = num_readers, common_queue

    def _fill_from(self, queue: Any) -> None:
        enqueues = [self.common_queue.enqueue(reader.read(queue)) for reader in self._readers]
        tf.train.add_queue_runner(tf.train.QueueRunner(self.common_queue, enqueues))

    def read(self, queue: Any, name: str | None = None) -> Any:
        """The next key and record of the files that `queue` names."""
        self._fill_from(queue)
        return self.common_queue.dequeue(name=name)

    def read_up_to(self, queue: Any, num_records: Any, name: str | None = None) -> Any:
        """As `read`, for many."""
        self._fill_from(queue)
        return self.common_queue.dequeue_up_to(num_records, name)

    def num_records_produced(self, name: str | None = None) -> Any:
        """The total over the readers."""
        return tf.add_n([reader.num_records_produced() for reader in self._readers], name=name)

    def num_work_units_completed(self, name: str | None = None) -> Any:
        """The total over the readers."""
        return tf.add_n([reader.num_work_units_completed() for reader in self._readers], name=name)


def get_data_files(data_sources: Any) -> list[str]:
    """The paths that a pattern, or a list of patterns, stands for."""
    if isinstance(data_sources, list | tuple):
        paths = [path for source in data_sources for path in get_data_files(source)]
    else:
        paths = tf.gfile.Glob(data_sources) if set(data_sources) & set("*?[") else [data_sources]
    if not paths:
        raise ValueError(f"No data files found in {data_sources}")
    return paths


def parallel_read(
    data_sources: Any,
    reader_class: Any,
    num_epochs: int | None = None,
    num_readers: int = 4,
    reader_kwargs: Any = None,
    shuffle: bool = True,
    dtypes: Any = None,
    capacity: int = 256,
    min_after_dequeue: int = 128,
    seed: int | None = None,
    scope: str | None = None,
) -> Any:
    """The next key and record of the files. `shuffle` mixes both the files and their records."""
    paths, dtypes = get_data_files(data_sources), dtypes or [tf.string, tf.string]
    with tf.name_scope(scope, "parallel_read"):
        files = tf.train.string_input_producer(paths, num_epochs, shuffle, seed, name="filenames")
        records: Any
        if shuffle:
            records = tf.RandomShuffleQueue(capacity, min_after_dequeue, dtypes, seed=seed, name="common_queue")
        else:
            records = tf.FIFOQueue(capacity, dtypes, name="common_queue")
        tf.summary.scalar(f"fraction_of_{capacity}_full", tf.cast(records.size(), tf.float32) / capacity)
        return ParallelReader(reader_class, records, num_readers, reader_kwargs).read(files)


def single_pass_read(data_sources: Any, reader_class: Any, reader_kwargs: Any = None, scope: str | None = None) -> Any:
    """The next key and record, going through the files once and in order."""
    paths = get_data_files(data_sources)
    with tf.name_scope(scope, "single_pass_read"):
        files = tf.train.string_input_producer(paths, 1, shuffle=False, capacity=1, name="filenames")
        return reader_class(**reader_kwargs or {}).read(files)
