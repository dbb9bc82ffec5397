"""Fills the framework's serialization hook, without loading protobuf before something is serialized."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from minigraph.formats import protos
from minigraph.framework import Graph, Operation, Tensor, TensorShape, hooks


class _Serialization:
    def graph_def(self, graph: Graph, from_version: int | None, add_shapes: bool) -> Any:
        from minigraph.formats.graphs.exporting import graph_def

        return graph_def(graph, from_version, add_shapes)

    def node_def(self, op: Operation) -> Any:
        from minigraph.formats.graphs.exporting import node_def

        return node_def(op)

    def create_op(
        self, op_type: str, inputs: Sequence[Tensor], input_types: Any, name: str | None, attrs: dict[str, Any]
    ) -> Operation:
        from minigraph.formats.graphs.importing import create_op

        return create_op(op_type, inputs, input_types, name, attrs)

    def set_attr(self, op: Operation, name: str, value: Any) -> None:
        from minigraph.formats.graphs.changing import set_attr

        set_attr(op, name, value)

    def shape_proto(self, shape: TensorShape) -> Any:
        from minigraph.formats.graphs.tensors import shape_proto

        return shape_proto(shape)

    def tensor_proto(self, array: Any) -> Any:
        from minigraph.formats.graphs.tensors import write_tensor

        write_tensor(proto := protos.TensorProto(), array)
        return proto

    def read_attribute(self, proto: Any) -> Any:
        from minigraph.formats.graphs.attributes import read_attribute

        if not isinstance(proto, protos.AttrValue):
            raise TypeError(f"Expected an AttrValue protocol buffer, got {proto!r}.")
        return read_attribute(proto)

    def op_def(self, op: Operation) -> Any:
        from minigraph.formats.graphs.exporting import op_def

        return op_def(op)

    def message(self, type_name: str, fields: dict[str, Any]) -> Any:
        return getattr(protos, type_name)(**fields)


def install() -> None:
    hooks.serialization = _Serialization()
