"""The graph: ops in the order of their creation, and collections of things that belong with them."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING, Any, cast

from minigraph.framework import hooks, pictures
from minigraph.framework.dtypes import DType
from minigraph.framework.location import user_location
from minigraph.framework.names import GraphNames, as_name, check_op_name
from minigraph.framework.op_scopes import OpScopes
from minigraph.framework.operation import Operation
from minigraph.framework.regions import Region, admit, measuring_place
from minigraph.framework.shapes import bracketed
from minigraph.framework.stacks import ThreadStack
from minigraph.framework.tensor import Tensor

if TYPE_CHECKING:
    import networkx

default_graphs: ThreadStack[Graph] = ThreadStack()


class Graph(GraphNames, OpScopes):
    """A computation, as ops joined by tensors. Ops can be added, and never removed."""

    executes_eagerly = False
    """Internal."""
    captures_graphs = False
    """Internal. Whether its ops may use the tensors of other graphs."""
    is_wrapped = False
    """Internal. Whether it is the body of a function whose ops only edges order, as in a session."""

    def __init__(self) -> None:
        super().__init__()
        self.seed: int | None = None
        self._ops: dict[str, Operation] = {}
        self._collections: dict[Hashable, list[Any]] = {}
        self._captures: dict[Tensor, Tensor] = {}
        self._finalized = False
        self._unfeedable: set[Tensor] = set()
        self._unfetchable: set[Operation] = set()

    def as_default(self) -> AbstractContextManager[Graph]:
        """Returns a context in which this thread's new ops go to this graph."""
        return default_graphs.push(self)

    @property
    def version(self) -> int:
        """A number that grows with each new op."""
        return len(self._ops)

    @property
    def building_function(self) -> bool:
        """Whether this graph is the body of a function."""
        return self.outermost is not self

    @property
    def outermost(self) -> Graph:
        """Internal. The graph itself, or for the body of a function, where its variables are made."""
        return self

    def capture(self, tensor: Tensor) -> Tensor:
        """Internal. The tensor of this graph that stands for an eager one."""
        if tensor not in self._captures:
            if not tensor.dtype.is_numpy_compatible and not self.building_function:
                raise RuntimeError(
                    f"The variable {tensor.name} was made eagerly, so only eager code and tf.function can use it."
                )
            source = tensor.op
            with self.inside(None), self.name_scope(None), hooks.observers.push(None):
                copy = self.add_op(source.type, (), [tensor.dtype], source.attrs, "captured", lambda _: [tensor.shape])
            self._captures[tensor] = copy.outputs[0]
            copy.outputs[0].variable = tensor.variable
        return self._captures[tensor]

    @property
    def finalized(self) -> bool:
        return self._finalized

    def finalize(self) -> None:
        """Makes any later change to the graph raise `RuntimeError`."""
        self._finalized = True

    def _unsafe_unfinalize(self) -> None:
        # Programs call this by TensorFlow's name, to add ops after a monitored session has started.
        self._finalized = False

    # Programs read these by TensorFlow's names too.
    _nodes_by_name = property(lambda self: self._ops)
    _last_id = version
    _name_stack = property(lambda self: self.get_name_scope())

    def _get_control_flow_context(self) -> Region | None:
        return self.current_region

    @property
    def graph_def_versions(self) -> Any:
        """The `VersionDef` of this graph's `GraphDef`."""
        return Graph().as_graph_def().versions

    def _check_not_finalized(self) -> None:
        if self._finalized:
            raise RuntimeError("Graph is finalized and cannot be modified.")

    def add_op(
        self,
        op_type: str,
        inputs: Sequence[Tensor],
        dtypes: Sequence[DType],
        attrs: dict[str, Any],
        name: str | None = None,
        infer_shapes: hooks.InferShapes | None = None,
        regions: Sequence[Region] = (),
    ) -> Operation:
        """Internal. Adds an op with one output per dtype, under the current scopes.

        A name that ends in a slash is the op's full name; any other is made unique in the current name scope.
        `infer_shapes` sees the op before the graph does, so its failure leaves the graph as it was.
        """
        self._check_not_finalized()
        inputs = [self.capture(x) if getattr(x, "is_eager", False) else x for x in inputs]
        region = self.current_region
        if region is not None and (forward := measuring_place(op_type, inputs, region)):
            with self.inside(forward):
                return self.add_op(op_type, inputs, dtypes, attrs, name, infer_shapes)
        name = as_name(name) if name else op_type
        is_full_name = name[-1] == "/"
        full_name = name[:-1] if is_full_name else self.unique_name(name, mark_as_used=False)
        check_op_name(full_name)
        op = Operation(self, op_type, full_name, inputs, dtypes, attrs, user_location())
        for tensor in op.inputs:
            if not isinstance(tensor, Tensor):
                raise TypeError(f"An input is not a tensor: {tensor!r}\n  in {op.describe()}")
            if tensor.op.graph is not self:
                raise ValueError(f"{tensor} must be from the same graph as {op.describe()}")
        if region is not None or regions:
            op.region, op.regions = region, tuple(regions)
        if any(tensor.op.region not in (None, region) for tensor in op.inputs):
            op.inputs = tuple(admit(tensor, region, f"'{full_name}'") for tensor in op.inputs)
        if infer_shapes is not None:
            _set_output_shapes(op, infer_shapes)
        self._apply_scopes(op)
        with self._lock:
            if not is_full_name:
                op.name = self.unique_name(name)
            if op.name in self._ops:
                raise ValueError(f"Duplicate node name in graph: '{op.name}'\n  in {op.describe()}")
            self._ops[op.name] = op
            op.id = len(self._ops)
        for tensor in op.inputs:
            tensor._consumers.append(op)
        if region is not None:
            region.ops.append(op)
        hooks.announce(op)
        return op

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """Internal. If the block fails, takes back the ops and collection items that it added, and their names."""
        version, names = self.version, dict(self._next_suffix)
        collections = {key: len(items) for key, items in self._collections.items()}
        try:
            yield
        except Exception:
            for op in self.get_operations()[version:]:
                del self._ops[op.name]
                for tensor in op.inputs:
                    tensor._consumers[:] = [each for each in tensor._consumers if each is not op]
                if op.region is not None:
                    op.region.ops.remove(op)
            for key, items in self._collections.items():
                del items[collections.get(key, 0) :]
            self._next_suffix = names
            raise

    def create_op(
        self,
        op_type: str,
        inputs: Sequence[Tensor],
        dtypes: Sequence[Any] | None = None,
        input_types: Sequence[Any] | None = None,
        name: str | None = None,
        attrs: dict[str, Any] | None = None,
        op_def: Any = None,
        compute_shapes: bool = True,
        compute_device: bool = True,
    ) -> Operation:
        """Adds an op whose `attrs` are `AttrValue`s. Its type decides its dtypes, and its shapes are inferred."""
        with self.as_default(), nullcontext() if compute_device else self.device(None):
            return hooks.get_serialization().create_op(op_type, inputs, input_types, name, attrs or {})

    def get_operations(self) -> list[Operation]:
        """Returns the ops in the order of their creation."""
        with self._lock:
            return list(self._ops.values())

    def get_operation_by_name(self, name: str) -> Operation:
        """Returns the op of that name, or raises `KeyError`."""
        if not isinstance(name, str):
            raise TypeError(f"Operation names are strings, not {type(name).__name__}.")
        return cast(Operation, self.as_graph_element(name, allow_tensor=False))

    def get_tensor_by_name(self, name: str) -> Tensor:
        """Returns the tensor named `OP:INDEX`, or raises `KeyError`."""
        if not isinstance(name, str):
            raise TypeError(f"Tensor names are strings, not {type(name).__name__}.")
        return cast(Tensor, self.as_graph_element(name, allow_operation=False))

    def as_graph_element(self, obj: Any, allow_tensor: bool = True, allow_operation: bool = True) -> Tensor | Operation:
        """Returns the tensor or op of this graph that `obj` is, names, or gives from `_as_graph_element()`."""
        if not allow_tensor and not allow_operation:
            raise ValueError("allow_tensor and allow_operation can't both be False.")
        element = unwrap_graph_element(obj)
        if isinstance(element, str | bytes):
            name = as_name(element)
            if ":" in name and allow_tensor:
                return self._find_tensor(name)
            if ":" not in name and allow_operation:
                return self._find_op(name, f"The name {name!r} refers to an Operation not in the graph.")
            if allow_operation:
                raise ValueError(f"Name {name!r} appears to refer to a Tensor, not an Operation.")
            raise ValueError(
                f"The name {name!r} looks like an Operation's. Tensor names must be of the form '{name}:0'."
            )
        if (isinstance(element, Tensor) and allow_tensor) or (isinstance(element, Operation) and allow_operation):
            if element.graph is not self:
                raise ValueError(f"{type(element).__name__} {element} is not an element of this graph.")
            return element
        wanted = " or ".join(["Tensor"] * allow_tensor + ["Operation"] * allow_operation)
        raise TypeError(f"Can not convert a {type(obj).__name__} into a {wanted}.")

    def _find_op(self, name: str, complaint: str) -> Operation:
        if name not in self._ops:
            raise KeyError(complaint)
        return self._ops[name]

    def _find_tensor(self, name: str) -> Tensor:
        op_name, _, index = name.partition(":")
        if not index.isdecimal():
            raise ValueError(f"The name {name!r} is not a valid Tensor name, which has the form 'OP:INDEX'.")
        missing = f"The name {name!r} refers to a Tensor which does not exist."
        outputs = self._find_op(op_name, f"{missing} The graph has no operation {op_name!r}.").outputs
        if int(index) >= len(outputs):
            raise KeyError(f"{missing} The operation {op_name!r} has only {len(outputs)} outputs.")
        return outputs[int(index)]

    def as_graph_def(self, from_version: int | None = None, add_shapes: bool = False) -> Any:
        """Returns the graph as a `GraphDef`."""
        return hooks.get_serialization().graph_def(self, from_version, add_shapes)

    def to_networkx(self) -> networkx.MultiDiGraph[str]:
        """Returns a node for each op, by name, and an edge for each input and control input."""
        return pictures.to_networkx(self.get_operations())

    def to_dot(self) -> str:
        """Returns the graph in Graphviz's language, with a cluster for each scope."""
        return pictures.to_dot(self.get_operations())

    def prevent_feeding(self, tensor: Tensor) -> None:
        """Marks a tensor as one that cannot be fed."""
        self._unfeedable.add(tensor)

    def is_feedable(self, tensor: Tensor) -> bool:
        """Whether the tensor can be fed."""
        is_input = tensor.op.type in ("Placeholder", "PlaceholderWithDefault")
        return tensor not in self._unfeedable and (tensor.op.region is None or is_input)

    def prevent_fetching(self, op: Operation) -> None:
        """Marks an op as one that cannot be fetched, and its outputs too."""
        self._unfetchable.add(op)

    def is_fetchable(self, tensor_or_op: Tensor | Operation) -> bool:
        """Whether the tensor or op can be fetched."""
        op = tensor_or_op.op if isinstance(tensor_or_op, Tensor) else tensor_or_op
        return op not in self._unfetchable and op.region is None

    @property
    def collections(self) -> list[Hashable]:
        """The keys of all collections."""
        return list(self._collections)

    def get_all_collection_keys(self) -> list[str]:
        """Returns those keys of collections that are strings."""
        return [key for key in self.collections if isinstance(key, str)]

    def add_to_collection(self, name: Hashable, value: Any) -> None:
        """Appends `value` to a collection."""
        self._check_not_finalized()
        self.get_collection_ref(name).append(value)

    def add_to_collections(self, names: str | Iterable[Hashable], value: Any) -> None:
        """Appends `value` once to each of the collections."""
        for name in (names,) if isinstance(names, str) else dict.fromkeys(names):
            self.add_to_collection(name, value)

    def get_collection_ref(self, name: Hashable) -> list[Any]:
        """Returns the collection's own list, which the caller may change."""
        return self._collections.setdefault(name, [])

    def get_collection(self, name: Hashable, scope: str | None = None) -> list[Any]:
        """Returns a copy of a collection; with `scope`, only the items whose name starts with that pattern."""
        items = list(self._collections.get(name, ()))
        if scope is None:
            return items
        pattern = re.compile(scope)
        return [item for item in items if hasattr(item, "name") and pattern.match(item.name)]

    def clear_collection(self, name: Hashable) -> None:
        """Removes a collection."""
        self._check_not_finalized()
        self._collections.pop(name, None)


def unwrap_graph_element(obj: Any) -> Any:
    """Returns what `obj._as_graph_element()` gives, if it has that method, and otherwise `obj`."""
    unwrap = getattr(obj, "_as_graph_element", None)
    return unwrap() if callable(unwrap) else obj


def _set_output_shapes(op: Operation, infer_shapes: hooks.InferShapes) -> None:
    try:
        shapes = infer_shapes(op)
    except ValueError as error:
        given = ", ".join(bracketed(tensor.shape) for tensor in op.inputs)
        context = given and f" for '{op.name}' (op: '{op.type}') with input shapes: {given}."
        raise ValueError(f"{str(error).removesuffix('.')}{context}\n  in {op.describe()}") from None
    for tensor, shape in zip(op.outputs, shapes, strict=True):
        tensor._shape = shape
