"""Evaluating and applying the exchange of two segments.

Two segments of one route must not overlap, and `first` precedes `second`. Between routes an
evaluation takes constant time, since the segments are short or are tails; tails that change their
terminal, distance cost or further load dimensions are traversed.
"""

import numpy as np

from gsf_gym.operators.core import work
from gsf_gym.operators.core.cost import compute_cost, get_objective_weights
from gsf_gym.operators.core.evaluation import update_route
from gsf_gym.operators.core.jit import Record, jit_inline, jit_kernel
from gsf_gym.operators.core.problem_data import ProblemData, get_distance
from gsf_gym.operators.core.segments import Segment
from gsf_gym.operators.core.solution_state import (
    SolutionState,
    get_distance_to_next,
    get_route,
    get_successor,
    get_visit,
    link_nodes,
)
from gsf_gym.operators.core.summaries import (
    append_customers,
    compute_joined_time_warp,
    get_prefix_summary,
)
from gsf_gym.operators.core.variant_data import VariantData
from gsf_gym.operators.core.vehicles import (
    compute_overload,
    compute_route_excess,
    get_vehicle,
    is_surplus_type,
)
from gsf_gym.operators.core.work import add_work


@jit_inline
def _are_adjacent(first: Segment, second: Segment) -> bool:
    return first.route == second.route and first.last == second.before


@jit_inline
def empties_route(solution: SolutionState, first: Segment, second: Segment) -> bool:
    """Whether the exchange leaves a route without customers."""
    moved = second.size - first.size
    first_size = get_route(solution, first.route).size + moved
    second_size = get_route(solution, second.route).size - moved
    return bool(first.route != second.route and (first_size == 0 or second_size == 0))


@jit_inline
def _compute_boundary_delta(
    data: ProblemData, solution: SolutionState, old: Segment, new: Segment
) -> float:
    """The change in the cost of the arcs at the ends of `old` when `new` replaces it."""
    vehicle = get_vehicle(data, get_route(solution, old.route))
    before, after = old.before or vehicle.terminal, old.after or vehicle.terminal
    removed = get_distance_to_next(solution, old.route, old.before)
    if old.size:
        removed += get_visit(solution, old.last).distance_to_next
    if new.size:
        added = get_distance(data, before, new.first) + get_distance(data, new.last, after)
        return vehicle.distance_cost * (added - removed)
    return vehicle.distance_cost * (get_distance(data, before, after) - removed)


@jit_inline
def _compute_inner_distance(counter: Record, solution: SolutionState, segment: Segment) -> float:
    distance, node = 0.0, segment.first
    for _ in range(segment.size - 1):
        visit = get_visit(solution, node)
        distance, node = distance + visit.distance_to_next, int(np.int64(visit.next))
    add_work(counter, work.SCAN, 4 * segment.size)
    return distance


@jit_inline
def _compute_vehicle_delta(
    variants: VariantData | None,
    data: ProblemData,
    counter: Record,
    solution: SolutionState,
    old: Segment,
    new: Segment,
) -> float:
    """The change in cost because `old` moves to the vehicle of `new`, which may empty its route."""
    if variants is None:
        return 0.0
    route = get_route(solution, old.route)
    vehicle, delta = get_vehicle(data, route), 0.0
    rate = get_vehicle(data, get_route(solution, new.route)).distance_cost - vehicle.distance_cost
    if rate:
        delta += rate * _compute_inner_distance(counter, solution, old)
    if old.route != new.route and new.size == 0 and old.size == route.size:
        is_surplus = is_surplus_type(variants, solution.totals, vehicle.type_index)
        delta -= vehicle.fixed_cost + data.params.surplus_cost * is_surplus
    return delta


@jit_inline
def compute_cost_delta(
    data: ProblemData, counter: Record, solution: SolutionState, first: Segment, second: Segment
) -> float:
    """The change in the objective, without penalties."""
    add_work(counter, work.MOVE, 1)
    if not _are_adjacent(first, second):
        delta = _compute_boundary_delta(data, solution, first, second)
        delta += _compute_boundary_delta(data, solution, second, first)
        delta += _compute_vehicle_delta(data.variants, data, counter, solution, first, second)
        delta += _compute_vehicle_delta(data.variants, data, counter, solution, second, first)
    elif first.size and second.size:
        vehicle = get_vehicle(data, get_route(solution, first.route))
        delta = get_distance(data, first.before or vehicle.terminal, second.first)
        delta += get_distance(data, second.last, first.first)
        delta += get_distance(data, first.last, second.after or vehicle.terminal)
        delta -= get_distance_to_next(solution, first.route, first.before)
        delta -= get_visit(solution, first.last).distance_to_next
        delta -= get_visit(solution, second.last).distance_to_next
        delta *= vehicle.distance_cost
    else:
        delta = 0.0
    vehicle_delta = -1 if empties_route(solution, first, second) else 0
    return compute_cost(get_objective_weights(data), vehicle_delta, delta, 0.0, 0.0)


@jit_inline
def _compute_extra_excess_after(
    variants: VariantData | None, solution: SolutionState, first: Segment, second: Segment
) -> float:
    """The excess load of two routes in the dimensions after the first, which visits don't cache."""
    if variants is None:
        return 0.0
    excess = 0.0
    for dimension in range(variants.extra_demands.shape[1]):
        moved = 0.0
        for segment, sign in ((first, -1.0), (second, 1.0)):
            node = segment.first
            for _ in range(segment.size):
                moved += sign * variants.extra_demands[node, dimension]
                node = get_successor(solution, segment.route, node)
        for route_index, added in ((first.route, moved), (second.route, -moved)):
            route = get_route(solution, route_index)
            capacity = variants.vehicle_types[route.vehicle_type].extra_capacities[dimension]
            excess += max(route.extra_loads[dimension] + added - capacity, 0.0)
    return excess


@jit_inline
def compute_excess_load_after(
    data: ProblemData, solution: SolutionState, first: Segment, second: Segment
) -> float:
    """The excess load of the affected routes after the exchange."""
    first_route, second_route = get_route(solution, first.route), get_route(solution, second.route)
    if first.route == second.route:
        return compute_route_excess(data, first_route)
    outgoing = get_visit(solution, first.last).load - get_visit(solution, first.before).load
    incoming = get_visit(solution, second.last).load - get_visit(solution, second.before).load
    moved = incoming - outgoing
    excess = compute_overload(get_vehicle(data, first_route), first_route.load + moved)
    excess += compute_overload(get_vehicle(data, second_route), second_route.load - moved)
    return excess + _compute_extra_excess_after(data.variants, solution, first, second)


@jit_inline
def _compute_time_warp_with(
    data: ProblemData,
    counter: Record,
    solution: SolutionState,
    old: Segment,
    new: Segment,
    limit: float,
) -> float:
    """The time warp of the route of `old` when `new` replaces it."""
    vehicle = get_vehicle(data, get_route(solution, old.route))
    tail, head = old.before or vehicle.terminal, new.first
    prefix = get_prefix_summary(data.limits, get_visit(solution, tail))
    is_same_terminal = (
        vehicle.terminal == get_vehicle(data, get_route(solution, new.route)).terminal
    )
    if old.after or new.after or not is_same_terminal:  # otherwise a tail keeps its cached suffix
        prefix, tail = append_customers(
            data, counter, solution, prefix, tail, new.first, new.size, limit
        )
        head = old.after
    return compute_joined_time_warp(data, solution, vehicle, prefix, tail, head)


@jit_inline
def compute_time_warp_after(
    data: ProblemData,
    counter: Record,
    solution: SolutionState,
    first: Segment,
    second: Segment,
    limit: float,
) -> float:
    """The time warp of the affected routes after the exchange, or some value above `limit`."""
    if not data.params.has_deadlines:
        return 0.0
    if first.route != second.route:
        # In a relocation `second` is empty, so its route is the likelier to exceed `limit`.
        time_warp = _compute_time_warp_with(data, counter, solution, second, first, limit)
        if time_warp > limit:
            return time_warp
        return time_warp + _compute_time_warp_with(data, counter, solution, first, second, limit)
    vehicle = get_vehicle(data, get_route(solution, first.route))
    tail = first.before or vehicle.terminal
    start = get_visit(solution, tail)
    gap_size = int(get_visit(solution, second.before).position) - (start.position + first.size)
    prefix = get_prefix_summary(data.limits, start)
    parts = (second.first, second.size), (first.after, gap_size), (first.first, first.size)
    for node, count in parts:
        prefix, tail = append_customers(data, counter, solution, prefix, tail, node, count, limit)
    return compute_joined_time_warp(data, solution, vehicle, prefix, tail, second.after)


@jit_inline
def is_exchange_feasible(
    data: ProblemData, counter: Record, solution: SolutionState, first: Segment, second: Segment
) -> bool:
    add_work(counter, work.MOVE, 1)
    return (
        compute_excess_load_after(data, solution, first, second) == 0
        and compute_time_warp_after(data, counter, solution, first, second, 0.0) == 0
    )


@jit_kernel
def exchange_segments(
    data: ProblemData,
    counter: Record,
    solution: SolutionState,
    first: Segment,
    second: Segment,
) -> None:
    """Apply the exchange and update both routes. The caller updates the solution's totals."""
    if not _are_adjacent(first, second):
        for old, new in ((first, second), (second, first)):
            link_nodes(data, solution, old.route, old.before, new.first if new.size else old.after)
            if new.size:
                link_nodes(data, solution, old.route, new.last, old.after)
    elif first.size and second.size:
        arcs = (first.before, second.first), (second.last, first.first), (first.last, second.after)
        for tail, head in arcs:
            link_nodes(data, solution, first.route, tail, head)
    update_route(data, counter, solution, first.route)
    if second.route != first.route:
        update_route(data, counter, solution, second.route)
