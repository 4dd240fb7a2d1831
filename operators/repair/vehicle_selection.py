"""Selecting a vehicle type: for a new route, for an overloaded route, and for any route."""

import numpy as np

from gsf_gym.operators.core import work
from gsf_gym.operators.core.cost import (
    CostWeights,
    compute_cost,
    compute_route_penalty,
    get_route_weights,
)
from gsf_gym.operators.core.editing import set_vehicle_type
from gsf_gym.operators.core.jit import Record, jit_inline, jit_kernel
from gsf_gym.operators.core.problem_data import ProblemData, get_distance
from gsf_gym.operators.core.solution_state import (
    SolutionState,
    get_predecessor,
    get_route,
    get_successor,
    get_visit,
)
from gsf_gym.operators.core.summaries import (
    append_customers,
    compute_joined_time_warp,
    compute_single_customer_time_warp,
    get_prefix_summary,
)
from gsf_gym.operators.core.variant_data import NO_TYPE, VariantData
from gsf_gym.operators.core.vehicles import (
    Vehicle,
    compute_excess_load,
    compute_travel_cost,
    get_prize,
    get_vehicle,
    get_vehicle_of_type,
    has_spare_vehicle,
    is_surplus_type,
)
from gsf_gym.operators.core.work import add_work
from gsf_gym.operators.core.workspace import Workspace

MIN_TYPE_GAIN = 1e-9  # relative

Selection = tuple[float, int]  # a cost, and a vehicle type or NO_TYPE


@jit_inline
def _compute_new_route_cost(
    data: ProblemData,
    solution: SolutionState,
    weights: CostWeights,
    vehicle: Vehicle,
    customer: int,
    max_cost: float,
) -> float:
    """The penalized cost of serving `customer` alone, or some value of at least `max_cost`."""
    distance = get_distance(data, vehicle.terminal, customer)
    distance += get_distance(data, customer, vehicle.terminal)
    excess_load = compute_excess_load(data, vehicle, get_route(solution, 0), customer)
    cost = compute_cost(weights, 1, compute_travel_cost(vehicle, distance), excess_load, 0.0)
    if cost < max_cost and data.params.may_be_late_alone:
        cost += weights.time_warp * compute_single_customer_time_warp(
            data, solution, vehicle, customer
        )
    return cost


@jit_inline
def find_new_vehicle(
    variants: VariantData | None,
    data: ProblemData,
    solution: SolutionState,
    weights: CostWeights,
    customer: int,
    max_cost: float,
    allow_surplus: bool,
) -> Selection:
    """The cheapest type, below `max_cost`, for a route that serves only `customer`."""
    if variants is None:
        vehicle = get_vehicle(data, get_route(solution, 0))
        cost = _compute_new_route_cost(data, solution, weights, vehicle, customer, max_cost)
        return (cost, 0) if cost < max_cost else (max_cost, NO_TYPE)
    best = (max_cost, NO_TYPE)
    if weights.vehicle + variants.customers[np.uint64(customer)].min_route_cost >= max_cost:
        return best
    for type_index in range(len(variants.vehicle_types)):
        has_spare = has_spare_vehicle(variants, solution.totals, type_index)
        if has_spare or (allow_surplus and get_prize(variants, customer) == np.inf):
            vehicle = get_vehicle_of_type(variants, type_index)
            cost = _compute_new_route_cost(data, solution, weights, vehicle, customer, best[0])
            cost += 0.0 if has_spare else data.params.surplus_cost
            if cost < best[0]:
                best = (cost, type_index)
    return best


@jit_inline
def find_larger_vehicle(
    variants: VariantData | None,
    data: ProblemData,
    totals: Record,
    route: Record,
    customer: int,
    max_cost: float,
) -> Selection:
    """The smallest spare type that also carries `customer`, if it adds less than `max_cost`."""
    if variants is None:
        return max_cost, NO_TYPE
    type_index = variants.vehicle_types[np.uint64(route.vehicle_type)].larger_type
    while type_index != NO_TYPE and max_cost > 0:
        larger = get_vehicle_of_type(variants, type_index)
        if has_spare_vehicle(variants, totals, type_index) and (
            compute_excess_load(data, larger, route, customer) == 0
        ):
            cost = compute_travel_cost(larger, route.distance)
            cost = max(cost - compute_travel_cost(get_vehicle(data, route), route.distance), 0.0)
            return (cost, type_index) if cost < max_cost else (max_cost, NO_TYPE)
        type_index = variants.vehicle_types[np.uint64(type_index)].larger_type
    return max_cost, NO_TYPE


@jit_kernel
def compute_cost_with_type(
    data: ProblemData,
    workspace: Workspace,
    solution: SolutionState,
    weights: CostWeights,
    route_index: int,
    vehicle: Vehicle,
    max_cost: float,
) -> float:
    """The route's penalized cost with another vehicle, or some value of at least `max_cost`."""
    route, terminal = get_route(solution, route_index), vehicle.terminal
    weights = get_route_weights(workspace, weights, route_index)
    distance, time_warp = route.distance, route.time_warp
    has_moved = terminal != get_vehicle(data, route).terminal
    if has_moved:
        distance += get_distance(data, terminal, route.first) - route.distance_to_first
        distance += get_distance(data, route.last, terminal)
        distance -= get_visit(solution, route.last).distance_to_next
    excess_load = compute_excess_load(data, vehicle, route, 0)
    cost = compute_cost(weights, 0, compute_travel_cost(vehicle, distance), excess_load, 0.0)
    add_work(workspace.counter, work.MOVE, 1)
    if cost < max_cost and data.params.has_deadlines:
        tail = get_predecessor(solution, route_index, 0)
        prefix = get_prefix_summary(data.limits, get_visit(solution, tail))
        if has_moved:
            prefix, tail = append_customers(
                data,
                workspace.counter,
                solution,
                get_prefix_summary(data.limits, get_visit(solution, terminal)),
                terminal,
                get_successor(solution, route_index, 0),
                route.size,
                (max_cost - cost) / weights.time_warp,
            )
        time_warp = compute_joined_time_warp(data, solution, vehicle, prefix, tail, 0)
    return float(cost + weights.time_warp * time_warp)


@jit_kernel
def select_best_vehicles(
    variants: VariantData | None,
    data: ProblemData,
    workspace: Workspace,
    solution: SolutionState,
    weights: CostWeights,
) -> None:
    """Give each edited route the spare vehicle under which it costs least."""
    if variants is None:
        return
    totals = solution.totals
    for index in range(totals.edit_count if len(variants.vehicle_types) > 1 else 0):
        route_index = solution.edited_routes[index]
        route = get_route(solution, route_index)
        if route.size == 0:
            continue
        own_type = best_type = int(np.int64(route.vehicle_type))
        best_cost = compute_travel_cost(get_vehicle(data, route), route.distance)
        best_cost += compute_route_penalty(
            data, get_route_weights(workspace, weights, route_index), route
        )
        if is_surplus_type(variants, totals, own_type):
            best_cost += data.params.surplus_cost
        best_cost *= 1 - MIN_TYPE_GAIN
        for type_index in range(len(variants.vehicle_types)):
            if type_index != own_type and has_spare_vehicle(variants, totals, type_index):
                vehicle = get_vehicle_of_type(variants, type_index)
                cost = compute_cost_with_type(
                    data, workspace, solution, weights, route_index, vehicle, best_cost
                )
                if cost < best_cost:
                    best_cost, best_type = cost, type_index
        if best_type != own_type:
            set_vehicle_type(variants, data, workspace.counter, solution, route_index, best_type)
