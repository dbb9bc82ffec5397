"""`GFile`: an open local file whose failures are `minigraph.errors`."""

from __future__ import annotations

import os
from typing import Any, Self

from minigraph.api.compat import as_bytes
from minigraph.formats import files
from minigraph.formats.files import local_path
from minigraph.framework import errors


class GFile:
    """The file opens at its first use. Without "b" in `mode` reads give UTF-8 text; writes take text or bytes."""

    def __init__(self, name: files.Path, mode: str = "r") -> None:
        self.name, self.mode, self._path = name, mode, local_path(name)
        self._access = mode.replace("b", "")
        if self._access not in ("r", "w", "a", "r+", "w+", "a+"):
            raise errors.InvalidArgumentError(None, None, "mode is not 'r' or 'w' or 'a' or 'r+' or 'w+' or 'a+'")
        self._file: Any = None

    def _use(self, method: str, *arguments: Any) -> Any:
        with files.accessing(self._path):
            if self._file is None:
                self._file = open(self._path, self._access + "b")  # noqa: SIM115
            return getattr(self._file, method)(*arguments)

    def _read(self, method: str, *arguments: Any) -> Any:
        if self._access in ("w", "a"):
            raise errors.PermissionDeniedError(None, None, f"File isn't open for reading: {self._path}")
        return self._use(method, *arguments)

    def _decoded(self, content: bytes) -> Any:
        return content if "b" in self.mode else content.decode()

    def read(self, n: int = -1) -> Any:
        """The next `n` bytes, by default all."""
        return self._decoded(self._read("read", n))

    def readline(self) -> Any:
        """The next line with its newline, and without carriage returns. It is empty at the end of the file."""
        return self._decoded(self._read("readline").replace(b"\r", b""))

    def readlines(self) -> list[Any]:
        """All the remaining lines."""
        return list(self)

    def write(self, file_content: str | bytes | memoryview) -> None:
        """Writes at the current position."""
        if self._access == "r":
            raise errors.PermissionDeniedError(None, None, f"File isn't open for writing: {self._path}")
        self._use("write", as_bytes(file_content) if isinstance(file_content, str) else file_content)

    def seek(self, offset: int | None = None, whence: int = 0, position: int | None = None) -> None:
        """Moves to a byte, counted from the start (0), from here (1) or from the end (2)."""
        if (offset is None) == (position is None):
            raise TypeError("seek() takes either offset or its old name, position.")
        if whence not in (0, 1, 2):
            raise errors.InvalidArgumentError(None, None, f"Invalid whence argument: {whence}. Use 0, 1 or 2.")
        self._use("seek", position if offset is None else offset, whence)

    def seekable(self) -> bool:
        """Always true."""
        return True

    def tell(self) -> int:
        """The current position in bytes."""
        return int(self._use("tell"))

    def size(self) -> int:
        """The length of the file in bytes."""
        self.flush()
        with files.accessing(self._path):
            return os.path.getsize(self._path)

    def flush(self) -> None:
        """Lets others see what was written."""
        if self._file:
            self._use("flush")

    def close(self) -> None:
        """Closes the file. Another use opens it anew."""
        file, self._file = self._file, None
        if file:
            with files.accessing(self._path):
                file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        if line := self.readline():
            return line
        raise StopIteration

    next = __next__
