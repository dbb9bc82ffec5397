"""Why two kernels stayed apart, although one reads what the other writes."""

from __future__ import annotations

import enum
from typing import NamedTuple

from minigraph.ir import Type


class Obstacle(enum.StrEnum):
    WHOLE_OPERAND = "A matrix product, a sort or a random generator needs all of an operand before it starts."
    ALREADY_EPILOGUE = "The reader is already the epilogue of a matrix product."
    NO_EPILOGUE = "A sort or a random generator takes no epilogue."
    IN_ORDER = "A scatter, a scan or a sum of windows must visit its elements in its own order."
    REDUCING_EPILOGUE = "A reduction cannot be the epilogue of a matrix product."
    SPLIT_PRODUCT = "The product is summed in parts, so no element is final until the end."
    PRODUCT_ORDER = "The product is not written and read in the same order."
    SIZES = "They run over different numbers of elements."
    BETWEEN = "Another kernel may have to run between them."
    AXES = "They reduce different axes, or their axes cannot be lined up."
    UNFINISHED_REDUCTION = "The reader needs a reduction that is complete only at the end."
    OTHER_ELEMENTS = "The reader needs other elements than the one just written."
    PARTIAL = "A buffer is filled in parts, and must be complete before it is read."
    IN_PLACE = "A variable could no longer be updated in place."
    TOO_LARGE = "The kernel would have too many operations or stream too many buffers."
    TOO_LATE = "They fit together only after other merges, and each pair is tried once."


class Refusal(NamedTuple):
    """`writer` and `reader` are the user's ops in each kernel, and `through` is what goes through memory."""

    writer: tuple[str, ...]
    reader: tuple[str, ...]
    through: Type
    reason: Obstacle
