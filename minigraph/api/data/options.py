"""The options of a pipeline. Those that runtime.data.sources.FUSIONS names have an effect; the others are hints."""

from __future__ import annotations

import dataclasses
from typing import Any, Self


class _Settings:
    __slots__ = ()

    def _merged(self, other: Any) -> Self:
        def merge(name: str) -> Any:
            ours, theirs = getattr(self, name), getattr(other, name)
            if isinstance(ours, _Settings):
                return ours._merged(theirs)
            if None not in (ours, theirs) and ours != theirs:
                raise ValueError(f"Cannot merge incompatible values ({ours} and {theirs}) of option: {name}")
            return theirs if ours is None else ours

        merged = type(self)()
        for field in dataclasses.fields(other):
            setattr(merged, field.name, merge(field.name))
        return merged


@dataclasses.dataclass(slots=True)
class MapVectorizationOptions(_Settings):
    """Hints about vectorizing `map`."""

    enabled: bool | None = None
    use_choose_fastest: bool | None = None


@dataclasses.dataclass(slots=True)
class OptimizationOptions(_Settings):
    """Which rewrites to make. Two change the elements: the order that a seed gives, and the batches after an error."""

    apply_default_optimizations: bool | None = None
    autotune: bool | None = None
    autotune_algorithm: int | None = None
    autotune_buffers: bool | None = None
    autotune_cpu_budget: int | None = None
    filter_fusion: bool | None = None
    filter_with_random_uniform_fusion: bool | None = None
    hoist_random_uniform: bool | None = None
    map_and_batch_fusion: bool | None = None
    map_and_filter_fusion: bool | None = None
    map_fusion: bool | None = None
    map_parallelization: bool | None = None
    map_vectorization: MapVectorizationOptions = dataclasses.field(default_factory=MapVectorizationOptions)
    noop_elimination: bool | None = None
    parallel_batch: bool | None = None
    shuffle_and_repeat_fusion: bool | None = None


@dataclasses.dataclass(slots=True)
class ThreadingOptions(_Settings):
    """Hints about threads."""

    max_intra_op_parallelism: int | None = None
    private_threadpool_size: int | None = None


@dataclasses.dataclass(slots=True)
class DistributeOptions(_Settings):
    """Hints about several workers."""

    auto_shard: bool | None = None
    num_devices: int | None = None


@dataclasses.dataclass(slots=True)
class Options(_Settings):
    """What `Dataset.with_options` takes."""

    experimental_deterministic: bool | None = None
    experimental_distribute: DistributeOptions = dataclasses.field(default_factory=DistributeOptions)
    experimental_optimization: OptimizationOptions = dataclasses.field(default_factory=OptimizationOptions)
    experimental_slack: bool | None = None
    experimental_stateful_whitelist: list[str] | None = None
    experimental_threading: ThreadingOptions = dataclasses.field(default_factory=ThreadingOptions)

    def merge(self, options: Options) -> Options:
        """New options with the settings of both. Raises `ValueError` if they disagree."""
        return self._merged(options)
