"""Opens a checkpoint of either format, and explains paths that are not one."""

import contextlib
import functools
import glob
import hashlib
import os
import re

from minigraph.formats.checkpoint import naming
from minigraph.formats.checkpoint.background import wait_for_saves
from minigraph.formats.checkpoint.bundle_reader import BundleReader
from minigraph.formats.checkpoint.reader import Reader
from minigraph.formats.checkpoint.state import latest_checkpoint
from minigraph.formats.checkpoint.v1_reader import V1Reader
from minigraph.formats.files import Path, local_path, open_regular, reading
from minigraph.framework import errors

_MAX_SUGGESTIONS = 3


def open_checkpoint(prefix: Path) -> Reader:
    """Opens the V2 or V1 checkpoint at `prefix`.

    Raises `NotFoundError` if there is none, and `DataLossError` for a damaged one or another kind of file.
    """
    wait_for_saves()
    prefix = local_path(prefix)
    if os.path.exists(naming.index_path(prefix)):
        return BundleReader(prefix)
    paths = naming.existing_v1_paths(prefix)
    if not paths:
        raise errors.NotFoundError(None, None, f"Failed to find any matching files for {prefix}.{prefix_hint(prefix)}")
    try:
        return V1Reader(prefix, paths)
    except errors.DataLossError as error:
        if prefix.endswith(".index"):
            message = f"{prefix} is the index of a checkpoint, not its prefix.{prefix_hint(prefix)}"
            raise errors.NotFoundError(None, None, message) from None
        raise errors.DataLossError(None, None, error.message + prefix_hint(prefix)) from None


def open_again(prefix: str) -> Reader:
    """As `open_checkpoint`, but does not parse the same index twice in a row, as one op for each variable would."""
    wait_for_saves()
    index = naming.index_path(prefix)
    if not os.path.isfile(index):
        return open_checkpoint(prefix)
    with reading(index), open_regular(index) as file:
        digest = hashlib.file_digest(file, "sha256").digest()  # type: ignore[call-overload]
    return _last_bundle(prefix, os.path.abspath(prefix), digest)


@functools.lru_cache(maxsize=1)
def _last_bundle(prefix: str, *identity: str | bytes) -> Reader:
    return BundleReader(prefix)


def prefix_hint(path: Path) -> str:
    """A sentence, after a space, that names the prefix likely meant by `path`. It is empty if there is none."""
    prefixes = _likely_prefixes(os.fsdecode(path))[:_MAX_SUGGESTIONS]
    return f" Use the checkpoint's prefix: {' or '.join(map(repr, prefixes))}." if prefixes else ""


def _likely_prefixes(path: str) -> list[str]:
    stem = re.sub(r"\.(index|meta|data-\d+-of-\d+)$", "", path)
    if stem != path and (os.path.exists(naming.index_path(stem)) or os.path.isfile(stem)):
        return [stem]
    directory = path if os.path.isdir(path) else os.path.dirname(path)
    # A name without its step, such as `model.ckpt` for `model.ckpt-300`, is the commonest slip.
    if directory != path and (with_step := _prefixes_matching(glob.escape(path) + "-*")):
        return with_step
    with contextlib.suppress(ValueError):
        if (latest := latest_checkpoint(directory)) and latest != path:
            return [latest]
    inside = glob.escape(directory)
    return _prefixes_matching(os.path.join(inside, "*")) or _prefixes_matching(os.path.join(inside, "variables", "*"))


def _prefixes_matching(pattern: str) -> list[str]:
    """Higher steps come first."""
    prefixes = [path.removesuffix(".index") for path in glob.glob(naming.index_path(pattern))]
    return sorted(prefixes, key=lambda prefix: (len(prefix), prefix), reverse=True)
