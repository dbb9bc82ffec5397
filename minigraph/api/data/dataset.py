"""`Dataset`: a sequence of elements, and the ways to make one from another."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from minigraph.api.data import arguments, structure
from minigraph.api.data.arguments import int64
from minigraph.api.data.functions import StructuredFunction, trace_with_state
from minigraph.api.data.iterator import EagerIterator, Iterator, check_needs_no_session
from minigraph.api.data.options import Options
from minigraph.formats.ops.file_ops import matching_files
from minigraph.framework import (
    Tensor,
    TensorShape,
    TensorSpec,
    control_dependencies,
    dtypes,
    executing_eagerly,
    get_default_graph,
    name_scope,
)
from minigraph.framework.conversion import convert
from minigraph.framework.sparse_tensor import SparseTensor
from minigraph.ops import arrays, basic, debugging, maths
from minigraph.ops.core import constant_value
from minigraph.runtime.data import (
    batching,
    caching,
    iterators,
    mapping,
    origins,
    prefetching,
    shuffling,
    sparse,
    transforms,
)
from minigraph.runtime.data.sources import AUTOTUNE, FUSIONS


class DatasetSpec(structure.Structure):
    """Describes a dataset that is part of an element."""

    dtype = None

    def __init__(self, element_spec: Any, dataset_shape: Any = ()) -> None:
        self.element_spec, self.shape, self.value_type = element_spec, TensorShape(dataset_shape), Dataset

    def _serialize(self) -> tuple[Any, ...]:
        return (self.element_spec,)

    def _to_tensor(self, value: Dataset) -> Tensor:
        return value._variant_tensor

    def _from_tensor(self, tensor: Tensor) -> Dataset:
        return Dataset(tensor, self.element_spec)


def inner_spec(function: StructuredFunction) -> Any:
    """The structure of the elements of the dataset that a function returns."""
    if not isinstance(function.result_spec, DatasetSpec):
        raise TypeError(f"The function passed to {function.what} must return a `Dataset` object.")
    return function.result_spec.element_spec


def _rows_of(leaf: Any) -> Tensor:
    return sparse.pack_rows(*leaf._parts()) if isinstance(leaf, SparseTensor) else convert(leaf)


def _without_first_axis(element_spec: Any) -> Any:
    specs = structure.flatten(element_spec)
    if any(spec.shape.rank == 0 for spec in specs):
        raise ValueError("Unbatching a tensor is only supported for rank >= 1")
    if len({spec.shape.sizes[0] for spec in specs if spec.shape.rank} - {None}) > 1:
        raise ValueError(f"The first dimensions of the components are not compatible: {[x.shape for x in specs]}")
    return structure.map_leaves(lambda spec: structure.with_shape(spec, spec.shape[1:]), element_spec)


class Dataset(structure.HasElements):
    """A sequence of elements of one structure. Each method gives a new dataset, and leaves this one as it is."""

    def __init__(self, variant_tensor: Tensor, element_spec: Any, inputs: Sequence[Dataset] = ()) -> None:
        self._variant_tensor, self.element_spec = variant_tensor, element_spec
        self._options: Options | None = None
        for each in inputs:
            if each._options is not None:
                self._options = self.options().merge(each._options)

    def _then(self, variant_tensor: Tensor, element_spec: Any = None) -> Dataset:
        return Dataset(variant_tensor, self.element_spec if element_spec is None else element_spec, [self])

    def _with_idle_ops(self, count: int) -> Dataset:
        """Makes up for ops that TensorFlow has here, since the default seed of each later op is the number so far."""
        return self._then(transforms.model(self._variant_tensor))._with_idle_ops(count - 1) if count else self

    @property
    def _type_spec(self) -> DatasetSpec:
        return DatasetSpec(self.element_spec)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} shapes: {self.output_shapes}, types: {self.output_types}>"

    @staticmethod
    def from_tensors(tensors: Any) -> Dataset:
        """A dataset of one element."""
        with name_scope("normalize_element"):
            element = structure.normalized(tensors)
        return Dataset(origins.tensors(structure.to_tensors(element)), structure.map_leaves(structure.spec_of, element))

    @staticmethod
    def from_tensor_slices(tensors: Any) -> Dataset:
        """An element for each position along the first axis, which all the tensors share."""
        with name_scope("normalize_element"):
            batch = structure.normalized(tensors)
        spec = _without_first_axis(structure.map_leaves(structure.spec_of, batch))
        return Dataset(origins.tensor_slices([*map(_rows_of, structure.flatten(batch))]), spec)

    @staticmethod
    def from_sparse_tensor_slices(sparse_tensor: Any) -> Dataset:
        """The indices, values and dense shape of each row."""
        if not isinstance(sparse_tensor, SparseTensor):
            raise TypeError(f"`sparse_tensor` must be a `tf.SparseTensor` object, not {sparse_tensor!r}.")
        return Dataset.from_tensor_slices(sparse_tensor).map(lambda row: tuple(row._parts()))

    @staticmethod
    def from_generator(generator: Any, output_types: Any, output_shapes: Any = None, args: Any = None) -> Dataset:
        """The values that `generator(*args)` yields. It is called again for each pass over the dataset."""
        if not callable(generator):
            raise TypeError("`generator` must be callable.")
        spec = structure.from_legacy(output_types, output_shapes)
        values = [convert(each, name="args") for each in (() if args is None else args)]
        variant = origins.generated(values, generator, arguments.generated_element(spec))
        return Dataset(variant, spec)._with_idle_ops(2)

    @staticmethod
    def range(*args: Any) -> Dataset:
        """Like Python's `range`, with int64 elements."""
        if not 1 <= len(args) <= 3:
            raise ValueError(f"Invalid arguments to RangeDataset: {args}")
        bounds = (0, *args, 1) if len(args) == 1 else (*args, 1)
        return Dataset(origins.integers(*map(int64, bounds, ["start", "stop", "step"])), TensorSpec((), dtypes.int64))

    @staticmethod
    def zip(datasets: Any) -> Dataset:
        """Takes an element from each dataset of a tuple or dictionary, until one of them ends."""
        members = structure.flatten(datasets)
        if not all(isinstance(each, Dataset) for each in members):
            raise TypeError("The argument to `Dataset.zip()` must be a tuple or dictionary of datasets, not a list.")
        spec = structure.map_leaves(lambda each: each.element_spec, datasets)
        return Dataset(transforms.zipped([each._variant_tensor for each in members]), spec, members)

    @staticmethod
    def list_files(file_pattern: Any, shuffle: bool | None = None, seed: Any = None) -> Dataset:
        """The paths that match one or more patterns, in random order unless `shuffle` is False."""
        with name_scope("list_files"):
            pattern = convert(file_pattern, dtypes.string, "file_pattern")
            paths = matching_files(pattern)
            check = debugging.Assert(arrays.shape(paths)[0] > 0, ["No files matched pattern:", pattern], 100)
            with control_dependencies([check] if check else []):
                paths = basic.identity(paths)
            dataset = Dataset.from_tensor_slices(paths)._with_idle_ops(3)
            if shuffle is None or shuffle:
                return dataset.shuffle(maths.maximum(arrays.shape(paths, out_type=dtypes.int64)[0], 1), seed)
            return dataset

    def concatenate(self, dataset: Dataset) -> Dataset:
        """These elements, and then those of `dataset`."""
        spec = structure.most_general(self.element_spec, dataset.element_spec, "Two datasets to concatenate")
        return Dataset(transforms.concatenate(self._variant_tensor, dataset._variant_tensor), spec, [self, dataset])

    def prefetch(self, buffer_size: Any) -> Dataset:
        """Makes up to `buffer_size` elements ahead of time, on another thread."""
        return self._then(prefetching.prefetch(self._variant_tensor, int64(buffer_size, "buffer_size", AUTOTUNE)))

    def repeat(self, count: Any = None) -> Dataset:
        """`count` passes over the elements. None or -1 goes on for ever."""
        return self._then(transforms.repeat(self._variant_tensor, int64(count, "count", -1)))

    def enumerate(self, start: Any = 0) -> Dataset:
        """Pairs of a number and an element."""
        return Dataset.zip((Dataset.range(start, np.iinfo(np.int64).max), self))

    def shuffle(self, buffer_size: Any, seed: Any = None, reshuffle_each_iteration: bool | None = None) -> Dataset:
        """Draws each element at random from a buffer of the next `buffer_size`."""
        size = int64(buffer_size, "buffer_size")
        return self._then(
            shuffling.shuffle(self._variant_tensor, size, *arguments.seeds(seed), reshuffle_each_iteration)
        )

    def cache(self, filename: Any = "") -> Dataset:
        """Keeps the elements of the first complete pass for the later ones: in memory, or in `filename.tfrecord`."""
        return self._then(caching.cache(self._variant_tensor, convert(filename, dtypes.string, "filename")))

    def take(self, count: Any) -> Dataset:
        """The first `count` elements, or all for -1."""
        return self._then(transforms.take(self._variant_tensor, int64(count, "count")))

    def skip(self, count: Any) -> Dataset:
        """All but the first `count` elements, or none for -1."""
        return self._then(transforms.skip(self._variant_tensor, int64(count, "count")))

    def shard(self, num_shards: Any, index: Any) -> Dataset:
        """Every `num_shards`-th element, starting from number `index`."""
        return self._then(
            transforms.shard(self._variant_tensor, int64(num_shards, "num_shards"), int64(index, "index"))
        )

    def batch(self, batch_size: Any, drop_remainder: Any = False) -> Dataset:
        """Stacks consecutive elements. The last batch may be smaller, unless it is dropped."""
        size, drops = int64(batch_size, "batch_size"), convert(drop_remainder, dtypes.bool, "drop_remainder")
        axis = arguments.batch_axis(size, drops)
        spec = structure.map_leaves(lambda x: structure.with_shape(x, axis.concatenate(x.shape)), self.element_spec)
        return self._then(batching.batch(self._variant_tensor, size, drops), spec)

    def padded_batch(
        self, batch_size: Any, padded_shapes: Any, padding_values: Any = None, drop_remainder: Any = False
    ) -> Dataset:
        """Pads consecutive elements and stacks them. A size of None or -1 is the largest in the batch."""
        like, specs = self.element_spec, structure.flatten(self.element_spec)
        if not all(isinstance(spec, TensorSpec) for spec in specs):
            raise TypeError("Batching of padded sparse tensors is not currently supported")
        size = int64(batch_size, "batch_size")
        shapes = [*map(arguments.padded_shape, structure.flatten_up_to(like, padded_shapes), specs)]
        given = [None] * len(specs) if padding_values is None else structure.flatten_up_to(like, padding_values)
        fillers = [*map(arguments.padding_value, given, specs)]
        drops = convert(drop_remainder, dtypes.bool, "drop_remainder")
        axis = arguments.batch_axis(size, drops)
        padded = (TensorSpec(axis.concatenate(shape), spec.dtype) for (_, shape), spec in zip(shapes, specs))
        variant = batching.padded_batch(self._variant_tensor, size, [tensor for tensor, _ in shapes], fillers, drops)
        return self._then(variant, structure.pack(like, padded))

    def unbatch(self) -> Dataset:
        """Splits each element along its first axis."""
        spec, source = _without_first_axis(self.element_spec), self._with_idle_ops(1)
        if SparseTensor in structure.flatten(self.output_classes):
            source = self.map(lambda *parts: tuple(map(_rows_of, structure.flatten(parts))))
        return self._then(batching.unbatch(source._variant_tensor), spec)

    def window(self, size: Any, shift: Any = None, stride: Any = 1, drop_remainder: Any = False) -> Dataset:
        """For each part of an element, a dataset of `size` values, `stride` apart. Windows start `shift` apart."""
        sizes = int64(size, "size"), int64(shift, "shift", size), int64(stride, "stride")
        variant = transforms.window(
            self._variant_tensor, *sizes, convert(drop_remainder, dtypes.bool, "drop_remainder")
        )
        return self._then(variant, structure.map_leaves(DatasetSpec, self.element_spec))

    def map(self, map_func: Callable[..., Any], num_parallel_calls: Any = None) -> Dataset:
        """Applies a function of tensors, which is traced once and compiled, to each element."""
        return self._map(map_func, None if num_parallel_calls is None else convert(num_parallel_calls, name="calls"))

    def _map(self, map_func: Callable[..., Any], calls: Any) -> Dataset:
        function = StructuredFunction(map_func, self.element_spec, "Dataset.map()")
        known = constant_value(calls) if isinstance(calls, Tensor) else calls
        variant = mapping.mapped(self._variant_tensor, function.captured, function, 1 if known is None else int(known))
        return self._then(variant, function.result_spec)

    def filter(self, predicate: Callable[..., Any]) -> Dataset:
        """The elements for which a function of tensors gives True."""
        function = StructuredFunction(predicate, self.element_spec, "Dataset.filter()")
        function.returning_scalar(dtypes.bool, "`predicate` must return a scalar boolean tensor.")
        return self._then(mapping.filtered(self._variant_tensor, function.captured, function))

    map_with_legacy_function, filter_with_legacy_function = map, filter

    def flat_map(self, map_func: Callable[..., Any]) -> Dataset:
        """The elements of the dataset that a function makes of each element, one dataset after the other."""
        function = StructuredFunction(map_func, self.element_spec, "Dataset.flat_map()")
        spec = inner_spec(function)
        return self._then(mapping.flat_map(self._variant_tensor, function.captured, function), spec)

    def interleave(
        self, map_func: Any, cycle_length: Any = AUTOTUNE, block_length: Any = 1, num_parallel_calls: Any = None
    ) -> Dataset:
        """Like `flat_map`, but takes `block_length` elements in turn from each of `cycle_length` datasets.

        `num_parallel_calls` is a hint without effect.
        """
        function = StructuredFunction(map_func, self.element_spec, "Dataset.interleave()")
        spec, lengths = inner_spec(function), (int64(cycle_length, "cycle_length"), int64(block_length, "block_length"))
        variant = mapping.interleave(self._variant_tensor, function.captured, *lengths, function)
        return self._then(variant, spec)._with_idle_ops(int(num_parallel_calls is not None))

    def reduce(self, initial_state: Any, reduce_func: Callable[..., Any]) -> Any:
        """The state that is left after `state = reduce_func(state, element)` for each element."""
        with name_scope("initial_state"):
            state = structure.normalized(initial_state)
        spec = structure.map_leaves(structure.spec_of, state)
        function, spec = trace_with_state(reduce_func, spec, self.element_spec, "reduce()", lambda result: result)
        inputs = self._with_options_applied(), structure.to_tensors(state), function.captured
        return structure.from_tensors(spec, iterators.reduce(*inputs, function, **structure.attributes(spec)))

    def apply(self, transformation_func: Callable[[Dataset], Dataset]) -> Dataset:
        """Calls a function from dataset to dataset, such as those that `data.experimental` gives."""
        dataset = transformation_func(self)
        if not isinstance(dataset, Dataset):
            raise TypeError(f"`transformation_func` must return a Dataset. Got {dataset}.")
        return dataset

    def options(self) -> Options:
        """The options of this dataset and its inputs together."""
        return Options().merge(self._options or Options())

    def with_options(self, options: Options) -> Dataset:
        """The same dataset with options that apply to its whole pipeline."""
        dataset = self._then(self._variant_tensor)
        dataset._options = self.options().merge(options)
        return dataset

    def _fusions(self) -> frozenset[str]:
        wanted = self.options().experimental_optimization
        switched_on = (True,) if wanted.apply_default_optimizations is False else (True, None)
        return frozenset(name for name in FUSIONS if getattr(wanted, name) in switched_on)

    def _with_options_applied(self) -> Tensor:
        rewrites = convert(sorted(self._fusions()), dtypes.string, "optimizations")
        return transforms.model(transforms.optimize(self._variant_tensor, rewrites))

    def __iter__(self) -> EagerIterator:
        if not executing_eagerly():
            raise RuntimeError("__iter__() is only supported when eager execution is enabled: make an iterator.")
        return EagerIterator(self)

    def _check_graph(self) -> None:
        graph = get_default_graph()
        if self._variant_tensor.graph is not graph and not graph.building_function:
            raise ValueError("The dataset and its iterator must be made in the same graph.")

    def make_one_shot_iterator(self) -> Any:
        """An iterator that needs no initializing, and makes one pass."""
        if executing_eagerly():
            return EagerIterator(self)
        self._check_graph()
        check_needs_no_session(self._variant_tensor)
        factory = iterators.DatasetFactory(self._variant_tensor, self._fusions())
        handle = iterators.one_shot_iterator(factory, **structure.attributes(self.element_spec))
        return Iterator(handle, None, self.output_types, self.output_shapes, self.output_classes)

    def make_initializable_iterator(self, shared_name: str | None = None) -> Iterator:
        """An iterator that starts, or starts again, when its `initializer` runs. That is when to feed the dataset."""
        if executing_eagerly():
            raise RuntimeError("dataset.make_initializable_iterator is not supported when eager execution is enabled.")
        self._check_graph()
        variant = self._with_options_applied()
        handle = iterators.iterator(shared_name=shared_name, **structure.attributes(self.element_spec))
        initializer = iterators.make_iterator(variant, handle)
        return Iterator(handle, initializer, self.output_types, self.output_shapes, self.output_classes)
