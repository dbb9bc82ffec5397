"""Rewrites the table of coverage in docs/compatibility.md. With a namespace, such as tf.nn, lists what that lacks."""

import re
import sys
from pathlib import Path

from minigraph.tools.alias import tables
from minigraph.tools.checking import missing_part

PAGE = Path(__file__).parents[2] / "docs" / "compatibility.md"
_TABLE = re.compile(r"(?<=<!-- coverage -->\n).*(?=<!-- end of coverage -->)", re.DOTALL)
_MOST_LISTED = 8


def missing_by_namespace():
    """All the names and the missing ones. A namespace counts those within it, but for `tf`, `contrib` and `keras`."""
    groups = {}
    for namespace, names in tables.public_names().items():
        parts = namespace.split(".")
        group = ".".join(parts[: 3 if parts[1:2] in (["contrib"], ["keras"]) else 2])
        group = "tf.keras.models" if group == "tf.keras" else group  # It has only `Model` and its kin.
        everything, missing = groups.setdefault(group, ([], []))
        for name in names:
            everything.append(f"{namespace}.{name}".removeprefix(f"{group}."))
            if missing_part(".".join(["tensorflow", *parts[1:], name])):
                missing.append(everything[-1])
    return groups


def _quoted(names):
    return ", ".join(f"`{name}`" for name in names)


def coverage():
    groups = missing_by_namespace()
    lines = ["| Namespace | Has | Of | Lacks |", "|---|---:|---:|---|"]
    for group, (everything, missing) in groups.items():
        if 0 < len(missing) < len(everything):
            lacks = _quoted(missing) if len(missing) <= _MOST_LISTED else f"{len(missing)} names"
            lines.append(f"| `{group}` | {len(everything) - len(missing)} | {len(everything)} | {lacks} |")
    whole = ", ".join(f"`{group}` ({len(names)})" for group, (names, missing) in groups.items() if not missing)
    absent = _quoted(group for group, (names, missing) in groups.items() if missing == names)
    return "\n".join(
        ["", f"**Complete:** {whole}.", "", "**In part:**", "", *lines, "", f"**Absent:** {absent}.", "", ""]
    )


def current_page():
    return _TABLE.sub(lambda _: coverage(), PAGE.read_text())


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print(*missing_by_namespace()[sys.argv[1]][1], sep="\n")
    else:
        PAGE.write_text(current_page())
