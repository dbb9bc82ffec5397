"""Helpers, which tell a decoder what it has chosen, what it reads next, and when it has finished."""

from __future__ import annotations

import abc
from collections.abc import Callable
from typing import Any

from minigraph.api.nn.recurrent import swap_time_and_batch
from minigraph.framework import DType, TensorShape, convert_to_tensor, dtypes, name_scope, nest
from minigraph.ops import arrays, maths, nn, random
from minigraph.ops.control import TensorArray, cond


def of_rank(value: Any, name: str, *ranks: int, dtype: Any = None) -> Any:
    tensor = convert_to_tensor(value, dtype, name=name)
    if tensor.shape.rank not in ranks:
        raise ValueError(f"{name} must have the rank {' or '.join(map(str, ranks))}, but has the shape {tensor.shape}.")
    return tensor


def as_embedding_function(embedding: Any) -> Any:
    return embedding if callable(embedding) else lambda ids: nn.embedding_lookup(embedding, ids)


def time_steps(sequence: Any) -> TensorArray:
    return TensorArray(sequence.dtype, arrays.shape(sequence)[0], element_shape=sequence.shape[1:]).unstack(sequence)


def _with_rows(base: Any, is_chosen: Any, make: Callable[[Any], Any], source: Any) -> Any:
    """Only the chosen rows of `source` reach `make`, since the others may not be valid for it."""
    rows = arrays.where(is_chosen)
    made = arrays.scatter_nd(rows, make(arrays.gather_nd(source, rows)), arrays.shape(base, out_type=rows.dtype))
    mixed = arrays.where(is_chosen, made, base)
    mixed.set_shape(base.shape)
    return mixed


class Helper(abc.ABC):
    """What a `BasicDecoder` asks at each step."""

    @property
    @abc.abstractmethod
    def batch_size(self) -> Any:
        """An int32 scalar."""

    @property
    @abc.abstractmethod
    def sample_ids_shape(self) -> TensorShape:
        """The shape of one example's sample."""

    @property
    @abc.abstractmethod
    def sample_ids_dtype(self) -> DType:
        """The type of the samples."""

    @abc.abstractmethod
    def initialize(self, name: str | None = None) -> Any:
        """Which examples have finished already, and the first inputs."""

    @abc.abstractmethod
    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        """What is chosen, given the cell's outputs."""

    @abc.abstractmethod
    def next_inputs(self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None) -> Any:
        """Which examples have finished, the next inputs, and the next state."""


class _DescribedHelper(Helper):
    """Unless a subclass says otherwise, a sample is one int32."""

    _batch_size: Any = None
    _sample_shape = TensorShape([])
    _sample_dtype = dtypes.int32

    @property
    def batch_size(self) -> Any:
        if self._batch_size is None:
            raise ValueError("The helper has no batch_size until its `initialize` is called.")
        return self._batch_size

    @property
    def sample_ids_shape(self) -> TensorShape:
        return self._sample_shape

    @property
    def sample_ids_dtype(self) -> DType:
        return self._sample_dtype


class CustomHelper(_DescribedHelper):
    """A helper made of three functions, which take the arguments of its methods by keyword."""

    def __init__(
        self,
        initialize_fn: Any,
        sample_fn: Any,
        next_inputs_fn: Any,
        sample_ids_shape: Any = None,
        sample_ids_dtype: Any = None,
    ) -> None:
        self._initialize_fn, self._sample_fn, self._next_inputs_fn = initialize_fn, sample_fn, next_inputs_fn
        self._sample_shape, self._sample_dtype = TensorShape(sample_ids_shape or []), sample_ids_dtype or dtypes.int32

    def initialize(self, name: str | None = None) -> Any:
        with name_scope(name, f"{type(self).__name__}Initialize"):
            finished, inputs = self._initialize_fn()
            if self._batch_size is None:
                self._batch_size = arrays.size(finished)
            return finished, inputs

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        with name_scope(name, f"{type(self).__name__}Sample"):
            return self._sample_fn(time=time, outputs=outputs, state=state)

    def next_inputs(self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None) -> Any:
        with name_scope(name, f"{type(self).__name__}NextInputs"):
            return self._next_inputs_fn(time=time, outputs=outputs, state=state, sample_ids=sample_ids)


class TrainingHelper(_DescribedHelper):
    """Reads the given inputs, whatever the decoder puts out. Its samples are the likeliest classes."""

    def __init__(self, inputs: Any, sequence_length: Any, time_major: bool = False, name: str | None = None) -> None:
        with name_scope(name, "TrainingHelper", [inputs, sequence_length]):
            self._inputs = convert_to_tensor(inputs, name="inputs")
            by_time = self._inputs if time_major else swap_time_and_batch(self._inputs)
            self._input_tas = time_steps(by_time)
            self._zero_inputs = arrays.zeros(arrays.shape(by_time)[1:], by_time.dtype)
            self._zero_inputs.set_shape(by_time.shape[1:])
            self._sequence_length = of_rank(sequence_length, "sequence_length", 1)
            self._batch_size = arrays.size(self._sequence_length)

    @property
    def inputs(self) -> Any:
        return self._inputs

    @property
    def sequence_length(self) -> Any:
        return self._sequence_length

    def _at(self, time: Any) -> tuple[Any, Any]:
        finished = maths.cast(self._sequence_length, dtypes.int32) <= time
        return finished, cond(maths.reduce_all(finished), lambda: self._zero_inputs, lambda: self._input_tas.read(time))

    def initialize(self, name: str | None = None) -> Any:
        with name_scope(name, "TrainingHelperInitialize"):
            return self._at(0)

    def sample(self, time: Any, outputs: Any, state: Any = None, name: str | None = None) -> Any:
        with name_scope(name, "TrainingHelperSample"):
            return maths.argmax(outputs, -1, output_type=dtypes.int32)

    def next_inputs(self, time: Any, outputs: Any, state: Any, sample_ids: Any = None, name: str | None = None) -> Any:
        with name_scope(name, "TrainingHelperNextInputs"):
            return *self._at(time + 1), state


def _coins(probability: Any, batch_size: Any, seed: int | None) -> Any:
    return random.random_uniform([batch_size], dtype=probability.dtype.base_dtype, seed=seed) < probability


class ScheduledEmbeddingTrainingHelper(TrainingHelper):
    """With `sampling_probability`, reads the embedding of a drawn class instead of the input. Else the sample is -1."""

    def __init__(
        self,
        inputs: Any,
        sequence_length: Any,
        embedding: Any,
        sampling_probability: Any,
        time_major: bool = False,
        seed: int | None = None,
        scheduling_seed: int | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(inputs, sequence_length, time_major, name)
        self._embedding_fn, self._seed, self._scheduling_seed = as_embedding_function(embedding), seed, scheduling_seed
        self._sampling_probability = of_rank(sampling_probability, "sampling_probability", 0, 1)

    def sample(self, time: Any, outputs: Any, state: Any = None, name: str | None = None) -> Any:
        with name_scope(name, "ScheduledEmbeddingTrainingHelperSample"):
            is_drawn = _coins(self._sampling_probability, self.batch_size, self._scheduling_seed)
            return arrays.where_v2(is_drawn, random.categorical(outputs, 1, dtypes.int32, self._seed)[:, 0], -1)

    def next_inputs(self, time: Any, outputs: Any, state: Any, sample_ids: Any = None, name: str | None = None) -> Any:
        with name_scope(name, "ScheduledEmbeddingTrainingHelperNextInputs"):
            finished, given = self._at(time + 1)
            is_drawn = maths.logical_and(sample_ids >= 0, maths.logical_not(maths.reduce_all(finished)))
            return finished, _with_rows(given, is_drawn, self._embedding_fn, sample_ids), state


class ScheduledOutputTrainingHelper(TrainingHelper):
    """With `sampling_probability`, reads the last output instead of the input. The samples say where it did."""

    def __init__(
        self,
        inputs: Any,
        sequence_length: Any,
        sampling_probability: Any,
        time_major: bool = False,
        seed: int | None = None,
        next_inputs_fn: Any = None,
        auxiliary_inputs: Any = None,
        name: str | None = None,
    ) -> None:
        self._auxiliary_width = None
        if auxiliary_inputs is not None:
            self._auxiliary_width = arrays.shape(auxiliary_inputs)[-1]
            inputs = arrays.concat([inputs, auxiliary_inputs], -1)
        super().__init__(inputs, sequence_length, time_major, name)
        self._seed, self._next_inputs_fn = seed, next_inputs_fn
        self._sampling_probability = of_rank(sampling_probability, "sampling_probability", 0, 1)

    def sample(self, time: Any, outputs: Any, state: Any = None, name: str | None = None) -> Any:
        with name_scope(name, "ScheduledOutputTrainingHelperSample"):
            return maths.cast(_coins(self._sampling_probability, self.batch_size, self._seed), dtypes.int32)

    def next_inputs(self, time: Any, outputs: Any, state: Any, sample_ids: Any = None, name: str | None = None) -> Any:
        with name_scope(name, "ScheduledOutputTrainingHelperNextInputs"):
            finished, given = self._at(time + 1)
            is_drawn = maths.logical_and(maths.cast(sample_ids, "bool"), maths.logical_not(maths.reduce_all(finished)))
            convert = self._next_inputs_fn or (lambda rows: rows)
            if self._auxiliary_width is None:
                return finished, _with_rows(given, is_drawn, convert, outputs), state
            width = arrays.shape(given)[-1] - self._auxiliary_width
            mixed = arrays.concat([_with_rows(given[..., :width], is_drawn, convert, outputs), given[..., width:]], -1)
            mixed.set_shape(given.shape)
            return finished, mixed, state


class GreedyEmbeddingHelper(_DescribedHelper):
    """Reads the embedding of the likeliest class, until that is `end_token`."""

    def __init__(self, embedding: Any, start_tokens: Any, end_token: Any) -> None:
        self._embedding_fn = as_embedding_function(embedding)
        self._start_tokens = of_rank(start_tokens, "start_tokens", 1, dtype=dtypes.int32)
        self._end_token = of_rank(end_token, "end_token", 0, dtype=dtypes.int32)
        self._batch_size = arrays.size(self._start_tokens)
        self._start_inputs = self._embedding_fn(self._start_tokens)

    def initialize(self, name: str | None = None) -> Any:
        return arrays.fill([self._batch_size], False), self._start_inputs

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        if nest.is_nested(outputs):
            raise TypeError(f"Expected outputs to be a single Tensor, got: {type(outputs).__name__}")
        return self._choose(outputs)

    def _choose(self, logits: Any) -> Any:
        return maths.argmax(logits, -1, output_type=dtypes.int32)

    def next_inputs(self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None) -> Any:
        finished = maths.equal(sample_ids, self._end_token)
        # The end token need not have an embedding.
        inputs = cond(maths.reduce_all(finished), lambda: self._start_inputs, lambda: self._embedding_fn(sample_ids))
        return finished, inputs, state


class SampleEmbeddingHelper(GreedyEmbeddingHelper):
    """Reads the embedding of a class drawn from the softmax of the outputs."""

    def __init__(
        self, embedding: Any, start_tokens: Any, end_token: Any, softmax_temperature: Any = None, seed: Any = None
    ) -> None:
        super().__init__(embedding, start_tokens, end_token)
        self._softmax_temperature, self._seed = softmax_temperature, seed

    def _choose(self, logits: Any) -> Any:
        scaled = logits if self._softmax_temperature is None else logits / self._softmax_temperature
        return random.categorical(scaled, 1, dtypes.int32, self._seed)[:, 0]


class InferenceHelper(_DescribedHelper):
    """Reads `next_inputs_fn(sample_fn(outputs))`, until `end_fn` holds of the sample."""

    def __init__(
        self,
        sample_fn: Any,
        sample_shape: Any,
        sample_dtype: Any,
        start_inputs: Any,
        end_fn: Any,
        next_inputs_fn: Any = None,
    ) -> None:
        self._sample_fn, self._end_fn, self._next_inputs_fn = sample_fn, end_fn, next_inputs_fn
        self._sample_shape, self._sample_dtype = TensorShape(sample_shape), sample_dtype
        self._start_inputs = convert_to_tensor(start_inputs, name="start_inputs")
        self._batch_size = arrays.shape(self._start_inputs)[0]

    def initialize(self, name: str | None = None) -> Any:
        return arrays.fill([self._batch_size], False), self._start_inputs

    def sample(self, time: Any, outputs: Any, state: Any, name: str | None = None) -> Any:
        return self._sample_fn(outputs)

    def next_inputs(self, time: Any, outputs: Any, state: Any, sample_ids: Any, name: str | None = None) -> Any:
        inputs = sample_ids if self._next_inputs_fn is None else self._next_inputs_fn(sample_ids)
        return self._end_fn(sample_ids), inputs, state
