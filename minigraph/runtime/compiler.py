"""Runs a session's pipeline."""

from __future__ import annotations

from collections.abc import Iterator

from minigraph.passes import GraphPass, Lower, Pipeline, StepGraph, StepSignature
from minigraph.runtime.steps import EvaluatedStep, Step
from minigraph.runtime.storage import Storage


class Compiler:
    def __init__(self, pipeline: Pipeline, storage: Storage, threads: int) -> None:
        self.pipeline, self.storage = pipeline, storage
        self.emits = False
        self.count = 0
        self.quick_workspace = None

    def graph_stages(self, graph: StepGraph) -> Iterator[tuple[str, StepGraph]]:
        for each in self.pipeline:
            if isinstance(each, GraphPass):
                graph = each(graph)
                yield each.name, graph

    def build(self, graph: StepGraph, signature: StepSignature, compiled: bool) -> Step:
        return EvaluatedStep(graph, self.storage, Lower()(graph, signature))
