"""Runs a restore op, ours or an imported one, after checking the checkpoint against everything that it sets."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from minigraph.api.train.saveables import SaveableObject
from minigraph.formats.checkpoint import Reader, naming, object_graph, restoring
from minigraph.framework import Operation, Tensor
from minigraph.framework.ancestry import ancestors
from minigraph.framework.eager import EagerTensor
from minigraph.framework.shapes import unknown_shape
from minigraph.ops import state
from minigraph.ops.core import constant_value

_READS = ("RestoreV2", "RestoreSlice", "Restore")
_ASSIGNMENTS = ("Assign", "AssignVariableOp")


class _Read(NamedTuple):
    wanted: restoring.Wanted
    tensor: Tensor
    """What to feed the value to, if the op is not to read it."""
    needs_feed: bool
    """Whether the ops that take the value need its rank, which only the file knows."""


class RestoreStep:
    """The reads that the ops `targets` make of the checkpoint that is fed to `filename`."""

    def __init__(self, filename: Tensor, targets: Sequence[Operation]) -> None:
        self.filename, self.targets = filename, list(targets)
        needed = set(ancestors(targets, with_control=True))
        readers = [op for op in filename.consumers() if op.type in _READS and op in needed]
        self._reads = [read for op in readers for read in _reads_of(op)]

    def run(self, session: Any, reader: Reader) -> None:
        """Restores everything or nothing."""
        asked = [read.wanted for read in self._reads]
        wanted = _checked(reader, asked)
        renamed = any(first.name != second.name for first, second in zip(asked, wanted))
        feeds: dict[Tensor, Any] = {self.filename: os.fsencode(reader.prefix)}
        if renamed or any(read.needs_feed for read in self._reads):
            for (_, tensor, _), value in zip(self._reads, restoring.read_tensors(reader, wanted)):
                feeds[tensor] = value.reshape(tensor.shape.as_list()) if tensor.op.type == "Reshape" else value
        session.run(self.targets, feeds)


def restore_eagerly(reader: Reader, saveables: Sequence[SaveableObject], reshape: bool = False) -> None:
    """What `RestoreStep.run` does, for state that is in no session."""
    asked = [
        restoring.Wanted(spec.name, spec.slice_spec, spec.dtype, getattr(each, "shape", unknown_shape()), reshape)
        for each in saveables
        for spec in each.specs
    ]
    # Each array is let go as soon as its variable has taken it.
    values = restoring.read_tensors(reader, _checked(reader, asked))[::-1]
    for each in saveables:
        shapes = [spec.tensor.shape for spec in each.specs] if reshape else None
        each.restore([EagerTensor(values.pop(), spec.dtype) for spec in each.specs], shapes)


def _checked(reader: Reader, asked: Sequence[restoring.Wanted]) -> list[restoring.Wanted]:
    """The same requests, by keys that fit. An object-based checkpoint answers to the names of its variables too."""
    keys = {} if all(each.name in reader for each in asked) else object_graph.keys_by_variable_name(reader)
    wanted = [each if each.name in reader else each._replace(name=keys.get(each.name, each.name)) for each in asked]
    restoring.check_fit(reader, wanted)
    return wanted


def _reads_of(op: Operation) -> Iterator[_Read]:
    labels = [constant_value(tensor) for tensor in op.inputs[1:]]
    if any(label is None for label in labels):
        return
    texts = [[naming.tensor_name(text) for text in label.flat] for label in labels if label is not None]
    for tensor, name, spec in zip(op.outputs, texts[0], texts[1] if texts[1:] else [""]):
        user = _only_user(tensor)
        if user is not None and user.type == "Reshape" and user.outputs[0].shape.is_fully_defined():
            yield _Read(restoring.Wanted(name, spec, tensor.dtype, user.outputs[0].shape, True), user.outputs[0], True)
            continue
        is_assigned = user is not None and user.type in _ASSIGNMENTS
        if user is not None and is_assigned:
            # An imported graph leaves this shape unknown, and a step can do little with a value of unknown rank.
            tensor.set_shape(state.stored_shape(user))
        takes_any_rank = user is not None and is_assigned and not user.attrs.get("validate_shape")
        needs_feed = tensor.shape.rank is None and not takes_any_rank
        yield _Read(restoring.Wanted(name, spec, tensor.dtype, tensor.shape), tensor, needs_feed)


def _only_user(tensor: Tensor) -> Operation | None:
    while len(users := tensor.consumers()) == 1:
        if users[0].type != "Identity":
            return users[0]
        tensor = users[0].outputs[0]
    return None
