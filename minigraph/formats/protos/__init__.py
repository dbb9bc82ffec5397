"""TensorFlow's protocol buffers by name, such as `protos.ConfigProto`, loaded on first use.

The schemas are the `.proto` files in this folder, and a new file needs no registration. They go into a private
descriptor pool, so TensorFlow can define the same names in the same process.
"""

import typing  # `Any` is the name of a message.


def __getattr__(name: str) -> typing.Any:
    if name[:1].isupper():
        from minigraph.formats.protos.loader import load

        if (found := load(name)) is not None:
            globals()[name] = found
            return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
