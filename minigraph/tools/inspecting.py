"""`minigraph inspect`: lists a checkpoint, a graph or a SavedModel, and prints, compares or exports its tensors."""

import argparse
import math
import sys
import zipfile
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from minigraph.formats import files
from minigraph.formats.checkpoint import restoring
from minigraph.framework import dtypes, errors
from minigraph.tools.cli import CommandError
from minigraph.tools.inspected import Tensors, open_path

_CHUNK = 1 << 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", help="a checkpoint's prefix, file or directory; a .meta, .pb or .pbtxt; a SavedModel")
    parser.add_argument(
        "-t",
        "--tensor",
        action="append",
        metavar="NAME",
        help="print this tensor, or compare or export only it; repeatable",
    )
    parser.add_argument("--full", action="store_true", help="print every element of a tensor, or every node of a graph")
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--compare", metavar="OTHER", help="list the tensors that differ; the status is 1 if any do")
    action.add_argument("--export", metavar="FILE.npz", help="write the tensors for numpy.load")
    action.add_argument("--verify", action="store_true", help="check every checksum; the status is 1 if any fails")
    parser.add_argument("--rtol", type=float, default=0.0, help="the relative difference that --compare allows")
    parser.add_argument("--atol", type=float, default=0.0, help="the absolute difference that --compare allows")


def run(arguments: argparse.Namespace) -> int:
    if (arguments.rtol or arguments.atol) and arguments.compare is None:
        raise CommandError("--rtol and --atol have a meaning only with --compare.")
    title, tensors = open_path(arguments.path, arguments.full)
    chosen = [_existing(tensors, name) for name in dict.fromkeys(arguments.tensor or ())]
    try:
        if arguments.compare is not None:
            return _compare(tensors, open_path(arguments.compare)[1], chosen, arguments.rtol, arguments.atol)
        if arguments.verify:
            return _verify(tensors, chosen or tensors.names())
        if arguments.export is not None:
            _export(tensors, chosen or tensors.names(), arguments.export)
        elif chosen:
            for name in chosen:
                _print_tensor(tensors, name, arguments.full)
        else:
            _list(title, tensors)
    except MemoryError as error:
        raise CommandError(f"There is not enough memory: {error}") from None
    return 0


def _existing(tensors: Tensors, name: str) -> str:
    names = tensors.names()
    for candidate in (name, name.removesuffix(":0"), f"{name}/.ATTRIBUTES/VARIABLE_VALUE"):
        if candidate in names:
            return candidate
    raise CommandError(f"There is no tensor {name!r} in {tensors.prefix}.{restoring.near_names(name, names)}")


def _say(line: str) -> None:
    """Names come from files, and may hold anything that a terminal would obey or could not encode."""
    printable = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in line)
    encoding = sys.stdout.encoding or "utf-8"
    print(printable.encode(encoding, "backslashreplace").decode(encoding))


def _type_name(tensors: Tensors, name: str) -> str:
    try:
        return tensors.dtype(name).name
    except errors.DataLossError:
        return "unsupported"


def _list(title: Sequence[str], tensors: Tensors) -> None:
    rows = [(name, _type_name(tensors, name), tensors.shape(name)) for name in tensors.names()]
    name_width, type_width = (max((len(row[column]) for row in rows), default=0) for column in (0, 1))
    for line in title:
        _say(line)
    for name, dtype, shape in rows:
        _say(f"  {name:{min(name_width, 100)}}  {dtype:{type_width}}  {list(shape)}")
    _say(f"Tensors: {len(rows):,}. Elements: {sum(math.prod(shape) for *_, shape in rows):,}.")


def _print_tensor(tensors: Tensors, name: str, full: bool) -> None:
    value = _portable(tensors.read(name))
    _say(f"{name}  {tensors.dtype(name).name}  {list(value.shape)}")
    print(np.array2string(value, threshold=sys.maxsize if full else 1000, floatmode="unique", max_line_width=120))


def _portable(value: NDArray[Any]) -> NDArray[Any]:
    """The same values in one of NumPy's own types."""
    return value.astype(np.float32) if value.dtype == dtypes.bfloat16.numpy_dtype else value


def _verify(tensors: Tensors, names: Sequence[str]) -> int:
    damaged = 0
    for name in names:
        try:
            tensors.read(name)
        except errors.OpError as error:
            damaged += 1
            _say(error.message)
    _say(f"{len(names) - damaged} of {len(names)} tensors are intact.")
    return int(damaged > 0)


def _compare(first: Tensors, second: Tensors, chosen: Sequence[str], rtol: float, atol: float) -> int:
    in_first, in_second = set(first.names()), set(second.names())
    names, count = chosen or sorted(in_first | in_second), 0
    for name in names:
        if name in in_first and name in in_second:
            difference = _difference(first, second, name, rtol, atol)
        else:
            difference = f"only in {(first if name in in_first else second).prefix}"
        if difference:
            count += 1
            _say(f"{name}: {difference}")
    _say(f"{count} of {len(names)} tensors differ.")
    return int(count > 0)


def _difference(first: Tensors, second: Tensors, name: str, rtol: float, atol: float) -> str:
    kinds = [f"{_type_name(each, name)} {list(each.shape(name))}" for each in (first, second)]
    if kinds[0] != kinds[1]:
        return " against ".join(kinds)
    count, largest = 0, 0.0
    for x, y in zip(_chunks(first.read(name)), _chunks(second.read(name))):
        differs = x != y
        if x.dtype != object:
            x, y = x[differs], y[differs]
            with np.errstate(all="ignore"):
                gaps = _gaps(x, y)
                is_close = np.isfinite(gaps) & (gaps <= atol + rtol * np.abs(y.astype(np.complex128)))
            differs = ~(is_close | (np.isnan(x) & np.isnan(y)))
            largest = np.maximum(largest, gaps[differs].max(initial=0))
        count += int(differs.sum())
    extent = f", by up to {largest:.6g}" if largest else ""
    return f"{count:,} of {math.prod(first.shape(name)):,} elements differ{extent}" if count else ""


def _gaps(x: NDArray[Any], y: NDArray[Any]) -> Any:
    if x.dtype.kind in "iub":
        # Exact for all 64-bit integers, which floats cannot tell apart.
        return (np.maximum(x, y).astype(np.uint64) - np.minimum(x, y).astype(np.uint64)).astype(np.float64)
    return np.abs(x.astype(np.result_type(x, np.float64)) - y)


def _chunks(value: NDArray[Any]) -> Iterator[NDArray[Any]]:
    flat = value.reshape(-1)
    return (_portable(flat[start : start + _CHUNK]) for start in range(0, flat.size, _CHUNK))


def _export(tensors: Tensors, names: Sequence[str], path: str) -> None:
    """Holds one tensor in memory at a time, and leaves no file if one cannot be read."""
    if not path.endswith(".npz"):
        raise CommandError(f"The file to export to must end in .npz, but is {path!r}.")
    with files.accessing(path), files.Staging() as staging:
        file = staging.create(beside=path)
        with zipfile.ZipFile(file, "w") as archive:
            for name in names:
                if not name.isprintable():
                    raise CommandError(f"An .npz file cannot hold the name {name!r}. Choose tensors with --tensor.")
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, _storable(name, tensors.read(name)), allow_pickle=False)
        files.finish(file)
        files.publish(file.name, path)
    _say(f"Wrote {len(names)} tensors to {path}.")


def _storable(name: str, value: NDArray[Any]) -> NDArray[Any]:
    if value.dtype != object:
        return _portable(value)
    if any(item.endswith(b"\0") for item in value.flat):
        print(f"minigraph inspect: NumPy drops the NUL bytes that end strings of {name!r}.", file=sys.stderr)
    return value.astype(bytes)
