"""The data of an instance that is not basic: vehicle types, prizes, further load dimensions.

Each distinct pair of a depot and working hours is a node, called a terminal. Node 0 is the first
terminal, and the others follow the customers, so that customers are always 1 to n.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gsf_gym.operators.core.aggregates import pass_as_aggregate
from gsf_gym.operators.core.jit import Records
from gsf_gym.problem.instance import Instance

MAX_VEHICLE_TYPES, MAX_EXTRA_DIMENSIONS = 100, 7
NO_TYPE = -1

VEHICLE_TYPE = np.dtype(
    [
        ("count", np.int64),
        ("terminal", np.int64),
        ("larger_type", np.int64),  # the next that can drive all routes of this one, or NO_TYPE
        ("capacity", np.float64),
        ("fixed_cost", np.float64),  # above `vehicle_cost`, which all types share
        ("distance_cost", np.float64),
        ("extra_capacities", np.float64, MAX_EXTRA_DIMENSIONS),
    ]
)
CUSTOMER = np.dtype(
    [
        ("prize", np.float64),  # infinite if the customer is required
        ("min_route_cost", np.float64),  # of serving it alone, over all types
    ]
)
LIMITS = np.dtype(
    [
        ("max_duration", np.float64),
        ("max_distance", np.float64),
        ("time_per_distance", np.float64),  # converts excess distance to time warp
    ]
)


@pass_as_aggregate
class VariantData(NamedTuple):
    vehicle_types: Records
    customers: Records
    extra_demands: NDArray[np.float64]  # the dimensions after the first, scaled to its mean


class NodeLayout(NamedTuple):
    indices: NDArray[np.int64]  # per kernel node: the instance's node
    time_windows: NDArray[np.float64]  # per kernel node
    terminals: NDArray[np.int64]  # per vehicle type: its kernel node


def compute_node_layout(instance: Instance) -> NodeLayout:
    fleet, customers = instance.fleet, np.arange(instance.depot_count, len(instance.demand))
    rows, row_indices = np.unique(
        np.column_stack([fleet.depots, fleet.time_windows]), axis=0, return_inverse=True
    )
    depots, hours = rows[:, 0].astype(np.int64), rows[:, 1:]
    return NodeLayout(
        np.concatenate([depots[:1], customers, depots[1:]]),
        np.concatenate([hours[:1], instance.relative_time_windows[customers], hours[1:]]),
        np.where(row_indices > 0, row_indices + len(customers), 0),
    )


def create_variant_data(instance: Instance, layout: NodeLayout) -> VariantData:
    fleet, demands = instance.fleet, instance.demand_matrix[layout.indices]
    totals = demands.sum(axis=0)
    totals[totals == 0] = instance.num_customers
    scales = totals[0] / totals[1:]

    types = np.zeros(len(fleet.counts), VEHICLE_TYPE)
    types["count"], types["terminal"] = fleet.counts, layout.terminals
    types["larger_type"] = _find_larger_types(instance, layout)
    types["capacity"] = fleet.max_loads[:, 0]
    types["extra_capacities"][:, : len(scales)] = fleet.max_loads[:, 1:] * scales
    types["fixed_cost"] = fleet.fixed_costs - fleet.fixed_costs.min()
    types["distance_cost"] = fleet.distance_costs

    customers = np.zeros(len(layout.indices), CUSTOMER)
    customers["prize"] = np.inf if instance.prize is None else instance.prize[layout.indices]
    depots, nodes = fleet.depots[:, None], layout.indices
    round_trips = instance.get_distances(depots, nodes) + instance.get_distances(nodes, depots)
    costs = fleet.distance_costs[:, None] * np.nan_to_num(round_trips, posinf=0.0)
    customers["min_route_cost"] = (types["fixed_cost"][:, None] + costs).min(axis=0)
    return VariantData(types, customers, np.ascontiguousarray(demands[:, 1:] * scales))


def _find_larger_types(instance: Instance, layout: NodeLayout) -> NDArray[np.int64]:
    fleet = instance.fleet
    bounds = np.column_stack([fleet.max_loads, fleet.max_durations, fleet.max_distances])
    order = np.lexsort((fleet.distance_costs, fleet.fixed_costs, *fleet.max_loads.T[::-1]))
    larger_types = np.full(len(order), NO_TYPE)
    for rank, index in enumerate(order):
        later = order[rank + 1 :]
        is_larger = (bounds[later] >= bounds[index]).all(axis=1)
        is_larger &= layout.terminals[later] == layout.terminals[index]
        if is_larger.any():
            larger_types[index] = later[is_larger.argmax()]
    return larger_types


def has_limits(instance: Instance) -> bool:
    """Whether a vehicle type has a maximum duration or distance."""
    fleet = instance.fleet
    return bool(np.isfinite(fleet.max_durations).any() or np.isfinite(fleet.max_distances).any())


def create_limits(instance: Instance) -> Records:
    fleet = instance.fleet
    limits = np.zeros(len(fleet.counts), LIMITS)
    limits["max_duration"], limits["max_distance"] = fleet.max_durations, fleet.max_distances
    customers = np.arange(instance.depot_count, len(instance.demand))
    distances, times = instance.get_distances(0, customers), instance.get_travel_times(0, customers)
    is_allowed = np.isfinite(distances)
    limits["time_per_distance"] = (times[is_allowed].sum() or 1) / (
        distances[is_allowed].sum() or 1
    )
    return limits
