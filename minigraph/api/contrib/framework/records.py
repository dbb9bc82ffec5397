"""`RecordInput`, an endless shuffled stream of the records in some files."""

from __future__ import annotations

from typing import Any

import minigraph as tf


class RecordInput:
    """Gives every record of the matching TFRecord files once in each epoch, shuffled among `buffer_size` at a time.

    `parallelism` and `shift_ratio` have no effect: they change only the order, which is random.
    """

    def __init__(
        self,
        file_pattern: str,
        batch_size: int = 1,
        buffer_size: int = 1,
        parallelism: int = 1,
        shift_ratio: float = 0,
        seed: int = 0,
        name: str | None = None,
        batches: int | None = None,
        compression_type: Any = None,
    ) -> None:
        self._pattern, self._buffer_size, self._seed, self._name = file_pattern, buffer_size, seed or None, name
        self._batch_size, self._batches = batch_size, batches
        self._compression = tf.io.TFRecordOptions.get_compression_type_string(tf.io.TFRecordOptions(compression_type))

    def get_yield_op(self) -> Any:
        """A vector of `batch_size` records. With `batches`, that many lists of `batch_size` scalars."""
        count = self._batch_size * (self._batches or 1)
        with tf.name_scope(self._name, "RecordInput"):
            files = tf.data.Dataset.list_files(self._pattern, seed=self._seed)
            records = tf.data.TFRecordDataset(files, self._compression).shuffle(self._buffer_size, self._seed)
            batch = tf.data.make_one_shot_iterator(records.repeat().batch(count, drop_remainder=True)).get_next()
            if self._batches is None:
                return batch
            scalars = tf.unstack(batch)
            return [scalars[start :: self._batches] for start in range(self._batches)]
