"""The reader of MNIST that TensorFlow's tutorials used."""

from __future__ import annotations

import gzip
import math
import os
import shutil
import tempfile
import urllib.request
import zlib
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minigraph.framework import dtypes, get_seed

__all__ = [
    "DEFAULT_SOURCE_URL",
    "DataSet",
    "Datasets",
    "dense_to_one_hot",
    "extract_images",
    "extract_labels",
    "load_mnist",
    "read_data_sets",
]

DEFAULT_SOURCE_URL = "https://storage.googleapis.com/cvdf-datasets/mnist/"
_BYTES_OF_RANK = 0x800


def _read_idx(file: BinaryIO, rank: int) -> NDArray[np.uint8]:
    name = getattr(file, "name", file)
    try:
        content = gzip.decompress(file.read())
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"The MNIST file {name} is damaged: {error}") from None
    start = 4 * (rank + 1)
    magic, *shape = (int.from_bytes(content[at : at + 4]) for at in range(0, start, 4))
    if magic != _BYTES_OF_RANK + rank:
        raise ValueError(f"Invalid magic number {magic} in the MNIST file {name}")
    if len(content) < start + math.prod(shape):
        raise ValueError(f"The MNIST file {name} is too short for its shape {shape}.")
    return np.frombuffer(content, np.uint8, math.prod(shape), start).reshape(shape)


def extract_images(f: BinaryIO) -> NDArray[np.uint8]:
    return _read_idx(f, 3)[..., None]


def dense_to_one_hot(labels_dense: Any, num_classes: int) -> Any:
    return np.eye(num_classes)[np.ravel(labels_dense)]


def extract_labels(f: BinaryIO, one_hot: bool = False, num_classes: int = 10) -> Any:
    labels = _read_idx(f, 1)
    return dense_to_one_hot(labels, num_classes) if one_hot else labels


class DataSet:
    """Images, as bytes or as floats from 0 to 1, with their labels. It seeds and uses NumPy's global generator."""

    def __init__(
        self,
        images: Any,
        labels: Any,
        fake_data: bool = False,
        one_hot: bool = False,
        dtype: Any = dtypes.float32,
        reshape: bool = True,
        seed: int | None = None,
    ) -> None:
        np.random.seed(get_seed(seed)[0 if seed is None else 1])
        dtype = dtypes.as_dtype(dtype).base_dtype
        if dtype not in (dtypes.uint8, dtypes.float32):
            raise TypeError(f"Invalid image dtype {dtype!r}, expected uint8 or float32")
        if not fake_data:
            if len(images) != len(labels):
                raise ValueError(f"There are {len(images)} images, but {len(labels)} labels.")
            if reshape:
                images = images.reshape(len(images), images.shape[1] * images.shape[2])
            if dtype == dtypes.float32:
                images = images.astype(np.float32) * np.float32(1 / 255)
        # Programs assign to these, to train on a part or on changed images.
        self._images, self._labels, self._num_examples = images, labels, 10000 if fake_data else len(images)
        self.one_hot = one_hot
        self._epochs_completed = self._index_in_epoch = 0

    images = property(lambda self: self._images)
    labels = property(lambda self: self._labels)
    num_examples = property(lambda self: self._num_examples)
    epochs_completed = property(lambda self: self._epochs_completed)

    def _begin_epoch(self, shuffle: bool) -> None:
        self._index_in_epoch = 0
        if shuffle:
            order = np.random.permutation(self._num_examples)
            self._images, self._labels = self.images[order], self.labels[order]

    def _take(self, count: int) -> tuple[Any, Any]:
        rows = slice(self._index_in_epoch, min(self._index_in_epoch + count, self._num_examples))
        self._index_in_epoch += count
        return self._images[rows], self._labels[rows]

    def next_batch(self, batch_size: int, fake_data: bool = False, shuffle: bool = True) -> tuple[Any, Any]:
        """The next images and labels. A batch that crosses the end of an epoch is filled from the next."""
        if fake_data:
            return [[1] * 784] * batch_size, [[1] + [0] * 9 if self.one_hot else 0] * batch_size
        if self._epochs_completed == self._index_in_epoch == 0:
            self._begin_epoch(shuffle)
        images, labels = self._take(batch_size)
        if (shortfall := self._index_in_epoch - self._num_examples) <= 0:
            return images, labels
        self._epochs_completed += 1
        self._begin_epoch(shuffle)
        more_images, more_labels = self._take(shortfall)
        return np.concatenate([images, more_images]), np.concatenate([labels, more_labels])


class Datasets(NamedTuple):
    train: DataSet
    validation: DataSet
    test: DataSet


def _open(folder: str, name: str, source_url: str) -> BinaryIO:
    path = os.path.join(folder, name)
    if not os.path.exists(path):
        os.makedirs(folder or os.curdir, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder or os.curdir) as scratch:
            try:
                with urllib.request.urlopen(source_url + name, timeout=60) as source:
                    with open(os.path.join(scratch, name), "wb") as copy:
                        shutil.copyfileobj(source, copy)
            except OSError as error:
                raise OSError(f"{path} is missing, and {source_url}{name} could not be fetched: {error}") from None
            os.replace(copy.name, path)
    return open(path, "rb")


def read_data_sets(
    train_dir: str,
    fake_data: bool = False,
    one_hot: bool = False,
    dtype: Any = dtypes.float32,
    reshape: bool = True,
    validation_size: int = 5000,
    seed: int | None = None,
    source_url: str = DEFAULT_SOURCE_URL,
) -> Datasets:
    """Reads the four files in `train_dir`, after fetching any that are missing from `source_url`."""
    if fake_data:
        return Datasets(*(DataSet([], [], True, one_hot, dtype, seed=seed) for _ in Datasets._fields))

    def read(part: str) -> tuple[Any, Any]:
        with _open(train_dir, f"{part}-images-idx3-ubyte.gz", source_url or DEFAULT_SOURCE_URL) as images:
            with _open(train_dir, f"{part}-labels-idx1-ubyte.gz", source_url or DEFAULT_SOURCE_URL) as labels:
                return extract_images(images), extract_labels(labels, one_hot)

    (images, labels), test = read("train"), read("t10k")
    if not 0 <= validation_size <= len(images):
        raise ValueError(f"Validation size should be between 0 and {len(images)}. Received: {validation_size}.")
    parts = [(images[rows], labels[rows]) for rows in (slice(validation_size, None), slice(validation_size))]
    return Datasets(*(DataSet(*part, False, one_hot, dtype, reshape, seed) for part in (*parts, test)))


def load_mnist(train_dir: str = "MNIST-data") -> Datasets:
    return read_data_sets(train_dir)
