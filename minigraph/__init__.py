"""A graph compiler with the API of `tensorflow.compat.v1`: `import minigraph as tf`."""

from minigraph.api import namespaces as _namespaces
from minigraph.formats import checkpoint_ops as _checkpoint_ops  # noqa: F401
from minigraph.formats import summary_ops as _summary_ops  # noqa: F401
from minigraph.formats.examples import *
from minigraph.formats.file_ops import *
from minigraph.formats.graphs import hook as _serialization
from minigraph.formats.lookup_ops import *
from minigraph.formats.readers import *
from minigraph.formats.serializing_ops import *
from minigraph.framework import *
from minigraph.framework import job as _job
from minigraph.ops.arrays import *
from minigraph.ops.autodiff import *
from minigraph.ops.basic import *
from minigraph.ops.control import *
from minigraph.ops.debugging import *
from minigraph.ops.fourier import *
from minigraph.ops.image import *
from minigraph.ops.linalg import *
from minigraph.ops.maths import *
from minigraph.ops.nn import *
from minigraph.ops.queues import *
from minigraph.ops.random import *
from minigraph.ops.sparse import *
from minigraph.ops.state import *
from minigraph.ops.strings import *
from minigraph.ops.training import *
from minigraph.runtime import *

__version__ = "0.1.0"

__getattr__ = _namespaces.lazy_attribute
__dir__ = _namespaces.attribute_names
_namespaces.install_finder()
_serialization.install()
if _job.is_launched():
    _job.abort_on_uncaught_errors()
