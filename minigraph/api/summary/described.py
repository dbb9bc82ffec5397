"""Functions of `tf.summary` that concern other kinds of summaries than its own."""

from __future__ import annotations

from typing import Any

import minigraph as tf
from minigraph.formats import protos


def get_summary_description(node_def: Any) -> Any:
    """The `SummaryDescription` that a `TensorSummary` node holds as JSON."""
    from google.protobuf import json_format

    if node_def.op != "TensorSummary":
        raise ValueError(f"Can't get_summary_description on {node_def.op}")
    return json_format.Parse(node_def.attr["description"].s, protos.SummaryDescription())


def all_v2_summary_ops() -> Any:
    """The ops of `contrib.summary` in the default graph. Eagerly, None."""
    return tf.contrib.summary.all_summary_ops()


def initialize(graph: Any = None, session: Any = None) -> None:
    """See `contrib.summary.initialize`."""
    tf.contrib.summary.initialize(graph, session)
