"""Looking up the rows of a table that may be split into several."""

from __future__ import annotations

from typing import Any

from minigraph.framework import dtypes
from minigraph.framework.conversion import convert
from minigraph.framework.scopes import colocate_with, name_scope
from minigraph.framework.tensor import Tensor, is_tensor
from minigraph.ops import arrays, maths, state
from minigraph.ops.basic import identity


def _clip(rows: Tensor, ids: Tensor, max_norm: Any) -> Tensor:
    if max_norm is None:
        return rows
    first, rank = ids.shape.rank, rows.shape.rank
    axes = maths.range(arrays.rank(ids), arrays.rank(rows)) if first is None or rank is None else [*range(first, rank)]
    clipped: Tensor = maths.clip_by_norm(rows, max_norm, axes)
    return clipped


def _locate(parts: list[Any], ids: Tensor, strategy: str) -> tuple[Tensor, Tensor]:
    """For each id, the part that holds it and its row there."""
    if strategy == "mod":
        return ids % len(parts), ids // len(parts)
    if strategy != "div":
        raise ValueError(f"Unrecognized partition strategy: {strategy!r}. It must be 'mod' or 'div'.")
    total = maths.add_n([arrays.shape(part, out_type=ids.dtype.base_dtype)[0] for part in parts])
    # The first parts each have one row more than the others.
    rows, longer = total // len(parts), total % len(parts)
    in_longer = ids // (rows + 1)
    part = arrays.where(in_longer < longer, in_longer, (ids - longer) // maths.maximum(rows, 1))
    return part, ids - part * rows - maths.minimum(part, longer)


def _lookup_in_parts(parts: list[Any], ids: Tensor, strategy: str, max_norm: Any, scope: str) -> Tensor:
    flat = arrays.reshape(ids, [-1])
    part_of, row_of = _locate(parts, flat, strategy)
    part_of = maths.cast(part_of, dtypes.int32)
    found = []
    for part, rows in zip(parts, arrays.dynamic_partition(row_of, part_of, len(parts))):
        with colocate_with(part):
            found.append(_clip(arrays.gather(part, rows), rows, max_norm))
    places = arrays.dynamic_partition(maths.range(arrays.size(flat)), part_of, len(parts))
    stitched = arrays.dynamic_stitch(places, found, scope)
    result = arrays.reshape(stitched, arrays.concat([arrays.shape(ids), arrays.shape(stitched)[1:]], 0))
    for part in parts:
        result.set_shape(ids.shape.concatenate(part.shape[1:]))
    return result


def embedding_lookup(
    params: Any,
    ids: Any,
    partition_strategy: str = "mod",
    name: str | None = None,
    validate_indices: bool = True,
    max_norm: Any = None,
) -> Tensor:
    """The rows of `params` that `ids` number, each scaled down to a norm of `max_norm` if it is longer.

    `params` may be a list or a partitioned variable. With "mod", ids are dealt to its parts in turn, and with "div"
    each part holds a run of them. Ids are always checked, whatever `validate_indices` says.
    """
    if params is None or (isinstance(params, list | tuple) and not params):
        raise ValueError("Need at least one param")
    parts = list(params) if isinstance(params, list | state.PartitionedVariable) else [params]
    with name_scope(name, "embedding_lookup", [*parts, ids]) as scope:
        # A variable stays one, so that only the rows asked for are read and get a gradient.
        parts = [part if is_tensor(part) else convert(part, name="params") for part in parts]
        ids = convert(ids, name="ids")
        if len(parts) > 1:
            return _lookup_in_parts(parts, ids, partition_strategy, max_norm, scope)
        with colocate_with(parts[0]):
            rows = _clip(arrays.gather(parts[0], ids, name=scope), ids, max_norm)
        return identity(rows)
