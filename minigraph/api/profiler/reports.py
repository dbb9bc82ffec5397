"""`profile`: adds up the counts of a graph's ops by scope or by type."""

from __future__ import annotations

import itertools
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from minigraph.api import logging
from minigraph.api.profiler import counting
from minigraph.api.profiler.options import DEFAULTS, ProfileOptionBuilder
from minigraph.formats import protos
from minigraph.framework import Graph, GraphKeys, get_default_graph

_ROOT = "_TFProfRoot"
_FIELDS = {"params": "parameters", "float_ops": "float_ops"}
Options = Mapping[str, Any]


def _matches(options: Options, kind: str, *texts: str) -> bool:
    return any(re.fullmatch(pattern, text) for pattern in options[f"{kind}_regexes"] for text in texts)


def _leaves(graph: Graph, options: Options, has_run: bool) -> Iterator[tuple[str, Any]]:
    """The type and the counts of each op that is accounted."""
    variables = {each.op.name: each for each in graph.get_collection(GraphKeys.TRAINABLE_VARIABLES)}
    skipped = 0
    for op in graph.get_operations():
        variable = variables.get(op.name)
        if _matches(options, "account_type", op.type, op.device, *["_trainable_variables"] * (variable is not None)):
            leaf = protos.GraphNodeProto(name=op.name)
            if variable is not None:
                leaf.parameters = variable.shape.num_elements() or 0
                leaf.shapes.append(variable.shape.as_proto())
            try:
                leaf.float_ops = counting.float_ops(op)
            except counting.UnknownShapeError:
                if has_run and "float_ops" in options["select"]:
                    message = f"A trace holds no shapes, so profile a graph that knows those of {op.describe()}"
                    raise NotImplementedError(message) from None
                skipped += 1
            yield op.type, leaf
    if skipped and "float_ops" in options["select"]:
        logging.warning("%d ops no flops stats due to incomplete shapes.", skipped)


def _add_up(node: Any, parts: Any, prefix: str = "total_") -> None:
    for field in _FIELDS.values():
        setattr(node, f"total_{field}", getattr(node, field) + sum(getattr(x, prefix + field) for x in parts))


def _is_shown(node: Any, options: Options) -> bool:
    is_large = node.parameters >= options["min_params"] and node.float_ops >= options["min_float_ops"]
    return is_large and _matches(options, "show_name", node.name) and not _matches(options, "hide_name", node.name)


def _ordered(nodes: list[Any], options: Options) -> list[Any]:
    field = _FIELDS.get(options["order_by"])
    return sorted(nodes, key=lambda node: (-getattr(node, f"total_{field}") if field else 0, node.name))


def _by_scope(leaves: list[Any], options: Options) -> Any:
    nodes, inner = {leaf.name: leaf for leaf in leaves}, defaultdict(set)
    for name in list(nodes):
        while name:
            outer = name.rpartition("/")[0]
            inner[outer].add(name)
            name = outer

    def visit(name: str, depth: int, has_started: bool, is_cut: bool) -> tuple[Any, list[Any]]:
        """A node with the totals of all that is within it, and what to show for it."""
        whole = nodes.get(name) or protos.GraphNodeProto(name=name or _ROOT)
        has_started = has_started or (bool(name) and _matches(options, "start_name", name))
        cuts = is_cut or (bool(name) and _matches(options, "trim_name", name))
        parts = [visit(child, depth + (has_started or not name), has_started, cuts) for child in inner.get(name, ())]
        _add_up(whole, [part for part, _ in parts])
        children = _ordered([each for _, shown in parts for each in shown], options)
        if name and (is_cut or not has_started or depth > options["max_depth"] or not _is_shown(whole, options)):
            return whole, children
        shown = protos.GraphNodeProto(children=children)
        shown.MergeFrom(whole)
        if options["account_displayed_op_only"]:
            _add_up(shown, children)
        return whole, [shown]

    return visit("", 0, False, False)[1][0]


def _by_type(leaves: list[tuple[str, Any]], options: Options) -> Any:
    """As in TensorFlow, each type is the child of the one before it, and its totals include those after it."""
    groups: dict[str, Any] = {}
    for op_type, leaf in leaves:
        group = groups.setdefault(op_type, protos.MultiGraphNodeProto(name=op_type))
        group.graph_nodes.append(leaf)
        group.parameters += leaf.parameters
        group.float_ops += leaf.float_ops
        _add_up(group, ())
    shown = [x for x in groups.values() if _is_shown(x, options) and len(x.graph_nodes) >= options["min_occurrence"]]
    chain = [protos.MultiGraphNodeProto(name=_ROOT), *_ordered(shown, options)[: options["max_depth"]]]
    for node, following in reversed(list(itertools.pairwise(chain))):
        node.children.append(following)
        _add_up(node, [following])
    if not options["account_displayed_op_only"]:
        _add_up(chain[0], groups.values(), "")
    return chain[0]


def _lines(node: Any, options: Options, indent: str = "") -> Iterator[str]:
    fields = [(name, _FIELDS[name]) for name in options["select"]]
    counts = (f"{getattr(node, field):,}/{getattr(node, f'total_{field}'):,} {name}" for name, field in fields)
    yield f"{indent}{node.name} ({', '.join(counts)})\n"
    for child in node.children:
        yield from _lines(child, options, indent + "  " * isinstance(node, protos.GraphNodeProto))


def _checked(given: Options, cmd: str) -> Options:
    options = {**DEFAULTS, "select": [], **given}
    refused = [f"select={name!r}" for name in options["select"] if name not in _FIELDS]
    refused += [name for name, value in options.items() if re.fullmatch("min_.*(bytes|micros)", name) and value]
    refused += [f"order_by={options['order_by']!r}"] * (options["order_by"] not in ("name", *_FIELDS))
    refused += [f"output={options['output']!r}"] * (not re.fullmatch("none|stdout|file:outfile=.+|", options["output"]))
    refused += [f"cmd={cmd!r}"] * (cmd not in ("scope", "graph", "op"))
    if refused:
        raise NotImplementedError(f"The profiler only counts parameters and operations: no {', '.join(refused)}.")
    return options


def profile(
    graph: Graph | None = None, run_meta: Any = None, op_log: Any = None, cmd: str = "scope", options: Any = 0
) -> Any:
    """Reports the counts by "scope" or by "op" type, and returns their tree. By default it counts parameters.

    The view "graph" is that by scope too.
    """
    if op_log is not None:
        raise NotImplementedError("The profiler takes no op_log.")
    options = _checked(options or ProfileOptionBuilder.trainable_variables_parameter(), cmd)
    has_run = run_meta is not None and bool(run_meta.step_stats.dev_stats)
    leaves = list(_leaves(graph or get_default_graph(), options, has_run))
    root = _by_type(leaves, options) if cmd == "op" else _by_scope([leaf for _, leaf in leaves], options)
    if options["output"].startswith("file:"):
        Path(options["output"].partition("=")[2]).write_text("".join(_lines(root, options)))
    elif options["output"] != "none":
        sys.stdout.writelines(_lines(root, options))
    return root
