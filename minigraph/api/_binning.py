"""Where values fall in a regular grid: the bins of a histogram, and the coordinates of flat indices."""

from __future__ import annotations

from typing import Any

from minigraph.framework import Tensor, dtypes, name_scope, nest
from minigraph.framework.conversion import convert
from minigraph.ops import arrays, maths
from minigraph.ops.debugging.requiring import required


def histogram_fixed_width_bins(
    values: Any, value_range: Any, nbins: Any = 100, dtype: Any = dtypes.int32, name: str | None = None
) -> Tensor:
    """The bin of each value. Those outside `value_range` fall in the first or the last."""
    with name_scope(name, "histogram_fixed_width_bins", nest.flatten([values, value_range, nbins])):
        values = convert(values)
        low, high = arrays.unstack(convert(value_range, values.dtype.base_dtype), 2)
        fractions = maths.truediv(values - low, high - low)
        count = maths.cast(nbins, fractions.dtype)
        return convert(maths.cast(maths.clip_by_value(maths.floor(fractions * count), 0, count - 1), dtypes.int32))


def histogram_fixed_width(
    values: Any, value_range: Any, nbins: Any = 100, dtype: Any = dtypes.int32, name: str | None = None
) -> Tensor:
    """How many values fall in each of `nbins` equal parts of `value_range`, or beyond it on that side."""
    with name_scope(name, "histogram_fixed_width", nest.flatten([values, value_range, nbins])) as scope:
        values = arrays.reshape(values, [-1])
        limits = maths.cast(convert(value_range, values.dtype.base_dtype), dtypes.float64)
        low, high = arrays.unstack(limits, 2)
        low = required(low, (low < high) & (convert(nbins) > 0), "Need a rising value_range and nbins > 0:", limits)
        width = (high - low) / maths.cast(nbins, dtypes.float64)
        places = maths.floor((maths.cast(values, dtypes.float64) - low) / width)
        bins = maths.cast(maths.clip_by_value(places, 0, maths.cast(nbins - 1, dtypes.float64)), dtypes.int32)
        return convert(maths.unsorted_segment_sum(arrays.ones_like(bins, dtype), bins, nbins, name=scope))


def unravel_index(indices: Any, dims: Any, name: str | None = None) -> Tensor:
    """The coordinates, one row for each axis, of flat `indices` in an array of the shape `dims`."""
    with name_scope(name, "UnravelIndex", nest.flatten([indices, dims])) as scope:
        indices = convert(indices)
        dims = convert(dims, indices.dtype)
        is_inside = (indices >= 0) & (indices < maths.reduce_prod(maths.maximum(dims, 0)))
        indices = required(indices, is_inside, "An index is out of bounds for", dims)
        column = arrays.concat([arrays.shape(dims), arrays.ones_like(arrays.shape(indices))], 0)
        strides = arrays.reshape(maths.cumprod(dims, exclusive=True, reverse=True), column)
        return convert(maths.floormod(indices // strides, arrays.reshape(dims, column), name=scope))
