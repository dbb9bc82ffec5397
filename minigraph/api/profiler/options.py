"""`ProfileOptionBuilder`."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any, Self

DEFAULTS: dict[str, Any] = {
    "max_depth": 100,
    **dict.fromkeys(["min_bytes", "min_micros", "min_params", "min_float_ops", "min_occurrence"], 0),
    "order_by": "name",
    "account_type_regexes": [".*"],
    "start_name_regexes": [".*"],
    "trim_name_regexes": [],
    "show_name_regexes": [".*"],
    "hide_name_regexes": [],
    "account_displayed_op_only": False,
    "select": ["micros"],
    "step": -1,
    "output": "stdout",
}


class ProfileOptionBuilder:
    """Builds the dictionary that `profile` takes, starting from `options`."""

    def __init__(self, options: dict[str, Any] | None = None) -> None:
        self._options = copy.deepcopy(DEFAULTS if options is None else options)

    def _with(self, **changes: Any) -> Self:
        self._options.update({name: value for name, value in changes.items() if value is not None})
        return self

    def build(self) -> dict[str, Any]:
        """The options."""
        return copy.deepcopy(self._options)

    @staticmethod
    def trainable_variables_parameter() -> dict[str, Any]:
        """The options for counting the elements of the trainable variables."""
        builder = ProfileOptionBuilder().with_max_depth(10000).account_displayed_op_only(True)
        return builder.with_accounted_types(["_trainable_variables"]).select(["params"]).build()

    @staticmethod
    def float_operation() -> dict[str, Any]:
        """The options for counting the operations of all ops whose shapes are known."""
        builder = ProfileOptionBuilder().with_max_depth(10000).account_displayed_op_only(True)
        return builder.with_min_float_operations(1).order_by("float_ops").select(["float_ops"]).build()

    def with_max_depth(self, max_depth: int) -> Self:
        """Shows only so many levels."""
        return self._with(max_depth=max_depth)

    def with_min_parameters(self, min_params: int) -> Self:
        """Shows only what has so many parameters."""
        return self._with(min_params=min_params)

    def with_min_float_operations(self, min_float_ops: int) -> Self:
        """Shows only what has so many operations."""
        return self._with(min_float_ops=min_float_ops)

    def with_min_occurrence(self, min_occurrence: int) -> Self:
        """In the view "op", shows only the types that so many ops have."""
        return self._with(min_occurrence=min_occurrence)

    def with_accounted_types(self, account_type_regexes: Sequence[str]) -> Self:
        """Counts only ops whose type or device matches. A trainable variable is also a `_trainable_variables`."""
        return self._with(account_type_regexes=list(account_type_regexes))

    def with_node_names(
        self,
        start_name_regexes: Sequence[str] | None = None,
        show_name_regexes: Sequence[str] | None = None,
        hide_name_regexes: Sequence[str] | None = None,
        trim_name_regexes: Sequence[str] | None = None,
    ) -> Self:
        """Chooses the scopes to start from, the names to show and to hide, and the scopes not to go into."""
        self._with(start_name_regexes=start_name_regexes, show_name_regexes=show_name_regexes)
        return self._with(hide_name_regexes=hide_name_regexes, trim_name_regexes=trim_name_regexes)

    def account_displayed_op_only(self, is_true: bool) -> Self:
        """Leaves what is not shown out of the totals."""
        return self._with(account_displayed_op_only=is_true)

    def with_empty_output(self) -> Self:
        """Prints nothing."""
        return self._with(output="none")

    def with_stdout_output(self) -> Self:
        """Prints the report."""
        return self._with(output="stdout")

    def with_file_output(self, outfile: str) -> Self:
        """Writes the report to a file."""
        return self._with(output=f"file:outfile={outfile}")

    def order_by(self, attribute: str) -> Self:
        """Sorts by "name", "params" or "float_ops"."""
        return self._with(order_by=attribute)

    def select(self, attributes: Sequence[str]) -> Self:
        """Reports these of "params" and "float_ops"."""
        return self._with(select=list(attributes))
