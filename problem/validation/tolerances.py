"""Feasibility tolerances, derived from the floating-point precision of the input."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from gsf_gym.problem.geometry import FloatArray
from gsf_gym.problem.limits import TOLERANCE

FLOAT64_EPSILON = float(np.finfo(np.float64).eps)
# 2 machine epsilons are 4 rounding errors: those of a sum's terms and of its limit, each of
# which the caller may have computed in the same precision.
EPSILON_FACTOR = 2


Limit = TypeVar("Limit", float, FloatArray)


class TimeTolerance(NamedTuple):
    relative: float
    offset_error: float
    coordinate_error: float

    def widen_limit(self, limit: Limit) -> Limit:
        return limit * (1 + self.relative) + self.offset_error + self.coordinate_error


def detect_epsilon(argument: Any, converted: ArrayLike | None) -> float:
    """Return the machine epsilon of the narrowest float type in `argument`, or 0 if it is exact.

    `converted` is its float64 form. Integer values are exact in every type.
    """
    if converted is None or type(argument) in (int, float):
        return 0.0
    if type(argument) is np.ndarray and argument.dtype == np.float64:
        return 0.0
    epsilon = _get_type_epsilon(argument)
    return epsilon if epsilon > FLOAT64_EPSILON and _has_fractions(converted) else 0.0


def compute_relative_tolerance(epsilons: Mapping[str, float], names: Iterable[str]) -> float:
    """Return the tolerance of a comparison that involves the arguments in `names`."""
    if not epsilons:
        return TOLERANCE
    return max(TOLERANCE, *(EPSILON_FACTOR * epsilons.get(name, 0.0) for name in names))


def compute_offset_error(time_windows: FloatArray, origin: float, epsilon: float) -> float:
    """Bound the representation error that remains when `origin` is subtracted."""
    if not origin or not _has_fractions(time_windows):
        return 0.0
    return max(epsilon, FLOAT64_EPSILON) * origin


def _has_fractions(values: ArrayLike) -> bool:
    return bool(np.any(np.floor(values) != values))


def _get_type_epsilon(values: Any) -> float:
    # np.asarray would promote a mix of types to float64, so containers are inspected by item.
    if isinstance(values, list | tuple):
        if set(map(type, values)) <= {int, float}:
            return 0.0
        return max(map(_get_type_epsilon, values))
    if hasattr(values, "columns") and hasattr(values, "items"):
        return _get_type_epsilon([column for _, column in values.items()])
    array = np.asarray(values)
    if array.dtype == object and array.ndim:
        return _get_type_epsilon(array.tolist())
    return float(np.finfo(array.dtype).eps) if array.dtype.kind == "f" else 0.0
