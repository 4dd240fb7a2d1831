"""Upper bounds on the cost of any solution, which give lexicographic objectives their weights."""

import math

import numpy as np

from gsf_gym.problem.geometry import FloatArray, compute_euclidean
from gsf_gym.problem.instance_data import InstanceData


def compute_dominant_cost(
    instance: InstanceData, prize: FloatArray | None, vehicle_cost: float
) -> float:
    """Return the smallest power of ten above a bound on the cost with these prizes and cost."""
    types = instance.vehicle_types
    route_count = min(instance.vehicles or instance.num_customers, instance.num_customers)
    bound = max(item.distance_cost for item in types) * _compute_max_distance(instance)
    bound += route_count * (vehicle_cost + max(item.fixed_cost for item in types))
    if prize is not None:
        bound += prize[np.isfinite(prize)].sum()
    return 10.0 ** math.ceil(math.log10(bound + 1))


def _compute_max_distance(instance: InstanceData) -> float:
    """Bound the distance of any solution, for any `rounding` and `open_routes`."""
    depot_count = instance.depot_count
    if (matrix := instance.distances) is not None:
        is_allowed = np.isfinite(matrix)
        first_arcs = matrix[:depot_count].max(axis=0, where=is_allowed[:depot_count], initial=0.0)
        longest_arcs = matrix.max(axis=1, where=is_allowed, initial=0.0)
        return float(first_arcs[depot_count:].sum() + longest_arcs[depot_count:].sum())
    assert instance.coords is not None
    depots = sorted({item.depot for item in instance.vehicle_types})
    depot_distances = compute_euclidean(
        instance.coords[depots, None], instance.coords[depot_count:]
    )
    # One round trip per customer bounds the distance; rounding adds at most 1 to each.
    return float((2 * depot_distances.max(axis=0) + 1).sum())
