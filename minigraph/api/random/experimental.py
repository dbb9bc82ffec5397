"""`tf.random.experimental`: random numbers whose state is a variable."""

from __future__ import annotations

import secrets
from typing import Any

import numpy as np

from minigraph.framework import Tensor, as_dtype, convert_to_tensor, dtypes, init_scope, is_tensor, name_scope
from minigraph.ops import arrays, control, maths
from minigraph.ops import state as variables
from minigraph.ops.debugging.requiring import required
from minigraph.ops.random import keyed
from minigraph.ops.random.distributions import shape_tensor
from minigraph.ops.random.generator import BLOCKS_PER_NUMBER

__all__ = ["Generator", "create_rng_state", "get_global_generator", "set_global_generator"]

_PHILOX = 1
_STATE_SIZE = 3


def _require_philox(algorithm: Any) -> None:
    if algorithm != _PHILOX:
        raise ValueError(f"Unsupported algorithm id: {algorithm}. The only one is Philox, {_PHILOX}.")


def _signed(words: Any) -> Any:
    return np.array([int(word) % 2**64 for word in words], np.uint64).view(np.int64)


def create_rng_state(seed: Any, algorithm: int) -> Any:
    """The low and the high half of a counter, and a key: the 64-bit words of an integer, or the end of a list."""
    _require_philox(algorithm)
    if isinstance(seed, int | np.integer):
        return _signed(int(seed) >> 64 * i for i in range(_STATE_SIZE))
    words = list(seed)[:_STATE_SIZE]
    return _signed([0] * (_STATE_SIZE - len(words)) + words)


def _as_state(state: Any) -> Tensor:
    has_tensors = is_tensor(state) or any(map(is_tensor, state))
    tensor = convert_to_tensor(state if has_tensors else _signed(state), dtypes.int64)
    tensor.shape.assert_is_compatible_with([_STATE_SIZE])
    return tensor


def _from_parts(key: Any, counter: Any) -> Tensor:
    key = maths.to_int64(key) if is_tensor(key) else _signed([key])[0]
    return _as_state(arrays.concat([counter if is_tensor(counter) else _signed(counter), [key]], 0))


class Generator(variables.Module):
    """A stream of random numbers. Its state is a variable, so it can be saved, copied and reset."""

    def __init__(self, copy_from: Generator | None = None, state: Any = None, alg: int | None = None) -> None:
        super().__init__()
        if (copy_from is None) == (state is None) or (state is None) != (alg is None):
            raise ValueError("Give either copy_from, or state and alg.")
        _require_philox(alg if copy_from is None else copy_from.algorithm)
        if isinstance(state, variables.Variable):
            state.shape.assert_is_compatible_with([_STATE_SIZE])
        else:
            state = variables.Variable(
                _as_state(state if copy_from is None else copy_from.state), False, use_resource=True
            )
        self._state_var: Any = state

    state = property(lambda self: self._state_var)
    algorithm = property(lambda self: _PHILOX)
    key = property(lambda self: self._state_var[-1])

    @classmethod
    def from_state(cls, state: Any, alg: int) -> Generator:
        return cls(state=state, alg=alg)

    @classmethod
    def from_seed(cls, seed: Any, alg: int | None = None) -> Generator:
        return cls(state=create_rng_state(seed, _PHILOX if alg is None else alg), alg=_PHILOX)

    @classmethod
    def from_non_deterministic_state(cls, alg: int | None = None) -> Generator:
        return cls.from_seed(secrets.randbits(64 * _STATE_SIZE), alg)

    @classmethod
    def from_key_counter(cls, key: Any, counter: Any, alg: int) -> Generator:
        return cls(state=_from_parts(key, counter), alg=alg)

    def reset(self, state: Any) -> None:
        self.state.assign(_as_state(state))

    def reset_from_seed(self, seed: Any) -> None:
        self.reset(create_rng_state(seed, _PHILOX))

    def reset_from_key_counter(self, key: Any, counter: Any) -> None:
        self.reset(_from_parts(key, counter))

    def _reserve(self, count: Any) -> Tensor:
        """Moves the counter past `count` numbers, and gives the state before that."""
        step = maths.to_int64(count) * np.array([BLOCKS_PER_NUMBER, 0, 0], np.int64)
        return maths.subtract(self.state.assign_add(step), step)

    def skip(self, delta: Any) -> None:
        """Moves on as drawing `delta` numbers would."""
        self._reserve(delta)

    def _drawn(self, draw: Any, shape: Any, dtype: Any) -> Any:
        shape = shape_tensor(shape)
        state = maths.bitcast(self._reserve(maths.reduce_prod(maths.to_int64(shape))), dtypes.uint64)
        return draw(shape, state[2:], state[:2], _PHILOX, as_dtype(dtype))

    def normal(
        self, shape: Any, mean: Any = 0.0, stddev: Any = 1.0, dtype: Any = dtypes.float32, name: str | None = None
    ) -> Tensor:
        with name_scope(name, "stateful_normal", [shape, mean, stddev]) as scope:
            return maths.add(self._drawn(keyed.normal, shape, dtype) * stddev, mean, scope)

    def truncated_normal(
        self, shape: Any, mean: Any = 0.0, stddev: Any = 1.0, dtype: Any = dtypes.float32, name: str | None = None
    ) -> Tensor:
        with name_scope(name, "truncated_normal", [shape, mean, stddev]) as scope:
            return maths.add(self._drawn(keyed.truncated_normal, shape, dtype) * stddev, mean, scope)

    def uniform(
        self, shape: Any, minval: Any = 0, maxval: Any = None, dtype: Any = dtypes.float32, name: str | None = None
    ) -> Tensor:
        dtype = as_dtype(dtype)
        if maxval is None and dtype.is_integer:
            raise ValueError(f"Must specify maxval for integer dtype {dtype!r}")
        with name_scope(name, "stateful_uniform", [shape, minval, maxval]) as scope:
            low, high = convert_to_tensor(minval, dtype), convert_to_tensor(1 if maxval is None else maxval, dtype)
            if not dtype.is_integer:
                return maths.add(self._drawn(keyed.uniform, shape, dtype) * (high - low), low, scope)
            # The width of the range may fit only the unsigned type.
            unsigned = dtypes.uint32 if dtype.size == 4 else dtypes.uint64
            width = maths.bitcast(required(high - low, low < high, "Need minval < maxval", low, high), unsigned)
            offsets = maths.floormod(self._drawn(keyed.full_integers, shape, unsigned), width)
            return maths.add(maths.bitcast(offsets, dtype), low, scope)

    def uniform_full_int(self, shape: Any, dtype: Any = dtypes.uint64, name: str | None = None) -> Tensor:
        """Integers drawn evenly from all that the type holds."""
        with name_scope(name, "stateful_uniform_full_int", [shape]):
            return convert_to_tensor(self._drawn(keyed.full_integers, shape, dtype))

    def binomial(
        self, shape: Any, counts: Any, probs: Any, dtype: Any = dtypes.int32, name: str | None = None
    ) -> Tensor:
        """The successes in `counts` trials. It and `probs` are scalars, or vectors along the first axis of `shape`."""
        with name_scope(name, "binomial", [shape, counts, probs]):
            quantiles = self._drawn(keyed.uniform, shape, dtypes.float64)
            column = arrays.concat([[-1], arrays.ones_like(shape_tensor(shape)[1:], dtypes.int32)], 0)
            counts, probs = (arrays.reshape(maths.to_double(x), column) for x in (counts, probs))
            zeros = arrays.zeros_like(quantiles)

            def bisect(low: Any, high: Any) -> tuple[Any, Any]:
                middle = maths.floor((low + high) / 2)
                cdf = maths.betainc(maths.maximum(counts - middle, 1), middle + 1, 1 - probs + zeros)
                is_beyond = (cdf <= quantiles) & (low < high)
                return arrays.where_v2(is_beyond, middle + 1, low), arrays.where_v2(is_beyond, high, middle)

            counts = required(counts, maths.is_finite(counts) & (counts < 2.0**52), "counts must be finite.")
            found, _ = control.while_loop(
                lambda low, high: maths.reduce_any(low < high),
                bisect,
                (zeros, maths.floor(counts) + zeros),
                back_prop=False,
            )
            return convert_to_tensor(maths.cast(found, dtype))

    def make_seeds(self, count: Any = 1) -> Tensor:
        """Seeds for the stateless ops, as the columns of a `[2, count]` matrix."""
        keys = self.uniform_full_int([count], dtypes.int64)
        return arrays.stack([keys, arrays.zeros_like(keys)])

    def split(self, count: int = 1) -> list[Generator]:
        """Generators with streams of their own."""
        keys = arrays.unstack(self.uniform_full_int([count], dtypes.int64), count)
        return [Generator.from_key_counter(key, [0, 0], _PHILOX) for key in keys]


_global: list[Generator] = []


def get_global_generator() -> Generator:
    """The one that was set, or else one with an unpredictable state."""
    if not _global:
        with init_scope():
            _global.append(Generator.from_non_deterministic_state())
    return _global[0]


def set_global_generator(generator: Generator) -> None:
    """Replaces the global generator. A function that is already traced keeps the old one."""
    _global[:] = [generator]
