"""The passes that split a step among devices. For a step without annotations, each returns what it was given."""

from minigraph.passes.sharding.mapping import MapDevices
from minigraph.passes.sharding.meshes import AssignMesh
from minigraph.passes.sharding.partition import Partition
from minigraph.passes.sharding.propagation import PropagateShardings

__all__ = ["AssignMesh", "MapDevices", "Partition", "PropagateShardings"]
