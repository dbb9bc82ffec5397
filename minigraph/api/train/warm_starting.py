"""`warm_start`: initial values from another model's checkpoint, whose vocabularies may differ."""

from __future__ import annotations

import codecs
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from minigraph.api.train import initializing
from minigraph.api.train.loading import load_checkpoint
from minigraph.api.train.saveables import by_checkpoint_name
from minigraph.formats import files
from minigraph.formats.checkpoint import Reader, object_graph, restoring
from minigraph.framework import GraphKeys, Tensor, convert_to_tensor, errors, get_collection, init_scope, name_scope
from minigraph.ops import arrays, maths, random, state


class VocabInfo(NamedTuple):
    """The files, of one word a line, that label the rows of a matrix now and in the checkpoint; with `axis=1`, columns.

    New words, and the `num_oov_buckets` after them, start from `backup_initializer`, or else as zeros.
    """

    new_vocab: files.Path
    new_vocab_size: int
    num_oov_buckets: int
    old_vocab: files.Path
    old_vocab_size: int = -1
    backup_initializer: Any = None
    axis: int = 0


def warm_start(
    ckpt_to_initialize_from: files.Path,
    vars_to_warm_start: Any = ".*",
    var_name_to_vocab_info: Mapping[str, VocabInfo] | None = None,
    var_name_to_prev_var_name: Mapping[str, str] | None = None,
) -> None:
    """Has variables read their initial values from a checkpoint, as `init_from_checkpoint` does.

    `vars_to_warm_start` is a regular expression for trainable variables, a list of them for any global ones, a list of
    variables, or None for only those that have a `VocabInfo`.
    """
    vocabularies, old_names = var_name_to_vocab_info or {}, var_name_to_prev_var_name or {}
    chosen = by_checkpoint_name(_chosen(vars_to_warm_start))
    for argument, names in [("var_name_to_prev_var_name", old_names), ("var_name_to_vocab_info", vocabularies)]:
        if unused := sorted(names.keys() - chosen.keys()):
            raise ValueError(
                f"You provided the following variables in {argument} that were not used: {unused}. "
                f"The variables to warm-start are {list(chosen)}."
            )
    reader = load_checkpoint(ckpt_to_initialize_from).stored
    stored_as = object_graph.keys_by_variable_name(reader)
    plain: list[tuple[str, state.Variable]] = []
    remapped: list[tuple[state.Variable, Tensor]] = []
    for name, variable in chosen.items():
        old_name, parts = old_names.get(name) or name, initializing.parts_of(variable)
        key = old_name if old_name in reader else stored_as.get(old_name, old_name)
        if name in vocabularies:
            with init_scope(), name_scope("warm_start"):
                remapped += zip(parts, _remapped_parts(reader, key, parts, vocabularies[name]))
        elif vars_to_warm_start:
            plain += [(key, part) for part in parts]
    initializing.initialize_from(reader, plain)
    initializing.warn_of_earlier_uses([part for part, _ in remapped])
    with init_scope():
        for part, value in remapped:
            initializing.replace_initializer(part, value)


def _chosen(selection: Any) -> list[Any]:
    if selection is None or isinstance(selection, str):
        return get_collection(GraphKeys.TRAINABLE_VARIABLES, selection)
    if isinstance(selection, list | tuple):
        if all(isinstance(each, str) for each in selection):
            return [each for pattern in selection for each in get_collection(GraphKeys.GLOBAL_VARIABLES, pattern)]
        if all(isinstance(each, state.Variable | state.PartitionedVariable) for each in selection):
            return list(selection)
    raise ValueError(f"vars_to_warm_start must be a string, a list of strings or a list of variables: {selection!r}")


def _remapped_parts(reader: Reader, key: str, parts: list[state.Variable], info: VocabInfo) -> list[Tensor]:
    first, axis = parts[0], info.axis
    if axis not in (0, 1):
        raise ValueError(f"The only supported values for the axis argument are 0 and 1. Provided axis: {axis}")
    shape = first._save_slice_info.full_shape if first._save_slice_info else first.shape.as_list()
    if key not in reader:
        raise ValueError(f"{key} is not found in {reader.prefix}.{restoring.near_names(key, reader.names())}")
    stored = list(reader.shape(key))
    if (
        not len(shape) == len(stored) == 2
        or shape[1 - axis] != stored[1 - axis]
        or reader.dtype(key) != first.dtype.base_dtype
    ):
        raise ValueError(
            f"{first!r} and {key!r}, which is {reader.dtype(key).name} of shape {stored}, must be matrices of one type "
            f"that differ only along axis {axis}."
        )
    if shape[axis] > info.new_vocab_size + info.num_oov_buckets:
        raise ValueError(
            f"{first.name} has {shape[axis]} entries along axis {axis}, but new_vocab_size and num_oov_buckets are "
            f"only {info.new_vocab_size} and {info.num_oov_buckets}."
        )
    positions = old_positions(info)[: shape[axis]]
    if positions.max(initial=-1) >= stored[axis]:
        raise ValueError(f"{info.old_vocab!r} has more words than {key!r}, of shape {stored}, has along axis {axis}.")
    is_new, bucket_count, width = positions < 0, shape[axis] - len(positions), shape[1 - axis]
    new_count = int(is_new.sum())
    positions[is_new] = stored[axis] + np.arange(new_count)

    def block(count: int) -> list[int]:
        return [width, count] if axis else [count, width]

    def fresh(sizes: list[int]) -> Any:
        dtype = first.dtype.base_dtype
        if info.backup_initializer is None:
            return convert_to_tensor(random.zeros_initializer()(sizes, dtype))
        return maths.cast(convert_to_tensor(info.backup_initializer(shape=sizes)), dtype)

    # An initializer that scales by the shape gives TensorFlow's spread only if it is asked for the same shapes.
    sources = [initializing.stored_value(reader, key, "", first)]
    sources += [arrays.reshape(fresh([new_count * width, 1]), block(new_count))] if new_count else []
    sources += [fresh(block(bucket_count))] if bucket_count else []
    order = np.concatenate([positions, stored[axis] + new_count + np.arange(bucket_count)])
    whole = arrays.gather(arrays.concat(sources, axis), order, axis=axis)
    slices = [part._save_slice_info for part in parts]
    return [arrays.slice(whole, each.var_offset, each.var_shape) if each else whole for each in slices]


def old_positions(info: VocabInfo) -> np.ndarray[Any, Any]:
    """For each new word, its line in the old vocabulary, or -1."""
    old: dict[bytes, int] = {}
    for position, word in enumerate(_words(info.old_vocab, info.old_vocab_size)):
        if old.setdefault(word, position) != position:
            message = f"{os.fsdecode(info.old_vocab)} has {word!r} on both line {old[word] + 1} and {position + 1}."
            raise errors.FailedPreconditionError(None, None, message)
    return np.array([old.get(word, -1) for word in _words(info.new_vocab, info.new_vocab_size)], np.int64)


def _words(path: files.Path, count: int) -> list[bytes]:
    """The first `count` lines, or for -1, all."""
    path = files.local_path(path)
    with files.reading(path), files.open_regular(path) as file:
        words = file.read().removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").rstrip(b"\n").split(b"\n")
    if len(words) < count:
        raise errors.InvalidArgumentError(None, None, f"{path} has {len(words)} words, not the {count} that are asked.")
    words = words if count < 0 else words[:count]
    if b"" in words:
        raise errors.InvalidArgumentError(None, None, f"Line {words.index(b'') + 1} of the vocabulary {path} is empty.")
    return words
