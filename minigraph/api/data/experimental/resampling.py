"""Changing how often each class occurs in a dataset."""

from __future__ import annotations

from typing import Any

from minigraph.api.data.dataset import Dataset
from minigraph.api.data.experimental.choosing import sample_from_datasets
from minigraph.api.data.experimental.transforms import Transformation, scan
from minigraph.framework import dtypes
from minigraph.framework.conversion import convert
from minigraph.ops import arrays, maths
from minigraph.ops.core import constant_value
from minigraph.ops.random import random_uniform

_PRIOR_COUNT = 10.0
"""What the estimate takes each class to have had before the first element."""
_TINY = 1.1754944e-38


def _count(counts: Any, label: Any) -> tuple[Any, Any]:
    counts += arrays.one_hot(label, arrays.size(counts), dtype=counts.dtype)
    return counts, maths.to_float(counts / maths.reduce_sum(counts))


def rejection_resample(class_func: Any, target_dist: Any, initial_dist: Any = None, seed: Any = None) -> Transformation:
    """Gives `(class, element)`, with the classes distributed as `target_dist`.

    It mixes the whole dataset with a second pass that drops elements, so an element may come twice. Without
    `initial_dist`, it estimates the classes' shares as it goes.
    """

    def apply(dataset: Dataset) -> Dataset:
        target, labels = maths.to_float(convert(target_dist, name="target_dist")), dataset.map(class_func)
        pairs = Dataset.zip((labels, dataset))
        if initial_dist is None:
            shares = labels.apply(scan(arrays.zeros_like(target, dtypes.float64) + _PRIOR_COUNT, _count))
        else:
            initial = maths.to_float(convert(initial_dist, name="initial_dist"))
            shares = Dataset.from_tensors(initial).repeat()
            known = constant_value(initial), constant_value(target)
            if known[0] is not None and known[1] is not None and (known[0] == known[1]).all():
                return pairs

        def is_kept(share: Any, pair: Any) -> Any:
            ratios = target / (share + _TINY)
            least, most = maths.reduce_min(ratios), maths.reduce_max(ratios)
            return random_uniform([], seed=seed) * (most - least) < arrays.gather(ratios, pair[0]) - least

        def weights(share: Any) -> Any:
            whole = maths.minimum(maths.reduce_min(target / (share + _TINY)), 1)
            return arrays.stack([whole, 1 - whole])

        kept = Dataset.zip((shares, pairs)).filter(is_kept).map(lambda _, pair: pair)
        return sample_from_datasets([pairs, kept], shares.map(weights), seed)

    return apply
