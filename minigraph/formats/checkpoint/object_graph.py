"""The graph of objects that an object-based checkpoint stores beside its tensors, and the keys that follow from it."""

from collections.abc import Sequence
from typing import Any

from minigraph.formats import protos
from minigraph.formats.checkpoint.reader import Reader
from minigraph.formats.encoding import MalformedError
from minigraph.formats.files import reading
from minigraph.framework import dtypes

KEY = "_CHECKPOINTABLE_OBJECT_GRAPH"
VARIABLE_VALUE = "VARIABLE_VALUE"


def escape(name: str) -> str:
    """A name as one part of a key."""
    return name.replace(".", "..").replace("/", ".S")


def attribute_key(path: str, attribute: str) -> str:
    """The key of a value of the object at `path`."""
    return f"{path}/.ATTRIBUTES/{escape(attribute)}"


def slot_path(variable_path: str, optimizer_path: str, slot_name: str) -> str:
    """The path of an optimizer's slot for a variable."""
    return f"{variable_path}/.OPTIMIZER_SLOT/{optimizer_path}/{escape(slot_name)}"


def read_nodes(reader: Reader) -> Sequence[Any]:
    """The checkpoint's objects, the root first. Every reference among them is valid."""
    with reading(f"the object graph of {reader.prefix}"):
        if (reader.dtype(KEY), reader.shape(KEY)) != (dtypes.string, ()):
            raise MalformedError("it is not one string")
        nodes: Sequence[Any] = list(protos.TrackableObjectGraph.FromString(reader.read(KEY).item()).nodes)
        references = [0, *(child.node_id for node in nodes for child in node.children)]
        for slot in (slot for node in nodes for slot in node.slot_variables):
            references += [slot.original_variable_node_id, slot.slot_variable_node_id]
        if not all(0 <= reference < len(nodes) for reference in references):
            raise MalformedError("it refers to an object that it does not have")
    return nodes


def keys_by_variable_name(reader: Reader) -> dict[str, str]:
    """The key of each value, by the name that its variable had when it was saved. Empty for other checkpoints."""
    if KEY not in reader:
        return {}
    return {each.full_name: each.checkpoint_key for node in read_nodes(reader) for each in node.attributes}
