"""Keeps compiled code between processes. A cache that cannot be read or written only costs time: nothing raises.

Entries are spread over sixteen folders, each with its share of the size limit, so that a write lists only a
sixteenth of the cache to decide what to evict.
"""

from __future__ import annotations

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import minigraph_kernels
from minigraph_kernels.cpu.target import Target

MAX_BYTES = 1 << 30
_SHARDS = 16
_BLOCK_BYTES = 4096
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def load(key: str) -> bytes | None:
    """The payload last stored under `key`, unless it is gone or damaged."""
    try:
        path = _entry_path(key, create=False)
        content = path.read_bytes()
    except OSError:
        return None
    payload = content[_CHECKSUM_BYTES:]
    if content[:_CHECKSUM_BYTES] != _checksum(path, payload):
        return None
    with suppress(OSError):
        os.utime(path)  # Marks the entry as used. Many file systems keep no access times.
    return payload


def store(key: str, payload: bytes) -> None:
    """Saves `payload` if that is possible, evicting the entries that were used least recently."""
    room = MAX_BYTES // _SHARDS - _size_on_disk(_CHECKSUM_BYTES + len(payload))
    if room < 0:
        return
    with suppress(OSError):
        path = _entry_path(key, create=True)
        _shrink(path.parent, room)
        descriptor, temporary = tempfile.mkstemp(dir=path.parent)
        try:
            with open(descriptor, "wb") as file:
                file.write(_checksum(path, payload))
                file.write(payload)
            os.replace(temporary, path)
        except BaseException:
            os.unlink(temporary)
            raise


def _sources(folder: str | Path) -> Iterator[tuple[str, int, int, int]]:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.endswith(".py") and entry.is_file():
                status = entry.stat()
                yield entry.path, status.st_size, status.st_mtime_ns, status.st_ctime_ns
            elif entry.name != "__pycache__" and entry.is_dir():
                yield from _sources(entry.path)


@cache
def source_digest(package_dir: str | Path) -> str:
    """Changes whenever a Python file under a folder does: no write can leave a file's change time as it was."""
    files = sorted(_sources(package_dir))
    # Files that changed under a running process, or that cannot be listed, say nothing about the code that it runs.
    if not files or any(changed > minigraph_kernels.IMPORTED_AT for *_, changed in files):
        return os.urandom(16).hex()
    return hashlib.sha256(repr(files).encode(errors="backslashreplace")).hexdigest()


@cache
def toolchain_key(target: Target) -> str:
    """Covers all that decides which object code this package makes from a given description."""
    import llvmlite

    parts = (llvmlite.__version__, target, source_digest(Path(__file__).parent))
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _root() -> Path:
    base = os.environ.get("XDG_CACHE_HOME", "")
    if os.path.isabs(base):
        return Path(base, "minigraph")
    import platformdirs

    try:
        root = platformdirs.user_cache_path("minigraph")
    except (KeyError, RuntimeError) as error:
        raise FileNotFoundError("The user has no home folder.") from error
    if not root.is_absolute():
        raise FileNotFoundError(f"{root} would depend on the working directory.")
    return root


def _entry_path(key: str, create: bool) -> Path:
    """Entries get executed, so this raises `PermissionError` if another user could have written them."""
    name = hashlib.sha256(key.encode(errors="surrogatepass")).hexdigest()
    root = _root()
    shard = root / name[0]
    for folder in (root, shard):
        if create:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = folder.stat()
        if status.st_uid != os.geteuid() or status.st_mode & 0o022:
            raise PermissionError(f"{folder} is not private.")
    return shard / name


def _checksum(path: Path, payload: bytes) -> bytes:
    digest = hashlib.sha256(path.name.encode())
    digest.update(payload)
    return digest.digest()


def _size_on_disk(size: int) -> int:
    return (size // _BLOCK_BYTES + 1) * _BLOCK_BYTES


def _shrink(shard: Path, room: int) -> None:
    """Keeps the newest files that fit in `room` bytes. What a killed writer left behind ages out like any entry."""
    files = []
    with os.scandir(shard) as entries:
        for entry in entries:
            with suppress(OSError):  # Another process may be evicting too.
                status = entry.stat()
                files.append((status.st_mtime_ns, status.st_size, entry.path))
    for _, size, path in sorted(files, reverse=True):
        room -= _size_on_disk(size)
        if room < 0:
            with suppress(OSError):
                os.unlink(path)
