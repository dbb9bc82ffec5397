"""The compiler's passes, and the pipeline that a session runs them in."""

from minigraph.passes.accesses import unordered_accesses
from minigraph.passes.base import GraphPass, Pass, ProgramPass
from minigraph.passes.batch_sums import BatchSums
from minigraph.passes.check_numerics import CheckNumerics
from minigraph.passes.emit import Emit
from minigraph.passes.fuse import Fuse
from minigraph.passes.graph import GraphOp, Output, StepGraph, splice
from minigraph.passes.hoist import Hoist, PackOperands
from minigraph.passes.insert_ema import InsertEma
from minigraph.passes.lower import Lower, StepSignature
from minigraph.passes.memory import PlanMemory
from minigraph.passes.name import Name
from minigraph.passes.order import Order
from minigraph.passes.overlap import OverlapDevices
from minigraph.passes.pipeline import Pipeline, default_pipeline, reference_pipeline
from minigraph.passes.place import Place
from minigraph.passes.prune import Prune
from minigraph.passes.replacing import replace_ops
from minigraph.passes.sharding import AssignMesh, MapDevices, Partition, PropagateShardings
from minigraph.passes.simplify import Simplify

__all__ = [
    "AssignMesh",
    "BatchSums",
    "CheckNumerics",
    "Emit",
    "Fuse",
    "GraphOp",
    "GraphPass",
    "Hoist",
    "InsertEma",
    "Lower",
    "MapDevices",
    "Name",
    "Order",
    "Output",
    "OverlapDevices",
    "PackOperands",
    "Partition",
    "Pass",
    "Pipeline",
    "Place",
    "PlanMemory",
    "ProgramPass",
    "PropagateShardings",
    "Prune",
    "Simplify",
    "StepGraph",
    "StepSignature",
    "default_pipeline",
    "reference_pipeline",
    "replace_ops",
    "splice",
    "unordered_accesses",
]
