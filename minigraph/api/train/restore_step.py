"""Runs a restore op, ours or an imported one, after checking the checkpoint against everything that it sets."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from minigraph.api.train.saveables import SaveableObject
from minigraph.formats.checkpoint import Reader, naming, restoring
from minigraph.framework import Operation, Tensor, constant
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
        needed = _ancestors(targets)
        readers = [op for op in filename.consumers() if op.type in _READS and op in needed]
        self._reads = [read for op in readers for read in _reads_of(op)]

    @property
    def names(self) -> list[str]:
        return [read.wanted.name for read in self._reads]

    def run(self, session: Any, reader: Reader, renamed: Mapping[str, str] | None = None) -> None:
        """Restores everything or nothing. `renamed` gives the keys that the checkpoint has under other names."""
        wanted = [each._replace(name=(renamed or {}).get(each.name, each.name)) for each, *_ in self._reads]
        restoring.check_fit(reader, wanted)
        feeds: dict[Tensor, Any] = {self.filename: os.fsencode(reader.prefix)}
        if renamed or any(read.needs_feed for read in self._reads):
            for (_, tensor, _), value in zip(self._reads, restoring.read_tensors(reader, wanted)):
                feeds[tensor] = value.reshape(tensor.shape.as_list()) if tensor.op.type == "Reshape" else value
        session.run(self.targets, feeds)


def restore_eagerly(
    reader: Reader, saveables: Sequence[SaveableObject], reshape: bool = False, renamed: Mapping[str, str] | None = None
) -> None:
    """What `RestoreStep.run` does, for state that is in no session."""
    wanted = []
    for each in saveables:
        for spec in each.specs:
            key, shape = (renamed or {}).get(spec.name, spec.name), getattr(each, "shape", unknown_shape())
            wanted.append(restoring.Wanted(key, spec.slice_spec, spec.dtype, shape, reshape))
    restoring.check_fit(reader, wanted)
    # Each array is let go as soon as its variable has taken it.
    values = restoring.read_tensors(reader, wanted)[::-1]
    for each in saveables:
        shapes = [spec.tensor.shape for spec in each.specs] if reshape else None
        each.restore([constant(values.pop(), spec.dtype) for spec in each.specs], shapes)


def _ancestors(targets: Sequence[Operation]) -> set[Operation]:
    seen, pending = set(targets), list(targets)
    while pending:
        op = pending.pop()
        fresh = {*op.control_inputs, *(tensor.op for tensor in op.inputs)} - seen
        seen |= fresh
        pending += fresh
    return seen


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
