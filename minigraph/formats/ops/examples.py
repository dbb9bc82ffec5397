"""Describes the features of `Example`s, and parses them into tensors."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from minigraph.formats.ops import example_ops
from minigraph.formats.ops.example_ops import FEATURE_KINDS, decode_json_example
from minigraph.framework import DType, Tensor, TensorShape, as_dtype, dtypes, name_scope
from minigraph.framework.conversion import convert
from minigraph.framework.sparse_tensor import SparseTensor
from minigraph.ops import arrays
from minigraph.ops.sparse import sparse_merge

__all__ = [
    "FixedLenFeature",
    "FixedLenSequenceFeature",
    "SparseFeature",
    "VarLenFeature",
    "decode_json_example",
    "parse_example",
    "parse_single_example",
    "parse_single_sequence_example",
]


class FixedLenFeature(NamedTuple):
    """A feature of one shape. Without a default, every example must have it."""

    shape: Any
    dtype: Any
    default_value: Any = None


class FixedLenSequenceFeature(NamedTuple):
    """Any number of steps of one shape. In a batch, `default_value` pads the shorter sequences."""

    shape: Any
    dtype: Any
    allow_missing: bool = False
    default_value: Any = None


class VarLenFeature(NamedTuple):
    """Any number of values, as a sparse tensor."""

    dtype: Any


class SparseFeature(NamedTuple):
    """A sparse tensor whose indices and values are features of their own."""

    index_key: Any
    value_key: str
    dtype: Any
    size: Any
    already_sorted: bool = False


def _listed(keys: Any) -> list[str]:
    return [keys] if isinstance(keys, str) else list(keys)


def _feature_type(key: str, feature: Any) -> DType:
    if feature.dtype is None:
        raise ValueError(f"Missing type for feature {key}.")
    if (dtype := as_dtype(feature.dtype)) not in FEATURE_KINDS:
        raise TypeError(f"The feature {key} must be float32, int64 or string, not {dtype.name}.")
    return dtype


class _Wanted:
    """The features to parse, sorted into the sparse and the dense."""

    def __init__(self, features: Mapping[str, Any], allowed: tuple[type, ...]) -> None:
        self.features = features
        self.sparse: dict[str, DType] = {}
        self.dense: dict[str, Any] = {}
        for key, feature in sorted(features.items()):
            if not isinstance(feature, allowed):
                raise ValueError(f"Invalid or unsupported feature {key}: {feature}.")
            self._add(key, feature, _feature_type(key, feature))
        if both := self.sparse.keys() & self.dense.keys():
            raise ValueError(f"Dense and sparse keys must not intersect; intersection: {both}")
        self.dense_types = [as_dtype(feature.dtype) for feature in self.dense.values()]
        self.sparse_types = list(self.sparse.values())

    def _add(self, key: str, feature: Any, dtype: DType) -> None:
        if isinstance(feature, VarLenFeature):
            parts = {key: dtype}
        elif isinstance(feature, SparseFeature):
            parts = {**dict.fromkeys(_listed(feature.index_key), dtypes.int64), feature.value_key: dtype}
        elif TensorShape(feature.shape).is_fully_defined():
            parts, self.dense[key] = {}, feature
        else:
            raise ValueError(f"The shape of the feature {key} must be fully known, but is {feature.shape}.")
        for name, kind in parts.items():
            if self.sparse.setdefault(name, kind) is not kind:
                raise ValueError(f"Conflicting type {self.sparse[name]} vs {kind} for feature {name}.")

    def by_key(self, outputs: Sequence[Tensor]) -> dict[str, Any]:
        count = len(self.sparse)
        found: dict[str, Any] = {
            key: SparseTensor(*outputs[i : 3 * count : count]) for i, key in enumerate(self.sparse)
        }
        found.update(zip(self.dense, outputs[3 * count :]))

        def merged(feature: SparseFeature) -> Any:
            ids = [found[key] for key in _listed(feature.index_key)]
            given = ids[0] if isinstance(feature.index_key, str) else ids
            return sparse_merge(given, found[feature.value_key], feature.size, already_sorted=feature.already_sorted)

        return {
            key: merged(x) if isinstance(x, SparseFeature) else found[key] for key, x in sorted(self.features.items())
        }


def _default(key: str, feature: Any) -> Tensor:
    dtype, value = as_dtype(feature.dtype), feature.default_value
    if isinstance(feature, FixedLenSequenceFeature):
        if not feature.allow_missing:
            raise ValueError(f"Unsupported: the FixedLenSequenceFeature {key} requires allow_missing to be True.")
        return arrays.reshape(convert((b"" if dtype is dtypes.string else 0) if value is None else value, dtype), [])
    if value is None:
        return convert(np.empty(0, dtype.numpy_dtype), dtype)
    return arrays.reshape(convert(value, dtype), np.array(TensorShape(feature.shape).as_list(), np.int32))


def _parse(serialized: Any, features: Mapping[str, Any], is_batch: bool, name: str | None) -> dict[str, Any]:
    if not features:
        raise ValueError(f"Missing: features was {features}.")
    wanted = _Wanted(features, (VarLenFeature, SparseFeature, FixedLenFeature, FixedLenSequenceFeature))
    steps = [TensorShape([None] * isinstance(each, FixedLenSequenceFeature)) for each in wanted.dense.values()]
    shapes = [axis.concatenate(each.shape) for axis, each in zip(steps, wanted.dense.values())]
    sparse, dense = list(wanted.sparse), list(wanted.dense)
    with name_scope(name, "ParseExample" if is_batch else "ParseSingleExample", [serialized]):
        defaults = [_default(*each) for each in wanted.dense.items()]
        if is_batch:
            attrs = len(sparse), len(dense), wanted.sparse_types, wanted.dense_types, shapes
            outputs = example_ops.parse_batch(serialized, [], [*sparse, *dense, *defaults], *attrs, name)
        else:
            texts = convert(serialized, dtypes.string)
            texts = texts if texts.shape.rank is not None else arrays.reshape(texts, [])
            outputs = example_ops.parse_one(
                texts, defaults, len(sparse), sparse, dense, wanted.sparse_types, shapes, name
            )
        return wanted.by_key(outputs)


def parse_example(
    serialized: Any, features: Mapping[str, Any], name: str | None = None, example_names: Any = None
) -> dict[str, Any]:
    """A batch of each feature of a vector of serialized `Example`s. `example_names` is a hint without effect."""
    return _parse(serialized, features, True, name)


def parse_single_example(
    serialized: Any, features: Mapping[str, Any], name: str | None = None, example_names: Any = None
) -> dict[str, Any]:
    """Each feature of one serialized `Example`. `example_names` is a hint without effect."""
    return _parse(serialized, features, False, name)


def _parse_sequences(
    serialized: Any, context: Any, sequences: Any, is_batch: bool, name: str | None
) -> tuple[dict[str, Any], dict[str, Any], dict[str, Tensor]]:
    if not (context or sequences):
        raise ValueError("Missing features.")
    _Wanted(context or {}, (VarLenFeature, FixedLenFeature))
    wanted = _Wanted(sequences or {}, (VarLenFeature, FixedLenSequenceFeature))
    with name_scope(name, "ParseSequenceExample" if is_batch else "ParseSingleSequenceExample", [serialized]):
        outputs = example_ops.parse_feature_lists(
            serialized,
            is_batch,
            [*wanted.sparse, *wanted.dense],
            [key for key, each in wanted.dense.items() if not each.allow_missing],
            wanted.sparse_types,
            wanted.dense_types,
            [each.shape for each in wanted.dense.values()],
        )
        lengths = dict(zip(wanted.dense, outputs[len(outputs) - len(wanted.dense) :]))
        # The context has the field number of an `Example`'s features.
        return _parse(serialized, context, is_batch, None) if context else {}, wanted.by_key(outputs), lengths


def parse_single_sequence_example(
    serialized: Any,
    context_features: Any = None,
    sequence_features: Any = None,
    example_name: Any = None,
    name: str | None = None,
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The context and the feature lists of one serialized `SequenceExample`."""
    return _parse_sequences(serialized, context_features, sequence_features, False, name)[:2]


def parse_sequence_example(
    serialized: Any,
    context_features: Any = None,
    sequence_features: Any = None,
    example_names: Any = None,
    name: str | None = None,
) -> tuple[dict[str, Any], dict[str, Any], dict[str, Tensor]]:
    """The context, the padded feature lists, and the lengths of the dense ones, for a vector of `SequenceExample`s."""
    return _parse_sequences(serialized, context_features, sequence_features, True, name)
