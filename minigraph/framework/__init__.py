"""What a graph is: graphs, ops, tensors, types, shapes, scopes, devices and errors."""

from minigraph.framework import dtypes as dtypes
from minigraph.framework import errors, nest
from minigraph.framework.collections import (
    GraphKeys,
    add_to_collection,
    add_to_collections,
    get_collection,
    get_collection_ref,
)
from minigraph.framework.conversion import (
    constant,
    convert_to_tensor,
    convert_to_tensor_or_indexed_slices,
    register_tensor_conversion_function,
)
from minigraph.framework.defaults import get_default_graph, get_default_session, reset_default_graph
from minigraph.framework.devices import DeviceSpec
from minigraph.framework.dtypes import (
    DType,
    as_dtype,
    bfloat16,
    bool,
    complex64,
    complex128,
    double,
    float16,
    float32,
    float64,
    half,
    int8,
    int16,
    int32,
    int64,
    resource,
    string,
    uint8,
    uint16,
    uint32,
    uint64,
    variant,
)
from minigraph.framework.errors import OpError
from minigraph.framework.graph import Graph
from minigraph.framework.indexed_slices import IndexedSlices
from minigraph.framework.modes import (
    disable_eager_execution,
    eager_mode,
    enable_eager_execution,
    executing_eagerly,
    executing_eagerly_outside_functions,
    graph_mode,
)
from minigraph.framework.operation import Operation
from minigraph.framework.scopes import (
    colocate_with,
    container,
    control_dependencies,
    device,
    init_scope,
    name_scope,
    op_scope,
)
from minigraph.framework.seeds import get_seed, set_random_seed
from minigraph.framework.shapes import Dimension, TensorShape, dimension_at_index, dimension_value
from minigraph.framework.sparse_tensor import SparseTensor, SparseTensorValue, convert_to_tensor_or_sparse_tensor
from minigraph.framework.specs import TensorSpec
from minigraph.framework.tensor import Tensor, is_tensor

__all__ = [
    "DType",
    "DeviceSpec",
    "Dimension",
    "Graph",
    "GraphKeys",
    "IndexedSlices",
    "OpError",
    "Operation",
    "SparseTensor",
    "SparseTensorValue",
    "Tensor",
    "TensorShape",
    "TensorSpec",
    "add_to_collection",
    "add_to_collections",
    "as_dtype",
    "bfloat16",
    "bool",
    "colocate_with",
    "complex64",
    "complex128",
    "constant",
    "container",
    "control_dependencies",
    "convert_to_tensor",
    "convert_to_tensor_or_indexed_slices",
    "convert_to_tensor_or_sparse_tensor",
    "device",
    "dimension_at_index",
    "dimension_value",
    "disable_eager_execution",
    "double",
    "eager_mode",
    "enable_eager_execution",
    "errors",
    "executing_eagerly",
    "executing_eagerly_outside_functions",
    "float16",
    "float32",
    "float64",
    "get_collection",
    "get_collection_ref",
    "get_default_graph",
    "get_default_session",
    "get_seed",
    "graph_mode",
    "half",
    "init_scope",
    "int8",
    "int16",
    "int32",
    "int64",
    "is_tensor",
    "name_scope",
    "nest",
    "op_scope",
    "register_tensor_conversion_function",
    "reset_default_graph",
    "resource",
    "set_random_seed",
    "string",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "variant",
]
