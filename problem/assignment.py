"""Assigns vehicle types with limited counts to routes at minimum cost."""

import numpy as np
from numpy.typing import NDArray

from gsf_gym.problem.geometry import FloatArray


def assign_cheapest_types(costs: FloatArray, counts: NDArray[np.int64]) -> list[int]:
    """Return a type per route that minimizes the vehicles above `counts`, and then the cost.

    `costs` has the shape (routes, types). inf excludes a type; each row has a finite entry.
    """
    type_count = len(counts)
    types = costs.argmin(axis=1)
    if (np.bincount(types, minlength=type_count) > counts).any():
        from scipy.optimize import linear_sum_assignment  # slow to import, and rarely needed

        extra_costs = costs - costs.min(axis=1, keepdims=True)
        is_allowed = np.isfinite(costs)
        excess_cost = 2 * extra_costs.max(axis=1, where=is_allowed, initial=0.0).sum() + 1
        # One column per usable vehicle. A route that is assigned at `excess_cost`, or not at all,
        # keeps its cheapest type as an additional vehicle.
        vehicle_types = np.repeat(np.arange(type_count), np.minimum(counts, is_allowed.sum(axis=0)))
        routes, vehicles = linear_sum_assignment(
            np.minimum(extra_costs, excess_cost)[:, vehicle_types]
        )
        is_assigned = is_allowed[routes, vehicle_types[vehicles]]
        types[routes[is_assigned]] = vehicle_types[vehicles[is_assigned]]
    return types.tolist()  # type: ignore[no-any-return]
