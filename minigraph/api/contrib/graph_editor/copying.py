"""Copies of ops, which may take other inputs."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from minigraph.api.contrib.graph_editor import selecting
from minigraph.api.contrib.graph_editor.views import SubGraphView, make_view
from minigraph.framework import Graph, Operation, Tensor, convert_to_tensor, nest
from minigraph.ops import basic
from minigraph.ops.core import OPS


class TransformerInfo:
    """Tells which op or tensor is the copy of which."""

    def __init__(self, copies: dict[Operation, Operation]) -> None:
        # Programs read these by TensorFlow's names.
        self._transformed_ops = copies
        self._transformed_ts = {a: b for op, copy in copies.items() for a, b in zip(op.outputs, copy.outputs)}

    def _pairs(self) -> dict[Any, Any]:
        return {**self._transformed_ops, **self._transformed_ts}

    def transformed(self, original: Any, missing_fn: Callable[[Any], Any] | None = None) -> Any:
        """The copies of a nest of ops, tensors or names. One without a copy gives `missing_fn` of it, or None."""
        return _looked_up(self._pairs(), original, missing_fn)

    def original(self, transformed: Any, missing_fn: Callable[[Any], Any] | None = None) -> Any:
        """Undoes `transformed`."""
        return _looked_up({copy: source for source, copy in self._pairs().items()}, transformed, missing_fn)


def _looked_up(pairs: dict[Any, Any], keys: Any, missing: Callable[[Any], Any] | None) -> Any:
    pairs |= {key.name: value for key, value in pairs.items()}
    return nest.map_structure(lambda key: pairs[key] if key in pairs else missing and missing(key), keys)


def _stand_in(tensor: Tensor, scope: str) -> Tensor:
    name = f"geph__{tensor.op.name.rpartition('/')[2]}_{tensor.value_index}"
    return basic.placeholder(tensor.dtype.base_dtype, tensor.shape, scope + name)


def _copy_op(op: Operation, graph: Graph, name: str, inputs: list[Tensor]) -> Operation:
    for old, new in zip(op.inputs, inputs):
        if old.dtype.base_dtype is not new.dtype.base_dtype:
            raise ValueError(f"{new} cannot stand for {old} in {op.describe()}")
    infer = OPS[op.type].infer_shapes if op.type in OPS else lambda _: [y.shape for y in op.outputs]
    attrs = dict(op.attrs)
    if attrs.get("shared_name") == op.name:
        attrs["shared_name"] = graph.unique_name(name, mark_as_used=False)
    copy = graph.add_op(op.type, inputs, [y.dtype for y in op.outputs], attrs, name, infer)
    copy.device, copy.gradient_type, copy.custom_gradient = op.device, op.gradient_type, op.custom_gradient
    return copy


def _copy(
    sgv: Any, replacements: Mapping[Any, Any] | None, graph: Graph | None, scope: str, source: str, reuses: bool
) -> tuple[SubGraphView, TransformerInfo]:
    """Without `replacements`, the inputs of the copy are new placeholders."""
    view = make_view(sgv)
    if (graph := graph or view.graph) is None:
        return view, TransformerInfo({})
    source = source and source.removesuffix("/") + "/"
    for op in view.ops:
        if op.regions or op.region is not graph.current_region:
            raise NotImplementedError(f"Cannot copy a conditional or a loop, or a part of one: {op.describe()}")
        if not op.name.startswith(source):
            raise ValueError(f"{op.name} does not belong to source scope: {source}.")
    copies: dict[Operation, Operation] = {}
    with graph.as_default(), graph.all_or_nothing(), graph.name_scope(None):
        scope = scope and (scope.removesuffix("/") if reuses else graph.unique_name(scope.removesuffix("/"))) + "/"
        tensors = {old: convert_to_tensor(new) for old, new in (replacements or {}).items()}

        def counterpart(tensor: Tensor) -> Tensor:
            if tensor.op in copies:
                return copies[tensor.op].outputs[tensor.value_index]
            if tensor not in tensors:
                is_kept = tensor.graph is graph and (replacements is not None or tensor not in view.inputs)
                tensors[tensor] = tensor if is_kept else _stand_in(tensor, scope)
            return tensors[tensor]

        for op in sorted(view.ops, key=lambda op: op.id):
            inputs = [*map(counterpart, op.inputs)]
            copy = copies[op] = _copy_op(op, graph, scope + op.name.removeprefix(source), inputs)
            controls = (copies.get(each, each) for each in op.control_inputs)
            copy._add_control_inputs(each for each in controls if each.graph is graph)
        copied = SubGraphView(list(copies.values()))
        copied.inputs, copied.outputs = [*map(counterpart, view.inputs)], [*map(counterpart, view.outputs)]
    return copied, TransformerInfo(copies)


def copy(
    sgv: Any, dst_graph: Graph | None = None, dst_scope: str = "", src_scope: str = "", reuse_dst_scope: bool = False
) -> tuple[SubGraphView, TransformerInfo]:
    """Copies the ops of a view from `src_scope` to `dst_scope`, with a new placeholder for each input."""
    return _copy(sgv, None, dst_graph, dst_scope, src_scope, reuse_dst_scope)


def copy_with_input_replacements(
    sgv: Any,
    replacement_ts: Mapping[Any, Any],
    dst_graph: Graph | None = None,
    dst_scope: str = "",
    src_scope: str = "",
    reuse_dst_scope: bool = False,
) -> tuple[SubGraphView, TransformerInfo]:
    """As `copy`, but the copies take the same inputs, except where `replacement_ts` gives others."""
    view = make_view(sgv)
    wanted = {old: new for old, new in replacement_ts.items() if old in view.inputs}
    return _copy(view, wanted, dst_graph, dst_scope, src_scope, reuse_dst_scope)


def graph_replace(
    target_ts: Any,
    replacement_ts: Mapping[Any, Any],
    dst_scope: str = "",
    src_scope: str = "",
    reuse_dst_scope: bool = False,
) -> Any:
    """The nest of tensors `target_ts`, as it would be with the replacements. It copies the ops between them."""
    targets = selecting.make_list_of_t(nest.flatten(target_ts))
    controls = selecting.ControlOutputs(targets[0].graph) if targets else None
    if not (ops := selecting.get_walks_intersection_ops(list(replacement_ts), targets, control_ios=controls)):
        raise ValueError("Targets and replacements are not connected!")
    _, info = copy_with_input_replacements(ops, replacement_ts, None, dst_scope, src_scope, reuse_dst_scope)
    return info.transformed(target_ts, lambda tensor: tensor)
