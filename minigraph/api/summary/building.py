"""Adds summary ops to the graph. Each gives a serialized `Summary`, and joins `collections`, by default `SUMMARIES`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from minigraph.formats import protos
from minigraph.formats.ops import summary_ops
from minigraph.framework import GraphKeys, Tensor, convert_to_tensor, dtypes, get_collection, name_scope
from minigraph.framework.collections import add_to_collections

Keys: TypeAlias = Iterable[str] | None


def _clean(name: str) -> str:
    return re.sub(r"[^-/\w.]", "_", name, flags=re.ASCII).lstrip("/")


def summarize(
    name: str, family: str | None, tensor: Any, collections: Keys, make: Callable[[str, str], Tensor]
) -> Tensor:
    """Calls `make(tag, op_name)`. TensorBoard groups tags by their start, so the family goes there too."""
    prefix = "" if family is None else f"{_clean(family)}/"
    with name_scope(prefix + _clean(name), values=[tensor]) as scope:
        summary = make(prefix + scope.rstrip("/"), scope)
        add_to_collections([GraphKeys.SUMMARIES] if collections is None else collections, summary)
    return summary


def _positive(max_outputs: int) -> int:
    if max_outputs < 1:
        raise ValueError(f"max_outputs must be at least 1, but is {max_outputs}.")
    return max_outputs


def scalar(name: str, tensor: Any, collections: Keys = None, family: str | None = None) -> Tensor:
    """A summary of one number."""
    return summarize(name, family, tensor, collections, lambda tag, op: summary_ops.scalar_summary(tag, tensor, op))


def histogram(name: str, values: Any, collections: Keys = None, family: str | None = None) -> Tensor:
    """A summary of how the values are distributed. Its step fails if one is not finite."""
    return summarize(name, family, values, collections, lambda tag, op: summary_ops.histogram_summary(tag, values, op))


def image(name: str, tensor: Any, max_outputs: int = 3, collections: Keys = None, family: str | None = None) -> Tensor:
    """A summary of the first images of a batch with 1, 3 or 4 channels. Each image of floats is scaled on its own."""

    def make(tag: str, op_name: str) -> Any:
        return summary_ops.image_summary(tag, tensor, _positive(max_outputs), name=op_name)

    return summarize(name, family, tensor, collections, make)


def audio(
    name: str, tensor: Any, sample_rate: Any, max_outputs: int = 3, collections: Keys = None, family: str | None = None
) -> Tensor:
    """A summary of the first sounds of a batch, whose samples lie between -1 and 1."""

    def make(tag: str, op_name: str) -> Any:
        return summary_ops.audio_summary(tag, tensor, sample_rate, _positive(max_outputs), op_name)

    return summarize(name, family, tensor, collections, make)


def tensor_summary(
    name: str,
    tensor: Any,
    summary_description: str | None = None,
    collections: Keys = None,
    summary_metadata: Any = None,
    family: str | None = None,
    display_name: str | None = None,
) -> Tensor:
    """A summary that holds the whole tensor, for the plugin that `summary_metadata` names."""
    metadata = protos.SummaryMetadata()
    if summary_metadata is not None:
        metadata.CopyFrom(summary_metadata)
    metadata.MergeFrom(protos.SummaryMetadata(summary_description=summary_description, display_name=display_name))

    def make(tag: str, op_name: str) -> Any:
        return summary_ops.tensor_summary(tag, tensor, metadata.SerializeToString(), op_name)

    return summarize(name, family, tensor, collections, make)


def text(name: str, tensor: Any, collections: Keys = None) -> Tensor:
    """A summary of strings, which TensorBoard shows as Markdown, in a table if there are several."""
    dtype = (tensor if isinstance(tensor, Tensor) else (tensor := convert_to_tensor(tensor))).dtype.base_dtype
    if dtype is not dtypes.string:
        raise ValueError(f"Expected tensor {tensor.name} to have dtype string, got {dtype!r}")
    metadata = protos.SummaryMetadata(plugin_data={"plugin_name": "text"})
    return tensor_summary(name, tensor, collections=collections, summary_metadata=metadata)


def merge(inputs: Any, collections: Keys = None, name: str | None = None) -> Tensor:
    """One summary with the values of all `inputs`. By default it joins no collection."""
    name = name and _clean(name)
    with name_scope(name, "Merge", inputs):
        merged: Tensor = summary_ops.merge_summary(inputs, name)
        add_to_collections(collections or [], merged)
    return merged


def merge_all(key: str = GraphKeys.SUMMARIES, scope: str | None = None, name: str | None = None) -> Tensor | None:
    """Merges the summaries in a collection. None if there are none."""
    summaries = get_collection(key, scope)
    return merge(summaries, name=name) if summaries else None
