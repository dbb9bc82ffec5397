"""Adds the nodes of a `GraphDef` to the default graph."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from minigraph.formats import protos
from minigraph.formats.graphs.attributes import read_attribute
from minigraph.formats.graphs.message_files import as_own
from minigraph.formats.graphs.nodes import CONTROL, Node, by_name, in_order, parse_input
from minigraph.formats.graphs.raising import functions, operations, switches, tensor_arrays, variants
from minigraph.formats.graphs.raising.builder import Builder, Import, Rule
from minigraph.formats.graphs.raising.frames import FRAME_TYPES
from minigraph.formats.graphs.raising.places import Places, Source
from minigraph.framework import (
    Graph,
    Operation,
    Tensor,
    TensorShape,
    as_dtype,
    convert_to_tensor,
    errors,
    get_default_graph,
)
from minigraph.framework.defaults import symbolic_graph
from minigraph.framework.names import as_name, check_op_name
from minigraph.passes.graph import Output

_RULES: dict[str, Rule] = switches.RULES | tensor_arrays.RULES | functions.RULES | variants.RULES
_FIRST_WITH_SCALAR_PLACEHOLDERS = 22


def import_graph_def(
    graph_def: Any,
    input_map: Mapping[Any, Any] | None = None,
    return_elements: Iterable[str] | None = None,
    name: str | None = None,
    op_dict: Any = None,
    producer_op_list: Any = None,
) -> list[Any] | None:
    """Adds the nodes to the default graph, under the name scope `name`, which is "import" unless given.

    `input_map` replaces tensors of the file with those of the graph. Returns the tensors and ops that
    `return_elements` names. `producer_op_list` gives the outputs of types that minigraph lacks, and `op_dict` is
    obsolete. If this fails, the graph is as it was.
    """
    graph_def = as_own(graph_def, protos.GraphDef, "graph_def must be a GraphDef proto.")
    input_map = {} if input_map is None else input_map
    if not isinstance(input_map, dict) or not all(isinstance(key, str | bytes) for key in input_map):
        raise TypeError("input_map must be a dictionary mapping strings to Tensor objects.")
    wanted = None if return_elements is None else tuple(return_elements)
    if not all(isinstance(each, str | bytes) for each in wanted or ()):
        raise TypeError("return_elements must be a list of strings.")
    if name == "" and not all(isinstance(value, Tensor | Operation) for value in input_map.values()):
        raise ValueError("tf.import_graph_def() requires a non-empty `name` if `input_map` contains non-Tensor values.")
    graph = symbolic_graph()
    with graph.as_default(), graph.all_or_nothing(), graph.name_scope("import" if name is None else name) as prefix:
        builder = _builder(graph, graph_def, prefix, producer_op_list)
        _map_inputs(builder, input_map)
        _reserve_names(builder)
        with graph.inside(builder.region):
            builder.build(in_order(builder.frames.root.items, builder.frames.needs))
        builder.places.finish()
        _check_mapped(builder)
        _colocate(builder)
        return None if wanted is None else [_element(builder, as_name(each)) for each in wanted]


def create_op(
    op_type: str, inputs: Sequence[Tensor], input_types: Any, name: str | None, attrs: dict[str, Any]
) -> Operation:
    """Adds one op to the default graph, from attributes as a file has them."""
    if not all(isinstance(each, Tensor) for each in inputs):
        raise TypeError(f"The inputs of an op must be tensors, but are {inputs!r}.")
    if input_types is not None and [as_dtype(x).base_dtype for x in input_types] != [
        x.dtype.base_dtype for x in inputs
    ]:
        raise TypeError(f"In op '{name}', input types {input_types} are not compatible with those of {inputs}.")
    values = {key: as_own(value, protos.AttrValue, "attrs must hold AttrValues.") for key, value in attrs.items()}
    node = Node(
        name or op_type, op_type, [*map(Output.of, inputs)], [], {k: read_attribute(v) for k, v in values.items()}
    )
    operations.load_ops([op_type])
    made = operations.declared(node, inputs)
    if isinstance(made, str):
        raise errors.NotFoundError(None, None, f"Op type not registered '{made}'")
    return get_default_graph().add_op(made.type, inputs, made.dtypes, made.attrs, name, made.infer_shapes)


def _builder(graph: Graph, graph_def: Any, prefix: str, op_list: Any) -> Builder:
    library = {each.signature.name: each for each in graph_def.library.function}
    functions.check_inlining(graph_def.node, library)
    op_defs = {each.name: each for each in op_list.op} if op_list is not None else {}
    op_defs |= {name: function.signature for name, function in library.items()}
    rules = {**dict.fromkeys(library, functions.call), **_RULES}
    types = {node.op for nodes in (graph_def.node, *(each.node_def for each in library.values())) for node in nodes}
    operations.load_ops(each for each in types if each.removeprefix("Ref") not in (*rules, *FRAME_TYPES))
    nodes = by_name(map(Node.read, graph_def.node))
    for node in nodes.values():
        check_op_name(node.name)
        # Old files spell an unknown shape as that of a scalar.
        if node.type == "Placeholder" and graph_def.versions.producer < _FIRST_WITH_SCALAR_PLACEHOLDERS:
            shape = node.attrs.get("shape")
            if isinstance(shape, TensorShape) and shape.rank == 0:
                del node.attrs["shape"]
    shared = Import(Places(graph), rules, switches.build_loop, library, op_defs)
    return Builder(shared, nodes, prefix, Source(None, (), tuple(graph.current_control_inputs())))


def _map_inputs(builder: Builder, input_map: Mapping[Any, Any]) -> None:
    for key, value in input_map.items():
        output = parse_input(as_name(key))
        if output.position == CONTROL:
            builder.replacements[output] = Source(waits=(getattr(value, "op", value),))
        else:
            with builder.graph.name_scope(None if isinstance(value, Tensor) else "_inputs"):
                builder.replacements[output] = Source(convert_to_tensor(value))


def _check_mapped(builder: Builder) -> None:
    used = {source for node in builder.frames.nodes.values() for source in node.sources()}
    if missing := [str(each) for each in builder.replacements if each not in used and each not in builder.sources]:
        raise ValueError(f"Attempted to map inputs that were not found in graph_def: [{', '.join(missing)}]")


def _reserve_names(builder: Builder) -> None:
    """A node keeps its name unless an op has it. The ops that an import adds then cannot take one."""
    graph = builder.graph
    taken = {op.name for op in graph.get_operations()}
    wanted = {name: builder.prefix + name for name in builder.frames.nodes}
    with graph.name_scope(None):
        scopes = {full[:end] for full in wanted.values() for end, letter in enumerate(full) if letter == "/"}
        for full in sorted({*wanted.values(), *scopes}):
            if graph.unique_name(full, mark_as_used=False) == full:
                graph.unique_name(full)
        builder.names = {name: graph.unique_name(full) if full in taken else full for name, full in wanted.items()}


def _colocate(builder: Builder) -> None:
    for name, op in builder.ops.items():
        groups = builder.frames.nodes[name].attrs.get("_class", ())
        others = [str(each).removeprefix("loc:@") for each in groups] if isinstance(groups, tuple) else []
        if missing := [each for each in others if each not in builder.frames.nodes]:
            raise ValueError(f"Node '{name}' expects to be colocated with unknown node '{missing[0]}'")
        if found := sorted({builder.ops[each].name for each in others if each in builder.ops}):
            op.colocated_with = tuple(found)


def _element(builder: Builder, name: str) -> Tensor | Operation:
    output = parse_input(name) if ":" in name else Output(name, CONTROL)
    if output.position != CONTROL and output in builder.replacements:
        return builder.replacements[output].value  # type: ignore[return-value]
    op = builder.ops.get(output.op)
    if op is None or output.position >= len(op.outputs):
        raise ValueError(
            f"Requested return {'node' if output.position == CONTROL else 'tensor'} '{name}' not found in graph def"
        )
    return op if output.position == CONTROL else op.outputs[output.position]
