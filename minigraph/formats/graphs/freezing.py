"""Cuts a `GraphDef` down to what inference needs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from minigraph.formats import protos
from minigraph.formats.graphs.attributes import read_attribute, write_attribute
from minigraph.formats.graphs.message_files import as_own
from minigraph.formats.graphs.nodes import Node, parse_input
from minigraph.framework import dtypes
from minigraph.ops.core import OPS
from minigraph.ops.state.storage import REF_VARIABLE_TYPES
from minigraph.passes.graph import Output

_VARIABLE_TYPES = (*REF_VARIABLE_TYPES, "VarHandleOp")
_PASSING = ("Identity", "RefIdentity", "Switch", "RefSwitch", "Enter", "RefEnter")
_RESOURCE_READS = {"ReadVariableOp": "Identity", "ResourceGatherNd": "GatherNd", "VariableShape": "Shape"}


def _checked(graph_def: Any) -> Any:
    return as_own(graph_def, protos.GraphDef, "graph_def must be a graph_pb2.GraphDef proto.")


def _colocations(node: Any) -> list[str]:
    groups = node.attr["_class"].list.s if "_class" in node.attr else ()
    return [group.decode().removeprefix("loc:@") for group in groups]


def _with_nodes(graph_def: Any, nodes: Iterable[Any]) -> Any:
    result = protos.GraphDef(node=nodes)
    for field in ("library", "versions"):
        getattr(result, field).CopyFrom(getattr(graph_def, field))
    return result


def extract_sub_graph(graph_def: Any, dest_nodes: Sequence[str]) -> Any:
    """A new `GraphDef` of the nodes named `dest_nodes`, and those that they need or are colocated with."""
    graph_def = _checked(graph_def)
    if isinstance(dest_nodes, str | bytes):
        raise TypeError("dest_nodes must be a list.")
    nodes = {node.name: node for node in graph_def.node}
    kept, pending = set(), list(dest_nodes)
    while pending:
        if (name := pending.pop()) not in nodes:
            raise AssertionError(f"{name} is not in graph")
        if name not in kept:
            kept.add(name)
            pending += [*(parse_input(text).op for text in nodes[name].input), *_colocations(nodes[name])]
    return _with_nodes(graph_def, (node for node in graph_def.node if node.name in kept))


def remove_training_nodes(input_graph: Any, protected_nodes: Collection[str] | None = None) -> Any:
    """A new `GraphDef` without the `CheckNumerics` and `Identity` nodes that are not protected and order nothing.

    Their users take their inputs instead, so name the outputs in `protected_nodes`.
    """
    graph_def = _checked(input_graph)
    needed = set(protected_nodes or ())
    for node in graph_def.node:
        if controls := [text[1:] for text in node.input if text.startswith("^")]:
            needed.update([node.name, *controls])
    passing = (node for node in graph_def.node if node.op in ("CheckNumerics", "Identity") and node.input)
    spliced = {node.name: node.input[0] for node in passing if node.name not in needed}

    def source(text: str) -> str:
        for _ in spliced:
            if (name := parse_input(text).op) not in spliced:
                break
            text = spliced[name]
        return text

    result = _with_nodes(graph_def, (node for node in graph_def.node if node.name not in spliced))
    for node in result.node:
        node.input[:] = [*map(source, node.input)]
        if groups := _colocations(node):
            node.attr["_class"].list.s[:] = [f"loc:@{name}".encode() for name in groups if name not in spliced]
    return result


def convert_variables_to_constants(
    sess: Any,
    input_graph_def: Any,
    output_node_names: Sequence[str],
    variable_names_whitelist: Collection[str] | None = None,
    variable_names_blacklist: Collection[str] | None = None,
) -> Any:
    """A new `GraphDef` of what the outputs need, with each variable's value in `sess` in place of the variable.

    Raises `ValueError` if an output depends on an op that needs the variable itself, such as an assignment.
    """
    graph_def = extract_sub_graph(input_graph_def, output_node_names)
    variables = {
        node.name: node
        for node in graph_def.node
        if node.op in _VARIABLE_TYPES
        and (variable_names_whitelist is None or node.name in variable_names_whitelist)
        and node.name not in (variable_names_blacklist or ())
    }
    users: defaultdict[str, list[tuple[Any, int]]] = defaultdict(list)
    for node in graph_def.node:
        for position, text in enumerate(node.input):
            if not text.startswith("^"):
                users[parse_input(text).op].append((node, position))
    added = [new for node in variables.values() for new in _retarget_users(node, users)]
    values = sess.run([_value_of(sess.graph, node) for node in variables.values()])
    for node, value in zip(variables.values(), values):
        dtype = read_attribute(node.attr["dtype"])
        _replace(node, Node(node.name, "Const", attrs={"dtype": dtype, "value": np.asarray(value, dtype.numpy_dtype)}))
    for new in added:
        new.write(graph_def.node.add())
    return graph_def


def _value_of(graph: Any, node: Any) -> Any:
    storage = graph.get_tensor_by_name(f"{node.name}:0")
    if node.op != "VarHandleOp":
        return storage
    plain = (
        op for op in storage.consumers() if op.type == "ReadVariableOp" and not op.control_inputs and not op.region
    )
    if (read := next(plain, None)) is not None:
        return read.outputs[0]
    with graph.as_default():
        return OPS["ReadVariableOp"](storage, storage.op.attrs["dtype"])


def _replace(proto: Any, node: Node) -> None:
    proto.Clear()
    node.write(proto)


def _retarget_users(variable: Any, users: Mapping[str, list[tuple[Any, int]]]) -> list[Node]:
    """Makes the nodes that take a reference or a handle take a value. Returns the new nodes that this needs."""
    dtype, is_resource = read_attribute(variable.attr["dtype"]), variable.op == "VarHandleOp"
    pending, added = [variable.name], []
    while pending:
        for user, position in users[pending.pop()]:
            if position == 0 and user.op in _PASSING and (is_resource or user.op.startswith("Ref")):
                user.op = user.op.removeprefix("Ref")
                write_attribute(user.attr["T"], dtype)
                user.attr.pop("_output_shapes", None)
                pending.append(user.name)
            elif user.op in (*_RESOURCE_READS, "ResourceGather"):
                added += _read_constant(user, dtype)
            elif is_resource or _takes_variable(user, position):
                raise ValueError(
                    f"Cannot freeze the variable '{variable.name}': the outputs depend on '{user.name}' ({user.op}), "
                    "which needs the variable itself. Build the outputs without that op, as with training=False, "
                    "or name the variable in variable_names_blacklist."
                )
    return added


def _takes_variable(node: Any, position: int) -> bool:
    inputs = OPS[node.op].signature.inputs if node.op in OPS else []
    return position < len(inputs) and inputs[position].takes == "Slot"


def _read_constant(proto: Any, dtype: Any) -> list[Node]:
    node, added = Node.read(proto), []
    node.attrs = {name: value for name, value in node.attrs.items() if name not in ("dtype", "validate_indices")}
    node.attrs["Tparams" if "Gather" in node.type else "T"] = dtype
    if node.type == "ResourceGather":
        axis = {"dtype": dtypes.int32, "value": np.array(node.attrs.get("batch_dims", 0), np.int32)}
        # It waits for the indices so as to be in their loop or branch.
        added.append(Node(f"{node.name}/frozen_axis", "Const", [], [node.inputs[1].op], axis))
        node.inputs.append(Output(added[0].name))
        node.attrs["Taxis"] = dtypes.int32
    node.type = _RESOURCE_READS.get(node.type, "GatherV2")
    _replace(proto, node)
    return added
