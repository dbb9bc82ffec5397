"""`minigraph check`: lists the TensorFlow names that a project uses and minigraph lacks."""

import argparse
import ast
import difflib
import json
import os
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from minigraph.tools.alias import modules, tables
from minigraph.tools.cli import CommandError
from minigraph.tools.references import ReferenceFinder

_SUFFIXES = (".py", ".ipynb")
_SHELL_OR_MAGIC = re.compile(r"^([ \t]*)(?:[\w, ]+=[ \t]*)?(?:![^=]|%[A-Za-z%]|\?)(?:.*\\\n)*.*|^[\w.]+\?\??$", re.M)
_PYTHON_CELL_MAGICS = ("%%time", "%%capture", "%%prun", "%%writefile")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a script, a notebook or a folder of them")


def _files(path: Path) -> Iterator[Path]:
    if not path.exists():
        raise CommandError(f"{path}: No such file or directory")
    if not path.is_dir():
        yield path
    for folder, inner, names in os.walk(path):
        is_environment = "pyvenv.cfg" in names or "conda-meta" in inner
        inner[:] = [] if is_environment else sorted(name for name in inner if not name.startswith("."))
        yield from (Path(folder, name) for name in sorted(names) if name.endswith(_SUFFIXES) and not is_environment)


def _sources(file: Path) -> Iterator[tuple[str, str | bytes]]:
    """Each piece of Python in a file, after the name of its place."""
    if file.suffix != ".ipynb":
        yield str(file), file.read_bytes()
        return
    notebook = json.loads(file.read_bytes())
    try:
        cells = notebook["cells"] if "cells" in notebook else notebook["worksheets"][0]["cells"]
        texts = ["".join(c.get("source", c.get("input", ""))) if c["cell_type"] == "code" else "" for c in cells]
    except (LookupError, TypeError, AttributeError):
        raise ValueError("it is not a notebook") from None
    for number, text in enumerate(texts, 1):
        if not text.lstrip().startswith("%%") or text.lstrip().startswith(_PYTHON_CELL_MAGICS):
            yield f"{file}:cell {number}", text


def _parse(source: str | bytes) -> ast.AST:
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(source)
        except SyntaxError:
            if isinstance(source, bytes):
                raise
        return ast.parse(_SHELL_OR_MAGIC.sub(lambda line: f"{line[1] or ''}pass" + "\n" * line[0].count("\n"), source))


def missing_part(name: str) -> str | None:
    """The shortest start of a dotted name that minigraph lacks, if any. Members of instances are not looked up."""
    found: Any = modules.find_module("tensorflow")
    parts = name.split(".")
    for count, part in enumerate(parts[1:], 2):
        if not isinstance(found, ModuleType | type):
            return None
        start = ".".join(parts[:count])
        hidden_module = modules.find_module(start) if count < len(parts) else None
        if hidden_module is None and not hasattr(found, part):
            return start
        found = hidden_module or getattr(found, part)
    return None


def _short(name: str) -> str:
    return name.replace("tensorflow.compat.v1.", "tf.").replace("tensorflow.", "tf.", 1)


def _remark(missing: str) -> str:
    namespace, _, name = missing.rpartition(".")
    known = tables.public_names()
    is_recorded = namespace in known and name not in ("contrib", "v2", "python", "core", "examples", "compiler")
    if not is_recorded or name in known[namespace] or any(f"{each}.".startswith(f"{missing}.") for each in known):
        return ""
    if "contrib" in namespace:  # Those have files and folders too, which are not recorded.
        return ""
    near = difflib.get_close_matches(name, known[namespace], n=1, cutoff=0.8)
    return f" (TensorFlow 1.15 lacks it too{f', but has {namespace}.{near[0]}' if near else ''})"


def run(arguments: argparse.Namespace) -> int:
    files = list(dict.fromkeys(file for path in arguments.paths for file in _files(path)))
    used, lacking, unread = set(), set(), 0
    for file in files:
        finder = ReferenceFinder()
        try:
            sources = list(_sources(file))
        except (OSError, ValueError) as error:
            print(f"{file}: not checked: {getattr(error, 'strerror', None) or error}")
            sources, unread = [], unread + 1
        for place, source in sources:
            try:
                references = finder.references(_parse(source))
            except (SyntaxError, ValueError, RecursionError) as error:
                print(f"{place}:{getattr(error, 'lineno', None) or 1}: not checked: {getattr(error, 'msg', error)}")
                references, unread = [], unread + 1
            for name, line, is_guarded in sorted(set(references), key=lambda each: (each.line, each.name)):
                used.add(_short(name))
                if missing := missing_part(name):
                    guard = " (the program provides for its absence)" * is_guarded
                    print(f"{place}:{line}: {_short(name)}{guard or _remark(_short(missing))}")
                    lacking.update([] if is_guarded else [_short(name)])
    summary = f"Files: {len(files)}. TensorFlow names: {len(used)}. Missing: {len(lacking)}."
    print(summary + f" Not checked: {unread}." * bool(unread))
    return 1 if lacking or unread else 0
