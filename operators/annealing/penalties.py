"""Penalty weights for excess load and time warp, adapted to how often each is violated.

A route's weight is a global weight times the route's own factor. With global weights alone, the
route that is hardest to repair would make the constraints hard for all the others.
"""

from typing import NamedTuple

import numpy as np

from gsf_gym.operators.core.jit import Record, jit_inline
from gsf_gym.operators.core.problem_data import ProblemData
from gsf_gym.operators.core.vehicles import compute_route_excess
from gsf_gym.problem.instance import Instance

SHORT_ARC_RANKS = 10  # a short arc leads to one of this many nearest neighbours
# Lower bounds on the scales, as fractions of the mean prize and of the marginal cost of load.
PRIZE_SCALE, MARGINAL_COST_SCALE = 0.1, 0.5
MIN_ROUTE_FACTOR = 0.01
MAX_WEIGHT_RATIO = 1e6  # of an adapted weight to its minimum


class PenaltyScales(NamedTuple):
    """Weights under which a short arc, its travel time and a mean demand cost the same."""

    short_arc: float  # its mean cost
    excess_load: float
    time_warp: float


def compute_penalty_scales(instance: Instance, data: ProblemData) -> PenaltyScales:
    nearest = data.neighbours[1:, : SHORT_ARC_RANKS + 1] + (instance.depot_count - 1)
    distances = instance.get_distances(nearest[:, :1], nearest)
    is_allowed = np.isfinite(distances)
    travel_times = instance.get_travel_times(nearest[:, :1], nearest)
    distance = float(distances[is_allowed].mean()) or 1.0
    travel_time = float(travel_times[is_allowed].mean()) or distance
    demand = float(instance.demand_matrix[instance.depot_count :, 0].mean()) or 1.0
    mean_prize = data.params["total_prize"] / instance.num_customers
    cost = float(max(distance * data.params["distance_cost"], PRIZE_SCALE * mean_prize))
    marginal_cost = MARGINAL_COST_SCALE * _compute_marginal_load_cost(instance)
    return PenaltyScales(cost, max(cost / demand, marginal_cost), cost / travel_time)


def _compute_marginal_load_cost(instance: Instance) -> float:
    """What a unit of load costs on a full vehicle to a far customer.

    Under a lower weight on excess load, overloading would pay without limit.
    """
    fleet, customers = instance.fleet, np.arange(instance.depot_count, len(instance.demand))
    depots = fleet.depots[:, None]
    round_trips = instance.get_distances(depots, customers) + instance.get_distances(
        customers, depots
    )
    costs = fleet.distance_costs[:, None] * np.nan_to_num(round_trips, posinf=0.0)
    if not instance.is_basic:
        costs += fleet.fixed_costs[:, None]
    with np.errstate(divide="ignore", invalid="ignore"):
        unit_costs = np.fmin.reduce(costs / fleet.max_loads[:, :1])
    return float(np.nan_to_num(unit_costs, posinf=0.0).max())


@jit_inline
def adapt_weight(
    weight: float, minimum: float, is_violated: bool, target: float, rate: float
) -> float:
    """The next weight. It is stationary when violations occur at the frequency `target`."""
    return min(
        max(weight * (1 + rate * (is_violated - target)), minimum), MAX_WEIGHT_RATIO * minimum
    )


@jit_inline
def adapt_route_factors(
    data: ProblemData, route: Record, factors: Record, target: float, rate: float
) -> None:
    is_overloaded, is_late = compute_route_excess(data, route) > 0, route.time_warp > 0
    factors.excess_load = adapt_weight(
        factors.excess_load, MIN_ROUTE_FACTOR, is_overloaded, target, rate
    )
    factors.time_warp = adapt_weight(factors.time_warp, MIN_ROUTE_FACTOR, is_late, target, rate)
