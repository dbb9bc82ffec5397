"""The top-level names that come with the core. Importing this declares their ops and fills the framework's hooks."""

from typing import Any as _Any

from minigraph.formats.graphs import hook as _serialization
from minigraph.formats.ops import checkpoint_ops as _checkpoint_ops
from minigraph.formats.ops import summary_ops as _summary_ops
from minigraph.formats.ops.examples import *
from minigraph.formats.ops.file_ops import *
from minigraph.formats.ops.readers import *
from minigraph.formats.ops.serializing_ops import *
from minigraph.framework import *
from minigraph.framework import job as _job
from minigraph.ops.arrays import *
from minigraph.ops.autodiff import *
from minigraph.ops.basic import *
from minigraph.ops.control import *
from minigraph.ops.core.registry import COMPOSITE_TABLES as _COMPOSITE_TABLES
from minigraph.ops.debugging import *
from minigraph.ops.fourier import *
from minigraph.ops.image import *
from minigraph.ops.linalg import *
from minigraph.ops.lookup.table_ops import *
from minigraph.ops.maths import *
from minigraph.ops.nn import *
from minigraph.ops.queues import *
from minigraph.ops.random import *
from minigraph.ops.sparse import *
from minigraph.ops.state import *
from minigraph.ops.strings import *
from minigraph.ops.training import *
from minigraph.runtime import *


def _load_composites() -> _Any:
    from minigraph.api._composites import TABLE

    return TABLE


_COMPOSITE_TABLES.append(_load_composites)
_serialization.install()
if _job.is_launched():
    _job.abort_on_uncaught_errors()
