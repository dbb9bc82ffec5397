"""`minigraph explain`: saves the page of one step of a stored graph."""

import argparse
import difflib
import os
from typing import Any

import numpy as np

from minigraph.api.saved_model.loader import read_saved_model
from minigraph.formats import protos
from minigraph.formats.graphs.importing import import_graph_def
from minigraph.formats.graphs.message_files import read_message
from minigraph.framework import DeviceSpec, DType, Graph, Operation, Tensor, TensorShape
from minigraph.ir.scalars import Array
from minigraph.ops.core import OPS
from minigraph.passes import Prune, StepGraph
from minigraph.runtime import Session
from minigraph.tools.cli import CommandError

_ASSIGNMENTS = {"Variable": "Assign", "VariableV2": "Assign", "VarHandleOp": "AssignVariableOp"}
_MOST_DEVICES = 64


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", help="a .pb, .pbtxt or .meta file, or a SavedModel")
    parser.add_argument("--fetch", action="append", required=True, metavar="NAME", help="a tensor or op; repeatable")
    parser.add_argument("-o", "--output", metavar="PAGE", help="the HTML file to write; without it, prints a summary")
    parser.add_argument(
        "--feed",
        action="append",
        default=[],
        metavar="NAME[=SHAPE|=FILE.npy]",
        help="feeds zeros of a shape such as 32,784, or an array; other placeholders get zeros; repeatable",
    )
    parser.add_argument("--size", type=int, default=8, help="for each size that the graph leaves open (default 8)")
    parser.add_argument("--devices", type=int, metavar="N", help="logical CPUs (default: as many as the graph names)")
    parser.add_argument("--timed", action="store_true", help="runs the step, host calls included, to time its kernels")


def _read(path: str) -> Any:
    if os.path.basename(path) in ("saved_model.pb", "saved_model.pbtxt"):
        path = os.path.dirname(path) or os.curdir
    if os.path.isdir(path):
        return next((meta.graph_def for meta in read_saved_model(path).meta_graphs), protos.GraphDef())
    if path.endswith(".meta"):
        return read_message(path, protos.MetaGraphDef).graph_def
    return read_message(path, protos.GraphDef)


def _find(graph: Graph, name: str) -> Tensor | Operation:
    """The name of an op stands for its first output, if it has one."""
    try:
        found = graph.as_graph_element(name)
    except (KeyError, ValueError):
        near = difflib.get_close_matches(name, [op.name for op in graph.get_operations()])
        raise CommandError(f"The graph has no {name!r}." + f" Did you mean {', '.join(near)}?" * bool(near)) from None
    return found.outputs[0] if isinstance(found, Operation) and found.outputs else found


def _zeros(dtype: DType, sizes: list[int]) -> Array:
    numpy_dtype = dtype.base_dtype.numpy_dtype
    return np.full(sizes, b"", object) if numpy_dtype.hasobject else np.zeros(sizes, numpy_dtype)


def _sizes(name: str, shape: TensorShape, open_size: int) -> list[int]:
    if shape.sizes is None:
        raise CommandError(f"The graph does not give the rank of {name}. For a placeholder, pass --feed {name}=SHAPE.")
    return [open_size if size is None else size for size in shape.sizes]


def _feed(graph: Graph, argument: str, open_size: int) -> tuple[Tensor, Array]:
    name, has_value, value = argument.partition("=")
    tensor = _find(graph, name)
    if not isinstance(tensor, Tensor):
        raise CommandError(f"{name} has no output to feed.")
    if value.endswith(".npy"):
        return tensor, np.load(value)
    if not has_value:
        return tensor, _zeros(tensor.dtype, _sizes(name, tensor.shape, open_size))
    words = value.split(",") if value else []
    if not all(word.strip().isdecimal() for word in words):
        raise CommandError(f"--feed {argument}: expected sizes such as 32,784, or a .npy file.")
    return tensor, _zeros(tensor.dtype, [*map(int, words)])


def _device_count(ops: list[Operation]) -> int:
    indices = (DeviceSpec.from_string(device).device_index or 0 for device in {op.device for op in ops})
    return min(max(indices, default=0) + 1, _MOST_DEVICES)


def _zero_variables(session: Session, ops: list[Operation], open_size: int) -> None:
    """Only their shapes matter. The file's own initializers are not run, since they could do anything."""
    assignments = []
    for op in ops:
        if op.type in _ASSIGNMENTS:
            shape = op.outputs[0].shape if op.outputs[0].dtype.is_ref else op.attrs["shape"]
            zeros = _zeros(op.attrs["dtype"], _sizes(op.name, shape, open_size))
            assignments.append(OPS[_ASSIGNMENTS[op.type]](op.outputs[0], zeros))
    session.run([each.op if isinstance(each, Tensor) else each for each in assignments])


def _explain(graph: Graph, arguments: argparse.Namespace) -> None:
    import_graph_def(_read(arguments.file), name="")
    if not graph.version:
        raise CommandError(f"{arguments.file} holds no graph.")
    fetches = [_find(graph, name) for name in arguments.fetch]
    feeds = dict(_feed(graph, each, arguments.size) for each in arguments.feed)
    needed = [*map(graph.get_operation_by_name, Prune()(StepGraph.of(graph, fetches, feeds)).ops)]
    feeds |= dict(_feed(graph, op.name, arguments.size) for op in needed if op.type == "Placeholder")
    devices = {"CPU": arguments.devices or _device_count(needed)}
    with Session(config=protos.ConfigProto(device_count=devices, allow_soft_placement=True)) as session:
        _zero_variables(session, needed, arguments.size)
        explanation = session.explain(fetches, feeds, timed=arguments.timed)
    if arguments.output:
        explanation.save(arguments.output)
    else:
        print(explanation.summary())


def run(arguments: argparse.Namespace) -> int:
    try:
        with Graph().as_default() as graph:
            _explain(graph, arguments)
    except (OSError, ValueError, TypeError, EOFError, MemoryError) as error:
        raise CommandError(str(error)) from None
    return 0
