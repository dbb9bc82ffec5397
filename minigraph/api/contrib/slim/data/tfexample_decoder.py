"""Decoding an `Example` into items, each of which a handler makes from some of its features."""

from __future__ import annotations

import abc
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import minigraph as tf
from minigraph.api.contrib.slim.data.data_decoder import DataDecoder

__all__ = [
    "BackupHandler",
    "BoundingBox",
    "Image",
    "ItemHandler",
    "ItemHandlerCallback",
    "LookupTensor",
    "SparseTensor",
    "TFExampleDecoder",
    "Tensor",
]

Features = Mapping[str, Any]


def _dense(feature: Any, default_value: Any = 0) -> Any:
    return tf.sparse_tensor_to_dense(feature, default_value) if isinstance(feature, tf.SparseTensor) else feature


class ItemHandler(abc.ABC):
    """Makes one item from the features named `keys`."""

    def __init__(self, keys: Any) -> None:
        self._keys = keys if isinstance(keys, list | tuple) else [keys]

    @property
    def keys(self) -> Sequence[str]:
        return self._keys

    @abc.abstractmethod
    def tensors_to_item(self, keys_to_tensors: Features) -> Any:
        """The item."""


class ItemHandlerCallback(ItemHandler):
    """The item is what `func` makes of a dictionary of features."""

    def __init__(self, keys: Any, func: Callable[[Features], Any]) -> None:
        super().__init__(keys)
        self._func = func

    def tensors_to_item(self, keys_to_tensors: Features) -> Any:
        return self._func(keys_to_tensors)


class BoundingBox(ItemHandler):
    """A row for each box, from four features: by default `ymin`, `xmin`, `ymax` and `xmax`."""

    def __init__(self, keys: Sequence[str] | None = None, prefix: str = "") -> None:
        if keys is not None and len(keys) != 4:
            raise ValueError(f"BoundingBox expects 4 keys but got {len(keys)}")
        super().__init__([prefix + key for key in keys or ("ymin", "xmin", "ymax", "xmax")])

    def tensors_to_item(self, keys_to_tensors: Features) -> Any:
        sides = [keys_to_tensors[key] for key in self.keys]
        return tf.stack([side.values if isinstance(side, tf.SparseTensor) else side for side in sides], 1)


class Tensor(ItemHandler):
    """A feature made dense, in a `shape` that is given or that the features `shape_keys` hold."""

    def __init__(self, tensor_key: str, shape_keys: Any = None, shape: Any = None, default_value: Any = 0) -> None:
        if shape_keys and shape is not None:
            raise ValueError("Cannot specify both shape_keys and shape parameters.")
        super().__init__([tensor_key, *tf.nest.flatten(shape_keys or [])])
        self._shape, self._default_value = shape, default_value

    def tensors_to_item(self, keys_to_tensors: Features) -> Any:
        feature, *sizes = (keys_to_tensors[key] for key in self.keys)
        # Compiling needs the number of axes, which a list of keys tells even if their features have no fixed length.
        count = len(sizes) if len(sizes) > 1 and any(isinstance(x, tf.SparseTensor) for x in sizes) else -1
        shape = tf.reshape(tf.stack([_dense(size) for size in sizes]), [count]) if sizes else self._shape
        dense = _dense(feature, self._default_value)
        return dense if shape is None else tf.reshape(dense, shape)


class LookupTensor(Tensor):
    """What a table has for each element of a feature."""

    def __init__(
        self, tensor_key: str, table: Any, shape_keys: Any = None, shape: Any = None, default_value: Any = ""
    ) -> None:
        super().__init__(tensor_key, shape_keys, shape, default_value)
        self._table = table

    def tensors_to_item(self, keys_to_tensors: Features) -> Any:
        return self._table.lookup(super().tensors_to_item(keys_to_tensors))


class BackupHandler(ItemHandler):
    """The item of `handler`, or that of `backup` if the first is empty."""

    def __init__(self, handler: ItemHandler, backup: ItemHandler) -> None:
        if not isinstance(handler, ItemHandler) or not isinstance(backup, ItemHandler):
            raise ValueError(f"Both handlers must be an ItemHandler, but they are {handler!r} and {backup!r}.")
        super().__init__([*handler.keys, *backup.keys])
        self._handler, self._backup = handler, backup

    def tensors_to_item(self, keys_to_tensors: Features) -> Any:
        item = self._handler.tensors_to_item(keys_to_tensors)
        return tf.cond(tf.size(item) > 0, lambda: item, lambda: self._backup.tensors_to_item(keys_to_tensors))


class SparseTensor(ItemHandler):
    """A sparse vector, from a feature of positions and one of values."""

    def __init__(
        self,
        indices_key: str | None = None,
        values_key: str | None = None,
        shape_key: str | None = None,
        shape: Any = None,
        densify: bool = False,
        default_value: Any = 0,
    ) -> None:
        super().__init__([indices_key or "indices", values_key or "values", *filter(None, [shape_key])])
        self._shape, self._densify, self._default_value = shape, densify, default_value

    def tensors_to_item(self, keys_to_tensors: Features) -> Any:
        indices, values, *stored = (keys_to_tensors[key] for key in self.keys)
        shape = _dense(stored[0]) if stored else self._shape or indices.dense_shape
        places = tf.concat([indices.indices[:, :-1], tf.cast(indices.values, tf.int64)[:, None]], 1)
        item = tf.SparseTensor(places, values.values, shape)
        return _dense(item, self._default_value) if self._densify else item


class Image(ItemHandler):
    """An image file of any kind, or bare pixels if the format is "raw" or "RAW". `repeated` stacks several."""

    def __init__(
        self,
        image_key: str | None = None,
        format_key: str | None = None,
        shape: Any = None,
        channels: int = 3,
        dtype: Any = tf.uint8,
        repeated: bool = False,
        dct_method: str = "",
    ) -> None:
        super().__init__([image_key or "image/encoded", format_key or "image/format"])
        self._shape, self._channels, self._dtype = shape, channels, dtype
        self._repeated, self._dct_method = repeated, dct_method

    def tensors_to_item(self, keys_to_tensors: Features) -> Any:
        content, kind = (keys_to_tensors[key] for key in self.keys)
        if self._repeated:
            return tf.map_fn(lambda each: self._decode(each, kind), content, self._dtype)
        return self._decode(content, kind)

    def _decode(self, content: Any, kind: Any) -> Any:
        def from_file() -> Any:
            pixels = tf.cond(
                tf.image.is_jpeg(content),
                lambda: tf.image.decode_jpeg(content, self._channels, dct_method=self._dct_method),
                lambda: tf.image.decode_image(content, self._channels),
            )
            return shaped(tf.cast(pixels, self._dtype))

        def shaped(pixels: Any) -> Any:
            return pixels if self._shape is None else tf.reshape(pixels, self._shape)

        is_raw = tf.equal(kind, "raw") | tf.equal(kind, "RAW")
        image = tf.cond(is_raw, lambda: shaped(tf.decode_raw(content, self._dtype)), from_file)
        if self._shape is None:
            image.set_shape([None, None, self._channels])
        return image


class TFExampleDecoder(DataDecoder):
    """Parses the features of one `Example`, and gives them to the handlers."""

    def __init__(self, keys_to_features: Features, items_to_handlers: Mapping[str, ItemHandler]) -> None:
        self._keys_to_features, self._items_to_handlers = keys_to_features, items_to_handlers

    def list_items(self) -> list[str]:
        return list(self._items_to_handlers)

    def decode(self, serialized_example: Any, items: Sequence[str] | None = None) -> list[Any]:
        """A tensor for each of the names in `items`, by default for all."""
        features = tf.parse_single_example(serialized_example, self._keys_to_features)
        handlers = [self._items_to_handlers[item] for item in items or self._items_to_handlers]
        return [handler.tensors_to_item({key: features[key] for key in handler.keys}) for handler in handlers]
