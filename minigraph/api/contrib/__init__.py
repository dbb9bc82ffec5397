"""`tf.contrib`. Each file or folder here appears as an attribute when it is first used."""

import pkgutil as _pkgutil

from minigraph.api._lazy import LazyNames as _LazyNames

__all__ = [module.name for module in _pkgutil.iter_modules(__path__) if not module.name.startswith("_")]
_lazy = _LazyNames(__name__, modules={name: f"{__name__}.{name}" for name in __all__})
__getattr__ = _lazy.load
__dir__ = _lazy.with_loaded
