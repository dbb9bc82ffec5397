import subprocess
import sys
from types import ModuleType

import pytest

from minigraph.tools.alias import tables
from surface import listing, walking


def test_the_listing_holds_and_lacks_nothing():
    # In a process of its own, since other tests declare ops and flip switches.
    done = subprocess.run([sys.executable, listing.__file__, "--check"], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("after", "problem"),
    [
        ("(x, name=None, **more)", "lost the keyword `axis`"),
        ("(x, name=None, axis=0, **more)", "lost `axis` at position 1"),
        ("(x, axis, name=None, **more)", "now requires `axis`"),
        ("(x, axis=-1, name=None, **more)", "lost the default `axis=0`"),
        ("(x, /, axis=0, name=None, **more)", "lost the keyword `x`"),
        ("(x, axis=0, name=None)", "lost `**kwargs`"),
        ("(x, axis=0, name=None, *, seed, **more)", "now requires `seed`"),
    ],
)
def test_a_breaking_change_is_noticed(after, problem):
    assert problem in listing.changes_that_break("(x, axis=0, name=None, **more)", after)


def test_additions_break_nothing():
    assert listing.changes_that_break("(x, *, axis=0)", "(x=None, axis=0, name=None, **more)") == []


@pytest.mark.parametrize("line", ["tf.nn.absent(x)", "tf.Graph < tf.Session", "tf.nn = tf.math", "tf.abs(y)"])
def test_regenerating_never_drops_a_line(line, tmp_path, monkeypatch):
    monkeypatch.setattr(listing, "LISTING", tmp_path / "api.txt")
    listing.LISTING.write_text(line)
    monkeypatch.setattr(walking.Surface, "__init__", lambda self: setattr(self, "lines", {}))
    with pytest.raises(SystemExit, match="promises these"):
        listing.main(only_check=False)
    assert listing.LISTING.read_text() == line


def test_the_internal_names_exist():
    for path in walking.INTERNAL:
        owner, _, name = path.rpartition(".")
        found = walking.find(owner)
        assert name in {*dir(found), *vars(found), *getattr(found, "__dataclass_fields__", ())}, path


def test_raw_ops_do_not_depend_on_what_was_imported_before():
    names = [line.partition("(")[0] for line in listing.LISTING.read_text().splitlines() if "tf.raw_ops." in line]
    assert "tf.raw_ops.RangeDataset" in names
    subprocess.run([sys.executable, "-c", "\n".join(["import minigraph as tf", *names])], check=True)


def test_contrib_has_no_name_that_tensorflow_lacks():
    # Programs probe for names. The additions to other namespaces are deliberate, and docs/reference.md lists them.
    for path, names in tables.public_names().items():
        if path.startswith("tf.contrib."):
            namespace = walking.find(path)
            extra = set(namespace.__all__) - set(names)
            assert [name for name in extra if not isinstance(getattr(namespace, name), ModuleType)] == [], path
    assert not hasattr(walking.find("tf.contrib.slim"), "py_func")
