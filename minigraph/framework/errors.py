"""The errors that running a graph raises."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from minigraph.framework.operation import Operation

__all__ = [
    "ABORTED",
    "ALREADY_EXISTS",
    "CANCELLED",
    "DATA_LOSS",
    "DEADLINE_EXCEEDED",
    "FAILED_PRECONDITION",
    "INTERNAL",
    "INVALID_ARGUMENT",
    "NOT_FOUND",
    "OK",
    "OUT_OF_RANGE",
    "PERMISSION_DENIED",
    "RESOURCE_EXHAUSTED",
    "UNAUTHENTICATED",
    "UNAVAILABLE",
    "UNIMPLEMENTED",
    "UNKNOWN",
    "AbortedError",
    "AlreadyExistsError",
    "CancelledError",
    "DataLossError",
    "DeadlineExceededError",
    "FailedPreconditionError",
    "InternalError",
    "InvalidArgumentError",
    "NotFoundError",
    "OpError",
    "OutOfRangeError",
    "PermissionDeniedError",
    "ResourceExhaustedError",
    "UnauthenticatedError",
    "UnavailableError",
    "UnimplementedError",
    "UnknownError",
    "error_code_from_exception_type",
    "exception_type_from_error_code",
    "raise_exception_on_not_ok_status",
]

OK = 0
CANCELLED = 1
UNKNOWN = 2
INVALID_ARGUMENT = 3
DEADLINE_EXCEEDED = 4
NOT_FOUND = 5
ALREADY_EXISTS = 6
PERMISSION_DENIED = 7
RESOURCE_EXHAUSTED = 8
FAILED_PRECONDITION = 9
ABORTED = 10
OUT_OF_RANGE = 11
UNIMPLEMENTED = 12
INTERNAL = 13
UNAVAILABLE = 14
DATA_LOSS = 15
UNAUTHENTICATED = 16


class OperatorNotAllowedInGraphError(TypeError):
    """Python asked for the value of a tensor, which has none until the graph runs."""


class OpError(Exception):
    """The failure of an op. Its text says which op, and which line made it."""

    def __init__(self, node_def: Any, op: Operation | None, message: str, error_code: int) -> None:
        super().__init__()
        self._node_def = node_def
        self._op = op
        self._message = message
        self._error_code = error_code
        self._origin = "" if op is None else f"\n  in {op.describe()}"

    @property
    def message(self) -> str:
        """What went wrong."""
        return self._message

    @property
    def op(self) -> Operation | None:
        """The op that failed, if it is known."""
        return self._op

    @property
    def node_def(self) -> Any:
        """The `NodeDef` of the op that failed, if it is known."""
        return self._op.node_def if self._node_def is None and self._op is not None else self._node_def

    @property
    def error_code(self) -> int:
        """One of this module's constants."""
        return self._error_code

    def __str__(self) -> str:
        return f"{self._message}{self._origin}"

    def __reduce__(self) -> tuple[Any, ...]:
        # An op would drag its whole graph along, so only its description travels.
        return _blank_error, (type(self),), {**self.__dict__, "_op": None}


def _blank_error(error_type: type[OpError]) -> OpError:
    return error_type.__new__(error_type)


class _CodedError(OpError):
    _code: ClassVar[int]

    def __init__(self, node_def: Any, op: Operation | None, message: str) -> None:
        super().__init__(node_def, op, message, self._code)


class CancelledError(_CodedError):
    """An op or a step was cancelled."""

    _code = CANCELLED


class UnknownError(_CodedError):
    """A failure of no other kind, such as an unexpected exception in a Python callback."""

    _code = UNKNOWN

    def __init__(self, node_def: Any, op: Operation | None, message: str, error_code: int = UNKNOWN) -> None:
        OpError.__init__(self, node_def, op, message, error_code)


class InvalidArgumentError(_CodedError):
    """An op got an input that it cannot take, or a placeholder was not fed."""

    _code = INVALID_ARGUMENT


class DeadlineExceededError(_CodedError):
    """Time ran out before an op finished."""

    _code = DEADLINE_EXCEEDED


class NotFoundError(_CodedError):
    """A file, a checkpoint key or another named thing does not exist."""

    _code = NOT_FOUND


class AlreadyExistsError(_CodedError):
    """Something to be created is there already."""

    _code = ALREADY_EXISTS


class PermissionDeniedError(_CodedError):
    """The process is not allowed to do this."""

    _code = PERMISSION_DENIED


class ResourceExhaustedError(_CodedError):
    """Memory, disk space or another resource ran out."""

    _code = RESOURCE_EXHAUSTED


class FailedPreconditionError(_CodedError):
    """The state does not allow an op yet, as when a variable has no value."""

    _code = FAILED_PRECONDITION


class AbortedError(_CodedError):
    """A concurrent action stopped an op."""

    _code = ABORTED


class OutOfRangeError(_CodedError):
    """An op read past the end of its input."""

    _code = OUT_OF_RANGE


class UnimplementedError(_CodedError):
    """An op does not support these otherwise valid arguments."""

    _code = UNIMPLEMENTED


class InternalError(_CodedError):
    """An invariant of the runtime is broken."""

    _code = INTERNAL


class UnavailableError(_CodedError):
    """Something that an op needs cannot be reached now."""

    _code = UNAVAILABLE


class DataLossError(_CodedError):
    """A file is truncated or corrupt."""

    _code = DATA_LOSS


class UnauthenticatedError(_CodedError):
    """A request lacks valid credentials."""

    _code = UNAUTHENTICATED


_TYPE_BY_CODE: dict[int, type[OpError]] = {error_type._code: error_type for error_type in _CodedError.__subclasses__()}
_CODE_BY_TYPE = {error_type: code for code, error_type in _TYPE_BY_CODE.items()}


def exception_type_from_error_code(error_code: int) -> type[OpError]:
    """Returns the class of errors with this code."""
    return _TYPE_BY_CODE[error_code]


def error_code_from_exception_type(cls: type[OpError]) -> int:
    """Returns the code of this class of errors; `UNKNOWN` for a class that has none."""
    return _CODE_BY_TYPE.get(cls, UNKNOWN)


def raise_exception_on_not_ok_status() -> contextlib.AbstractContextManager[None]:
    """A context for calls that report through a status. Here every call raises its own error, so the status is None."""
    return contextlib.nullcontext()
