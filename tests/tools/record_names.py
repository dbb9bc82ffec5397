"""Records the names of TensorFlow 1.15 in minigraph/tools/alias. Run it with an interpreter that has that version.

public_names.txt has a line for each namespace. inner_names.txt has one for each module under `tensorflow.python` and
`tensorflow.core`, with its messages and those of its names that are also public, and one for each module under
`tensorflow.contrib.PACKAGE.python`. private_names.txt explains the form.
"""

import functools
import inspect
import sys
import types
from pathlib import Path

import tensorflow as tf
from tensorflow.python.util import tf_inspect

FOLDER = Path(__file__).resolve().parents[2] / "minigraph" / "tools" / "alias"
NOT_NAMESPACES = {"compat.v1", "compat.v2", "test.mock", "python", "core", "tools", "compiler", "examples"}
NOISE = {"absolute_import", "division", "print_function"}
CONTRIB = """crf cudnn_rnn data distribute distributions eager framework framework.nest graph_editor image layers
legacy_seq2seq lookup losses metrics nn opt rnn seq2seq signal slim summary training util"""
# Inner modules of these packages, whose names minigraph does not aim at, would only lengthen the table.
NOT_INNER = """autograph compiler debug distribute.cluster_resolver estimator feature_column grappler keras.applications
keras.datasets keras.engine keras.layers keras.metrics keras.mixed_precision keras.optimizer_v2 keras.preprocessing
keras.saving keras.callbacks keras.models keras.losses keras.optimizers keras.premade keras.wrappers
ops.gen_boosted_trees_ops ops.gen_cudnn_rnn_ops ops.gen_dataset_ops ops.gen_experimental_dataset_ops
ops.gen_tpu_ops ops.ragged profiler pywrap_tensorflow_internal tools tpu"""


def at(path):
    return functools.reduce(getattr, path.split("."), tf)


def members(module):
    for name in sorted({*dir(module), *getattr(module, "__all__", ())} - NOISE):
        if name.isidentifier() and not name.startswith("_") and hasattr(module, name):
            yield name, getattr(module, name)


def namespaces(path, module):
    """Each namespace at or under `path`, with its members other than namespaces."""
    found, inner = {}, []
    for name, value in members(module):
        child = f"{path}.{name}".lstrip(".")
        if not isinstance(value, types.ModuleType):
            found[name] = value
            continue
        is_public = "_api" in value.__name__ or ".api." in value.__name__ or child in ("flags", "app.flags")
        if is_public and child not in NOT_NAMESPACES and not child.startswith("contrib"):
            inner.append((child, value))
    yield path, found
    for child, value in inner:
        yield from namespaces(child, value)


def public_paths(public):
    """The shortest public path of each function and class, and of each constant by its name."""
    paths = {}
    for path in sorted(public, key=lambda path: (path.startswith("contrib"), len(path))):
        if path != "raw_ops":
            for name, value in public[path].items():
                paths.setdefault(identity(name, value), []).append(f"{path}.{name}".lstrip("."))
    return paths


def identity(name, value):
    return id(value) if callable(value) else (name, id(value))


def compatible_paths(module, name, paths):
    """For a function that only 2.x exports, the paths of its twin in 1.x, if that takes the same calls."""
    newer, older = getattr(module, name), getattr(module, f"{name}_v1", None)
    if not inspect.isfunction(newer) or not inspect.isfunction(older):
        return []
    new_names, old_names = (tf_inspect.getfullargspec(each).args for each in (newer, older))
    return paths.get(id(older), []) if old_names[: len(new_names)] == new_names else []


def inner_entries(module, paths, op_types):
    for name, value in members(module):
        if isinstance(value, types.ModuleType):
            continue
        found = paths.get(identity(name, value)) or compatible_paths(module, name, paths)
        home = str(getattr(value, "__module__", ""))
        if found:
            found = [each for each in found if not each.startswith("contrib")] or found
            path = next((each for each in found if each.split(".")[-1] == name), found[0])
            yield name if path == name else f"{name}={path}"
        elif ".gen_" in home and name.replace("_", "") in op_types:
            yield f"{name}=:{op_types[name.replace('_', '')]}"


def schema_entries(file):
    for name in [*file.message_types_by_name, *file.enum_types_by_name]:
        yield f"{name}=formats.protos:{name}"
    for name, enum in file.enum_types_by_name.items():
        yield from (f"{value.name}=formats.protos:{name}.{value.name}" for value in enum.values)


def contrib_rows(public):
    """A file offers all of its package's names, since they moved between files. A folder does only if it has some."""
    for name, module in list(sys.modules.items()):
        path = name.partition(".")[2]
        package, _, rest = f"{path}.".partition(".python.")
        is_generated = "gen_" in rest or "_pb2" in rest
        # The files of slim are public modules, so private_names.txt places them all at once.
        if package in public and package.startswith("contrib.") and package != "contrib.slim" and not is_generated:
            source = f"{package}.bijectors" if ".bijectors" in path else package
            offers_names = not hasattr(module, "__path__") or any(
                value is getattr(at(source), key, None) for key, value in members(module) if callable(value)
            )
            yield path, [f"*={source}"] * offers_names


def write(name, rows):
    lines = [" ".join([f"{path}:", *names]) for path, names in sorted(rows.items())]
    heading = f"# Recorded from TensorFlow {tf.__version__} by tests/tools/record_names.py."
    (FOLDER / name).write_text("\n".join([heading, *lines, ""]))


def main():
    public = dict(namespaces("", tf))
    for name in CONTRIB.split():
        public.update(namespaces(f"contrib.{name}", at(f"contrib.{name}")))
    write("public_names.txt", {f"tf.{path}".rstrip("."): list(names) for path, names in public.items() if names})

    paths = public_paths(public)
    op_types = {name.lower(): name for name in public["raw_ops"]}
    rows = dict(contrib_rows(public))
    for name, module in list(sys.modules.items()):
        path = name.partition(".")[2]
        is_skipped = any(f"{path}.".startswith(f"python.{each}.") for each in NOT_INNER.split())
        if not name.startswith(("tensorflow.python.", "tensorflow.core.")) or is_skipped or ".api" in name:
            continue
        if name.endswith("_pb2"):
            rows[path] = list(schema_entries(module.DESCRIPTOR))
        else:
            rows[path] = list(inner_entries(module, paths, op_types))
    write("inner_names.txt", rows)


if __name__ == "__main__":
    main()
