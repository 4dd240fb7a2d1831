"""The vehicle types of an instance as arrays, for the kernels and the checker."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gsf_gym.problem.geometry import FloatArray


class Fleet(NamedTuple):
    """Read-only arrays over the T vehicle types. Limits include their tolerance; inf is none."""

    counts: NDArray[np.int64]  # the number of customers if unlimited
    max_loads: FloatArray  # shape (T, load dimensions)
    fixed_costs: FloatArray  # including `Instance.vehicle_cost`
    distance_costs: FloatArray
    depots: NDArray[np.int64]
    # Shape (T, 2): the earliest departure and the latest end of a route, given the type's and the
    # depot's time window and `route_limit`, on the axis of `Instance.relative_time_windows`.
    time_windows: FloatArray
    max_durations: FloatArray
    max_distances: FloatArray
