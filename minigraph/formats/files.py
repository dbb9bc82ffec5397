"""File access with TensorFlow's error classes, and writes that survive a crash."""

import contextlib
import errno
import glob
import os
import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from minigraph.formats.encoding import MalformedError
from minigraph.framework import errors

Path = str | bytes | os.PathLike[str]

_ERROR_CLASSES: dict[int | None, type[errors.OpError]] = {
    errno.ENOENT: errors.NotFoundError,
    errno.EEXIST: errors.AlreadyExistsError,
    errno.ENAMETOOLONG: errors.InvalidArgumentError,
    **dict.fromkeys([errno.EACCES, errno.EPERM, errno.EROFS], errors.PermissionDeniedError),
    **dict.fromkeys([errno.EISDIR, errno.ENOTDIR], errors.FailedPreconditionError),
    **dict.fromkeys([errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EMFILE], errors.ResourceExhaustedError),
}


def local_path(path: Path) -> str:
    """Takes off `file://`. It refuses any other URL, which would otherwise turn into a folder with an odd name."""
    text = os.fsdecode(path).removeprefix("file://")
    if scheme := re.match(r"([a-zA-Z][\w.]+)://", text):
        raise errors.UnimplementedError(
            None, None, f"File system scheme '{scheme[1]}' not implemented (file: '{text}')"
        )
    return text


@contextlib.contextmanager
def accessing(path: str) -> Iterator[None]:
    """Raises the operating system's errors as TensorFlow's."""
    try:
        yield
    except OSError as error:
        error_class = _ERROR_CLASSES.get(error.errno, errors.UnknownError)
        raise error_class(None, None, f"{path}; {error.strerror or error}") from error  # type: ignore[call-arg]


@contextlib.contextmanager
def reading(path: str) -> Iterator[None]:
    """Like `accessing`, and raises `DataLossError` for bytes that break their format."""
    from google.protobuf.message import DecodeError

    with accessing(path):
        try:
            yield
        except (MalformedError, DecodeError, UnicodeDecodeError) as error:
            raise errors.DataLossError(None, None, f"Unable to read {path}: {error}.") from None


def open_regular(path: str) -> BinaryIO:
    """Opens a file to read, but not a pipe or a device, which could block for ever."""
    if os.path.exists(path) and not os.path.isfile(path):
        raise MalformedError("it is not a regular file")
    return open(path, "rb")


def read_bytes(path: Path) -> bytes:
    path = local_path(path)
    with accessing(path), open(path, "rb") as file:
        return file.read()


def matches(patterns: Iterable[Path]) -> list[str]:
    """The paths that match each pattern, sorted. As in TensorFlow, a bare name is found as `./name`."""
    located = (each if os.path.dirname(each) else os.path.join(os.curdir, each) for each in map(local_path, patterns))
    return [path for pattern in located for path in sorted(glob.glob(pattern, include_hidden=True))]


def remove_if_present(path: str) -> None:
    """Removes a file that may be gone already."""
    with contextlib.suppress(FileNotFoundError):
        os.remove(path)


class Staging(contextlib.ExitStack):
    """Temporary files that `publish` moves into place. Those still there at the end of the `with` are removed."""

    def create(self, beside: str) -> BinaryIO:
        """Opens a new temporary file named after the path `beside`."""
        path = f"{beside}.tmp{os.urandom(8).hex()}"
        self.callback(remove_if_present, path)
        return self.enter_context(open(path, "xb"))


def abandoned_beside(path: str) -> list[str]:
    """The temporary files named after `path` that a killed process could not remove."""
    return glob.glob(f"{glob.escape(path)}.tmp{'[0-9a-f]' * 16}")


def start_syncing(file: BinaryIO, start: int) -> None:
    """Has the disk begin on the bytes from `start` on while more are written, so that `finish` waits less."""
    if hasattr(os, "posix_fadvise"):
        file.flush()
        # Linux takes this advice as the cue to write the pages out. Those that are not on the disk yet stay cached.
        with contextlib.suppress(OSError):
            os.posix_fadvise(file.fileno(), start, 0, os.POSIX_FADV_DONTNEED)


def finish(file: BinaryIO) -> None:
    """Closes a file once its content is on the disk."""
    file.flush()
    os.fsync(file.fileno())
    file.close()


def publish(temporary: str, path: str) -> None:
    """Renames a finished file. The rename is on the disk before any later one."""
    os.replace(temporary, path)
    sync_directory_of(path)


def sync_directory_of(path: str) -> None:
    """Puts the names in the directory of `path` on the disk."""
    # Windows and some network file systems cannot sync a directory.
    with contextlib.suppress(OSError):
        descriptor = os.open(os.path.dirname(path) or os.curdir, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextlib.contextmanager
def taking_turns_beside(path: str) -> Iterator[None]:
    """Keeps out other processes that do the same in the directory of `path`, if its file system has locks."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError, ImportError):
            import fcntl

            descriptor = os.open(os.path.dirname(path) or os.curdir, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def write_atomically(path: Path, content: bytes) -> None:
    """Writes a file so that it holds either its old content or the new at every moment."""
    path = local_path(path)
    with accessing(path), Staging() as staging:
        file = staging.create(beside=path)
        file.write(content)
        finish(file)
        publish(file.name, path)
