"""Reading the arguments of public functions."""

from typing import Any


def either(name: str, value: Any, old_name: str, old_value: Any) -> Any:
    """The argument that was given under one of its two names."""
    if value is not None and old_value is not None:
        raise ValueError(f"Cannot specify both '{old_name}' and '{name}'")
    return old_value if value is None else value
