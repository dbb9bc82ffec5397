"""Operations: the nodes of a graph."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from minigraph.framework import hooks
from minigraph.framework.editing import Editable
from minigraph.framework.shapes import TensorShape
from minigraph.framework.tensor import Tensor

if TYPE_CHECKING:
    from minigraph.framework.dtypes import DType
    from minigraph.framework.graph import Graph
    from minigraph.framework.location import Location
    from minigraph.framework.regions import Region


class Operation(Editable):
    """A node of a graph, which takes tensors and produces tensors. Only `Graph.add_op` makes one."""

    id: int
    """Internal. The op's place in the order of creation, from 1."""
    attrs: dict[str, Any]
    """Internal. The attributes, as plain Python values."""
    colocated_with: tuple[str, ...]
    """Internal. The sorted names of the ops whose device this one must share."""
    gradient_type: str
    """Internal. The type under which to look up this op's gradient."""
    custom_gradient: Callable[..., Any] | None = None
    """Internal. The gradient function of this op alone, which goes before that of its type."""
    region: Region | None = None
    """Internal. The branch or loop that this op is in."""
    regions: tuple[Region, ...] = ()
    """Internal. The regions that this op runs. Its last inputs are the tensors that they capture."""
    location: Location
    """Internal. The user's line that made this op."""

    def __init__(
        self,
        graph: Graph,
        op_type: str,
        name: str,
        inputs: Sequence[Tensor],
        dtypes: Sequence[DType],
        attrs: dict[str, Any],
        location: Location,
    ) -> None:
        self.graph = graph
        self.type = op_type
        self.name = name
        self.inputs = tuple(inputs)
        self.outputs = [Tensor(self, index, dtype) for index, dtype in enumerate(dtypes)]
        self.control_inputs: list[Operation] = []
        self.device = ""
        self.id = 0
        self.attrs = attrs
        self.colocated_with = ()
        self.gradient_type = op_type
        self.location = location

    def values(self) -> tuple[Tensor, ...]:
        """Returns the outputs."""
        return tuple(self.outputs)

    def get_attr(self, name: str) -> Any:
        """Returns an attribute, or raises `ValueError`. Text is bytes; a shape or a tensor is a protocol buffer."""
        if name in self.attrs:
            return _as_public_attr(self.attrs[name])
        if name == "_class" and self.colocated_with:
            return self.colocation_groups()
        if name == "_gradient_op_type" and self.gradient_type != self.type:
            return self.gradient_type.encode()
        raise ValueError(f"Operation '{self.name}' has no attr named '{name}'.")

    def colocation_groups(self) -> list[bytes]:
        """Returns the groups of ops whose device this one shares, each as `b"loc:@NAME"`."""
        return [f"loc:@{name}".encode() for name in self.colocated_with or (self.name,)]

    def run(self, feed_dict: Any = None, session: hooks.Session | None = None) -> None:
        """Runs this op in `session`, or else in the default session."""
        hooks.session_for(self, session).run(self, feed_dict)

    @property
    def traceback(self) -> list[tuple[str, int, str, str]]:
        """The user's frame that made this op, as a list of one `(file, line, function, source)`."""
        return [(*self.location, self.location.source)]

    @property
    def node_def(self) -> Any:
        """This op as a `NodeDef`."""
        return hooks.get_serialization().node_def(self)

    @property
    def op_def(self) -> Any:
        """The `OpDef` of this op's type. It names the inputs and attributes, but not their types."""
        return hooks.get_serialization().op_def(self)

    def describe(self) -> str:
        """Internal. Names this op, its type and the user's line, for an error message."""
        return f"op '{self.name}' ({self.type}), defined at {self.location}"

    def __repr__(self) -> str:
        return f"<tf.Operation '{self.name}' type={self.type}>"


def _as_public_attr(value: Any) -> Any:
    if isinstance(value, str):
        return value.encode()
    if isinstance(value, list | tuple):
        return [_as_public_attr(item) for item in value]
    if isinstance(value, TensorShape):
        return value.as_proto()
    if isinstance(value, np.ndarray):
        return hooks.get_serialization().tensor_proto(value)
    return value
