"""The one cost function. It is linear, so it applies to totals and to differences alike."""

from typing import NamedTuple

import numpy as np

from gsf_gym.operators.core.jit import Record, jit_inline
from gsf_gym.operators.core.problem_data import ProblemData
from gsf_gym.operators.core.vehicles import compute_route_excess, compute_travel_cost, get_vehicle
from gsf_gym.operators.core.workspace import Workspace

HARD_PENALTY = 1e200  # as a penalty weight, it makes a constraint hard
INFINITE_COST = 1e100  # above any feasible cost, and below any violation at `HARD_PENALTY`


class CostWeights(NamedTuple):
    """In units of cost."""

    vehicle: float
    excess_load: float
    time_warp: float


@jit_inline
def compute_cost(
    weights: CostWeights,
    vehicle_count: int,
    travel_cost: float,
    excess_load: float,
    time_warp: float,
) -> float:
    """Equation 16 of Yi et al., plus the penalties. `travel_cost` is their distance."""
    objective = weights.vehicle * vehicle_count + travel_cost
    return objective + weights.excess_load * excess_load + weights.time_warp * time_warp


@jit_inline
def compute_route_cost(data: ProblemData, route: Record) -> float:
    """The route's travel cost, or 0 if it is empty."""
    vehicle = get_vehicle(data, route)
    return compute_travel_cost(vehicle, route.distance) - (
        0.0 if route.size else vehicle.fixed_cost
    )


@jit_inline
def get_hard_weights(vehicle_weight: float) -> CostWeights:
    return CostWeights(vehicle_weight, HARD_PENALTY, HARD_PENALTY)


@jit_inline
def get_objective_weights(data: ProblemData) -> CostWeights:
    """The instance's objective, with no penalties."""
    return CostWeights(data.params.vehicle_cost, 0.0, 0.0)


@jit_inline
def get_route_weights(workspace: Workspace, weights: CostWeights, route_index: int) -> CostWeights:
    """`weights` with the route's own factors on the penalties."""
    factors = workspace.penalty_factors[np.uint64(route_index)]
    excess_load = weights.excess_load * factors.excess_load
    return CostWeights(weights.vehicle, excess_load, weights.time_warp * factors.time_warp)


@jit_inline
def compute_route_penalty(data: ProblemData, weights: CostWeights, route: Record) -> float:
    return compute_cost(weights, 0, 0.0, compute_route_excess(data, route), route.time_warp)


@jit_inline
def get_lexicographic_cost(totals: Record, fleet_size: int) -> tuple[int, float]:
    """Ranks solutions by their vehicles above the fleet, then by cost. Lower is better."""
    return max(totals["vehicle_count"], fleet_size) + totals["surplus_count"], totals["cost"]
