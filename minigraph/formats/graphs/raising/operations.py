"""Checks one node against the declaration of its type."""

from __future__ import annotations

import contextlib
import importlib
import pkgutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from minigraph import ops
from minigraph.formats import ops as file_ops
from minigraph.formats.graphs.attributes import Verbatim, read_attribute
from minigraph.formats.graphs.nodes import MAX_OUTPUTS, UNEXPORTED_MARK, Node
from minigraph.framework import DType, Tensor, TensorShape, as_dtype, dtypes
from minigraph.framework.hooks import InferShapes
from minigraph.ops.core import OPS, TypeAttr, TypeList
from minigraph.ops.core.signature import Input, Signature
from minigraph.ops.distributed import tilings

# Attributes that TensorFlow 2 added: those without effect on results, and those that have none at these values.
_HINTS = {"grad_a", "grad_b", "grad_x", "grad_y", "debug_name", "allowed_devices", "validate_shape", "Tk"}
_NEUTRAL = {
    "Tshape": dtypes.int32,
    "allow_missing_files": False,
    "bad_indices_policy": "",
    "explicit_paddings": (),
    "exponential_avg_factor": 1.0,
    "index_type": dtypes.int32,
    "multiply_linear_by_lr": False,
    "shape_type": dtypes.int32,
}
_OUTPUT_COUNTS = ("N", "num", "num_split", "num_partitions")


class Recipe(NamedTuple):
    """The arguments of `Graph.add_op` that a node decides."""

    type: str
    dtypes: Sequence[DType]
    attrs: dict[str, Any]
    infer_shapes: InferShapes | None = None
    inputs: Sequence[Tensor] | None = None
    """If they are not the node's own."""


def load_ops(types: Iterable[str]) -> None:
    """Some families of ops load only with their part of the API, which a program that imports a file need not use."""
    if not all(each in OPS for each in types):
        load_all_ops()


def load_all_ops() -> None:
    for package in (ops, file_ops):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)


def _own_attributes(node: Node) -> dict[str, Any]:
    return {name: value for name, value in node.attrs.items() if not name.startswith("_")}


def _input_specs(signature: Signature, node: Node) -> list[tuple[Input, Any]]:
    """The declaration of each input, and the dtype that the node's attributes give it, if they do."""
    found: list[tuple[Input, Any]] = []
    for spec in signature.inputs:
        stated: Any = spec.type if isinstance(spec.type, DType) else node.attrs.get(spec.type.name)
        if isinstance(spec.type, TypeList):
            stated = spec.type.implied(node.attrs) if spec.type.implied else stated
            found += [(spec, dtype) for dtype in stated or ()]
        else:
            found += [(spec, stated)] * (min(node.attrs.get("N", 0), len(node.inputs) + 1) if spec.is_list else 1)
    if len(found) != len(node.inputs):
        names = ", ".join(spec.name for spec in signature.inputs)
        raise ValueError(f"NodeDef expected inputs '{names}' do not match {len(node.inputs)} inputs specified")
    return found


def expected_dtypes(node: Node) -> list[Any]:
    """What a node says of the dtypes of its inputs. None for one that it says nothing of."""
    if node.type in OPS:
        with contextlib.suppress(ValueError, TypeError):
            return [dtype for _, dtype in _input_specs(OPS[node.type].signature, node)]
    first = node.attrs.get("T") if node.type in ("Switch", "Enter", "Merge") else None
    return [first, *[None] * len(node.inputs)]


def _checked_attributes(signature: Signature, node: Node, inputs: Sequence[Tensor]) -> dict[str, Any]:
    given = _own_attributes(node)
    for name, (annotation, _) in signature.attributes.items():
        # A Python object, such as the function of a `py_func`, never comes from a file.
        if annotation == "Any" and not isinstance(given.get(name), np.ndarray):
            given.pop(name, None)
        if name not in given and name not in signature.defaults:
            raise ValueError(f"NodeDef missing attr '{name}'")
    attrs = signature.read_attributes(given)
    for position, ((spec, stated), tensor) in enumerate(zip(_input_specs(signature, node), inputs)):
        wanted = stated or tensor.dtype.base_dtype
        if isinstance(spec.type, TypeAttr):
            wanted = attrs.setdefault(spec.type.name, wanted)
        needs_ref = spec.takes == "Slot" and wanted is not dtypes.resource
        if tensor.dtype.base_dtype is not wanted or (needs_ref and not tensor.dtype.is_ref):
            raise ValueError(
                f"Input {position} of node {node.name} was passed {tensor.dtype.name} from {tensor.name} "
                f"incompatible with expected {as_dtype(wanted).name}{'_ref' * needs_ref}."
            )
    for spec in (each for each in signature.inputs if each.is_list):
        name, empty = (spec.type.name, ()) if isinstance(spec.type, TypeList) else ("N", 0)
        attrs[name] = given.get(name, empty)
    return attrs


def _is_neutral(name: str, value: Any, op_def: Any) -> bool:
    """At its default, an attribute that was added to a type leaves it as it was."""
    defaults = [read_attribute(x.default_value) for x in op_def.attr if x.name == name] if op_def else []
    neutral = _NEUTRAL.get(name, next(iter(defaults), None))
    return type(value) is type(neutral) and not isinstance(value, np.ndarray) and value == neutral


def _obstacles(signature: Signature, node: Node, op_def: Any) -> Iterator[str]:
    """The attributes whose values the declared op cannot honour."""
    types = {spec.type.name: spec.type for spec in signature.inputs if not isinstance(spec.type, DType)}
    for name, value in _own_attributes(node).items():
        kind = types.get(name)
        if isinstance(value, Verbatim) or (isinstance(value, tuple) and any(isinstance(x, Verbatim) for x in value)):
            yield name
        elif isinstance(kind, TypeAttr) and isinstance(value, DType) and value not in kind.allowed:
            yield f"{name}={value.name}"
        elif (
            kind is None and name not in (*signature.attributes, *_HINTS, "N") and not _is_neutral(name, value, op_def)
        ):
            yield name


def declared(node: Node, inputs: Sequence[Tensor], op_def: Any = None) -> Recipe | str:
    """How to make the node's op. If minigraph cannot run it, the type to give it, which says why not."""
    if UNEXPORTED_MARK in node.attrs:
        return f"{node.attrs[UNEXPORTED_MARK]}(which a graph file cannot hold)"
    if node.type not in OPS or node.type.startswith("_"):
        # The ops that own regions, and private ones, trust their attributes, so no file may spell them.
        is_ours = node.type.startswith("_") or node.type in ("If", "While")
        return f"{node.type}(in this form)" if is_ours else node.type
    if node.type == "Cast" and any(isinstance(x, DType) and x.is_complex for x in node.attrs.values()):
        return "Cast(of complex numbers)"
    definition = OPS[node.type]
    if obstacles := list(_obstacles(definition.signature, node, op_def)):
        return f"{node.type}(with {', '.join(obstacles)})"
    attrs = _checked_attributes(definition.signature, node, inputs) | tilings.annotation_in(node.attrs)
    if any(attrs.get(name, 0) > MAX_OUTPUTS for name in _OUTPUT_COUNTS):
        raise ValueError(f"A node may have at most {MAX_OUTPUTS} outputs.")
    value = attrs.get("value")
    if node.type == "Const" and not (isinstance(value, np.ndarray) and as_dtype(value.dtype) is attrs["dtype"]):
        raise ValueError(f"The value is not a tensor of type {attrs['dtype'].name}.")
    return Recipe(node.type, definition.output_dtypes(attrs), attrs, definition.infer_shapes)


def _listed_dtypes(node: Node, op_def: Any) -> list[Any]:
    attrs = {each.name: read_attribute(each.default_value) for each in op_def.attr} | node.attrs
    found: list[Any] = []
    for output in op_def.output_arg:
        if output.type_list_attr:
            found += attrs[output.type_list_attr]
        else:
            count = min(attrs[output.number_attr], MAX_OUTPUTS) if output.number_attr else 1
            dtype = attrs[output.type_attr] if output.type_attr else as_dtype(output.type)
            found += [dtype.as_ref if output.is_ref else dtype] * count
    return found


def opaque(node: Node, op_type: str, op_def: Any, uses: Mapping[int, Any]) -> Recipe:
    """An op that cannot run. Its dtypes come from the file's `op_def`, or else from its `uses` and its attributes."""
    attrs = _own_attributes(node)
    listed: Sequence[Any] = next(
        (attrs[name] for name in ("Tout", "output_types", "component_types") if isinstance(attrs.get(name), tuple)), ()
    )
    with contextlib.suppress(KeyError, TypeError, AttributeError):
        listed = listed if op_def is None else _listed_dtypes(node, op_def)
    count = max(len(listed), len(stated_shapes(node)), max(uses, default=-1) + 1, op_def is None)
    usual = [attrs.get(name) for name in ("out_type", "dtype", "elem_type", "T")]

    def dtype_at(position: int) -> DType:
        guesses = [*listed[position : position + 1], uses.get(position), *usual]
        return next((guess for guess in guesses if isinstance(guess, DType)), dtypes.float32)

    return Recipe(op_type, [*map(dtype_at, range(count))], attrs)


def stated_shapes(node: Node, attribute: str = "_output_shapes") -> list[TensorShape]:
    shapes = node.attrs.get(attribute)
    return [each for each in shapes if isinstance(each, TensorShape)] if isinstance(shapes, tuple) else []


def refine(tensors: Sequence[Tensor], shapes: Sequence[TensorShape]) -> None:
    """A file's shapes are hints, and some that TensorFlow writes are wrong."""
    for tensor, shape in zip(tensors, shapes):
        if tensor.shape.is_compatible_with(shape):
            tensor.set_shape(shape)
