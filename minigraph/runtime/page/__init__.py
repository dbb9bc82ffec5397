"""Writes an explanation as one HTML page. This side gathers plain data, and the scripts in `assets` draw it."""

from __future__ import annotations

import base64
import gzip
import itertools
import json
import string
from collections.abc import Mapping
from importlib import resources
from typing import TYPE_CHECKING, Any

from minigraph.runtime.page.differences import compare
from minigraph.runtime.page.kernels import describe_kernels
from minigraph.runtime.page.memory import describe_memory
from minigraph.runtime.page.ops import describe_ops

if TYPE_CHECKING:
    from minigraph.runtime.explanation import Explanation

_SCRIPTS = ("widgets", "scopes", "layout", "graph", "passes", "kernels", "memory", "reasons", "main")


def _packed(data: object) -> str:
    """Packed, the text of a large step is a twentieth of the size, and no name can be taken for markup."""
    return base64.b64encode(gzip.compress(json.dumps(data, separators=(",", ":")).encode(), 6, mtime=0)).decode()


def _describe_passes(texts: Mapping[str, str]) -> list[dict[str, Any]]:
    """The first text is what the first pass got. One that a pass left alone is not repeated."""
    described: list[dict[str, Any]] = [{"packed": _packed(next(iter(texts.values())))}]
    for (_, before), (name, after) in itertools.pairwise(texts.items()):
        described.append({"name": name, "packed": after != before and _packed(after), "runs": compare(before, after)})
    return described


def _describe(explanation: Explanation) -> dict[str, Any]:
    step = explanation.step
    return {
        "fetches": [*map(str, step.fetches), *step.targets],
        "isCompiled": explanation.is_compiled,
        "ops": describe_ops(explanation),
        "passes": _describe_passes({"your graph": str(step.replace(ops=step.user_ops)), **explanation.programs}),
        **describe_kernels(explanation),
        "memory": describe_memory(explanation),
        "refusals": [
            {**each._asdict(), "through": str(each.through), "bytes": explanation.size_now(each.through.bytes)}
            for each in explanation.refused_fusions
        ],
        "collectives": [
            {**each._asdict(), "bytes": explanation.size_now(each.bytes)} for each in explanation.collectives
        ],
        "compilations": [each._asdict() for each in explanation.compilations],
    }


def _asset(name: str) -> str:
    return resources.files(__name__).joinpath("assets").joinpath(name).read_text(encoding="utf-8")


def render(explanation: Explanation) -> str:
    return string.Template(_asset("page.html")).substitute(
        style=_asset("page.css"),
        data=_packed(_describe(explanation)),
        script="\n".join(_asset(f"{name}.js") for name in _SCRIPTS),
    )
