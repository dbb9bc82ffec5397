"""`PythonState`."""

from __future__ import annotations

import abc
import functools
from collections.abc import Sequence
from typing import Any

from minigraph.api.train.saveables import SaveableObject, SaveSpec
from minigraph.framework import Tensor, dtypes
from minigraph.ops.debugging import py_func
from minigraph.ops.state.tracking import Trackable


class PythonState(Trackable, abc.ABC):
    """An object that a `Checkpoint` stores as one string."""

    @abc.abstractmethod
    def serialize(self) -> str | bytes:
        """The state as it is now."""

    @abc.abstractmethod
    def deserialize(self, string_value: bytes) -> None:
        """Takes on the state that `serialize` gave."""

    def _gather_saveables_for_checkpoint(self) -> dict[str, Any]:
        return {"py_state": functools.partial(_SavedString, self)}


class _SavedString(SaveableObject):
    def __init__(self, owner: PythonState, name: str) -> None:
        def serialized() -> Any:
            text = py_func(owner.serialize, [], dtypes.string)
            text.set_shape(())
            return text

        super().__init__(owner, [SaveSpec(serialized, "", name, dtypes.string)], name)

    def restore(self, restored_tensors: Sequence[Tensor], restored_shapes: Sequence[Any] | None) -> Any:
        return py_func(self.op.deserialize, list(restored_tensors), [])
