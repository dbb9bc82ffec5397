"""Keeps docs/api.txt, the list of public names, true.

`python tests/surface/listing.py` adds what is new. If a listed name or argument has gone, it says so and writes
nothing: to withdraw a promise, delete its line by hand. With `--check` it only reports.
"""

import ast
import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from surface import walking

LISTING = Path(__file__).parents[2] / "docs" / "api.txt"
HEADING = """\
# Every public name of minigraph, as `import minigraph as tf` gives it. reference.md says what that promises.
# `A < B`: the class A also has the members of B. `A = B`: A is another name for B.
# `python tests/surface/listing.py` writes this file.
"""
_LINE = re.compile(r"(?P<path>[\w.]+)(?P<arguments>\(.*\))?(?: < (?P<base>[\w.]+))?(?: = (?P<other>[\w.]+))?")


def _promises(arguments):
    """What a caller may rely on, given the text of a signature."""
    found = ast.parse(f"def f{arguments}: pass").body[0].args
    positional = [*found.posonlyargs, *found.args]
    defaults = [*zip(reversed(positional), reversed(found.defaults)), *zip(found.kwonlyargs, found.kw_defaults)]
    optional = {each.arg: ast.unparse(default) for each, default in defaults if default is not None}
    promises = {f"`{each.arg}` at position {i}" for i, each in enumerate(positional)}
    promises |= {f"the keyword `{each.arg}`" for each in [*found.args, *found.kwonlyargs]}
    promises |= {f"the default `{name}={default}`" for name, default in optional.items()}
    promises |= {text for text, rest in [("`*args`", found.vararg), ("`**kwargs`", found.kwarg)] if rest}
    return promises, {each.arg for each in [*positional, *found.kwonlyargs]} - set(optional)


def changes_that_break(before, after):
    """Why calls that fit the signature `before` may not fit `after`."""
    if not after:
        return ["lost its signature"]
    (promised, required), (kept, now_required) = _promises(before), _promises(after)
    lost = [f"lost {each}" for each in sorted(promised - kept)]
    return lost + [f"now requires `{name}`" for name in sorted(now_required - required)]


def breaches(line):
    """How minigraph falls short of a line of the listing."""
    path, arguments, base, other = _LINE.fullmatch(line).groups()
    try:
        found, relative = walking.find(path), walking.find(base or other or path)
    except AttributeError:
        return [f"{line}: gone"]
    problems = changes_that_break(arguments, walking.arguments_of(found)) if arguments else []
    if base and not issubclass(found, relative):
        problems.append(f"is no subclass of {base}")
    if other and found is not relative:
        problems.append(f"differs from {other}")
    return [f"{path}: {problem}" for problem in problems]


def main(only_check):
    listed = {_LINE.match(line)["path"]: line for line in LISTING.read_text().splitlines() if line[0] != "#"}
    current = {path: path + rest for path, rest in walking.Surface().lines.items()}
    changed = [line for path, line in listed.items() if current.get(path) != line]
    if broken := [problem for line in changed for problem in breaches(line)]:
        sys.exit("\n".join([*broken, f"{LISTING.name} promises these. Restore them, or delete their lines by hand."]))
    new = sorted(set(current.values()) - set(listed.values()))
    print(*(f"new: {line}\n" for line in new), sep="", end="")
    if not only_check:
        # A line that holds stays, even if its member has moved to a base class.
        LISTING.write_text(HEADING + "".join(f"{line}\n" for _, line in sorted({**listed, **current}.items())))
    elif new:
        sys.exit("To promise these, run `python tests/surface/listing.py`. Otherwise name them in internal.txt.")


if __name__ == "__main__":
    main(only_check="--check" in sys.argv)
