"""Attention mechanisms. Programs subclass them, so their underscored names are TensorFlow's too."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from minigraph.api.contrib.seq2seq.alignments import monotonic_attention
from minigraph.api.layers import Dense
from minigraph.api.layers.base import Layer
from minigraph.api.nn.rnn_cell.base import batched_zeros
from minigraph.framework import control_dependencies, convert_to_tensor, name_scope, nest
from minigraph.ops import arrays, debugging, maths, nn, random
from minigraph.ops.arrays.known_sizes import size_along
from minigraph.ops.state import get_variable, variable_scope


class AttentionMechanism:
    """`alignments, next_state = mechanism(query, state)` weighs the places of a memory."""

    @property
    def alignments_size(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define alignments_size.")

    @property
    def state_size(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define state_size.")


def _without_padding(memory: Any, lengths: Any, needs_widths: bool) -> Any:
    memory = convert_to_tensor(memory, name="memory")
    if needs_widths and not memory.shape[2:].is_fully_defined():
        raise ValueError(f"The memory {memory.name} needs known sizes after batch and time, but is {memory.shape}.")
    if lengths is None:
        return memory
    mask = arrays.sequence_mask(lengths, size_along(memory, 1), memory.dtype)
    return memory * mask[(..., *[None] * (len(memory.shape) - 2))]


class _BaseAttentionMechanism(AttentionMechanism):
    """Holds a `[batch, time, ...]` memory as `values`, and what `memory_layer` makes of it as `keys`."""

    def __init__(
        self,
        query_layer: Any,
        memory: Any,
        probability_fn: Any,
        memory_sequence_length: Any = None,
        memory_layer: Any = None,
        check_inner_dims_defined: bool = True,
        score_mask_value: Any = None,
        custom_key_value_fn: Any = None,
        name: str | None = None,
    ) -> None:
        for what, layer in ("query_layer", query_layer), ("memory_layer", memory_layer):
            if layer is not None and not isinstance(layer, Layer):
                raise TypeError(f"{what} is not a Layer: {type(layer).__name__}")
        if not callable(probability_fn):
            raise TypeError(f"probability_fn must be callable, saw type: {type(probability_fn).__name__}")
        self._query_layer, self._memory_layer, self._name = query_layer, memory_layer, name
        self._memory_lengths = memory_sequence_length
        self._masked_score = -np.inf if score_mask_value is None else score_mask_value
        self._probability_fn: Any = lambda score, previous: probability_fn(self._masked(score), previous)
        with name_scope(name, "BaseAttentionMechanismInit", nest.flatten(memory)):
            self._values = nest.map_structure(
                lambda each: _without_padding(each, memory_sequence_length, check_inner_dims_defined), memory
            )
            self._keys = self._values if memory_layer is None else memory_layer(self._values)
            if custom_key_value_fn is not None:
                self._keys, self._values = custom_key_value_fn(self._keys, self._values)
            self._batch_size, self._alignments_size = size_along(self._keys, 0), size_along(self._keys, 1)
        self.dtype = self._keys.dtype.base_dtype.name

    def _masked(self, score: Any) -> Any:
        if self._memory_lengths is None:
            return score
        message = "All values in memory_sequence_length must be greater than zero."
        with control_dependencies([debugging.assert_positive(self._memory_lengths, message=message)]):
            is_inside = arrays.sequence_mask(self._memory_lengths, size_along(score, 1))
            return arrays.where(is_inside, score, self._masked_score * arrays.ones_like(score))

    @property
    def memory_layer(self) -> Any:
        return self._memory_layer

    @property
    def query_layer(self) -> Any:
        return self._query_layer

    @property
    def values(self) -> Any:
        return self._values

    @property
    def keys(self) -> Any:
        return self._keys

    @property
    def batch_size(self) -> Any:
        return self._batch_size

    @property
    def alignments_size(self) -> Any:
        return self._alignments_size

    @property
    def state_size(self) -> Any:
        return self._alignments_size

    def initial_alignments(self, batch_size: Any, dtype: Any) -> Any:
        """Zeros of the shape `[batch, time]`."""
        return batched_zeros(self._alignments_size, batch_size, dtype)

    def initial_state(self, batch_size: Any, dtype: Any) -> Any:
        """The initial alignments."""
        return self.initial_alignments(batch_size, dtype)


def _projection(num_units: int, name: str, dtype: Any) -> Layer:
    return Dense(num_units, name=name, use_bias=False, dtype=dtype or "float32")


def _stateless(probability_fn: Any) -> Any:
    return lambda score, _: (probability_fn or nn.softmax)(score)


def _multiplicative_score(query: Any, keys: Any, scale: bool) -> Any:
    if query.shape.as_list()[-1] != keys.shape.as_list()[-1]:
        raise ValueError(
            f"The query {query.shape} and the keys {keys.shape} differ in width. Give num_units the query's width."
        )
    score = maths.matmul(query[:, None], keys, transpose_b=True)[:, 0]
    return score * get_variable("attention_g", (), query.dtype, random.ones_initializer()) if scale else score


def _additive_score(query: Any, keys: Any, normalize: bool) -> Any:
    width, dtype = keys.shape.as_list()[-1], keys.dtype
    direction, mixed = get_variable("attention_v", [width], dtype), keys + query[:, None]
    if normalize:
        length = get_variable("attention_g", (), dtype, random.constant_initializer(math.sqrt(1 / width)))
        mixed += get_variable("attention_b", [width], dtype, random.zeros_initializer())
        direction = length * direction * maths.rsqrt(maths.reduce_sum(maths.square(direction)))
    return maths.reduce_sum(direction * maths.tanh(mixed), 2)


class LuongAttention(_BaseAttentionMechanism):
    """Scores a key by its product with the query (Luong et al., 2015), times a learned number if `scale`."""

    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        scale: bool = False,
        probability_fn: Any = None,
        score_mask_value: Any = None,
        dtype: Any = None,
        custom_key_value_fn: Any = None,
        name: str = "LuongAttention",
    ) -> None:
        layer = _projection(num_units, "memory_layer", dtype)
        options = True, score_mask_value, custom_key_value_fn, name
        super().__init__(None, memory, _stateless(probability_fn), memory_sequence_length, layer, *options)
        self._num_units, self._scale = num_units, scale

    def __call__(self, query: Any, state: Any) -> tuple[Any, Any]:
        with variable_scope(None, "luong_attention", [query]):
            score = _multiplicative_score(query, self._keys, self._scale)
        alignments = self._probability_fn(score, state)
        return alignments, alignments


class BahdanauAttention(_BaseAttentionMechanism):
    """Scores a key by a hidden layer over it and the query (Bahdanau et al., 2015)."""

    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        normalize: bool = False,
        probability_fn: Any = None,
        score_mask_value: Any = None,
        dtype: Any = None,
        custom_key_value_fn: Any = None,
        name: str = "BahdanauAttention",
    ) -> None:
        of_query, of_memory = (_projection(num_units, each, dtype) for each in ("query_layer", "memory_layer"))
        options = True, score_mask_value, custom_key_value_fn, name
        super().__init__(of_query, memory, _stateless(probability_fn), memory_sequence_length, of_memory, *options)
        self._num_units, self._normalize = num_units, normalize

    def __call__(self, query: Any, state: Any) -> tuple[Any, Any]:
        with variable_scope(None, "bahdanau_attention", [query]):
            score = _additive_score(self.query_layer(query), self._keys, self._normalize)
        alignments = self._probability_fn(score, state)
        return alignments, alignments


def _monotonic(noise: float, seed: int | None, mode: str) -> Any:
    def probabilities(score: Any, previous: Any) -> Any:
        if noise > 0:
            score += noise * random.random_normal(arrays.shape(score), dtype=score.dtype, seed=seed)
        stops = maths.cast(score > 0, score.dtype) if mode == "hard" else maths.sigmoid(score)
        return monotonic_attention(stops, previous, mode)

    return probabilities


class _BaseMonotonicAttentionMechanism(_BaseAttentionMechanism):
    """Attention that starts at the memory's first place, and never moves back (Raffel et al., 2017)."""

    _score_bias_init: float

    def initial_alignments(self, batch_size: Any, dtype: Any) -> Any:
        """One at the first place."""
        return arrays.one_hot(arrays.zeros([batch_size], "int32"), self._alignments_size, dtype=dtype)

    def _bias(self) -> Any:
        return get_variable("attention_score_bias", (), self.dtype, random.constant_initializer(self._score_bias_init))


class BahdanauMonotonicAttention(_BaseMonotonicAttentionMechanism):
    """Monotonic attention with the scores of `BahdanauAttention`, plus a learned bias."""

    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        normalize: bool = False,
        score_mask_value: Any = None,
        sigmoid_noise: float = 0.0,
        sigmoid_noise_seed: int | None = None,
        score_bias_init: float = 0.0,
        mode: str = "parallel",
        dtype: Any = None,
        name: str = "BahdanauMonotonicAttention",
    ) -> None:
        of_query, of_memory = (_projection(num_units, each, dtype) for each in ("query_layer", "memory_layer"))
        function = _monotonic(sigmoid_noise, sigmoid_noise_seed, mode)
        super().__init__(
            of_query, memory, function, memory_sequence_length, of_memory, True, score_mask_value, name=name
        )
        self._num_units, self._normalize, self._score_bias_init = num_units, normalize, score_bias_init

    def __call__(self, query: Any, state: Any) -> tuple[Any, Any]:
        with variable_scope(None, "bahdanau_monotonic_attention", [query]):
            score = _additive_score(self.query_layer(query), self._keys, self._normalize) + self._bias()
        alignments = self._probability_fn(score, state)
        return alignments, alignments


class LuongMonotonicAttention(_BaseMonotonicAttentionMechanism):
    """Monotonic attention with the scores of `LuongAttention`, plus a learned bias."""

    def __init__(
        self,
        num_units: int,
        memory: Any,
        memory_sequence_length: Any = None,
        scale: bool = False,
        score_mask_value: Any = None,
        sigmoid_noise: float = 0.0,
        sigmoid_noise_seed: int | None = None,
        score_bias_init: float = 0.0,
        mode: str = "parallel",
        dtype: Any = None,
        name: str = "LuongMonotonicAttention",
    ) -> None:
        layer = _projection(num_units, "memory_layer", dtype)
        function = _monotonic(sigmoid_noise, sigmoid_noise_seed, mode)
        super().__init__(None, memory, function, memory_sequence_length, layer, True, score_mask_value, name=name)
        self._num_units, self._scale, self._score_bias_init = num_units, scale, score_bias_init

    def __call__(self, query: Any, state: Any) -> tuple[Any, Any]:
        with variable_scope(None, "luong_monotonic_attention", [query]):
            score = _multiplicative_score(query, self._keys, self._scale) + self._bias()
        alignments = self._probability_fn(score, state)
        return alignments, alignments
