"""Whether fleet minimization is worthwhile, and a lower bound on the fleet size."""

import math

import numpy as np

from gsf_gym.problem.instance import Instance

ROUNDING_MARGIN = 1e-9
FIXED_COST_RATIO = 1.01


def compute_vehicle_loads(instance: Instance) -> float:
    """The total demand over the largest capacity, in the dimension where that is highest."""
    demands, capacities = instance.demand_matrix.sum(axis=0), instance.fleet.max_loads.max(axis=0)
    return float((demands[capacities > 0] / capacities[capacities > 0]).max(initial=0.0))


def compute_min_vehicle_count(instance: Instance) -> int:
    """A lower bound from the capacity alone."""
    return max(math.ceil(compute_vehicle_loads(instance) * (1 - ROUNDING_MARGIN)), 1)


def should_minimize_fleet(instance: Instance) -> bool:
    """Whether one vehicle fewer is nearly always cheaper. If not, annealing sets the fleet size.

    All customers must be required, and all types must have about the same fixed cost. That must
    exceed the cost of the mean depot distance, and of any route split's gain under a matrix.
    """
    fleet = instance.fleet
    fixed_cost = fleet.fixed_costs.min()
    has_prizes = instance.prize is not None and np.isfinite(instance.prize).any()
    if has_prizes or fleet.fixed_costs.max() > FIXED_COST_RATIO * fixed_cost:
        return False
    customers, depot = np.arange(instance.depot_count, len(instance.demand)), fleet.depots[0]
    from_depot, split_gain = instance.get_distances(depot, customers), 0.0
    if instance.distances is not None:
        between = instance.distances[instance.depot_count :, instance.depot_count :]
        gains = np.where(between < np.inf, between, -np.inf)
        np.fill_diagonal(gains, 0.0)
        gains -= from_depot
        split_gain = (gains.max(axis=1) - instance.get_distances(customers, depot)).max()
    distance = max(from_depot[from_depot < np.inf].mean(), split_gain)
    return bool(fixed_cost > fleet.distance_costs.max() * distance)
