"""Keeps compiled code between processes. A cache that cannot be read or written only costs time: nothing raises.

Entries are spread over sixteen folders, each with its share of the size limit, so that a write lists only a
sixteenth of the cache to decide what to evict.
"""

from __future__ import annotations

import hashlib
import os
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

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


@cache
def source_digest(package_dir: str | Path) -> str:
    """A hash of the names and contents of the Python files under a folder, as they were at the first call."""
    digest = hashlib.sha256()
    for path in sorted(Path(package_dir).rglob("*.py")):
        with suppress(OSError):  # An editor's lock file can be a link to nowhere.
            content = path.read_bytes()
            digest.update(b"%b\0%d\0%b" % (bytes(path.relative_to(package_dir)), len(content), content))
    return digest.hexdigest()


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
