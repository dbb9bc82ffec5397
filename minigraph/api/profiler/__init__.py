"""Counts a graph's parameters and floating-point operations. For times and memory, see `Session.explain`."""

from minigraph.api.profiler.options import ProfileOptionBuilder
from minigraph.api.profiler.reports import profile
from minigraph.formats.protos import GraphNodeProto, MultiGraphNodeProto

__all__ = ["GraphNodeProto", "MultiGraphNodeProto", "ProfileOptionBuilder", "profile"]
