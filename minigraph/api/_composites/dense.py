"""Arithmetic, rearranging and sampling."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import minigraph as tf
from minigraph.api._composites.common import Table, pulled_back
from minigraph.api.contrib.layers.hashed import bucketize
from minigraph.api.contrib.nn import nth_element


def _stitch(*inputs: Any) -> Any:
    half = len(inputs) // 2
    return tf.dynamic_stitch(inputs[:half], inputs[half:])


def _tridiagonal_product(above: Any, on: Any, below: Any, rhs: Any) -> Any:
    return tf.linalg.tridiagonal_matmul(tf.concat([above, on, below], -2), rhs)


def _without_seeds(function: Callable[..., Any]) -> Callable[..., Any]:
    """For a type that has the seeds of a random op, and draws nothing."""
    return lambda *inputs, seed=0, seed2=0, **attrs: function(*inputs, **attrs)


def _fixed_unigram(true_classes: Any, *, seed: int = 0, seed2: int = 0, **attrs: Any) -> Any:
    sampled = tf.nn.fixed_unigram_candidate_sampler(true_classes, **attrs)
    sampled[0].op.attrs.update(seed=seed, seed2=seed2)
    return sampled


def _quantizer_gradient(function: Callable[..., Any], grad: Any, *inputs: Any, **attrs: Any) -> Any:
    return pulled_back(functools.partial(function, **attrs), grad, *inputs)


_QUANTIZERS: Table = {
    "FakeQuantWithMinMaxArgs": tf.quantization.fake_quant_with_min_max_args,
    "FakeQuantWithMinMaxVars": tf.quantization.fake_quant_with_min_max_vars,
    "FakeQuantWithMinMaxVarsPerChannel": tf.quantization.fake_quant_with_min_max_vars_per_channel,
}

TABLE: Table = {
    **_QUANTIZERS,
    **{f"{name}Gradient": functools.partial(_quantizer_gradient, each) for name, each in _QUANTIZERS.items()},
    "AllCandidateSampler": _without_seeds(tf.nn.all_candidate_sampler),
    "Angle": tf.angle,
    "Bucketize": bucketize,
    "Cast": lambda x, DstT, Truncate=False: tf.cast(x, DstT),
    "ClipByValue": tf.clip_by_value,
    "ComplexAbs": tf.abs,
    "ComputeAccidentalHits": _without_seeds(tf.nn.compute_accidental_hits),
    "Conj": tf.conj,
    "ConjugateTranspose": lambda x, perm: tf.transpose(tf.conj(x), perm),
    "DeepCopy": tf.identity,
    "FixedUnigramCandidateSampler": _fixed_unigram,
    "GuaranteeConst": tf.identity,
    "HistogramFixedWidth": tf.histogram_fixed_width,
    "IRFFT": tf.signal.irfft,
    "IRFFT2D": tf.signal.irfft2d,
    "IRFFT3D": tf.signal.irfft3d,
    "MatrixSolveLs": lambda a, b, l2, fast=True: tf.matrix_solve_ls(a, b, tf.cast(l2, a.dtype) if fast else 0.0, fast),
    "NthElement": nth_element,
    "ParallelConcat": lambda *values, shape: tf.concat(values, 0),
    "ParallelDynamicStitch": _stitch,
    "RFFT": tf.signal.rfft,
    "RFFT2D": tf.signal.rfft2d,
    "RFFT3D": tf.signal.rfft3d,
    "ScatterNdNonAliasingAdd": tf.tensor_scatter_add,
    "SparseMatMul": tf.sparse_matmul,
    "TridiagonalMatMul": _tridiagonal_product,
    "UnravelIndex": tf.unravel_index,
}
