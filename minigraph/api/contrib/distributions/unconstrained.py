"""Distributions whose parameters may be any numbers, since they make them positive."""

from __future__ import annotations

from typing import Any

from minigraph.api.contrib.distributions.scalars import Chi2, InverseGamma
from minigraph.api.distributions.bounded import Beta, Exponential, Gamma
from minigraph.api.distributions.located import Laplace, Normal, StudentT
from minigraph.ops import maths
from minigraph.ops.nn.activations import softplus


class NormalWithSoftplusScale(Normal):
    """A `Normal` with the `softplus` of `scale`."""

    def __init__(
        self, loc: Any, scale: Any, validate_args: bool = False, allow_nan_stats: bool = True, name: str | None = None
    ) -> None:
        super().__init__(loc, softplus(scale), validate_args, allow_nan_stats, name)


class LaplaceWithSoftplusScale(Laplace):
    """A `Laplace` with the `softplus` of `scale`."""

    def __init__(
        self,
        loc: Any,
        scale: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "LaplaceWithSoftplusScale",
    ) -> None:
        super().__init__(loc, softplus(scale), validate_args, allow_nan_stats, name)


class BetaWithSoftplusConcentration(Beta):
    """A `Beta` with the `softplus` of both parameters."""

    def __init__(
        self,
        concentration1: Any,
        concentration0: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "BetaWithSoftplusConcentration",
    ) -> None:
        super().__init__(softplus(concentration1), softplus(concentration0), validate_args, allow_nan_stats, name)


class ExponentialWithSoftplusRate(Exponential):
    """An `Exponential` with the `softplus` of `rate`."""

    def __init__(
        self,
        rate: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "ExponentialWithSoftplusRate",
    ) -> None:
        super().__init__(softplus(rate), validate_args, allow_nan_stats, name)


class GammaWithSoftplusConcentrationRate(Gamma):
    """A `Gamma` with the `softplus` of both parameters."""

    def __init__(
        self,
        concentration: Any,
        rate: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "GammaWithSoftplusConcentrationRate",
    ) -> None:
        super().__init__(softplus(concentration), softplus(rate), validate_args, allow_nan_stats, name)


class InverseGammaWithSoftplusConcentrationRate(InverseGamma):
    """An `InverseGamma` with the `softplus` of both parameters."""

    def __init__(
        self,
        concentration: Any,
        rate: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "InverseGammaWithSoftplusConcentrationRate",
    ) -> None:
        super().__init__(softplus(concentration), softplus(rate), validate_args, allow_nan_stats, name)


class Chi2WithAbsDf(Chi2):
    """A `Chi2` with `floor(abs(df))` degrees of freedom."""

    def __init__(
        self, df: Any, validate_args: bool = False, allow_nan_stats: bool = True, name: str = "Chi2WithAbsDf"
    ) -> None:
        super().__init__(maths.floor(maths.abs(df)), validate_args, allow_nan_stats, name)


class StudentTWithAbsDfSoftplusScale(StudentT):
    """A `StudentT` with `floor(abs(df))` degrees of freedom and the `softplus` of `scale`."""

    def __init__(
        self,
        df: Any,
        loc: Any,
        scale: Any,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "StudentTWithAbsDfSoftplusScale",
    ) -> None:
        super().__init__(maths.floor(maths.abs(df)), loc, softplus(scale), validate_args, allow_nan_stats, name)
