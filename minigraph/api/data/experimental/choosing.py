"""Datasets of numbers, and those that choose among other datasets."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from minigraph.api.data import arguments, structure
from minigraph.api.data.dataset import Dataset
from minigraph.api.data.experimental.transforms import scan
from minigraph.framework import TensorSpec, dtypes, name_scope
from minigraph.framework.conversion import convert
from minigraph.ops import arrays, maths
from minigraph.ops.random.stateless import stateless_multinomial
from minigraph.runtime.data import shuffling, transforms

_INTEGER = TensorSpec((), dtypes.int64)


def Counter(start: Any = 0, step: Any = 1, dtype: Any = dtypes.int64) -> Dataset:
    """Counts for ever."""
    with name_scope("counter"):
        first, increase = convert(start, dtype, "start"), convert(step, dtype, "step")
        return Dataset.from_tensors(0).repeat().apply(scan(first, lambda count, _: (count + increase, count)))


class RandomDataset(Dataset):
    """Random integers of 32 bits, as int64, for ever."""

    def __init__(self, seed: Any = None) -> None:
        super().__init__(shuffling.random_numbers(*arguments.seeds(seed)), _INTEGER)


def choose_from_datasets(datasets: Sequence[Dataset], choice_dataset: Dataset) -> Dataset:
    """For each choice, the next element of the dataset with that number, unless it has ended."""
    if not (
        isinstance(choice_dataset.element_spec, TensorSpec) and _INTEGER.is_compatible_with(choice_dataset.element_spec)
    ):
        raise TypeError("`choice_dataset` must be a dataset of scalar `tf.int64` tensors.")
    general = functools.partial(structure.most_general, what="The datasets")
    spec = functools.reduce(general, [each.element_spec for each in datasets])
    variant = transforms.directed_interleave(
        choice_dataset._variant_tensor, [each._variant_tensor for each in datasets]
    )
    return Dataset(variant, spec, [choice_dataset, *datasets])


def sample_from_datasets(datasets: Sequence[Dataset], weights: Any = None, seed: Any = None) -> Dataset:
    """Takes each element from a random dataset. `weights` is a vector of probabilities, or a dataset of them."""
    if not isinstance(weights, Dataset):
        given = convert([1.0] * len(datasets) if weights is None else weights, name="weights")
        if given.dtype not in (dtypes.float32, dtypes.float64):
            raise TypeError("`weights` must be convertible to a tensor of `tf.float32` or `tf.float64` elements.")
        if not given.shape.is_compatible_with([len(datasets)]):
            raise ValueError("`weights` must be a vector of length `len(datasets)`.")
        if len(datasets) == 1:
            return datasets[0]
        weights = Dataset.from_tensors(given).repeat()

    def choose(chances: Any, key: Any) -> Any:
        return stateless_multinomial(arrays.expand_dims(maths.log(chances), 0), 1, key)[0, 0]

    return choose_from_datasets(datasets, Dataset.zip((weights, RandomDataset(seed).batch(2))).map(choose))
