"""Carries values between native code and the ops that run in Python."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from minigraph.ir import Element, Type, sizes
from minigraph.ir.scalars import Array
from minigraph.passes.emit import HostSite, StepInterface
from minigraph.runtime.host import Host
from minigraph_kernels.cpu.executable import array_at


class Handles:
    """The numbers that stand for Python objects during one call. Equal strings get equal numbers."""

    def __init__(self, strings: Sequence[bytes]) -> None:
        self._objects: list[Any] = list(strings)
        self._numbers: dict[bytes | int, int] = {string: number for number, string in enumerate(strings)}

    def _number(self, item: Any) -> int:
        number = self._numbers.setdefault(item if isinstance(item, bytes) else id(item), len(self._objects))
        if number == len(self._objects):
            self._objects.append(item)
        return number

    def encode(self, array: Array) -> Array:
        if array.dtype != object:
            return array
        if not array.ndim:
            return np.array(self._number(array[()]))
        return np.fromiter(map(self._number, array.flat), np.int64, array.size).reshape(array.shape)

    def decode(self, array: Array, element: Element) -> Array:
        if element is not Element.OBJECT:
            return array
        return np.fromiter(map(self._objects.__getitem__, array.flat), object, array.size).reshape(array.shape)


class HostBridge:
    """What native code calls, twice, for each host call: to compute the results, and to have them copied in."""

    def __init__(self, interface: StepInterface, host: Host, handles: Handles) -> None:
        self._interface, self._host, self._handles = interface, host, handles
        self._results: Sequence[Array] = ()

    def __call__(self, record: bytes) -> None:
        site, symbols, *addresses = memoryview(record).cast("q")
        if site % 2:
            for result, address in zip(self._results, addresses):
                array_at(address, result.shape, result.dtype)[...] = result
        else:
            self._compute(self._interface.host_sites[site // 2], symbols, addresses)

    def _compute(self, site: HostSite, symbols_address: int, addresses: Sequence[int]) -> None:
        names, handles = self._interface.symbols, self._handles
        words = array_at(symbols_address, (len(names),), Element.I64.stored)
        symbols = dict(zip(names, words.tolist()))
        # Copies, since an exception's traceback, or a careless op, could keep a view after the memory has gone.
        operands = [
            handles.decode(array_at(address, _shape(type, symbols), type.element.stored).copy(), type.element)
            for address, type in zip(addresses, site.operands)
        ]
        results = self._host(site.call, operands)
        for name, (position, axis) in site.call.sources.items():
            words[names.index(name)] = symbols[name] = results[position].shape[axis]
        for position, (result, type) in enumerate(zip(results, site.call.types)):
            if result.shape != _shape(type, symbols):
                raise self._host.wrong_shape(site.call, position, result.shape, _shape(type, symbols))
        self._results = [*map(handles.encode, results)]


def _shape(type: Type, symbols: Mapping[str, int]) -> tuple[int, ...]:
    return tuple([size if isinstance(size, int) else sizes.evaluate(size, symbols) for size in type.shape])
