"""Every public function and class has a recorded case, unless uncovered.txt says why not.

A table covers what it names outside its "bad" cases. It also covers its words, and those of its record, in the
namespaces that it lists as `LOOKED_UP`. Several names of one object count as one.
"""

import fnmatch
import functools
import re
from pathlib import Path
from types import SimpleNamespace

import minigraph as tf
from recorded import observing
from surface import walking

EXCUSES = [
    pattern
    for line in Path(__file__).with_name("uncovered.txt").read_text().splitlines()
    for pattern in line.partition("#")[0].split()
]


def resolve(dotted, scopes):
    """The object at a dotted name and those on the way to it, from the first scope that has the name's start."""
    first, *rest = dotted.split(".")
    found = [getattr(scope, first) for scope in scopes if hasattr(scope, first)][:1]
    for name in rest:
        found += [getattr(each, name, None) for each in found[-1:] if not isinstance(each, tf.DType)]
    return found


def named_by(path):
    table = observing.read_table(path)
    sources = [each for each in (path, path.with_suffix(".txt")) if each.exists()]
    text = re.sub(r'(?m)^ *"?bad .*|(?s:ERRORS = """.*?""")', "", "".join(each.read_text() for each in sources))
    with tf.Graph().as_default():
        bench = observing.Bench(tf)
        short = {name: make(bench) for name, make in table.get("NAMES", {}).items()}
    scopes = [SimpleNamespace(b=bench, **short), bench, tf.contrib, tf]
    found = [each for dotted in set(re.findall(r"(?<![\w.])\w+(?:\.\w+)+", text)) for each in resolve(dotted, scopes)]
    for namespace in map(walking.find, table.get("LOOKED_UP", ())):
        words = set(re.findall(r"\w+", text + path.with_suffix(".json").read_text()))
        found += [getattr(namespace, name) for name in namespace.__all__ if name in words]
    return found


@functools.cache
def without_a_case():
    """The shortest name of each public function or class that no table names. One in `contrib` comes last."""
    named = [each for path in observing.TABLES for each in named_by(path)]
    seen, missing = {id(each) for each in named}, []
    for path in sorted(walking.Surface().lines, key=lambda path: (".contrib." in path, path.count("."), path)):
        if not callable(walking.find(path.rpartition(".")[0])):  # Members go with their class.
            value = walking.find(path)
            if callable(value) and id(value) not in seen:
                seen.add(id(value))
                missing.append(path)
    return missing


def test_every_numeric_function_and_layer_has_a_case():
    assert [path for path in without_a_case() if not any(fnmatch.fnmatchcase(path, each) for each in EXCUSES)] == []


def test_no_excuse_is_needless():
    assert [each for each in EXCUSES if not fnmatch.filter(without_a_case(), each)] == []
